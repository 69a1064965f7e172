"""Choosing the terms of a query by which to search an index of past work."""

from collections.abc import Mapping

from gitmem.index.bm25 import rarity
from gitmem.past_work.index import PastIndex
from gitmem.past_work.term_counts import counts_of, total_of

_MOST_TERMS = 32
_MOST_POSTINGS = 4000  # terms so common that FTS5 would read more say little
_MOST_POSTINGS_OF_TWO = 12_000  # since one term alone ranks poorly
_FEWEST_TEXTS = 100  # a smaller index cannot show which words are common


class Terms:
    """A query's stems, weighed by how rare they are among passages or among files."""

    def __init__(self, index: PastIndex, among: str, asked: Mapping[str, float]) -> None:
        self.total = total_of(index, among)
        self._counts = counts_of(index, among, asked, self.total)
        self.weights = {
            term: weight * rarity(self._counts.get(term, 1), max(self.total, _FEWEST_TEXTS))
            for term, weight in asked.items()
        }

    def rarest(self) -> list[str]:
        """Return the weightiest of those that the index has, as many as are quick to look up."""
        terms: list[str] = []
        postings = 0
        for term in sorted(self._counts, key=lambda term: -self.weights[term])[:_MOST_TERMS]:
            postings += self._counts[term]
            most = _MOST_POSTINGS_OF_TWO if len(terms) == 1 else _MOST_POSTINGS
            if postings < most or not terms:
                terms.append(term)
        return terms
