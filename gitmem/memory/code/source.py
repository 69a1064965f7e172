"""One version of one file, in each form that a fingerprint is compared with."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from zlib import crc32

from gitmem.git import ids
from gitmem.memory.code import lexer
from gitmem.memory.code.places import Lines
from gitmem.memory.code.syntax import Syntax
from gitmem.text.stored_text import decode_stored, is_utf_8

_MOST_LEXED = 2 * 1024 * 1024  # a larger file is generated, and is compared line by line only
_NOT_WORD = re.compile(r"\W+")


class Source:
    """A file's bytes, with each derived form worked out when it is first needed."""

    def __init__(self, data: bytes, syntax: Syntax) -> None:
        self.data = data
        self.syntax = syntax
        self._blobs: dict[str, str] = {}

    def blob(self, id_format: str) -> str:
        if id_format not in self._blobs:
            self._blobs[id_format] = ids.blob_id(self.data, id_format)
        return self._blobs[id_format]

    def is_blob(self, blob: str) -> bool:
        """Return whether this is the content that has that id."""
        return blob == self.blob(ids.format_of(blob))

    @cached_property
    def is_binary(self) -> bool:
        return b"\0" in self.data[:8000] and is_utf_8(self.data)

    @cached_property
    def text(self) -> str:
        text = "" if self.is_binary else decode_stored(self.data)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def rows(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @property
    def whole(self) -> Lines:
        return Lines(1, max(len(self.rows), 1))

    @cached_property
    def filled(self) -> list[int]:
        """Return the numbers of the lines that are not blank."""
        return [number for number, row in enumerate(self.rows, 1) if row.strip()]

    @cached_property
    def row_sums(self) -> list[int]:
        return running_sums(self.rows[number - 1].strip() for number in self.filled)

    @cached_property
    def tokens(self) -> lexer.Tokens:
        return lexer.tokens(self.text if len(self.data) <= _MOST_LEXED else "", self.syntax)

    @cached_property
    def token_sums(self) -> list[int]:
        return running_sums(self.tokens.values)

    @cached_property
    def hints(self) -> list[tuple[int, int]]:
        """Return each line that has a word, with a hash too short to give its words away."""
        bare = ((number, _NOT_WORD.sub("", row)) for number, row in enumerate(self.rows, 1))
        return [(number, short_hash(words)) for number, words in bare if words]

    @cached_property
    def words(self) -> frozenset[int]:
        return frozenset(map(short_hash, set(long_words(self.text))))

    def is_unique(self, tokens: slice) -> bool:
        """Return whether these tokens have a phrase that is nowhere else in the file."""
        return any(self._phrases[each] == 1 for each in _phrases_of(self.tokens.values[tokens]))

    @cached_property
    def _phrases(self) -> Counter[tuple[str, ...]]:
        return Counter(_phrases_of(self.tokens.values))

    def hints_within(self, lines: Lines) -> slice:
        return slice(
            bisect_left(self.hints, (lines.first,)), bisect_left(self.hints, (lines.last + 1,))
        )

    def filled_within(self, lines: Lines) -> slice:
        return slice(bisect_left(self.filled, lines.first), bisect_right(self.filled, lines.last))

    def tokens_within(self, lines: Lines) -> slice:
        """Return the lines' tokens, without those at the edges that belong to the code around."""
        values, numbers = self.tokens.values, self.tokens.lines
        start, stop = bisect_left(numbers, lines.first), bisect_right(numbers, lines.last)
        while start < stop and values[start] in (lexer.INDENT, lexer.DEDENT):
            start += 1
        if start < stop and values[stop - 1] == ",":
            stop -= 1
        return slice(start, stop)

    def nesting(self, first: int) -> tuple[int, int]:
        """Return a line's indentation, and how it compares with that of the line above.

        The second value is 0 for less, 1 for as much and 2 for more.
        """
        above = self.hints[: self.hints_within(Lines(first, first)).start][-1:]
        margin = " -" if self.syntax.layout == "indented" else " "
        rows = [self.rows[number - 1].expandtabs(8) for number in (*(n for n, _ in above), first)]
        widths = [len(row) - len(row.lstrip(margin)) for row in rows]
        return widths[-1], (widths[-1] >= widths[0]) + (widths[-1] > widths[0])

    def excerpt(self, lines: Lines) -> list[str]:
        return self.rows[lines.first - 1 : lines.last]


def _phrases_of(tokens: list[str]) -> Iterable[tuple[str, ...]]:
    return zip(tokens, tokens[1:], tokens[2:], strict=False)


def long_words(text: str) -> list[str]:
    return re.findall(r"\w{4,}", text)


def short_hash(text: str) -> int:
    return crc32(text.encode(errors="replace")) & 0xFFFF


def running_sums(items: Iterable[str]) -> list[int]:
    """Return the running sums of the items' hashes, so that any stretch's is one subtraction."""
    return [0, *accumulate(map(short_hash, items))]
