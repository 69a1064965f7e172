"""One invented session in the formats of each agent: its hook events, and its transcripts.

The user asks for a fix. A check fails, one edit misses, two files change, the check passes, and a
subagent lists the folder. `CTX_*` stands for context that a hook injected, which is never stored.
"""

import itertools
import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

PROMPT = "Fix the cart total so the check passes."
CHECK = "python3 -B check.py"
FOLDER = "/srv/example/store"
MAIN, CHILD = "transcript.jsonl", "transcript-subagent.jsonl"

_CART, _NOTES = f"{FOLDER}/cart.py", f"{FOLDER}/NOTES.md"
_FAILS, _PASSES, _LISTING = "FAIL: 7 is not 13", "ok", "cart.py\ncheck.py"
_ANSWER, _FOLLOW_UP, _LAST_ANSWER = "The total adds up now.", "Is that all?", "Yes."
_ERRAND, _REPORT = "Count the files.", "There are two."
_USAGE = {"input_tokens": 100, "output_tokens": 10}  # of each reply
_START = datetime(2026, 3, 4, 9, tzinfo=UTC)


class Sample(NamedTuple):
    agent: str
    events: list[dict]
    transcripts: dict[str, list[dict]]  # the lines of each file, the session's own first


def _clock():
    seconds = itertools.count()
    return lambda: f"{_START + timedelta(seconds=next(seconds)):%Y-%m-%dT%H:%M:%S}.000Z"


def _text(text, kind="text"):
    return [{"type": kind, "text": text}]


def claude_code():
    events, files, now = [], {MAIN: [], CHILD: []}, _clock()
    numbers = itertools.count(1)
    turn = "turn-1"

    def hook(name, **fields):
        common = {"session_id": "claude-1", "cwd": FOLDER, "prompt_id": turn}
        events.append(common | {"hook_event_name": name} | fields)

    def line(kind, content=None, child=False, **fields):
        row = {"type": kind, "uuid": f"line-{next(numbers)}", "timestamp": now(), "cwd": FOLDER}
        row |= {"sessionId": "claude-1", "gitBranch": "main", "isSidechain": child}
        row |= {"promptId": turn, "message": {"role": kind, "content": content}}
        if kind == "assistant":
            row["message"]["usage"] = _USAGE
        files[CHILD if child else MAIN].append(row | ({"agentId": "a1"} if child else {}) | fields)

    def tool(name, arguments, shown, result=None, child=False):
        """A call with no `result` has failed."""
        call_id = f"toolu_{next(numbers)}"
        call = {"tool_name": name, "tool_input": arguments, "tool_use_id": call_id}
        who = {"agent_id": "a1", "agent_type": "general-purpose"} if child else {}
        hook("PreToolUse", **call, **who)
        if result:
            hook("PostToolUse", **call, **who, tool_response=result)
        elif name == "Bash":  # an edit that misses shows only in the batch
            hook("PostToolUseFailure", **call, **who, error=shown, is_interrupt=False)
        hook("PostToolBatch", **who, tool_calls=[call | {"tool_response": shown}])
        use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        line("assistant", [use], child)
        block = {"type": "tool_result", "tool_use_id": call_id, "content": shown}
        line("user", [block | {"is_error": not result}], child, toolUseResult=result or shown)

    def ask(prompt):
        hook("UserPromptSubmit", prompt=prompt)
        line("user", prompt)
        line("attachment", attachment={"content": ["CTX_SessionStart"]})

    def answer(text):
        hook("Stop", last_assistant_message=text, stop_hook_active=False)
        line("assistant", _text(text))
        hook("SessionEnd", reason="other")

    hook("SessionStart", source="startup", prompt_id=None)
    files[MAIN].append({"type": "queue-operation", "operation": "enqueue"})
    ask(PROMPT)
    tool("Bash", {"command": CHECK}, f"Exit code 3\n{_FAILS}")
    tool("Read", {"file_path": _CART}, "1\tx - y", {"type": "text", "file": {"content": "x - y"}})
    edit = {"file_path": _CART, "old_string": "x - y", "new_string": "x + y"}
    tool("Edit", edit | {"old_string": "z"}, "<tool_use_error>Not found.</tool_use_error>")
    tool("Edit", edit, "Updated.", {"filePath": _CART})
    tool("Write", {"file_path": _NOTES, "content": "Add.\n"}, "Created.", {"type": "create"})
    tool("Bash", {"command": CHECK}, _PASSES, {"stdout": _PASSES, "stderr": ""})
    tool("mcp__gitmem__recall", {"query": "total"}, _text("Nothing."), _text("Nothing."))
    hook("SubagentStart", agent_id="a1", agent_type="general-purpose")
    line("user", _ERRAND, child=True)
    tool("Bash", {"command": "ls"}, _LISTING, {"stdout": _LISTING, "stderr": ""}, child=True)
    line("assistant", _text(_REPORT), child=True)
    hook("SubagentStop", agent_id="a1", agent_type="plan", last_assistant_message=_REPORT)
    tool("Agent", {"prompt": _ERRAND}, _text(_REPORT), {"content": _text(_REPORT)})
    answer(_ANSWER)

    turn = "turn-2"
    hook("SessionStart", source="resume", prompt_id=None)
    hook("PreCompact", trigger="manual")
    hook("SubagentStop", agent_id="a2", agent_type="", last_assistant_message="A summary.")
    hook("SessionStart", source="compact")
    line("system", subtype="compact_boundary", compactMetadata={"trigger": "manual"})
    line("user", "A summary.", isCompactSummary=True)
    line("user", "<command-name>/compact</command-name>")
    line("user", "A caveat.", isMeta=True)

    turn = "turn-3"
    ask(_FOLLOW_UP)
    answer(_LAST_ANSWER)
    return Sample("claude-code", events, files)


