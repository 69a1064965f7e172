"""The tokens that each session used, read from its agent's own transcripts.

Agents delete old transcripts, so the counts are kept in state.db. They never leave this clone.
"""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gitmem.capture.agents import Data
from gitmem.capture.agents.fields import mapping, unpacked
from gitmem.capture.transcripts import reader
from gitmem.capture.transcripts.tokens import Tokens, tokens_by_day
from gitmem.errors import GitmemError
from gitmem.local.state import State

_CURSOR = "usage/"


class Usage:
    """The counts for each session and transcript, with the file's size and time as last read."""

    def __init__(self, state_dir: Path) -> None:
        self._state = State(state_dir)

    @cached_property
    def _cursors(self) -> dict[str, str]:
        return self._state.cursors(_CURSOR)

    def of(self, session: str, agent: str, run: str) -> dict[str, Tokens]:
        """Return the session's tokens by day. A transcript that has changed is read again."""
        before = self._cursors.get(session, "")
        if not before and agent != "opencode":
            return {}
        known = _files_in(before)
        named = [*map(Path, known)]
        if agent == "opencode" and not named:  # its hooks name no file
            named = [*reader(agent).find([])]
        for file in named:
            with suppress(OSError, GitmemError):  # what was counted stands
                if file.is_file() and known.get(str(file), [""])[0] != _stamp(file):
                    for each in (file, *reader(agent).companions(file)):
                        known[str(each)] = [_stamp(each), tokens_by_day(agent, each, run)]
        if known and (after := json.dumps(known)) != before:
            with suppress(GitmemError):  # the git folder may be read-only
                self._state.set_cursors({_CURSOR + session: after})
        # A copy of a transcript has its name, and its counts up to then.
        latest = {Path(name).name: days for name, (_, days) in sorted(known.items(), key=_total)}
        found: dict[str, Tokens] = {}
        for day, counts in (pair for days in latest.values() for pair in days.items()):
            found[day] = found.get(day, Tokens()).plus(Tokens(*counts))
        return found

    def note(self, files: dict[str, list[Path]]) -> None:
        """Note where these sessions' transcripts are, to be read when they are asked for."""
        changes: dict[str, str | None] = {}
        for session, own in files.items():
            known = _files_in(self._state.cursor(_CURSOR + session))
            if new := {str(file.absolute()) for file in own} - known.keys():
                changes[_CURSOR + session] = json.dumps(
                    known | dict.fromkeys(sorted(new), ("", {}))
                )
        if changes:
            self._state.set_cursors(changes)


def _files_in(cursor: str) -> Data:
    """Return the transcripts that a cursor lists, or none if it is damaged."""
    return mapping(unpacked(cursor))


def _stamp(file: Path) -> str:
    """Return the size and time of the file, and of the one that SQLite writes to first."""
    files = (each for each in (file, file.with_name(f"{file.name}-wal")) if each.exists())
    return " ".join(f"{each.stat().st_size}@{each.stat().st_mtime_ns}" for each in files)


def _total(item: tuple[str, tuple[str, dict[str, Tokens]]]) -> int:
    return sum(map(sum, item[1][1].values()))
