"""A session's ledger, read into the order in which things happened and without the bulky texts."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from gitmem.git.ids import SHORT_ID
from gitmem.local.ledger import Ledger, has_line, read_lines
from gitmem.local.pending import QUIET
from gitmem.records.trace import LISTED, Trace
from gitmem.sessions.check_commands import Check
from gitmem.sessions.checks import checks_in
from gitmem.sessions.skill_use import skills_in
from gitmem.text import times
from gitmem.text.error_lines import signature
from gitmem.text.prompts import without_wrappers

_NO_COMMITS: Mapping[str, str] = {}
_UNIQUE = ("id", "at", "event_id", "delivery", "output")
# Where a trace has the strings and tuples that recur in a session.
_REPEATED = [
    place
    for place, (name, default) in enumerate(Trace._field_defaults.items())
    if isinstance(default, str | tuple) and name not in _UNIQUE
]
_KEPT_TEXT = 2000
_KEPT_OUTPUT = 300
_COMMIT_MADE = rf"(?m)^\[[^\]\n]{{1,200}}? ({SHORT_ID})\] (.{{0,200}})"


@dataclass(slots=True)
class Entry:
    """A trace, where its line is in the ledger, and what was read from it."""

    trace: Trace  # with no input, the start of its text and the end of a failure's output
    file: str
    offset: int
    size: int
    checks: Sequence[Check]
    error: str
    commits: Mapping[str, str]  # their subjects, by abbreviated id
    skills: Sequence[str]


_Row = tuple[int, str, Entry | None]  # where a line ends, its hash, and what it holds


@dataclass
class Timeline:
    """A session's entries in order, from this clone's file and any that were received."""

    session: str
    entries: list[Entry] = field(default_factory=list)
    verdicts: dict[str, Trace] = field(default_factory=dict)  # overrides, by episode
    tasks: dict[str, str] = field(default_factory=dict)  # the category of each noted task
    links: list[Trace] = field(default_factory=list)  # the commits whose trailers name it
    own_file: str = ""
    size: int = 0  # of this clone's own file, as far as it was read
    head: str = ""

    @property
    def quiet_at(self) -> str:
        """Return the time at which the session counts as over, if nothing more comes."""
        return times.later(self.entries[-1].trace.at, QUIET)

    @property
    def ended(self) -> bool:
        kinds = (entry.trace.kind for entry in reversed(self.entries) if not entry.trace.subagent)
        return next(kinds, "") == "end"

    @cached_property
    def over(self) -> bool:
        """Return whether nothing more is to be expected."""
        return self.ended or self.quiet_at < times.now()


def load(
    ledger: Ledger,
    session: str,
    files: Iterable[os.DirEntry[str]] | None = None,
    *,
    again: bool = False,
) -> Timeline:
    """Read a session's ledger.

    With `again`, this process keeps what it has read, and next time reads only what is new.
    """
    timeline = Timeline(session, own_file=ledger.path(session))
    by_id: dict[str, Entry] = {}
    for file in ledger.files(session).get(session, []) if files is None else files:
        for end, seal, entry in (_read_cached if again else _read)(file.path):
            if file.path == timeline.own_file:
                timeline.size, timeline.head = end, seal or timeline.head
            if not entry or entry.trace.id in by_id:
                continue
            trace = entry.trace
            if trace.kind == "verdict":
                timeline.verdicts[trace.event_id] = trace
            elif trace.kind == "correction":
                _correct(by_id, trace)
            elif trace.kind == "task":
                timeline.tasks[trace.tool] = trace.text
            elif trace.kind == "link":
                timeline.links.append(trace)
            else:
                by_id[trace.id] = replace(entry) if again else entry  # it is mended below
    entries = [_with_tasks(entry, timeline.tasks) for entry in by_id.values()]
    by_id.clear()
    timeline.entries = _in_order(_without_stand_ins(entries))
    _attribute_subagents(timeline.entries)
    return timeline


def is_unfinished(entries: list[Entry]) -> bool:
    """Return whether the last turn has not ended, or was broken off."""
    for trace in (entry.trace for entry in reversed(entries)):
        if trace.ends_turn:
            return trace.status == "interrupted"
        if trace.kind in ("prompt", "tool") and not trace.subagent:
            return True
    return False


def listed(entries: list[Entry]) -> list[Entry]:
    """Return the entries of the kinds that `gitmem trace list` shows."""
    return [entry for entry in entries if entry.trace.kind in LISTED]


def entry_of(trace: Trace) -> Entry:
    """Return the entry of a trace that someone cited, with its output even if it succeeded."""
    entry = _entry(trace, "", 0, 0)
    entry.trace = entry.trace._replace(output=trace.output[-_KEPT_OUTPUT:])
    return entry


def full_trace(entry: Entry) -> Trace:
    """Return the entry's trace as the ledger has it, with all of its text."""
    line = next(read_lines(entry.file, entry.offset), None)
    return line.trace if line and line.trace and line.trace.id == entry.trace.id else entry.trace


def commits_made(trace: Trace) -> list[str]:
    """Return the commits that a command made, abbreviated as `git commit` printed them."""
    return [*_commit_subjects(trace)]


