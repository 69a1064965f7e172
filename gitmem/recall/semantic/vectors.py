"""The cache of embeddings: one file of rows, each a text's key and its vector in signed bytes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem import system
from gitmem.recall.semantic.model import Model

_BATCH = 64
_SAMPLED = 1000  # rows


class Vectors(ABC):
    """The embeddings of some texts by one model, in the index folder of a store.

    A text's key is a hash of it.
    """

    _SUFFIX = ""  # of the file's name. Change it when the same text would get another vector.

    def __init__(self, state_dir: Path, name: str, model: Model) -> None:
        import numpy

        self._name, self._model = name, model
        self._lock = state_dir / "vectors.lock"
        self._path = state_dir / "index" / f"{name}-{model.key}{self._SUFFIX}"
        self._row = numpy.dtype([("key", "<i8"), ("scale", "<f4"), ("vector", "i1", model.size)])
        self.rows: Any = numpy.empty(0, self._row)
        with suppress(OSError, ValueError):  # there is none, or it is empty
            length = self._path.stat().st_size // self._row.itemsize  # a crash may tear the last
            self.rows = numpy.memmap(self._path, self._row, "r", shape=length)

    def lacking(self, latest: int = -1) -> list[int]:
        """Return the keys of the latest texts that have no embedding, newest first."""
        import numpy

        keys = numpy.array(self._keys(latest), "<i8")
        return list(keys[~numpy.isin(keys, self.rows["key"])].tolist())

    def add(self, keys: Sequence[int]) -> None:
        """Embed these texts. Where the file cannot be written, that lasts for this process."""
        import numpy

        if not keys:
            return
        new = numpy.array([*_in_bytes(self._embedded(keys))], self._row)
        self.rows = numpy.concatenate([self.rows, new])
        with suppress(OSError), system.exclusive_lock(self._lock), self._path.open("ab") as file:
            file.truncate(file.tell() - file.tell() % self._row.itemsize)
            file.write(new.tobytes())

    def fill(self, carry_on: Callable[[], None], progress: Callable[[str, int, int], None]) -> None:
        """Embed every text that lacks it, and drop the embeddings of those that are gone."""
        self._drop_unused()
        lacking = self.lacking()
        for start in range(0, len(lacking), _BATCH):
            carry_on()
            self.rows = self.rows[:0]  # or each batch would copy them all
            self.add(batch := lacking[start : start + _BATCH])
            for done in range(start, start + len(batch)):
                progress("Embedding", done + 1, len(lacking))

    def similarities(self, vector: Any) -> Any:
        """Return each row's similarity to a vector: about 0 if unrelated, and 1 if equal.

        It works in pieces, since all at once would take four times the file's size in memory.
        """
        import numpy

        pieces = (self.rows[start : start + 2048] for start in range(0, len(self.rows), 2048))
        found = [piece["vector"].astype("f4") @ vector * piece["scale"] for piece in pieces]
        cosines = numpy.nan_to_num(numpy.concatenate([numpy.empty(0, "f4"), *found])).clip(-1, 1)
        return (cosines - self._model.floor) / (1 - self._model.floor)

    def commonness(self, chosen: Any) -> Any:
        """Return how much nearer to the mean of all rows these are than the usual row is."""
        sample = self.rows[:: len(self.rows) // _SAMPLED + 1]
        mean = (sample["vector"] * sample["scale"][:, None]).mean(axis=0)
        return self.rows[chosen]["vector"] @ mean * self.rows[chosen]["scale"] - mean @ mean

    @abstractmethod
    def _keys(self, latest: int = -1) -> list[int]:
        """Return the keys of the latest texts, newest first."""

    @abstractmethod
    def _embedded(self, keys: Sequence[int]) -> Iterable[tuple[int, Any]]:
        """Return the unit vectors of the texts with these keys, which `_keys` has just given."""

    def _drop_unused(self) -> None:
        import numpy

        for other in self._path.parent.glob(f"{self._name}-*"):
            if not other.name.startswith(self._path.name):
                other.unlink(missing_ok=True)
        used = numpy.isin(self.rows["key"], numpy.array(self._keys(), "<i8"))
        if len(used) > 2 * used.sum() + _BATCH:
            self.rows = self.rows[used]
            with system.exclusive_lock(self._lock):
                system.write_durably(self._path, self.rows.tobytes())


def _in_bytes(vectors: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, float, Any]]:
    for key, vector in vectors:
        scale = float(abs(vector).max()) / 127 or 1
        yield key, scale, (vector / scale).round()