def claude_code_with_a_background_subagent():
    call = {"tool_name": "Agent", "tool_input": {"prompt": _ERRAND}, "tool_use_id": "toolu_1"}
    child = {"agent_id": "a1", "agent_type": "plan", "last_assistant_message": _REPORT}
    notice = "<task-notification>\n<task-id>a1</task-id>\n</task-notification>"
    rows = [
        ("turn-1", "UserPromptSubmit", {"prompt": PROMPT}),
        ("turn-1", "PostToolUse", call | {"tool_response": {"isAsync": True}}),
        ("turn-1", "SubagentStop", child),
        ("turn-1", "Stop", {"last_assistant_message": _ANSWER}),
        ("turn-2", "UserPromptSubmit", {"prompt": notice}),
        ("turn-2", "Stop", {"last_assistant_message": _LAST_ANSWER}),
    ]
    common = {"session_id": "claude-2", "cwd": FOLDER}
    events = [common | {"prompt_id": turn, "hook_event_name": name} | f for turn, name, f in rows]
    return Sample("claude-code", events, {})


class _Codex:
    """`style` is "script" where the model wraps its calls in JavaScript, "direct" where it does
    not, and "old" for a release whose transcripts have no items."""

    def __init__(self, style):
        self.style, self.events, self.files = style, [], {}
        self.file, self.turn = MAIN, ""
        self._now, self._numbers = _clock(), itertools.count(1)
        self.hook("SessionStart", source="startup")
        self.line("session_meta", id="codex-1", cwd=FOLDER, git={"branch": "main"})

    def hook(self, name, **fields):
        event = {"session_id": "codex-1", "cwd": FOLDER, "hook_event_name": name}
        event |= {"turn_id": self.turn, "transcript_path": self.file}
        if self.file == CHILD:
            event |= {"agent_id": "codex-2", "agent_type": "default"}
        self.events.append(event | fields)

    def line(self, kind, **payload):
        row = {"timestamp": self._now(), "type": kind, "payload": payload}
        self.files.setdefault(self.file, []).append(row)

    def item(self, kind, **fields):
        if self.style != "old":
            self.line("event_msg", type="item_completed", item={"type": kind} | fields)

    def begin(self, turn, prompt=""):
        self.turn = turn
        self.line("event_msg", type="task_started", turn_id=turn)
        injected = _text("CTX_SessionStart", "input_text")
        self.line("response_item", type="message", role="developer", content=injected)
        self.line("turn_context", turn_id=turn, model="example-model")
        if prompt:
            self.hook("UserPromptSubmit", prompt=prompt)
            self._say("user_message", "UserMessage", prompt)

    def answer(self, text):
        self._say("agent_message", "AgentMessage", text)
        self.line("event_msg", type="task_complete", turn_id=self.turn)
        self.hook("SubagentStop" if self.file == CHILD else "Stop", last_assistant_message=text)

    def shell(self, command, code, output):
        item = {"command": ["/bin/bash", "-lc", command], "exit_code": code}
        self._call(
            ("Bash", {"command": command}, output),
            {"type": "function_call", "name": "exec_command"},
            {"arguments": json.dumps({"cmd": command})},
            f"Process exited with code {code}\nOutput:\n{output}",
            {"kind": "CommandExecution", "aggregated_output": output} | item,
        )

    def patch(self, changes):
        """A patch with no `changes` misses."""
        verbs = {"update": "Update", "add": "Add"}
        files = changes or {"cart.py": "update"}
        body = "".join(f"*** {verbs[how]} File: {name}\n+x + y\n" for name, how in files.items())
        patch = f"*** Begin Patch\n{body}*** End Patch\n"
        output, item = "apply_patch verification failed", None
        if changes:
            output = "Exit code: 0\nOutput:\nSuccess."
            changed = {f"{FOLDER}/{name}": {"type": how} for name, how in changes.items()}
            item = {"kind": "FileChange", "changes": changed, "status": "completed"}
        if changes and self.style == "old":
            output = json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})
        call = {"type": "custom_tool_call", "name": "apply_patch"}
        self._call(
            ("apply_patch", {"command": patch}, output), call, {"input": patch}, output, item
        )

    def recall(self):
        result = {"content": _text("Nothing.")}
        item = {"kind": "McpToolCall", "server": "gitmem", "tool": "recall", "status": "completed"}
        item |= {"arguments": {"query": "total"}, "result": result}
        self._call(("mcp__gitmem__recall", {"query": "total"}, result), {}, {}, "", item)

    def fix(self, changes):
        self.begin("turn-1", PROMPT)
        self.shell(CHECK, 3, _FAILS)
        self.patch({})
        self.patch(changes)
        self.shell(CHECK, 0, _PASSES)

    def _say(self, old_kind, kind, text):
        if self.style == "old":
            self.line("event_msg", type=old_kind, message=text)
        self.item(kind, content=_text(text))

    def _call(self, hooked, call, arguments, output, item):
        """A call with no `item` has failed, and fires no PostToolUse."""
        call_id = item_id = f"call_{next(self._numbers)}"
        if self.style == "script":
            item_id = f"exec-{call_id}"
            call, arguments = {"type": "custom_tool_call", "name": "exec"}, {"input": "await f()"}
            output = _text("Script completed", "input_text")
        name, tool_input, response = hooked
        fields = {"tool_name": name, "tool_input": tool_input, "tool_use_id": item_id}
        self.hook("PreToolUse", **fields)
        self.line("response_item", **call, **arguments, call_id=call_id)
        if item:
            self.item(**item, id=item_id)
            self.hook("PostToolUse", **fields, tool_response=response)
        self.line("response_item", type=f"{call['type']}_output", call_id=call_id, output=output)
        total = {"total_tokens": 110 * next(self._numbers)}
        info = {"last_token_usage": _USAGE, "total_token_usage": total}
        self.line("event_msg", type="token_count", info=info)


