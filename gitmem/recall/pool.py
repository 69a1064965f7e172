"""The candidates for one query, from every source, with the parts of their scores."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gitmem.index.passages import Passage, Passages

if TYPE_CHECKING:
    from gitmem.store.store import Store


@dataclass(frozen=True, eq=False)
class Source:
    """A place to recall from."""

    passages: Passages
    store: Store | None = None  # None for traces and external results


@dataclass(eq=False)
class Candidate:
    """A passage that may answer the query, with the named parts of its score."""

    source: Source
    passage: Passage
    parts: dict[str, float] = field(default_factory=dict)
    terms: dict[str, float] = field(default_factory=dict)  # what each adds to `words`
    similarity: float | None = None  # of the embeddings: about 0 for unrelated texts, 1 for equal
    close_terms: dict[str, float] = field(default_factory=dict)  # what each adds to `close_words`

    @property
    def is_message(self) -> bool:
        """Return whether it has a place in a session, as imported records and traces do."""
        return bool(self.passage.session) and self.passage.position is not None

    @property
    def score(self) -> float:
        return sum(self.parts.values())


class Pool:
    """Holds each candidate once, however many ways it was found. Empty `kinds` means all."""

    def __init__(self, sources: Iterable[Source], kinds: Collection[str]) -> None:
        self.sources, self.kinds = list(sources), kinds
        self._found: dict[tuple[Source, str], Candidate] = {}

    def __iter__(self) -> Iterator[Candidate]:
        return iter([*self._found.values()])

    def add(self, source: Source, passages: Iterable[Passage]) -> None:
        """Add the passages that are new and of a wanted kind."""
        for passage in passages:
            if not self.kinds or passage.kind in self.kinds:
                self._found.setdefault((source, passage.id), Candidate(source, passage))

    def named(self, source: Source, ids: Collection[str]) -> list[Candidate]:
        """Return the candidates with these ids, after adding those that are not here yet."""
        self.add(source, source.passages.named([n for n in ids if (source, n) not in self._found]))
        return [self._found[source, name] for name in ids if (source, name) in self._found]

    def best(self) -> list[Candidate]:
        """Return the candidates that have a score, the best first, and the newer among equals."""
        scored = [each for each in self if each.score > 0]
        return sorted(
            scored, key=lambda c: (c.score, c.passage.created, c.passage.id), reverse=True
        )
