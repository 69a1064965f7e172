"""The piece of work that a session was last on: what was asked, and how far it got."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from gitmem.capture.paths import is_inside
from gitmem.frozen import frozen
from gitmem.local.ledger import PROSE_SUFFIX, SUFFIX, Ledger, read_backwards, read_lines, stamp_of
from gitmem.records import values
from gitmem.records.trace import Trace
from gitmem.sessions import timeline, topics
from gitmem.sessions.commands import edits_files
from gitmem.sessions.episode_boundaries import divide
from gitmem.sessions.episode_words import gist_of, has_subject, request_of
from gitmem.sessions.outcomes import makes_commit
from gitmem.sessions.plans import Plan, plan_in
from gitmem.sessions.timeline import Entry, Timeline
from gitmem.sessions.todos import Todo, keeps_todos, todos_after
from gitmem.text.prompts import approved_plan, own_words, without_wrappers

_LONGEST_TEXT = 1000  # characters
# A process that stays, such as the daemon's worker, reads a session again only once it has changed.
_MOST_KEPT = 256


class LastCheck(NamedTuple):
    """The last test, build or lint that ran."""

    command: str
    passed: bool
    error: str
    outdated: bool  # whether the agent changed files afterwards


@frozen
class Work:
    """One piece of work, from the prompt that began it to the end of its session."""

    session: str
    opening: str  # its first prompt, which may only say to go on
    request: str
    follow_ups: tuple[str, ...]  # the later prompts that say something, and the last
    plan: Plan | None
    todos: tuple[Todo, ...]
    todos_for: str  # the prompt that the open to-dos were written for, if that is another
    answer: str
    remark: str  # its last words in a turn that has no answer
    check: LastCheck | None
    files: frozenset[str]  # those that editing tools changed
    edited_by_command: bool  # and so in files that no trace names
    first: Trace
    last: Trace
    last_edit: Trace | None  # by a tool or a command
    in_turn: bool  # whether its last turn has no end
    ended: bool  # whether the agent reported the session's end
    compacted: bool
    todos_are_old: bool = False  # a later session has worked on them, and kept no list
    earlier_sessions: tuple[str, ...] = ()  # those that it continues

    @property
    def open_todos(self) -> list[Todo]:
        return [todo for todo in self.todos if todo.is_open]

    @property
    def is_substantial(self) -> bool:
        """Return whether it is more than questions and answers."""
        return bool(self.last_edit or self.plan or self.open_todos)

    def takes_up(self, earlier: "Work") -> bool:
        """Return whether this carries on with another session's work."""
        if self.plan and earlier.plan and self.plan.title:
            return self.plan.title == earlier.plan.title
        words, known = self._asked_words, earlier._known_words
        if topics.goes_on(self.request, known):
            return True
        if not self.files & earlier.files:
            return not words and topics.carries_on(self.request)  # such as "commit it"
        is_alike = len(words & known) >= max(2, len(words) / 2)
        return is_alike or not words or topics.goes_on(self.opening, known)

    @cached_property
    def _asked_words(self) -> set[str]:
        return topics.subject_words(self.request)

    @cached_property
    def _known_words(self) -> set[str]:
        return self._asked_words | topics.subject_words(" ".join(t.text for t in self.todos))

    def after(self, earlier: "Work") -> "Work":
        """Return this work as the continuation of an earlier session's."""
        check = earlier.check
        if check and self.last_edit:
            check = check._replace(outdated=True)
        return replace(
            self,
            request=earlier.request,
            follow_ups=(*earlier.follow_ups, self.request, *self.follow_ups),
            plan=self.plan or earlier.plan,
            todos=self.todos or earlier.todos,
            todos_are_old=not self.todos and bool(self.last_edit or earlier.todos_are_old),
            answer=self.answer or earlier.answer,
            check=self.check or check,
            files=self.files | earlier.files,
            edited_by_command=self.edited_by_command or earlier.edited_by_command,
            first=earlier.first,
            earlier_sessions=(*earlier.earlier_sessions, earlier.session),
            last_edit=self.last_edit or earlier.last_edit,
        )


def last_activity(ledger: Ledger, session: str) -> Trace | None:
    """Return the session's last prompt, call or answer, without its texts."""
    files = ledger.path(session), ledger.prose_path(session)
    return _read_last_activity(files, stamp_of(*files))