def codex():
    session = _Codex("script")
    session.fix({"cart.py": "update", "NOTES.md": "add"})
    session.recall()

    session.file = CHILD
    session.line("session_meta", id="codex-2", parent_thread_id="codex-1", cwd=FOLDER)
    session.begin("turn-of-child")
    session.hook("SubagentStart")
    session.shell("ls", 0, _LISTING)
    session.answer(_REPORT)

    session.file, session.turn = MAIN, "turn-1"
    session.answer(_ANSWER)
    session.hook("SessionEnd", reason="other")
    session.hook("SessionStart", source="resume", turn_id=None)
    session.begin("turn-2", _FOLLOW_UP)
    session.shell("ls", 0, _LISTING)
    session.hook("PreCompact", trigger="auto")
    session.line("compacted", message="A summary.")
    session.answer(_LAST_ANSWER)
    session.hook("SessionEnd", reason="other")
    return Sample("codex", session.events, session.files)


def codex_with_direct_tools():
    session = _Codex("direct")
    session.fix({"cart.py": "update", "NOTES.md": "add"})
    session.answer(_ANSWER)
    session.hook("SessionEnd", reason="other")
    return Sample("codex", session.events, session.files)


def codex_0_128():
    session = _Codex("old")
    session.fix({"cart.py": "update"})
    session.answer(_ANSWER)
    return Sample("codex", [], session.files)


