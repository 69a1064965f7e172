"""The ledger: one append-only file of hash-chained JSON lines for each session.

A line ends with `prev`, the hash of the line before, and `hash`, which covers the rest of the
line. So an edit shows in the line itself, and a removal in the next one.
"""

from __future__ import annotations

import hashlib
import json
import mmap
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple

from gitmem import system
from gitmem.records.ids import shard
from gitmem.records.trace import Trace

SUFFIX = ".jsonl"
# The session's words that its ledger lacks, or no longer has. The lines are like the ledger's.
PROSE_SUFFIX = ".prose"
_LOCK = "lock"  # in each folder; its time is that of the latest line added there
_HASH_LENGTH = 32
_SEAL = b',"hash":"%b"}\n'
_SEAL_LENGTH = len(_SEAL % bytes(_HASH_LENGTH))
_HASH = slice(-3 - _HASH_LENGTH, -3)


class Line(NamedTuple):
    """One line of a ledger file, with where it starts and ends."""

    offset: int
    end: int
    trace: Trace | None  # None if the line is damaged
    prev: str
    hash: str


class Ledger:
    """The folder of ledger files: this clone's own, and the pieces received from others."""

    def __init__(self, state_dir: str | os.PathLike[str]) -> None:
        self.folder = os.path.join(state_dir, "ledger")
        self.notes_folder = os.path.join(self.folder, "notes")

    def path(self, session: str) -> str:
        return os.path.join(self.folder, shard(session), session + SUFFIX)

    def prose_path(self, session: str) -> str:
        return os.path.join(self.folder, shard(session), session + PROSE_SUFFIX)

    def teammates_path(self, session: str) -> str:
        """Return the path for what is imported of somebody else's session."""
        return self.received_path(f"{session}.teammate{SUFFIX}")

    def received_path(self, name: str) -> str:
        """Return the path for a piece of another clone's ledger.

        `name` starts with its session and a dot.
        """
        return os.path.join(self.folder, shard(name), name)

    def size(self, session: str) -> int:
        try:
            return os.path.getsize(self.path(session))
        except FileNotFoundError:
            return 0

    def files(
        self, session: str | None = None, suffixes: tuple[str, ...] = (SUFFIX,)
    ) -> dict[str, list[os.DirEntry[str]]]:
        """Return each session's files: this clone's own, and the pieces received from others."""
        found: dict[str, list[os.DirEntry[str]]] = {}
        shards = [shard(session)] if session else [e.name for e in _listing(self.folder)]
        for name in sorted(name for name in shards if len(name) == 2):
            for entry in sorted(_listing(os.path.join(self.folder, name)), key=lambda e: e.name):
                owner = entry.name.partition(".")[0]
                if (
                    entry.name.endswith(suffixes)
                    and session in (None, owner)
                    and shard(owner) == name
                ):
                    found.setdefault(owner, []).append(entry)
        return found

    def latest(self, most: int) -> dict[str, float]:
        """Return this clone's sessions that were last added to, with when.

        Only their folders are listed.
        """
        folders = (entry.path for entry in _listing(self.folder) if len(entry.name) == 2)
        touched = sorted(folders, key=lambda folder: _changed_at(os.path.join(folder, _LOCK)))
        times: list[tuple[float, str]] = []
        found = 0
        while touched and found < most:
            files = (e for e in _listing(touched.pop()) if e.name.count(".") == 1)
            own = [
                (_changed_at(e), e.name[: -len(SUFFIX)]) for e in files if e.name.endswith(SUFFIX)
            ]
            if own:
                times = sorted(times + own)
                found += 1
        return {session: at for at, session in times[-most:]}

    def mentions(self, session: str, texts: Iterable[str]) -> bool:
        """Return whether any of these texts may be in the session's own file. No line is parsed."""
        spelt = (
            json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace") for text in texts
        )
        with suppress(OSError), open(self.path(session), "rb") as file, _mapped(file) as content:
            return any(content.rfind(text) >= 0 for text in spelt)
        return False

    def own(self) -> dict[str, os.DirEntry[str]]:
        """Return the files that this clone writes, by session."""
        listed = self.files().items()
        return {s: entry for s, entries in listed for entry in entries if entry.name == s + SUFFIX}

    @contextmanager
    def locked(self, session: str, timeout: float = 300) -> Iterator[None]:
        """Hold the ledger lock of this session, which the others in its folder share."""
        os.makedirs(self.folder, 0o700, exist_ok=True)  # prompts are for their user's eyes
        with system.exclusive_lock(os.path.join(self.folder, shard(session), _LOCK), timeout):
            yield

    @contextmanager
    def appending(self, session: str, *, path: str = "") -> Iterator[Appender]:
        """Open the session's own file, or another of its files at `path`, to add traces.

        Call it under `locked`. What is added is on disk when the block ends.
        """
        path = path or self.path(session)
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            appender = Appender(file)
            yield appender
            if appender.lines:
                is_new = not file.seek(0, os.SEEK_END)
                file.write(b"".join(appender.lines))
                file.flush()
                os.fsync(file.fileno())
                with suppress(OSError):
                    os.utime(os.path.join(os.path.dirname(path), _LOCK))
                if is_new:
                    system.flush_folder(os.path.dirname(path))
                    system.flush_folder(self.folder)


