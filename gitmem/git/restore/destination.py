"""Choosing the commit and branch on which a snapshot's work continues."""

from dataclasses import field, replace

from gitmem.errors import GitError
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.remote import DEFAULT_TIMEOUT
from gitmem.git.remotes import code_remote
from gitmem.git.repo import Repo
from gitmem.git.snapshot import RefMoves, Snapshot

_BRANCHES = "refs/heads/"
_DETACHED = "refs/gitmem-detached-"  # directly under refs/, so that no push carries it


@frozen
class Destination:
    """Where HEAD is to be after a restore."""

    branch: str  # empty for a detached HEAD
    commit: str
    note: str = ""
    refs: RefMoves = field(default_factory=dict)  # what must move for HEAD to get there
    stashes: dict[str, str] = field(default_factory=dict)  # entries to add: messages by commit


def choose_destination(
    repo: Repo, snapshot: Snapshot, known_as: list[str], name: str
) -> Destination | None:
    """Return where HEAD must go for the snapshot's work to continue.

    It is None if the snapshot's commit is neither here nor on the code's remote. `known_as` holds
    the commits that the snapshot's own became through rebases and squashes. A branch moves only
    forwards, unless the snapshot undoes the restore that moved it.
    """
    goal = _undoing(repo, snapshot) or _continuing(repo, snapshot, known_as, name)
    if not goal:
        return None
    ref = _BRANCHES + goal.branch
    if goal.branch and ref not in goal.refs and _tip(repo, ref) != goal.commit:
        goal = replace(goal, refs=goal.refs | {ref: (_tip(repo, ref), goal.commit)})
    return _keeping_detached_commits(repo, goal)


def obtain(repo: Repo, snapshot: Snapshot) -> bool:
    """Get the snapshot's commit from its bundle, or from the code's remote."""
    git, remote = repo.git, code_remote(repo.config())

    def arrived() -> bool:
        if snapshot.bundle and not repo.objects.has(snapshot.commit):
            with repo.private.scratch_folder() as scratch:
                (scratch / "bundle").write_bytes(snapshot.bundle)
                git.maybe("bundle", "unbundle", str(scratch / "bundle"))
        return repo.objects.has(snapshot.commit)

    # A single-branch clone's plain fetch does not cover the snapshot's branch.
    for refspec in ([], [_BRANCHES + _branch_of(repo, snapshot)]) if remote else ():
        if arrived():
            return True
        git.attempt(
            "fetch", "-q", "--no-write-fetch-head", "--", remote, *refspec, timeout=DEFAULT_TIMEOUT
        )
    if arrived():
        return True
    if snapshot.bundle:
        raise GitError(
            "The handed-off commits build on commits that this clone does not have.",
            "Run `git fetch` (`--unshallow` in a shallow clone) and retry. Nothing was changed.",
        )
    return False


def _undoing(repo: Repo, snapshot: Snapshot) -> Destination | None:
    """Return where HEAD was before the restore that this snapshot undoes, if it undoes one.

    A ref that has moved again since is left alone.
    """
    branch, commit = snapshot.branch, snapshot.commit
    if snapshot.refs is None or (commit and not repo.objects.has(commit)):
        return None
    refs = {
        ref: (new, old)
        for ref, (old, new) in snapshot.refs.items()
        if _tip(repo, ref) == new
        and not is_checked_out_elsewhere(repo, ref)
        and (not old or repo.objects.has(old))
    }
    if not branch:
        return Destination("", commit, refs=refs)
    ref = _BRANCHES + branch
    tip = refs[ref][1] if ref in refs else _tip(repo, ref)
    if is_checked_out_elsewhere(repo, ref):
        return None
    if tip == commit or history.is_ancestor(repo.git, commit, tip):
        return Destination(branch, tip, refs=refs)
    return None


def _continuing(
    repo: Repo, snapshot: Snapshot, known_as: list[str], name: str
) -> Destination | None:
    """Return a place that has the snapshot's commit, without moving any branch backwards."""
    git = repo.git
    here, head = repo.location.head()
    base, branch = snapshot.commit, _branch_of(repo, snapshot)

    def contains(tip: str) -> bool:
        return any(history.is_ancestor(git, commit, tip) for commit in (base, *known_as))

    if not base or contains(head):
        is_new = branch and head == base and not _tip(repo, _BRANCHES + branch)
        return Destination(branch if is_new else here, head)
    if not obtain(repo, snapshot):
        return None
    if not branch:
        return Destination("", base)
    for candidate in (branch, f"{branch}-{name}"):
        tip = _tip(repo, _BRANCHES + candidate)
        if is_checked_out_elsewhere(repo, _BRANCHES + candidate):
            continue
        note = "" if candidate == branch else f"{branch} has other work here, so it was left alone."
        if tip and contains(tip):
            return Destination(candidate, tip, note)
        if not tip or history.is_ancestor(git, tip, base):
            return Destination(candidate, base, note)
    return Destination("", base, f"{branch} has other work here, so HEAD was detached.")


def _keeping_detached_commits(repo: Repo, goal: Destination) -> Destination:
    """Give a detached HEAD's commits a ref, if leaving it would leave them on none."""
    here, head = repo.location.head()
    if here or head == goal.commit:
        return goal
    lasting = (_BRANCHES, "refs/tags/", "refs/remotes/", _DETACHED)
    holders = history.list_refs(repo.git, f"--contains={head}", *lasting)
    if holders.keys() - goal.refs.keys():
        return goal
    if goal.branch and history.is_ancestor(repo.git, head, goal.commit):
        return goal
    ref = _DETACHED + head[:10]
    note = f"{goal.note} The commits of your detached HEAD are kept on {ref}."
    return replace(goal, note=note.strip(), refs=goal.refs | {ref: (_tip(repo, ref), head)})


def _branch_of(repo: Repo, snapshot: Snapshot) -> str:
    """Return the snapshot's branch, or "" unless the code's branches may have that name."""
    branch = snapshot.branch
    if branch.startswith(("-", "gitmem/")):
        return ""
    return branch if repo.git.maybe("check-ref-format", "--branch", branch) == branch else ""


def _tip(repo: Repo, ref: str) -> str:
    return repo.location.read_ref(ref) or ""


def is_checked_out_elsewhere(repo: Repo, ref: str) -> bool:
    return ref != _BRANCHES + repo.location.head()[0] and bool(repo.location.checkout_of(ref))
