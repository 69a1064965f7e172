"""Reading JSON rows from a file as people really save it."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from gitmem.errors import InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.records.kinds import MAX_RECORD_BYTES
from gitmem.records.schema import Data
from gitmem.records.yaml_full import MAX_DEPTH
from gitmem.text.encoding import MIB, decode_stream, without_trailing_commas

# Data frames write a missing value as NaN, and the whole number 7 as 7.0.
_DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda name: None if name == "NaN" else name,
    parse_float=lambda text: int(text[:-2]) if text.endswith(".0") else text,
)
# Between rows: space, marks left by joining files, an array's punctuation, comments and fences.
_FILLER = re.compile(r"(?:[\s\ufeff\x1a\x1e\0,\[\]]++|(?:#|//|```)[^\n]*+)*+")
_REST_OF_LINE = re.compile(r"[^\n]*+")
# With the lines after it that cannot start a row: those that are indented or close a bracket.
_REST_OF_ROW = re.compile(r"[^\n]*+(?:\n(?![ \t\ufeff]*+\{|[^\s}\]])[^\n]*+)*+")
_FIRST_WINDOW = 2048
_LOOKAHEAD = 256  # characters after a match, which show that the window did not cut it short
_MAX_ROW = 32 * MIB  # an exported record has 1 MiB at most, but comes with all its events


@frozen
class Row:
    """A JSON object with its line number, or the reason why none could be read there."""

    line: int
    data: Data
    error: str = ""


class _Reader:
    """Reads through a text, with only as much of it in memory as one row needs."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.line = 1
        self._name = name
        self._pieces = decode_stream(file, name)
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._text, self._at = "", 0

    def peek(self, size: int) -> str:
        """Return the next `size` characters, or fewer at the end."""
        while len(self._text) - self._at < size and (piece := next(self._pieces, None)):
            self._text, self._at = self._text[self._at :] + self._newlines.decode(piece), 0
        return self._text[self._at : self._at + size]

    def windows(self) -> Iterator[tuple[str, bool]]:
        """Yield ever more of what follows, each time with whether that is all of it."""
        size = _FIRST_WINDOW
        while size <= _MAX_ROW:
            window = self.peek(size)
            yield window, len(window) < size
            size *= 4
        raise InvalidError(
            f"In {self._name}, the row on line {self.line} is over {_MAX_ROW // MIB} MiB.",
            "Check that it is the right input, with one JSON object a line. Nothing was imported.",
        )

    def advance(self, length: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + length)
        self._at += length

    def skip(self, pattern: re.Pattern[str]) -> None:
        """Move past a pattern that always matches, if only the empty string."""
        for window, is_all in self.windows():
            found = pattern.match(window)
            length = found.end() if found else 0
            if is_all or length < len(window) - _LOOKAHEAD:
                self.advance(length)
                return

    def take_value(self) -> tuple[Any, int]:
        """Return a JSON value and its length. An error costs as much as the window is long."""
        for window, is_all in self.windows():
            try:
                value, length = _decode_start(window)
            except json.JSONDecodeError as error:
                cut_short = error.pos >= len(window) - 8 or error.msg.startswith("Unterminated")
                if is_all or not cut_short:
                    raise
            else:
                self.advance(length)
                break
        return value, length


def read_rows(source: Path | BinaryIO) -> Iterator[Row]:
    """Yield the JSON objects, whether they are one to a line, indented or in an array.

    A row that cannot be read is yielded with an error, and reading goes on after it.
    """
    if not isinstance(source, Path):
        yield from _rows(_Reader(source, "the input"))
        return
    try:
        with source.open("rb") as file:
            yield from _rows(_Reader(file, str(source)))
    except OSError as error:
        raise NotFoundError(f"Cannot read {source}: {error.strerror}.", "Check the path.") from None


def _rows(reader: _Reader) -> Iterator[Row]:
    reader.skip(_FILLER)
    while reader.peek(1):
        line = reader.line
        try:
            value, length = reader.take_value()
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", "too large or too deep")
            reader.skip(_REST_OF_ROW)
            yield Row(line, {}, f"not valid JSON ({why})")
        else:
            if not isinstance(value, dict):
                reader.skip(_REST_OF_LINE)
                yield Row(line, {}, "not a JSON object")
            elif _too_deep(value, MAX_DEPTH - 4):  # room to nest it in a record
                yield Row(line, {}, "nested too deep")
            elif (
                length > MAX_RECORD_BYTES and _text_size(value | {"events": ""}) > MAX_RECORD_BYTES
            ):
                yield Row(line, {}, "over the limit of 1 MiB for a record")
            else:
                yield Row(line, value)
        reader.skip(_FILLER)


def tidy_keys(data: Data, known: frozenset[str]) -> Data:
    """Return the row with keys such as `Title` and `externalId` spelled as the known keys."""
    spellings = {name.replace("_", ""): name for name in known}
    tidied = {}
    for key, value in data.items():
        name = spellings.get(re.sub(r"[\s_-]", "", key).lower(), key)
        tidied[key if name in data else name] = value
    return tidied


def _decode_start(text: str) -> tuple[Any, int]:
    """Return the JSON value that the text starts with, and its length.

    Trailing commas are allowed. Nothing else is repaired, so that a row that was cut short is
    reported rather than imported in part.
    """
    try:
        return _DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        if not text[: error.pos + 1].rstrip("]}").rstrip().endswith(","):
            raise
        return _DECODER.raw_decode(without_trailing_commas(text))


def _text_size(value: object) -> int:
    """Count the characters in its strings, which is the least that a record would need."""
    if isinstance(value, dict):
        return sum(map(_text_size, value.values()))
    if isinstance(value, list):
        return sum(map(_text_size, value))
    return len(value) if isinstance(value, str) else 0


def _too_deep(value: object, room: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_too_deep(member, room - 1) for member in members)
