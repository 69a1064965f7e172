"""The parts of a new index that are put off, and how a query says what it needs of them."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gitmem.records import event
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.feedback import Injection
from gitmem.records.session import Episode, Session

# By folder, the kinds that make up much of a store and are in few answers.
HISTORY: dict[str, type[Record]] = {
    kind.folder: kind for kind in (Session, Episode, Checkpoint, Injection)
}
WORDINGS, PROVENANCE = "wordings", event.FOLDER
FOLDERS = (*HISTORY, PROVENANCE)
# Each is a key of the table `meta` until it is done. They are done in this order.
PARTS = (*HISTORY, WORDINGS, PROVENANCE)

_TABLE = re.compile(r"\b(?:FROM|JOIN) (\w+)")
_FILLED_BY = {
    **dict.fromkeys(("records", "members", "tallies"), (*HISTORY,)),
    **dict.fromkeys(("wordings", "vocabulary"), (WORDINGS,)),
    **dict.fromkeys(("events", "mentions"), (PROVENANCE,)),
}


class Needs(NamedTuple):
    """What a query can concern. Private files and proposals' events are never put off."""

    kinds: Collection[type[Record]] = ()
    records: Collection[str] = ()  # ids, for the records and their events
    # With these, only the records of `kinds` and the events that have one in their text. If there
    # are `kinds`, the events must also be about one of them.
    words: Collection[str] | None = None


def put_off_in(meta: Mapping[str, str]) -> list[str]:
    return [part for part in PARTS if part in meta]


def parts_for(sql: str, needs: Needs | None, put_off: list[str]) -> dict[str, Needs | None]:
    """Return the parts that a query needs some of, each with what it needs, or None for all."""
    read = {part for table in _TABLE.findall(sql) for part in _FILLED_BY.get(table, ())}
    found = {part: needs and _within(part, needs) for part in put_off if part in read}
    return {part: each for part, each in found.items() if each is None or any(each)}


def _within(part: str, needs: Needs) -> Needs | None:
    if part == PROVENANCE:
        return needs if needs.words else Needs(records=needs.records)
    if part == WORDINGS:
        return None
    kind = HISTORY[part]
    if kind in needs.kinds and needs.words is None:
        return None
    records = [name for name in needs.records if name.startswith(f"{kind.prefix}-")]
    return Needs(records=records, words=needs.words if kind in needs.kinds else None)


def only_named(parts: Mapping[str, Needs | None]) -> dict[str, Needs | None]:
    """Return what is needed of these parts that can be read without going through them."""
    return {part: Needs(records=n.records) for part, n in parts.items() if n and n.records}
