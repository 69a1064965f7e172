"""One file of rows, each a text's key and its vector in signed bytes, and the search in it.

A long file has a second beside it, with each row's key and only the signs of its vector. That is a
seventh of the size, and picks the few rows that are worth reading.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

from gitmem import system

_LONG = 8192  # rows without signs, from which they get them
_FIRST_CUT = 4000  # rows that are read, of those with signs
_SAMPLED = 1000  # rows
_CACHED = 8192  # rows of signs, which the processor's cache holds
_PIECE = 2048  # rows that are worked on at once, since a float takes four times a byte's memory


class VectorFile:
    """The rows as they were when it was opened, and those that this process has added."""

    def __init__(self, path: Path, lock: Path, size: int) -> None:
        import numpy

        self.path, self._lock = path, lock
        self._signs_path = path.with_name(f"{path.name}-signs")
        self.row = numpy.dtype([("key", "<i8"), ("scale", "<f4"), ("vector", "i1", size)])
        self._signs_row = numpy.dtype([("key", "<i8"), ("signs", "<u8", (ceil(size / 64),))])
        self._signs: Any  # of the first rows
        self._rest: Any  # the later rows, whole
        self._open()

    def __len__(self) -> int:
        return len(self._signs) + len(self._rest)

    def keys(self) -> Any:
        import numpy

        return numpy.concatenate([self._signs["key"], self._rest["key"]])

    def with_keys(self, keys: Collection[int]) -> Any:
        """Return the rows that have these keys."""
        import numpy

        wanted = numpy.array([*keys], "<i8")
        has_ending = numpy.zeros(2**16, bool)  # which passes over most keys without sorting them
        has_ending[wanted & 0xFFFF] = True
        places = has_ending.take(self._signs["key"].astype("u2")).nonzero()[0]
        places = places[numpy.isin(self._signs["key"][places], wanted)]
        rest = self._rest[numpy.isin(self._rest["key"], wanted)]
        return numpy.concatenate([self._read(places), rest])

    def likely_nearest(self, vector: Any) -> list[Any]:
        """Return, in pieces, rows among which are those that are nearest to a vector."""
        import numpy

        pieces = [self._rest[at : at + _PIECE] for at in range(0, len(self._rest), _PIECE)]
        differing = numpy.zeros(len(self._signs), "u2")
        own = self._signs_of(vector[None])[0]
        for at in range(0, len(differing), _CACHED):
            signs = self._signs["signs"][at : at + _CACHED]
            for column, bits in enumerate(own):
                differing[at : at + _CACHED] += numpy.bitwise_count(signs[:, column] ^ bits)
        places = numpy.arange(len(differing))
        if len(places) > _FIRST_CUT:
            places = numpy.sort(differing.argpartition(_FIRST_CUT)[:_FIRST_CUT])
        return [self._read(places), *pieces]

    def sample(self) -> Any:
        """Return rows from all through the file, or all of a short one."""
        import numpy

        step = len(self) // _SAMPLED + 1
        return numpy.concatenate([self._read(range(0, len(self._signs), step)), self._rest[::step]])

    def add(self, rows: Any) -> None:
        """Add rows. Where the file cannot be written, they last for this process."""
        import numpy

        self._rest = numpy.concatenate([self._rest, rows])
        with suppress(OSError), system.exclusive_lock(self._lock):
            _append(self.path, rows)

    def add_signs(self) -> None:
        """Give their signs to the rows that lack them, if those are many."""
        import numpy

        if len(self._rest) < _LONG:
            return
        with system.exclusive_lock(self._lock):
            self._open()
            if not len(self._signs):
                self._signs_path.unlink(missing_ok=True)
            for start in range(0, len(self._rest), _PIECE):
                rows = self._rest[start : start + _PIECE]
                signs = numpy.empty(len(rows), self._signs_row)
                signs["key"], signs["signs"] = rows["key"], self._signs_of(rows["vector"])
                _append(self._signs_path, signs)
            self._open()

    def keep_only(self, used: Any) -> None:
        """Write the file anew, with the rows whose keys are among these."""
        import numpy

        with system.exclusive_lock(self._lock):
            rows = _mapped(self.path, self.row)
            self._signs_path.unlink(missing_ok=True)
            system.write_durably(self.path, rows[numpy.isin(rows["key"], used)].tobytes())
            self._open()

    def _open(self) -> None:
        rows, signs = _mapped(self.path, self.row), _mapped(self._signs_path, self._signs_row)
        is_of_these = (
            0 < len(signs) <= len(rows) and signs[-1]["key"] == rows[len(signs) - 1]["key"]
        )
        self._signs = signs if is_of_these else signs[:0]
        self._rest = rows[len(self._signs) :]

    def _read(self, places: Any) -> Any:
        """Return these rows. To map them would bring most of the file into this process."""
        import numpy

        size, data = self.row.itemsize, b""
        if offsets := (numpy.asarray(places, int) * size).tolist():
            with suppress(OSError), self.path.open("rb") as file:
                data = b"".join(map(partial(os.pread, file.fileno(), size), offsets))
        return numpy.frombuffer(data, self.row, len(data) // size)

    def _signs_of(self, vectors: Any) -> Any:
        import numpy

        bits = numpy.zeros((len(vectors), self._signs_row["signs"].itemsize * 8), bool)
        bits[:, : vectors.shape[1]] = vectors > 0
        return numpy.packbits(bits, axis=1).view("<u8")


def _mapped(path: Path, row: Any) -> Any:
    import numpy

    with suppress(OSError, ValueError):  # there is none, or it is empty
        length = path.stat().st_size // row.itemsize  # a crash may tear the last
        return numpy.memmap(path, row, "r", shape=length).view(numpy.ndarray)
    return numpy.empty(0, row)


def _append(path: Path, rows: Any) -> None:
    with path.open("ab") as file:
        file.truncate(file.tell() - file.tell() % rows.dtype.itemsize)
        file.write(rows.tobytes())
