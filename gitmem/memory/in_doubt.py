"""Finding the memories in doubt, and those that cite a file, without assessing them all."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from gitmem.memory.citations import Citation, Citations, place_of
from gitmem.memory.code.places import Place
from gitmem.memory.kept_checks import KeptChecks
from gitmem.memory.memories import Memories
from gitmem.memory.standing import Standing, assess
from gitmem.records.event import Event
from gitmem.records.memory import BELIEVED, Memory
from gitmem.store.personal import Personal
from gitmem.store.store import Store

_BATCH = 500
# Every kind of doubt in standing.py needs one of these, unless it is about code.
_CANDIDATES = f"""
SELECT id FROM records WHERE kind = 'memory' AND status IN {BELIEVED} AND (
    instr(data, '"expires":')
    OR key IN (SELECT key FROM records WHERE key IS NOT NULL GROUP BY 1 HAVING count(*) > 1)
    OR id IN (SELECT id FROM members WHERE field IN
        ('contradicts', 'supersedes', 'duplicates', 'derived_from'))
    OR id IN (SELECT value FROM members WHERE field IN ('contradicts', 'supersedes'))
    OR (status != 'active' OR (SELECT count(*) FROM events WHERE record = records.id) > 1)
    AND EXISTS (SELECT 1 FROM events WHERE record = records.id AND (
        json_extract(events.data, '$.op') = 'memory.dispute'
        OR json_extract(events.data, '$.text') != json_extract(records.data, '$.text')
        OR json_extract(events.data, '$.to_status') = 'confirmed'
        AND json_extract(events.data, '$.actor') != 'user'
    ))
)
"""


class CheckedMemories(Memories):
    """The memories, for a reader of many. The project's citations are not checked twice.

    Make a new one for each request.
    """

    def __init__(self, store: Store, personal: Personal) -> None:
        super().__init__(store, personal)
        self._checks = KeptChecks(store)

    def standings(self, memories: Sequence[Memory], *, diffs: bool = False) -> Sequence[Standing]:
        known = self._checks.of([memory.id for memory in memories if memory.cite])
        others = [memory for memory in memories if memory.id not in known]
        found = [*super().standings(others, diffs=diffs)]
        if own := [memory for memory in memories if memory.id in known]:
            found += assess(self._store, own, _Known(self._store, known), diffs=diffs)
        by_id = {standing.memory.id: standing for standing in found}
        return [by_id[memory.id] for memory in memories]

    def in_doubt(self, store: Store) -> dict[str, str]:
        """Return the freshness of each memory in doubt, in the project's or the personal store."""
        if store is self._store:
            return in_doubt(store, self._checks)
        standings = self.standings(store.index.select(Memory, status=BELIEVED))
        return {each.memory.id: each.freshness for each in standings if each.doubts}

    def citing(self, paths: Collection[str]) -> list[tuple[Standing, Place]]:
        """Return each believed memory's citations of code that is now in one of these files."""
        wanted = {*paths}
        ids = self._checks.with_code_in(wanted)
        found = [*self._store.index.select(Memory, id=ids, order=["-created"])]
        found += (memory for memory in self.list(scope="global") if memory.cite)
        found.sort(key=lambda memory: memory.created, reverse=True)
        places = ((s, place_of(each)) for s in self.standings(found) for each in s.citations)
        return [(standing, place) for standing, place in places if place.path in wanted]


def in_doubt(store: Store, checks: KeptChecks | None = None) -> dict[str, str]:
    """Return the freshness of each of the project's memories that is in doubt, by its id."""
    checks = checks or KeptChecks(store)
    found = checks.stale()
    ids = store.index.scan(_CANDIDATES, lambda rows: [name for (name,) in rows])
    for start in range(0, len(ids), _BATCH):
        memories = store.index.select(Memory, id=ids[start : start + _BATCH])
        citations = _Known(store, checks.of([memory.id for memory in memories if memory.cite]))
        standings = assess(store, memories, citations)
        found |= {each.memory.id: each.freshness for each in standings if each.doubts}
    return found


class _Known(Citations):
    """Answers with the checks that have been made already."""

    def __init__(self, project: Store, known: Mapping[str, list[Citation]]) -> None:
        super().__init__(project)
        self._known = known

    def check(
        self, memory: Memory, events: Sequence[Event], *, diffs: bool = False
    ) -> list[Citation]:
        if not (known := self._known.get(memory.id)):
            return super().check(memory, events, diffs=diffs)
        return [self._with_diff(each, events) for each in known] if diffs else known

    def _with_diff(self, citation: Citation, events: Sequence[Event]) -> Citation:
        anchor = self.anchor_of(citation.cite, events) if citation.freshness == "changed" else None
        found = self.code.find(anchor) if anchor else None
        return (
            replace(citation, diff=self.code.diff(anchor, found)) if anchor and found else citation
        )
