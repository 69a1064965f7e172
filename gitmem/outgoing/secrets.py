"""Finding the secrets in one file or message, whatever its encoding and its size."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from json import detect_encoding
from typing import NamedTuple

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.records import codec
from gitmem.records.ids import digest
from gitmem.records.kinds import SET_ASIDE
from gitmem.records.tombstone import Tombstone
from gitmem.redaction.redactor import UNMISTAKABLE
from gitmem.redaction.secret_files import secret_lines
from gitmem.store.scrub import Scrubber
from gitmem.text.stored_text import decode_stored, is_utf_8

SECRET_FILE = "secret-file"
PURGED = "purged-string"
_MOST_LINES = 1000  # of a file of secrets that are told apart, in each part of it
_OVERLAP = 64 * 1024  # more than any secret, and a whole number of UTF-32 characters
_KEY_BODY = r"[A-Za-z0-9+/]{32}|-----END"  # without it, a key's first line is only mentioned
_WIDE_TEXT = rb"(?:[\t\n\r -~]\0{1,3}+){8,}+"  # UTF-16 or UTF-32 within other data


class Secret(NamedTuple):
    """A string that seems to be a secret, and the kind that it seems to be."""

    kind: str
    value: str  # only to be compared; never shown or stored
    line: int = 0  # 0 where there are no lines to count


@frozen
class Rules:
    """What counts as a secret, besides the built-in kinds."""

    patterns: Sequence[str] = ()  # the user's `capture.redact`
    purged: Sequence[str] = ()  # marks of purged strings
    # For text that gitmem has redacted, and then cut or escaped: only the unmistakable kinds.
    is_redacted: bool = False


class _Finder(Scrubber):
    """A scrubber that notes what the write path would take out."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules.patterns, rules.purged)
        self._rules = rules
        self._noted: dict[Secret, None] = {}

    def mark(self, label: str, secret: str = "") -> str:
        is_bare = label == "private-key" and not re.search(_KEY_BODY, secret)
        if not is_bare and (label in UNMISTAKABLE or not self._rules.is_redacted):
            self._noted[Secret(label, secret)] = None
        return super().mark(label)

    def secrets(self) -> list[Secret]:
        purged = [Secret(PURGED, PURGED)] if self.found[PURGED] else []
        return [*self._noted, *purged]


def purged_marks(tombstones: Iterable[Tombstone]) -> list[str]:
    """Return the marks by which the strings that these tombstones purge are recognised."""
    return [mark for tombstone in tombstones for mark in tombstone.strings]


def in_text(text: str, rules: Rules) -> list[Secret]:
    """Return the secrets in the text, without their lines."""
    finder = _Finder(rules)
    finder.text(text)
    return finder.secrets()


def in_file(path: str, pieces: Iterable[bytes], rules: Rules) -> list[Secret]:
    """Return the secrets in a file: by its content, and by a name such as `.env`."""
    found: dict[tuple[str, str], Secret] = {}
    for text, first_line in _decoded_parts(pieces):
        rows = secret_lines(path, text)
        if len(rows) > _MOST_LINES:
            rows[_MOST_LINES:] = [digest(rows[_MOST_LINES:])]
        for secret in (*in_text(text, rules), *(Secret(SECRET_FILE, row) for row in rows)):
            if secret.kind == PURGED:  # which string it is stays unknown, so the file stands for it
                secret = Secret(PURGED, f"{path} {PURGED}")
            if secret[:2] not in found:
                at = text.find(secret.value) if first_line and len(found) < 100 else -1
                line = first_line + text.count("\n", 0, at) if at >= 0 else 0
                found[secret[:2]] = secret._replace(line=line)
    return [*found.values()]


def in_record(path: str, data: bytes, rules: Rules) -> list[Secret]:
    """Return the secrets in a file of the store.

    One that parses is judged as it is written, field by field. Its keys, ids and YAML escapes would
    otherwise look like secrets now and then.
    """
    found = in_file(path, [data], rules)
    if all(secret.kind in UNMISTAKABLE for secret in found):
        return found
    with suppress(InvalidError):
        own_path = path.split("/", 2)[-1] if path.startswith(f"{SET_ASIDE}/") else path
        if shape := codec.decode_file(own_path, data):
            finder = _Finder(rules)
            finder.shape(shape)
            for comment in re.findall(r"(?m)(?:^| )# .*", decode_stored(data).split("\n---\n")[0]):
                finder.text(comment)
            kinds = UNMISTAKABLE | {secret.kind for secret in finder.secrets()}
            return [secret for secret in found if secret.kind in kinds]
    return found


def _decoded_parts(pieces: Iterable[bytes]) -> Iterator[tuple[str, int]]:
    """Yield overlapping parts of a file, in each way that they can be decoded.

    Each comes with the number of its first line, or 0 where lines cannot be counted.
    """
    window, line, encoding = b"", 1, ""
    for piece in pieces:
        if not window and not is_utf_8(piece):
            encoding = _byte_order(piece)
        line += window.count(b"\n", 0, max(len(window) - _OVERLAP, 0))
        window = window[-_OVERLAP:] + piece
        if b"\0" not in window and not encoding:
            yield window.decode(errors="replace"), line
            continue
        if encoding:
            yield window.decode(encoding, "replace"), 0
        yield window.replace(b"\0", b"\n").decode(errors="replace"), 0
        yield b"\n".join(re.findall(_WIDE_TEXT, window + b"\0")).replace(b"\0", b"").decode(), 0


def _byte_order(start: bytes) -> str:
    """Return the encoding, by a name with which any part of the file can be read."""
    name = detect_encoding(start)
    if name.endswith(("-le", "-be")):
        return name
    return f"{name}-le" if start.startswith(b"\xff\xfe") else f"{name}-be"
