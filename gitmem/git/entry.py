"""A file in a git tree."""

import os
import stat
from collections.abc import Mapping
from typing import NamedTuple

from gitmem.errors import GitError

FILE = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
SUBMODULE = 0o160000
TREE = 0o040000
HUGE_BYTES = 50 * 2**20  # a larger file on gitmem's branches is neither read nor pushed


class Entry(NamedTuple):
    """The mode and the object id that a tree gives to one name."""

    mode: int
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode & 0o170000 == 0o100000


class ObjectError(GitError):
    """An object could not be written or found, which a garbage collection can cause."""


def tree_bytes(entries: Mapping[str, Entry]) -> bytes:
    """Return a folder as git stores it."""
    named = ((os.fsencode(name), entry) for name, entry in entries.items())
    return joined({name: raw_entry(name, entry) for name, entry in named})


def raw_entry(name: bytes, entry: Entry) -> bytes:
    return b"%o %b\0%b" % (entry.mode, name, bytes.fromhex(entry.id))


def joined(entries: dict[bytes, bytes]) -> bytes:
    """Return raw entries, given by name, in git's order: a folder's name ends with a slash."""
    folder = (b"40000 ", b"040000 ")
    keyed = [
        (name + b"/" if raw.startswith(folder) else name, raw) for name, raw in entries.items()
    ]
    return b"".join([raw for _, raw in sorted(keyed)])


def unpacked(raw: bytes | None) -> Entry | None:
    """Unpack a raw entry, with its mode in the one form that git itself would use."""
    if raw is None:
        return None
    mode = int(raw.partition(b" ")[0], 8) & 0o177777  # git takes any number of digits
    object_id = raw.partition(b"\0")[2].hex()
    if stat.S_IFMT(mode) in (TREE, stat.S_IFLNK, SUBMODULE):
        return Entry(stat.S_IFMT(mode), object_id)
    return Entry(EXECUTABLE if mode & 0o111 else FILE, object_id)


def is_forbidden(path: str) -> bool:
    """Return whether git would refuse to check this path out, on one system or another."""
    for part in path.replace("\\", "/").split("/"):
        visible = "".join(filter(str.isprintable, part)).lower().rstrip(". ")
        if part in ("", ".", "..") or visible in (".git", "git~1") or "\0" in part:
            return True
    return False


# By path: new content, an existing object, or None to remove the file.
Changes = dict[str, bytes | Entry | None]
