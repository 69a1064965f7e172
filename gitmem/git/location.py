"""Finding a repository and reading its refs from the files alone.

Importing pygit2 costs more than a whole read from a current index, so reads start here.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from gitmem.errors import GitError, NotFoundError, UnsupportedError
from gitmem.git.entry import is_object_id

_UNSUPPORTED = (
    (
        r"objectformat\s*=\s*\"?sha256",
        "SHA-256 object ids",
        "Use a repository made with `git init --object-format=sha1`.",
    ),
    (
        r"refstorage\s*=\s*\"?reftable",
        "the reftable ref format",
        "Convert it with `git refs migrate --ref-format=files`.",
    ),
)


@dataclass(frozen=True)
class Location:
    git_dir: Path  # this worktree's own
    common_dir: Path  # shared by all worktrees
    worktree: Path | None  # None in a bare repository

    @property
    def state_dir(self) -> Path:
        """gitmem's files that never travel."""
        return self.common_dir / "gitmem"

    @property
    def worktree_name(self) -> str:
        """git's name for a linked worktree; empty for the main one."""
        return "" if self.git_dir == self.common_dir else self.git_dir.name

    def read_ref(self, name: str) -> str | None:
        try:
            target = (self.common_dir / name).read_text(errors="replace").strip()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            packed = _read(self.common_dir / "packed-refs") + "\n"
            end = packed.find(f" {name}\n")
            return packed[end - 40 : end] if end >= 40 else None
        if not is_object_id(target):
            raise GitError(f"The ref {name} is damaged.", "Run `gitmem doctor --fix`.")
        return target

    def head(self) -> tuple[str, str]:
        """The checked-out branch and commit. Either is empty where there is none."""
        content = _read(self.git_dir / "HEAD")
        if not content.startswith("ref: "):
            return "", content if is_object_id(content) else ""
        ref = content.removeprefix("ref: ")
        try:
            commit = self.read_ref(ref) or ""
        except GitError:
            commit = ""
        return ref.removeprefix("refs/heads/"), commit

    def reflog(self, name: str) -> list[str]:
        """What the ref has pointed at, newest first."""
        rows = _read(self.common_dir / "logs" / name).split("\n")
        return [row[41:81] for row in reversed(rows) if is_object_id(row[41:81])]

    def operation_in_progress(self) -> str:
        markers = {
            "rebase-merge": "rebase",
            "rebase-apply": "rebase",
            "MERGE_HEAD": "merge",
            "CHERRY_PICK_HEAD": "cherry-pick",
            "REVERT_HEAD": "revert",
        }
        return next((name for file, name in markers.items() if (self.git_dir / file).exists()), "")

    def checkout_of(self, ref: str) -> Path | None:
        """The worktree that has the branch checked out or is rebasing it."""
        for git_dir in (self.common_dir, *self.common_dir.glob("worktrees/*")):
            heads = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name")
            if ref not in (_read(git_dir / name).removeprefix("ref: ") for name in heads):
                continue
            if git_dir != self.common_dir:
                folder = (git_dir / _read(git_dir / "gitdir")).parent.resolve()
                if folder.exists() or (git_dir / "locked").exists():
                    return folder
            elif not _has_setting(git_dir, r"bare\s*=\s*true"):
                return (git_dir == self.git_dir and self.worktree) or git_dir.parent
        return None


def discover(start: Path) -> Location:
    start = start.resolve()
    if not start.exists():
        raise NotFoundError(f"{start} does not exist.", "Name a folder in a git repository.")
    for folder in (start, *start.parents):
        marker = folder / ".git"
        if marker.is_file():
            marker = (folder / _read(marker).removeprefix("gitdir:").strip()).resolve()
            if not marker.is_dir():
                raise NotFoundError(
                    f"{folder / '.git'} points at {marker}, which is gone.",
                    "Run `git worktree repair` from the main worktree.",
                )
        for git_dir, worktree in ((marker, folder), (folder, None)):
            common_dir = (git_dir / _read(git_dir / "commondir")).resolve()
            if (git_dir / "HEAD").is_file() and (common_dir / "objects").is_dir():
                _check_format(common_dir)
                bare = git_dir.resolve() == common_dir and _has_setting(git_dir, r"bare\s*=\s*true")
                return Location(git_dir.resolve(), common_dir, None if bare else worktree)
    raise NotFoundError(
        f"{start} is not inside a git repository.", "Change to one, or run `git init` first."
    )


def _check_format(common_dir: Path) -> None:
    for setting, name, hint in _UNSUPPORTED:
        if _has_setting(common_dir, setting):
            raise UnsupportedError(f"This repository uses {name}, which gitmem cannot open.", hint)


def _has_setting(git_dir: Path, pattern: str) -> bool:
    return bool(re.search(rf"(?im)^\s*{pattern}", _read(git_dir / "config")))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="surrogateescape").strip()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""
