"""What is uncommitted in a working tree. Nothing here touches the user's index."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from gitmem.git.entry import SUBMODULE, Entry
from gitmem.git.program import Git

MAX_FILE_BYTES = 10 * 1024 * 1024


@dataclass
class FileState:
    """One path in HEAD, in the index and on disk. None means absent."""

    base: Entry | None = None
    staged: Entry | None = None
    work: Entry | None = None
    intent_to_add: bool = False

    def entries(self) -> list[Entry]:
        return [entry for entry in (self.base, self.staged, self.work) if entry]


@dataclass
class Uncommitted:
    files: dict[str, FileState] = field(default_factory=dict)  # `work` is not filled in yet
    left_out: dict[str, str] = field(default_factory=dict)  # path: why no snapshot can hold it

    def paths(self) -> list[str]:
        return sorted(self.files.keys() | self.left_out.keys())


def uncommitted(git: Git, *, submodules: bool = True) -> Uncommitted:
    """Staged, unstaged and untracked paths, without the ignored ones."""
    found = Uncommitted()
    options = ("--porcelain=v2", "-z", "--untracked-files=all", "--no-renames")
    for row in git.fields("status", *options, *([] if submodules else ["--ignore-submodules=all"])):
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
        elif (size_on_disk(git.folder, path) or 0) > MAX_FILE_BYTES:
            found.left_out[path] = "over 10 MiB"
    found.files = {path: state for path, state in found.files.items() if path not in found.left_out}
    return found


def size_on_disk(root: Path, path: str) -> int | None:
    """The size of a file or link that git could track at `path`; None if there is none."""
    try:
        status = (root / path).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    behind_link = any((root / parent).is_symlink() for parent in Path(path).parents[:-1])
    trackable = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
    return status.st_size if trackable and not behind_link else None


def blobs_on_disk(git: Git, paths: list[str]) -> dict[str, str]:
    """The blob that git would store for each of these paths that exists. Nothing is written."""
    present = [path for path in paths if size_on_disk(git.folder, path) is not None]
    links = {path for path in present if (git.folder / path).is_symlink()}
    files = [path for path in present if path not in links]
    hasher = git.using("-c", "core.safecrlf=false")
    found: dict[str, str] = {}
    for start in range(0, len(files), 200):
        batch = files[start : start + 200]
        found.update(zip(batch, hasher.text("hash-object", "--", *batch).split(), strict=True))
    for path in links:
        target = os.fsencode(os.readlink(git.folder / path))  # noqa: PTH115  (Path would tidy it)
        found[path] = git.text("hash-object", "--stdin", stdin=target)
    return found


def _entry(mode: str, object_id: str) -> Entry | None:
    return Entry(int(mode, 8), object_id) if int(mode, 8) and object_id.strip("0") else None
