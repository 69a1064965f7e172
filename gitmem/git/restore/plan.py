"""Working out which files and index entries a restore must change. Nothing here changes them."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git.entry import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, is_forbidden
from gitmem.git.ids import format_of
from gitmem.git.program import NO_HOOKS, Git
from gitmem.git.repo import Repo
from gitmem.git.snapshot import set_index_entries
from gitmem.git.worktree import (
    FileState,
    blobs_on_disk,
    exact_on_disk,
    folded,
    read_index,
    size_on_disk,
)

_SKIP = "skip-worktree"

Stamp = tuple[int, ...] | None


@dataclass
class Plan:
    """Every change that a restore will make to the files and the index."""

    write: dict[str, FileState] = field(default_factory=dict)  # the files to put on disk
    remove: set[str] = field(default_factory=set)  # the files that go, or are replaced
    index: dict[str, FileState] = field(default_factory=dict)  # the entries that change
    submodules: set[str] = field(default_factory=set)  # new ones, which get an empty folder
    emptied: set[str] = field(default_factory=set)  # folders that go, if left empty
    # What it found, so that a change made meanwhile is noticed.
    old_index: dict[str, FileState] = field(default_factory=dict)
    old_blobs: dict[str, str] = field(default_factory=dict)  # as git would commit the files
    stamps: dict[str, Stamp] = field(default_factory=dict)

    def paths(self) -> set[str]:
        return self.write.keys() | self.remove | self.index.keys()


def make_plan(repo: Repo, commit: str, work: dict[str, FileState]) -> Plan:
    """Plan the way from the files that are here to those of `commit`, with `work` on top."""
    root = repo.require_worktree()
    plan = Plan(old_index=read_index(repo.git))
    if unmerged := [path for path, state in plan.old_index.items() if state == FileState()]:
        raise GitmemError(f"{unmerged[0]} has an unresolved conflict.", "Resolve it, then restore.")
    targets = _combined(_changes_of_switch(repo, commit, plan.old_index), work)
    _refuse_work_in_submodules(work, plan.old_index | targets)
    _plan_index(plan, targets)

    wanted = {path: state for path, state in targets.items() if state.work}
    displaced = set(_files_in_the_way(root, wanted, plan.emptied))
    plan.stamps = {path: stamp(root, path) for path in {*targets, *displaced, *plan.index}}
    plan.old_blobs = blobs_on_disk(repo.git, sorted(plan.stamps))
    has_modes = repo.config().get("core.filemode") != "false"
    # Where case is ignored, removing one of these would also remove a file that is to stay.
    leaving = {folded(path) for path in targets.keys() - wanted.keys()}
    for path, state in wanted.items():
        if is_submodule(state.work):
            plan.submodules.add(path)
        elif folded(path) in leaving or not _is_in_place(
            root, path, state, plan.old_blobs.get(path), has_modes=has_modes
        ):
            plan.write[path] = state
    kept = wanted.keys() - plan.write.keys() - plan.submodules
    plan.remove = (targets.keys() - kept | displaced) & plan.old_blobs.keys()
    plan.emptied |= {folder for path in plan.remove for folder in parents_of(path)}
    for path in plan.index:
        if path in plan.old_index and is_submodule(plan.old_index[path].staged):
            plan.emptied |= {path, *parents_of(path)}
    plan.emptied -= plan.submodules | {folder for path in wanted for folder in parents_of(path)}
    _refuse_changes_in_repositories(root, plan)
    return plan


def parents_of(path: str) -> Iterator[str]:
    """Yield the folders that lead to a path, the innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def is_submodule(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == SUBMODULE


def is_folder(root: Path, path: str) -> bool:
    """Return whether the path is a real folder, reached through no link."""
    places = (root / place for place in (path, *parents_of(path)))
    return all(place.is_dir() and not place.is_symlink() for place in places)


def stamp(root: Path, path: str) -> Stamp:
    """Return a value that changes whenever the file does, or None where there is no file."""
    if size_on_disk(root, path) is None:
        return None
    status = (root / path).lstat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _changes_of_switch(
    repo: Repo, commit: str, index: dict[str, FileState]
) -> dict[str, FileState]:
    """Return what `git switch` would change. A file that git keeps off the disk stays off it."""
    root, head = repo.require_worktree(), repo.location.head()[1]
    old, new = (repo.objects.tree_of(each) if each else None for each in (head, commit))
    targets = {path: FileState(e, e, e) for path, _, e in repo.objects.diff(old, new)}
    for path in filter(is_forbidden, targets):
        raise GitmemError(
            f"The commit {commit[:10]} has the path {path!r}, which git forbids.",
            "Nothing was changed. Ask for a new handoff.",
        )
    absent = [path for path, s in targets.items() if s.work and size_on_disk(root, path) is None]
    hidden = _outside_sparse_checkout(repo, absent)
    for path in absent:
        if path in hidden or (path in index and _SKIP in index[path].flags):
            targets[path] = replace(targets[path], work=None, flags=(_SKIP,))
    return targets


def _outside_sparse_checkout(repo: Repo, paths: list[str]) -> set[str]:
    """Return those of the paths that a sparse checkout keeps off the disk.

    git has no command that tells before 2.41, so this checks out empty files of these names.
    """
    if not paths or not repo.config().flag("core.sparsecheckout"):
        return set()
    with repo.private.scratch_folder() as scratch:
        files, index = scratch / "files", scratch / "index"
        files.mkdir()
        git = Git(files, f"--git-dir={repo.location.git_dir}", "--work-tree=.", *NO_HOOKS).using(
            *("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"),
            GIT_INDEX_FILE=str(index),
            GIT_OBJECT_DIRECTORY=str(scratch),
        )
        empty = Entry(FILE, git.text("hash-object", "-w", "--stdin"))
        set_index_entries(git, dict.fromkeys(paths, empty))
        tree = git.text("write-tree")
        index.unlink()
        git.output("read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
        return {path for path in paths if not (files / path).exists()}


def _combined(switching: dict[str, FileState], work: dict[str, FileState]) -> dict[str, FileState]:
    """Lay the work over the switch's changes.

    Where one name would be both a file and a folder, the work wins, and then the folder.
    """
    targets = switching | {path: replace(state) for path, state in work.items()}
    for side in ("staged", "work"):
        own = {path for path in work if getattr(work[path], side)}
        for path in _clashing(switching.keys() - work.keys(), own):
            setattr(targets[path], side, None)
        for path in own & {folder for each in own for folder in parents_of(each)}:
            setattr(targets[path], side, None)
    for state in targets.values():
        if not state.work:  # git notes that intent only for a file that is there
            state.intent_to_add = False
    return targets


def _clashing(paths: Iterable[str], files: Collection[str]) -> list[str]:
    """Return those of `paths` that are a folder of one of `files`, or lie under one of them."""
    folders = {folder for file in files for folder in parents_of(file)}
    return [p for p in paths if p in folders or any(folder in files for folder in parents_of(p))]


def _plan_index(plan: Plan, targets: dict[str, FileState]) -> None:
    """Fill in the index entries that change. An entry keeps its flags."""
    staged = {path for path, state in targets.items() if state.staged or state.intent_to_add}
    plan.index = {path: FileState() for path in _clashing(plan.old_index, staged)}
    for path, state in targets.items():
        old = plan.old_index.get(path, FileState())
        flags = tuple(sorted({*old.flags, *state.flags})) if path in staged else ()
        new = FileState(staged=state.staged, intent_to_add=state.intent_to_add, flags=flags)
        if new != old:
            plan.index[path] = new


def _files_in_the_way(root: Path, wanted: dict[str, FileState], folders: set[str]) -> Iterator[str]:
    """Yield the files that are where a folder must be, or in a folder where a file must be.

    Folders of that second kind are added to `folders`.
    """
    for parent in {parent for path in wanted for parent in parents_of(path)}:
        if size_on_disk(root, parent) is not None:
            yield parent
    pending = [path for path, state in wanted.items() if not is_submodule(state.work)]
    while pending:
        path = pending.pop()
        if is_folder(root, path):
            folders.add(path)
            names = [child.name for child in (root / path).iterdir()]
            if any(map(is_forbidden, names)):
                raise _in_the_way(path, "a git repository of its own")
            pending += [f"{path}/{name}" for name in names]
        elif size_on_disk(root, path) is not None:
            if path not in wanted:
                yield path
        elif is_folder(root, path.rpartition("/")[0]) and os.path.lexists(root / path):
            raise _in_the_way(path, "neither a file nor a link")


def _is_in_place(
    root: Path, path: str, state: FileState, blob: str | None, *, has_modes: bool
) -> bool:
    if state.exact:
        return exact_on_disk(root, path, format_of(state.exact.blob)) == state.exact
    if not state.work or blob != state.work.id:
        return False
    mode = (root / path).lstat().st_mode
    if stat.S_ISLNK(mode) or state.work.mode == SYMLINK:
        return stat.S_ISLNK(mode) and state.work.mode == SYMLINK
    return not has_modes or bool(mode & stat.S_IXUSR) == (state.work.mode == EXECUTABLE)


def _refuse_work_in_submodules(work: dict[str, FileState], after: dict[str, FileState]) -> None:
    submodules = {path for path, state in after.items() if is_submodule(state.base or state.staged)}
    for path in work:
        for place in (path, *parents_of(path)):
            if place in submodules:
                raise GitmemError(
                    f"The checkpoint has changes at {path}, and {place} is a submodule here.",
                    "Nothing was changed. Switch to a commit from before it became one, "
                    "then restore.",
                )


def _refuse_changes_in_repositories(root: Path, plan: Plan) -> None:
    """Raise if the plan would change a file of a nested repository.

    A file that this repository does not track, in a folder with a `.git`, is another's.
    """
    untracked = (plan.write.keys() | plan.remove) - plan.old_index.keys()
    for folder in {folder for path in untracked for folder in parents_of(path)}:
        if is_folder(root, folder) and os.path.lexists(root / folder / ".git"):
            raise _in_the_way(folder, "a git repository of its own")


def _in_the_way(path: str, what: str) -> GitmemError:
    return GitmemError(
        f"{path} is in the way, and no snapshot can hold it: it is {what}.",
        "Move it away, then restore. Nothing was changed.",
    )
