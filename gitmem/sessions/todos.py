"""An agent's own to-do list, read from the calls with which it keeps that list."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.capture.agents import Data
from gitmem.capture.agents.fields import mapping, mappings, string, unpacked
from gitmem.records.trace import Trace

# The tools that are given the whole list, and the argument that holds it.
_WHOLE_LISTS = {
    "todowrite": "todos",  # Claude Code, OpenCode and Cursor
    "writetodos": "todos",  # Gemini CLI
    "updatetodos": "todos",  # Cursor
    "createplan": "todos",  # Cursor
    "updateplan": "plan",  # Codex
}
_ITEM_TOOLS = ("taskcreate", "taskupdate", "tasklist")  # Claude Code
_STATES = {
    "inprogress": "in_progress",
    "blocked": "blocked",
    "completed": "done",
    "done": "done",
    "cancelled": "cancelled",
    "canceled": "cancelled",
}
_CUT = r"\[… [\d,]+ characters cut …\]"
_LISTED = r"(?m)^#(\S+) \[(\w+)\] (.+?)(?: \[blocked by [^\][\n]*\])?$"


class Todo(NamedTuple):
    """One item of an agent's to-do list."""

    text: str
    state: str  # pending, in_progress, blocked, done or cancelled
    added: str  # when

    @property
    def is_open(self) -> bool:
        return self.state not in ("done", "cancelled")


def keeps_todos(trace: Trace) -> bool:
    """Return whether the trace is a call that wrote or showed the main agent's list."""
    name = _plain(trace.tool)
    if trace.kind != "tool" or trace.status in ("error", "interrupted"):
        return False
    if trace.subagent:  # it has a list of its own, but may tick off the main agent's items
        return name == "taskupdate"
    return name in _WHOLE_LISTS or name in _ITEM_TOOLS


def todos_after(calls: Iterable[Trace]) -> list[Todo]:
    """Return the list as these calls left it. Each must have passed `keeps_todos`."""
    todos: dict[str, Todo] = {}
    created = 0
    for call in calls:
        name, given = _plain(call.tool), mapping(unpacked(call.input))
        if name == "taskcreate":
            created += 1
            number = re.search(r'(?:Task #|"id": ?")(\w+)', call.output)
            _put(todos, number[1] if number else str(created), given, call.at)
        elif name == "taskupdate":
            _put(todos, str(given.get("taskId")), given, call.at, may_add=False)
        elif name == "tasklist":  # it may have items from before the session's capture began
            for item in _listed_in(call.output):
                _put(todos, str(item.get("id")), item, call.at)
        elif isinstance(items := unpacked(given.get(_WHOLE_LISTS[name])), list):
            todos = _rewritten(todos, mappings(items), call.at, merge=given.get("merge") is True)
    return [*todos.values()]


def _rewritten(old: dict[str, Todo], items: list[Data], at: str, *, merge: bool) -> dict[str, Todo]:
    """Return the list after a call that replaces it, or that merges items into it by their ids."""
    todos = dict(old) if merge else {}
    added = {todo.text: todo.added for todo in old.values()}
    for place, item in enumerate(items):
        _put(todos, str(item.get("id", f"{at}/{place}")), item, added.get(_text_of(item), at))
    return todos


def _put(todos: dict[str, Todo], key: str, item: Data, at: str, *, may_add: bool = True) -> None:
    """Add an item, or change the fields that it gives."""
    status = _plain(string(item, "status")).removeprefix("todostatus")
    old = todos.get(key, Todo("", "pending", at))
    text = _text_of(item) or old.text
    if status == "deleted":
        todos.pop(key, None)
    elif text and (may_add or key in todos):
        todos[key] = Todo(text, _STATES.get(status, "pending") if status else old.state, old.added)


def _text_of(item: Data) -> str:
    # Gemini CLI's text is its `description`. Claude Code's `description` is only detail.
    keys = ("subject",) if "taskId" in item else ("content", "step", "subject", "description")
    return " ".join(re.sub(_CUT, " … ", string(item, *keys)).split())


def _listed_in(output: str) -> list[Data]:
    """Return the items in a listing, which is JSON from a hook and lines from a transcript."""
    rows = re.findall(_LISTED, output)
    as_lines = [{"id": number, "status": state, "subject": text} for number, state, text in rows]
    return mappings(mapping(unpacked(output)).get("tasks")) or as_lines


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")
