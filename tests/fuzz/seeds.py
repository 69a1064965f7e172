"""Small inputs to start from, and words that the formats give a meaning to."""

import json

from tests.fuzz import parser_seeds

# In two parts, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "Qe2Ua0Pg5Jf3Hs6Yd1Wc7Rn4Vb9Tm2Lq8KxZ"
PIECE = "\x1d"  # divides an input into the parts that its target needs
WORDS = (
    *(PIECE, "---\n", "...\n", ": ", "- ", "|-\n", ">+\n", "? ", "&a ", "*a", "!!str ", " #"),
    *("\r\n", "\ufeff", "\u2028", "\x85", "\\u0000", "\\n", "%YAML 1.1\n", "null", "\x1b[0m"),
    *("<private>", "</private>", "[REDACTED:secret]", "password=", "token: ", "api_key", "://"),
    *("Bearer ", "AKIA", "sk-", "eyJ", "ghp_", "-----BEGIN PRIVATE KEY-----", "-----END", ".env"),
    *("Exit code 1\n", "git commit -m x", "pytest", "<<EOF\n", "$(", "~/", "../", "9999-12-31"),
    *('<gitmem-context id="in-1">', "0001-01-01T00:00+23:59", "*** Add File: a\n", "1e999"),
    *parser_seeds.WORDS,
)
_AT = "2026-03-01T09:30:00.000Z"
_SHELL = {"command": f"TOKEN={TOKEN} pytest -q && git commit -m 'Fix'"}
_PATCH = "*** Begin Patch\n*** Update File: app.py\n*** Move to: b.py\n*** End Patch"


def _lines(first, *rows):
    return "\n".join([first, *map(json.dumps, rows)]).encode()


def _events(agent, key, shared, **events):
    return _lines(agent, *(shared | {key: name} | fields for name, fields in events.items()))


