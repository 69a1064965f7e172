"""Bringing back the writes that a commit by hand undid without its author's meaning to.

`git switch gitmem/main` reads the branch, fills the index, and only then moves HEAD. A write in
between sees no checkout, and the index lacks it, so the next commit there takes it out again.
"""

import sys
from itertools import pairwise
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import history
from gitmem.git.dirs import BRANCH, BRANCH_REF
from gitmem.git.program import NO_HOOKS
from gitmem.git.repo import Repo
from gitmem.store.tree_merge import TreeMerge

_LONGEST_SWITCH = 60  # seconds
_MESSAGE = "Keep what gitmem wrote during the checkout\n"


def after_commit() -> None:
    """Mend the commit just made on gitmem/main, if it needs it. The git hooks call this by name."""
    try:
        if _mend(Repo(Path())):
            print(
                f"gitmem: A write came while git was switching to {BRANCH}, and this commit "
                "undid it. One more commit has brought it back.",
                file=sys.stderr,
            )
    except GitmemError as error:
        print(f"gitmem: See whether this commit undid a write. {error.cause}", file=sys.stderr)


def _mend(repo: Repo) -> bool:
    """Return whether a commit was added. gitmem writes nothing meanwhile: it is checked out."""
    objects, head = repo.objects, repo.location.head()[1]
    if not (seen := _commit_that_git_read(repo, head)):
        return False
    tree = objects.tree_of(head)
    as_meant = objects.scratch_commit(tree, [seen[0]])
    tree = objects.write_tree(tree, TreeMerge(repo).changes(as_meant, seen[1]))
    config = repo.config()
    sign = config.flag("commit.gpgsign")
    mended = objects.write_commit(tree, [head], _MESSAGE, config.identity(), sign=sign)
    repo.git.using(*NO_HOOKS).output("merge", "--ff-only", "--quiet", mended)
    return True


def _commit_that_git_read(repo: Repo, head: str) -> tuple[str, str] | None:
    """Return that commit and the last write after it, if `head` drops all the files added since."""
    moves = history.moves_of(repo.git, "HEAD")
    arrival = next((move for move in moves if not move.reason.startswith("commit")), None)
    if not arrival or not arrival.reason.startswith("checkout:"):
        return None
    objects = repo.objects
    trees = objects.tree_of(objects.parents(head)[0]), objects.tree_of(head)
    dropped = {path for path, _, new in objects.diff(*trees) if not new}
    moves = history.moves_of(repo.git, BRANCH_REF)
    late = [
        (move.commit, earlier.commit)
        for move, earlier in pairwise(moves)
        if move.reason.startswith("gitmem:") and move.time >= arrival.time - _LONGEST_SWITCH
    ]
    for _, start in reversed(late):
        trees = objects.tree_of(start), objects.tree_of(last := late[0][0])
        added = {path for path, old, _ in objects.diff(*trees) if not old}
        if added and added <= dropped:
            return start, last
    return None
