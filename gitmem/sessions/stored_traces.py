"""Telling which of a transcript's traces the ledger has already, perhaps from a hook."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.records.trace import Trace
from gitmem.sessions import timeline


class Stored(NamedTuple):
    """What an import needs to remember of a stored trace."""

    id: str
    at: str = ""
    lacks_exit_code: bool = False

    @classmethod
    def of(cls, trace: Trace) -> "Stored":
        return cls(trace.id, trace.at, bool(trace.command) and trace.exit_code is None)


class StoredTraces:
    """A session's stored traces. Each that a hook stored answers for one in a transcript.

    Matching one to one is what lets a command that ran twice count twice, where there are no ids.
    """

    def __init__(self, stored: timeline.Timeline) -> None:
        self._by_id = {link.id: Stored(link.id) for link in stored.links}
        self._unmatched: dict[tuple[str, ...], deque[Trace]] = defaultdict(deque)
        self._matched: set[str] = set()
        self._prompt = ""  # the hook's trace for the transcript's latest prompt
        prompt = ""
        for entry in timeline.listed(stored.entries):
            trace = entry.trace
            self._by_id[trace.id] = Stored.of(trace)
            if trace.source == "hook":
                trace = trace._replace(text="", output="")
                prompt = trace.id if trace.kind == "prompt" else prompt
                for key in _keys(trace, prompt):
                    self._unmatched[key].append(trace)

    def claim(self, trace: Trace) -> Stored | None:
        """Return the stored trace of the same event. If there is none, take this one as stored."""
        same = self._by_id.get(trace.id) or self._counterpart(trace)
        if trace.kind == "prompt":
            self._prompt = same.id if same else ""
        if same and self._unmatched:
            self._matched.add(same.id)
        self._by_id[trace.id] = same or Stored(trace.id)
        return same

    def _counterpart(self, trace: Trace) -> Stored | None:
        for key in _keys(trace, self._prompt):
            candidates = self._unmatched.get(key, deque())
            while candidates and candidates[0].id in self._matched:
                candidates.popleft()
            for other in candidates:
                if other.id not in self._matched and not _ids_differ(trace, other):
                    return Stored.of(other)
        return None


def _keys(trace: Trace, prompt: str) -> Iterator[tuple[str, ...]]:
    """Yield the ways to know one event in two reports of it, from the surest."""
    if trace.event_id:
        yield "id", trace.event_id
    if trace.kind == "response" and trace.subagent:
        yield "subagent", trace.subagent
    elif trace.kind == "response" and prompt:
        yield "answers", prompt
    yield "like", trace.likeness
    if trace.turn and trace.kind != "tool":
        yield "turn", trace.kind, trace.turn


def _ids_differ(one: Trace, other: Trace) -> bool:
    ids = (one.event_id, other.event_id) if one.kind == "tool" else (one.turn, other.turn)
    return all(ids) and ids[0] != ids[1]
