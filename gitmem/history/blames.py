"""`git blame`, kept in memory until something that it reads changes.

It walks the whole history, and an open page of the viewer is built again at each write.
"""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path

from gitmem.git import history
from gitmem.git.repo import Repo
from gitmem.local.ledger import stamp_of

Blamed = Mapping[int, tuple[str, str]]

_MOST = 20
_KEPT: dict[object, Blamed] = {}


def blame(repo: Repo, path: str, first: int, last: int) -> Blamed:
    """Return the commit that last changed each of these lines, and the file's path in that."""
    state = _state(repo, path)
    key = repo.location.git_dir, path, first, last, state
    if (found := _KEPT.get(key)) is None:
        found = history.blame(repo.git, path, first, last)
        if len(_KEPT) >= _MOST:
            _KEPT.clear()
        if _state(repo, path) == state:
            _KEPT[key] = found
    return found


def _state(repo: Repo, path: str) -> tuple[object, ...]:
    """Return a value that changes with the file, with its history and with the commits to skip."""
    place, root = repo.location, repo.require_worktree()
    skipping = repo.git.maybe("config", "--path", "--get-all", "blame.ignoreRevsFile") or ""
    files = (
        *(root / name for name in (path, *skipping.splitlines())),
        *(place.common_dir / name for name in ("shallow", "info/grafts")),
        place.git_dir / "MERGE_HEAD",
    )
    replaced = history.list_refs(repo.git, "refs/replace").items()
    staged = stamp_of(str(place.git_dir / "index"))  # a rename is followed once it is staged
    return place.head()[1], staged, *replaced, *map(_hash_of, files)


def _hash_of(file: Path) -> str:
    with suppress(OSError), file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()
    return ""
