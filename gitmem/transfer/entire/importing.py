"""An import of Entire's branch, a session at a time. One that is cut off goes on when run again."""

from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from gitmem.capture.transcripts import reader
from gitmem.capture.transcripts.lines import Source
from gitmem.errors import InvalidError, NotFoundError
from gitmem.git.branch_files import files_in
from gitmem.git.repo import Repo
from gitmem.jobs.turns import record_imported
from gitmem.local.state import State
from gitmem.past_work.opening import past_work
from gitmem.records.ids import digest
from gitmem.sessions.other_machines import find_roots
from gitmem.sessions.transcript_import import Importer, TranscriptReport
from gitmem.store.store import Store
from gitmem.transfer.entire import BRANCH, REFS
from gitmem.transfer.entire.branch import Branch, StoredSession
from gitmem.transfer.entire.commits import SessionCommits
from gitmem.transfer.entire.report import EntireReport
from gitmem.transfer.entire.transcripts import write_transcripts

_CURSOR = "entire/"  # for each session, a hash of what was imported
_UNREAD = "unread"
_NOT_HERE = "its transcript is not in this clone"
_INDEXING = 120  # seconds at most
_OWN_BATCH = 50  # of the user's sessions, whose episodes are stored in one commit


def count_on_branch(store: Store) -> tuple[int, int]:
    """Return how many sessions the repository's branch has, and how many no import has seen."""
    names = {session.name for session in Branch(store.repo).sessions()}
    return len(names), len(names - State(store.folder).cursors(_CURSOR).keys()) if names else 0


def import_entire(store: Store, path: Path | None, *, dry_run: bool) -> EntireReport:
    """Import the sessions on the branch of the repository at `path`, by default this one."""
    if path and not path.is_dir():
        raise NotFoundError(f"{path} is not a folder.", "Name a repository, or . for this one.")
    branch = Branch(Repo(path) if path else store.repo)
    if not branch.tips:
        raise NotFoundError(
            f"{path or 'This repository'} has no branch {BRANCH} and no refs under {REFS}.",
            f"Fetch the one that the remote has: `git fetch origin {BRANCH}:{BRANCH}`, "
            f"or `git fetch origin '{REFS}*:{REFS}*'`.",
        )
    return _Import(store, branch, dry_run=dry_run).run()


