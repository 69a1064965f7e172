"""The checks of a project's citations, each kept until something that it rests on changes.

Checking one can mean lexing several versions of a file, which is too slow for a list of thousands.
"""

import gc
import json
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from gitmem import system
from gitmem.errors import GitError
from gitmem.git import history
from gitmem.git.unsent import Unsent
from gitmem.index.needs import Needs
from gitmem.memory import code_state
from gitmem.memory.citations import STALE, Citation, Citations, place_of
from gitmem.memory.code.fingerprint import Fingerprint
from gitmem.memory.code.freshness import Codebase
from gitmem.memory.code.places import Place
from gitmem.memory.code.versions import Version, checkout_of
from gitmem.memory.code_state import CodeState, Stamps
from gitmem.memory.keyed_lines import KeyedLines, keyed_lines
from gitmem.records.event import Anchor, Event, in_effect
from gitmem.records.ids import digest
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.schema import Data
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.version import __version__

_FILES = "citations-{}.json"  # in the index's folder, one for each worktree
_BATCH = 40  # memories whose code is held in memory at once
_SAVE_EVERY = 25  # batches
_FEW = 20  # paths, whose status is quicker to find than the whole checkout's
_DAMAGED = (GitError, OSError, ValueError, TypeError, LookupError, AttributeError)
_CITING = (
    "SELECT id, etag, (SELECT group_concat(data) FROM events WHERE record = records.id)"
    " FROM records WHERE {} AND instr(data, '\"cite\":')"
)

_Batch = list[tuple[Memory, list[Event]]]


class _Check(NamedTuple):
    """What was found of one memory's citations, with what that rests on."""

    mark: str  # of the memory and its events
    found: list[list[str]]  # each cite, freshness and place; empty until `lost` is searched for
    stamps: dict[str, str]  # of the files that are cited, and those where the code is now
    cited_at: str
    lacked: list[str]  # the commits of its events that were not in this clone
    lost: list[Data]  # its anchors, if any has to be searched for in other files

    def has(self, *freshness: str) -> bool:
        return any(each[1] in freshness for each in self.found)

    @property
    def citations(self) -> list[Citation]:
        return [Citation(*each) for each in self.found]


