"""What an agent's edit replaced in a file, read from the arguments of its tool call."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from gitmem.capture.agents.fields import mapping, mappings, string
from gitmem.records.trace import Trace

_MOST_ROWS = 5000  # of a file that is compared whole


class Hunk(NamedTuple):
    """One replacement in a file, with the unchanged lines around it that the agent gave."""

    old: list[str]
    new: list[str]
    is_whole: bool = False  # `new` is all of the file, and what it replaced is not known

    def changes(self) -> Iterator[tuple[range, range]]:
        """Yield each change as the range of old lines and the range of new ones."""
        matcher = SequenceMatcher(None, self.old[:_MOST_ROWS], self.new[:_MOST_ROWS])
        for how, a, b, c, d in matcher.get_opcodes():
            if how != "equal":
                yield range(a, b), range(c, d)

    @property
    def removed(self) -> list[str]:
        return [self.old[n] for rows, _ in self.changes() for n in rows]

    @property
    def added(self) -> list[str]:
        return [self.new[n] for _, rows in self.changes() for n in rows]


def hunks_of(trace: Trace, path: str) -> list[Hunk]:
    """Return what the call replaced in this file, whichever agent's tool made the edit.

    An edit that a shell command made has no hunks.
    """
    given = trace.input
    patch = (
        given if isinstance(given, str) else string(given, "command", "input", "patch", "patchText")
    )
    if "*** " in patch:
        parts = re.findall(
            r"(?ms)^\*\*\* (?:Add|Update) File: (.+?)\n(.*?)(?=^\*\*\* \w+ File|\Z)", patch
        )
        return [
            h for name, diff in parts if _is_same_file(name, path) for h in _hunks_in_diff(diff)
        ]
    found: list[Hunk] = []
    for name, change in mapping(given).items():  # as Codex's transcripts have them
        if _is_same_file(name, path) and (diff := string(change, "unified_diff")):
            found += _hunks_in_diff(diff)
    for edit in mappings(mapping(given).get("edits")) or [mapping(given)]:
        old, new = (string(edit, f"{side}_string", f"{side}String") for side in ("old", "new"))
        if old or new:
            found.append(Hunk(old.splitlines(), new.splitlines()))
        elif content := string(edit, "content", "contents"):
            found.append(Hunk([], content.splitlines(), is_whole=True))
    return found


def _hunks_in_diff(diff: str) -> Iterator[Hunk]:
    for part in re.split(r"(?m)^@@.*\n?", diff):
        rows = [row for row in part.splitlines() if not row.startswith(("*** ", "\\"))]
        old, new = ([row[1:] for row in rows if row[:1] != other] for other in "+-")
        if old != new:
            yield Hunk(old, new)


def _is_same_file(name: str, path: str) -> bool:
    name = name.strip().replace("\\", "/").removeprefix("./")
    return f"/{name}".endswith(f"/{path}") or path.endswith(f"/{name}")
