"""One thing that a session showed, before it is stored."""

import re
from dataclasses import dataclass

from gitmem.learn.story import Step
from gitmem.records.event import Evidence
from gitmem.records.ids import derived_id, digest
from gitmem.records.learned import Observation


@dataclass(frozen=True)
class Lesson:
    type: str  # an observation's
    subject: str  # equal for two that are about one thing
    text: str
    steps: tuple[Step, ...]  # that show it; it belongs to the episode of the last
    remembered_as: str = ""  # a memory's type; with none, it stays an observation
    confidence: float = 0.7
    earlier: tuple[Evidence, ...] = ()  # from other sessions
    lasts: int = 0  # days; 0 for no end
    model: str = ""
    undone_by: Step | None = None  # a later step that took it back
    is_single: bool = False  # observed once in a project, rather than once in an episode

    @property
    def id(self) -> str:
        scope = "" if self.is_single else self.steps[-1].episode
        return derived_id(Observation.prefix, scope, self.type, self.subject)


def subject_of(*parts: object) -> str:
    return digest(parts)[:16]


def quoted(text: str) -> str:
    """As a code span, whatever backticks it has."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, gap = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{gap}{text}{gap}{fence}"


def joined(items: list[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if items[1:] else "".join(items)
