"""Answering `why`, which draws on both stores and on the captured sessions."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from gitmem.history.lines import ExplainedFile, explain
from gitmem.history.trail import Trail, Why
from gitmem.history.why import Inquiry
from gitmem.memory.code.places import Lines
from gitmem.memory.in_doubt import CheckedMemories
from gitmem.past_work.opening import past_work
from gitmem.recall.feedback import Feedbacks
from gitmem.records.base import Record
from gitmem.sessions.sessions import Episodes, Sessions
from gitmem.sessions.traces import Traces
from gitmem.workspace.workspace import Workspace


def why(workspace: Workspace, subject: str, get_record: Callable[[str], Record]) -> Why:
    """Return the work behind a subject and, for a memory, the feedback on it."""
    with _trail(workspace) as trail:
        found = Inquiry(trail, get_record).answer(subject)
    if found.kind == "memory":
        found.feedback += Feedbacks(workspace.store, workspace.personal).list(found.subject)
    return found


def explain_file(workspace: Workspace, path: str, lines: Lines) -> ExplainedFile:
    """Return some lines of a file, by its path from the root, with the work behind each."""
    with _trail(workspace) as trail:
        return explain(trail, path, lines)


@contextmanager
def _trail(workspace: Workspace) -> Iterator[Trail]:
    seen = workspace.catch_up_for_author()
    seen.require_readable()
    memories = CheckedMemories(seen, workspace.personal)
    sessions = Sessions(workspace.store, workspace.trace_index)
    episodes = Episodes(workspace.store, workspace.trace_index)
    traces = Traces(workspace.store, workspace.trace_index)
    with ExitStack() as opened:
        opened.enter_context(workspace.trace_index.steady())
        open_past_work = cache(lambda: opened.enter_context(past_work(workspace.store)))
        yield Trail(seen, workspace.personal, memories, sessions, episodes, traces, open_past_work)
