"""One repository, with each costly part loaded on first use.

The imports inside `git`, `objects` and `private` are deliberate. They bring in subprocess and
pygit2, which cost more than a whole read from a current index.
"""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError
from gitmem.git.dirs import read_text
from gitmem.git.location import discover, id_format_of

if TYPE_CHECKING:
    from gitmem.git.config import Config
    from gitmem.git.objects import Objects
    from gitmem.git.private import PrivateRepo
    from gitmem.git.program import Git


class Repo:
    """The way in to a repository: its folders, the git program, its objects and private.git."""

    def __init__(self, path: Path) -> None:
        self.location = discover(path)
        self._last_config: tuple[object, Config] | None = None

    @cached_property
    def git(self) -> Git:
        from gitmem.git.program import WAIT_FOR_REFS, Git

        options = WAIT_FOR_REFS if self.location.has_reftable else ()
        if self.location.worktree:
            return Git(self.location.worktree, *options)
        return Git(self.location.git_dir, f"--git-dir={self.location.git_dir}", *options)

    @cached_property
    def id_format(self) -> str:
        """Return the hash that makes its object ids, and private.git's."""
        return id_format_of(self.location.common_dir)

    @cached_property
    def objects(self) -> Objects:
        from gitmem.git.objects import Objects

        return Objects(self.location.common_dir, self.git, is_project=True)

    @cached_property
    def private(self) -> PrivateRepo:
        from gitmem.git.private import PrivateRepo

        return PrivateRepo(self.location, self.git)

    def reopen(self) -> None:
        """Let go of the objects, with any git that reads them, until they are next needed.

        Call it after some were deleted, which libgit2 would not notice.
        """
        vars(self).pop("objects", None)
        vars(self).pop("private", None)

    def config(self) -> Config:
        """Return git's configuration. It is read again once it may have changed."""
        stamp = self._config_stamp()
        if stamp and self._last_config and self._last_config[0] == stamp:
            return self._last_config[1]
        config = self.git.config()
        self._last_config = None if config.has_key_with("include") else (stamp, config)
        return config

    def may_configure(self, word: str) -> bool:
        """Return False if the user's and the repository's config have no key with this word.

        It reads the files, which spares a command the git process that `config` runs.
        """
        if _is_config_in_environment():
            return True
        try:
            texts = [read_text(file.parent, file.name).lower() for file in self._config_files()]
        except (OSError, RuntimeError):
            return True
        return any(word in text or "[include" in text for text in texts)

    def write_empty_commit(self, message: str) -> str:
        """Write a commit with no files or history, so that a marker keeps nothing from a purge."""
        tree = self.objects.write_tree(None, {})
        return self.objects.write_commit(tree, [], message, self.config().identity())

    def require_worktree(self) -> Path:
        """Return the working tree, or raise in a bare repository."""
        if not self.location.worktree:
            raise GitmemError(
                "This needs a working tree, and there is none here.",
                "Run it from a checkout, or make one with `git worktree add`.",
            )
        return self.location.worktree

    def worktrees(self) -> list[Path]:
        """Return every worktree that git knows of, this one first."""
        rows = self.git.fields("worktree", "list", "--porcelain", "-z")
        listed = [Path(row[9:]).resolve() for row in rows if row.startswith("worktree ")]
        common = self.location.common_dir
        if common in listed and (own := self.config().get("core.worktree")):  # a submodule's
            listed.insert(0, (common / own).resolve())
        found = (self.location.worktree, *(folder for folder in listed if folder != common))
        return list(dict.fromkeys(filter(None, found)))

    def _config_files(self) -> list[Path]:
        """Return the user's and the repository's, whether or not they exist."""
        home = Path.home()
        return [
            home / ".gitconfig",
            Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git", "config"),
            self.location.common_dir / "config",
            self.location.git_dir / "config.worktree",
        ]

    def _config_stamp(self) -> object:
        """Return a value that changes with those files, or None if git is told of others."""
        if _is_config_in_environment():
            return None
        try:
            found = [file.stat() for file in self._config_files() if file.exists()]
        except (OSError, RuntimeError):
            return None
        return [(each.st_ino, each.st_size, each.st_ctime_ns) for each in found]


def _is_config_in_environment() -> bool:
    names = os.environ.keys() - {"GIT_CONFIG_NOSYSTEM"}
    return any(name.startswith("GIT_CONFIG") for name in names)