def copilot_cli():
    events, lines, now, numbers = [], [], _clock(), itertools.count(1)
    child = {"session_id": "a1", "agent_id": "a1", "parent_agent_id": "copilot-1"}

    def hook(name, **fields):
        common = {"session_id": "copilot-1", "cwd": FOLDER, "timestamp": now()}
        events.append(common | {"hook_event_name": name} | fields)

    def line(kind, by=None, **data):
        row = {"type": kind, "data": data, "id": f"line-{next(numbers)}", "timestamp": now()}
        lines.append(row | ({"agentId": "a1"} if by else {}))

    def say(text, by=None, calls=()):
        line("session.usage_record", by, usage={"inputTokens": 100, "outputTokens": 10})
        line("assistant.message", by, content=text, toolRequests=[*calls])

    def tool(names, arguments, shown, is_error=False, by=None):
        """Its name in the transcript comes first, and then its name in a hook."""
        own, hooks = names.split()
        call = {"tool_name": hooks, "tool_input": arguments} | (by or {})
        call_id = {"toolCallId": f"call-{next(numbers)}"}
        say("", by, [call_id])
        line("tool.execution_start", by, **call_id, toolName=own, arguments=arguments)
        hook("PreToolUse", **call)
        if is_error:
            hook("PostToolUseFailure", **call, error=shown)
            line("tool.execution_complete", by, **call_id, success=False, error={"message": shown})
        else:
            hook("PostToolUse", **call, tool_result={"text_result_for_llm": shown})
            shown += f'\n\nTool "{own}" succeeded. Additional guidance from postToolUse hooks:'
            result = {"content": f"{shown}\nCTX_Seen"}
            line("tool.execution_complete", by, **call_id, success=True, result=result)

    def shell(command, output, code=0, by=None):
        shown = f"{output}\n<shellId: 0 completed with exit code {code}>"
        tool("bash Bash", {"command": command}, shown, by=by)

    line("session.start", sessionId="copilot-1", context={"cwd": FOLDER, "branch": "main"})
    hook("SessionStart", source="new")
    hook("UserPromptSubmit", prompt=PROMPT)
    line("user.message", content=PROMPT, transformedContent=f"{PROMPT}\nCTX_SessionStart")
    line("user.message", content="CTX_Skill", source="skill-pdf")
    shell(CHECK, _FAILS, 3)
    tool("view Read", {"path": _CART}, "x - y")
    tool("edit Edit", {"path": _CART, "old_str": "z"}, "No match found", is_error=True)
    patch = f"*** Begin Patch\n*** Update File: {_CART}\n@@\n-x - y\n+x + y\n*** End Patch\n"
    tool("apply_patch Edit", patch, "Modified 1 file")
    tool("create Write", {"path": _NOTES, "file_text": "Add.\n"}, "Created.")
    shell(CHECK, _PASSES)
    hook("UserPromptSubmit", **child, prompt=_ERRAND)
    line("user.message", child, content=_ERRAND, source="agent-copilot-1")
    shell("ls", _LISTING, by=child)
    say(_REPORT, child)
    hook("Stop", **child, transcript_path=MAIN)
    hook("SubagentStop", **child | {"session_id": "copilot-1"}, last_assistant_message=_REPORT)
    line("subagent.completed", child)
    tool("task Agent", {"prompt": _ERRAND}, _REPORT)
    say(_ANSWER)
    hook("Stop", transcript_path=MAIN)
    hook("SessionEnd", reason="complete")
    return Sample("copilot-cli", events, {MAIN: lines})


