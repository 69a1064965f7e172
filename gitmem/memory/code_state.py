"""The state of a checkout and of its branches, and the files that differ between two states."""

import os
import time
from collections.abc import Collection
from typing import NamedTuple

from gitmem.git import history
from gitmem.git.program import revision_range
from gitmem.git.quick_status import NO_SUBMODULES, STATUS, path_in, status_rows
from gitmem.git.repo import Repo
from gitmem.text import times

_COARSE_CLOCK = 2 * 10**9  # nanoseconds, on the file systems that keep whole seconds


class Stamps(dict[str, str]):
    """For each path in the checkout, a text that changes with the file. Each is looked at once."""

    def __init__(self, repo: Repo) -> None:
        self._root = repo.location.worktree
        self._settled = time.time_ns() - _COARSE_CLOCK

    def __missing__(self, path: str) -> str:
        try:
            found = os.stat(f"{self._root}/{path}") if self._root else None  # noqa: PTH116  (speed)
        except (OSError, ValueError):
            found = None
        self[path] = f"{found.st_ino} {found.st_size} {found.st_ctime_ns}" if found else ""
        if found and found.st_ctime_ns > self._settled:  # it could change again and keep its time
            self[path] += f" {self._settled}"
        return self[path]


class CodeState(NamedTuple):
    """All that the check of a citation can depend on, apart from files that git ignores."""

    head: str
    branches: list[str]  # their commits
    fetched: list[int]  # when
    hour: str  # since code is awaited only for so long
    uncommitted: dict[str, str]  # each such file's stamp

    def has_history_of(self, other: "CodeState") -> bool:
        """Return whether the two differ at most in their uncommitted files."""
        return self._replace(uncommitted={}) == other._replace(uncommitted={})


def state_of(repo: Repo, stamps: Stamps) -> CodeState:
    state, root = history_of(repo), repo.location.worktree
    paths = map(path_in, status_rows(str(root)) if root else ())
    return state._replace(uncommitted={path: stamps[path] for path in paths})


def uncommitted_among(repo: Repo, stamps: Stamps, paths: Collection[str]) -> dict[str, str]:
    """Return what `state_of` would say of these files, without looking at the others."""
    git = repo.git.using("-C", str(repo.require_worktree()), "--literal-pathspecs")
    rows = git.fields(*STATUS, NO_SUBMODULES, "--", *paths)
    return {path: stamps[path] for path in (path_in(row) for row in rows if row[0] != "#")}


def history_of(repo: Repo) -> CodeState:
    """Return the state without its uncommitted files, which take longest to find."""
    place = repo.location
    head = place.head()[1]
    refs = history.list_refs(repo.git, "refs/heads", "refs/remotes")
    branches = sorted({commit for ref, commit in refs.items() if "/gitmem/" not in ref})
    fetches = (folder / "FETCH_HEAD" for folder in (place.git_dir, place.common_dir))
    fetched = [file.stat().st_mtime_ns for file in fetches if file.exists()]
    return CodeState(head, branches, fetched, times.now()[:13], {})


def changed_in_checkout(repo: Repo, old: CodeState, new: CodeState) -> set[str]:
    """Return the files that may differ on disk, or in the history of HEAD."""
    paths = {path for path, _ in old.uncommitted.items() ^ new.uncommitted.items()}
    if old.head != new.head:
        heads = [*filter(None, (old.head, new.head))]
        bases = history.merge_bases(repo.git, old.head, [new.head]) if len(heads) > 1 else []
        paths |= _changed_by(repo, heads, bases)
    return paths


def changed_on_branches(repo: Repo, old: CodeState, new: CodeState) -> set[str]:
    """Return the files with unmerged changes on the branches that have come, gone or moved."""
    moved = [*({*old.branches} ^ {*new.branches}) - {new.head}]
    return _changed_by(repo, moved, [new.head] if new.head else []) if moved else set()


def _changed_by(repo: Repo, tips: list[str], known: list[str]) -> set[str]:
    """Return the files that the commits in between change. It raises if one is no longer here."""
    git = repo.git.using(GIT_NO_LAZY_FETCH="1")
    commits = git.output("rev-list", "--stdin", stdin=revision_range(tips, known))
    options = ("--root", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames")
    return {*git.fields("diff-tree", "--stdin", "--diff-merges=1", *options, stdin=commits)}
