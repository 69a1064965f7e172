"""Reading the agents' own transcripts as traces, one module for each agent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol, cast

from gitmem.capture.agents import module_of
from gitmem.capture.transcripts.lines import Source
from gitmem.records.trace import Trace


class Reader(Protocol):
    def find(self, worktrees: list[Path]) -> Iterator[Path]:
        """The files, in the agent's usual place, that may hold sessions from these worktrees."""

    def companions(self, path: Path) -> Iterator[Path]:
        """The transcripts of the subagents that this session started."""

    def read(self, source: Source) -> Iterator[Trace]: ...


def reader(agent: str) -> Reader:
    return cast("Reader", module_of(__name__, agent))
