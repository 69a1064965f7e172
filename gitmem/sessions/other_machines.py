"""The paths in a transcript from another machine, which may have run Windows."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from gitmem.capture.paths import Place
from gitmem.records.trace import Change, Trace

_DRIVE = re.compile(r"(?:\\\\\?\\|/)?([A-Za-z]):(?:[\\/]|$)")
_ENOUGH_FILES = 3  # of the project's, for a folder that was only read to count as a worktree


class PlaceElsewhere(Place):
    """A folder on another machine, where the project's worktrees were at `roots`."""

    def __init__(self, root: str, cwd: str, roots: Sequence[str], *, is_windows: bool) -> None:
        super().__init__(root, cwd)
        self._folder, self._is_windows = cwd, is_windows
        self._theirs = sorted(roots, key=len, reverse=True)  # a worktree can be inside another

    def relative(self, path: str) -> str:
        path = portable(path) if self._is_windows else path
        whole = _whole(self._folder, path)
        for root in self._theirs:
            if _is_within(whole, root):
                return whole[len(root) :].lstrip("/") or "."
        return super().relative(path)


def is_from_windows(trace: Trace) -> bool:
    return any(_DRIVE.match(path) or path.startswith("\\\\") for path in (trace.cwd, *trace.paths))


def portable(path: str) -> str:
    """Return a Windows path as Git Bash spells it, such as /c/Users."""
    if drive := _DRIVE.match(path):
        path = f"/{drive[1].lower()}/{path[drive.end() :]}"
    return re.sub(r"[\\/]+", "/", path)


def with_portable_paths(trace: Trace) -> Trace:
    """Return the trace with any Windows paths as Git Bash spells them."""
    if not is_from_windows(trace):
        return trace
    return trace._replace(
        cwd=portable(trace.cwd),
        paths=tuple(map(portable, trace.paths)),
        changes=tuple(Change(portable(path), how) for path, how in trace.changes),
    )


def find_roots(
    traces: Iterable[Trace], project: Collection[str], committed: Collection[str]
) -> list[str]:
    """Return the folders in which a session's machine had the project's worktrees.

    They are told by the `project`'s files in them. `committed` has those of the session's commits.
    """
    start = ""
    paths: set[str] = set()
    edited: set[str] = set()
    for trace in map(with_portable_paths, traces):
        start = start or trace.cwd
        paths.update(_whole(trace.cwd, path) for path in trace.paths)
        edited.update(_whole(trace.cwd, change.path) for change in trace.changes)
    found: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        cuts = (slash.start() for slash in re.finditer("/", path[:4096]))
        if cut := next((cut for cut in cuts if path[cut + 1 :] in project), 0):
            found[path[:cut]].add(path[cut + 1 :])

    def is_above_start(root: str) -> bool:
        """Return whether the session began in one of the project's folders, below this one."""
        folder = f"{start[len(root) + 1 :]}/"
        return _is_within(start, root) and any(name.startswith(folder) for name in project)

    def is_worktree(root: str) -> bool:
        changed = [name for name in found[root] if f"{root}/{name}" in edited]
        if any(name.count("/") > 1 and name[0] != "." for name in changed):
            return True
        if any(name in committed for name in changed):
            return not _is_within(root, start) or any("/" in name for name in found[root])
        # Every project has a README.md, so only paths with a folder tell.
        telling = sum("/" in name for name in found[root])
        is_most = 2 * len(found[root]) > sum(_is_within(path, root) for path in paths)
        return telling >= _ENOUGH_FILES and is_most

    main = max(filter(is_above_start, found), key=lambda root: len(found[root]), default=start)
    return sorted({main, *filter(is_worktree, found)} - {""})


def _whole(folder: str, path: str) -> str:
    return path if path.startswith("~/") else posixpath.normpath(posixpath.join(folder, path))


def _is_within(path: str, folder: str) -> bool:
    """Compare without case, as Windows and macOS do."""
    folder = folder.rstrip("/")
    return f"{path}/"[: len(folder) + 1].lower() == f"{folder}/".lower()
