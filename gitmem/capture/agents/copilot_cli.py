"""Turning GitHub Copilot CLI's hook events into traces.

Hooks that are named in Claude Code's way get events, and tool names, much like Claude Code's. They
have no ids, so their timestamps tell a second delivery from a second call.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from gitmem.capture.agents import Data, SessionNotes, Setup
from gitmem.capture.agents.fields import (
    mapping,
    new_call,
    string,
    text_of,
    unpacked,
    with_exit_code,
    with_patch,
)
from gitmem.records.trace import Trace

SETUP = Setup(
    file=".github/hooks/gitmem.json",
    # It reads .github/mcp.json only where there is no .mcp.json, which is Claude Code's too.
    mcp_file=".mcp.json",
    programs=("copilot",),
    home=".copilot",
    trust="Start a new Copilot CLI session, and trust this folder.",
    answered=("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"),
    hears_before_call=True,
)

TRANSCRIPT = "events.jsonl"
_ACTIONS = {"Edit": "modify", "Write": "add"}  # its Write refuses a file that exists
# An edit's arguments as other agents name them, by which its lines are read later.
_USUAL_NAMES = {"old_str": "old_string", "new_str": "new_string", "file_text": "content"}
_EXIT_CODE = r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?[0-9]{1,9})>\s*\Z"
_WRITTEN_WITHIN = 1  # seconds
_RECENT = 2 * 1024 * 1024  # how far from the transcript's end a turn's answer can be


def from_hook(event: Data, notes: SessionNotes) -> Iterator[Trace]:
    base = _base_trace(event, notes)
    match string(event, "hook_event_name"):
        case "SessionStart":
            yield base._replace(kind="start", text=string(event, "source"))
        case "UserPromptSubmit" if base.subagent:  # its own subagents will name only it
            notes.put(base.subagent, {"run": base.run})
        case "UserPromptSubmit" if is_typed(string(event, "prompt")):
            notes.put(f"{base.run} prompt", {"at": base.delivery})
            yield base._replace(kind="prompt", text=string(event, "prompt"))
        case "PostToolUse":
            result = mapping(event, "tool_result").get("text_result_for_llm")
            yield succeeded(_call(base, event), text_of(result))
        case "PostToolUseFailure":
            yield _call(base, event)._replace(status="error", output=text_of(event.get("error")))
        case "Stop" if not base.subagent:
            answer = _awaited_answer(base.transcript, string(notes.get(f"{base.run} prompt"), "at"))
            yield base._replace(kind="response" if answer else "stop", text=answer, ends_turn=True)
        case "SubagentStop" if base.subagent and string(event, "last_assistant_message"):
            yield base._replace(kind="response", text=event["last_assistant_message"])
        case "PreCompact" if not base.subagent:
            yield base._replace(kind="compaction", text=string(event, "trigger"))
        case "SessionEnd":
            yield base._replace(kind="end", text=string(event, "reason"))


def coming_call(event: Data, notes: SessionNotes) -> Trace | None:
    if event.get("hook_event_name") != "PreToolUse":
        return None
    return _call(_base_trace(event, notes), event)


def is_typed(prompt: str) -> bool:
    """Return whether a person typed the prompt. Copilot CLI also sends notices as prompts."""
    return bool(prompt) and not prompt.lstrip().startswith("<system_notification>")


def tool_call(base: Trace, tool: str, arguments: object) -> Trace:
    """Return the trace of a call to the tool that hooks know by this name."""
    arguments = unpacked(arguments)
    if tool in _ACTIONS and isinstance(arguments, dict):
        arguments = {_USUAL_NAMES.get(key, key): value for key, value in arguments.items()}
    trace = new_call(base, tool, arguments, shell=tool == "Bash", action=_ACTIONS.get(tool, ""))
    if tool == "Edit" and not trace.paths:  # OpenAI's models edit with a patch
        patch = arguments if isinstance(arguments, str) else string(arguments, "input", "patch")
        return with_patch(trace, patch)
    return trace


def succeeded(trace: Trace, output: str) -> Trace:
    """Return the call's trace with its result. A command that fails counts as a success too."""
    if not trace.command:
        return trace._replace(status="ok", output=output)
    if status := re.search(_EXIT_CODE, output):
        return with_exit_code(trace, int(status[1]), output[: status.start()])
    return with_exit_code(trace, None, output)  # it is still running


def subagent_of(line: Data) -> str:
    """Return the subagent that a transcript's line is from, if any."""
    return string(line, "agentId") or string(line.get("data"), "parentToolCallId")


def _base_trace(event: Data, notes: SessionNotes) -> Trace:
    """Return the fields that all events have. A subagent's give its own id as the session's."""
    parent = string(event, "parent_agent_id")
    return Trace(
        run=(string(notes.get(parent), "run") or parent) if parent else string(event, "session_id"),
        subagent=string(event, "agent_id"),
        cwd=string(event, "cwd"),
        delivery=string(event, "timestamp"),
        transcript=string(event, "transcript_path"),
    )


def _call(base: Trace, event: Data) -> Trace:
    return tool_call(base, string(event, "tool_name"), event.get("tool_input"))


def _awaited_answer(transcript: str, asked_at: str) -> str:
    """Look up the answer that ended a turn in the transcript, since the hook's event has none.

    The hook can start before Copilot CLI has written that line, or any of the turn.
    """
    if not os.path.isfile(transcript):
        return ""
    deadline = time.monotonic() + _WRITTEN_WITHIN
    while not (answer := _last_answer(transcript, asked_at)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return answer


def _last_answer(transcript: str, asked_at: str) -> str:
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(os.path.getsize(transcript) - _RECENT, 0))
        for row in reversed(file.read().split(b"\n")):
            line = mapping(unpacked(row.decode(errors="replace")))
            if line.get("type") in ("user.message", "assistant.message") and not subagent_of(line):
                said = mapping(line, "data")
                is_answer = line["type"] == "assistant.message" and not said.get("toolRequests")
                is_earlier = "" < string(line, "timestamp") < asked_at  # both are ISO 8601, in UTC
                return string(said, "content") if is_answer and not is_earlier else ""
    return ""
