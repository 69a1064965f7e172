"""Telling cited code that a checkout has yet to get from code that it has changed or lost.

It goes by the code and not by its commit, which a squash or a rebase replaces.
"""

from contextlib import suppress
from functools import cached_property, lru_cache

from gitmem.errors import GitError
from gitmem.git import history
from gitmem.git.history import Commit
from gitmem.git.repo import Repo
from gitmem.memory.code.freshness import Codebase, Found
from gitmem.memory.code.places import Place
from gitmem.records.event import Anchor
from gitmem.text import times

_DAY = 86400
_AWAITED = 14 * _DAY  # after which code that no fetch has brought is taken to be abandoned
_LOOK_BACK = 90 * _DAY  # before a citation, for the changes to its file
_CHANGES = 15  # to a file that are read, on each side of the citation's time
_BRANCHES = 30  # the latest


class NewerCode:
    """Looks for cited code beyond one version of the code, whose commit is `head`."""

    def __init__(self, repo: Repo, head: str) -> None:
        self._repo, self._head = repo, head
        self._git = repo.git.using("--literal-pathspecs", GIT_NO_LAZY_FETCH="1")
        self._at = lru_cache(maxsize=128)(lambda commit: Codebase.at(repo, commit))
        self._bases = lru_cache(maxsize=None)(self._merge_bases)
        self._changes = lru_cache(maxsize=128)(self._read_changes)

    def has(self, anchor: Anchor, found: Found, cited_at: str, *, is_from_elsewhere: bool) -> bool:
        """Return whether the anchor's code, which is not in this version, is newer than it.

        `found` is what this version has instead. `is_from_elsewhere` means from another clone.
        """
        if not self._head or not cited_at:
            return False
        try:
            is_to_come = self._is_unmerged(anchor) or (
                is_from_elsewhere and self._may_be_unfetched(anchor, cited_at)
            )
            if not is_to_come or self._holds(self._head, anchor):
                return False
            return not self._was_overtaken(anchor, found, cited_at)
        except GitError:
            return False

    def _is_unmerged(self, anchor: Anchor) -> bool:
        """Return whether merging one of this clone's branches would bring the code."""
        commits = [*self._unmerged_tips]
        if anchor.commit in self._to_be_pulled:  # a later commit there may have changed it again
            commits.append(anchor.commit)
        return any(
            self._holds(commit, anchor)
            and not any(self._holds(base, anchor) for base in self._bases(commit))
            for commit in commits
        )

    def _may_be_unfetched(self, anchor: Anchor, cited_at: str) -> bool:
        """Return whether the code may be in a commit that has yet to reach this clone."""
        if not self._is_awaited(cited_at):
            return False
        if anchor.commit and self._repo.objects.has(anchor.commit):
            return not self._holds(anchor.commit, anchor)  # so it was cited before it was committed
        if (self._repo.location.common_dir / "shallow").exists():
            # The commit may as well be in the history that was cut off.
            return self._head_time[:19] < cited_at[:19]
        return True

    def _is_awaited(self, cited_at: str) -> bool:
        return times.now() < times.later(cited_at, _AWAITED) or self._fetch_time < cited_at

    def _was_overtaken(self, anchor: Anchor, found: Found, cited_at: str) -> bool:
        """Return whether this history has had the code, or changed that place after it was cited.

        That is how a squash or a rebase shows that it has landed.
        """
        path = Place.of(anchor).path
        if found.path not in ("", path) and self._changes_around(found.path, cited_at)[1]:
            return True
        earlier, later = self._changes_around(path, cited_at)
        nearest = [*later[-_CHANGES:], *earlier[:_CHANGES]]
        versions = {commit for each in nearest for commit in (each.id, *each.parents[:1])}
        if any(self._holds(commit, anchor) for commit in versions):
            return True
        if not later:
            return False
        before = self._at(next(iter(later[-1].parents), ""))
        return before.words_at(anchor) != self._at(self._head).words_at(anchor)

    def _changes_around(self, path: str, moment: str) -> tuple[list[Commit], list[Commit]]:
        """Return this history's commits to a file before a moment, and after it, newest first."""
        changes = self._changes(path, times.later(moment, -_LOOK_BACK)[:10])
        return (
            [each for each in changes if times.from_epoch(each.time) <= moment],
            [each for each in changes if times.from_epoch(each.time) > moment],
        )

    def _read_changes(self, path: str, day: str) -> list[Commit]:
        since = f"--since={day}T00:00:00Z"
        return history.log(self._git, "--first-parent", since, self._head, "--", path)

    def _holds(self, commit: str, anchor: Anchor) -> bool:
        return self._at(commit).holds(anchor)

    def _merge_bases(self, commit: str) -> list[str]:
        return history.merge_bases(self._git, commit, [self._head])

    @cached_property
    def _unmerged_tips(self) -> list[str]:
        return history.unmerged_tips(self._git, self._head)[:_BRANCHES]

    @cached_property
    def _to_be_pulled(self) -> set[str]:
        """Return the commits that this branch's upstream or the trunk has, and `head` lacks."""
        if not self._unmerged_tips:
            return set()
        tips = (history.full_id(self._git, "@{upstream}"), history.trunk(self._git))
        return set(self._git.text("rev-list", *filter(None, tips), f"^{self._head}", "--").split())

    @cached_property
    def _head_time(self) -> str:
        return times.from_epoch(history.log(self._git, "-1", self._head, "--")[0].time)

    @cached_property
    def _fetch_time(self) -> str:
        """Return when the code was last fetched, or for a new clone when it was last committed."""
        location = self._repo.location
        fetches = []
        for folder in (location.git_dir, location.common_dir):
            with suppress(OSError):
                fetches.append(times.from_epoch((folder / "FETCH_HEAD").stat().st_mtime))
        return max(fetches) if fetches else self._head_time
