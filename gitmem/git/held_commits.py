"""The ref that keeps rewind points' commits from `git gc`, once no branch has them.

It names one empty commit, whose parents are the commits to keep.
"""

from collections.abc import Callable, Collection

from gitmem.errors import GitError
from gitmem.git.program import NO_HOOKS, revision_range
from gitmem.git.repo import Repo

REF = "refs/gitmem-rewind"  # directly under refs/, so that no push carries it
_MESSAGE = "Commits that `gitmem rewind` can bring back\n"
_WALK = ("rev-list", "--ignore-missing", "--stdin")


def hold(repo: Repo, head: str, others: Collection[str]) -> None:
    """Keep `head`, and those of `others` that no remote has. Call it under `private.writing()`."""
    held = _held(repo)
    _set(repo, _newest_unpushed(repo, {*held, *others, head} - {""}, always=head))


def keep_only(repo: Repo, wanted: Collection[str]) -> None:
    """Let go of all that these commits do not lead to."""
    if held := _held(repo):
        never_held = repo.git.text(*_WALK, stdin=revision_range(wanted, held)).split()
        _set(repo, _newest_unpushed(repo, set(wanted).difference(never_held)))


def holding(repo: Repo, is_unwanted: Callable[[bytes], bool]) -> list[str]:
    """Return the kept commits that lead to unwanted content which no branch or tag has."""
    found = []
    for commit in _held(repo):
        only_here = (commit, "--not", "--branches", "--tags", "--remotes")
        names = repo.git.output("rev-list", "--objects", "--no-object-names", *only_here)
        if names and is_unwanted(repo.git.output("cat-file", "--batch", stdin=names)):
            found.append(commit)
    return found


def release(repo: Repo, commits: Collection[str]) -> None:
    _set(repo, set(_held(repo)).difference(commits))


def _held(repo: Repo) -> list[str]:
    marker = repo.location.read_ref(REF)
    return repo.objects.parents(marker) if marker else []


def _newest_unpushed(repo: Repo, commits: set[str], always: str = "") -> set[str]:
    """Return those of the commits that no remote has and no other leads to, and `always`."""
    listing = repo.git.text(
        *_WALK, "--parents", "--not", "--remotes", stdin=revision_range(commits, [])
    )
    rows = [row.split() for row in listing.splitlines()]
    reached = {parent for row in rows for parent in row[1:]}
    return {always, *(row[0] for row in rows)} - reached - {""}


def _set(repo: Repo, commits: set[str]) -> None:
    old, objects = repo.location.read_ref(REF), repo.objects
    if commits == set(_held(repo)):
        return
    if not commits:
        repo.git.using(*NO_HOOKS).detached().output("update-ref", "-d", REF)
        return
    tree, identity = objects.write_tree(None, {}), repo.config().identity()
    new = objects.write_commit(tree, sorted(commits), _MESSAGE, identity)
    # Only a holder of the private lock moves it, so a lock file here is a killed one's.
    (repo.location.common_dir / f"{REF}.lock").unlink(missing_ok=True)
    if not objects.swap_ref(REF, old, new, ""):
        raise GitError(f"{REF} could not be moved.")
