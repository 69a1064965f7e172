"""A piece of work, with its comments and the claim on it."""

from dataclasses import dataclass

from gitmem.records import values
from gitmem.records.base import Record, status_field
from gitmem.records.schema import Merge, Shape, many, one, spec

UNFINISHED = ("open", "paused", "active")
FINISHED = ("cancelled", "done")


@dataclass(frozen=True, kw_only=True)
class Comment(Shape):
    id: str = spec(values.line)
    by: str = spec(values.line)
    at: str = spec(values.timestamp)
    text: str = spec(values.prose, required=True, search="text")


@dataclass(frozen=True, kw_only=True)
class Claim(Shape):
    """A lease. `fence` is the task version that took it, so a later claim has a higher one."""

    actor: str = spec(values.line, required=True)
    identity: str = spec(values.line)
    clone: str = spec(values.line)
    worktree: str = spec(values.line)
    session: str = spec(values.line)
    token: str = spec(values.line, required=True)
    fence: int = spec(values.number(), 0)
    ttl: str = spec(values.duration, "2h")
    expires: str = spec(values.timestamp, required=True)


@dataclass(frozen=True, kw_only=True)
class Task(Record):
    kind = "task"
    prefix = "t"
    folder = "tasks"

    title: str = spec(values.line, required=True, search="title")
    status: str = status_field(*UNFINISHED, *FINISHED)
    priority: int = spec(
        values.number(0, 4), 2, rank=lambda level: -level, indexed=True, search="priority"
    )
    type: str = spec(values.line, search="type")
    labels: tuple[str, ...] = spec(
        values.set_of(values.line), (), merge=Merge.SET, indexed=True, search="tag"
    )
    assignee: str = spec(values.line, indexed=True, search="assignee")
    parent: str = spec(values.record_id, indexed=True, refers=True)
    after: tuple[str, ...] = spec(
        values.set_of(values.record_id), (), merge=Merge.SET, indexed=True, refers=True
    )
    links: tuple[str, ...] = spec(values.set_of(values.line), (), merge=Merge.SET)
    cite: tuple[str, ...] = spec(values.set_of(values.line), (), merge=Merge.SET, search="text")
    next_action: str = spec(values.prose, search="text")
    resolution: str = spec(values.prose, search="text")
    claim: Claim | None = spec(
        one(Claim), None, merge=Merge.LEASE, rank=lambda claim: claim["fence"]
    )
    comments: tuple[Comment, ...] = spec(many(Comment), (), merge=Merge.ITEMS, search="text")
    objective: str = spec(values.prose, merge=Merge.TEXT, search="text", body=True)

    @property
    def finished(self) -> bool:
        return self.status in FINISHED

    def live_claim(self, now: str) -> Claim | None:
        """The claim, unless it has run out or the work is over."""
        if self.claim and not self.finished and self.claim.expires > now:
            return self.claim
        return None
