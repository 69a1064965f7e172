"""Telling cheaply that refs have moved, without listing them. Hooks come here: no pathlib."""

import os
from collections.abc import Callable
from contextlib import suppress

from gitmem.git import reftable


def code_branches_stamp(common_dir: str, stamp: Callable[[str], object]) -> list[object]:
    """Return a value that changes with the stash and with any branch but gitmem's own.

    `stamp` gives a value that changes with a file.
    """
    if reftable.is_used(common_dir):
        rows = reftable.listing(common_dir, "--exclude=refs/heads/gitmem/", "refs/heads/")
        stashes = reftable.log(common_dir, "%H", "--ignore-missing", "refs/stash")
        return [*rows, *stashes]
    files = [f"{common_dir}/packed-refs", f"{common_dir}/logs/refs/stash"]
    heads = f"{common_dir}/refs/heads"
    for folder, folders, names in os.walk(heads):
        if folder == heads and "gitmem" in folders:
            folders.remove("gitmem")
        files += (f"{folder}/{name}" for name in names)
    return [*map(stamp, files)]


def files_of_own_refs(common_dir: str) -> list[str]:
    """Return files of which one changes, comes or goes whenever a ref of gitmem's moves."""
    if reftable.is_used(common_dir):
        return [f"{common_dir}/{reftable.TABLES}"]
    refs = f"{common_dir}/refs"
    folders = [f"{refs}/heads/gitmem", f"{refs}/gitmem"]
    with suppress(OSError):
        folders += (f"{refs}/remotes/{name}/gitmem" for name in os.listdir(f"{refs}/remotes"))
    walks = (each for folder in folders for each in os.walk(folder))
    files = [f"{folder}/{name}" for folder, _, names in walks for name in names]
    return [f"{common_dir}/packed-refs", *sorted(files)]


def has_remote_branch_moved(common_dir: str, since: float) -> bool:
    """Return whether a remote-tracking branch of the code has moved since that time."""
    if reftable.is_used(common_dir):
        latest = reftable.log(common_dir, "%gd", "-1", "--exclude=*/gitmem/*", "--remotes")
        return any(int(row.rpartition("@{")[2][:-1]) >= int(since) for row in latest)
    for folder, inner, _ in os.walk(f"{common_dir}/refs/remotes"):
        inner[:] = (name for name in inner if name != "gitmem")
        with suppress(OSError):
            if os.stat(folder).st_mtime >= since:
                return True
    return False
