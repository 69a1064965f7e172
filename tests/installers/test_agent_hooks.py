import json
import os
import random
import shutil
import subprocess

import pytest

from gitmem.capture.agents import AGENTS, adapter
from gitmem.installers.json_edit import JsonFile
from gitmem.installers.settings_file import CLAUDE_RULE
from tests.events import Run, view
from tests.support import Clone, script

WITH_JSON = [agent for agent in AGENTS if agent != "opencode"]
THEIRS = {"type": "command", "command": "gitmem status; echo mine"}


def file_of(repo, agent):
    return repo.path / adapter(agent).SETUP.file


def commands_in(value):
    if isinstance(value, dict):
        own = [value[key] for key in ("command", "bash") if key in value]
        return own or commands_in([*value.values()])
    return [c for member in value for c in commands_in(member)] if isinstance(value, list) else []


def test_installing_twice_changes_nothing_and_uninstall_leaves_no_trace(repo):
    exclude = repo.read(".git/info/exclude")
    options = [word for agent in AGENTS for word in ("--agent", agent)]
    first = repo.json("init", *options)["agents"]
    assert [(done["agent"], done["changed"]) for done in first] == [(a, True) for a in AGENTS]
    assert "/hooks" in repo.run("init", "--agent", "codex").stdout
    assert not any(done["changed"] for done in repo.json("init", *options)["agents"])
    for agent in AGENTS:
        assert str(repo.path) not in file_of(repo, agent).read_text()
    assert ".claude" not in repo.git("status", "--short")
    repo.run("uninstall", "--agent", "codex")
    assert repo.json("capture")["agents"] == sorted({*AGENTS} - {"codex"})
    repo.run("uninstall")
    assert sorted(path.name for path in repo.path.iterdir()) == [".git", "app.py"]
    assert repo.read(".git/info/exclude") == exclude


@pytest.mark.parametrize("agent", WITH_JSON)
@pytest.mark.parametrize(
    ("settings", "options", "encoding"),
    [
        ({}, {}, "utf-8"),
        ({"version": 1, "hooks": {}}, {"indent": 4}, "utf-8"),
        ({"é": "ü", "hooks": {"SessionEnd": [], "stop": []}}, {"indent": "\t"}, "utf-8-sig"),
        ({"hooks": {"SessionEnd": [{"hooks": [THEIRS]}], "stop": [THEIRS]}, "z": 1}, {}, "utf-16"),
    ],
)
def test_the_users_settings_keep_their_bytes(repo, agent, settings, options, encoding):
    text = json.dumps(settings, ensure_ascii=False, **options).replace("\n", "\r\n")
    file = repo.write(adapter(agent).SETUP.file, text.encode(encoding))
    file.chmod(0o600)
    repo.run("init", "--agent", agent)
    merged = json.loads(file.read_bytes())
    assert sum("gitmem hook" in command for command in commands_in(merged)) >= 7
    assert commands_in(merged).count(THEIRS["command"]) == len(commands_in(settings))
    repo.run("uninstall")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (text.encode(encoding), 0o600)


@pytest.mark.parametrize(
    "permissions",
    [{}, {"allow": []}, {"deny": ["Bash"]}, {"allow": ["Read"]}, {"allow": [CLAUDE_RULE]}],
)
def test_claude_code_is_allowed_one_tool_until_uninstall(repo, permissions):
    text = json.dumps({"permissions": permissions}, indent=2)
    file = repo.write(adapter("claude-code").SETUP.file, text)
    repo.run("init", "--agent", "claude-code")
    repo.run("init", "--agent", "claude-code")
    allowed = [*dict.fromkeys([*permissions.get("allow", []), CLAUDE_RULE])]
    assert json.loads(file.read_text())["permissions"] == permissions | {"allow": allowed}
    repo.run("uninstall")
    assert file.read_text() == text