def gemini_cli():
    events, now, numbers = [], _clock(), itertools.count(1)
    files = {
        MAIN: [{"sessionId": "gemini-1", "startTime": now(), "kind": "main"}],
        CHILD: [{"sessionId": "gemini-2", "startTime": now(), "kind": "subagent"}],
    }

    def hook(name, **fields):
        common = {"session_id": "gemini-1", "cwd": FOLDER, "timestamp": now()}
        events.append(common | {"hook_event_name": name} | fields)

    def message(kind, content, file=MAIN):
        row = {"id": f"message-{next(numbers)}", "timestamp": now(), "type": kind}
        if kind == "gemini":
            row["tokens"] = {"input": 100, "output": 10}
        files[file] += [row | {"content": content}, {"$set": {"lastUpdated": now()}}]
        return row | {"content": content}

    def begin(name, arguments):
        hook("PreCompress", trigger="auto")
        hook("BeforeTool", tool_name=name, tool_input=arguments)

    def finish(name, arguments, content, display="", error="", file=MAIN, **fields):
        response = {"llmContent": content, "returnDisplay": display}
        if error:
            response["error"] = {"message": error, "type": "file_not_found"}
        hook("AfterTool", tool_name=name, tool_input=arguments, tool_response=response)
        said = {"error": error} if error else {"output": content}
        result = [{"functionResponse": {"name": name, "response": said}}]
        call = {"id": f"call-{next(numbers)}", "name": name, "args": arguments, "result": result}
        call |= {"status": "error" if error else "success", "resultDisplay": display}
        # The message is written again once it has its calls.
        files[file].append(message("gemini", "", file) | {"toolCalls": [call | fields]})
        message("user", result, file)

    def tool(name, arguments, *result, **fields):
        begin(name, arguments)
        finish(name, arguments, *result, **fields)

    def shell(command, output, trailer="", file=MAIN):
        content = f"Output: {output}\n{trailer}Process Group PGID: 40"
        content = f"<untrusted_context>\n{content}\n</untrusted_context>"
        tool("run_shell_command", {"command": command}, content, output, file=file)

    def ask(source, prompt):
        prompt = f"<hook_context>CTX_SessionStart &lt;b&gt;</hook_context>\n\n{prompt}"
        hook("SessionStart", source=source)
        hook("BeforeAgent", prompt=prompt)
        message(
            "user", [{"text": prompt}, {"text": "<hook_context>CTX_BeforeAgent</hook_context>"}]
        )

    def answer(text):
        message("gemini", text)
        hook("AfterAgent", prompt_response=text, stop_hook_active=False)
        hook("SessionEnd", reason="exit")

    message("user", [{"text": "<session_context>A folder.</session_context>"}])
    ask("startup", PROMPT)
    shell(CHECK, _FAILS, "Exit Code: 3\n")
    tool("read_file", {"file_path": "absent.py"}, "No such file.", error="File not found.")
    edit = {"file_path": "cart.py", "old_string": "x - y", "new_string": "x + y"}
    tool("replace", edit, "Modified.", {"isNewFile": False})
    tool("write_file", {"file_path": "NOTES.md", "content": "Add."}, "Made.", {"isNewFile": True})
    shell(CHECK, _PASSES)
    errand = {"agent_name": "generalist", "prompt": _ERRAND}
    begin("invoke_agent", errand)
    message("user", [{"text": _ERRAND}], CHILD)
    shell("ls", _LISTING, file=CHILD)
    finish("invoke_agent", errand, _REPORT, agentId="gemini-2")
    answer(_ANSWER)
    ask("resume", _FOLLOW_UP)
    answer(_LAST_ANSWER)
    return Sample("gemini-cli", events, files)


