"""Paths as traces store them, and which of them must not be captured."""

import os
from collections.abc import Sequence

from gitmem.system import with_tilde


class Place:
    """The worktree that an agent is in, and its folder within that."""

    def __init__(self, root: str, cwd: str, spelled_root: str = "") -> None:
        """Accept paths under `root`, or under `spelled_root` if the agent names it otherwise."""
        self.root = root
        self._roots = [folder for folder in (root, spelled_root) if folder]
        self._cwd = cwd or root

    @property
    def cwd(self) -> str:
        within = self.relative(self._cwd)
        return "" if within == "." else within

    def relative(self, path: str) -> str:
        """Return the path from the worktree's root or, outside it, whole with `~` for home."""
        path = os.path.expanduser("~") + path[1:] if path.startswith("~/") else path
        whole = os.path.normpath(os.path.join(self._cwd, path.replace("\0", "")))
        return self._within(whole) or self._within(_resolved(whole)) or with_tilde(whole)

    def _within(self, path: str) -> str:
        for root in self._roots:
            depth = root.rstrip(os.sep).count(os.sep) + 1
            parts = path.split(os.sep)
            if _is_same_folder(os.sep.join(parts[:depth]), root.rstrip(os.sep)):
                return "/".join(parts[depth:]) or "."
        return ""


def is_inside(path: str) -> bool:
    """Return whether a stored path is one in the worktree."""
    return not os.path.isabs(path) and not path.startswith("~/")


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """Return whether the path matches any of the patterns.

    A pattern with no slash inside matches a name at any depth, and a folder covers its files.
    Case never counts, since on macOS any spelling opens the file, and patterns are a team's.
    """
    if not patterns:
        return False
    return _matches(path, patterns) or _matches(_folded(path), [*map(_folded, patterns)])


def _folded(path: str) -> str:
    """Return the same text for all spellings that differ in case, or in how accents are coded."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize  # as a rule, hooks are spared it

    return normalize("NFC", path.casefold())


def _is_same_folder(spelled: str, folder: str) -> bool:
    try:
        return spelled == folder or (
            _folded(spelled) == _folded(folder) and os.path.samefile(spelled, folder)
        )
    except OSError:
        return False


def _matches(path: str, patterns: Sequence[str]) -> bool:
    from fnmatch import fnmatchcase

    parts = path[:4096].split("/")[:64]
    for pattern in patterns:
        bare = pattern.removeprefix("./").removesuffix("/**").rstrip("/")
        starts = range(len(parts)) if "/" not in bare or bare.startswith("**/") else range(1)
        bare = bare if path.startswith("/") else bare.lstrip("/")
        bare = bare.removeprefix("**/")
        tails = ["/".join(parts[start:]) for start in starts]
        for form in _spellings(bare):
            if any(fnmatchcase(tail, form) or fnmatchcase(tail, f"{form}/*") for tail in tails):
                return True
    return False


def _spellings(pattern: str) -> list[str]:
    """Expand each `/**/` for fnmatch, which does not know that it may stand for no folder."""
    head, stars, rest = pattern.partition("/**/")
    if not stars:
        return [pattern]
    return [head + between + tail for tail in _spellings(rest) for between in ("/", "/*/")]


def _resolved(path: str) -> str:
    """Follow the links in a path's folders only: a link in the worktree is a file of its own."""
    if len(path) > 4096:
        return path
    try:
        return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    except (OSError, ValueError):
        return path
