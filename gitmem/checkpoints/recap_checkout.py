"""What this checkout has of a session's work, and what has changed in it since."""

import os
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from gitmem.capture.paths import is_excluded
from gitmem.checkpoints.commit_links import readable
from gitmem.git import history
from gitmem.git.worktree import uncommitted
from gitmem.local import receipts
from gitmem.local.preferences import read_preferences
from gitmem.records.trace import Trace
from gitmem.sessions.last_work import Work
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.phrases import count

_MOST_COMMITS = 100


class RecapCheckout:
    """This worktree at one moment. Git is asked only for what is needed, and once."""

    def __init__(self, store: Store, known_uncommitted: list[str] | None) -> None:
        self._repo, self._git, self._location = store.repo, store.repo.git, store.repo.location
        self.branch, self._head = self._location.head()
        self._known_uncommitted, self._state_dir = known_uncommitted, store.folder

    @cached_property
    def uncommitted(self) -> list[str]:
        """Return the uncommitted paths, except those that are not to be captured even by name."""
        if not self._location.worktree:
            return []
        paths = self._known_uncommitted
        if paths is None or any("\\" in path for path in paths):  # as `readable` has spelt it
            receipts.require_own_process_for_submodules(self._repo)
            paths = uncommitted(self._git).paths()
        excluded = read_preferences(self._state_dir).exclude
        return [path for path in paths if not is_excluded(path, excluded)]

    def has_been_on(self, trace: Trace) -> bool:
        """Return whether the trace is from this worktree or this branch."""
        if trace.branch and trace.branch == self.branch:
            return True
        if trace.source == "hook":
            return trace.worktree == self._location.worktree_name
        # A transcript names no worktree. It is the main one's, unless another has its branch.
        if self._location.worktree_name:
            return False
        may_be_elsewhere = trace.branch and self._has_other_worktrees
        return not (may_be_elsewhere and self._location.checkout_of(f"refs/heads/{trace.branch}"))

    @cached_property
    def _has_other_worktrees(self) -> bool:
        return (self._location.common_dir / "worktrees").exists()

    def left_by(self, work: Work) -> list[str]:
        """Return the uncommitted files that the work changed, with a tool or with a command."""
        if not work.last_edit:
            return []
        left, unsure = set(), set()
        for path in self.uncommitted:
            changed = self._changed_at(path)
            if path in work.files or (work.edited_by_command and changed <= work.last.at):
                if work.first.at <= changed <= work.last.at:
                    left.add(path)
                elif path in work.files or not changed:
                    unsure.add(path)
        # One that is gone, or was changed again later, may have been committed in between.
        return sorted(left | (unsure and unsure - self._committed_after(work.last_edit)))

    def was_committed_since(self, work: Work) -> bool:
        """Return whether a commit made after the work's last edit has any of its files."""
        return bool(work.last_edit and work.files & self._committed_after(work.last_edit))

    def has_lost(self, work: Work) -> bool:
        """Return whether the work's edits are gone, though nothing was committed since it began."""
        is_unmoved = work.first.commit == work.last.commit == self._head
        is_here = work.last.worktree == self._location.worktree_name
        if not (work.files and self._head and is_unmoved and is_here):
            return False
        if work.last.branch != self.branch or work.files & {*self.uncommitted}:
            return False
        listed = os.fsencode("\0".join(work.files))
        return self._git.attempt("check-ignore", "-z", "--stdin", stdin=listed).returncode == 1

    def unpushed(self, work: Work) -> list[str]:
        """Return the commits that no remote has. With no remote, those since the work began."""
        if not self._head:
            return []
        remote_refs = history.list_refs(self._git, "refs/remotes/")
        if any("/gitmem/" not in ref for ref in remote_refs):
            return self._commits(self._head, "--not", "--remotes")
        return self._commits_after(work.first)

    def changes_since(self, work: Work) -> list[str]:
        """Return, in words, how the checkout has changed since the work's last trace."""
        last, changes = work.last, []
        if last.branch not in ("", "HEAD", self.branch):
            changes.append(
                f"it was on {last.branch}, and this is {self.branch or 'a detached HEAD'}"
            )
        elif last.commit and not history.is_ancestor(self._git, last.commit, self._head):
            changes.append(f"HEAD no longer has its commit {last.commit[:7]}")
        elif commits := self._commits_after(last):
            changes.append(f"{count_of_commits(commits)}, the latest {commits[0]}")
        if edited := [
            readable(path) for path in self.uncommitted if self._changed_at(path) > last.at
        ]:
            more = f" and {count(len(edited) - 3, 'more file')}" if edited[3:] else ""
            changes.append(f"edits to {', '.join(edited[:3])}{more}")
        if operation := self._location.operation_in_progress():
            changes.append(f"a {operation} is in progress")
        return changes

    def _changed_at(self, path: str) -> str:
        """Return when the file was last written, or "" if it is gone."""
        with suppress(OSError, ValueError, OverflowError):
            return times.from_epoch((self._git.folder / path).lstat().st_mtime)
        return ""

    def _after(self, trace: Trace) -> list[str]:
        """Return the arguments for the commits after a trace. A transcript has only its time."""
        if trace.commit and history.full_id(self._git, trace.commit):
            return [f"{trace.commit}..{self._head}"]
        return [f"--max-age={int(datetime.fromisoformat(trace.at).timestamp()) + 1}", self._head]

    def _commits_after(self, trace: Trace) -> list[str]:
        return self._commits(*self._after(trace)) if self._head not in ("", trace.commit) else []

    def _committed_after(self, trace: Trace) -> set[str]:
        if self._head in ("", trace.commit):
            return set()
        options = ("-z", "--name-only", "--no-renames", "--no-show-signature", "--format=")
        most = f"--max-count={_MOST_COMMITS}"
        return set(self._git.fields("log", most, *options, *self._after(trace), "--"))

    def _commits(self, *revisions: str) -> list[str]:
        found = history.log(self._git, f"--max-count={_MOST_COMMITS}", *revisions, "--")
        return [f"{commit.id[:7]} {commit.subject}" for commit in found]


def count_of_commits(commits: list[str]) -> str:
    """Return how many commits these are, of which only so many were listed."""
    return ("at least " if len(commits) == _MOST_COMMITS else "") + count(len(commits), "commit")
