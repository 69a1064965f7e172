"""Files that change together, from the code's latest commits."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from gitmem import system
from gitmem.errors import GitError
from gitmem.store.store import Store

_COMMITS = 500
_SWEEPING = 20  # a commit of more files than this says nothing about any two of them
_PATIENCE = 5  # seconds


def companions(store: Store, files: Sequence[str]) -> dict[str, float]:
    """Each other file, with the share of these files' commits that changed it. Once is chance."""
    touching = [commit for commit in _commits(store) if not set(files).isdisjoint(commit)]
    together = Counter(path for commit in touching for path in commit if path not in files)
    return {path: count / len(touching) for path, count in together.most_common(50) if count > 1}


def _commits(store: Store) -> list[list[str]]:
    head, file = store.repo.location.head()[1], store.index.database.folder / "changes.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        return list(json.loads(file.read_bytes())[head])
    if not head:
        return []
    options = ("--name-only", "--no-renames", "--no-merges", "--no-show-signature", "-z")
    try:
        git = store.repo.git.using(GIT_NO_LAZY_FETCH="1")
        command = ("log", f"-{_COMMITS}", "--format=%x01", *options, head, "--")
        listing = git.attempt(*command, timeout=_PATIENCE).stdout.decode(errors="replace")
    except GitError:
        listing = ""
    commits = ([path.strip("\n") for path in each.split("\0")] for each in listing.split("\x01"))
    found = [paths for each in commits if 0 < len(paths := [*filter(None, each)]) <= _SWEEPING]
    with suppress(OSError):
        system.write_durably(file, json.dumps({head: found}).encode())
    return found
