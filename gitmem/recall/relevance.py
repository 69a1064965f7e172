"""Whether a match is worth showing unasked. A ranking cannot say, since something is always first.

The test is how many of the store's memories would share so much with the prompt by chance. One
uncommon word in common is telling among five short memories, and nothing among a thousand long.
"""

from functools import cache
from math import comb, log10

from gitmem.index.english import EVERYDAY_WORDS
from gitmem.index.stems import stems
from gitmem.recall.pool import Candidate
from gitmem.recall.query import Query
from gitmem.recall.structure import SAME_FILE
from gitmem.recall.words import Words

P = dict(
    rare=3e-4,
    common=4e-3,
    phrase=1.0,
    bar=1.0,
    cover=1.5,
    near=0.45,
    slope=8.0,
    pivot=0.25,
    title=1.0,
)


class Judge:
    def __init__(self, query: Query, words: Words) -> None:
        self._query, self._words = query, words

    def relevance(self, candidate: Candidate) -> float:
        """1 or more is enough."""
        if candidate.parts.get("files", 0) >= SAME_FILE or candidate.parts.get("error"):
            return 2
        if not self._query.text:
            return 0
        evidence = self._surprise(candidate) + P["cover"] * self._coverage(candidate)
        if candidate.similarity is not None:
            evidence += P["slope"] * (candidate.similarity - P["pivot"])
            return max(1 + (evidence - P["bar"]) / 4, candidate.similarity / P["near"], 0)
        return max(1 + (evidence - P["bar"]) / 4, 0)

    def _surprise(self, candidate: Candidate) -> float:
        """Minus the logarithm of the number of such matches that chance would give."""
        passage, totals = candidate.passage, self._words.totals
        title = passage.title.split()
        length = len({*title, *passage.body.split()})
        usual = (totals.titles + totals.bodies) / totals.passages
        each = []
        for term in candidate.terms:
            here = (self._words.frequencies[term] - 1) / (totals.passages + 20) / usual
            rate = max(P["common"] if term in _everyday() else P["rare"], here)
            span = len(title) * 2 if term in title and P["title"] else length
            each.append(-log10(min(rate * max(span, 6), 0.9)) * self._query.terms[term])
        each.sort(reverse=True)
        asked = len(self._query.terms)
        best = max(
            (sum(each[:n]) - log10(comb(asked, n)) for n in range(1, len(each) + 1)), default=-1
        )
        return best + P["phrase"] * len(self._words.phrases(candidate)) - log10(totals.passages)

    def _coverage(self, candidate: Candidate) -> float:
        weights = {t: w * (0.5 if t in _everyday() else 1) for t, w in self._query.terms.items()}
        return sum(weights[term] for term in candidate.terms) / max(sum(weights.values()), 1)


@cache
def _everyday() -> frozenset[str]:
    return frozenset(stems(" ".join(EVERYDAY_WORDS)))