class Appender:
    """The end of one session's file, with the lines that are about to be added to it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.lines: list[bytes] = []
        self._size, self._head = self._repair_tail()

    @property
    def size(self) -> int:
        """Return the size that the file will have once the added lines are in it."""
        return self._size + sum(map(len, self.lines))

    def has(self, trace_id: str) -> bool:
        start = b'{"id":"%b"' % trace_id.encode()
        with _mapped(self._file) as content:
            stored = content[: len(start)] == start or content.rfind(b"\n" + start) >= 0
        return stored or any(line.startswith(start) for line in self.lines)

    def latest(self, *kinds: str) -> str:
        """Return the id of the last trace of one of these kinds, or "" if there is none."""
        marks = tuple(b',"kind":"%b"' % kind.encode() for kind in kinds)
        with _mapped(self._file) as content:
            for start, _ in _backwards(content):
                trace_id, _, rest = content[start + 7 : start + 64].partition(b'"')
                if rest.startswith(marks):
                    return trace_id.decode(errors="replace")
        return ""

    def add(self, trace: Trace) -> None:
        self.lines += seal([trace], self._head)
        self._head = self.lines[-1][_HASH].decode()

    def _repair_tail(self) -> tuple[int, str]:
        """Drop a line that a crash tore, and return the file's size and its last hash.

        No hook has reported such a line as stored.
        """
        with _mapped(self._file) as content:
            whole = content.rfind(b"\n") + 1
            tail = content[whole:]
        if tail and is_sealed(tail + b"\n"):
            self._file.write(b"\n")
            self._file.flush()
        elif tail:
            self._file.truncate(whole)
        with _mapped(self._file) as content:
            lines = (content[start:end] for start, end in _backwards(content))
            return len(content), next(filter(is_sealed, lines), b"")[_HASH].decode()


@contextmanager
def _mapped(file: BinaryIO) -> Iterator[mmap.mmap | bytes]:
    if not os.fstat(file.fileno()).st_size:
        yield b""
        return
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content


def seal(traces: Iterable[Trace], prev: str = "") -> Iterator[bytes]:
    """Yield the traces' lines, chained on from the hash `prev`."""
    for trace in traces:
        line = _sealed(trace.dump() | {"prev": prev})
        prev = line[_HASH].decode()
        yield line


def rewritten(
    content: bytes, change: Callable[[dict[str, Any]], dict[str, Any] | None]
) -> list[bytes]:
    """Pass each trace in `content` through `change`, and return one line for each old line.

    A changed line is chained afresh, and a dropped one is empty. A damaged line stays as it is, and
    a break in the chain stays a break.
    """
    renamed: dict[str, str] = {}
    lines = []
    for raw in content.splitlines(keepends=True):
        if _parse(0, raw).trace:
            data = json.loads(raw)
            own, prev = data.pop("hash"), data.pop("prev")
            new = change(data)
            if new is None:
                raw = b""
                renamed[own] = renamed.get(prev, prev)
            elif new != data or prev in renamed:
                raw = _sealed(new | {"prev": renamed.get(prev, prev)})
                renamed[own] = raw[_HASH].decode()
        lines.append(raw)
    return lines


def read_lines(path: str, offset: int = 0) -> Iterator[Line]:
    """Yield every whole line from `offset` on. A torn last one is not there yet."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(offset)
        for raw in file:
            is_whole = raw.endswith(b"\n")
            line = _parse(offset, raw if is_whole else raw + b"\n")
            if line.trace or is_whole:
                yield line
            if not is_whole:  # what a writer adds next is the rest of it, not a line
                return
            offset = line.end


def read_backwards(path: str) -> Iterator[Trace]:
    """Yield the traces of the file's sound lines, the last first."""
    with suppress(FileNotFoundError), open(path, "rb") as file, _mapped(file) as content:
        for start, end in _backwards(content):
            if trace := _parse(start, content[start:end]).trace:
                yield trace


def has_line(path: str, end: int, hash_start: str) -> bool:
    """Return whether the line with this hash still ends at that offset."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(max(end - _SEAL_LENGTH, 0))
        return file.read(_SEAL_LENGTH).startswith(b',"hash":"%b' % hash_start.encode())
    return False


def _parse(offset: int, raw: bytes) -> Line:
    if is_sealed(raw):
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            data = json.loads(raw)
            return Line(offset, offset + len(raw), Trace.load(data), data["prev"], data["hash"])
    return Line(offset, offset + len(raw), None, "", "")


def _sealed(data: dict[str, Any]) -> bytes:
    body = json.dumps(data, ensure_ascii=False, separators=(",", ":"))[:-1].encode(errors="replace")
    return body + _SEAL % _hash(body)


def is_sealed(line: bytes) -> bool:
    """Return whether the line ends with the right hash of itself."""
    return line[-_SEAL_LENGTH:] == _SEAL % _hash(line[:-_SEAL_LENGTH])


def _hash(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest()[:_HASH_LENGTH].encode()


def _backwards(content: mmap.mmap | bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each line, the last first."""
    end = len(content)
    while end:
        start = content.rfind(b"\n", 0, end - 1) + 1
        yield start, end
        end = start


def _listing(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _changed_at(file: str | os.PathLike[str]) -> float:
    try:
        return os.stat(file).st_mtime
    except OSError:
        return 0
