"""Listing what a branch holds, in a clone that may lack some of it."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmem.git.program import Git, line_joined


class BranchFile(NamedTuple):
    """A file in a commit, without its content."""

    blob: str
    size: int | None  # None if this clone lacks the blob


def tips_named(git: Git, branch: str) -> list[str]:
    """Return the commits of the local branch and of each remote's branch of that name."""
    patterns = f"refs/heads/{branch}", f"refs/remotes/**/{branch}"
    return [*dict.fromkeys(git.text("for-each-ref", "--format=%(objectname)", *patterns).split())]


def blobs_in(git: Git, commit: str) -> dict[str, str]:
    """Return the blob of each file in a commit, by its path."""
    rows = (row.partition("\t") for row in git.fields("ls-tree", "-r", "-z", "--full-tree", commit))
    return {path: about.split()[2] for about, _, path in rows if about.startswith("100")}


def files_in(git: Git, commit: str) -> dict[str, BranchFile]:
    """Return each file in a commit, by its path. A partial clone fetches nothing for this."""
    blobs = blobs_in(git, commit)
    listed = git.text("rev-list", "--objects", "--missing=print", f"{commit}^{{tree}}")
    missing = {row[1:] for row in listed.split("\n") if row.startswith("?")}
    form = "--batch-check=%(objectname) %(objectsize)"
    rows = git.text("cat-file", form, stdin=line_joined([*{*blobs.values()} - missing]))
    sizes = {name: int(size) for name, size in map(str.split, rows.splitlines()) if size.isdigit()}
    return {path: BranchFile(blob, sizes.get(blob)) for path, blob in blobs.items()}


def mapped_people(git: Git, people: Iterable[str]) -> dict[str, str]:
    """Return each `Name <address>` as the repository's .mailmap spells it."""
    given = [*dict.fromkeys(people)]
    result = git.attempt("check-mailmap", "--stdin", stdin=line_joined(given))
    mapped = result.stdout.decode(errors="replace").split("\n")[:-1]
    return dict(zip(given, mapped if len(mapped) == len(given) else given, strict=True))
