"""An embedding for each word of a text, as it is used there, and the file that keeps them.

The mean of a text's tokens blurs its details, and a question usually asks for one of those.
"""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from math import ceil, pi, sqrt
from pathlib import Path
from typing import Any

from gitmem.recall.semantic.model import Model, Tokens, unit
from gitmem.text.stems import stems_of
from gitmem.text.tokens import parts_of, word_pattern
from gitmem.text.writing_systems import fold

_MOST_WORDS = 64  # different ones, from the start of a text
_MARKS = "#\u2581\u0120"  # by which tokenizers show whether a token begins a word
_SKIPPED = 100  # letters that a tokenizer may leave out, as it does those of an unknown word
_SCHEMA = "CREATE TABLE IF NOT EXISTS words (key INTEGER UNIQUE, signs BLOB)"
_AMONG = "IN (SELECT value FROM json_each(?))"
_WAIT = 0.2  # seconds, for another process's write


def by_word(tokens: Tokens) -> dict[str, Any]:
    """Return a unit vector for each of the text's stems, which is the mean of its tokens'.

    Not every tokenizer says where a token came from, so each is looked for in the text's letters.
    """
    words = word_pattern(tokens.text).findall(tokens.text)
    parts = [part for word in words for part in parts_of(word)]
    letters, owners = "".join(parts), [part for part in parts for _ in part]
    places: dict[str, list[int]] = defaultdict(list)
    at = 0
    for place, spelling in enumerate(tokens.spellings):
        piece = fold(spelling.lstrip(_MARKS))
        start = letters.find(piece, at, at + len(piece) + _SKIPPED) if piece.isalnum() else -1
        if start >= 0:
            at = start + len(piece)
            for stem in stems_of(owners[start]):
                places[stem].append(place)
    first = [*places][:_MOST_WORDS]
    return {stem: unit(tokens.vectors[places[stem]].mean(axis=0)) for stem in first}


class WordVectors:
    """The word vectors of some texts, by the texts' keys. Only each number's sign is kept.

    A file that is missing, busy or damaged reads as empty.
    """

    def __init__(self, path: Path, model: Model) -> None:
        self.path, self._model = path, model
        self._width = ceil(model.size / 8)  # of a vector, in bytes
        self._added: dict[int, bytes] = {}  # in case the file cannot be written

    def among(self, keys: Sequence[int]) -> set[int]:
        """Return those of these keys whose texts are here."""
        found = self._query(f"SELECT key FROM words WHERE key {_AMONG}", keys)
        return {key for (key,) in found} | self._added.keys() & keys

    def add(self, texts: Mapping[int, Mapping[str, Any]]) -> None:
        import numpy

        self._added = {
            key: b"".join(numpy.packbits(vector > 0).tobytes() for vector in words.values())
            for key, words in texts.items()
        }
        with suppress(sqlite3.DatabaseError, OSError), self._opened(to_write=True) as db:
            db.executemany("REPLACE INTO words VALUES (?, ?)", self._added.items())

    def keep_only(self, keys: Sequence[int]) -> None:
        others = f"SELECT rowid FROM words WHERE key NOT {_AMONG}"  # which reads only the index
        with suppress(sqlite3.DatabaseError, OSError), self._opened(to_write=True) as db:
            db.execute(f"DELETE FROM words WHERE rowid IN ({others})", (json.dumps(keys),))

    def nearest(self, vectors: Sequence[Any], keys: Collection[int]) -> dict[int, Any]:
        """Return, for each of these texts, each vector's similarity to its nearest word."""
        import numpy

        found = dict(self._query(f"SELECT key, signs FROM words WHERE key {_AMONG}", keys))
        found |= {key: signs for key, signs in self._added.items() if key in keys}
        size, floor = self._model.size, self._model.floor
        # This scales a product with signs to about the cosine with the vector that they came from.
        asked = numpy.array(vectors, "f4").reshape(-1, size).T * sqrt(pi / 2 / size)
        sums, nearest = asked.sum(axis=0), {}
        for key, signs in found.items():
            if isinstance(signs, bytes) and signs and not len(signs) % self._width:
                packed = numpy.frombuffer(signs, "u1").reshape(-1, self._width)
                bits = numpy.unpackbits(packed, axis=1, count=size).astype("f4")
                cosines = 2 * (bits @ asked).max(axis=0) - sums  # as if each 0 were -1
                nearest[key] = (cosines - floor) / (1 - floor)
        return nearest

    def _query(self, sql: str, keys: Collection[int]) -> list[Any]:
        with suppress(sqlite3.DatabaseError, OSError), self._opened(to_write=False) as db:
            return db.execute(sql, (json.dumps([*keys]),)).fetchall()
        return []

    @contextmanager
    def _opened(self, *, to_write: bool) -> Iterator[sqlite3.Connection]:
        """Yield a transaction. A damaged file is deleted, so that the job fills a new one."""
        if to_write and not self.path.exists():
            self.path.touch(0o600)
        try:
            address = f"{self.path.absolute().as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, _WAIT, uri=True)) as db, db:
                if to_write:
                    db.execute("PRAGMA synchronous = OFF")
                    db.execute(_SCHEMA)
                yield db
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError):
                self.path.unlink(missing_ok=True)
            raise
