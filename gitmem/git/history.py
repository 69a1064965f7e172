"""Questions about commits and their ancestry."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.git import ids
from gitmem.git.program import Git, line_joined, revision_range

if TYPE_CHECKING:
    from gitmem.git.objects import Objects

# The user's settings must not change what is parsed or hashed here.
_PLAIN = ("--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
_BARE_PATCH = ("-p", "-U0", "--no-renames", "--full-index")
_MOST_COMPARED = 32 * 1024 * 1024  # bytes, of both versions of all the changed files
_EMPTY_BLOBS = {ids.blob_id(b"", id_format) for id_format in ids.DIGITS}
_MOST_ANSWERS = 200
_LONGEST_ANSWER = 20_000  # bytes
_ANSWERS: dict[object, bytes] = {}
LAST_SECOND = 253_402_300_799  # of the year 9999; git takes later dates, and Python does not


@frozen
class Commit:
    """A commit as `git log` reports it."""

    id: str
    parents: tuple[str, ...]
    time: int
    author: str
    subject: str
    message: str
    committer: str

    def trailer(self, key: str) -> str:
        """Return the first value of this trailer, or ""."""
        return next(iter(self.trailers(key)), "")

    def trailers(self, key: str) -> list[str]:
        """Return every value of this trailer.

        They are read from anywhere below the subject, since a squash indents and buries them.
        """
        rows = (row.strip() for row in self.message.split("\n")[1:])
        return [row.partition(":")[2].strip() for row in rows if row.startswith(f"{key}:")]


@frozen
class Blob:
    """A version of a file, without its content."""

    id: str
    size: int
    path: str  # one of those at which it is found


@frozen
class Move:
    """An entry of a reflog."""

    commit: str
    time: int
    reason: str


def moves_of(git: Git, ref: str) -> list[Move]:
    """Return the ref's last thousand moves, newest first."""
    form = ("--date=unix", "--format=%H %gd %gs", "--max-count=1000")
    listing = git.text("log", "--walk-reflogs", *_PLAIN, *form, ref, "--")
    rows = re.findall(r"(?m)^(\w+) \S*@\{(\d+)\} (.*)", listing)
    return [Move(commit, int(time), reason) for commit, time, reason in rows]


def log(git: Git, *args: str, stdin: bytes = b"") -> list[Commit]:
    """Return the commits that `git log` lists with these arguments."""
    form = "--format=%H%x00%P%x00%ct%x00%an <%ae>%x00%s%x00%B%x00%cn <%ce>"
    output = git.output("log", "-z", form, *_PLAIN, *args, stdin=stdin)
    fields = output.decode(errors="replace").split("\0")
    rows = (fields[start : start + 7] for start in range(0, len(fields) - 6, 7))
    return [
        Commit(r[0], tuple(r[1].split()), min(int(r[2] or 0), LAST_SECOND), *r[3:]) for r in rows
    ]


def list_refs(git: Git, *patterns: str) -> dict[str, str]:
    """Return the object id of each ref that matches, by the ref's full name."""
    rows = git.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns).split("\n")
    return dict(row.split(" ") for row in rows if row)


def blame(git: Git, path: str, first: int, last: int) -> dict[int, tuple[str, str]]:
    """Return the commit that last changed each of these lines on disk, and the file's path in it.

    An uncommitted line is left out.
    """
    git = git.using("-c", "core.quotePath=false")
    options = ("--incremental", "-w", "-M", "--no-textconv", f"-L{first},{last}")
    if (output := git.maybe("blame", *options, "--", path)) is None:
        if git.maybe("rev-parse", "--verify", "-q", f"HEAD:{path}") is None:
            return {}
        # Git gives up if the file that blame.ignoreRevsFile names is missing.
        output = git.text("blame", "--no-ignore-revs-file", *options, "--", path)
    entry = rf"(?ms)^({ids.FULL_ID}) [0-9]+ ([0-9]+) ([0-9]+)$.*?^filename ([^\n]*)"
    return {
        number: (commit, name)
        for commit, start, size, name in re.findall(entry, output)
        for number in range(int(start), int(start) + int(size))
        if commit.strip("0")
    }


def full_id(git: Git, revision: str) -> str | None:
    """Return the id of the commit that a revision names, or None."""
    return git.maybe("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")


def resolve(git: Git, revision: str) -> str:
    """Return the id of the commit that a revision names, or raise NotFoundError."""
    found = full_id(git, revision)
    if not found:
        raise NotFoundError(f"{revision!r} is not a commit here.", "Check it, or `git fetch`.")
    return found


def ends_of(git: Git, revisions: str) -> tuple[str, str | None]:
    """Return the two commits that `git diff` would compare. None stands for the working tree."""
    start, dots, end = revisions.partition("..." if "..." in revisions else "..")
    if not dots:
        return resolve(git, revisions), None
    start, end = resolve(git, start or "HEAD"), resolve(git, end or "HEAD")
    if dots == "..":
        return start, end
    if not (bases := merge_bases(git, start, [end])):
        raise NotFoundError(
            f"The ends of {revisions} have no commit in common here.",
            "In a shallow clone, fetch more history, or use two dots.",
        )
    return bases[0], end


def is_ancestor(git: Git, old: str, new: str) -> bool:
    """Return whether `new` contains `old`. It is False if either is not here."""
    return bool(old and new) and git.maybe("merge-base", "--is-ancestor", old, new) is not None


