"""The parts of a score that come from embeddings.

`meaning` compares the query with a record as a whole. `close_words` looks in the record for the
nearest word to each of the query's.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitmem.recall.pool import Candidate, Pool, Source
from gitmem.recall.query import Query
from gitmem.recall.semantic.model import Model
from gitmem.recall.semantic.record_vectors import RecordVectors
from gitmem.recall.semantic.vectors import Comparison
from gitmem.recall.semantic.word_vectors import WordVectors, by_word
from gitmem.recall.words import Words
from gitmem.text.stems import stems


class _Weights(NamedTuple):
    """What the best record gets of each part."""

    words: float
    meaning: float
    close_words: float


_OF_A_RECORD = _Weights(1, 0.75, 0.35)
_OF_A_MESSAGE = _Weights(0.4, 0.3, 1.4)  # talk wanders, and seldom has a question's very words
_COMPARED = 40  # the best candidates, whose word vectors are read
_COMPARED_MESSAGES = 200  # more, since their other parts count for little
_SAME_WORD = 0.6  # the least similarity of a word that a record has itself
_GATHERED = 100
_UNRELATED = 0.2  # a similarity below this gathers nothing, and adds nothing by itself
_LEAST_SPREAD = 0.3  # so that the best of some poor matches is not taken for a good one
_SAMPLED = 500
_AT_ONCE = 16  # the latest records, which are embedded without waiting for the job


class Meaning:
    """Scores a pool by the similarity of its embeddings to the query's."""

    def __init__(self, model: Model, query: Query, sources: Sequence[Source]) -> None:
        tokens = model.read(query.text)
        # The words of a date are near to those of every other, and `date` has scored them.
        self._terms = query.terms.keys() - stems(query.period.wording if query.period else "")
        self._asked = {term: v for term, v in by_word(tokens).items() if term in self._terms}
        self._comparisons: dict[Source, Comparison] = {}
        self._word_vectors: dict[Source, WordVectors] = {}
        self._closest = 0.0
        self.is_behind = False  # whether some records have no embedding yet
        for source in sources:
            if source.store:
                vectors = RecordVectors(source.store, model)
                vectors.add(vectors.lacking(_AT_ONCE))
                if len(vectors.file) < (total := source.passages.totals().passages):
                    # Equal texts share a row, so a few are looked at before it is believed.
                    self.is_behind |= total > _AT_ONCE and bool(vectors.lacking(_SAMPLED))
                self._comparisons[source] = vectors.compared_with(tokens.mean)
                self._word_vectors[source] = vectors.words
        self._nearest = {s: each.nearest(_GATHERED) for s, each in self._comparisons.items()}
        compared = [each for each in self._comparisons.values() if len(each.sampled)]
        summed = sum(float(each.sampled.mean()) * len(each) for each in compared)
        self._usual = summed / (sum(map(len, compared)) + 10)  # a few records have no usual
        best = max([0, *(near for each in self._nearest.values() for near in each.values())])
        self._spread = max(best - self._usual, _LEAST_SPREAD)

    def gather(self, pool: Pool) -> None:
        for source, nearest in self._nearest.items():
            wanted = [key for key, similarity in nearest.items() if similarity > _UNRELATED]
            pool.add(source, source.passages.with_content(wanted))

    def score(self, pool: Pool, words: Words) -> None:
        """Score the new candidates, which have their `words` part."""
        if new := [each for each in pool if "meaning" not in each.parts]:
            self._score_wholes(new)
            self._score_words(sorted(new, key=lambda each: -each.score), words)
        for each in new:
            weights = _OF_A_MESSAGE if each.is_message else _OF_A_RECORD
            for part, weight in weights._asdict().items():
                each.parts[part] *= weight

    def _score_wholes(self, new: Sequence[Candidate]) -> None:
        """Give `meaning`, up to 1. One with no embedding is taken to be as near as its words."""
        known: dict[int, float] = {}
        for comparison in self._comparisons.values():
            found = comparison.of([each.passage.content for each in new])
            known |= {key: similarity for key, (similarity, _) in found.items()}
        for each in new:
            each.similarity = similarity = known.get(each.passage.content)
            share = (
                each.parts["words"]
                if similarity is None
                else (similarity - self._usual) / self._spread
            )
            each.parts["meaning"] = max(share, 0)

    def _score_words(self, new: Sequence[Candidate], words: Words) -> None:
        """Give `close_words`. The best of the first call gets 1, unless it is a poor match."""
        import numpy

        terms = [
            term for term in dict.fromkeys([*self._asked, *words.weights]) if term in self._terms
        ]
        columns = {term: column for column, term in enumerate(terms)}
        compared = [*new[:_COMPARED], *(c for c in new[:_COMPARED_MESSAGES] if c.is_message)]
        nearest: dict[int, Any] = {}
        for source, vectors in self._word_vectors.items():
            keys = {each.passage.content for each in compared if each.source is source}
            nearest |= vectors.nearest([*self._asked.values()], keys)
        near = numpy.zeros((len(new), len(terms)))
        for row, each in zip(near, new, strict=True):
            row[: len(self._asked)] = nearest.get(each.passage.content, 0)
            for term in each.terms.keys() & self._terms:
                row[columns[term]] = max(row[columns[term]], _SAME_WORD)
        # A word that is rare here may have common synonyms, so rarity counts less than in BM25.
        weights = numpy.sqrt([words.weight(term) for term in terms])
        shares = (near - _UNRELATED).clip(0) * weights / (weights.sum() or 1)
        self._closest = self._closest or max(float(shares.sum(axis=1).max()), _LEAST_SPREAD)
        for row, each in zip((shares / self._closest).tolist(), new, strict=True):
            each.parts["close_words"] = sum(row)
            if each.is_message:
                each.close_terms = {t: share for t, share in zip(terms, row, strict=True) if share}
