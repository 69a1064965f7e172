"""What a task's evidence is judged against: the files here, and the commands that ran on them."""

from collections.abc import Collection
from functools import cached_property

from gitmem.git.repo import Repo
from gitmem.git.tree_id import WorkingTree, working_tree
from gitmem.local import receipts
from gitmem.records.thread import Check
from gitmem.records.trace import Trace
from gitmem.sessions.passing_commands import passing_runs
from gitmem.tasks.conditions import unmet


class Checkout:
    """The reader's checkout, at one moment."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def tree(self) -> WorkingTree | None:
        """Return the state of the files, or None in a bare repository."""
        if not self._repo.location.worktree:
            return None
        receipts.require_own_process_for_submodules(self._repo)
        return working_tree(self._repo)

    def meets_conditions(self, check: Check) -> bool:
        """Return whether the check's conditions on files and on git hold."""
        return not unmet(self._repo, check)

    def passing_runs(self, commands: Collection[str]) -> dict[str, Trace]:
        """Return, by command, the trace in which an agent saw it pass on these same files."""
        return passing_runs(self._repo, commands)
