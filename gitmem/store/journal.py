"""The branch's commits, read as a journal."""

from dataclasses import dataclass

from gitmem.git import history
from gitmem.records import times
from gitmem.store.store import Store


@dataclass(frozen=True)
class JournalEntry:
    commit: str
    at: str
    subject: str
    op: str  # `git` for a commit that gitmem did not make
    records: list[str]
    actor: str
    identity: str
    session: str
    code: str


def read_journal(store: Store, path: str | None, limit: int) -> list[JournalEntry]:
    """Newest first. With `path`, only the commits that changed that file."""
    scope = ("--full-history", "--simplify-merges", "--", path) if path else ("--",)
    count = f"--max-count={min(limit, 2**31 - 1) or -1}"
    entries = []
    for commit in history.log(store.repo.git, "--date-order", count, store.tip(), *scope):
        op, actor, session, code = (
            commit.trailer(f"Gitmem-{key}") for key in ("Op", "Actor", "Session", "Code")
        )
        entries.append(
            JournalEntry(
                commit=commit.id,
                at=times.from_epoch(commit.time),
                subject=commit.subject,
                op=op or "git",
                records=commit.trailers("Gitmem-Record"),
                actor=actor or "user",
                identity=commit.author,
                session=session,
                code=code,
            )
        )
    return entries