def test_comments_and_links_survive(repo, world):
    text = '// mine\n{\n  "url": "http://x", /* why */\n  "theme": "dark" // last\n}\n'
    real = world.here.write("dotfiles/gemini.json", text)
    (repo.path / ".gemini").mkdir()
    file_of(repo, "gemini-cli").symlink_to(real)
    repo.run("init", "--agent", "gemini-cli")
    assert len(JsonFile(real.read_text(), comments=True).value(("hooks",))) == 7
    repo.run("uninstall")
    assert real.read_text() == text and file_of(repo, "gemini-cli").is_symlink()


@pytest.mark.parametrize(
    "content",
    ['{"hooks": ', "[]", '{"hooks": []}', '{"a": 1,}', "// c\n{}", '{"hooks": {"Stop": false}}'],
)
def test_a_file_that_cannot_be_parsed_is_untouched_and_named(repo, content):
    file = repo.write(".codex/hooks.json", content)
    assert str(file) in repo.refused("init", "--agent", "codex", "--agent", "cursor")
    assert file.read_text() == content and repo.json("capture")["agents"] == ["cursor"]


def test_someone_elses_plugin_and_the_teams_broken_settings_are_named(repo):
    plugin = repo.write(".opencode/plugins/gitmem.js", "// mine")
    assert str(plugin) in repo.refused("init", "--agent", "opencode")
    team = repo.write(".claude/settings.json", "{")
    assert str(team) in repo.run("init", "--agent", "claude-code").stderr
    repo.run("uninstall")
    assert (plugin.read_text(), team.read_text()) == ("// mine", "{")


def test_what_the_user_added_later_stays_and_doctor_mends_ours(repo):
    repo.run("init", "--agent", "codex")
    file = file_of(repo, "codex")
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    del settings["hooks"]["PostToolUse"]
    file.write_text(json.dumps(settings))
    assert [f["check"] for f in repo.json("doctor", "--fix") if f["level"] == "fixed"] == ["agents"]
    assert "PostToolUse" in file.read_text()
    repo.run("uninstall")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


@pytest.mark.slow
def test_doctor_adds_the_hooks_to_a_worktree_that_lacks_them(repo, world):
    repo.run("init", "--agent", "codex")
    repo.git("-c", "core.hooksPath=/dev/null", "worktree", "add", "-q", world.root / "side")
    side = Clone(world.root / "side")
    assert "another worktree" in side.run("doctor", "--fix").stdout
    assert (side.path / ".codex/config.toml").exists() and side.git("status", "--short") == ""
    assert file_of(side, "codex").read_bytes() == file_of(repo, "codex").read_bytes()
    repo.run("uninstall")
    assert not file_of(side, "codex").exists()


def bare_path(world):
    """A PATH with this git, and with no agent or gitmem."""
    git = script(world.root / "bin/git", f'exec "{shutil.which("git")}" "$@"')
    return {"PATH": f"{git.parent}:/usr/bin:/bin"}


def test_agents_are_detected(repo, world):
    path = bare_path(world)
    script(world.root / "bin/codex", "exit 1")
    (world.root / "home/.gemini").mkdir()
    assert repo.json("init", env=path)["detected"] == ["codex", "gemini-cli"]
    report = repo.json("init", "--agent", "auto", "--agent", "cursor", env=path)
    present = {done["agent"]: done["present"] for done in report["agents"]}
    assert present["codex"] and present["gemini-cli"] and not present["cursor"]


@pytest.mark.parametrize("agent", WITH_JSON)
@pytest.mark.slow
def test_the_installed_line_works_off_the_path_and_succeeds_without_gitmem(world, agent):
    repo = world.repo("it's a $repo")
    repo.run("init", "--agent", agent)
    (command,) = set(commands_in(json.loads(file_of(repo, agent).read_text())["hooks"]))
    name = {"gemini-cli": "BeforeAgent", "cursor": "beforeSubmitPrompt"}.get(
        agent, "UserPromptSubmit"
    )
    env = os.environ | bare_path(world) | {"CLAUDE_PROJECT_DIR": str(repo.path)}

    def fire(prompt):
        event = json.dumps({"session_id": "s", "hook_event_name": name, "prompt": prompt})
        options = {"cwd": repo.path, "env": env, "capture_output": True, "text": True}
        result = subprocess.run(["sh", "-c", command], input=event, **options)
        assert (result.returncode, result.stderr) == (0, "")

    fire("first")
    launcher = repo.state / "bin/gitmem"
    launcher.write_text(launcher.read_text().replace("python=", "python=/gone"))
    fire("second")
    launcher.unlink()
    fire("third")
    assert view(repo, "prompts", "text") == [("first",)]


