"""Text as the terms that recall matches: the search's words, stemmed, without stop words."""

import re
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from gitmem.text.english import BASE_FORMS, STOP_WORDS
from gitmem.text.tokens import composed, has_unspaced, parts_of, word_pattern
from gitmem.text.writing_systems import UNSPACED, fold

_LONGEST = 60
_MOST_KEPT = 50_000


def stems(text: str) -> list[str]:
    """Return the text's terms in order. An identifier gives itself and then its parts."""
    return [*chain.from_iterable(map(_KNOWN.__getitem__, text.split()))]


class _Known(dict[str, tuple[str, ...]]):
    """The terms of each run of characters between spaces. Most runs come up again and again."""

    def __missing__(self, run: str) -> tuple[str, ...]:
        found = tuple(_stems_in(composed(run)))
        if len(self) >= _MOST_KEPT:
            self.clear()
        if len(run) <= _LONGEST:
            self[run] = found
        return found


_KNOWN = _Known()


def _stems_in(text: str) -> list[str]:
    if not has_unspaced(text):
        return [*chain.from_iterable(map(stems_of, word_pattern(text).findall(text)))]
    found: list[str] = []
    for number, piece in enumerate(re.split(f"([{UNSPACED}]+)", text)):
        if number % 2:  # most words of such scripts have two characters
            found += [a + b for a, b in pairwise(fold(piece))] or [fold(piece)]
        else:
            found += _stems_in(piece)
    return found


@lru_cache(maxsize=_MOST_KEPT)
def stems_of(word: str) -> tuple[str, ...]:
    """Return the terms of one word or identifier."""
    parts = parts_of(word)
    whole = ["".join(parts)] if len(parts) > 1 else []
    kept = (BASE_FORMS.get(part, part) for part in (*whole, *parts) if part not in STOP_WORDS)
    return tuple(_stemmer().stemWord(part[:_LONGEST]) for part in kept if part)


@lru_cache(maxsize=1)
def _stemmer() -> Any:
    import Stemmer

    return Stemmer.Stemmer("english", 0)


def stem(word: str) -> str:
    return str(_stemmer().stemWord(word))
