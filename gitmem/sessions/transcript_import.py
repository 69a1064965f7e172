"""Reading past transcripts into the ledger. What is there already is not added again."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gitmem.capture import identity
from gitmem.capture.intake import place_in, prepare_for_storage
from gitmem.capture.paths import Place
from gitmem.capture.privacy import Privacy
from gitmem.capture.transcripts import reader
from gitmem.capture.transcripts.lines import Source
from gitmem.errors import InvalidError, NotFoundError
from gitmem.local.ledger import Ledger
from gitmem.local.pending import Pending
from gitmem.local.preferences import read_preferences
from gitmem.records.ids import derived_id
from gitmem.records.schema import Data
from gitmem.records.tombstone import covers_trace
from gitmem.records.trace import PREFIX, TRANSCRIPT_ONLY, Trace
from gitmem.sessions import timeline
from gitmem.sessions.other_machines import PlaceElsewhere, is_from_windows, with_portable_paths
from gitmem.sessions.prose import add_prose
from gitmem.sessions.stored_traces import StoredTraces
from gitmem.store.store import Store
from gitmem.text.phrases import shorten

_BATCH = 200  # traces written under one hold of the lock


@dataclass
class SessionGain:
    """The traces that an import adds to one session, or corrects in it."""

    started: str
    traces: int = 0
    prompt: str = ""  # the start of the first among them


@dataclass
class TranscriptReport:
    """What an import of transcripts added, and what it left out."""

    files: int = 0
    sessions: list[str] = field(default_factory=list)
    imported: int = 0  # traces
    updated: int = 0  # commands that gained their exit code
    unchanged: int = 0
    paused: int = 0  # left out, because capture was paused when they happened
    skipped: Counter[str] = field(default_factory=Counter)  # unreadable lines, by file
    refused: dict[str, str] = field(default_factory=dict)  # whole files, with the reason
    purged: int = 0  # left out, because their session or episode was purged
    skipped_reasons: dict[str, str] = field(default_factory=dict)  # by file, if not broken JSON
    changes: dict[str, SessionGain] = field(default_factory=dict)  # by session, in a dry run

    def to_json(self) -> Data:
        changes = [{"session": name} | vars(gain) for name, gain in self.changes.items()]
        skipped = {"skipped": self.skipped.total(), "skipped_by_file": dict(self.skipped)}
        return vars(self) | skipped | {"changes": changes}


class Importer:
    """One import of one agent's transcripts.

    With an `author`, they are that teammate's. They are then kept apart from this clone's own
    traces, so that nothing is learned from them, shared of them or resumed.
    """

    def __init__(
        self, store: Store, agent: str, *, dry_run: bool = False, author: str = ""
    ) -> None:
        self._author = author
        self._store, self._agent, self._dry_run = store, agent, dry_run
        self._reader = reader(agent)
        self._ledger = Ledger(store.folder)
        self._preferences = read_preferences(store.folder)
        self._privacy = Privacy(self._preferences)
        self._worktrees = store.repo.worktrees()
        self._known: dict[str, StoredTraces] = {}
        self._places: dict[tuple[str, str, bool], Place] = {}
        self._roots: Sequence[str] | None = None  # for a copy, the worktrees on its machine
        self._runs: dict[str, str] = {}  # the agent's id for each session
        self._others: set[str] = set()  # the folders of sessions that were passed over
        self.report = TranscriptReport()
        self.transcripts: dict[str, list[Path]] = defaultdict(list)  # by session

    def run(self, path: Path | None) -> TranscriptReport:
        """Import a transcript, a folder of them, or with no path the agent's usual place.

        From anything but a single transcript, only this repository's sessions are taken.
        """
        files = self._files(path)
        self._read_all(files, None if path and path.is_file() else self._is_ours)
        # The folder was copied here from other machines, or the repository has moved.
        if path and path.is_dir() and not self.report.sessions and self._others:
            clones = self._others if len(self._others) == 1 else self._other_clones(files)
            self._read_all(files, {*clones}.__contains__)
        return self.report

    def take_copy(self, files: list[Path], roots: Sequence[str]) -> None:
        """Import a session's files, from a machine that had the project's worktrees at `roots`."""
        self._roots = roots
        for file in files:
            self._read(Source(file))

    def take_links(self, run: str, links: Iterable[Trace]) -> None:
        """Add the commits that name a session that was read: this one, or else the last."""
        if not self._runs:
            return
        run = run if run in self._runs.values() else [*self._runs.values()][-1]
        session, new = identity.session_id(self._agent, run), []
        for link in links:
            trace = self._prepared(link._replace(run=run), self._place("", ""), link.at)
            if not self._is_purged(trace) and not self._known[session].claim(trace):
                new.append(trace)
        if not self._dry_run:
            self._append(session, new)

    def take_prose(self, session: str, transcript: Path, since: str) -> None:
        """Add to a session that hooks have captured what only its transcript has."""

        def is_wanted(raw: Trace) -> bool:
            is_ours = identity.session_id(self._agent, raw.run) == session
            return raw.kind in TRANSCRIPT_ONLY and is_ours and (raw.at or since) >= since

        with suppress(OSError, InvalidError):  # the agent has deleted it, or it is no transcript
            if transcript.is_file():
                self._add_prose(session, [*self._traces(Source(transcript), is_wanted)])

    def _other_clones(self, files: list[Path]) -> set[str]:
        """Return the folders in which sessions began whose files are mostly in this worktree."""
        named: dict[str, set[str]] = defaultdict(set)
        for file in files:
            starts: dict[str, str] = {}
            with suppress(OSError, InvalidError):
                for raw in map(with_portable_paths, self._reader.read(Source(file))):
                    start = starts.setdefault(raw.run, raw.cwd)
                    paths = map(self._place(start, raw.cwd).relative, raw.paths)
                    # Every project has a README.md, so only paths with a folder tell.
                    named[start] |= {p for p in paths if "/" in p and p[0] not in "/~."}
        root = self._store.repo.location.worktree or ""
        return {
            start
            for start, paths in named.items()
            if sum(os.path.exists(f"{root}/{p}") for p in paths) > len(paths) / 2  # noqa: PTH110
        }

    def _read_all(self, files: list[Path], wants: Callable[[str], bool] | None) -> None:
        """Read the sessions that began in the folders that it `wants`, or with None all."""
        for done, file in enumerate(files, 1):
            source = Source(file, wants) if wants else Source(file)
            if file.suffix == ".db":  # it holds every project on the machine
                source = Source(file, self._is_ours)
            try:
                self._read(source)
            except InvalidError as error:
                self.report.refused[str(file)] = error.cause
            except OSError as error:
                if error.filename != str(file):  # the ledger's error, not the transcript's
                    raise
                self.report.refused[str(file)] = error.strerror or str(error)
            self._store.progress("Reading transcripts", done, len(files))

    def _files(self, path: Path | None) -> list[Path]:
        if path is None:
            found = [*self._reader.find(self._worktrees)]
        elif path.is_dir():
            found = sorted(f for f in path.rglob("*") if f.suffix in (".jsonl", ".json", ".db"))
        elif path.is_file():
            found = [path]
        else:
            raise NotFoundError(
                f"{path} is not a file or a folder.",
                "Check the path, or leave it out to look in the agent's usual place.",
            )
        # A folder has its subagents' files in it, and so does Codex's usual place.
        complete = (path and path.is_dir()) or (not path and self._agent == "codex")
        if not complete:
            found = [each for file in found for each in (file, *self._reader.companions(file))]
        return [*dict.fromkeys(found)]

    def _read(self, source: Source) -> None:
        waiting: dict[str, list[Trace]] = defaultdict(list)
        prose: dict[str, list[Trace]] = defaultdict(list)
        seen = False
        for trace in self._traces(source):
            seen = True
            session = identity.session_id(self._agent, trace.run)
            if session not in self._known:
                self._runs[session] = trace.run
                if self._roots is not None and not self._author and not self._dry_run:
                    self._reclaim(session)
                self._known[session] = StoredTraces(timeline.load(self._ledger, session))
                self.report.sessions.append(session)
            if source.path not in self.transcripts[session][-1:]:
                self.transcripts[session].append(source.path)
            if trace.kind in TRANSCRIPT_ONLY:
                prose[session].append(trace)
            elif new := self._new_in(trace, self._known[session]):
                waiting[session].append(new)
            if len(waiting[session]) >= _BATCH:
                self._append(session, waiting.pop(session))
        for session, traces in waiting.items():
            self._append(session, traces)
        for session, traces in prose.items():
            self._add_prose(session, traces)
        if seen:
            self.report.files += 1
        if source.problem and not seen:
            self.report.refused[str(source.path)] = source.problem
        elif source.unreadable:
            self.report.skipped[str(source.path)] = len(source.unreadable)
            if source.problem:
                self.report.skipped_reasons[str(source.path)] = source.problem

    def _traces(
        self, source: Source, is_wanted: Callable[[Trace], bool] = lambda raw: True
    ) -> Iterator[Trace]:
        """Yield the source's traces, redacted, without those that are not to be stored."""
        at = source.modified
        first_folders: dict[str, str] = {}
        with_gaps: set[str] = set()  # a summary of these would tell what was left out
        for raw in self._reader.read(source):
            at = raw.at if "1970" <= raw.at < "2900" else at
            if not raw.run:
                continue
            is_windows, raw = is_from_windows(raw), with_portable_paths(raw)
            start = first_folders.setdefault(raw.run, raw.cwd)
            if not source.wants(start):
                self._others.add(start)
                return
            was_paused = not self._author and self._preferences.was_paused(raw.at or at)
            if was_paused or (raw.kind == "prompt" and "<private>" in raw.text.lower()):
                with_gaps.add(raw.run)
            if not is_wanted(raw) or (raw.kind == "summary" and raw.run in with_gaps):
                continue
            if was_paused:
                if raw.kind not in TRANSCRIPT_ONLY:
                    self.report.paused += 1
                continue
            trace = self._prepared(raw, self._place(start, raw.cwd, is_windows=is_windows), at)
            if not self._is_purged(trace):
                yield trace
            elif trace.kind not in TRANSCRIPT_ONLY:
                self.report.purged += 1

    def _prepared(self, raw: Trace, place: Place, at: str) -> Trace:
        trace = prepare_for_storage(raw, place, self._privacy)
        trace = trace._replace(agent=self._agent, source="transcript", at=at)
        if self._author:
            trace = trace._replace(author=self._author, share="none")
        return trace._replace(id=identity.trace_id(trace))

    def _is_purged(self, trace: Trace) -> bool:
        session = identity.session_id(self._agent, trace.run)
        rules = self._preferences.purged_traces
        return covers_trace(rules, session, trace.at, trace.kind, trace.likeness)

    def _new_in(self, trace: Trace, known: StoredTraces) -> Trace | None:
        """Return what the ledger lacks: the trace, a correction of a stored one, or None."""
        same = known.claim(trace)
        if not same:
            self.report.imported += 1
            return trace
        if same.lacks_exit_code and trace.exit_code is not None:
            self.report.updated += 1
            return correction(Trace(id=same.id, at=same.at), trace.exit_code)
        self.report.unchanged += 1
        return None

    def _append(self, session: str, traces: list[Trace]) -> None:
        if traces and self._dry_run:
            gain = self.report.changes.setdefault(session, SessionGain(traces[0].at))
            gain.traces += len(traces)
            prompts = (" ".join(trace.text.split()) for trace in traces if trace.kind == "prompt")
            gain.prompt = gain.prompt or shorten(next(prompts, ""), 80)
        elif traces:
            ledger = self._ledger
            path = ledger.teammates_path(session) if self._author else ledger.path(session)
            with ledger.locked(session), ledger.appending(session, path=path) as appender:
                if not self._author:
                    Pending(self._store.folder).mark(session)
                for trace in traces:
                    appender.add(trace)

    def _reclaim(self, session: str) -> None:
        """Drop what was imported as a teammate's of a session that has proved to be the user's."""
        with self._ledger.locked(session):
            Path(self._ledger.teammates_path(session)).unlink(missing_ok=True)

    def _add_prose(self, session: str, pieces: list[Trace]) -> None:
        if pieces and not self._dry_run:
            with self._ledger.locked(session):
                add_prose(self._ledger, session, pieces)

    def _is_ours(self, folder: str) -> bool:
        return not folder or self._worktree_of(folder) is not None

    def _worktree_of(self, folder: str) -> Path | None:
        real = Path(_real_path(folder))
        return max(filter(real.is_relative_to, self._worktrees), key=str, default=None)

    def _place(self, start: str, cwd: str, *, is_windows: bool = False) -> Place:
        """Return where a trace happened.

        Unless its roots are known, a session from another machine is taken to have started at one.
        """
        key = start, cwd, is_windows
        if key not in self._places:
            root = self._worktree_of(cwd) if cwd and not self._roots else None
            if root:
                place = place_in(str(root), cwd, _real_path(cwd))
            else:
                here = self._store.repo.location.worktree or ""
                roots = self._roots or ([] if self._is_ours(start) else [start])
                place = PlaceElsewhere(str(here), cwd, roots, is_windows=is_windows)
            self._places[key] = place
        return self._places[key]


def _real_path(folder: str) -> str:
    """Resolve a transcript's folder, without the characters that no path can have."""
    return os.path.realpath(re.sub(r"[\0\ud800-\udc7f\udd00-\udfff]", "", folder))


def correction(trace: Trace, exit_code: int) -> Trace:
    """Return a trace that adds an exit code to a stored command."""
    return Trace(
        id=derived_id(PREFIX, "correction", trace.id),
        kind="correction",
        at=trace.at,
        event_id=trace.id,
        exit_code=exit_code,
        status="error" if exit_code else "ok",
    )
