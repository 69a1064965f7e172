"""Decoding text files as editors and shells really save them."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}


def encoding_of(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    if data[1:4:2] == b"\0\0" and data[0]:
        return "utf-16-le"
    if data[0:3:2] == b"\0\0" and data[1]:
        return "utf-16-be"
    return "utf-8"


def decode(data: bytes) -> str:
    """The text, with any byte-order mark. Bytes that are not UTF-8 are read as Windows-1252."""
    encoding = encoding_of(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            return data.decode(encoding, "replace")
        return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)


def without_trailing_commas(text: str) -> str:
    """JSON, with a space for each comma before a closing bracket, so that positions stay."""
    string_or_comma = r'(?s)("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[]}])'
    return re.sub(string_or_comma, lambda found: found[1] or " ", text)
