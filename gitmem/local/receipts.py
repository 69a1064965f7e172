"""Running a command again after its first process died, without writing twice.

The first process hands over a receipt before it publishes each write. The second skips every
write whose commits did reach their branches, and carries on with the result on the receipt.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gitmem.errors import GitError

if TYPE_CHECKING:
    from pathlib import Path

    from gitmem.git.repo import Repo

# The write's op, its commits, and its pickled result and notices.
Receipt = tuple[str, list[str], bytes]


class Declined(BaseException):
    """The command needs the caller's own process, for its input, signing key or sandbox."""


@dataclass
class Receipts:
    """The receipts of one command, in its first process or its second."""

    hand_over: Callable[[Receipt], None] | None = None  # set in the first process
    held: list[Receipt] = field(default_factory=list)  # set in the second

    def issue(self, op: str, commits: list[str], result: object, notices: list[str]) -> None:
        """Hand over the receipt for a write that is about to be published."""
        if self.hand_over:
            import pickle

            self.hand_over((op, commits, pickle.dumps((result, notices))))

    def redeem(self, op: str, landed: Callable[[str], bool]) -> tuple[Any, list[str]] | None:
        """Return the result and notices of the first process's next such write, if it landed."""
        for receipt in [receipt for receipt in self.held if receipt[0] == op]:
            self.held.remove(receipt)
            arrived = [landed(commit) for commit in receipt[1]]
            if all(arrived):
                import pickle

                result, notices = pickle.loads(receipt[2])
                return result, notices
            if any(arrived):
                raise partly_written()
        return None


current: ContextVar[Receipts | None] = ContextVar("receipts", default=None)


def partly_written() -> GitError:
    return GitError(
        "Only part of the change was written: plain git got to its proposal meanwhile.",
        "See what `gitmem log` has of it, then make the rest again.",
    )


def require_own_process_for_submodules(repo: "Repo") -> None:
    """Raise Declined in the daemon if the repository has a submodule.

    `git status` obeys a submodule's config, which an agent in a sandbox can replace.
    """
    if _is_first_process() and _may_have_submodule(repo.location.git_dir):
        entries = repo.git.fields("ls-files", "--stage", "-z", "--", ":/")
        if any(entry.startswith("160000") for entry in entries):
            raise Declined


def _may_have_submodule(git_dir: "Path") -> bool:
    """Return False if git's index surely has none, which spares listing all of its entries.

    A split or a sparse index has entries that are not in its file.
    """
    try:
        content = (git_dir / "index").read_bytes()
    except OSError:
        return True
    is_partial = b"sdir" in content or any(git_dir.glob("sharedindex.*"))
    return is_partial or 0o160000.to_bytes(4) in content


def require_own_process() -> None:
    """Raise Declined in the daemon, so that the caller's own process runs the command.

    Call it before anything that the caller's sandbox might forbid it to do itself.
    """
    if _is_first_process():
        raise Declined


def _is_first_process() -> bool:
    """Return whether the daemon is running this command for its caller."""
    receipts = current.get()
    return bool(receipts and receipts.hand_over)
