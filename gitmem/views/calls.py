"""An agent's tool call as a person reads it: an edit as a diff, and a command with its result."""

from collections.abc import Iterator
from difflib import unified_diff

from gitmem.capture.agents.fields import mapping, string
from gitmem.frozen import frozen
from gitmem.records.trace import Trace
from gitmem.sessions.check_commands import Check
from gitmem.sessions.hunks import Hunk, hunks_of
from gitmem.sessions.refusals import is_refused
from gitmem.sessions.todos import Todo, keeps_todos, todos_after

GAP = "@"  # the row of a diff that stands for lines which did not change
# The arguments that say what a call is about, the most telling first.
_SUBJECTS = ("pattern", "query", "url", "subject", "description", "skill", "question", "prompt")


@frozen
class FileEdit:
    """What a call did to one file."""

    path: str
    action: str  # add, modify, delete or write
    rows: list[str]  # of its diff, each starting with +, -, a space or `GAP`
    is_whole: bool = False  # the rows are all of the file, and what they replaced is not known
    is_sample: bool = False  # the trace has expired, and only these added lines are left of it

    @property
    def added(self) -> int:
        return sum(row.startswith("+") for row in self.rows)

    @property
    def removed(self) -> int:
        return sum(row.startswith("-") for row in self.rows)


@frozen
class Call:
    """A tool call, or what the prose keeps of an edit whose trace has expired."""

    trace: Trace
    edits: list[FileEdit]
    checks: list[Check]  # the tests, builds and lints that it ran

    @property
    def is_refused(self) -> bool:
        return is_refused(self.trace)

    @property
    def has_failed(self) -> bool:
        """Return whether it failed, even if a pipe hid that from its exit code."""
        has_error = self.trace.status == "error" and not self.is_refused
        return has_error or not all(check.passed for check in self.checks)

    @property
    def subject(self) -> str:
        """Return what the call was about: its command, what it looked for, or its files."""
        trace = self.trace
        if trace.command:
            return trace.command
        if trace.changes:
            return ", ".join(change.path for change in trace.changes)
        named = " in ".join(filter(None, (string(trace.input, *_SUBJECTS), ", ".join(trace.paths))))
        plain = (f"{name}: {v}" for name, v in self.arguments.items() if isinstance(v, str | int))
        return named or ", ".join(plain)

    @property
    def arguments(self) -> dict[str, object]:
        """Return the arguments, unless the command, the diff or the to-dos say it all."""
        given = self.trace.input
        if not given or self.trace.command or self.todos or any(edit.rows for edit in self.edits):
            return {}
        return mapping(given) or {"input": given}

    @property
    def todos(self) -> list[Todo]:
        return todos_after([self.trace]) if keeps_todos(self.trace) else []


def call_of(trace: Trace, checks: list[Check]) -> Call:
    """Return the call with a diff for each file that it changed."""
    return Call(trace, [_edit_of(trace, *change) for change in trace.changes], checks)


def _edit_of(trace: Trace, path: str, action: str) -> FileEdit:
    if trace.kind == "edit":
        lines = mapping(trace.input).get(path) or ()
        return FileEdit(path, action, [f"+{line}" for line in lines], is_sample=True)
    hunks = hunks_of(trace, path)
    rows = [row for hunk in hunks for row in _rows_of(hunk)]
    return FileEdit(path, action, rows[1:], any(hunk.is_whole for hunk in hunks))


def _rows_of(hunk: Hunk) -> Iterator[str]:
    """Yield the hunk's diff, starting with a gap. A hunk does not know its line numbers."""
    for row in [*unified_diff(hunk.old, hunk.new, lineterm="")][2:]:
        yield GAP if row.startswith("@@") else row