class KeptChecks:
    """Gives what `Citations.check` would for the checkout. Make a new one for each request."""

    def __init__(self, project: Store) -> None:
        self._project, self._repo = project, project.repo
        self._stamps = Stamps(self._repo)
        name = _FILES.format(digest(str(self._repo.location.git_dir))[:12])
        self._file = project.folder / "index" / name
        self._is_changed = False

    def of(self, ids: Collection[str] | None = None) -> dict[str, list[Citation]]:
        """Return the citations of these memories, or of all believed ones, where they have any."""
        marks = self._marks(ids)
        checks = self._untouched(marks, ()) if ids is not None else None
        return {name: each.citations for name, each in (checks or self._current(marks)).items()}

    def stale(self) -> dict[str, str]:
        """Return the freshness of each believed memory whose code has changed or is missing."""
        return {
            name: "missing" if check.has("missing") else "changed"
            for name, check in self._current(self._marks(None)).items()
            if check.has(*STALE)
        }

    def with_code_in(self, paths: Set[str]) -> list[str]:
        """Return the believed memories that cite code which is now in one of these files."""
        marks = self._marks(None)
        checks = self._untouched(marks, paths) if 0 < len(paths) <= _FEW else None
        return [
            name
            for name, check in (checks or self._current(marks)).items()
            if not paths.isdisjoint(check.stamps)
            and any(place_of(each).path in paths for each in check.citations)
        ]

    def prepare(self) -> None:
        """Make the checks that need no search of other files, and so take little memory."""
        if marks := self._marks(None):
            self._check_in_own_files(marks)
            self._save()

    def discard(self) -> None:
        """Drop the checks of every worktree."""
        with suppress(OSError):
            for file in self._file.parent.glob(_FILES.format("*")):
                file.unlink()

    def _marks(self, ids: Collection[str] | None) -> dict[str, str]:
        """Return a hash of each citing memory and its events."""
        index = self._project.index
        if ids is None:
            return index.scan(_CITING.format(f"kind = 'memory' AND status IN {BELIEVED}"), _hashed)
        if not ids:
            return {}
        sql = _CITING.format("id IN (SELECT value FROM json_each(?))")
        return _hashed(index.database.query(sql, (json.dumps([*ids]),), Needs(records=ids)))

    def _untouched(self, marks: dict[str, str], paths: Collection[str]) -> dict[str, _Check] | None:
        """Return these memories' saved checks, if they hold without a look at every other file.

        Code that was searched for may have come to any file since. With `paths`, all that has to
        hold is whether the code is in one of those.
        """
        if "_kept" in vars(self) or not marks:
            return None
        with suppress(*_DAMAGED):
            if not (then := self._same_history):
                return None
            saved = self._saved.among(marks)
            checks = {name: _Check(*saved[name]) for name in marks}
            if any(check.mark != marks[name] for name, check in checks.items()):
                return None
            searched = [check for check in checks.values() if check.lost]
            if searched and not (paths and self._are_clear_of(searched, paths, then)):
                return None
            return None if self._changed_files(checks.values()) else checks
        return None

    def _are_clear_of(
        self, searched: list[_Check], paths: Collection[str], then: CodeState
    ) -> bool:
        """Return whether these searches found nothing in those files, which are as they were."""
        if any(not check.found or check.stamps.keys() & paths for check in searched):
            return False
        uncommitted = {path: stamp for path, stamp in then.uncommitted.items() if path in paths}
        return uncommitted == code_state.uncommitted_among(self._repo, self._stamps, paths)

    def _current(self, marks: dict[str, str]) -> dict[str, _Check]:
        """Return these memories' checks, having made those that are missing or no longer hold."""
        if not marks:
            return {}
        self._check_in_own_files(marks)
        # Searches share one `Citations`, since each would otherwise read the same files again.
        citations, kept = Citations(self._project), self._kept
        unsearched = [name for name in marks if name in kept and not kept[name].found]
        for memory, events in chain.from_iterable(self._batches(unsearched)):
            found = citations.check(memory, events)
            self._keep(memory, events, marks[memory.id], found, kept[memory.id].lost)
        self._save()
        return {name: kept[name] for name in marks if name in kept}

    def _check_in_own_files(self, marks: dict[str, str]) -> None:
        kept = self._kept
        due = [name for name, mark in marks.items() if name not in kept or kept[name].mark != mark]
        for number, batch in enumerate(self._batches(due)):
            if number:
                gc.collect()  # the last batch's code, whose caches refer to their owners
            self._check_batch(batch, marks)
            if not (number + 1) % _SAVE_EVERY:
                self._save()

    def _check_batch(self, batch: _Batch, marks: dict[str, str]) -> None:
        citations, version = Citations(self._project), _Limited(checkout_of(self._repo), ())
        citations.code = Codebase(version)
        for memory, events in batch:
            version.was_searched = False
            found, lost = citations.check(memory, events), []
            if version.was_searched:
                anchors = (citations.anchor_of(cite, events) for cite in memory.cite)
                found, lost = [], [anchor.dump() for anchor in anchors if anchor]
            self._keep(memory, events, marks[memory.id], found, lost)

    def _batches(self, ids: list[str]) -> Iterator[_Batch]:
        """Yield these memories with their events. Those that cite one file come together."""
        index = self._project.index
        memories = sorted(index.select(Memory, id=ids), key=lambda m: m.cite) if ids else []
        for start in range(0, len(memories), _BATCH):
            batch = memories[start : start + _BATCH]
            events = index.events_of(memory.id for memory in batch)
            yield [(memory, in_effect(events.get(memory.id, []))) for memory in batch]

    def _keep(
        self,
        memory: Memory,
        events: Sequence[Event],
        mark: str,
        found: list[Citation],
        lost: list[Data],
    ) -> None:
        places = (*memory.cite, *(each.place for each in found if each.place))
        commits = {each.commit for event in events for each in event.anchors}
        commits = (commits or {event.code for event in events}) - {""}
        self._kept[memory.id] = _Check(
            mark=mark,
            found=[[each.cite, each.freshness, each.place] for each in found],
            stamps={place.path: self._stamps[place.path] for place in map(Place.parse, places)},
            cited_at=max((event.at for event in events), default=""),
            lacked=[commit for commit in commits if not self._repo.objects.has(commit)],
            lost=lost,
        )
        self._is_changed = True

    @cached_property
    def _kept(self) -> dict[str, _Check]:
        """Return those of the saved checks that still hold."""
        self._signature_then = self._signature()
        self._state: CodeState | None = None
        with suppress(*_DAMAGED):
            self._state = code_state.state_of(self._repo, self._stamps)
            signature, state = self._saved.heading
            if signature == self._signature_then:
                old = CodeState(*state)
                self._is_changed = old != self._state
                saved = {name: _Check(*each) for name, each in self._saved.entries().items()}
                return self._still_true(saved, old, self._state)
        return {}

    @cached_property
    def _saved(self) -> KeyedLines:
        return KeyedLines(self._file.read_bytes())

    @cached_property
    def _same_history(self) -> CodeState | None:
        """Return the saved checks' state, if that is of these commits and after the last purge."""
        signature, state = self._saved.heading
        then = CodeState(*state)
        is_same = code_state.history_of(self._repo).has_history_of(then)
        return then if is_same and signature == self._signature() else None

    def _changed_files(self, checks: Iterable[_Check]) -> set[tuple[str, str]]:
        """Return each path and stamp that a check rests on, and that the file no longer has."""
        stamps = {each for check in checks for each in check.stamps.items()}
        return {(path, stamp) for path, stamp in stamps if self._stamps[path] != stamp}

    def _still_true(
        self, checks: dict[str, _Check], old: CodeState, new: CodeState
    ) -> dict[str, _Check]:
        repo = self._repo
        edited = code_state.changed_in_checkout(repo, old, new)
        changed = edited | code_state.changed_on_branches(repo, old, new)
        search = _Search(_Limited(checkout_of(repo), edited))
        outdated = self._changed_files(checks.values())
        is_same_history = new.has_history_of(old)
        lacked = {commit for check in checks.values() for commit in check.lacked}
        arrived = Unsent(repo).present(lacked) if lacked and not is_same_history else set()
        # To an older HEAD, code that was cited since may be yet to come.
        head_time = "~"
        if new.head and new.head != old.head:
            head_time = times.from_epoch(history.log(repo.git, "-1", new.head, "--")[0].time)

        def holds(check: _Check) -> bool:
            return (
                outdated.isdisjoint(check.stamps.items())
                and changed.isdisjoint(check.stamps)
                and arrived.isdisjoint(check.lacked)
                and (is_same_history or not check.has("ahead"))
                and (check.cited_at < head_time or not check.has(*STALE))
                and not (check.lost and any(map(search.finds, check.lost)))
            )

        return {name: check for name, check in checks.items() if holds(check)}

    def _signature(self) -> str:
        """Return a hash that changes with each purge, which nothing here may outlast."""
        return digest([__version__, [each.id for each in self._project.index.tombstones()]])

    def _save(self) -> None:
        if self._is_changed and self._state and self._signature() == self._signature_then:
            data = keyed_lines([self._signature_then, self._state], self._kept)
            with suppress(OSError):  # the git folder may be read-only
                system.write_durably(self._file, data, 0o600)
        self._is_changed = False


