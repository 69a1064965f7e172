"""A year of commits, to a tree that has the real files once for each of its parts."""

import random
from collections import defaultdict
from typing import NamedTuple

from tests.benchmarks.speed.stores import fast_import, sized
from tests.benchmarks.year.retelling import tellings

YEAR = 365 * 86400
CLONES = 20
_MOST_CHANGED = 10  # files in a commit


class Commit(NamedTuple):
    id: str
    at: int  # seconds since 1970
    clone: int
    message: str
    paths: list


def identity(clone):
    return f"clone-{clone} <clone-{clone}@example.com>"


class Code:
    """The project's files and commits. A commit has a real one's message and paths."""

    def __init__(self, material, retell, files, commits, start):
        self._retell, self._dice = retell, random.Random(files)
        self._texts = {
            f"part{telling}/{path}": (material.files[path], telling)
            for path, telling in tellings([*material.files], files)
        }
        self._parts = -(-files // len(material.files))
        self.paths = [*self._texts]
        self.commits = [Commit("", start, 0, "Add the code", self.paths)]
        for (message, paths), telling in tellings(material.commits, commits - 1):
            here = [p for path in paths if (p := self.place(path, telling)) in self._texts]
            at = start + YEAR * len(self.commits) // commits
            changed = here[:_MOST_CHANGED] or [self._dice.choice(self.paths)]
            clone = self._dice.randrange(CLONES)
            self.commits.append(Commit("", at, clone, retell(message, telling), changed))

    def place(self, path, telling):
        """Return where a real path is, in the part that this telling is about."""
        return path if path.startswith(("/", "~", ".")) else f"part{telling % self._parts}/{path}"

    def write(self, bench):
        """Make the commits on `main`, and check the last one out."""
        fast_import(bench.repo, self._stream())
        bench.run("git", "reset", "--quiet", "--hard")
        ids = bench.run("git", "rev-list", "--reverse", "main").split()
        self.commits = [
            each._replace(id=name) for each, name in zip(self.commits, ids, strict=True)
        ]

    def _stream(self):
        versions = defaultdict(int)
        for commit in self.commits:
            for path in commit.paths:
                versions[path] += 1
        # A file's versions go in one after another, so that each is stored as a difference.
        marks, mark = {}, 1
        for path, count in versions.items():
            marks[path] = mark
            lines = self._retell(*self._texts[path]).encode().splitlines(keepends=True)
            for _ in range(count):
                yield b"blob\nmark :%d\n%b" % (mark, sized(b"".join(lines)))
                line = b"%b %d\n" % (self._dice.choice(lines).rstrip(), mark)
                lines.insert(self._dice.randrange(len(lines)), line)
                mark += 1
        for commit in self.commits:
            who = identity(commit.clone).encode()
            yield b"commit refs/heads/main\ncommitter %b %d +0000\n" % (who, commit.at)
            yield sized(f"{commit.message}\n".encode())
            for path in commit.paths:
                yield b"M 644 :%d %b\n" % (marks[path], path.encode())
                marks[path] += 1