def _commit_subjects(trace: Trace) -> dict[str, str]:
    """Return the subjects of the commits that a command made, by the ids that git printed."""
    return dict(re.findall(_COMMIT_MADE, trace.output)) if "git" in trace.command else {}


def _read(file: str, offset: int = 0) -> Iterator[_Row]:
    seen: dict[Any, Any] = {}
    for line in read_lines(file, offset):
        entry = None
        if line.trace:
            entry = _entry(line.trace, file, line.offset, line.end - line.offset)
            _share_values(entry, seen)
        yield line.end, line.hash, entry


def _share_values(entry: Entry, seen: dict[Any, Any]) -> None:
    """Have the entry use the values that earlier ones have, which halves a session's memory."""
    fields = [*entry.trace]
    for place in _REPEATED:
        if value := fields[place]:
            fields[place] = seen.setdefault(value, value)
    entry.trace = Trace._make(fields)
    own = entry.size, entry.checks, entry.error
    entry.size, entry.checks, entry.error = map(seen.setdefault, own, own)


def _read_cached(file: str) -> list[_Row]:
    holder = _cache_slot(file)
    rows = holder[0]
    if rows and not (rows[-1][1] and has_line(file, *rows[-1][:2])):  # purged or mended since
        rows = []
    holder[0] = rows = [*rows, *_read(file, rows[-1][0] if rows else 0)]  # whole, for other threads
    return rows


@lru_cache(maxsize=8)
def _cache_slot(file: str) -> list[list[_Row]]:
    return [[]]


def _with_tasks(entry: Entry, tasks: dict[str, str]) -> Entry:
    """Read a command again if it may run one of the tasks that were noted for its session."""
    if not any(task.rpartition(" ")[2] in entry.trace.command for task in tasks):
        return entry
    whole = full_trace(entry)._replace(exit_code=entry.trace.exit_code, status=entry.trace.status)
    return _entry(whole, entry.file, entry.offset, entry.size, tasks)


def _entry(
    trace: Trace, file: str, offset: int, size: int, tasks: dict[str, str] | None = None
) -> Entry:
    checks = checks_in(trace, tasks)
    failed = bool(trace.command) and (trace.status == "error" or not all(c.passed for c in checks))
    light = trace._replace(
        input=None,
        text=(without_wrappers(trace.text) if trace.kind == "prompt" else trace.text)[:_KEPT_TEXT],
        command=trace.command[:_KEPT_TEXT],
        output=trace.output[-_KEPT_OUTPUT:] if failed else "",
    )
    error = signature(trace.output, failed=True) if failed else ""
    commits, skills = _commit_subjects(trace) or _NO_COMMITS, tuple(skills_in(trace))
    return Entry(light, file, offset, size, tuple(checks), error, commits, skills)


def _correct(by_id: dict[str, Entry], correction: Trace) -> None:
    """Add an exit code that was not known when the command's hook fired."""
    if old := by_id.get(correction.event_id):
        mended = full_trace(old)._replace(exit_code=correction.exit_code, status=correction.status)
        by_id[mended.id] = _entry(mended, old.file, old.offset, old.size)


def _without_stand_ins(entries: list[Entry]) -> list[Entry]:
    """Drop each provisional trace whose call was reported in full later."""
    if not any(entry.trace.provisional for entry in entries):
        return entries
    calls = [e.trace for e in entries if e.trace.kind == "tool" and not e.trace.provisional]
    ids = {trace.event_id for trace in calls}
    alike = {(trace.turn, trace.likeness, trace.paths) for trace in calls}

    def is_replaced(trace: Trace) -> bool:
        if trace.event_id:
            return trace.event_id in ids
        return (trace.turn, trace.likeness, trace.paths) in alike

    kept = [e for e in entries if not (e.trace.provisional and is_replaced(e.trace))]
    last_end = max((n for n, entry in enumerate(kept) if entry.trace.ends_turn), default=0)
    for entry in kept[:last_end]:  # a call that began, and had no result by the end of its turn
        if entry.trace.provisional and entry.trace.status == "unknown" and not entry.trace.command:
            entry.trace = entry.trace._replace(status="error")
    return kept


def _in_order(entries: list[Entry]) -> list[Entry]:
    """Sort by time, but keep the order in which hooks fired if the clock was set back."""
    latest: dict[str, str] = {}
    for entry in entries:
        if entry.trace.source == "hook":
            latest[entry.file] = max(latest.get(entry.file, ""), entry.trace.at)
            entry.trace = entry.trace._replace(at=latest[entry.file])
    return sorted(entries, key=lambda entry: entry.trace.at)


def _attribute_subagents(entries: list[Entry]) -> None:
    """Give a subagent the calls made while it runs, where the agent does not say."""
    running: list[Trace] = []
    for entry in entries:
        trace = entry.trace
        if trace.kind == "subagent":
            running.append(trace)
        elif trace.kind == "prompt" or trace.ends_turn:
            running.clear()
        elif running and trace.tool == running[-1].tool:
            running.pop()
        elif running and trace.kind == "tool" and not trace.subagent:
            entry.trace = trace._replace(subagent=running[-1].text or "subagent")