@lru_cache(maxsize=_MOST_KEPT)
def _read_last_activity(files: tuple[str, ...], stamp: object) -> Trace | None:
    traces = chain.from_iterable(map(read_backwards, files))
    last = next((t for t in traces if t.kind in ("prompt", "tool", "response")), None)
    return last and last._replace(text="", input=None, output="")


def last_work(ledger: Ledger, session: str) -> Work | None:
    """Return the session's last piece of work, or None if it has done nothing yet.

    Questions that came after it count as part of it, so that they cannot hide it.
    """
    files = ledger.files(session, (SUFFIX, PROSE_SUFFIX)).get(session, [])
    stamp = stamp_of(*(each.path for each in files))
    return _read_last_work(os.path.dirname(ledger.folder), session, stamp)  # noqa: PTH120


@lru_cache(maxsize=_MOST_KEPT)
def _read_last_work(state_dir: str, session: str, stamp: object) -> Work | None:
    ledger = Ledger(state_dir)
    line = timeline.load(ledger, session)
    kept = _prose_entries(ledger, session)
    if not line.entries:  # its traces have expired
        line.entries = [entry for entry in kept if entry.trace.kind not in ("remark", "summary")]
    pieces = _pieces(line)
    if not pieces:
        return None
    calls = (entry for entry in line.entries if keeps_todos(entry.trace))
    todos = todos_after(map(timeline.full_trace, calls))
    start = _last_unsettled(pieces)
    entries = [entry for piece in pieces[start:] for entry in piece]
    activity = [entry.trace for entry in timeline.listed(entries)]
    if not activity:
        return None
    asked = _prompts_in(entries)
    request = _request_among(asked)
    todos_for = _request_behind(todos, line.entries)
    if not any(todo.is_open or todo.added >= entries[0].trace.at for todo in todos):
        todos = []  # a finished list, of earlier work
    edits = [entry.trace for entry in entries if _edits(entry)]
    return Work(
        session=session,
        opening=asked[0] if asked else "",
        request=request,
        follow_ups=_follow_ups(asked, request),
        plan=plan_in(entries),
        todos=tuple(todos),
        todos_for="" if todos_for == request else todos_for,
        answer=_last_answer(entries),
        remark=_last_remark(entries, kept),
        check=_last_check(entries),
        files=frozenset(path for trace in edits for path, _ in trace.changes if is_inside(path)),
        edited_by_command=any(trace.command for trace in edits),
        first=activity[0],
        last=activity[-1],
        last_edit=edits[-1] if edits else None,
        in_turn=timeline.is_unfinished(entries),
        ended=line.ended,
        compacted=any(entry.trace.kind == "compaction" for entry in line.entries),
    )


def _prose_entries(ledger: Ledger, session: str) -> list[Entry]:
    """Return what the session's prose file has. There, every answer ends a turn."""
    file = ledger.prose_path(session)
    entries = []
    for line in read_lines(file):
        if trace := line.trace:
            kind = "tool" if trace.kind == "edit" else trace.kind
            light = trace._replace(kind=kind, ends_turn=kind == "response")
            commits = {trace.commit: ""} if kind == "commit" else {}
            entries.append(Entry(light, file, line.offset, 0, [], "", commits, []))
    return sorted(entries, key=lambda entry: entry.trace.at)


def _pieces(line: Timeline) -> list[list[Entry]]:
    """Divide a session at each prompt that asks for other work."""
    pieces: list[list[Entry]] = []
    stage = "talk"
    for span in divide(line):
        for entry in span.entries:
            is_new_subject = entry is span.entries[0] and not span.follows
            if not pieces or _asks_anew(entry.trace, stage, is_new_subject=is_new_subject):
                pieces.append([])
                stage = "talk"
            pieces[-1].append(entry)
            if makes_commit(entry):
                stage = "committed"
            elif _edits(entry):
                stage = "editing"
    return pieces


