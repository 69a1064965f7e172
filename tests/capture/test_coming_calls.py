import json

import pytest

from gitmem.capture import hook
from gitmem.setup.hook_repair import repair_hooks
from tests.events import deliver, ledger_files

TOOLS = {
    "claude-code": ("PreToolUse", "Bash", "Edit"),
    "gemini-cli": ("BeforeTool", "run_shell_command", "replace"),
    "cursor": ("preToolUse", "Shell", "Write"),
    "opencode": ("tool.execute.before", "bash", "edit"),
    "copilot-cli": ("PreToolUse", "Bash", "Edit"),
    "codex": ("PreToolUse", "Bash", "apply_patch"),
}


def announced(repo, agent, *, command="", path=""):
    """Return the agent's pre-tool event for a shell command or an edit."""
    name, shell, editor = TOOLS[agent]
    tool, arguments = (shell, {"command": command}) if command else (editor, {"file_path": path})
    if tool == "apply_patch":
        arguments = {"command": f"*** Begin Patch\n*** Update File: {path}\n*** End Patch"}
    if agent == "opencode":
        given = {"tool": tool, "sessionID": "s", "callID": "c"}
        event = {"callback": name, "input": given, "output": {"args": arguments}}
        return event | {"directory": str(repo.path)}
    event = {"hook_event_name": name, "tool_name": tool, "tool_input": arguments}
    return event | {"session_id": "s", "tool_use_id": "c", "cwd": str(repo.path)}


@pytest.mark.parametrize("agent", TOOLS)
def test_a_coming_call_is_handed_on_and_gets_no_reply(repo, agent, monkeypatch):
    calls = []
    monkeypatch.setattr(hook, "before_call", lambda call, here: calls.append(call) or "")
    for what in ({"command": "ls"}, {"path": str(repo.path / "app.py")}):
        assert not deliver(repo, agent, announced(repo, agent, **what))
    assert [
        (call.agent, call.command, call.changes and call.changes[0].path) for call in calls
    ] == [
        (agent, "ls", ()),
        (agent, "", "app.py"),
    ]
    assert bool(ledger_files(repo)) == (agent == "codex")  # whose failed calls have no other event


def test_an_earlier_install_gains_the_pre_tool_hook_once(repo):
    repo.run("init", "--agent", "claude-code")
    file, state = repo.path / ".claude/settings.local.json", repo.path / ".git/gitmem"
    current = json.loads(file.read_text())
    earlier = current | {"hooks": {k: v for k, v in current["hooks"].items() if k != "PreToolUse"}}
    (state / "bin/edition").unlink()
    for expected in (current, earlier):  # the second time, the user has taken it out
        file.write_text(json.dumps(earlier))
        repair_hooks(str(repo.path))
        assert json.loads(file.read_text()) == expected


@pytest.mark.slow
@pytest.mark.parametrize("mending", [("init", "--agent", "claude-code"), ("doctor", "--fix")])
def test_a_missing_pre_tool_hook_is_reported_and_mended_and_uninstall_removes_it(repo, mending):
    repo.run("init", "--agent", "claude-code")
    file = repo.path / ".claude/settings.local.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["PreToolUse"]
    file.write_text(json.dumps(settings | {"model": "mine"}))
    assert file.name in repo.run("doctor").stdout
    repo.run(*mending)
    assert "PreToolUse" in file.read_text()
    repo.run("uninstall")
    assert json.loads(file.read_text()) == {"model": "mine"}
