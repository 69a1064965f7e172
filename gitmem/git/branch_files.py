"""Listing what refs hold, in a clone that may lack some of it."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmem.git.program import Git, line_joined


class BranchFile(NamedTuple):
    """A file in a commit, without its content."""

    blob: str
    size: int | None  # None if this clone lacks the blob


class Tip(NamedTuple):
    """A ref, with what it points at."""

    ref: str
    id: str
    tree: str


def tips_matching(git: Git, *patterns: str) -> list[Tip]:
    """Return the refs that match, and point at a commit or a tree."""
    form = "--format=%(objecttype) %(refname) %(objectname) %(tree)"
    rows = map(str.split, git.text("for-each-ref", form, *patterns).splitlines())
    return [Tip(row[1], row[2], row[-1]) for row in rows if row[0] in ("commit", "tree")]


def files_in(git: Git, trees: Iterable[str]) -> dict[str, dict[str, BranchFile]]:
    """Return the files of each tree, by their paths. A partial clone fetches no blob for this."""
    blobs: dict[str, dict[str, str]] = {tree: {} for tree in trees}
    empty = git.text("hash-object", "-t", "tree", "--stdin")
    pairs = line_joined([f"{empty} {tree}" for tree in blobs])
    fields = git.fields("diff-tree", "--stdin", "-r", "-z", "--no-renames", stdin=pairs)
    tree = ""
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        headers, _, change = about.rpartition("\n")  # each pair is repeated before its files
        tree = headers.rpartition(" ")[2] or tree
        _, mode, _, blob, _ = change.split()
        if mode.startswith("100"):
            blobs[tree][path] = blob
    sizes = _sizes(git, blobs)
    return {
        tree: {path: BranchFile(blob, sizes.get(blob)) for path, blob in files.items()}
        for tree, files in blobs.items()
    }


def _sizes(git: Git, trees: Iterable[str]) -> dict[str, int]:
    """Return the size of each object in these trees that this clone has."""
    walk = ("rev-list", "--objects", "--no-object-names", "--missing=print", "--stdin")
    listed = git.text(*walk, stdin=line_joined([*trees])).split()
    present = line_joined([name for name in listed if not name.startswith("?")])
    rows = git.text("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=present)
    return {name: int(size) for name, size in map(str.split, rows.splitlines()) if size.isdigit()}


def mapped_people(git: Git, people: Iterable[str]) -> dict[str, str]:
    """Return each `Name <address>` as the repository's .mailmap spells it."""
    given = [*dict.fromkeys(people)]
    result = git.attempt("check-mailmap", "--stdin", stdin=line_joined(given))
    mapped = result.stdout.decode(errors="replace").split("\n")[:-1]
    return dict(zip(given, mapped if len(mapped) == len(given) else given, strict=True))