def test_hooks_that_a_teammate_committed_stay_idle_after_uninstall(repo):
    repo.run("uninstall")
    Run(repo).prompt("unseen")
    repo.run("init")
    Run(repo).prompt("seen")
    assert view(repo, "prompts", "text") == [("seen",)]


def test_json_edits_agree_with_the_parsed_value():
    rng = random.Random(7)

    def tree(depth):
        members = [tree(depth - 1) for _ in range(rng.randrange(4))] if depth else None
        if members is None:
            return rng.choice([1, -2.5e3, None, 'a "}" // b', "/*", ""])
        return members if rng.random() < 0.5 else {f"k{n}": m for n, m in enumerate(members)}

    for _ in range(300):
        value = {"root": tree(3)}
        document = JsonFile(json.dumps(value, indent=rng.choice([None, 1, "\t"])), comments=True)
        before, root = document.text, value["root"]
        key = "new" if isinstance(root, dict) else None
        document.add(("root",), added := tree(2), key)
        assert document.value(("root", key or len(root))) == added
        document.remove(("root", key or len(root)))
        assert document.text == before
        for name in rng.sample([*root] if key else range(len(root)), min(len(root), 1)):
            document.remove(("root", name))
            del root[name]
        assert document.value() == value


def warnings(repo):
    """What `status` says, which `doctor` must say too."""
    said = repo.json("status")["warnings"]
    faults = [f for f in repo.json("doctor") if f["level"] != "ok"]
    assert said == [f"{fault['message']} {fault['hint']}" for fault in faults]
    return said


def settings_in(repo):
    files = (file for file in repo.path.rglob("*") if ".git" not in file.parts)
    return {file: file.read_bytes() for file in files if file.is_file()}


def as_if_set_up_by_0_1_0(repo):
    (repo.state / "agents-set-up.json").unlink()
    (repo.state / "hooks-checked").unlink()


@pytest.mark.parametrize("by_0_1_0", [False, True])
@pytest.mark.slow
def test_what_git_clean_deletes_is_reported_and_put_back(repo, by_0_1_0):
    repo.run("init", *(f"--agent={agent}" for agent in AGENTS))
    if by_0_1_0:
        as_if_set_up_by_0_1_0(repo)
    before = settings_in(repo)
    repo.git("clean", "-fdxq")
    said = warnings(repo)
    assert [line.split()[0] for line in said] == sorted(AGENTS * 2)
    assert sum("is not captured" in line for line in said) == len(AGENTS)
    repo.run("doctor", "--fix")
    assert settings_in(repo) == before and warnings(repo) == []


def test_an_entry_that_was_taken_out_of_a_file_is_reported_unless_it_was_meant(repo):
    repo.run("init", "--agent", "cursor")
    repo.write(".cursor/mcp.json", '{"mcpServers": {}}')
    (said,) = warnings(repo)
    assert "MCP server" in said
    repo.write(".cursor/mcp.json", '{"mcpServers": {"gitmem": {"command": "mine"}}}')
    assert warnings(repo) == []
    (repo.path / ".cursor/mcp.json").unlink()
    repo.run("init", "--agent", "cursor", "--no-mcp")
    assert warnings(repo) == []


