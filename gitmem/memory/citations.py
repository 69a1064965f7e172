"""The places in the code that a memory names, and whether the code there still stands."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen
from gitmem.memory.code.places import Place, from_root
from gitmem.records.event import Anchor, Event
from gitmem.records.memory import Memory
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.memory.code.ahead import NewerCode
    from gitmem.memory.code.freshness import Codebase, Found

# From the best to the worst, which is the one that a memory with several citations has.
FRESHNESS = ("uncited", "fresh", "moved", "ahead", "changed", "missing")
STALE = ("changed", "missing")


@frozen
class Citation:
    """One place that a memory cites, and the state of the code there."""

    cite: str
    freshness: str  # `uncited` where there is no fingerprint to check it by
    place: str = ""  # where the code is now, as PATH or PATH:A-B
    diff: str = ""


class Citations:
    """Checks citations against one version of a project's code. Make a new one for each request.

    Without a commit, that version is the checkout with its uncommitted changes.
    """

    def __init__(self, project: Store, commit: str | None = None) -> None:
        self._project, self._repo, self._commit = project, project.repo, commit
        self._past: dict[str, Codebase] = {}

    @cached_property
    def code(self) -> Codebase:
        return self._open_code(self._commit)

    def anchor(
        self, typed: Sequence[str], *, for_personal_store: bool = False
    ) -> tuple[Anchor, ...]:
        """Fingerprint the places that a user has typed, or raise if one is not in the code."""
        found = {}
        for text in typed:
            root, place = self._repo.require_worktree(), Place.parse(text)
            paths = from_root(root, place.path) if text.isprintable() else []
            path = next(filter(self.code.source, paths), None)
            if not path:
                raise InvalidError(
                    f"{place.path!r} {_why_no_file(root, paths)}.",
                    "Cite a file of the code as PATH, PATH:FIRST-LAST or PATH::symbol.",
                )
            anchor = self._anchor_at(
                place._replace(path=path), for_personal_store=for_personal_store
            )
            found[anchor.id] = anchor
        return tuple(found.values())

    def anchor_stored(self, cites: Sequence[str]) -> tuple[Anchor, ...]:
        """Fingerprint citations that came in a file, passing over any that name nothing here."""
        anchors = []
        for cite in cites:
            with suppress(InvalidError):
                anchors.append(replace(self._anchor_at(Place.parse(cite)), id=cite))
        return tuple(anchors)

    def check(
        self, memory: Memory, events: Sequence[Event], *, diffs: bool = False
    ) -> list[Citation]:
        """Return the state of each of a memory's citations, with `diffs` for changed code."""
        return [self._check(cite, events, diffs=diffs) for cite in memory.cite]

    def reanchor(self, memory: Memory, events: Sequence[Event]) -> dict[str, Anchor]:
        """Return a new anchor for each citation, where its code is now, if that is here."""
        found = {}
        for citation in self.check(memory, events):
            was, old = Place.parse(citation.cite), self.anchor_of(citation.cite, events)
            is_absent = citation.freshness in ("missing", "ahead")
            if is_absent or (old and self._is_of_another_project(old)):
                continue
            now = Place.parse(citation.place) if citation.place else was
            places = [was._replace(path=now.path), now] if was.symbol else [now]
            is_personal = bool(old and old.project)
            for place in places:
                with suppress(InvalidError):  # a symbol that was renamed is cited by its lines
                    found[citation.cite] = self._anchor_at(place, for_personal_store=is_personal)
                    break
        return found

    def anchor_of(self, cite: str, events: Sequence[Event]) -> Anchor | None:
        """Return a citation's latest anchor.

        If no event has one, it is taken from the commit at which the memory was cited.
        """
        for event in reversed(events):
            if found := next((anchor for anchor in event.anchors if anchor.id == cite), None):
                return found
        citing = [e for e in events if "cite" in e.fields or not (e.from_status or e.fields)]
        made = next((e for e in reversed(citing) if "cite" in e.fields or e is events[0]), None)
        if not made or not made.code or made.anchors or not self._repo.objects.has(made.code):
            return None
        if made.code not in self._past:
            self._past[made.code] = self._open_code(made.code)
        with suppress(GitmemError):
            return self._past[made.code].anchor(Place.parse(cite), made.code)
        return None

    def excerpt(self, where: str) -> str:
        """Return the start of the code at a citation's `place`, or nothing if it may be secret."""
        return self.code.excerpt(Place.parse(where)) if where else ""

    def text_at(self, citation: Citation) -> list[str]:
        """Return the cited code's words, to tell whether changed code has changed again."""
        place = Place.parse(citation.place)
        source = self.code.source(place.path) if citation.place else None
        return " ".join(source.excerpt(place.lines or source.whole)).split() if source else []

    def _check(self, cite: str, events: Sequence[Event], *, diffs: bool) -> Citation:
        anchor = self.anchor_of(cite, events)
        if anchor and self._is_of_another_project(anchor):
            return Citation(cite, "uncited")
        if not anchor or not (found := self.code.find(anchor)):
            exists = self._project.is_personal or self.code.source(Place.parse(cite).path)
            return Citation(cite, "uncited" if exists else "missing")
        if found.freshness in STALE and self._is_ahead(anchor, found, events):
            return Citation(cite, "ahead")
        diff = self.code.diff(anchor, found) if diffs and found.freshness == "changed" else ""
        return Citation(cite, found.freshness, str(Place(found.path, found.lines)), diff)

    def _is_ahead(self, anchor: Anchor, found: Found, events: Sequence[Event]) -> bool:
        # A later event repeats an anchor that it leaves as it was.
        cited = next((event for event in events if anchor in event.anchors), events[0])
        is_from_elsewhere = cited.clone not in ("", self._project.clone_id)
        return self._newer_code.has(anchor, found, cited.at, is_from_elsewhere=is_from_elsewhere)

    @cached_property
    def _newer_code(self) -> NewerCode:
        from gitmem.memory.code.ahead import NewerCode  # as in `_open_code`

        head = self._repo.location.head()[1] if self._commit is None else self._commit
        return NewerCode(self._repo, head)

    def _anchor_at(self, place: Place, *, for_personal_store: bool = False) -> Anchor:
        anchor = self.code.anchor(place, self._repo.location.head()[1])
        return replace(anchor, project=self._store_id) if for_personal_store else anchor

    def _is_of_another_project(self, anchor: Anchor) -> bool:
        return bool(anchor.project) and anchor.project != self._store_id

    @cached_property
    def _store_id(self) -> str:
        return self._project.index.manifest().store_id

    def _open_code(self, commit: str | None) -> Codebase:
        # Imported here because it loads the lexer and the parsers, and many memories cite nothing.
        from gitmem.memory.code.freshness import Codebase

        return Codebase.at(self._repo, commit)


def worst(citations: Sequence[Citation]) -> str:
    """Return the freshness of a memory, which is that of its worst citation."""
    return max((each.freshness for each in citations), key=FRESHNESS.index, default="uncited")


def place_of(citation: Citation) -> Place:
    """Return where the cited code is now, or else where it was cited."""
    return Place.parse(citation.place or citation.cite)


def _why_no_file(root: Path, paths: list[str]) -> str:
    if any(os.path.isdir(root / path) for path in paths):  # noqa: PTH112  (a long name would raise)
        return "is a folder"
    if any(os.path.isfile(root / path) for path in paths):  # noqa: PTH113
        return "is git's own, unreadable or over 32 MiB"
    return f"is not a file in {root}"
