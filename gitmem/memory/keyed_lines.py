"""A JSON heading and a line for each key, so that one entry can be read without the rest."""

import json
from collections.abc import Mapping
from typing import Any


def keyed_lines(heading: object, entries: Mapping[str, object]) -> bytes:
    """Return the content of such a file."""
    return "\n".join(map(json.dumps, (heading, *entries.items()))).encode() + b"\n"


class KeyedLines:
    """Reads such a file. Each method raises ValueError if what it needs is missing or damaged."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.heading = self._line_at(0)

    def find(self, key: str) -> Any:
        start = self._data.index(b"\n[%b, " % json.dumps(key).encode())
        return self._line_at(start + 1)[1]

    def entries(self) -> Any:
        """Return each key with its value."""
        return json.loads(b"[%b]" % self._data.rstrip().replace(b"\n", b","))[1:]

    def _line_at(self, start: int) -> Any:
        return json.loads(self._data[start : self._data.index(b"\n", start)])
