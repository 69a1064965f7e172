"""Writing a conversation as a transcript that Claude Code or Codex can resume."""

import json
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from gitmem import system
from gitmem.capture.agents.fields import mapping, string
from gitmem.capture.transcripts.lines import agent_folder
from gitmem.records.ids import digest
from gitmem.records.schema import Data
from gitmem.records.trace import Trace

_FROM_USER = ("prompt", "summary")
_LONGEST_FOLDER_NAME = 200


def write(agent: str, turns: Sequence[Trace], root: Path) -> tuple[str, str]:
    """Write a transcript for this worktree, and return its id and the command to resume it.

    Both are empty for an agent that cannot. The id is new, and follows from the conversation, so
    that no transcript is ever replaced and a second restore makes no second one.
    """
    if not turns or agent not in ("claude-code", "codex"):
        return "", ""
    if turns[0].kind not in _FROM_USER:  # as when capture was paused; a model needs one first
        turns = [Trace(kind="prompt", at=turns[0].at, text="[Not captured.]"), *turns]
    run = _uuid([str(root), [each.dump() for each in turns]])
    if agent == "claude-code":
        folder = agent_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects" / _claude_folder(root)
        _create(folder / f"{run}.jsonl", _claude_lines(run, turns, root), turns[-1].at)
        return run, f"claude --resume {run}"
    start = turns[0].at
    folder = agent_folder("CODEX_HOME", ".codex") / "sessions" / start[:10].replace("-", "/")
    name = f"rollout-{start[:19].replace(':', '-')}-{run}.jsonl"
    _create(folder / name, _codex_lines(run, turns, root), turns[-1].at)
    return run, f"codex resume {run}"


def _create(file: Path, lines: Iterator[Data], at: str) -> None:
    """Write a file that only its user can read, unless it exists.

    It gets the conversation's own time, so that it does not pass for the agent's latest.
    """
    content = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    if not os.path.lexists(file):
        system.write_durably(file, content.encode(), 0o600)
        os.utime(file, (datetime.fromisoformat(at).timestamp(),) * 2)


def _claude_folder(root: Path) -> str:
    """Return Claude Code's name for a project. It finds a long one by how that starts."""
    name = re.sub(r"[^A-Za-z0-9]", "-", str(root))
    if len(name) > _LONGEST_FOLDER_NAME:
        return f"{name[:_LONGEST_FOLDER_NAME]}-{digest(name)[:6]}"
    return name


def _claude_lines(run: str, turns: Sequence[Trace], root: Path) -> Iterator[Data]:
    parent = None
    for number, turn in enumerate(turns):
        for role, block in _claude_blocks(turn, f"toolu_{digest([run, number])[:24]}"):
            own = _uuid([run, number, role])
            message: Data = {"role": role, "content": [block]}
            if role == "assistant":
                message |= {"id": f"msg_{digest(own)[:24]}", "type": "message"}
            yield {
                "parentUuid": parent,
                "isSidechain": False,
                "type": role,
                "message": message,
                "uuid": own,
                "timestamp": turn.at,
                "userType": "external",
                "cwd": str(root),
                "sessionId": run,
            }
            parent = own


def _claude_blocks(turn: Trace, call: str) -> Iterator[tuple[str, Data]]:
    if turn.kind == "tool":
        given = mapping(turn.input) or ({"command": turn.command} if turn.command else {})
        yield "assistant", {"type": "tool_use", "id": call, "name": _name(turn), "input": given}
        result = {"content": _result(turn), "is_error": turn.status == "error"}
        yield "user", {"type": "tool_result", "tool_use_id": call} | result
    elif turn.text.strip():
        yield (
            "user" if turn.kind in _FROM_USER else "assistant",
            {"type": "text", "text": turn.text},
        )


def _codex_lines(run: str, turns: Sequence[Trace], root: Path) -> Iterator[Data]:
    start = turns[0].at
    header = {"id": run, "timestamp": start, "cwd": str(root), "source": "cli"}
    header |= {"originator": "gitmem", "cli_version": "0.0.0"}
    yield {"timestamp": start, "type": "session_meta", "payload": header}
    for number, turn in enumerate(turns):
        for kind, payload in _codex_items(turn, f"call_{digest([run, number])[:24]}"):
            yield {"timestamp": turn.at, "type": kind, "payload": payload}


def _codex_items(turn: Trace, call: str) -> Iterator[tuple[str, Data]]:
    """Yield the `response_item` lines that its model gets, and the events that its user sees."""
    if turn.kind == "tool":
        kind, given = (
            "function_call",
            {"name": _name(turn), "arguments": json.dumps(mapping(turn.input))},
        )
        if turn.tool == "apply_patch":
            patch = string(turn.input, "command", "input", "patch")
            kind, given = "custom_tool_call", {"name": turn.tool, "input": patch}
        elif turn.command:
            given = {"name": "exec_command", "arguments": json.dumps({"cmd": turn.command})}
        yield "response_item", {"type": kind, "call_id": call} | given
        yield "response_item", {"type": f"{kind}_output", "call_id": call, "output": _result(turn)}
    elif turn.text.strip():
        role, part, event = "assistant", "output_text", "agent_message"
        if turn.kind in _FROM_USER:
            role, part, event = "user", "input_text", "user_message"
        content = [{"type": part, "text": turn.text}]
        yield "response_item", {"type": "message", "role": role, "content": content}
        yield "event_msg", {"type": event, "message": turn.text}


def _name(call: Trace) -> str:
    """Return the tool's name in the characters that models accept."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.tool)[:64] or "tool"


def _result(call: Trace) -> str:
    """Return the call's result, and say so where none is known."""
    status = f"Exit code {call.exit_code}\n" if call.exit_code else ""
    silent = "Done." if call.status == "ok" else "[No result was captured.]"
    return (status + call.output).strip() or silent


def _uuid(source: object) -> str:
    return str(uuid.UUID(digest(source)[:32], version=4))
