"""The embeddings of some texts, and how near each is to a query's."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gitmem.recall.semantic.model import Model
from gitmem.recall.semantic.vector_file import VectorFile

_BATCH = 64


class Vectors(ABC):
    """The embeddings of some texts by one model, in the index folder of a store.

    A text's key is a hash of it.
    """

    _SUFFIX = ""  # of the file's name. Change it when the same text would get another vector.

    def __init__(self, state_dir: Path, name: str, model: Model) -> None:
        self._name, self._model = name, model
        self._path = state_dir / "index" / f"{name}-{model.key}{self._SUFFIX}"
        self.file = VectorFile(self._path, state_dir / "vectors.lock", model.size)

    def lacking(self, latest: int = -1) -> list[int]:
        """Return the keys of the latest texts that have no embedding, newest first."""
        import numpy

        keys = numpy.array(self._keys(latest), "<i8")
        known = self.file.keys() if latest < 0 else self.file.with_keys(keys)["key"]
        return [*dict.fromkeys(keys[~numpy.isin(keys, known)].tolist())]

    def add(self, keys: Sequence[int]) -> None:
        """Embed these texts. Where the file cannot be written, that lasts for this process."""
        import numpy

        if keys:
            self.file.add(numpy.array([*_in_bytes(self._embedded(keys))], self.file.row))

    def fill(self, carry_on: Callable[[], None], progress: Callable[[str, int, int], None]) -> None:
        """Embed every text that lacks it, and drop the embeddings of those that are gone."""
        self._drop_unused()
        self.file.add_signs()
        lacking = self.lacking()
        for start in range(0, len(lacking), _BATCH):
            carry_on()
            self.add(batch := lacking[start : start + _BATCH])
            self.file.add_signs()
            for done in range(start, start + len(batch)):
                progress("Embedding", done + 1, len(lacking))

    def compared_with(self, vector: Any) -> Comparison:
        return Comparison(self.file, vector, self._model.floor)

    @abstractmethod
    def _keys(self, latest: int = -1) -> Sequence[int]:
        """Return the keys of the latest texts, newest first. One may come several times."""

    @abstractmethod
    def _embedded(self, keys: Sequence[int]) -> Iterable[tuple[int, Any]]:
        """Return the unit vectors of the texts with these keys, which `_keys` has just given."""

    def _drop_unused(self) -> None:
        import numpy

        for other in self._path.parent.glob(f"{self._name}-*"):
            if not other.name.startswith(self._path.name):
                other.unlink(missing_ok=True)
        used = numpy.array(self._keys(), "<i8")
        if len(self.file) > 2 * numpy.isin(self.file.keys(), used).sum() + _BATCH:
            self.file.keep_only(used)


class Comparison:
    """The similarities of some texts to one vector: about 0 if unrelated, and 1 if equal."""

    def __init__(self, file: VectorFile, vector: Any, floor: float) -> None:
        self._file, self._vector, self._floor = file, vector, floor
        self._sample = file.sample()
        self.sampled = self._similarities(self._sample)  # for what is usual

    def __len__(self) -> int:
        return len(self._file)

    def nearest(self, most: int) -> dict[int, float]:
        """Return the similarities of the nearest texts by their keys, the nearest first."""
        import numpy

        pieces = self._file.likely_nearest(self._vector)
        keys = numpy.concatenate([rows["key"] for rows in pieces])
        near = numpy.concatenate([self._similarities(rows) for rows in pieces])
        best = (-near).argsort()[:most]
        return dict(zip(keys[best].tolist(), near[best].tolist(), strict=True))

    def of(self, keys: Collection[int]) -> dict[int, tuple[float, float]]:
        """Return the similarity and the commonness of those of these texts that have a vector.

        The commonness is how much nearer to the mean of all texts it is than the usual one.
        """
        rows, sample = self._file.with_keys(keys), self._sample
        mean = (sample["vector"] * sample["scale"][:, None]).sum(axis=0) / (len(sample) or 1)
        commonness = rows["vector"] @ mean * rows["scale"] - mean @ mean
        pairs = zip(self._similarities(rows).tolist(), commonness.tolist(), strict=True)
        return dict(zip(rows["key"].tolist(), pairs, strict=True))

    def _similarities(self, rows: Any) -> Any:
        import numpy

        cosines = rows["vector"].astype("f4") @ self._vector * rows["scale"]
        return (numpy.nan_to_num(cosines).clip(-1, 1) - self._floor) / (1 - self._floor)


def _in_bytes(vectors: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, float, Any]]:
    for key, vector in vectors:
        scale = float(abs(vector).max()) / 127 or 1
        yield key, scale, (vector / scale).round()
