"""This clone's log of packets: a JSON line for each, in a file for each day.

It holds ids, hashes, scores and reasons, and no text of a user or an agent, so there is nothing in
it to redact or purge.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import field
from pathlib import Path

from gitmem.frozen import frozen
from gitmem.records.feedback import Injection
from gitmem.records.schema import Data
from gitmem.text import times

KEPT_DAYS = 30


@frozen
class Considered:
    """What became of one candidate for a packet."""

    id: str
    rejected: str = ""  # why it was left out; empty for one that was shown
    score: float | None = None  # None for one that was not ranked
    explain: dict[str, float] = field(default_factory=dict)
    relevance: float | None = None  # 1 or more is enough to be shown


@frozen
class LoggedPacket:
    """The log's entry for one packet."""

    id: str
    at: str
    trigger: str  # start, prompt, file, error or recall; several are joined by +
    actor: str
    session: str
    trace: str  # the event that it answered
    budget: int
    tokens: int
    shown: list[str]  # memories
    omitted: int  # items that there was no room for
    candidates: list[Considered]
    file_marks: list[str] = field(default_factory=list)  # a hash of each path in "Where to look"
    unnamed: dict[str, int] = field(default_factory=dict)  # other items without an id, by heading

    @property
    def given(self) -> list[str]:
        """Return the ids of all that it showed: memories first, then a task, passages and so on."""
        others = (each.id for each in self.candidates if not each.rejected)
        return [*dict.fromkeys([*self.shown, *others])]

    def to_json(self) -> Data:
        candidates = [vars(each) | {"explain": {**each.explain}} for each in self.candidates]
        return vars(self) | {"shown": [*self.shown], "candidates": candidates}

    def as_record(self) -> Injection:
        return Injection(
            id=self.id,
            trigger=self.trigger,
            memories=tuple(self.shown),
            session=self.session,
            created=self.at,
            created_by=self.actor,
        )


class PacketLog:
    """Writes and reads the log, which keeps the last `KEPT_DAYS` days."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "packets"

    def add(self, packet: LoggedPacket) -> None:
        """Append an entry. It is not flushed, since a crash would lose only an explanation."""
        file = self._folder / f"{packet.at[:10]}.jsonl"
        if not file.exists():
            self._folder.mkdir(0o700, exist_ok=True)
            oldest = times.later(packet.at, -KEPT_DAYS * 86400)[:10]
            for old in (each for each in self._files() if each.stem < oldest):
                old.unlink(missing_ok=True)
        # One write, with a line break first, so that no other writer or torn line spoils it.
        descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb", 0) as out:
            out.write(f"\n{json.dumps(packet.to_json(), separators=(',', ':'))}".encode())

    def find(self, word: str = "", since: str = "") -> Iterator[LoggedPacket]:
        """Yield the entries that have `word` anywhere, such as an id, newest first."""
        wanted = word.encode(errors="replace")
        for file in (each for each in reversed(self._files()) if each.stem >= since[:10]):
            with suppress(FileNotFoundError):
                for line in reversed(file.read_bytes().split(b"\n")):
                    if wanted in line and (packet := _parse(line)):
                        yield packet

    def named(self, prefix: str) -> list[LoggedPacket]:
        """Return the entries whose id starts with `prefix`."""
        start = prefix.strip().lower()
        return [each for each in self.find(start) if each.id.startswith(start)] if start else []

    def page(self, offset: int, limit: int) -> tuple[list[LoggedPacket], int]:
        """Return one page of entries, newest first, and the total. Only that page is parsed."""
        found: list[LoggedPacket] = []
        total = 0
        for file in reversed(self._files()):
            with suppress(FileNotFoundError):
                lines = [line for line in reversed(file.read_bytes().split(b"\n")) if line]
                wanted = lines[max(0, offset - total) : max(0, offset + limit - total)]
                found += filter(None, map(_parse, wanted))
                total += len(lines)
        return found, total

    def shown(self) -> set[str]:
        """Return the id of every memory that a packet has shown.

        The lines are not parsed, because `status` asks for this and must be quick.
        """
        lists: list[bytes] = []
        for file in self._files():
            with suppress(FileNotFoundError):
                lists += re.findall(rb'"shown":\[([^]]+)', file.read_bytes())
        return set(re.findall(r"[\w-]+", b",".join(lists).decode(errors="replace")))

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.jsonl"))


def _parse(line: bytes) -> LoggedPacket | None:
    try:
        data = json.loads(line)
        return LoggedPacket(
            **data | {"candidates": [Considered(**each) for each in data["candidates"]]}
        )
    except (ValueError, TypeError, KeyError):
        return None