def _asks_anew(trace: Trace, stage: str, *, is_new_subject: bool) -> bool:
    """Return whether the trace is a prompt for other work. After a commit, most prompts are."""
    if trace.kind != "prompt":
        return False
    if approved_plan(trace.text):  # the prompt that asked for the plan is the request
        return stage == "committed"
    said = own_words(trace.text)
    if topics.drops_work(said):
        return True
    if not _is_request(said):
        return False
    if said.startswith("/"):
        return is_new_subject or stage != "editing"
    return is_new_subject or (stage == "committed" and not topics.carries_on(said))


def _is_request(said: str) -> bool:
    """Return whether a prompt says by itself what is wanted."""
    if topics.agrees(said) or topics.goes_on(said, set()):
        return False
    return has_subject(said) or bool(re.match(r"/[\w:-]+(?: |$)", said))


def _last_unsettled(pieces: list[list[Entry]]) -> int:
    """Return the place of the last piece that left edits or a plan, if only talk came after it."""
    for place in reversed(range(len(pieces))):
        if topics.drops_work(own_words(pieces[place][0].trace.text)):
            return place
        deeds = [entry for entry in pieces[place] if _edits(entry) or makes_commit(entry)]
        if deeds and makes_commit(deeds[-1]):
            break
        if deeds or plan_in(pieces[place]):
            return place
    return len(pieces) - 1


def _edits(entry: Entry) -> bool:
    """Return whether the call changed the project's files."""
    trace = entry.trace
    if trace.command:
        return trace.status == "ok" and edits_files(trace.command)
    return any(is_inside(change.path) for change in trace.changes)


def _prompts_in(entries: Sequence[Entry]) -> list[str]:
    """Return each prompt on one line: its user's words, and what they pasted if those are few."""
    lines = []
    for trace in (entry.trace for entry in entries if entry.trace.kind == "prompt"):
        said = request_of(trace.text)
        if not approved_plan(trace.text) and (not has_subject(said) or said.endswith(":")):
            said = values.line(without_wrappers(trace.text)[:_LONGEST_TEXT])
        if said:
            lines.append(said)
    return lines


def _request_among(prompts: list[str]) -> str:
    """Return the first prompt that says what it is about, or else the first."""
    return next(filter(_is_request, prompts), prompts[0] if prompts else "")


def _request_behind(todos: list[Todo], entries: Sequence[Entry]) -> str:
    """Return the last request before the oldest open to-do was written."""
    written = min((todo.added for todo in todos if todo.is_open), default="")
    prompts = _prompts_in([entry for entry in entries if entry.trace.at <= written])
    return next(filter(_is_request, reversed(prompts)), "")


def _follow_ups(prompts: list[str], request: str) -> tuple[str, ...]:
    later = prompts[prompts.index(request) + 1 :] if request else []
    telling = [each for each in later[:-1] if topics.subject_words(each)]
    return tuple(b for a, b in pairwise([request, *telling, *later[-1:]]) if a != b)


def _last_answer(entries: Sequence[Entry]) -> str:
    answers = (timeline.full_trace(e) for e in reversed(entries) if e.trace.kind == "response")
    return next(filter(None, (_with_question(t.text) for t in answers if not t.subagent)), "")


def _last_remark(entries: Sequence[Entry], prose: Sequence[Entry]) -> str:
    """Return what the agent last said between calls in the last turn. Only a transcript has it."""
    began = max((e.trace.at for e in entries if e.trace.kind in ("prompt", "response")), default="")
    remarks = [e.trace for e in prose if e.trace.kind == "remark" and e.trace.at > began]
    return values.line(remarks[-1].text[:_LONGEST_TEXT]) if remarks else ""


def _with_question(answer: str) -> str:
    """Return an answer's gist, and the question that it ends with, which may wait for a reply."""
    gist = gist_of(answer)
    ending = re.split(r"(?<=[.!?])\s+|\n", answer.strip()[-400:])[-1].replace("**", "")
    return f"{gist} {ending}".strip() if ending.endswith("?") and ending not in gist else gist


def _last_check(entries: Sequence[Entry]) -> LastCheck | None:
    outdated = False
    for entry in reversed(entries):
        if checks := [check for check in entry.checks if check.category != "format"]:
            passed = all(check.passed for check in checks)
            command = values.line(entry.trace.command)
            return LastCheck(command, passed, "" if passed else entry.error, outdated)
        outdated = outdated or _edits(entry)
    return None
