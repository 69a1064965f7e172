"""Telling cheaply whether anything has changed, with or without the daemon.

It looks at refs, and at the sizes and times of a few files, so it keeps no state that a restart
could lose.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from gitmem.git.ref_changes import files_of_own_refs
from gitmem.records.ids import digest
from gitmem.store.personal import personal_path
from gitmem.store.store import Store
from gitmem.workspace.workspace import Workspace

_CITED = "SELECT DISTINCT path FROM cited LIMIT 2000"


def change_token(workspace: Workspace) -> str:
    """Return a short hash that changes with the stores, the sessions, the jobs and HEAD."""
    store = workspace.catch_up()
    place, state = store.repo.location, store.folder
    folders = [state / "pending", state / "packets"]
    files = [f"{state}/state.db", f"{place.common_dir}/config"]
    for git_dir in (place.common_dir, personal_path()):
        files += files_of_own_refs(str(git_dir))
    return digest(
        [store.tip(), store.private_tip(), place.head(), [*_stats([*files, *_files_in(folders)])]]
    )[:16]


def cited_code_token(store: Store) -> str:
    """Return a short hash that changes when a cited file does."""
    root = store.repo.location.worktree
    cited = store.index.scan(_CITED, list) if root else []
    return digest([*_stats(f"{root}/{path}" for (path,) in cited)])[:16]


def _files_in(folders: Iterable[Path]) -> Iterator[str]:
    for folder in folders:
        for parent, _, names in os.walk(folder):
            yield from (f"{parent}/{name}" for name in sorted(names))


def _stats(files: Iterable[str]) -> Iterator[tuple[int, int, int]]:
    for file in files:
        try:
            status = os.lstat(file)
        except (OSError, ValueError):
            continue
        yield status.st_ino, status.st_size, status.st_mtime_ns
