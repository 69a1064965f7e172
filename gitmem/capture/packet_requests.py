"""Which of an agent's events call for a context packet, and the reply that carries one."""

import json
import os
import re
from typing import NamedTuple

from gitmem.capture.agents import adapter
from gitmem.local.shown_memories import CitedFiles, Seen, ShownMemories
from gitmem.records.ids import digest
from gitmem.records.trace import Trace

LONG_DEBUGGING = 3  # failures of one command, before it passes
_MOST_PATHS = 40


class PacketRequest(NamedTuple):
    """What a packet is to be made for.

    It has only plain values, so that it can pass between a hook and the daemon.
    """

    agent: str
    dialect: str  # the agent whose hook is to be answered; others also run Claude Code's
    event: str
    folder: str
    session: str
    subagent: str
    trace: str
    prompt: str = ""
    paths: tuple[str, ...] = ()
    failure: str = ""  # the output of a call that failed
    may_ask: bool = False  # whether this could be the moment to ask the agent for notes
    cwd: str = ""  # from `folder`
    notice: str = ""  # what the agent is told in any case


def request_for(state_dir: str, trace: Trace, base: PacketRequest) -> PacketRequest | None:
    """Return `base` filled in from the trace, if the trace calls for a packet.

    Also note what later events go by: that a session has started or compacted, and which commands
    are failing. `base.may_ask` stays set only if the trace could end some work worth a note.
    """
    notes = ShownMemories(state_dir, base.session, base.subagent)
    if trace.kind in ("start", "compaction"):
        notes.owe(forget=trace.text != "resume")
    if base.event not in adapter(base.dialect).SETUP.answered:
        return None
    if trace.kind in ("start", "prompt"):
        prompt = trace.text if trace.kind == "prompt" else ""
        return base._replace(prompt=prompt, may_ask=base.may_ask and bool(prompt))
    if trace.kind != "tool" or "gitmem" in trace.tool:
        return None
    is_failure = trace.status == "error" or (trace.command and trace.status == "unknown")
    failure = trace.output.strip() if is_failure else ""
    seen = notes.read()
    may_ask = base.may_ask and not seen.is_asked and _may_end_some_work(trace, notes, seen)
    paths = paths_touched(trace, base.folder)
    request = base._replace(paths=paths, failure=failure, may_ask=may_ask)
    cited = CitedFiles(state_dir, base.agent).citing(request.paths) if request.paths else set()
    is_new = cited is None or cited - seen.shown - seen.offered
    return request if seen.is_owed or request.failure or is_new or may_ask else None


def runs_git_commit(command: str) -> bool:
    """Return whether the command line seems to run `git commit`."""
    pattern = r"\bgit(?: +-\S+(?: +\S+)?){0,4}? +commit\b"
    return "commit" in command and bool(re.search(pattern, command[:2000]))


def program_of(command: str) -> str:
    """Return one word for a command line's first program and subcommand, such as `go,test`.

    It stays the same while an agent narrows or widens what the command runs on.
    """
    for step in command[:2000].replace("&&", ";").replace("\n", ";").split(";"):
        words = [word for word in step.split() if "=" not in word and word not in ("run", "-m")]
        if words and words[0] not in ("cd", "export", "source", ".", "set", "#"):
            subcommand = [word for word in words[1:2] if word.isalpha()]
            return ",".join([os.path.basename(words[0]), *subcommand])
    return ""


def reply(dialect: str, event: str, context: str = "") -> str:
    """Return what the hook prints: any `context`, and what the agent needs to carry on."""
    said: dict[str, object] = {"continue": True} if event == "beforeSubmitPrompt" else {}
    if context and dialect == "cursor":
        said["additional_context"] = context
    elif context and dialect == "copilot-cli":
        said["additionalContext"] = context
    elif context:
        said["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    return f"{json.dumps(said)}\n" if said else ""


def _may_end_some_work(trace: Trace, notes: ShownMemories, seen: Seen) -> bool:
    """Return whether the call looks like a commit, or like the end of a long debugging.

    This only spares other calls the reading of the ledger, which has the last word.
    """
    if trace.command and (trace.status == "error" or seen.failed):
        program = digest(program_of(trace.command))[:10]
        if trace.status == "error":
            notes.add_result(program, passed=False)
        elif trace.status == "ok" and program in seen.failed:
            notes.add_result(program, passed=True)
            if seen.failed.count(program) >= LONG_DEBUGGING:
                return True
    return runs_git_commit(trace.command)


def paths_touched(trace: Trace, root: str) -> tuple[str, ...]:
    """Return the call's paths and those among its command's words.

    Some agents read files with the shell.
    """
    words = re.findall(r"[^\s'\"`;|&<>()=:,]+", trace.command[:2000])
    found = []
    folder = trace.cwd
    for before, word in zip(["", *words], words, strict=False):
        path = os.path.normpath(os.path.join(folder, word)).removeprefix(f"{root}/")
        if before == "cd":
            folder = "" if path == root else path
        elif word[0] != "-" and ("." in word[1:] or "/" in word or word.endswith("file")):
            found.append(path)
    return tuple(dict.fromkeys((*trace.paths, *found)))[:_MOST_PATHS]
