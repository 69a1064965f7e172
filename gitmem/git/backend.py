"""What `Objects` needs of a repository. `libgit2.py` and `plumbing.py` each provide it."""

from pathlib import Path
from typing import NamedTuple, Protocol

# These change nothing about how objects and refs are stored.
HARMLESS_EXTENSIONS = (
    "noop-v1",
    "partialclone",
    "preciousobjects",
    "relativeworktrees",
    "submodulepathconfig",
)
_KNOWN_TO_LIBGIT2 = ("noop", "worktreeconfig", *HARMLESS_EXTENSIONS)


class Raw(NamedTuple):
    """An object as git stores it."""

    type: str
    data: bytes


class Backend(Protocol):
    """Whole objects and single refs. A write is on the disk when it returns.

    A missing object gives None, and is never fetched. A failure raises OSError.
    """

    def has(self, object_id: str) -> bool: ...

    def size(self, object_id: str) -> int | None: ...

    def read(self, object_id: str) -> Raw | None: ...

    def write(self, objects: list[Raw]) -> None: ...

    def write_file(self, file: Path) -> str: ...

    def swap_ref(self, name: str, old: str | None, new: str, reason: str) -> bool:
        """Move a ref only if it still points at `old`. Return False if it moved or is locked."""


def can_libgit2_open(extensions: dict[str, str]) -> bool:
    """Return False for SHA-256, reftable, and whatever else git may add."""
    return all(
        name in _KNOWN_TO_LIBGIT2 or (name, value) == ("objectformat", "sha1")
        for name, value in extensions.items()
    )