class _Import:
    """One import of the branch."""

    def __init__(self, store: Store, branch: Branch, *, dry_run: bool) -> None:
        self._store, self._branch, self._dry_run = store, branch, dry_run
        self._sessions = branch.sessions()
        self._commits = SessionCommits(store, branch, self._sessions)
        self._state = State(store.folder)
        self._report = EntireReport()
        self._unrecorded: list[str] = []  # the user's sessions, whose episodes are yet to be stored
        self._cursors: dict[str, str | None] = {}

    def run(self) -> EntireReport:
        report, done = self._report, self._state.cursors(_CURSOR)
        report.left_out |= self._branch.unreadable
        for number, session in enumerate(self._sessions, 1):
            stamp = self._stamp(session)
            if done.get(session.name) == stamp:
                report.known += 1
            elif reason := self._import(session):
                report.left_out[session.longest.path] = reason
                self._cursors[_CURSOR + session.name] = _UNREAD
            else:
                self._cursors[_CURSOR + session.name] = stamp
            if session.longest.path not in report.left_out:
                self._note_gaps(session)
            if not self._unrecorded or len(self._unrecorded) >= _OWN_BATCH:
                self._save()
            self._store.progress("Reading sessions", number, len(self._sessions))
        self._save()
        if report.sessions and not self._dry_run:
            with past_work(self._store, _INDEXING):  # so that `why` and `recall` have them at once
                pass
        return report

    def _stamp(self, session: StoredSession) -> str:
        files = [*session.longest.chunks, *sorted(session.subagents.items())]
        return digest([files, self._commits.ids(session), self._commits.author(session)])[:16]

    def _import(self, session: StoredSession) -> str:
        """Import one session. Return why it cannot be read, or "" if it was."""
        if not session.agents:
            return f"gitmem cannot read the transcripts of {session.longest.label[:40]}"
        if not session.longest.size:
            is_missing = any(copy.is_missing for copy in session.copies)
            return _NOT_HERE if is_missing else "Entire stored no transcript"
        with TemporaryDirectory(prefix="gitmem-") as folder:
            files = write_transcripts(self._branch.objects, session, Path(folder))
            agent = next((each for each in session.agents if _first_run(each, files[0])), "")
            if not agent:
                return "its transcript has no prompt, answer or call that gitmem can read"
            runs = session.name, _first_run(agent, files[0])
            files = [file for file in files if _first_run(agent, file) in runs]  # not others'
            author = self._commits.author(session)
            importer = Importer(self._store, agent, dry_run=self._dry_run, author=author)
            importer.take_copy(files, self._roots(session, agent, files))
        links = [*self._commits.links(session)]
        importer.take_links(session.name, links)
        self._add_to_report(session, importer.report, author, files[0])
        if importer.report.sessions:
            self._report.commits.update(link.commit for link in links)
        if not author:
            self._unrecorded += importer.report.sessions
        return ""

    def _roots(self, session: StoredSession, agent: str, files: list[Path]) -> list[str]:
        traces = chain.from_iterable(reader(agent).read(Source(file)) for file in files)
        committed = {path for copy in session.copies for path in copy.touched}
        return find_roots(traces, self._project_files, committed)

    @cached_property
    def _project_files(self) -> set[str]:
        """The files that the project has, or had in one of the checkpoints."""
        found = {path for each in self._sessions for copy in each.copies for path in copy.touched}
        # Entire also lists the files of a worktree that is inside another, by their longer paths.
        found = {path for path in found if "worktrees/" not in path}
        git = self._store.repo.git
        if tree := git.maybe("rev-parse", "-q", "--verify", "HEAD^{tree}"):
            found.update(files_in(git, [tree])[tree])
        return found

    def _add_to_report(
        self, session: StoredSession, part: TranscriptReport, author: str, main: Path
    ) -> None:
        report, folder = self._report, session.longest.path

        def name_of(file: str) -> str:
            return folder if file == str(main) else f"{folder} ({Path(file).name})"

        new = [name for name in part.sessions if name not in report.sessions]
        report.sessions += new
        if not author:
            report.own += len(new)
        elif new:
            report.teammates[author] += len(new)
        for name in ("files", "imported", "updated", "unchanged", "paused", "purged"):
            setattr(report, name, getattr(report, name) + getattr(part, name))
        report.changes |= part.changes
        report.skipped.update({name_of(file): lines for file, lines in part.skipped.items()})
        report.skipped_reasons |= {name_of(f): why for f, why in part.skipped_reasons.items()}
        report.refused |= {name_of(file): why for file, why in part.refused.items()}

    def _note_gaps(self, session: StoredSession) -> None:
        if session.out_of_reach:
            self._report.incomplete[session.longest.path] = "a later copy is not in this clone"
        elif any(file.size is None for file in session.subagents.values()):
            reason = "a subagent's transcript is not in this clone"
            self._report.incomplete[session.longest.path] = reason

    def _save(self) -> None:
        """Store the episodes of the user's sessions, and only then note what has been imported."""
        if self._unrecorded and not self._dry_run:
            record_imported(self._store, [*dict.fromkeys(self._unrecorded)])
        if self._cursors and not self._dry_run:
            self._state.set_cursors(self._cursors)
        self._unrecorded, self._cursors = [], {}


def _first_run(agent: str, file: Path) -> str:
    """Return the agent's id for the session in a file, or "" if it is no transcript of its."""
    with suppress(InvalidError):
        return next((trace.run for trace in reader(agent).read(Source(file)) if trace.run), "")
    return ""
