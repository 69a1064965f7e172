"""Finding a repository and reading its refs, as a rule from the files alone.

Importing pygit2 costs more than a whole read from a current index, so reads start here.
"""

import re
from pathlib import Path

from gitmem import system
from gitmem.errors import GitError, NotFoundError
from gitmem.frozen import frozen
from gitmem.git import dirs, ids, reftable
from gitmem.git.dirs import is_object_id

_EXTENSIONS = re.compile(r"(?ims)^\s*\[extensions\](.*?)(?=^\s*\[|\Z)")
_SETTING = re.compile(r'(?m)^[ \t]*([\w-]+)[ \t]*(?:=[ \t]*"?([^"\s#;]*))?')


@frozen
class Location:
    """The folders of one worktree of a repository."""

    git_dir: Path  # this worktree's own
    common_dir: Path  # shared by all worktrees
    worktree: Path | None  # None in a bare repository

    @property
    def state_dir(self) -> Path:
        return Path(dirs.state_dir(str(self.common_dir)))

    @property
    def worktree_name(self) -> str:
        return dirs.worktree_name(str(self.git_dir), str(self.common_dir))

    @property
    def has_reftable(self) -> bool:
        return reftable.is_used(self.common_dir)

    @property
    def store_ref(self) -> str:
        return dirs.store_ref(str(self.common_dir))

    @property
    def is_local(self) -> bool:
        """Return whether the store was started with `init --local`, and is never pushed."""
        return self.store_ref == dirs.LOCAL_REF

    def private_tip(self) -> str | None:
        """Return the commit of the store's private side, or None if nothing is there yet."""
        tip = dirs.read_ref(dirs.private_dir(str(self.common_dir)), dirs.PRIVATE_REF)
        if tip is not None and not is_object_id(tip):
            raise GitError(
                "The ref of the private records is damaged.", "Run `gitmem doctor --fix`."
            )
        return tip

    def read_ref(self, name: str) -> str | None:
        """Return the ref's commit, or None if there is no such ref. Raise if it is damaged."""
        target = dirs.read_ref(str(self.common_dir), name)
        if target is not None and not is_object_id(target):
            raise GitError(f"The ref {name} is damaged.", "Run `gitmem doctor --fix`.")
        return target

    def head(self) -> tuple[str, str]:
        """Return the checked-out branch and commit. Either is empty where there is none."""
        return dirs.read_head(str(self.git_dir), str(self.common_dir))

    def reflog(self, name: str) -> list[tuple[str, str]]:
        """Return each commit that the ref has pointed at, with the reason, oldest first."""
        return dirs.read_reflog(str(self.common_dir), name)

    def lock_file(self, name: str) -> Path:
        """Return the file that git makes while it moves the ref. A reftable has one for all."""
        return self.common_dir / f"{reftable.TABLES if self.has_reftable else name}.lock"

    def overwrite_damaged_ref(self, name: str, commit: str) -> None:
        """Replace a ref's file that names no commit. To delete it would uncover a packed one."""
        system.write_durably(self.common_dir / name, f"{commit}\n".encode())

    def operation_in_progress(self) -> str:
        """Return the name of git's unfinished operation, such as `rebase`, or ""."""
        files = {"rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge"}
        for file, name in files.items():
            if (self.git_dir / file).exists():
                return name
        refs = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
        return next((name for ref, name in refs.items() if self._has_own_ref(ref)), "")

    def checkout_of(self, ref: str) -> Path | None:
        """Return the worktree that has the branch checked out or is rebasing it."""
        for git_dir in (self.common_dir, *self.common_dir.glob("worktrees/*")):
            if not (git_dir / "HEAD").exists():  # what is left of a worktree
                continue
            branch, _ = dirs.read_head(str(git_dir), str(self.common_dir))
            rebased = (_read(git_dir / f"rebase-{way}/head-name") for way in ("merge", "apply"))
            if ref not in (f"refs/heads/{branch}", *rebased):
                continue
            if git_dir != self.common_dir:
                folder = (git_dir / _read(git_dir / "gitdir")).parent.resolve()
                if folder.exists() or (git_dir / "locked").exists():
                    return folder
            elif not _has_setting(git_dir, r"bare\s*=\s*true"):
                if git_dir == self.git_dir and self.worktree:
                    return self.worktree
                return git_dir.parent
        return None

    def _has_own_ref(self, name: str) -> bool:
        """Return whether this worktree has a ref of the kind that each has for itself."""
        if self.has_reftable:
            return bool(reftable.read_ref(str(self.git_dir), str(self.common_dir), name))
        return (self.git_dir / name).exists()


def discover(start: Path) -> Location:
    """Find the repository that holds `start`. Raise if there is none."""
    start = start.resolve()
    if not start.exists():
        raise NotFoundError(f"{start} does not exist.", "Name a folder in a git repository.")
    if not (found := dirs.find_dirs(str(start))):
        raise NotFoundError(
            f"{start} is not inside a git repository.", "Change to one, or run `git init` first."
        )
    git_dir, common_dir, worktree = found
    bare = git_dir == common_dir and _has_setting(Path(git_dir), r"bare\s*=\s*true")
    return Location(
        Path(git_dir), Path(common_dir), None if bare or not worktree else Path(worktree)
    )


def extensions_of(common_dir: Path) -> dict[str, str]:
    """Return the ways in which the repository differs from git's first format, in lower case."""
    sections = "\n".join(_EXTENSIONS.findall(_read(common_dir / "config")))
    return dict(_SETTING.findall(sections.lower()))


def id_format_of(common_dir: Path) -> str:
    is_sha256 = extensions_of(common_dir).get("objectformat") == ids.SHA256
    return ids.SHA256 if is_sha256 else ids.SHA1


def _has_setting(git_dir: Path, pattern: str) -> bool:
    return bool(re.search(rf"(?im)^\s*{pattern}", _read(git_dir / "config")))


def _read(path: Path) -> str:
    return dirs.read_text(path.parent, path.name)