def opencode():
    events, messages, numbers = [], [], itertools.count(1)
    main, child = "ses_main", "ses_child"

    def now():
        return int(_START.timestamp() + next(numbers)) * 1000

    def callback(name, given, output=None):
        events.append({"callback": name, "directory": FOLDER, "input": given, "output": output})

    def event(kind, **properties):
        body = {"id": f"evt_{next(numbers)}", "type": kind, "properties": properties}
        callback("event", {"event": body})

    def new_part(session, **fields):
        return {"id": f"prt_{next(numbers)}", "sessionID": session} | fields

    def message(session, role, *parts):
        info = {"id": f"msg_{next(numbers)}", "role": role, "time": {"created": now()}}
        if role == "assistant":
            info["tokens"] = {"input": 100, "output": 10}
        if session == main:  # a subagent's session is exported on its own
            messages.append({"info": info, "parts": parts})
        return info

    def ask(session, prompt):
        parts = [
            new_part(session, type="text", text=f'"{prompt}"'),  # as `opencode run` quotes it
            new_part(session, type="text", text="CTX_SessionStart", synthetic=True),
        ]
        info = message(session, "user", *parts)
        callback("chat.message", {"sessionID": session}, {"message": info, "parts": parts})

    def tool(session, name, arguments, output="", error="", **metadata):
        call = {"tool": name, "sessionID": session, "callID": f"call_{next(numbers)}"}
        part = new_part(session, type="tool") | call
        callback("tool.execute.before", call, {"args": arguments})
        state = {"status": "running", "input": arguments}
        event("message.part.updated", part=part | {"state": state})
        if error:
            state = state | {"status": "error", "error": error}
        else:
            result = {"output": output, "metadata": metadata}
            callback("tool.execute.after", call | {"args": arguments}, result)
            state = state | {"status": "completed"} | result
        part |= {"state": state | {"time": {"end": now()}}}
        event("message.part.updated", part=part)
        message(session, "assistant", part)

    def answer(session, text):
        part = new_part(session, type="text", text=text, time={"end": now()})
        event("message.part.updated", part=part)
        message(session, "assistant", part)
        event("session.idle", sessionID=session)

    event("session.created", info={"id": main, "directory": FOLDER})
    ask(main, PROMPT)
    tool(main, "bash", {"command": CHECK}, _FAILS, exit=3)
    tool(main, "read", {"filePath": f"{FOLDER}/absent.py"}, error="File not found.")
    tool(main, "edit", {"filePath": _CART, "oldString": "x - y", "newString": "x + y"}, "Done.")
    tool(main, "write", {"filePath": _NOTES, "content": "Add.\n"}, "Written.", exists=False)
    tool(main, "bash", {"command": CHECK}, _PASSES, exit=0)
    event("session.created", info={"id": child, "parentID": main, "directory": FOLDER})
    ask(child, _ERRAND)
    tool(child, "bash", {"command": "ls"}, _LISTING, exit=0)
    answer(child, _REPORT)
    tool(main, "task", {"prompt": _ERRAND}, _REPORT)
    answer(main, _ANSWER)
    ask(main, _FOLLOW_UP)
    tool(main, "bash", {"command": "ls"}, _LISTING, exit=0)
    answer(main, _LAST_ANSWER)
    export = {"info": {"id": main, "directory": FOLDER}, "messages": messages}
    return Sample("opencode", events, {"export.json": [export]})