_TASK = f"""tasks/3f/t-3f9k2x7q4mz.md
---
# A comment
id: t-3f9k2x7q4mz
title: 'Add discounts'  # why
priority: 1
labels: [billing, "no"]
created: {_AT}
steps:
  - id: i-1
    title: Round
    verify: pytest
comments:
  - text: |-
      Two
      lines
mine: {{a: [1, 2]}}
---

Never lose a cent.
"""
_FILES = (
    _TASK,
    _TASK.replace("\n", "\r\n").replace("\r\n", "\n\ufeff", 1),
    "memories/3f/m-3f9k2x7q4mz.md\n---\n{tags: 'a,b', cite: [app.py:1-2], confidence: 80%}\n---\nX",
    "episodes/3f/ep-3f9k2x7q4mz.md\n---\n  title: F\n  evidence: [{command: x, exit_code: 1}]\n...",
    "skills/deploy/SKILL.md\n---\nname: deploy\ndescription: >\n  Ship\n  it\n---\n1. Run\n",
    "goals/3f/g-3f9k2x7q4mz.md\n---\ntitle: Ship\nmax_time: 2h\nattempts:\n- step: i-1\n---\nWhy",
    "provenance/3f/m-3f9k2x7q4mz.e-3f9k2x7q4mz.yaml\nid: e-3f9k2x7q4mz\nrecord: m-3f9k2x7q4mz\n"
    f"op: memory.remember\nversion: 1\nat: {_AT}\nactor: user\nevidence:\n  - id: r-1\n",
    "tombstones/3f/p-3f9k2x7q4mz.yaml\nid: p-3f9k2x7q4mz\nepoch: 1\nrecords: [m-3f9k2x7q4mz]\n",
    "gitmem.yaml\nformat: 1\nstore_id: abc\npurge_epoch: 0\nreview: agents\n",
    "MEMORY.md\n# Memory\n\n- Prices are cents. <!-- m-3f9k2x7q4mz -->\n  More\n\n```\n- no\n```\n",
)
_SECRETS = (
    f"export API_KEY=a1b2c3d4e5f6g7h8{PIECE} and <private>a <private>b</private></private>",
    f'{{"password": "hunter2 two", "url": "https://me:s3cret@example.com/x"}}{PIECE}\n',
    f"-----BEGIN RSA PRIVATE KEY-----\n{'Ab1+' * 12}\n{PIECE}-----END RSA PRIVATE KEY-----",
    f"curl -u me:pass1234 -H 'Authorization: Bearer abc123def456ghi789'{PIECE}AKIA{'A1' * 8}",
)
_CALL = {"tool_use_id": "c1", "tool_name": "Bash", "tool_input": _SHELL}
_PART = {"id": "p1", "type": "tool", "tool": "bash", "callID": "c1", "sessionID": "s"}
_PART["state"] = {"status": "completed", "input": _SHELL, "metadata": {"exit": 1, "output": "E x"}}
_HOOKS = (
    _events(
        *("claude-code", "hook_event_name", {"session_id": "s", "cwd": ".", "prompt_id": "t"}),
        UserPromptSubmit={"prompt": "Always run the tests."},
        PostToolUseFailure=_CALL | {"error": "Exit code 1\nE  KeyError: 'a'\n1 failed"},
        PostToolUse={"tool_name": "Write", "tool_input": {"file_path": "a"}, "tool_response": {}},
        PostToolBatch={"tool_calls": [_CALL | {"tool_response": [{"type": "text", "text": "a"}]}]},
        Stop={"last_assistant_message": "Done."},
    ),
    _events(
        *("codex", "hook_event_name", {"session_id": "s", "turn_id": "t", "transcript_path": "x"}),
        PreToolUse={"tool_name": "apply_patch", "tool_input": {"command": _PATCH}},
        PostToolUse=_CALL | {"tool_response": "1 passed"},
        SessionEnd={"reason": "other"},
    ),
    _events(
        *("gemini-cli", "hook_event_name", {"session_id": "s", "timestamp": _AT}),
        BeforeAgent={"prompt": "Fix it <hook_context>x</hook_context>"},
        AfterTool=_CALL
        | {"tool_name": "run_shell_command"}
        | {"tool_response": {"llmContent": "Output: a\nExit Code: 2", "returnDisplay": "a"}},
        AfterAgent={"prompt_response": "Done."},
    ),
    _events(
        *("copilot-cli", "hook_event_name", {"session_id": "s", "timestamp": _AT}),
        UserPromptSubmit={"prompt": "Fix it", "agent_id": "a", "parent_agent_id": "s"},
        PostToolUse=_CALL | {"tool_result": {"text_result_for_llm": "<exited with exit code 2>"}},
        PostToolUseFailure={"tool_name": "Edit", "tool_input": _PATCH, "error": "No match"},
        Stop={"transcript_path": "x"},
    ),
    _events(
        *("cursor", "hook_event_name", {"conversation_id": "s", "workspace_roots": ["."]}),
        postToolUse=_CALL | {"tool_name": "Shell", "tool_output": '{"exitCode": 0, "stdout": "a"}'},
        afterFileEdit={"file_path": "a", "edits": [{"old_string": "a"}]},
        subagentStop={"summary": "Did it", "modified_files": ["a"]},
        stop={"status": "aborted", "loop_count": 0},
    ),
    _lines(
        "opencode",
        *(
            {"callback": "event", "input": {"event": {"type": name, "properties": about}}}
            for name, about in (
                ("session.created", {"info": {"id": "s", "parentID": "r", "directory": "."}}),
                ("message.part.updated", {"part": _PART}),
                ("session.idle", {"sessionID": "r"}),
            )
        ),
        {"callback": "chat.message", "input": {"sessionID": "r"}}
        | {"output": {"message": {"id": "m"}, "parts": [{"type": "text", "text": '"Fix it"'}]}},
    ),
)
_USE = {"type": "tool_use", "id": "c1", "name": "Bash", "input": _SHELL}
_TRANSCRIPTS = (
    _lines(
        "claude-code.jsonl",
        *(
            {"type": role, "sessionId": "s", "timestamp": _AT, "uuid": f"u{number}", "cwd": "."}
            | {"message": {"content": content}, "toolUseResult": {"stdout": "1 passed"}}
            for number, (role, content) in enumerate(
                [
                    ("user", "Fix it"),
                    ("assistant", [_USE]),
                    ("user", [{"type": "tool_result", "tool_use_id": "c1", "content": "ok"}]),
                    ("assistant", [{"type": "text", "text": "Done."}]),
                ]
            )
        ),
    ),
    _lines(
        "codex.jsonl",
        *(
            {"timestamp": _AT, "type": "event_msg", "payload": {"type": kind} | payload}
            for kind, payload in {
                "session_meta": {"id": "s", "cwd": ".", "git": {"branch": "main"}},
                "task_started": {"turn_id": "t"},
                "user_message": {"message": "Fix it"},
                "function_call": {"name": "shell", "call_id": "c", "arguments": json.dumps(_SHELL)},
                "function_call_output": {"call_id": "c", "output": "Exit code: 1\nOutput:\nE x"},
                "item_completed": {
                    "item": {"type": "FileChange", "changes": {"a": {"type": "add"}}}
                },
                "agent_message": {"message": "Done."},
            }.items()
        ),
    ),
    _lines(
        "gemini-cli.jsonl",
        {"sessionId": "s", "directories": ["."]},
        {"id": "1", "type": "user", "timestamp": _AT, "content": [{"text": "Fix it"}]},
        {"id": "2", "type": "gemini", "content": "Done."}
        | {
            "toolCalls": [
                {"id": "c", "name": "run_shell_command", "status": "error", "args": _SHELL}
            ]
        },
        {"$rewindTo": "3"},
    ),
    _lines(
        "copilot-cli.jsonl",
        *(
            {"timestamp": _AT, "type": kind, "data": data}
            for kind, data in {
                "session.start": {"sessionId": "s", "context": {"cwd": "."}},
                "user.message": {"content": "Fix it"},
                "tool.execution_start": {"toolName": "bash", "arguments": _SHELL},
                "tool.execution_complete": {"success": False, "error": {"message": "E x"}},
                "assistant.message": {"content": "Done.", "outputTokens": 1},
            }.items()
        ),
    ),
    _lines(
        "cursor.jsonl",
        {"role": "user", "message": {"content": "<user_query>Fix it</user_query>"}},
        {"role": "assistant", "message": {"content": [_USE | {"name": "Shell"}]}},
    ),
    _lines(
        "opencode.json",
        {
            "info": {"id": "s", "directory": "."},
            "messages": [
                {"info": {"role": "user", "id": "m"}, "parts": [{"type": "text", "text": "Fix"}]},
                {"info": {"role": "assistant", "time": {"created": 1e12}}, "parts": [_PART]},
            ],
        },
    ),
)
_EXPORTED = {
    "kind": "task",
    "id": "t-3f9k2x7q4mz",
    "etag": "",
    "title": "Ship",
    "extra": {"a": "b"},
}
_EVENT = {"id": "e-3f9k2x7q4mz", "record": "t-3f9k2x7q4mz", "op": "task.create", "at": _AT}
_IMPORTS = (
    _lines(
        "jsonl",
        {"kind": "memory", "text": "Cents", "created": _AT, "session": "s", "cite": ["app.py:1-2"]},
        {"kind": "task", "text": "Ship\nsoon", "tags": ["a"], "external_id": "7", "other": [1]},
    ),
    _lines("jsonl", _EXPORTED | {"steps": [{"title": "Round"}], "events": [_EVENT]}),
    _lines(
        "beads",
        {"id": "b-1", "title": "One", "status": "closed", "priority": 1, "created_at": _AT}
        | {"comments": [{"id": 1, "author": "a", "text": "Hm", "created_at": _AT}]},
        {"id": "b-2", "title": "Two", "notes": "More", "owner": "a"}
        | {"dependencies": [{"depends_on_id": "b-1", "type": "blocks"}]},
        {"_type": "memory", "key": "db", "value": "SQLite"},
    ),
)
NOTES = {
    "backlog/tasks/task-1 - Ship.md": "---\nid: TASK-1\ntitle: Ship\nstatus: In Progress\n"
    "created_date: '2026-03-01 09:30'\nlabels: [a]\ndependencies: [task-2]\npriority: high\n---\n"
    "## Description\n<!-- SECTION:DESCRIPTION:BEGIN -->\nSoon\n<!-- SECTION:DESCRIPTION:END -->\n"
    "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 Adds up\n<!-- AC:END -->\n## Comments\n"
    "<!-- COMMENTS:BEGIN -->\nauthor: @a\n---\nHm\n---\n<!-- COMMENTS:END -->",
    "adr/0002-use-sqlite.md": "# 2. Use SQLite\n\nDate: 2026-03-01\n\n## Status\n\nSuperseded by "
    "[3](0003-x.md)\n\n## Context\n\nOne file.\n\n## Decision\n\nWe use SQLite.\n",
    "CLAUDE.md": "# Rules\n\n- Always `make`:\n  - first\n\n  and last\n\n```sh\nmake\n```\n"
    "\n| a | b |\n|---|---|\n| 1 | 2 |\n\n@docs/more.md\n> [!NOTE] Never push\n",
    "Coffee.md": "---\ntitle: Coffee\ntags: [a, b]\ncreated: 2026-03-01\n---\nSetext\n===\n"
    "## Observations\n- [method] Pour slowly #brew (why)\n## Relations\n- needs [[Water|w]]\n",
}
_ABOUT = {"session_id": "2026-03-01-s", "created_at": _AT, "files_touched": ["app.py"]}
_ENTIRE = [
    json.dumps(_ABOUT | {"agent": name.partition(b".")[0].decode()}).encode() + b"\n" + transcript
    for name, _, transcript in (each.partition(b"\n") for each in _TRANSCRIPTS)
]
_PERSON = {"login": "a", "username": "a"}
_SAID = {"id": 1, "user": _PERSON, "author": _PERSON, "created_at": _AT, "body": "- [ ] Ship"}
_ISSUE = _SAID | {"title": "Ship", "updated_at": _AT, "assignees": [_PERSON, _PERSON]}
_ISSUE |= {"milestone": {"title": "1.0"}, "due_date": "2026-03-01"}
_OF_GITHUB = {"number": 1, "html_url": "https://forge.example/1", "state": "open", "comments": 1}
_OF_GITHUB |= {"labels": [{"name": "bug"}], "type": {"name": "Bug"}}
_OF_GITLAB = {"iid": 1, "web_url": "https://forge.example/1", "state": "closed", "labels": ["bug"]}
_OF_GITLAB |= {"user_notes_count": 1, "confidential": False, "description": "Soon"}
_ISSUES = [
    _lines(forge, _ISSUE | own, _SAID | {"system": False})
    + b'\nSun, 01 Mar 2026 09:30:00 GMT|<https://forge.example/?page=2>; rel="next"'
    for forge, own in (("github", _OF_GITHUB), ("gitea", _OF_GITHUB), ("gitlab", _OF_GITLAB))
]
_PROMPT = '{"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "|a |"}'
_COMMAND = json.dumps(
    {"session_id": "s", "hook_event_name": "PostToolUseFailure", "tool_name": "Bash"}
    | {"tool_input": {"command": "pytest"}, "error": "Exit code 1\n"}
)
_STRETCHED = (  # the piece between the bars is repeated
    "redactor\npassword=|a1|",
    "redactor\n-----BEGIN PRIVATE KEY-----|Ab1\n|",
    "values\n|a: \n|",
    "codec\ntasks/3f/t-3f9k2x7q4mz.md\n---\ntitle: x\n|# a\n|---\nText",
    "codec\nmemories/3f/m-3f9k2x7q4mz.md\n---\n---\n|Always a |",
    "markdown\n# Notes\n- |a `b` [[c]] |\n",
    "markdown\n|- a\n  b\n|",
    "codec\nMEMORY.md\n|- a\n|",
    f"hooks\nclaude-code\n{_PROMPT}",
    "hooks\nclaude-code\n" + _COMMAND.replace("pytest", "pytest |a |"),
    "hooks\nclaude-code\n" + _COMMAND.replace("1\\n", "1\\n|E a\\n|"),
)
SEEDS = {
    "codec": [file.encode() for file in _FILES],
    "values": [
        PIECE.join(parts).encode()
        for parts in (("no", "  a\n---\nb", "12:30", "a\n b", "k", "0123"), ("é", "", "a,b", "#"))
    ],
    "redactor": [text.encode() for text in _SECRETS],
    "hooks": _HOOKS,
    "transcripts": _TRANSCRIPTS,
    "importers": [*_IMPORTS, *(f"{name}\n{text}".encode() for name, text in NOTES.items())],
    "entire": _ENTIRE,
    "issues": _ISSUES,
    **parser_seeds.SEEDS,
    "stretched": [
        text.replace("|", PIECE).encode() for text in (*_STRETCHED, *parser_seeds.STRETCHED)
    ],
}
