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

    def _keys(self, latest: int = -1) -> list[int]:
        sql = "SELECT content FROM passages ORDER BY row DESC LIMIT ?"
        return [*dict.fromkeys(key for (key,) in self._index.query(sql, (latest,)))]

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
            import numpy

            rows = numpy.isin(self._all_keys, keys)
            keys = self._all_keys[rows].tolist()
            self._similarities = dict(zip(keys, self._all[rows].tolist(), strict=True))
            self._commonness = dict(zip(keys, self._vectors.commonness(rows).tolist(), strict=True))

    def similarity(self, key: int) -> float | None:
        return self._similarities.get(key)

    def commonness(self, key: int) -> float:
        """Return how much more than usual a text is like all others, and so like any query."""
        return self._commonness.get(key, 0)

    def likeness(self, key: int, by_words: float) -> float:
        """Return the similarity. A text with no embedding yet counts as near as its words."""
        return self._similarities.get(key, self.usual + (self._top - self.usual) * by_words)

    def _compare(self, vectors: Vectors, model: Model, text: str, most: int) -> None:
        import numpy

        if not len(vectors.rows):
            return
        vectors.add(vectors.lacking(_AT_ONCE))
        self._vectors = vectors
        self._all_keys: Any = numpy.array(vectors.rows["key"])
        self._all: Any = vectors.similarities(model.embed(text))
        best = (-self._all).argsort()[:most]
        self.keys = self._all_keys[best[self._all[best] > _UNRELATED]].tolist()
        self._top = max(float(self._all[best[0]]), 0.5)
        self.usual = float(self._all.mean() + self._all.std()) if len(self._all) > most else 0.1
        self.is_usable = True
