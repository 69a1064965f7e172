"""Choosing the commit and branch on which a snapshot's work continues."""

from dataclasses import dataclass

from gitmem.errors import GitError
from gitmem.git import history
from gitmem.git.private import PrivateRepo
from gitmem.git.remote import DEFAULT_TIMEOUT, code_remote
from gitmem.git.repo import Repo
from gitmem.git.snapshot import Snapshot


@dataclass(frozen=True)
class Destination:
    branch: str  # empty for a detached HEAD
    commit: str
    note: str = ""


def choose_destination(
    repo: Repo, snapshot: Snapshot, known_as: list[str], name: str
) -> Destination:
    """No branch is ever moved except forwards.

    `known_as` holds the commits that the snapshot's own became through rebases and squashes.
    """
    git, (here, head) = repo.git, repo.location.head()
    base, branch = snapshot.commit, snapshot.branch
    if (
        branch.startswith(("-", "gitmem/"))
        or git.maybe("check-ref-format", "--branch", branch) != branch
    ):
        branch = ""

    def contains(tip: str | None) -> bool:
        return any(history.is_ancestor(git, commit, tip or "") for commit in (base, *known_as))

    def tip_of(branch: str) -> str | None:
        return repo.location.read_ref(f"refs/heads/{branch}") if branch else None

    if not base or contains(head):
        return Destination(branch if branch and head == base and not tip_of(branch) else here, head)
    if not _obtain(repo, snapshot, branch):
        missing = f"The snapshot's commit {base[:10]} is not available; it was applied to HEAD."
        return Destination(here, head, missing)
    if not branch:
        return Destination("", base)
    for candidate in (branch, f"{branch}-{name}"):
        tip = tip_of(candidate)
        if candidate != here and repo.location.checkout_of(f"refs/heads/{candidate}"):
            continue
        note = "" if candidate == branch else f"{branch} has other work here, so it was left alone."
        if tip and contains(tip):
            return Destination(candidate, tip, note)
        if not tip or history.is_ancestor(git, tip, base):
            return Destination(candidate, base, note)
    return Destination("", base, f"{branch} has other work here, so HEAD was detached.")


def _obtain(repo: Repo, snapshot: Snapshot, branch: str) -> bool:
    """Get the snapshot's commit from its bundle, or from the code's remote."""
    git, remote = repo.git, code_remote(repo.config())

    def arrived() -> bool:
        if snapshot.bundle and not repo.objects.has(snapshot.commit):
            with PrivateRepo(repo).scratch_folder() as scratch:
                (scratch / "bundle").write_bytes(snapshot.bundle)
                git.maybe("bundle", "unbundle", str(scratch / "bundle"))
        return repo.objects.has(snapshot.commit)

    # A single-branch clone's plain fetch does not cover the snapshot's branch.
    for refspec in ([], [f"refs/heads/{branch}"]) if remote else ():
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
