"""A command failed, something was changed, and the same command passed."""

import re
from collections.abc import Iterator

from gitmem.learn.edits import hunks_of
from gitmem.learn.lesson import Lesson, joined, quoted, subject_of
from gitmem.learn.lessons.errors import is_misuse, is_transient
from gitmem.learn.story import Step, Story
from gitmem.records import values
from gitmem.records.base import shorten
from gitmem.records.signatures import is_vague

_MOST_FILES = 5  # more is a piece of work, and no fix to hand on
_MOST_REMEDIES = 3
_MOST_STEPS = 200  # between the failure and the pass
_PROSE = (".md", ".rst", ".adoc")
_TEST = re.compile(
    r"(?i)(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|[/_.-])(?:tests?|spec)[_.-]|[a-z]Tests?\."
)
_SILENCES = re.compile(r"(?i)\b(?:skip|xfail|xit|xdescribe)\b|@(?:Ignore|Disabled)|#\[ignore")
# Words of a command that changes what other commands find.
_REMEDY = re.compile(
    r"(?i)install|uninstall|reinstall|add|i|ci|sync|get|tidy|update|upgrade|restore|require|lock"
    r"|\w*migrat\w*|\w*gen|\w*generate|proto\w*|prepare|setup|bootstrap|init|seed|create\w*|up|start"
    r"|(?:re)?build|clean|clear|prune|reset|rm|mkdir|chmod|cp|ln|touch|use|download|vendor|pull"
    r"|autoload|configure|deps|cmake|switch|default"
)


def find(story: Story) -> Iterator[Lesson]:
    for thread in story.threads():
        if thread[-1].episode.override == "failed":
            continue
        steps = [step for chapter in thread for step in chapter.steps]
        failing: list[int] = []
        for place, step in enumerate(steps):
            if step.failed:
                failing = [n for n in failing if place - n < _MOST_STEPS] + [place]
            elif step.passed and (own := [n for n in failing if _repeats(step, steps[n])]):
                failing = [n for n in failing if n not in own]
                yield from _lesson(story, steps, own, place)


def _repeats(later: Step, failure: Step) -> bool:
    """Whether it ran all that the failure did, in the same way."""
    if later.command.text == failure.command.text:
        return True
    covers = (new.covers(old) for new in later.entry.checks for old in failure.entry.checks)
    return any(covers) and later.command.program == failure.command.program


def _lesson(story: Story, steps: list[Step], failures: list[int], end: int) -> Iterator[Lesson]:
    passing = steps[end]
    # A command that had to be typed another way first is a lesson of another kind.
    real = [
        n
        for n in failures
        if steps[n].command.bare == passing.command.bare or not is_misuse(steps[n])
    ]
    if not real or not (first := steps[real[0]]).error or is_vague(first.error):
        return
    last = max(n for n in real if steps[n].error == first.error)
    between = steps[last + 1 : end]
    edits = [step for step in between if any(not p.endswith(_PROSE) for p in step.edited)]
    remedies = [*{s.command.text: s for s in between if _is_remedy(s, passing)}.values()]
    files = [*dict.fromkeys(path for step in edits for path in step.edited)]
    is_back = any(s.failed and s.error == first.error for s in steps[end:])
    if not (edits or remedies) or is_transient(first) or is_back:
        return
    if len(files) > _MOST_FILES or len(remedies) > _MOST_REMEDIES or not first.command.is_quotable:
        return
    if edits and (_is_own_doing(story, first, files) or any(map(_silences, edits))):
        return
    done = [f"editing {joined(files)}"] * bool(files)
    done += [f"running {joined([quoted(s.command.text) for s in remedies], 'then')}"] * bool(
        remedies
    )
    text = f"{quoted(first.command.text)} failed with {quoted(first.error)}. "
    text += f"It passed after {joined(done)}.{_excerpt(edits)}"
    shown = sorted({first, *edits[-_MOST_FILES:], *remedies}, key=steps.index)
    subject = subject_of(first.error, sorted(files), [step.command.bare for step in remedies])
    yield Lesson("fix", subject, text, (*shown, passing), "bugfix")


def _is_remedy(step: Step, passing: Step) -> bool:
    if not step.passed or step.edited or not step.command.is_quotable:
        return False
    check = step.command.check
    if check and (check.category != "build" or step.command.bare == passing.command.bare):
        return False
    own = (w for w in step.command.steps if w[0] != "git" or w[1:2] in (("submodule",), ("lfs",)))
    parts = (part for words in own for word in words[:4] for part in re.split(r"[\W_]+", word))
    return any(map(_REMEDY.fullmatch, parts))


def _is_own_doing(story: Story, failure: Step, fixed: list[str]) -> bool:
    """Whether the agent had just broken it, or had written the test that failed."""
    before = story.steps[: story.steps.index(failure)]
    # What the agent wrote before this command last passed is not to blame.
    start = max((n for n, s in enumerate(before) if s.passed and _repeats(s, failure)), default=-1)
    edits = [
        (step, path)
        for step in before[start + 1 :]
        for path in step.edited
        if not path.endswith(_PROSE)
    ]
    if not edits:
        return False
    paths, output = {path for _, path in edits}, failure.whole.output
    if start >= 0 or not paths.isdisjoint(fixed) or any(map(_TEST.search, paths)):
        return True
    names = {path.rpartition("/")[2] for path in paths}
    for step, path in edits[-20:]:
        for hunk in hunks_of(step, path):
            old, new = ({*re.findall(r"[A-Za-z_]\w{3,}", "\n".join(rows))} for rows in hunk[:2])
            names |= old ^ new
    said = {*re.findall(r"[A-Za-z_]\w{3,}", failure.error), *re.findall(r"[\w.-]+\.\w+", output)}
    return not names.isdisjoint(said)


def _silences(edit: Step) -> bool:
    """Switching a test off, or deleting it, makes it pass and fixes nothing."""
    tests = [path for path in edit.edited if _TEST.search(path)]
    if any(change.action == "delete" and change.path in tests for change in edit.trace.changes):
        return True
    added = (
        row for path in tests for h in hunks_of(edit, path) if not h.is_whole for row in h.added
    )
    return any(map(_SILENCES.search, added))


def _excerpt(edits: list[Step]) -> str:
    """Source code reaches the branch only under `share excerpts`."""
    if len(edits) != 1 or edits[0].level != "excerpts":
        return ""
    hunks = [hunk for path in edits[0].edited for hunk in hunks_of(edits[0], path)]
    if len(hunks) != 1 or hunks[0].is_whole:
        return ""
    old, new = (
        quoted(shorten(said, 160)) if (said := values.line("\n".join(rows))) else "nothing"
        for rows in (hunks[0].removed, hunks[0].added)
    )
    return f" The edit replaced {old} with {new}."
