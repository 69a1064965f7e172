"""Reading JSON rows from a file as people really save it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gitmem.records.encoding import decode, without_trailing_commas
from gitmem.records.schema import Data
from gitmem.records.yaml_full import MAX_DEPTH

# Data frames write a missing value as NaN, and the whole number 7 as 7.0.
_DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda name: None if name == "NaN" else name,
    parse_float=lambda text: int(text[:-2]) if text.endswith(".0") else text,
)
# Between rows: space, marks left by joining files, an array's punctuation, comments and fences.
_FILLER = re.compile(r"(?:[\s\ufeff\x1a\x1e\0,\[\]]++|(?:#|//|```)[^\n]*+)*+")
_NEXT_ROW = re.compile(r"\n(?=[ \t\ufeff]*\{)|\n(?=[^\s}\]])")
_WINDOW = 4096


@dataclass(frozen=True)
class Row:
    line: int
    data: Data
    error: str = ""


def read_rows(content: bytes) -> Iterator[Row]:
    """One object a line, or the same objects indented or in an array. A bad row is one error."""
    text = decode(content)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    at = counted = 0
    line = 1
    while (at := _skip_filler(text, at)) < len(text):
        line += text.count("\n", counted, at)
        counted = at
        try:
            value, length = _decode_at(text, at)
        except (ValueError, RecursionError) as error:
            yield Row(
                line, {}, f"not valid JSON ({getattr(error, 'msg', 'too large or too deep')})"
            )
            following = _NEXT_ROW.search(text, at)
            at = following.end() if following else len(text)
            continue
        if not isinstance(value, dict):
            yield Row(line, {}, "not a JSON object")
            length = max(length, text.find("\n", at) - at)
        elif _too_deep(value, MAX_DEPTH - 4):  # room to nest it in a record
            yield Row(line, {}, "nested too deep")
        else:
            yield Row(line, value)
        at += length


def tidy_keys(data: Data, known: frozenset[str]) -> Data:
    """Read `Title`, ` title` and `externalId` as the known keys that they mean."""
    spellings = {name.replace("_", ""): name for name in known}
    tidied = {}
    for key, value in data.items():
        name = spellings.get(re.sub(r"[\s_-]", "", key).lower(), key)
        tidied[key if name in data else name] = value
    return tidied


def _skip_filler(text: str, at: int) -> int:
    filler = _FILLER.match(text, at)
    return filler.end() if filler else at


def _decode_at(text: str, at: int) -> tuple[Any, int]:
    """Decode from a growing window: an error costs the length of the text that it was given."""
    size = _WINDOW
    while True:
        try:
            return _decode_start(text[at : at + size])
        except json.JSONDecodeError as error:
            cut_short = error.pos >= size - 8 or error.msg.startswith("Unterminated")
            if at + size >= len(text) or not cut_short:
                raise
            size *= 4


def _decode_start(text: str) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        if not text[: error.pos + 1].rstrip("]}").rstrip().endswith(","):
            raise
        return _DECODER.raw_decode(without_trailing_commas(text))


def _too_deep(value: object, room: int) -> bool:
    members = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    )
    return members is not None and (room == 0 or any(_too_deep(m, room - 1) for m in members))
