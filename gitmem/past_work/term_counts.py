"""How many passages or files have a stem.

FTS5 counts by reading each one that has it. So a large index keeps the shares of its common stems,
which hardly move as it grows.
"""

import json
from collections.abc import Iterable, Iterator

from gitmem.past_work.index import AMONG, PastIndex

_LARGE = 1000  # texts
_COMMON = 200  # texts with the stem
_DRIFT = 0.05  # in the number of texts, after which the shares are worked out again
_BATCH = 200  # stems, so that a writer never waits long


def total_of(index: PastIndex, among: str) -> int:
    """Return the number of texts. FTS5's averages record starts with it, as a varint."""
    total = 0
    for byte in index.value(f"SELECT block FROM {among}_stems_data WHERE id = 1") or b"":
        total = total << 7 | byte & 0x7F
        if byte < 0x80:
            break
    return total


def counts_of(index: PastIndex, among: str, terms: Iterable[str], total: int) -> dict[str, int]:
    """Return the count of each of these stems that the index has."""
    keys = {f"{among} {term}": term for term in terms}
    shares = index.query(f"SELECT key, value FROM meta WHERE key {AMONG}", (json.dumps([*keys]),))
    counts = {keys.pop(key): max(round(share * total), 1) for key, share in shares}
    sql = f"SELECT term, doc FROM {among}_terms WHERE term {AMONG}"
    counts |= dict(index.query(sql, (json.dumps([*keys.values()]),)))
    return dict(sorted(counts.items()))


def note_common_terms(index: PastIndex) -> None:
    """Work out the shares again, where the index has grown or shrunk enough."""
    for among in ("passage", "file"):
        total, counted = total_of(index, among), index.noted(f"{among}s counted") or 0
        if max(total, counted) < _LARGE or abs(total - counted) <= _DRIFT * counted:
            continue
        shares = [(f"{among} {term}", count / total) for term, count in _common(index, among)]
        with index.writing() as db:
            db.execute("DELETE FROM meta WHERE key GLOB ?", (f"{among} *",))
            if db.execute(f"SELECT 1 FROM {among}_stems").fetchone():  # it may have been discarded
                db.executemany("REPLACE INTO meta VALUES (?, ?)", shares)
                db.execute("REPLACE INTO meta VALUES (?, ?)", (f"{among}s counted", total))


def _common(index: PastIndex, among: str) -> Iterator[tuple[str, int]]:
    sql = f"SELECT term, doc FROM {among}_terms WHERE term > ? AND doc >= ? ORDER BY term LIMIT ?"
    last = ""
    while rows := index.query(sql, (last, _COMMON, _BATCH)):
        yield from rows
        last = rows[-1][0]
