"""Objects and refs through pygit2, for each repository that libgit2 can open.

pygit2 reads the system's certificates twice as it loads, which takes longer than a Python start.
gitmem leaves all transport to the git program, so its own processes load none.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gitmem.git
from gitmem.git.backend import HARMLESS_EXTENSIONS, Raw

_NO_CERTIFICATES = {"SSL_CERT_FILE": f"{os.devnull}/none", "SSL_CERT_DIR": os.sep}


@contextmanager
def _without_certificates() -> Iterator[None]:
    if not gitmem.git.owns_process:
        yield
        return
    before = {name: os.environ.get(name) for name in _NO_CERTIFICATES}
    os.environ.update(_NO_CERTIFICATES)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


with _without_certificates():
    import pygit2

pygit2.settings.enable_fsync_gitdir(True)
pygit2.settings.set_extensions(list(HARMLESS_EXTENSIONS))

_TYPES = {"commit": 1, "tree": 2, "blob": 3, "tag": 4}
_TYPE_NAMES = {number: name for name, number in _TYPES.items()}
_RACES = ("old reference value", "already exists", "failed to lock", "locked file")


class Libgit2:
    """A `Backend` that starts no process."""

    def __init__(self, git_dir: Path) -> None:
        flags = pygit2.enums.RepositoryOpenFlag
        with _as_os_error():
            self._repo = pygit2.Repository(str(git_dir), flags.NO_SEARCH | flags.BARE)
            self._odb = self._repo.odb

    def has(self, object_id: str) -> bool:
        return object_id in self._odb

    def size(self, object_id: str) -> int | None:
        try:
            return int(self._odb.read_header(object_id)[1])
        except KeyError:
            return None
        except pygit2.GitError as error:
            raise OSError(error) from None

    def read(self, object_id: str) -> Raw | None:
        try:
            type, data = self._odb.read(object_id)
        except KeyError:
            return None
        except pygit2.GitError as error:
            raise OSError(error) from None
        return Raw(_TYPE_NAMES[type], data)

    def write(self, objects: list[Raw]) -> None:
        with _as_os_error():
            for type, data in objects:
                self._odb.write(_TYPES[type], data)

    def write_file(self, file: Path) -> str:
        with _as_os_error(), file.open("rb") as stream:
            return str(self._repo.create_blob_fromiobase(stream))

    def swap_ref(self, name: str, old: str | None, new: str, reason: str) -> bool:
        try:
            current = self._repo.references.get(name)
            if old != (None if current is None else str(current.target)):
                return False
            if current is None:
                self._repo.create_reference_direct(name, new, False, message=reason)
            else:  # libgit2 compares with the value just read, under the ref's lock
                current.set_target(new, reason)
        except (pygit2.GitError, OSError, ValueError) as error:
            if any(race in str(error) for race in _RACES) and "Permission" not in str(error):
                return False
            raise OSError(error) from None
        return True


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except pygit2.GitError as error:
        raise OSError(error) from None
