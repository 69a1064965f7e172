"""The moments at which the working agent may have a lesson to write down."""

import re
from collections.abc import Sequence

from gitmem.capture.packet_requests import LONG_DEBUGGING, program_of, runs_git_commit
from gitmem.capture.paths import is_inside
from gitmem.sessions.commands import edits_files
from gitmem.sessions.pushback import pushes_back
from gitmem.sessions.timeline import Entry
from gitmem.text.prompts import own_words

# What the request for notes says has happened, for each moment.
MOMENTS = {
    "commit": "You have just committed some work.",
    "correction": "The user may have just corrected you. Deal with that first.",
    "debugging": "A command that kept failing passes now.",
}
_FEWEST_CALLS = 15  # before a commit; less work than that has seldom found anything out
_WRITING_TOOL = re.compile(r"(?:gitmem[_-]+|^MCP:)(?:file_notes|remember)$")


def moment_at(entries: Sequence[Entry]) -> str:
    """Return which of `MOMENTS` the last of a session's entries is, or "" for none."""
    *earlier, last = entries
    if last.trace.subagent:
        return ""
    if last.trace.kind == "prompt":
        has_worked = any(entry.trace.kind == "tool" for entry in earlier)
        return "correction" if has_worked and pushes_back(own_words(last.trace.text)) else ""
    if _ends_a_long_debugging(earlier, last):
        return "debugging"
    calls = [entry for entry in earlier if entry.trace.kind == "tool"]
    is_substantial = len(calls) >= _FEWEST_CALLS and any(map(_edits, calls))
    return "commit" if is_substantial and _made_a_commit(earlier, last) else ""


def has_written_notes(entries: Sequence[Entry]) -> bool:
    """Return whether the agent has filed notes or remembered something, and so needs no asking."""
    return any(
        _WRITING_TOOL.search(trace.tool) or "gitmem remember " in trace.command
        for trace in (entry.trace for entry in entries)
        if trace.status == "ok"
    )


def _made_a_commit(earlier: Sequence[Entry], last: Entry) -> bool:
    """Return whether git printed a new commit, or HEAD moved. `| tail` hides an exit code."""
    trace = last.trace
    if not runs_git_commit(trace.command):
        return False
    others = (e.trace for e in reversed(earlier) if e.trace.worktree == trace.worktree)
    before = next((other.commit for other in others), trace.commit)
    return bool(last.commits) or (trace.status == "ok" and trace.commit != before)


def _ends_a_long_debugging(earlier: Sequence[Entry], last: Entry) -> bool:
    """Return whether a command passes that had failed several times, with edits in between."""
    program = program_of(last.trace.command)
    if not program or last.trace.status != "ok" or _failed(last):
        return False
    failures, has_edited = 0, False
    for entry in reversed(earlier):
        has_edited = has_edited or _edits(entry)
        is_a_run = not entry.trace.subagent and program_of(entry.trace.command) == program
        if is_a_run and _failed(entry):
            failures += 1
            if failures >= LONG_DEBUGGING and has_edited:
                return True
        elif is_a_run and entry.trace.status == "ok":
            break
    return False


def _failed(entry: Entry) -> bool:
    return entry.trace.status == "error" or not all(check.passed for check in entry.checks)


def _edits(entry: Entry) -> bool:
    trace = entry.trace
    is_edit = any(is_inside(change.path) for change in trace.changes) or edits_files(trace.command)
    return is_edit and trace.status != "error"
