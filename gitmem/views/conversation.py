"""A session as a conversation: prompts and answers in full, with the calls folded between them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from gitmem.frozen import frozen
from gitmem.records.memory import Memory
from gitmem.records.session import Episode
from gitmem.sessions import timeline
from gitmem.sessions.prose import prose_of
from gitmem.sessions.timeline import Entry
from gitmem.store.store import Store
from gitmem.text.prompts import approved_plan, without_wrappers
from gitmem.views.calls import Call, FileEdit, call_of
from gitmem.views.page import SIZE, offset_of
from gitmem.views.session_steps import Step, steps_of

_ENOUGH_STEPS = 300  # after so many, the next prompt starts a new page
_MOST_STEPS = 600  # and after so many, a turn goes on over the page
_FOLDED = ("call", "remark", "notice")


@frozen
class Fold:
    """The calls between two things that were said, with the agent's remarks among them."""

    steps: list[Step]
    type: str = "fold"

    @property
    def calls(self) -> list[Call]:
        return [step.subject for step in self.steps if step.type == "call"]

    @property
    def edits(self) -> dict[str, list[FileEdit]]:
        """Return the edits that went through, by their file."""
        found: dict[str, list[FileEdit]] = {}
        for call in self.calls:
            for edit in call.edits if call.trace.status != "error" else ():
                found.setdefault(edit.path, []).append(edit)
        return found

    @property
    def last_check(self) -> Call | None:
        return next((call for call in reversed(self.calls) if call.checks), None)


@frozen
class Landmark:
    """A prompt, a commit or a file's first edit, and the page that has it."""

    text: str
    anchor: str
    page: int


@frozen
class Conversation:
    """One page of a conversation, with an outline of all of it."""

    items: list[Step | Fold]
    number: int
    pages: int
    total: int  # steps, on all pages
    prompts: list[Landmark]
    commits: list[Landmark]
    files: list[Landmark]
    unheard: set[str]  # the episodes of which this clone has no words, and only a digest
    has_expired: bool  # whether some of it is left only as prose
    learned: list[Memory]


def conversation(
    store: Store,
    session: str,
    episodes: Sequence[Episode],
    *,
    only: str = "",
    page: int = 1,
    at: str = "",
) -> Conversation:
    """Return a page of the session, or of `only` one of its episodes, which come oldest first.

    With `at`, it is the page that has the step of that id. Only that page's calls are read in full.
    """
    offset_of(page, SIZE)  # it refuses a number that no page can have
    steps = [step for step in steps_of(store, session, episodes) if only in ("", step.episode)]
    pages = _in_pages(steps)
    placed = [(step, number) for number, own in enumerate(pages, 1) for step in own]
    page = next((number for step, number in placed if step.id == at), page)
    shown = [each for own in pages[page - 1 : page] for step in own for each in _in_full(step)]
    names = {only} if only else {episode.id for episode in episodes}
    spoken = [step for step in steps if step.type in ("prompt", "response", "call")]
    index = store.index
    return Conversation(
        items=[*_folded(shown)],
        number=page,
        pages=len(pages),
        total=len(steps),
        prompts=[
            Landmark(as_typed(s.trace.text), s.id, n) for s, n in placed if s.type == "prompt"
        ],
        commits=[Landmark(s.subject.subject, s.id, n) for s, n in placed if s.type == "commit"],
        files=_files(placed),
        unheard=names - {step.episode for step in spoken},
        has_expired=not all(isinstance(step.subject, Entry) for step in spoken),
        learned=index.select(Memory, id=index.memories_naming([*names]), order=["created"]),
    )


def as_typed(prompt: str) -> str:
    """Return a prompt without what its client added, unless that is all of it, as an image is."""
    return without_wrappers(prompt) or prompt.strip()


def _in_pages(steps: Sequence[Step]) -> list[list[Step]]:
    pages: list[list[Step]] = [[]]
    for step in steps:
        last = pages[-1]
        is_full = len(last) >= _ENOUGH_STEPS and last[-1].type != "episode"
        if (is_full and step.type in ("episode", "prompt")) or len(last) >= _MOST_STEPS:
            pages.append([])
        pages[-1].append(step)
    return pages


def _in_full(step: Step) -> Iterator[Step]:
    """Yield the step with all its text and, after a call, any plan or reply that it holds."""
    entry = step.subject if isinstance(step.subject, Entry) else None
    if entry:
        light = entry.trace  # the timeline has mended these fields
        trace = timeline.full_trace(entry)._replace(
            exit_code=light.exit_code, status=light.status, subagent=light.subagent
        )
        step = replace(step, subject=trace)
    if step.type == "prompt":
        text = as_typed(step.trace.text)
        kind = "plan" if approved_plan(text) else "prompt"  # a plan is the agent's markdown
        yield replace(step, subject=step.trace._replace(kind=kind, text=text))
    elif step.type == "call":
        yield replace(step, subject=call_of(step.trace, [*entry.checks] if entry else []))
        for piece in prose_of(step.trace):
            if piece.kind in ("plan", "reply") and piece.text:
                yield replace(step, type=piece.kind, id=f"{step.id}-{piece.kind}", subject=piece)
    else:
        yield step


def _folded(steps: Sequence[Step]) -> Iterator[Step | Fold]:
    """Fold each run of calls. A remark stays out if the user spoke next, since it was for them."""
    spoken_to = _remarks_to_the_user(steps)

    def is_folded(step: Step) -> bool:
        if step.type in ("packet", "injection"):
            return not {"start", "prompt"} & {*step.subject.trigger.split("+")}
        return step.type in _FOLDED and step.id not in spoken_to

    for folds, run in groupby(steps, is_folded):
        own = [*run]
        if folds and any(step.type == "call" for step in own):
            yield Fold(own)
        else:
            yield from own


def _remarks_to_the_user(steps: Sequence[Step]) -> set[str]:
    """Return the last remark before each question, and that of each turn without an answer."""
    found = set()
    last = ""
    for step in steps:
        if step.type in ("prompt", "reply"):
            found.add(last)
        if step.type in ("prompt", "reply", "response"):
            last = ""
        elif step.type == "remark" and not step.trace.subagent:
            last = step.id
    return found | {last}


def _files(placed: Sequence[tuple[Step, int]]) -> list[Landmark]:
    first: dict[str, tuple[str, int]] = {}
    for step, page in placed:
        if step.type == "call" and step.trace.status != "error":
            for path, _ in step.trace.changes:
                first.setdefault(path, (step.id, page))
    return [Landmark(path, *first[path]) for path in sorted(first)]
