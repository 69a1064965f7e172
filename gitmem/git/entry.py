"""A file in a git tree."""

from typing import NamedTuple

FILE = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
SUBMODULE = 0o160000
TREE = 0o040000


class Entry(NamedTuple):
    mode: int
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode & 0o170000 == 0o100000


# By path: new content, an existing object, or None to remove the file.
Changes = dict[str, bytes | Entry | None]
