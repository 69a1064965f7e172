"""Raw traces as a source for recall. Their index is made when first asked for, and catches up."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from gitmem.index import passages
from gitmem.index.passages import MOST_CHARACTERS, Passages, Text
from gitmem.index.tables import SIGNATURE
from gitmem.recall.pool import Source
from gitmem.records.trace import Trace
from gitmem.sessions.traces import Traces

FILE = "trace-words.db"
KIND = "trace"
_DAMAGED = (sqlite3.DatabaseError, OSError, UnicodeDecodeError)


@contextmanager
def source_of(traces: Traces, folder: Path) -> Iterator[Source]:
    """Yield the traces' index, which is kept in `folder`, or in memory if that cannot be used."""
    with ExitStack() as stack:
        db: sqlite3.Connection | None = None

        def query(sql: str, parameters: Sequence[object]) -> list[Any]:
            nonlocal db
            try:
                if not db:
                    (folder / FILE).touch(0o600)
                    db = stack.enter_context(closing(_open_up_to_date(folder / FILE, traces)))
                return db.execute(sql, parameters).fetchall()
            except _DAMAGED:  # which any query may be the first to meet
                discard(folder)
                db = stack.enter_context(closing(_open_up_to_date(":memory:", traces)))
                return db.execute(sql, parameters).fetchall()

        yield Source(Passages(query))


def discard(folder: Path) -> None:
    """Delete the index. Call it after deleting traces, since FTS5 keeps deleted words a while."""
    with suppress(OSError):
        (folder / FILE).unlink()


def _text_of(trace: Trace, turn: int) -> Text:
    given = ""
    if not trace.command and trace.input is not None:
        given = json.dumps(trace.input, ensure_ascii=False)
    body = "\n".join(filter(None, (trace.text, trace.output, given)))
    half = MOST_CHARACTERS // 8
    return Text(
        trace.id,
        KIND,
        trace.command[:500] or " ".join(trace.paths[:5]),
        body if len(body) <= 2 * half else f"{body[:half]}\n{body[-half:]}",
        session=trace.episode or trace.session,
        position=turn,
        created=trace.at,
        paths=trace.paths,
    )


def _open_up_to_date(name: Path | str, traces: Traces) -> sqlite3.Connection:
    db = sqlite3.connect(name, timeout=600, isolation_level=None)
    generation, last, _ = traces.since(None)
    try:
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("CREATE TABLE IF NOT EXISTS meta (signature, turn)")
            signature = f"{SIGNATURE} {generation}"
            was, turn = db.execute("SELECT * FROM meta").fetchone() or ("", 0)
            if was != signature:
                passages.start_over(db, passages.SCHEMA)
                db.execute("CREATE TABLE meta AS SELECT ? AS signature, 0 AS turn", (signature,))
                turn = 0
            while turn < last:
                _, _, batch = traces.since(turn)
                if not batch:
                    break
                for turn, trace in batch:
                    passages.remove(db, trace.id)
                    passages.insert(db, [_text_of(trace, turn)])
            db.execute("UPDATE meta SET turn = ?", (turn,))
    except BaseException:
        db.close()
        raise
    return db
