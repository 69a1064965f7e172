"""GitHub Copilot CLI's transcripts: one file of events for a session and its subagents."""

import re
from collections.abc import Iterator
from pathlib import Path

from gitmem.capture.agents import Data, copilot_cli
from gitmem.capture.agents.fields import mapping, string, text_of
from gitmem.capture.transcripts.lines import Source, agent_folder, as_remark, to_timestamp
from gitmem.records.trace import Trace

# The name that hooks give to each tool.
_TOOLS = {
    **dict.fromkeys(("bash", "powershell"), "Bash"),
    **dict.fromkeys(("edit", "str_replace_editor", "apply_patch"), "Edit"),
    **dict.fromkeys(("grep", "rg"), "Grep"),
    "ask_user": "AskUserQuestion",
    "create": "Write",
    "glob": "Glob",
    "task": "Agent",
    "update_todo": "TodoWrite",
    "view": "Read",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
}
_FROM_HOOKS = re.compile(r'\n{0,2}Tool "[^"\n]*" \w+\. Additional guidance from \w+ hooks:\n')


def find(worktrees: list[Path]) -> Iterator[Path]:
    """Yield the transcripts that began in these worktrees. All projects share one folder."""
    sessions = agent_folder("COPILOT_HOME", ".copilot") / "session-state"
    for file in sorted(sessions.glob(f"*/{copilot_cli.TRANSCRIPT}")):
        try:
            _, first = next(Source(file).lines(), (0, {}))
            folder = string(mapping(first, "data", "context"), "cwd")
            if folder and any(map(Path(folder).resolve().is_relative_to, worktrees)):
                yield file
        except (OSError, ValueError):  # nothing says that it is this project's
            continue


def companions(path: Path) -> Iterator[Path]:
    yield from ()


def read(source: Source) -> Iterator[Trace]:
    session = _Session()
    for number, line in source.lines():
        yield from session.take(line, string(line, "id") or str(number))
    yield from session.finish()


class _Session:
    """What is known so far. An agent's last text before its next prompt is its response."""

    def __init__(self) -> None:
        self._base = Trace()
        self._calls: dict[tuple[str, str], Trace] = {}  # by subagent and id
        self._answers: dict[str, Trace] = {}  # by subagent

    def take(self, line: Data, line_id: str) -> Iterator[Trace]:
        """Yield the traces that this line completes."""
        data, subagent = mapping(line, "data"), copilot_cli.subagent_of(line)
        at = to_timestamp(line.get("timestamp"))
        here = self._base._replace(at=at, subagent=subagent, delivery=line_id)
        here = here._replace(model=string(data, "model"))
        call = subagent, string(data, "toolCallId")
        match line.get("type"):
            case "session.start" | "session.resume" if not subagent:
                yield from self.finish()
                self._move(string(data, "sessionId"), mapping(data, "context"))
            case "session.context_changed" if not subagent:
                self._move("", data)
            case "user.message" if _is_prompt(data) and not subagent:
                yield from self._end_turn("")
                yield here._replace(kind="prompt", text=data["content"])
            case "assistant.message" if string(data, "content").strip():
                yield from as_remark(self._answers.pop(subagent, None))
                answer = here._replace(kind="response", text=data["content"])
                self._answers[subagent] = answer._replace(ends_turn=not subagent)
            case "tool.execution_start":
                yield from as_remark(self._answers.pop(subagent, None))
                tool = string(data, "toolName")
                made = copilot_cli.tool_call(here, _TOOLS.get(tool, tool), data.get("arguments"))
                self._calls[call] = made._replace(event_id=call[1])
            case "tool.execution_complete" if call in self._calls:
                yield _finished(self._calls.pop(call)._replace(at=at), data)
            case "subagent.completed":
                yield from self._end_turn(subagent or call[1])
            case "abort" if not subagent:
                yield from as_remark(self._answers.pop("", None))
            case "session.compaction_complete" if data.get("success") and not subagent:
                yield here._replace(kind="compaction", text=string(data, "trigger"))
                if summary := string(data, "summaryContent"):
                    yield here._replace(kind="summary", text=summary)

    def finish(self) -> Iterator[Trace]:
        """Yield the answers that nothing has followed."""
        yield from self._answers.values()
        self._answers.clear()

    def _end_turn(self, subagent: str) -> Iterator[Trace]:
        if subagent in self._answers:
            yield self._answers.pop(subagent)

    def _move(self, run: str, context: Data) -> None:
        self._base = Trace(
            run=run or self._base.run,
            cwd=string(context, "cwd") or self._base.cwd,
            branch=string(context, "branch") or self._base.branch,
        )


def _is_prompt(message: Data) -> bool:
    """Return whether a user's message was typed, rather than sent by a skill or by autopilot."""
    is_injected = string(message, "source").startswith(("skill-", "agent-", "system"))
    if is_injected or message.get("isAutopilotContinuation"):
        return False
    return copilot_cli.is_typed(string(message, "content"))


def _finished(trace: Trace, data: Data) -> Trace:
    """Return the call's trace with its result, and without what hooks added to that."""
    if data.get("success") is False:
        error = string(data.get("error"), "message") or text_of(data.get("error"))
        return trace._replace(status="error", output=_FROM_HOOKS.split(error)[0])
    output = text_of(mapping(data, "result").get("content"))
    return copilot_cli.succeeded(trace, _FROM_HOOKS.split(output)[0])
