"""The episode that a session is in, without reading the session from its start.

A bookmark says how the last episode stood at one line of the ledger. That is enough for the calls
that follow, and for one prompt right after it. Anything else takes a reading of the whole session,
which leaves a new bookmark.
"""

import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.local.ledger import Ledger, has_line, lines_other_than_calls
from gitmem.records.trace import Trace
from gitmem.sessions import timeline
from gitmem.sessions.episode_boundaries import Span, divide, episode_id, key_of, switches
from gitmem.sessions.timeline import Timeline, listed
from gitmem.text.prompts import own_words

_PATIENCE = 0.1  # seconds for the ledger's lock, since a bookmark only saves time


class Place(NamedTuple):
    """An episode under way, with offsets in its session's own file."""

    episode: str
    start: int
    prompt: int | None  # its latest
    check_tasks: dict[str, str]  # as `Timeline.tasks`


class _Bookmark(NamedTuple):
    place: Place
    size: int  # of the file then, and the hash of its last line
    head: str
    # The rest decides whether the next prompt starts an episode, and with which id.
    words: list[str]
    tasks: list[str]
    is_settled: bool
    has_failed: bool
    seen: list[list[str]]  # the keys of the earlier prompts


def find_place(ledger: Ledger, session: str) -> Place | None:
    """Return where the session is now, or None if no bookmark can tell."""
    mark, path = _read(ledger, session), ledger.path(session)
    if not mark or not has_line(path, mark.size, mark.head) or not ledger.is_all_own(session):
        return None
    place = mark.place
    for line in lines_other_than_calls(path, mark.size):
        trace = line.trace
        if not trace or trace.source == "transcript":  # which may belong anywhere in the session
            return None
        if trace.kind == "prompt":
            if line.offset != mark.size:
                return None
            place = _after_prompt(session, mark, timeline.entry_of(trace).trace)
    return place


def leave_bookmark(ledger: Ledger, line: Timeline) -> Span | None:
    """Note how the session's last episode stands, and return that."""
    span = next(reversed(divide(line)), None)
    is_in_order = all(a.offset < b.offset for a, b in pairwise(line.entries))
    if not span or not is_in_order or not ledger.is_all_own(line.session):
        return span
    prompts = [entry.offset for entry in span.entries if entry.trace.kind == "prompt"]
    mark = _Bookmark(
        Place(span.id, span.entries[0].offset, max(prompts, default=None), line.tasks),
        line.size,
        line.head,
        [*span.words],
        [*span.tasks],
        span.is_settled(),
        span.has_failed(),
        [[*key_of(each.trace)] for each in listed(line.entries) if each.trace.kind == "prompt"],
    )
    with suppress(OSError, GitmemError), ledger.locked(line.session, _PATIENCE):
        if has_line(line.own_file, line.size, line.head):  # or a purge has rewritten it since
            file = _file_of(ledger, line.session)
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(mark))
    return span


def drop_bookmark(ledger: Ledger, session: str) -> None:
    """Delete the bookmark, which has some of the session's words. Hold the session's lock."""
    _file_of(ledger, session).unlink(missing_ok=True)


def _after_prompt(session: str, mark: _Bookmark, prompt: Trace) -> Place:
    said, place = own_words(prompt.text), mark.place._replace(prompt=mark.size)
    if mark.has_failed or switches(said, {*mark.words}, {*mark.tasks}, is_settled=mark.is_settled):
        number = mark.seen.count([*key_of(prompt)]) + 1
        return place._replace(episode=episode_id(session, prompt, number), start=mark.size)
    return place


def _read(ledger: Ledger, session: str) -> _Bookmark | None:
    with suppress(OSError, ValueError, TypeError):  # there is none, or it is half written
        place, *rest = json.loads(_file_of(ledger, session).read_bytes())
        return _Bookmark(Place(*place), *rest)
    return None


def _file_of(ledger: Ledger, session: str) -> Path:
    return Path(ledger.notes_folder, f"{session}.bookmark")
