"""From a question to ranked records."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import field
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError
from gitmem.frozen import frozen
from gitmem.index.passages import Passages
from gitmem.memory import trust
from gitmem.memory.citations import Citations
from gitmem.memory.standing import Standing, assess
from gitmem.recall import ranking
from gitmem.recall.files import changed_together, new_places
from gitmem.recall.pool import Candidate, Pool, Source
from gitmem.recall.query import Query, parse
from gitmem.recall.semantic import model
from gitmem.recall.semantic.meaning import Meaning
from gitmem.recall.structure import SAME_FILE
from gitmem.recall.trust import shares
from gitmem.recall.words import Words
from gitmem.records.base import Record
from gitmem.records.feedback import Feedback
from gitmem.records.learned import Observation
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.schema import Data
from gitmem.store.effects import with_effects
from gitmem.store.store import Store
from gitmem.text import times

if TYPE_CHECKING:
    from gitmem.past_work.passages import Passage
    from gitmem.recall.external import ExternalResult
    from gitmem.records.trace import Trace

_IN_SCOPE = 0.5  # which is less than citing the file counts
_RUN_JOBS = "The daemon sees to that, or run `gitmem jobs run`."


@frozen
class Hit:
    """A recalled record, with the parts of its score."""

    record: Record | Passage | Trace | ExternalResult
    origin: str  # project, global, past work, traces, or the name of an external source
    parts: dict[str, float] = field(default_factory=dict)  # they add up to the score
    standing: Standing | None = None  # for a memory of this project or its user

    @property
    def score(self) -> float:
        return round(sum(self.parts.values()), 4)

    def to_json(self) -> Data:
        ranked = {"score": self.score, "origin": self.origin, "explain": self.parts}
        return (self.standing or self.record).to_json() | ranked


@frozen
class Ranked:
    """The candidates for a query, before their records are read."""

    query: Query
    candidates: list[Candidate]  # the best first
    words: Words
    notices: list[str]


class Ranker:
    """Ranks what `stores` hold. Cited code and feedback are looked up in `project`."""

    def __init__(self, project: Store, stores: Sequence[Store], *, by_meaning: bool = True) -> None:
        self._project, self._by_meaning = project, by_meaning and bool(stores)
        self.sources = [Source(Passages(store.index.database.query), store) for store in stores]
        self.model: model.Model | None = None  # once it has worked for a query
        self._now = project.moment or times.now()

    def rank(
        self,
        text: str,
        files: Sequence[str],
        kinds: Collection[str],
        limit: int,
        *,
        others: Sequence[Source] = (),
        with_history: bool = True,
        applying: Collection[str] = (),
    ) -> Ranked:
        """Rank the stores' passages together with those of `others`.

        Without `with_history`, git is not asked which files change together. `applying` has the
        ids of the memories whose scope takes in the query's files.
        """
        query = parse(text, files, date.fromisoformat(self._now[:10]))
        pool = Pool([*self.sources, *others], kinds)
        notices: list[str] = []
        if files:
            self._score_moved_code(pool, files)
        for source in self.sources:
            for each in pool.named(source, applying):
                each.parts["scope"] = _IN_SCOPE
        together = partial(changed_together, self._project) if with_history else None
        words = ranking.rank(pool, query, self._meaning(query, notices), together, limit)
        return Ranked(query, pool.best(), words, notices)

    def hits(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Hit]]:
        """Yield a hit for each candidate that is in a store, with trust added to its score.

        An expired memory gives none, and nor does another agent's note that awaits review.
        """
        citations, index = Citations(self._project), self._project.index
        for source in self.sources:
            store = source.store
            by_id = {each.passage.id: each for each in candidates if each.source is source}
            if not store or not by_id:
                continue
            records = store.index.select(Record, id=by_id)
            memories = [each for each in records if isinstance(each, Memory)]
            standings = {each.memory.id: each for each in assess(store, memories, citations)}
            feedback = with_effects(index, index.select(Feedback, memory=standings))
            origin = "global" if store.is_personal else "project"
            hidden = self._hidden_observations(store, records, by_id)
            for record in records:
                candidate, standing = by_id[record.id], standings.get(record.id)
                if record.id in hidden or (
                    standing and trust.has_lapsed(standing.memory, self._now)
                ):
                    continue
                if standing and standing.awaits_user and _is_anothers(record, store):
                    continue
                parts = dict(candidate.parts)
                if standing:
                    its_feedback = [each for each in feedback if each.memory == record.id]
                    for name, share in shares(standing, its_feedback).items():
                        parts[name] = share * candidate.score
                yield candidate, Hit(record, origin, rounded(parts), standing)

    def count_memories(self) -> int:
        return sum(each.store.index.count(Memory, BELIEVED) for each in self.sources if each.store)

    def of_types(self, ids: Collection[str], types: Collection[str]) -> set[str]:
        """Return the ids of those among these memories that have one of these types."""
        stores = (source.store for source in self.sources if source.store)
        return {name for store in stores for name in store.index.ids(Memory, id=ids, type=types)}

    def _score_moved_code(self, pool: Pool, files: Sequence[str]) -> None:
        """Count a memory as citing one of these files if its code has moved there."""
        for source in self.sources:
            if source.store is self._project:
                moved = new_places(self._project, source.passages.cited_by(Memory.kind))
                for each in pool.named(source, {name for path, name in moved if path in files}):
                    each.parts["files"] = SAME_FILE

    def _hidden_observations(
        self, store: Store, records: Sequence[Record], candidates: Collection[str]
    ) -> set[str]:
        """Return the observations whose memory is no longer in force, or is a candidate itself."""
        memory_of = {r.id: r.memory for r in records if isinstance(r, Observation) and r.memory}
        believed = store.index.select(Memory, id=memory_of.values(), status=BELIEVED)
        in_force = {memory.id for memory in believed if not trust.has_lapsed(memory, self._now)}
        return {
            observation
            for observation, memory in memory_of.items()
            if memory not in in_force or memory in candidates
        }

    def _meaning(self, query: Query, notices: list[str]) -> Meaning | None:
        """Return the scorer by embeddings, or None if it is off or, with a notice, unusable."""
        if not (self._by_meaning and query.text.strip() and model.wanted(self._project.folder)):
            return None
        if not (ready := model.ready(self._project.folder)):
            notices.append(f"Ranked by words alone: the model is not fetched yet. {_RUN_JOBS}")
            return None
        try:
            found = Meaning(ready, query, self.sources)
        except GitmemError as error:
            notices.append(f"Ranked by words alone. {error}")
            return None
        self.model = ready
        if found.is_behind:
            notices.append(f"Some records have no embedding yet. {_RUN_JOBS}")
        return found


def rounded(parts: dict[str, float]) -> dict[str, float]:
    """Round the parts of a score, and leave out those that come to nothing."""
    return {name: round(value, 4) for name, value in parts.items() if round(value, 4)}


def _is_anothers(record: Record, store: Store) -> bool:
    """Return whether the reader is an agent, and not the one that wrote the record."""
    return not store.actor.is_user and record.created_by != store.actor.name
