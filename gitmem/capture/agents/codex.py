"""Turning Codex CLI's hook events into traces."""

import json
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from gitmem.capture.agents import Data, SessionNotes, Setup, turns
from gitmem.capture.agents.fields import (
    integer,
    mapping,
    new_call,
    string,
    text_of,
    with_exit_code,
    with_patch,
)
from gitmem.records.trace import Trace

SETUP = Setup(
    file=".codex/hooks.json",
    mcp_file=".codex/config.toml",
    programs=("codex",),
    home=".codex",
    trust="Start Codex here, trust the project, then approve gitmem's hooks with /hooks. "
    "Until then Codex skips them without a word.",
    user_trust="Start Codex, and approve gitmem's hooks with /hooks.",
    answered=("SessionStart", "UserPromptSubmit", "PostToolUse"),
    hears_before_call=True,
)

_SHELLS = ("Bash", "exec_command", "shell", "shell_command", "local_shell")
_RECENT = 32 * 1024 * 1024  # how far from the transcript's end a call that just ended can be


def from_hook(event: Data, notes: SessionNotes) -> Iterator[Trace]:
    base = turns.base_trace(event)
    name, call_id = string(event, "hook_event_name"), string(event, "tool_use_id")
    trace = tool_call(base, call_id, string(event, "tool_name"), event.get("tool_input"))
    output = text_of(event.get("tool_response"))
    # A patch that fails has no other event, and nor has a command that is left running.
    if name == "PreToolUse" and (trace.command or trace.tool == "apply_patch"):
        yield trace._replace(provisional=True, changes=())
    elif name == "PostToolUse" and trace.command:
        yield with_exit_code(trace, exit_code(base.transcript, call_id), output)
    elif name == "PostToolUse":
        refused = trace.changes and re.match(r"Exit code: [1-9]", output)
        error = refused or mapping(event, "tool_response").get("isError")
        yield trace._replace(output=output, status="error" if error else "ok")
    else:
        yield from turns.turn_traces(event, base)


def coming_call(event: Data, notes: SessionNotes) -> Trace | None:
    if event.get("hook_event_name") != "PreToolUse":
        return None
    call_id, tool = string(event, "tool_use_id"), string(event, "tool_name")
    return tool_call(turns.base_trace(event), call_id, tool, event.get("tool_input"))


def tool_call(base: Trace, call_id: str, tool: str, arguments: object) -> Trace:
    trace = new_call(base, tool, arguments, shell=tool in _SHELLS)._replace(event_id=call_id)
    if tool == "apply_patch":
        return with_patch(trace, string(arguments, "command", "input", "patch"))
    return trace


def exit_code(transcript: str, call_id: str) -> int | None:
    """Look up a command's exit code in the transcript, since the hook's event has none."""
    if not call_id or not os.path.isfile(transcript):
        return None
    with (
        suppress(OSError, ValueError),
        open(transcript, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        end, floor = len(content), max(0, len(content) - _RECENT)
        while (hit := content.rfind(json.dumps(call_id).encode(), floor, end)) >= 0:
            start, stop = content.rfind(b"\n", 0, hit) + 1, content.find(b"\n", hit)
            end = start  # the next search looks before this line
            with suppress(ValueError):
                line = json.loads(content[start : stop if stop > 0 else len(content)])
                if (code := _code_in(mapping(line, "payload"), call_id)) is not None:
                    return code
    return None


def split_result(result: str) -> tuple[int | None, str]:
    """Split a command's result, as the model sees it, into its exit code and its output."""
    header, marker, output = result.partition("Output:\n")
    status = re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?[0-9]{1,9})$", header)
    return (int(status[1]), output) if status and marker else (None, result)


def _code_in(payload: Data, call_id: str) -> int | None:
    if mapping(payload, "item").get("id") == call_id:
        return integer(payload["item"], "exit_code")
    if payload.get("call_id") != call_id:
        return None
    code = integer(payload, "exit_code")
    return split_result(text_of(payload.get("output")))[0] if code is None else code
