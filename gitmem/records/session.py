"""The records of captured work: an agent's session, and each episode within it."""

from collections.abc import Sequence
from typing import Any, Self

from gitmem.records import values
from gitmem.records.base import Record, status_field
from gitmem.records.schema import Data, Merge, Shape, declared, many, spec

OUTCOMES = ("unknown", "abandoned", "partial", "failed", "succeeded")
BULKY = ("commands", "evidence")  # the fields that take most of the time to load an episode


def derived(default: object = "", **options: Any) -> Any:
    """Declare a field that is worked out from traces, and so never conflicts.

    Two clones that import one transcript may differ here, and neither value is anyone's edit.
    """
    read = options.pop("read", values.line)
    return spec(read, default, merge=Merge.HIGHEST, **options)


@declared
class CommandRun(Shape):
    """A command that an agent ran. Its id is its trace's."""

    id: str = spec(values.line)
    command: str = spec(values.line, required=True, search="text")
    exit_code: int | None = spec(values.number(0, 2**32), None)
    result: str = spec(values.line)  # of a test, build or lint: passed or failed
    error: str = spec(values.line, search="text")


@declared
class Session(Record):
    """One conversation with an agent, from its start to its end."""

    kind = "session"
    prefix = "s"
    folder = "sessions"

    title: str = derived(search="title", private=True)
    status: str = status_field("active", "idle", "ended", merge=Merge.HIGHEST)
    agent: str = derived(indexed=True)
    model: str = derived()
    branch: str = derived(private=True)
    last_active: str = derived(read=values.timestamp)
    episodes: int = derived(0, read=values.number())
    traces: int = derived(0, read=values.number())
    note: str = spec(values.prose, merge=Merge.TEXT, search="text", body=True)


@declared
class Episode(Record):
    """One piece of work within a session, with its commands, files and outcome."""

    kind = "episode"
    prefix = "ep"
    folder = "episodes"

    title: str = derived(search="title", private=True)
    status: str = status_field("open", "closed", merge=Merge.HIGHEST)
    # Two fields, so that an override in one clone never clashes with a later turn in another.
    derived_outcome: str = derived("unknown", read=values.choice(*OUTCOMES), rank=OUTCOMES.index)
    outcome_reason: str = derived(search="text")
    override: str = spec(values.choice(*OUTCOMES))
    override_reason: str = spec(values.line, search="text")
    request: str = derived(private=True)  # what was asked, in the user's own words
    answer: str = derived(private=True)  # how the agent's report begins
    task: str = spec(values.record_id, indexed=True, refers=True)
    task_reason: str = derived(private=True)
    follows: str = derived(read=values.record_id)  # the failed episode that this one takes up
    branch: str = derived(private=True)
    code: str = derived(read=values.object_id, tolerant=True)  # HEAD at its last trace
    commits: tuple[str, ...] = spec(values.set_of(values.object_id), (), merge=Merge.SET)
    files: tuple[str, ...] = spec(
        values.set_of(values.line), (), merge=Merge.SET, search="text", private=True
    )
    subagents: tuple[str, ...] = spec(
        values.set_of(values.line), (), merge=Merge.SET, tolerant=True
    )
    skills: tuple[str, ...] = spec(
        values.set_of(values.line), (), merge=Merge.SET, indexed=True, tolerant=True, private=True
    )
    evidence: tuple[CommandRun, ...] = spec(
        many(CommandRun), (), merge=Merge.ITEMS, search="text", private=True
    )
    commands: tuple[CommandRun, ...] = spec(
        many(CommandRun), (), merge=Merge.ITEMS, search="text", private=True
    )
    omitted: int | None = derived(None, read=values.number(), private=True)  # files and commands
    traces: int = derived(0, read=values.number())
    first_trace: str = derived()
    last_trace: str = derived()
    last_active: str = derived(read=values.timestamp)
    session: str = spec(values.line, indexed=True, last=True)
    excerpt: str = spec(values.prose, merge=Merge.HIGHEST, search="text", body=True, private=True)

    @property
    def outcome(self) -> str:
        return self.override or self.derived_outcome

    @classmethod
    def load(cls, data: object, **undeclared: Any) -> Self:
        """Read an episode, taking `outcome` as an override unless the evidence agrees.

        That key comes from an export or a hand edit.
        """
        if isinstance(data, dict) and "outcome" in data:
            data = data.copy()
            if (given := data.pop("outcome")) != data.get("derived_outcome"):
                data["override"] = data.get("override") or given
        return super().load(data, **undeclared)

    def to_json(self) -> Data:
        return super().to_json() | {"outcome": self.outcome}


def main_episode(episodes: Sequence[Episode]) -> Episode:
    """Return the one that a session is named after: the longest of those that changed files."""
    return max(episodes, key=lambda episode: (bool(episode.files), episode.traces))
