"""A change as the checks see it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gitmem.errors import GitmemError
from gitmem.git.entry import Entry
from gitmem.history.changes import read_shape
from gitmem.index.follow import read_manifest
from gitmem.memory.citations import Citations
from gitmem.records.kinds import MAX_RECORD_BYTES
from gitmem.records.manifest import Manifest
from gitmem.records.schema import Shape
from gitmem.review.branches import fork_of, merged
from gitmem.review.finding import Finding
from gitmem.review.merged_index import MergedIndex, is_near
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.stored_text import decode_stored


@dataclass
class ChangedFile:
    """One file that a changeset adds, changes or removes."""

    store: Store
    path: str
    old: Entry | None
    new: Entry | None

    @cached_property
    def size(self) -> int:
        return self.store.repo.objects.size(self.new.id) if self.new and self.new.is_file else 0

    @cached_property
    def data(self) -> bytes:
        return self._read(self.new)

    @cached_property
    def old_data(self) -> bytes:
        return self._read(self.old)

    @cached_property
    def rows(self) -> list[str]:
        return _rows_of(self.data)

    @cached_property
    def added(self) -> list[tuple[int, str]]:
        """The lines that the old version did not have, with their numbers."""
        had = set(_rows_of(self.old_data))
        return [(number, row) for number, row in enumerate(self.rows, 1) if row not in had]

    @cached_property
    def before(self) -> Shape | None:
        return self._shape(self.old)

    @cached_property
    def after(self) -> Shape | None:
        return self._shape(self.new)

    def line_with(self, *words: str) -> int:
        """Return the number of the first line with one of these words, trying each in turn.

        It is 1 if the file has none of them.
        """
        hits = (n for word in words for n, row in enumerate(self.rows, 1) if word and word in row)
        return next(hits, 1)

    def error(self, rule: str, line: int, message: str) -> Finding:
        return Finding("error", rule, self.path, line, message)

    def warning(self, rule: str, line: int, message: str) -> Finding:
        return Finding("warning", rule, self.path, line, message)

    def _read(self, entry: Entry | None) -> bytes:
        objects = self.store.repo.objects
        is_readable = entry and entry.is_file and objects.size(entry.id) <= MAX_RECORD_BYTES
        return objects.read(entry.id) if entry and is_readable else b""

    def _shape(self, entry: Entry | None) -> Shape | None:
        try:
            return read_shape(self.store.repo.objects, self.path, entry)
        except GitmemError:  # a newer format
            return None


def _rows_of(data: bytes) -> list[str]:
    return re.split(r"\r\n?|\n", decode_stored(data))


class Changeset:
    """What `head` would change if it were merged into `base`.

    Without `citations` there is no code to check against. A draft has no events yet.
    """

    def __init__(
        self,
        store: Store,
        base: str,
        head: str,
        citations: Citations | None,
        *,
        is_draft: bool = False,
    ) -> None:
        self.store, self.base, self.head = store, base, head
        self.citations, self.is_draft = citations, is_draft

    @cached_property
    def files(self) -> list[ChangedFile]:
        """The files that differ from the last commit in common, as a forge shows them."""
        objects = self.store.repo.objects
        start = fork_of(self.store, self.base, self.head)
        differing = objects.diff(objects.tree_of(start), objects.tree_of(self.head))
        return [ChangedFile(self.store, *each) for each in sorted(differing)]

    def present(self) -> Iterator[ChangedFile]:
        """Yield the files that are added or changed."""
        return (file for file in self.files if file.new)

    @cached_property
    def policy(self) -> Manifest:
        """The base's settings, so that a change cannot loosen the rules that judge it."""
        return read_manifest(self.store.repo.objects, self.base)

    @cached_property
    def commit(self) -> str:
        """The commit that merging the change would give."""
        return merged(self.store, self.base, self.head)

    @cached_property
    def result(self) -> Store | None:
        """The store after the merge, or None if its gitmem.yaml would be unreadable.

        The `schema` check reports that.
        """
        try:
            found = self.store.at(self.commit, times.now())
            if is_near(self.store, self.commit):
                found = found.through(MergedIndex(self.store, self.commit))
            found.require_readable()
        except GitmemError:
            return None
        return found