def merge_bases(git: Git, one: str, others: list[str]) -> list[str]:
    """Return every best common ancestor of `one` and an imagined merge of `others`."""
    return sorted((git.maybe("merge-base", "--all", one, *others) or "").split())


def count(git: Git, *revisions: str) -> int:
    return int(git.text("rev-list", "--count", *revisions, "--"))


def first_versions(git: Git, commits: list[str]) -> dict[str, str]:
    """Return the blob with which each path was first added, in the history of `commits`."""
    added = git.output(
        *("diff-tree", "--stdin", "--root", "-r", "-z", "--no-commit-id", "--no-renames"),
        "--diff-filter=A",
        stdin=git.output("rev-list", "--topo-order", "--no-merges", *commits, "--"),
    )
    return dict(_raw_changes(os.fsdecode(added).split("\0")[:-1]))  # the oldest comes last


def changed_blobs(git: Git, commit: Commit) -> dict[str, str]:
    """Return the new blob of each path that a commit changed, with all zeros for a deletion."""
    ends = (*commit.parents[:1], commit.id)
    options = ("--root", "-r", "-z", "--no-commit-id", "--no-renames")
    changes = _once(git, ("changes", *ends), lambda: git.output("diff-tree", *options, *ends))
    return dict(_raw_changes(os.fsdecode(changes).split("\0")[:-1]))


def is_distinctive(blob: str) -> bool:
    """Return whether two commits that leave this blob at one path are likely the same work."""
    return blob not in _EMPTY_BLOBS and bool(blob.strip("0"))


def patch_id(git: Git, objects: Objects, old: str | None, new: str) -> str:
    """Return an id for a change without its context, which survives a rebase over nearby edits.

    It is empty for a change to so much content that git would strain to compare it. So it is
    without `old`: such a change is all whole files, which their blobs identify.
    """
    if not old:
        return ""
    return _once(git, ("patch", old, new), lambda: _patch_id(git, objects, old, new)).decode()


def _patch_id(git: Git, objects: Objects, old: str, new: str) -> bytes:
    size = 0
    if objects.has(old):  # or git will say what is missing
        for _, *entries in objects.diff(objects.tree_of(old), objects.tree_of(new)):
            size += sum(objects.size(e.id) for e in entries if e and objects.has(e.id))
            if size > _MOST_COMPARED:
                return b""
    patch = git.output("diff-tree", *_BARE_PATCH, old, new)
    return git.output("patch-id", "--stable", stdin=patch).partition(b" ")[0]


def _once(git: Git, question: tuple[str, ...], ask: Callable[[], bytes]) -> bytes:
    """Return an answer about some commits, which never changes, without asking git twice."""
    key = git.folder, question
    if (answer := _ANSWERS.get(key)) is None:
        answer = ask()
        if len(_ANSWERS) >= _MOST_ANSWERS:
            _ANSWERS.clear()
        if len(answer) <= _LONGEST_ANSWER:
            _ANSWERS[key] = answer
    return answer


def new_blobs(git: Git, revisions: bytes) -> list[Blob]:
    """Return the blobs that only the commits on these lines have, newest first. None is read."""
    listing = git.output(
        "rev-list", "--objects", "--missing=allow-promisor", "--stdin", stdin=revisions
    )
    return blobs_among(git, listing)


def blobs_among(git: Git, listing: bytes) -> list[Blob]:
    """Return the blobs, with their sizes, in the output of `git rev-list --objects`."""
    form = "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)"
    rows = (row.split(" ", 3) for row in git.text("cat-file", form, stdin=listing).split("\n"))
    return [Blob(row[1], int(row[2]), row[3]) for row in rows if row[0] == "blob"]


def authors(git: Git, commits: list[str]) -> list[str]:
    """Return the authors of these commits, each name and address once."""
    options = ("--no-walk=unsorted", "--stdin", "--format=%an <%ae>", *_PLAIN)
    return [*dict.fromkeys(git.text("log", *options, stdin=line_joined(commits)).splitlines())]


def trunk(git: Git) -> str | None:
    """Return the branch that work here most likely merges into."""
    names = [f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")]
    names += ["refs/heads/main", "refs/heads/master"]
    present = git.text("for-each-ref", "--format=%(refname)", *names).split()
    return next((name for name in names if name in present), None)


def unmerged_tips(git: Git, head: str) -> list[str]:
    """Return the tips of the code's local and fetched branches that `head` lacks, newest first."""
    # gitmem's branches share no commit with the code, so git would walk the whole of both.
    refs = list_refs(git, "refs/heads", "refs/remotes")
    tips = {commit for ref, commit in refs.items() if "/gitmem/" not in ref} - {head}
    if not tips:
        return []
    walk = git.text("rev-list", "--stdin", stdin=revision_range(sorted(tips), [head]))
    return [commit for commit in walk.split() if commit in tips]


def _raw_changes(fields: list[str]) -> list[tuple[str, str]]:
    return [(path, meta.split()[3]) for meta, path in zip(fields[::2], fields[1::2], strict=True)]


def code_branches(git: Git, remote: str) -> dict[str, str]:
    """Return the tracking refs of a remote's branches, apart from gitmem's."""
    start = f"refs/remotes/{remote}/"
    refs = list_refs(git, start)
    return {ref: commit for ref, commit in refs.items() if not ref.startswith(f"{start}gitmem/")}
