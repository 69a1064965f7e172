"""Objects and refs through the git program, for the repositories that libgit2 cannot open."""

import hashlib
import os
import re
import subprocess
import threading
import weakref
import zlib
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.git import reftable
from gitmem.git.backend import Raw
from gitmem.git.program import FLUSH, NO_HOOKS, Git, error_output

_NAME = re.compile("[0-9a-f]{4,64}")
_PACKED_TYPES = {"commit": 1, "tree": 2, "blob": 3}
_RACE = re.compile(r"but expected|already exists|File exists|unable to resolve|lock references")


class Plumbing:
    """A `Backend` with one `git cat-file` for all of its reads, and one process for each write."""

    def __init__(self, git_dir: Path, git: Git, id_format: str) -> None:
        self._git_dir, self._id_format = git_dir, id_format
        self._git = git.using("--no-replace-objects", *FLUSH, *NO_HOOKS, GIT_NO_LAZY_FETCH="1")
        self._reader: _Reader | None = None
        self._reading = threading.Lock()

    def has(self, object_id: str) -> bool:
        return self.size(object_id) is not None

    def size(self, object_id: str) -> int | None:
        found = self._ask("info", object_id)
        return found and found[0]

    def read(self, object_id: str) -> Raw | None:
        found = self._ask("contents", object_id)
        return found and found[1]

    def write(self, objects: list[Raw]) -> None:
        if objects:
            self._run("unpack-objects", "-q", stdin=_pack(objects, self._id_format))

    def write_file(self, file: Path) -> str:
        return self._run("hash-object", "-w", "--no-filters", "--", str(file.absolute()))

    def swap_ref(self, name: str, old: str | None, new: str, reason: str) -> bool:
        message = ("-m", reason) if reason else ()
        # If git were killed along with gitmem, a reftable's one lock would stop the user's commits.
        result = self._git.detached().attempt("update-ref", *message, name, new, old or "")
        if result.returncode:
            reason = error_output(result)
            if _RACE.search(reason) and os.access(self._folder_of(name), os.W_OK):
                return False
            raise OSError(reason)
        with suppress(FileNotFoundError):  # git has packed the refs meanwhile
            system.flush_folder(self._folder_of(name))  # git flushes only the file
        return True

    def _folder_of(self, ref: str) -> Path:
        """Return the folder in which a rename moves this ref, or the nearest that exists."""
        file = self._git_dir / (reftable.TABLES if reftable.is_used(self._git_dir) else ref)
        return next(folder for folder in file.parents if folder.is_dir())

    def _run(self, *args: str, stdin: bytes = b"") -> str:
        result = self._git.attempt(*args, stdin=stdin)
        if result.returncode:
            raise OSError(error_output(result))
        return result.stdout.decode().strip()

    def _ask(self, command: str, object_id: str) -> tuple[int, Raw] | None:
        if not _NAME.fullmatch(object_id):
            return None
        with self._reading:
            reader, self._reader = self._reader, None  # one that is interrupted is not used again
            if not reader or reader.owner != os.getpid():
                reader = _Reader(self._git)
            found = reader.ask(command, object_id)
            self._reader = reader
        return found


class _Reader:
    """A running `git cat-file`, which ends when this is dropped."""

    def __init__(self, git: Git) -> None:
        self.owner = os.getpid()
        self._process = git.start("cat-file", "--batch-command")
        weakref.finalize(self, _stop, self._process, self.owner)

    def ask(self, command: str, object_id: str) -> tuple[int, Raw] | None:
        """Return the object's size and type, with its content if the command is `contents`."""
        questions, answers = self._process.stdin, self._process.stdout
        assert questions and answers
        with suppress(BrokenPipeError):
            os.write(questions.fileno(), f"{command} {object_id}\n".encode())
        match answers.readline().split():
            case [_, _]:  # "missing" or "ambiguous"
                return None
            case [_, type, size] if command == "info":
                return int(size), Raw(type.decode(), b"")
            case [_, type, size]:
                data = answers.read(int(size))
                if answers.read(1):
                    return int(size), Raw(type.decode(), data)
        raise OSError("git cat-file stopped, so the object may be damaged")


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():
        with process:
            process.kill()


def _pack(objects: list[Raw], id_format: str) -> bytes:
    """Return these objects as a pack, the one form in which git takes several at once."""
    pack = bytearray(b"PACK\0\0\0\2" + len(objects).to_bytes(4))
    for type, data in objects:
        byte, size = _PACKED_TYPES[type] << 4 | len(data) & 0xF, len(data) >> 4
        while size:  # seven bits at a time, the lowest first
            pack.append(byte | 0x80)
            byte, size = size & 0x7F, size >> 7
        pack.append(byte)
        pack += zlib.compress(data, 0)
    return bytes(pack + hashlib.new(id_format, pack, usedforsecurity=False).digest())
