"""The embeddings of a store's records: one for each record, and one for each of its words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.index.passages import Passages, Text, text_of
from gitmem.recall.semantic.model import Model, unit
from gitmem.recall.semantic.vectors import Vectors
from gitmem.recall.semantic.word_vectors import WordVectors, by_word
from gitmem.records.base import Record
from gitmem.store.store import Store


class RecordVectors(Vectors):
    """The embeddings of a store's records, by the keys of their texts."""

    _SUFFIX = "-records"

    def __init__(self, store: Store, model: Model) -> None:
        super().__init__(store.folder, "vectors", model)
        self._store = store
        self._ids: dict[int, str] = {}
        self.words = WordVectors(self._path.with_name(f"{self._path.name}-words.db"), model)

    def lacking(self, latest: int = -1) -> list[int]:
        without_row = {*super().lacking(latest)}
        with_words = self.words.among([*self._ids])
        return [key for key in self._ids if key in without_row or key not in with_words]

    def _keys(self, latest: int = -1) -> list[int]:
        self._ids = Passages(self._store.index.database.query).contents(latest)
        return [*self._ids]

    def _embedded(self, keys: Sequence[int]) -> Iterator[tuple[int, Any]]:
        records = self._store.index.select(Record, id=[self._ids[key] for key in keys])
        words = {}
        for text in filter(None, map(text_of, records)):
            tokens = self._model.read(text.whole)
            words[text.content] = by_word(tokens)
            yield text.content, self._with_title(tokens.mean, text)
        self.words.add(words)

    def _with_title(self, vector: Any, text: Text) -> Any:
        """Give the title half of the weight. In the mean of a long text, it would count little."""
        return unit(vector + self._model.embed(text.title)) if text.title and text.body else vector

    def _drop_unused(self) -> None:
        super()._drop_unused()
        self.words.keep_only([*self._ids])
