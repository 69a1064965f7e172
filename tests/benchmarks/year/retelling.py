"""Using one text many times, without making copies that an index could take for the same."""

import re
from collections import Counter
from functools import cache

_WORD = re.compile(r"([a-z]{4,})")
_COMMON = 1000  # words that every telling keeps


class Reteller:
    """Swaps each of the rarer words for one that is about as frequent.

    So a text keeps its length and its markup, and the whole keeps its spread of words.
    """

    def __init__(self, texts):
        counts = Counter(word for text in texts for word in _WORD.findall(text))
        self._rare = [word for word, _ in counts.most_common()[_COMMON:]]
        self._swaps = cache(self._swaps_of)

    def __call__(self, text, telling):
        """Return the text in another telling. Telling 0 is the text itself."""
        if not telling or not text:
            return text
        swaps, parts = self._swaps(telling), _WORD.split(text)
        parts[1::2] = map(swaps.get, parts[1::2], parts[1::2])
        return "".join(parts)

    def _swaps_of(self, telling):
        return dict(zip(self._rare, self._rare[telling:] + self._rare[:telling], strict=True))


def tellings(items, count):
    """Yield that many items, each with its telling, going through them again and again."""
    for number in range(count):
        yield items[number % len(items)], number // len(items)
