"""The places in the code that a memory names."""

import os
import re
from pathlib import Path

from gitmem.errors import InvalidError
from gitmem.git.repo import Repo


def checked_citation(repo: Repo, place: str) -> str:
    """`PATH` or `PATH:A-B` from the repository's root, once the file and lines are seen to exist.

    A relative path is tried from the current folder first.
    """
    root = repo.require_worktree()
    span = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", place)
    name = span[1] if span else place
    candidates = (Path(os.path.normpath(folder / name)) for folder in (Path.cwd(), root))
    paths = (path.parent.resolve() / path.name for path in candidates)
    file = next((path for path in paths if path.is_relative_to(root) and path.is_file()), None)
    if not file:
        raise InvalidError(f"{name} is not a file in {root}.", "Cite PATH or PATH:FIRST-LAST.")
    relative = file.relative_to(root).as_posix()
    if not span:
        return relative
    first, last = int(span[2]), int(span[3] or span[2])
    length = len(file.read_bytes().splitlines())
    if not 1 <= first <= last <= length:
        raise InvalidError(f"{relative} has no lines {first}-{last}.", f"It has {length} lines.")
    return f"{relative}:{first}-{last}"
