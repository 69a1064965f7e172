"""The `words` part of a score: BM25 over a title and a body, with a bonus for phrases."""

from collections import Counter
from collections.abc import Iterable

from gitmem.index.bm25 import BM25, rarity
from gitmem.index.passages import Totals
from gitmem.recall.pool import Candidate, Pool
from gitmem.recall.query import Query

_BM25 = BM25(saturation=2, length_effect=0.75)
_TITLE = 4  # a word in the title counts as this many in the body
_PHRASE = 0.6
_FILE_NAMES = 0.3  # what the best gets when the only words are the names of files
_MOST_TERMS = 48
_MOST_POSTINGS = 8000  # terms so common that FTS5 would read more only add to others' matches


class Words:
    """Scores a pool by the query's words.

    The statistics are of all sources together, so that their scores compare.
    """

    def __init__(self, pool: Pool, query: Query) -> None:
        self._pool, self._query = pool, query
        each = [source.passages.totals() for source in pool.sources]
        self.totals = Totals(*map(sum, zip(Totals(0, 0, 0, 0), *each, strict=True)))
        self.frequencies: Counter[str] = Counter()
        for source in pool.sources:
            self.frequencies.update(source.passages.frequencies(query.terms))
        weights = {term: self.weight(term) for term in self.frequencies}
        self.weights = dict(sorted(weights.items(), key=lambda item: -item[1])[:_MOST_TERMS])
        self._top = 0.0

    def weight(self, term: str) -> float:
        """Return how much one of the query's terms counts, even if no passage has it."""
        return self._query.terms[term] * rarity(self.frequencies[term], self.totals.passages)

    def gather(self, limit: int) -> None:
        """Add each source's best matches to the pool, looking them up by the rarer terms."""
        terms: list[str] = []
        postings = 0
        for term in self.weights:
            postings += self.frequencies[term]
            if postings < _MOST_POSTINGS or not terms:
                terms.append(term)
        for source in self._pool.sources:
            self._pool.add(source, source.passages.matching(terms, self._pool.kinds, limit))

    def score(self) -> None:
        """Score the candidates that have no `words` part yet. The best of the first call gets 1."""
        new = [each for each in self._pool if "words" not in each.parts]
        for each in new:
            each.terms = dict(self._term_scores(each))
            each.parts["words"] = sum(each.terms.values()) + self._phrase_bonus(each)
        best = max((each.parts["words"] for each in new), default=0)
        self._top = self._top or best / (1 if self._query.text else _FILE_NAMES)
        if not self._top:
            return
        for each in new:
            each.parts["words"] /= self._top
            each.terms = {term: value / self._top for term, value in each.terms.items()}

    def _term_scores(self, candidate: Candidate) -> Iterable[tuple[str, float]]:
        title, body = candidate.passage.title.split(), candidate.passage.body.split()
        totals = self.totals
        in_title = _TITLE / _BM25.relative_length(len(title), totals.titles / (totals.titled or 1))
        in_body = 1 / _BM25.relative_length(len(body), totals.bodies / totals.passages)
        for term in sorted(self.weights.keys() & {*title, *body}):
            count = in_title * title.count(term) + in_body * body.count(term)
            yield term, _BM25.score(self.weights[term], count)

    def _phrase_bonus(self, candidate: Candidate) -> float:
        weights = self.weights
        return _PHRASE * sum(min(weights[a], weights[b]) for a, b in self.phrases(candidate))

    def phrases(self, candidate: Candidate) -> list[tuple[str, str]]:
        """Return the query's pairs of adjacent stems that the candidate has too."""
        terms = candidate.terms
        if len(terms) < 2:
            return []
        text = f" {candidate.passage.title} | {candidate.passage.body} "
        pairs = self._query.pairs
        return sorted(
            (a, b) for a, b in pairs if a in terms and b in terms and f" {a} {b} " in text
        )
