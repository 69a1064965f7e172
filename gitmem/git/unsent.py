"""Listing and reading the objects that a push would send, without holding them all in memory.

It goes by what git stores. Attributes, diff drivers and replacement refs change nothing here.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from gitmem.errors import GitError
from gitmem.git.entry import SUBMODULE
from gitmem.git.program import line_joined, quoted, revision_range
from gitmem.git.repo import Repo

PIECE_BYTES = 1024 * 1024


class File(NamedTuple):
    """One version of a file in a commit."""

    path: str
    blob: str  # empty for a submodule, which has only its path


@dataclass
class NewCommit:
    """A commit that a push would send, with the files that it changes."""

    id: str
    parents: list[str]
    written: list[File] = field(default_factory=list)  # those that no parent has
    replaced: list[File] = field(default_factory=list)  # the parents' versions of what changed


class Content(NamedTuple):
    """An object's size, and its bytes as a stream."""

    size: int
    pieces: Iterator[bytes]  # to be read before the next object's

    def message(self) -> str:
        """Return the message, if this is a commit."""
        return b"".join(self.pieces).partition(b"\n\n")[2].decode(errors="replace")


class Unsent:
    """A view of the repository's objects, with those of private.git and any other folders."""

    def __init__(self, repo: Repo, *folders: Path) -> None:
        self._repo, self._folders = repo, folders
        self._fetching = repo.private.seen_by(repo.git, *folders).using("--no-replace-objects")
        self.git = self._fetching.using(GIT_NO_LAZY_FETCH="1")

    def commits(self, tips: Iterable[str], known: Iterable[str]) -> list[NewCommit]:
        """Return the commits in the history of `tips` and not of `known`, parents first.

        A commit of `known` that is not in this clone is passed over.
        """
        walk = ("rev-list", "--reverse", "--topo-order", "--parents", "--ignore-missing", "--stdin")
        listed = self.git.text(*walk, stdin=revision_range(tips, known))
        rows = [row.split() for row in listed.splitlines()]
        found = {row[0]: NewCommit(row[0], row[1:]) for row in rows}
        if not found:
            return []
        options = ("--stdin", "--root", "-r", "-c", "--raw", "-z", "--no-renames", "--no-abbrev")
        fields = iter(
            self._fetching.fields(
                "diff-tree", *options, "--ignore-submodules=none", stdin=line_joined([*found])
            )
        )
        for meta in fields:
            if not meta.startswith(":"):
                commit = found[meta]
                continue
            # A mode for each parent and for the commit, then as many ids, then the status.
            path, words = next(fields), meta.lstrip(":").split()[:-1]
            modes, ids = words[: len(words) // 2], words[len(words) // 2 :]
            *olds, new = (_file(path, *pair) for pair in zip(modes, ids, strict=True))
            commit.replaced += filter(None, olds)
            if new:
                commit.written.append(new)
        return [*found.values()]

    def read(self, ids: Sequence[str], *, fetch: bool = True) -> Iterator[Content]:
        """Yield each object's content, in order. It is empty for one that is not to be had.

        With `fetch`, a partial clone gets what it lacks, as a push would.
        """
        git = self._fetching if fetch else self.git
        git = git.using("-c", f"core.bigFileThreshold={PIECE_BYTES}")
        wanted = line_joined([name for name in ids if name])
        with git.streaming("cat-file", "--batch", stdin=wanted) as stream:
            for name in ids:
                header = stream.readline().split() if name else []
                if name and not header and fetch:
                    raise _unreadable(name)
                if len(header) != 3 or not header[2].isdigit():  # "NAME missing"
                    yield Content(0, iter(()))
                    continue
                pieces = _pieces(stream, int(header[2]), name)
                yield Content(int(header[2]), pieces)
                for _ in pieces:  # what the caller did not want
                    pass
                stream.read(1)

    def history(self, tips: Iterable[str]) -> Iterator[str]:
        """Yield the id of every object that these commits lead to, the newest first."""
        walk = ("rev-list", "--objects", "--no-object-names", "--missing=print", "--ignore-missing")
        with self.git.streaming(*walk, "--stdin", stdin=line_joined([*tips])) as stream:
            for row in stream:
                yield row.strip(b"?\n").decode()

    def present(self, ids: Iterable[str]) -> set[str]:
        """Return those of the commits that are in this clone."""
        walk = ("rev-list", "--no-walk=unsorted", "--ignore-missing", "--stdin")
        return set(self.git.text(*walk, stdin=line_joined([*ids])).split())

    def blob_at(self, commit: str, path: str) -> str | None:
        return self.git.maybe("rev-parse", "-q", "--verify", f"{commit}:{path}")

    @contextmanager
    def bundle(self, blob: str) -> Iterator[tuple["Unsent", list[NewCommit]]]:
        """Yield a view that can read the git bundle in that blob, and the bundle's commits."""
        with self._repo.private.scratch_folder() as scratch:
            (scratch / "pack").mkdir()
            file = scratch / "bundle"
            view = Unsent(self._repo, *self._folders, scratch)
            with file.open("wb") as opened:
                for content in self.read([blob]):
                    opened.writelines(content.pieces)
            tips, bases = _bundle_ends(file)
            code = quoted(self._repo.location.common_dir / "objects")
            unpacking = self._repo.git.using(
                GIT_OBJECT_DIRECTORY=str(scratch), GIT_ALTERNATE_OBJECT_DIRECTORIES=code
            )
            if unpacking.maybe("bundle", "unbundle", str(file)) is None:
                raise UnreadableBundleError("Its commits build on some that this clone lacks.")
            yield view, view.commits(tips, bases)


class UnreadableBundleError(GitError):
    """A snapshot's commits cannot be looked into."""


def _file(path: str, mode: str, object_id: str) -> File | None:
    if not int(mode, 8):
        return None
    return File(path, "" if int(mode, 8) == SUBMODULE else object_id)


def _pieces(stream: IO[bytes], size: int, name: str) -> Iterator[bytes]:
    while size:
        if not (piece := stream.read(min(size, PIECE_BYTES))):
            raise _unreadable(name)
        size -= len(piece)
        yield piece


def _unreadable(name: str) -> GitError:
    return GitError(f"Could not read the git object {name}, so it was not sent.", "Run `git fsck`.")


def _bundle_ends(file: Path) -> tuple[list[str], list[str]]:
    """Return the commits that a bundle leads to, and those that it builds on."""
    tips, bases = [], []
    with file.open("rb") as opened:
        for row in iter(lambda: os.fsdecode(opened.readline(PIECE_BYTES)).strip(), ""):
            if row.startswith("-"):
                bases.append(row[1:].partition(" ")[0])
            elif not row.startswith(("#", "@")):
                tips.append(row.partition(" ")[0])
    return tips, bases
