"""Captured commands that passed on the files as they are now.

A hook has no time to hash the working tree, so this goes by the files' change times, which no
program can set back. Any doubt means that the command is run again.
"""

from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path

from gitmem.git.repo import Repo
from gitmem.local import receipts
from gitmem.local.ledger import Ledger
from gitmem.records.trace import Trace
from gitmem.sessions import timeline

_SESSIONS = 9
_SLACK = 0.01  # seconds by which a file's time may lag the clock


def passing_runs(repo: Repo, commands: Collection[str]) -> dict[str, Trace]:
    """Return each command's latest captured run, if that passed and no file has changed since."""
    place = repo.location.worktree_name
    recent = _recent_runs(Ledger(repo.location.state_dir), commands)
    runs = sorted((run for run in recent if run[0].worktree == place), key=lambda run: run[0].at)
    latest = {t.command.strip(): (t, since) for t, since in runs if not t.cwd}
    passed = {c: latest[c] for c in commands if c in latest and latest[c][0].exit_code == 0}
    if not passed or not repo.location.worktree:
        return {}
    receipts.require_own_process_for_submodules(repo)
    tracked, others = _last_changes(repo, repo.location.worktree)
    # It began after the event before it. While it ran, it may have left untracked files.
    return {
        command: trace
        for command, (trace, since) in passed.items()
        if tracked < _epoch(since) and others < _epoch(trace.at)
    }


def _recent_runs(ledger: Ledger, commands: Collection[str]) -> Iterator[tuple[Trace, str]]:
    """Yield the commands of this clone's latest sessions, each with the time just before it."""
    sessions = ledger.latest(_SESSIONS)
    # Before that, a session that is not looked at may have seen the same command fail.
    horizon = min(sessions.values()) if len(sessions) == _SESSIONS else 0
    for session in (each for each in sessions if ledger.mentions(each, commands)):
        line = timeline.load(ledger, session, again=True)
        before: dict[str, str] = {}
        for entry in timeline.listed(line.entries):
            trace, is_own = entry.trace, entry.file == line.own_file
            if trace.command and is_own and trace.source == "hook" and _epoch(trace.at) > horizon:
                yield trace, max(before.get(who, "") for who in ("", trace.subagent)) or trace.at
            before[trace.subagent] = trace.at


def _last_changes(repo: Repo, root: Path) -> tuple[float, float]:
    """Return when the tracked files last changed, and when any other file or folder did.

    A folder's time shows deletions.
    """
    tracked = repo.git.fields("ls-files", "-z", "--recurse-submodules")
    untracked = repo.git.fields("ls-files", "-z", "--others", "--exclude-standard")
    folders = {path.rpartition("/")[0] for path in (*tracked, *untracked)}
    folders |= {str(parent) for folder in folders for parent in Path(folder).parents}
    return _latest(root, tracked) + _SLACK, _latest(root, [*untracked, *folders]) + _SLACK


def _latest(root: Path, paths: Collection[str]) -> float:
    def changed(file: Path) -> float:
        try:
            return file.lstat().st_ctime
        except OSError:  # deleted, at the latest when its folder last changed
            return changed(file.parent)

    return max((changed(root / path) for path in paths), default=0)


def _epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()
