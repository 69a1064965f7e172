"""Finding what there is to import: rule files, decision records, trackers and past sessions."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from gitmem.capture.agents import AGENTS
from gitmem.errors import GitmemError
from gitmem.local.preferences import read_preferences
from gitmem.recall.context.rule_files import with_includes
from gitmem.store.store import Store
from gitmem.transfer import entire
from gitmem.transfer.entire.importing import count_on_branch
from gitmem.transfer.importers import backlog, beads_export, decisions, markdown
from gitmem.transfer.importers.batch import Batch
from gitmem.transfer.importers.facts import facts_in
from gitmem.transfer.importers.file_names import MARKDOWN_SUFFIXES, FileNames
from gitmem.transfer.importers.notes import read_note
from gitmem.transfer.past_sessions import count_sessions
from gitmem.transfer.project_files import ProjectFiles

# A folder above a file's own that holds other projects, whose rules are not this one's.
_OTHER_PROJECTS = re.compile(
    r"(?i)(?:^|/)(?:node_modules|vendor|third[-_]party|testdata|_*fixtures_*|examples|"
    r"(?:[^/]*[-_])?templates?)/[^/]+/"
)
_NO_DECISION = re.compile(r"(?i)(?:readme|index|.*template)\.\w+")
_SURELY_TEXT = 2000  # bytes; a smaller file may only include another


@dataclass
class Found:
    """One source that can be imported, or that is left out."""

    kind: str  # rules, decisions, backlog, beads or sessions
    name: str  # a file or a folder from the top of the working tree, or an agent, or entire
    count: int = 0  # of files, tasks or sessions
    new: int = 0  # those of them that no import has brought in
    private: bool = False  # whether the team gets nothing of its text
    is_complete: bool = True  # or there may be more than were counted
    left_out: str = ""  # why, if it is
    caution: str = ""  # what to know before it is imported
    files: list[str] = field(default_factory=list)


def find_sources(store: Store) -> list[Found]:
    """Return all that there is to import. A place that cannot be searched is left out."""
    if store.is_personal:
        return []
    found: list[Found] = []
    if store.repo.location.worktree:
        try:
            found += _FileSearch(store).sources()
        except (GitmemError, OSError) as error:
            found.append(Found("rules", ".", left_out=f"cannot be searched: {cause_of(error)}"))
    is_private = read_preferences(store.folder).share != "excerpts"
    for agent in AGENTS:
        try:
            number, new, is_complete = count_sessions(store, agent)
        except (GitmemError, OSError) as error:
            found.append(Found("sessions", agent, left_out=f"cannot be read: {cause_of(error)}"))
            continue
        if number or not is_complete:
            found.append(Found("sessions", agent, number, new, is_private, is_complete))
    return [*found, *_entire_sessions(store, is_private=is_private)]


def _entire_sessions(store: Store, *, is_private: bool) -> list[Found]:
    try:
        number, new = count_on_branch(store)
    except (GitmemError, OSError) as error:
        return [Found("sessions", entire.NAME, left_out=f"cannot be read: {cause_of(error)}")]
    return [Found("sessions", entire.NAME, number, new, is_private)] if number else []


def cause_of(error: GitmemError | OSError) -> str:
    return error.cause if isinstance(error, GitmemError) else str(error)


class _FileSearch:
    """One search of the working tree."""

    def __init__(self, store: Store) -> None:
        self._files, self._names = ProjectFiles(store.repo), FileNames(store, "")
        self._root = self._files.root
        imported = store.index.imported_files()
        self._formats = {format for format, _ in imported}
        self._imported = {file for _, file in imported}

    def sources(self) -> list[Found]:
        """Return the sources, with each file in one of them at most."""
        names = [name for name in self._files.names if not _OTHER_PROJECTS.search(name)]
        trackers = [*self._backlogs(names), *self._beads(names)]
        taken = {name for each in trackers for name in each.files}
        decided = [*self._decisions([name for name in names if name not in taken])]
        taken |= {name for each in decided for name in each.files}
        return [*self._rules(names, taken), *decided, *trackers]

    def _rules(self, names: list[str], taken: set[str]) -> Iterator[Found]:
        """Yield each rule file once, however many links and includes lead to it."""
        paths = []
        for name in names:
            if markdown.is_rule_file(Path(name)):
                if self._files.name_of(self._root / name) is None:
                    yield _for_user("rules", name, "markdown", "is a link out of the repository")
                else:
                    paths.append(self._root / name)
        included = [path for path in with_includes(paths) if path.suffix in MARKDOWN_SUFFIXES]
        reached = {*filter(None, map(self._files.name_of, [*paths, *included]))}
        for name in sorted(reached - taken, key=lambda each: (each.count("/"), each)):
            if not self._is_new(name) or self._has_facts(self._root / name):
                yield self._of_files("rules", name, [name])

    def _decisions(self, names: list[str]) -> Iterator[Found]:
        folders = defaultdict(list)
        for name in names:
            path = self._root / name
            is_record = path.suffix in MARKDOWN_SUFFIXES and not _NO_DECISION.fullmatch(path.name)
            is_filed = decisions.is_filed(Path(name)) and not markdown.is_rule_file(Path(name))
            if is_record and is_filed and not path.is_symlink():
                folders[str(PurePosixPath(name).parent), self._files.is_teams(name)].append(name)
        for (folder, _), files in folders.items():
            yield self._of_files("decisions", folder, files)

    def _backlogs(self, names: list[str]) -> Iterator[Found]:
        roots = {
            match[1]
            for name in names
            if (match := re.match(r"((?:.*/)?\.?backlog)/(?:tasks|completed|drafts)/", name))
        }
        if "backlog.config.yml" in names:  # which can name another folder
            with suppress(GitmemError):
                roots |= {*filter(None, [self._files.name_of(backlog.root_of(self._root))])}
        for root in sorted(roots):
            within = [name for name in names if name.startswith(f"{root}/")]
            files = [*filter(self._files.is_teams, within)]
            if not files:
                found = _for_user("backlog", root, "backlog", "is not committed")
                found.files = within
            else:
                found = Found("backlog", root, len(files), files=within)
            is_new = not any(name.startswith(f"{root}/") for name in self._imported)
            found.new = found.count if is_new else 0
            if is_new or files:
                yield found

    def _beads(self, names: list[str]) -> Iterator[Found]:
        is_new = "beads" not in self._formats
        usual = f"{beads_export.FOLDER}/{beads_export.FILE}"
        exports = {name for name in names if f"/{name}".endswith(f"/{usual}")}
        if (self._root / beads_export.FOLDER).is_dir():
            exports.add(usual)
        for name in sorted(exports):
            path = self._root / name
            real = self._files.name_of(path)
            caution = beads_export.advice_on_age(path, name)
            if not os.path.lexists(path) or (path.is_file() and not path.stat().st_size):
                if is_new:
                    yield Found("beads", name, left_out=beads_export.advice_if_missing(name))
            elif real and self._files.is_teams(real):
                if rows := _count_rows(path):
                    new = rows if is_new else 0
                    yield Found("beads", name, rows, new, caution=caution, files=[name])
            elif is_new:
                yield replace(
                    _for_user("beads", name, "beads", "is not committed"), caution=caution
                )

    def _of_files(self, kind: str, name: str, files: list[str]) -> Found:
        new = sum(map(self._is_new, files))
        return Found(kind, name, len(files), new, not self._files.is_teams(files[0]), files=files)

    def _is_new(self, name: str) -> bool:
        return self._names.of(self._root / name) not in self._imported

    def _has_facts(self, path: Path) -> bool:
        """Return False for a file that only includes another, or only has gitmem's own block."""
        try:
            note = read_note(path, self._names, Batch("markdown"))
        except ValueError:
            return os.path.exists(path)  # noqa: PTH110  (the import says what is wrong with it)
        return len(note.body.strip()) > _SURELY_TEXT or any(facts_in(note.body))


def _for_user(kind: str, name: str, format: str, reason: str) -> Found:
    """Return a source that the team would get, so that only its user can choose to import it."""
    command = f"gitmem import {format} {shlex.quote(name)}"
    return Found(kind, name, left_out=f"{reason}; `{command}` gives it to the team")


def _count_rows(path: Path) -> int:
    try:
        with path.open("rb") as file:
            return sum(1 for line in file if line.strip())
    except OSError:
        return 1  # the import says what is wrong with it
