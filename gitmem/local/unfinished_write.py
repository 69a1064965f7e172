"""A write that moves several branches, noted first so that no fault can leave half of it.

git cannot move two refs in one step that survives a kill. The write counts as made once its first
branch has moved, and whoever takes the write lock next moves the others.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gitmem import system
from gitmem.errors import GitError, GitmemError

_FILE = "write.unfinished"


class Move(NamedTuple):
    """One ref that a write moves, from its old commit to its new one."""

    ref: str
    old: str | None
    new: str


class HalfWrittenError(GitError):
    """A write's first branch has moved, and a fault such as a full disk has stopped the next."""

    def __init__(self, fault: GitmemError | OSError) -> None:
        super().__init__(
            fault.cause if isinstance(fault, GitmemError) else str(fault),
            "Half of the change is written, so do not repeat it. "
            "Once that is mended, the next command that writes makes the rest.",
        )


@contextmanager
def noted(state_dir: Path, moves: list[Move]) -> Iterator[None]:
    """Keep a note of the moves while the block makes them.

    The note stays only if the process is killed or interrupted, or the write is half made.
    """
    if len(moves) < 2:
        yield
        return
    system.write_durably(state_dir / _FILE, json.dumps(moves).encode())
    try:
        yield
    except HalfWrittenError:
        raise
    except Exception:  # its caller is told, and may make the change again
        forget(state_dir)
        raise
    forget(state_dir)


def read(state_dir: Path) -> list[Move]:
    """Return the moves of a write that was left unfinished, in order, or none."""
    try:
        return [Move(*move) for move in json.loads((state_dir / _FILE).read_bytes())]
    except (FileNotFoundError, ValueError, TypeError):
        return []


def forget(state_dir: Path) -> None:
    (state_dir / _FILE).unlink(missing_ok=True)
