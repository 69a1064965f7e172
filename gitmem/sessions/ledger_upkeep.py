"""Keeping the ledger sound and small: verifying its chains, mending one, and expiring sessions."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.frozen import frozen
from gitmem.local.ledger import PROSE_SUFFIX, Ledger, has_line, read_lines, seal
from gitmem.local.pending import SPOOLED, Pending
from gitmem.local.state import State
from gitmem.sessions.bookmarks import drop_bookmark
from gitmem.sessions.prose import add_prose, read_prose
from gitmem.sessions.todos import keeps_todos
from gitmem.store.store import Store

RETENTION_KEY = "gitmem.retention"
PROSE_RETENTION_KEY = "gitmem.proseretention"
# For each session, `<size> <hash>` of its ledger when its episodes were last derived. A chain alone
# cannot show that its end was cut off.
_DIGESTED = "digested/"
# Set for a session that was found so cut, since deriving its episodes moves the cursor above.
_CUT = "cut/"
_CUT_MESSAGE = "lines that were digested are gone from its end"


@frozen
class Damage:
    """A ledger file whose hash chain is broken."""

    session: str
    file: Path
    message: str


def digested_size(store: Store, session: str) -> int:
    """Return how many bytes of the ledger are in episodes: 0, if those bytes are gone."""
    state, ledger = State(store.folder), Ledger(store.folder)

    def look() -> tuple[int, bool]:
        size, head = _parse_cursor(state.cursor(_DIGESTED + session))
        return size, not size or has_line(ledger.path(session), size, head)

    size, is_there = look()
    if not is_there:
        with ledger.locked(session):  # a purge may have been between the file and the cursor
            size, is_there = look()
            if not is_there:
                state.set_cursors({_CUT + session: str(size)})
    return size if is_there else 0


def note_digested(store: Store, session: str, size: int, head: str) -> None:
    """Note that the episodes cover `size` bytes of the ledger, up to the hash `head`."""
    State(store.folder).set_cursors({_DIGESTED + session: f"{size} {head}"})


def mark_undigested(store: Store) -> None:
    """Make each session due whose ledger holds more than its episodes cover."""
    ledger, pending = Ledger(store.folder), Pending(store.folder)
    digested = State(store.folder).cursors(_DIGESTED)
    for session, file in ledger.own().items():
        done = _parse_cursor(digested.get(session, ""))[0]
        if not pending.has(session) and ledger.size(session) > done:
            with ledger.locked(session):
                if ends := [line.end for line in read_lines(file.path, done)]:
                    pending.mark(session, ends[-1])


def verify(store: Store) -> Iterator[Damage]:
    """Yield each file whose chain is broken.

    One that looks damaged is read again under its lock, since it may have been changing.
    """
    ledger = Ledger(store.folder)
    cursors, cut = map(State(store.folder).cursors, (_DIGESTED, _CUT))
    files = {file.path: session for session, group in ledger.files().items() for file in group}
    files |= {ledger.path(session): session for session in cursors}
    for path, session in files.items():
        fault = _fault_of(ledger, session, path, cursors.get(session, ""), is_cut=session in cut)
        if fault:
            with suppress(OSError), ledger.locked(session):  # nobody writes to a read-only one
                fault = _fault_now(store, session, path)
        if fault:
            yield Damage(session, Path(path), fault)


def mend(store: Store, damage: Damage) -> None:
    """Chain the sound lines afresh. The file as it was stays beside it, as `.damaged`."""
    ledger, session = Ledger(store.folder), damage.session
    with ledger.locked(session):
        if not _fault_now(store, session, str(damage.file)):  # another process has mended it
            return
        drop_bookmark(ledger, session)
        lines = []
        if damage.file.exists():
            kept = damage.file.with_name(f"{damage.file.name}.{os.urandom(3).hex()}.damaged")
            system.write_durably(kept, damage.file.read_bytes(), 0o600)
            lines = [*seal(line.trace for line in read_lines(str(damage.file)) if line.trace)]
            system.write_durably(damage.file, b"".join(lines), 0o600)
        if str(damage.file) == ledger.path(session):
            # Episodes that were made from the whole ledger are better than any from what is left.
            cursor = None
            if lines and not Pending(store.folder).has(session):
                *_, last = read_lines(str(damage.file))
                cursor = f"{last.end} {last.hash}"
            State(store.folder).set_cursors({_DIGESTED + session: cursor, _CUT + session: None})


def replace_lines(store: Store, session: str, file: Path, old: bytes, lines: list[bytes]) -> None:
    """Write one line, or an empty one, in place of each in `old`.

    The caller holds the session's lock.
    """
    drop_bookmark(Ledger(store.folder), session)
    if any(lines):
        system.write_durably(file, b"".join(lines), 0o600)
    else:
        file.unlink()
    if str(file) != Ledger(store.folder).path(session):
        return
    state, pending = State(store.folder), Pending(store.folder)
    size = _parse_cursor(state.cursor(_DIGESTED + session))[0]
    digested = len(b"".join(lines[: old.count(b"\n", 0, size)]))
    last = next((line for line in read_lines(str(file)) if line.end == digested), None)
    state.set_cursors({_DIGESTED + session: f"{last.end} {last.hash}" if last else None})
    if not any(lines):
        pending.settle(session, None, at_rest=True)
    elif pending.due().get(session, SPOOLED) != SPOOLED:
        pending.mark(session, file.stat().st_size)


def expire(store: Store, seconds: int) -> None:
    """Delete the traces of each session that has been quiet for that long.

    Its episodes stay, and its prose and to-do list move to its prose file.
    """
    ledger, cutoff = Ledger(store.folder), time.time() - seconds
    pending, state = Pending(store.folder), State(store.folder)

    def are_old(files: list[os.DirEntry[str]]) -> bool:
        return bool(files) and all(file.stat().st_mtime <= cutoff for file in files)

    for session in (name for name, files in ledger.files().items() if are_old(files)):
        with ledger.locked(session):
            files = ledger.files(session).get(session, [])
            if pending.has(session) or not are_old(files):
                continue
            traces = (line.trace for file in files for line in read_lines(file.path) if line.trace)
            add_prose(ledger, session, [*read_prose(files), *filter(keeps_todos, traces)])
            prose = Path(ledger.prose_path(session))
            if prose.exists():  # its own retention counts from the session's end too
                os.utime(prose, (cutoff, max(file.stat().st_mtime for file in files)))
            state.set_cursors({_DIGESTED + session: None, _CUT + session: None})
            drop_bookmark(ledger, session)
            for file in {*prose.parent.glob(f"{session}.*")} - {prose}:
                file.unlink()
    for note in Path(ledger.notes_folder).glob("*"):
        if note.stat().st_mtime <= cutoff:
            note.unlink(missing_ok=True)


def expire_prose(store: Store, seconds: int) -> int:
    """Delete the prose of each session that old whose traces are gone, and return how many."""
    ledger, cutoff = Ledger(store.folder), time.time() - seconds
    deleted = 0
    for session in ledger.files(suffixes=(PROSE_SUFFIX,)):
        with ledger.locked(session), suppress(FileNotFoundError):
            prose = Path(ledger.prose_path(session))
            if not ledger.files(session) and prose.stat().st_mtime <= cutoff:
                prose.unlink()
                deleted += 1
    return deleted


def _parse_cursor(cursor: str) -> tuple[int, str]:
    """Return the size and the hash. A damaged cursor gives 0: reading again adds nothing."""
    size, _, head = cursor.partition(" ")
    return int(size) if size.isdecimal() else 0, head


def _fault_now(store: Store, session: str, path: str) -> str:
    """Return what is wrong with the file, or "". The caller holds the session's lock."""
    state = State(store.folder)
    cursor_text, cut = state.cursor(_DIGESTED + session), state.cursor(_CUT + session)
    return _fault_of(Ledger(store.folder), session, path, cursor_text, is_cut=bool(cut))


def _fault_of(ledger: Ledger, session: str, path: str, cursor_text: str, *, is_cut: bool) -> str:
    if path != ledger.path(session):
        return _fault_in(path, None)
    if not Path(path).exists():
        return "it is missing" if cursor_text else ""
    return _fault_in(path, cursor_text) or (_CUT_MESSAGE if is_cut else "")


def _fault_in(path: str, cursor_text: str | None) -> str:
    """Return what is wrong with the file's chain, or "".

    `cursor_text` is None for a piece of another clone's ledger, which may start mid-chain.
    """
    head = None if cursor_text is None else ""
    reaches_cursor = not cursor_text
    for number, line in enumerate(read_lines(path), 1):
        if not line.trace:
            return f"line {number} was changed or is damaged"
        if head is not None and line.prev != head:
            return f"line {number} does not follow from the line before it"
        head = line.hash
        reaches_cursor = reaches_cursor or f"{line.end} {line.hash}" == cursor_text
    return "" if reaches_cursor else _CUT_MESSAGE