def _hashed(rows: list[tuple[str, str, str | None]]) -> dict[str, str]:
    return {name: f"{etag[:12]}{crc32(str(events).encode()):x}" for name, etag, events in rows}


class _Limited(Version):
    """A version of the code in which a search for moved code covers only some files."""

    def __init__(self, whole: Version, paths: Collection[str]) -> None:
        super().__init__(whole.repo)
        self._whole, self._paths = whole, sorted(paths)
        self.was_searched = False

    def read(self, path: str) -> bytes | None:
        return self._whole.read(path)

    def changed_since(self, commit: str) -> list[str] | None:
        self.was_searched = True
        return super().changed_since(commit)

    def _list(self) -> list[str]:
        return self._paths

    def _compare(self, commit: str) -> list[str]:
        if not self.repo.objects.has(commit):
            raise GitError(f"{commit} is not in this clone.")
        return self._paths


class _Search:
    """Looks for lost code in the files that have just changed."""

    def __init__(self, version: _Limited) -> None:
        self._paths, self._code = {*version.paths}, Codebase(version)

    def finds(self, lost: Data) -> bool:
        if not self._paths:
            return False
        anchor = Anchor.load(lost)
        cited = Fingerprint.parse(anchor.fingerprint)
        if cited and cited.words and self._words.isdisjoint(cited.words):
            return False
        found = self._code.find(anchor)
        return found is not None and found.path in self._paths

    @cached_property
    def _words(self) -> set[int]:
        sources = filter(None, map(self._code.source, self._paths))
        return {word for source in sources for word in source.words}