@pytest.mark.parametrize("by_0_1_0", [False, True])
def test_an_agent_that_was_uninstalled_is_not_missed(repo, by_0_1_0):
    exclude = repo.read(".git/info/exclude")
    repo.run("init", "--agent=claude-code", "--agent=codex", "--agent=cursor")
    repo.run("uninstall", "--agent=codex")
    if by_0_1_0:
        as_if_set_up_by_0_1_0(repo)
    assert warnings(repo) == []
    repo.run("uninstall", "--agent=cursor")
    repo.git("clean", "-fdxq")
    assert {line.split()[0] for line in warnings(repo)} == {"claude-code"}
    repo.run("uninstall", "--agent=claude-code")
    assert warnings(repo) == [] and repo.read(".git/info/exclude") == exclude


@pytest.mark.slow
def test_a_linked_worktree_is_followed_through_a_move_and_forgotten_when_removed(repo, world):
    repo.git("worktree", "add", "-q", world.root / "side")
    Clone(world.root / "side").run("init", "--agent", "codex", "--no-mcp")
    repo.git("worktree", "move", world.root / "side", world.root / "moved")
    moved = Clone(world.root / "moved")
    moved.git("clean", "-fdxq")
    assert warnings(repo) == warnings(moved) and str(moved.path) in warnings(repo)[0]
    moved.run("doctor", "--fix")
    assert warnings(moved) == []
    repo.git("worktree", "remove", "--force", moved.path)
    assert warnings(repo) == []


def fire_as_cursor_does(repo, agent, shell, prompt):
    """Cursor's CLI appends the event to the command, for its own hooks and for Claude Code's."""
    (command,) = set(commands_in(json.loads(file_of(repo, agent).read_text())["hooks"]))
    name = "beforeSubmitPrompt" if agent == "cursor" else "UserPromptSubmit"
    event = json.dumps({"session_id": "s", "hook_event_name": name, "prompt": prompt})
    line = f"{command} <<'CURSOR_HOOK_EOF'\n{event}\nCURSOR_HOOK_EOF"
    env = os.environ | {"CLAUDE_PROJECT_DIR": str(repo.path)}
    subprocess.run(
        [shell, "-c", line], cwd=repo.path, env=env, stdin=subprocess.DEVNULL, check=True
    )


@pytest.mark.parametrize("agent", ["cursor", "claude-code"])
@pytest.mark.slow
def test_an_event_appended_as_a_here_document_arrives(repo, agent):
    repo.run("init", "--agent", agent)
    shells = [shell for shell in ("sh", "bash", "zsh") if shutil.which(shell)]
    for shell in shells:
        fire_as_cursor_does(repo, agent, shell, f"from {shell}")
    assert sorted(view(repo, "prompts", "text")) == sorted((f"from {shell}",) for shell in shells)


def with_the_command_of_0_1_0(repo):
    repo.run("init", "--agent", "cursor")
    file = file_of(repo, "cursor")
    file.write_text(file.read_text().replace('"{ PATH', '"PATH').replace('true; }"', 'true"'))
    as_if_set_up_by_0_1_0(repo)
    return file


@pytest.mark.slow
def test_the_command_of_0_1_0_is_mended_by_the_next_command(repo):
    with_the_command_of_0_1_0(repo)
    repo.spawn("task", "list").communicate()
    assert warnings(repo) == []
    fire_as_cursor_does(repo, "cursor", "sh", "seen")
    assert view(repo, "prompts", "text") == [("seen",)]


@pytest.mark.slow
def test_a_tracked_command_of_0_1_0_is_reported_and_left_for_doctor(repo):
    file = with_the_command_of_0_1_0(repo)
    repo.git("add", ".cursor")
    before = file.read_bytes()
    repo.spawn("task", "list").communicate()
    (said,) = repo.json("status")["warnings"]
    assert "doctor --fix" in said and file.read_bytes() == before
    repo.run("doctor", "--fix")
    fire_as_cursor_does(repo, "cursor", "sh", "seen")
    assert view(repo, "prompts", "text") == [("seen",)]


def test_uninstall_removes_the_command_of_0_1_0(repo):
    file = with_the_command_of_0_1_0(repo)
    repo.git("add", ".cursor")
    repo.run("uninstall")
    assert not file.exists()
