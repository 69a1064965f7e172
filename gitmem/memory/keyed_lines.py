"""A JSON heading and a line for each key, so that one entry can be read without the rest."""

import json
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

_FEW = 50  # entries, which are quicker to find than to load with the rest


def keyed_lines(heading: object, entries: Mapping[str, object]) -> bytes:
    """Return the content of such a file."""
    return "\n".join(map(json.dumps, (heading, *entries.items()))).encode() + b"\n"


class KeyedLines:
    """Reads such a file. Each method raises ValueError if what it needs is missing or damaged."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.heading = self._line_at(0)

    def among(self, keys: Collection[str]) -> dict[str, Any]:
        """Return the entries with these keys, and perhaps others."""
        if len(keys) > _FEW:
            return self.entries()
        starts = (self._data.index(b"\n[%b, " % json.dumps(key).encode()) for key in keys)
        return dict(self._line_at(start + 1) for start in starts)

    def entries(self) -> dict[str, Any]:
        """Return them all. The caller must not change them."""
        return _entries_in(self._data)

    def _line_at(self, start: int) -> Any:
        return json.loads(self._data[start : self._data.index(b"\n", start)])


@lru_cache(maxsize=1)  # an open page of the viewer reads the same file again and again
def _entries_in(data: bytes) -> dict[str, Any]:
    return dict(json.loads(b"[%b]" % data.rstrip().replace(b"\n", b","))[1:])
