"""One thing that a session showed, before it is stored."""

import re

from gitmem.frozen import frozen
from gitmem.learn.story import Step
from gitmem.records.event import Evidence
from gitmem.records.ids import derived_id, digest
from gitmem.records.learned import Observation


@frozen
class Lesson:
    """Something that a session showed, which becomes an observation and perhaps a memory."""

    type: str  # an observation's
    subject: str  # equal for two that are about one thing
    text: str
    steps: tuple[Step, ...]  # that show it; it belongs to the episode of the last
    memory_type: str = ""  # with none, it stays an observation
    confidence: float = 0.7
    earlier: tuple[Evidence, ...] = ()  # from other sessions
    lifetime_days: int = 0  # 0 for no end
    model: str = ""
    explanation: "Lesson | None" = None  # of a fix, in the agent's words; it is never shared
    undone_by: Step | None = None  # a later step that took it back
    is_project_wide: bool = False  # observed once in a project, rather than once in an episode

    @property
    def id(self) -> str:
        scope = "" if self.is_project_wide else self.steps[-1].episode
        return derived_id(Observation.prefix, scope, self.type, self.subject)


def subject_of(*parts: object) -> str:
    """Return a short hash that is equal for two lessons about the same thing."""
    return digest(parts)[:16]


def as_code(text: str) -> str:
    """Return the text as a markdown code span, whatever backticks it has."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    if not longest:
        return f"`{text}`"
    ticks = "`" * (longest + 1)
    return f"{ticks} {text} {ticks}"


def join_words(items: list[str], last: str = "and") -> str:
    """Return the items as in "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"
