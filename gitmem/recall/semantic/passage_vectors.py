"""The embeddings of the passages of past work, and which are nearest to a query."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.past_work.index import AMONG, PastIndex
from gitmem.recall.semantic.model import Model
from gitmem.recall.semantic.vectors import Vectors

_UNRELATED = 0.2  # a similarity below this gathers nothing
_AT_ONCE = 8  # the latest passages, which are embedded without waiting for the job


class PassageVectors(Vectors):
    """The embeddings of the passages, by the keys of their texts."""

    def __init__(self, index: PastIndex, model: Model) -> None:
        super().__init__(index.state_dir, "passage-vectors", model)
        self._index = index

    def _keys(self, latest: int = -1) -> Any:
        import numpy

        if latest >= 0:
            sql = "SELECT content FROM passages ORDER BY row DESC LIMIT ?"
            return [key for (key,) in self._index.query(sql, (latest,))]
        # This reads only an index, and makes no Python object for each of many thousands.
        sql = "SELECT group_concat(row || ',' || content) FROM passages"
        pairs = numpy.fromstring(self._index.value(sql) or "", "<i8", sep=",").reshape(-1, 2)
        return pairs[(-pairs[:, 0]).argsort(), 1]

    def _embedded(self, keys: Sequence[int]) -> Iterator[tuple[int, Any]]:
        sql = f"SELECT content, text FROM passages WHERE content {AMONG} GROUP BY content"
        for key, text in self._index.query(sql, (json.dumps(keys),)):
            yield key, self._model.embed(text)


class Nearest:
    """How near each passage is to one query. Without embeddings, it is not usable."""

    def __init__(self, index: PastIndex, model: Model | None, text: str, most: int) -> None:
        self.keys: list[int] = []  # of the nearest texts
        self.is_usable = False
        self.usual = 0.0  # the similarity of a passage that is not among those
        self._top = 0.0
        self._similarities: dict[int, float] = {}
        self._commonness: dict[int, float] = {}
        if model and text.strip():
            self._compare(PassageVectors(index, model), model, text, most)

    def look_up(self, keys: Sequence[int]) -> None:
        """Fetch the similarities of these texts, for the methods below."""
        if self.is_usable:
            for key, (similarity, commonness) in self._comparison.of(keys).items():
                self._similarities[key], self._commonness[key] = similarity, commonness

    def similarity(self, key: int) -> float | None:
        return self._similarities.get(key)

    def commonness(self, key: int) -> float:
        """Return how much more than usual a text is like all others, and so like any query."""
        return self._commonness.get(key, 0)

    def likeness(self, key: int, by_words: float) -> float:
        """Return the similarity. A text with no embedding yet counts as near as its words."""
        return self._similarities.get(key, self.usual + (self._top - self.usual) * by_words)

    def _compare(self, vectors: Vectors, model: Model, text: str, most: int) -> None:
        if not len(vectors.file):
            return
        vectors.add(vectors.lacking(_AT_ONCE))
        self._comparison = vectors.compared_with(model.embed(text))
        nearest, sampled = self._comparison.nearest(most), self._comparison.sampled
        self.keys = [key for key, similarity in nearest.items() if similarity > _UNRELATED]
        self._top = max([0.5, *nearest.values()])
        self.usual = float(sampled.mean() + sampled.std()) if len(vectors.file) > most else 0.1
        self.is_usable = True
