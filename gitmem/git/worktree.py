"""What is uncommitted in a working tree. Nothing here touches the user's index."""

import hashlib
import os
import stat
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gitmem.git.entry import SUBMODULE, Entry
from gitmem.git.ids import empty_tree
from gitmem.git.program import Git
from gitmem.git.quick_status import NO_SUBMODULES, STATUS

MAX_FILE_BYTES = 10 * 1024 * 1024
# With this, git streams a larger file and compares it by its id, and never loads it whole.
STREAM_LARGE_FILES = ("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}")
INDEX_FLAGS = ("assume-unchanged", "skip-worktree")


class Exact(NamedTuple):
    """A regular file as it is on disk, before any filter or conversion of line endings."""

    permissions: int
    blob: str


@dataclass
class FileState:
    """One path in HEAD, in the index and on disk. None means absent."""

    base: Entry | None = None
    staged: Entry | None = None
    work: Entry | None = None
    intent_to_add: bool = False
    exact: Exact | None = None  # only in a snapshot that stays on this machine
    flags: tuple[str, ...] = ()  # those of INDEX_FLAGS that its index entry has

    def entries(self) -> list[Entry]:
        return [entry for entry in (self.base, self.staged, self.work) if entry]


@dataclass
class Uncommitted:
    """The paths that differ from HEAD, and those of them that no snapshot can hold."""

    files: dict[str, FileState] = field(default_factory=dict)  # `work` is not filled in yet
    left_out: dict[str, str] = field(default_factory=dict)  # path: why no snapshot can hold it

    def paths(self) -> list[str]:
        return sorted(self.files.keys() | self.left_out.keys())


def uncommitted(git: Git, *, submodules: bool = True) -> Uncommitted:
    """Return the staged, unstaged and untracked paths, without the ignored ones."""
    options = () if submodules else (NO_SUBMODULES,)
    return read_status(git.folder, git.fields(*STATUS, *options))


def read_status(root: Path, rows: list[str]) -> Uncommitted:
    """Return the paths in these rows of `git status`."""
    found = Uncommitted()
    for row in rows:
        if row[0] == "?":
            found.files.setdefault(row[2:].rstrip("/"), FileState())
            if row.endswith("/"):
                found.left_out[row[2:-1]] = "a nested repository"
        elif row[0] == "1":
            _, change, _, base_mode, mode, _, base, staged, path = row.split(" ", 8)
            found.files[path] = FileState(
                _entry(base_mode, base), _entry(mode, staged), intent_to_add=change == ".A"
            )
        elif row[0] == "u":  # unmerged: the working file is the work, on top of our side
            parts = row.split(" ", 10)
            ours = _entry(parts[4], parts[8])
            found.files[parts[10]] = FileState(ours, ours)
    for path, state in found.files.items():
        if any(entry.mode == SUBMODULE for entry in state.entries()):
            found.left_out[path] = "a submodule"
        elif (size := size_on_disk(root, path)) is None:
            continue
        elif size > MAX_FILE_BYTES:
            found.left_out[path] = "over 10 MiB"
        elif not os.access(root / path, os.R_OK, follow_symlinks=False):
            found.left_out[path] = "not readable"
    found.files = {path: state for path, state in found.files.items() if path not in found.left_out}
    return found


def read_index(git: Git) -> dict[str, FileState]:
    """Return each path in the index, without `base` and `work`. An unmerged one is empty."""
    with_content = ("--cached", "--ita-invisible-in-index", "--ignore-submodules=none")
    nothing = empty_tree(git.id_format())
    added = set(git.fields("diff-index", *with_content, "--name-only", "-z", nothing))
    found = {}
    for row in git.fields("ls-files", "--stage", "-v", "-z"):
        tag, mode, blob, stage, path = row.replace("\t", " ", 1).split(" ", 4)
        flags = []
        if tag.islower():
            flags.append("assume-unchanged")
        if tag in "Ss":
            flags.append("skip-worktree")
        if stage != "0":
            found[path] = FileState()
        elif path in added:
            found[path] = FileState(staged=_entry(mode, blob), flags=tuple(flags))
        else:
            found[path] = FileState(intent_to_add=True, flags=tuple(flags))
    return found


def size_on_disk(root: Path, path: str) -> int | None:
    """Return the size of a file or link that git could track at `path`, or None."""
    if any((root / parent).is_symlink() for parent in reversed(Path(path).parents[:-1])):
        return None
    try:
        status = (root / path).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None


def paths_on_disk(root: Path, files: dict[str, FileState]) -> list[str]:
    """Return the paths that have a file, but not the old spelling of one that git has renamed.

    Where case is ignored, that spelling still opens the file.
    """
    staged = {folded(path) for path, state in files.items() if state.staged}
    return [
        path
        for path, state in files.items()
        if size_on_disk(root, path) is not None
        and (state.staged or folded(path) not in staged or _is_spelled_so(root, path))
    ]


def folded(path: str) -> str:
    """Return what all spellings of a path share, on a file system that ignores case."""
    return unicodedata.normalize("NFC", path).casefold()


def _is_spelled_so(root: Path, path: str) -> bool:
    places = (root / each for each in (Path(path), *Path(path).parents[:-1]))
    return all(place in place.parent.iterdir() for place in places)


def exact_on_disk(root: Path, path: str, id_format: str) -> Exact | None:
    """Return a regular file's permissions and blob id, or else None. Nothing is written."""
    if size_on_disk(root, path) is None or (root / path).is_symlink():
        return None
    with (root / path).open("rb") as file:
        status = os.fstat(file.fileno())
        header = b"blob %d\0" % status.st_size
        digest = hashlib.file_digest(file, lambda: hashlib.new(id_format, header))
    return Exact(stat.S_IMODE(status.st_mode), digest.hexdigest())


def hash_files(git: Git, paths: list[str], *options: str) -> dict[str, str]:
    """Return what `git hash-object` with these options gives for each of these regular files."""
    hasher = git.using(*STREAM_LARGE_FILES, "-c", "core.safecrlf=false")
    found: dict[str, str] = {}
    for start in range(0, len(paths), 200):
        batch = paths[start : start + 200]
        blobs = hasher.text("hash-object", *options, "--", *batch).split()
        found.update(zip(batch, blobs, strict=True))
    return found


def blobs_on_disk(git: Git, paths: list[str]) -> dict[str, str]:
    """Return the blob that git would store for each path that exists. Nothing is written."""
    present = [path for path in paths if size_on_disk(git.folder, path) is not None]
    links = {path for path in present if (git.folder / path).is_symlink()}
    found = hash_files(git, [path for path in present if path not in links])
    for path in links:
        target = os.fsencode(os.readlink(git.folder / path))  # noqa: PTH115  (Path would tidy it)
        found[path] = git.text("hash-object", "--stdin", stdin=target)
    return found


def _entry(mode: str, object_id: str) -> Entry | None:
    return Entry(int(mode, 8), object_id) if int(mode, 8) and object_id.strip("0") else None
