"""The text of files that are in git already, and so must open whatever their bytes.

The store's format says how they are read: as UTF-8, UTF-16 or UTF-32, with any byte that is not
UTF-8 standing for its Windows-1252 character. Citations' fingerprints are hashes of that reading.
New input goes through `encoding.py`, which refuses such bytes.
"""

import re
from json import detect_encoding

from gitmem.text.encoding import decode

_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_INVALID = re.compile("[\udc80-\udcff]+")  # as `surrogateescape` spells bytes that are not UTF-8
_WINDOWS_1252 = {0xDC00 + n: bytes([n]).decode("cp1252", "replace") for n in range(0x80, 0x100)}
# A binary file may start with a NUL too, and must be searched for secrets as the bytes that it is.
_BINARY_START = re.compile(rb"(?![^\0]\0[^\0]\0|\0[^\0]\0[^\0]|\0\0\xfe\xff)[^\0]?\0")


def is_utf_8(data: bytes) -> bool:
    """Return whether the file is read as UTF-8, rather than as UTF-16 or UTF-32."""
    return _encoding_of(data).startswith("utf-8")


def decode_stored(data: bytes) -> str:
    """Return the text without its byte-order mark. This never fails."""
    encoding = _encoding_of(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    if not text.isascii() and _INVALID.search(text):
        return text.translate(_WINDOWS_1252)
    return text


def encode_stored(text: str, original: bytes) -> bytes:
    """Encode a changed file as its `original` was.

    Bytes that were not UTF-8 are put back as they were. If Windows-1252 is the wrong reading of
    them, their author can then still convert the file.
    """
    data = text.encode(_encoding_of(original))
    if not is_utf_8(original) or not _invalid_runs(original):
        return data
    kept = {
        run.decode("utf-8", "surrogateescape").translate(_WINDOWS_1252).encode(): run
        for run in _NOT_ASCII.findall(original)
    }
    return _NOT_ASCII.sub(lambda run: kept.get(run[0], run[0]), data)


def check_edited(data: bytes, original: bytes, name: str) -> None:
    """Refuse an edited file that is not text, unless its only odd bytes are the original's."""
    invalid = _invalid_runs(data)
    if not invalid or not invalid <= _invalid_runs(original):
        decode(data, name)


def _encoding_of(data: bytes) -> str:
    return "utf-8" if _BINARY_START.match(data) else detect_encoding(data)


def _invalid_runs(data: bytes) -> set[str]:
    return set(_INVALID.findall(data.decode("utf-8", "surrogateescape")))
