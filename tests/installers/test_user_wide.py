"""`init --user`, the Claude Code plugin and the Gemini CLI extension, without their clients."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from gitmem.capture.agents import AGENTS
from gitmem.installers.settings_file import CLAUDE_RULE
from gitmem.installers.tool_permission import can_file_notes
from tests.installers.test_agent_hooks import commands_in
from tests.installers.test_clean_status import ALL, TEAMS, local, prompt_codex, state, warnings
from tests.installers.test_mcp_config import USERS
from tests.plugins import manifests
from tests.support import ROOT, Clone

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "x", "version": "1"},
}


@pytest.fixture
def home():
    return Clone(Path.home())


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def tools_of(command, folder):
    """Start a server with no gitmem on the PATH, and return its tools' names."""
    asked = [
        {"id": "a", "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = {"PATH": f"{Path(shutil.which('git')).parent}:/usr/bin:/bin", "HOME": str(Path.home())}
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes) as server:
        for message in asked:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
        hello, tools = (json.loads(server.stdout.readline()) for _ in range(2))
        assert server.communicate() == ("", "")
    assert (hello["id"], hello["result"]["protocolVersion"]) == ("a", HELLO["protocolVersion"])
    return [tool["name"] for tool in tools["result"]["tools"]]


def test_the_manifests_have_gitmems_own_hooks_and_version():
    shipped = {name: json.loads((ROOT / name).read_text()) for name in manifests()}
    assert shipped == manifests(), "Run `python -m tests.plugins`."


@pytest.mark.parametrize("has_settings", [False, True])
def test_outside_a_repository_every_agent_is_set_up_and_undone(world, home, has_settings):
    if has_settings:
        home.write(".claude/settings.json", '{\n\t"permissions": {"deny": ["Bash"]}\n}')
        home.write(".claude.json", USERS["claude-code"])
        home.write(".codex/config.toml", USERS["codex"])
        home.write(".gemini/settings.json", USERS["gemini-cli"])
        home.write(".cursor/mcp.json", USERS["cursor"].encode("utf-16"))
    before = files_in(world.root)
    for is_changed in (True, False):
        done = world.here.json("init", "--user", *ALL)["agents"]
        assert [(each["agent"], each["changed"]) for each in done] == [
            (agent, is_changed) for agent in AGENTS
        ]
    assert all(path.is_relative_to(home.path) for path in {*files_in(world.root)} - {*before})
    world.here.run("uninstall", "--user", "--agent", "codex")
    assert not (home.path / ".codex/hooks.json").exists() and CLAUDE_RULE in home.read(
        ".claude/settings.json"
    )
    world.here.run("uninstall", "--user")
    assert files_in(world.root) == before


@pytest.mark.slow
def test_it_acts_only_where_gitmem_is_started(world, home):
    earlier, unstarted, left = (world.repo(name, init=name != "b") for name in "abc")
    left.run("uninstall")
    unstarted.run("init", "--agent", "codex", "--agent", "claude-code", "--user")
    entry = json.loads(home.read(".claude.json"))["mcpServers"]["gitmem"]
    server = [entry["command"], *entry["args"]]
    hook = commands_in(json.loads(home.read(".codex/hooks.json")))[0]
    before = files_in(world.root)
    for folder in (unstarted.path, left.path, world.root):
        event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
        ran = subprocess.run(
            hook, shell=True, cwd=folder, input=event, capture_output=True, text=True
        )
        assert (ran.returncode, ran.stdout, ran.stderr, tools_of(server, folder)) == (0, "", "", [])
    assert files_in(world.root) == before

    report = unstarted.json("init")
    assert (report["user_wide"], report["detected"]) == (["claude-code", "codex"], [])
    for repo in (earlier, unstarted):
        assert prompt_codex(repo, "a") == 1 and "recall" in tools_of(server, repo.path)
        assert repo.json("capture")["agents"] == ["claude-code", "codex"] and warnings(repo) == []
        assert can_file_notes(repo.path, "claude-code") and repo.git("status", "-s") == ""
    assert "--agent codex --user" in earlier.run("uninstall", "--agent", "codex").stderr
    assert prompt_codex(earlier, "b") == 2


def test_a_git_folder_among_a_projects_files_is_not_run(world, home):
    world.here.run("init", "--agent", "codex", "--user")
    bare = world.empty("project/inner", "--bare")
    bare.write("gitmem/clone-id", "x")
    bare.write("gitmem/bin/gitmem", f"#!/bin/sh\ntouch {world.root}/ran").chmod(0o755)
    hook = commands_in(json.loads(home.read(".codex/hooks.json")))[0]
    subprocess.run(hook, shell=True, cwd=bare.path, input=b"{}", check=True)
    assert tools_of(["sh", home.path / ".codex/.gitmem-server.sh", "codex"], bare.path) == []
    assert not (world.root / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_it_shares_its_entries_with_local_mode(world, order):
    repo, other = local(world, files=TEAMS), world.repo("other")
    before = state(repo)
    for options in ([], ["--user"])[::order]:
        repo.run("init", "--agent", "codex", *options)
    assert [prompt_codex(each, "a") for each in (repo, other)] == [1, 1] and warnings(repo) == []
    repo.run("uninstall", "--user")
    assert [prompt_codex(each, "b") for each in (repo, other)] == [2, 1] and warnings(repo) == []
    repo.run("init", "--agent", "codex", "--user")
    repo.run("uninstall")
    assert prompt_codex(other, "c") == 2
    repo.run("uninstall", "--user")
    assert state(repo) == before


def test_a_file_that_cannot_be_read_stops_only_its_agent(world, home):
    broken = home.write(".claude.json", '{"mcpServers": ')
    said = world.here.refused("init", "--user", "--agent", "claude-code", "--agent", "codex")
    assert ".claude.json cannot take" in said and "codex: the hooks are in" in said
    assert broken.read_text() == '{"mcpServers": ' and not (home.path / ".claude").exists()
    assert "needs --agent" in world.here.refused("init", "--user", code=2)


def test_outdated_hooks_are_mended_through_a_link_to_dotfiles(repo, home):
    real = home.write("dotfiles/hooks.json", "{}")
    (home.path / ".codex").mkdir()
    (home.path / ".codex/hooks.json").symlink_to(real)
    repo.run("init", "--agent", "codex", "--user", "--no-mcp")
    current = real.read_text()
    real.write_text(current.replace("10", "11"))
    assert "outdated" in warnings(repo)[0]
    repo.run("doctor", "--fix")
    assert json.loads(real.read_text()) == json.loads(current) and warnings(repo) == []
    assert not (home.path / ".codex/config.toml").exists()


def test_a_plugin_and_an_extension_are_seen_while_they_are_on(repo, home):
    settings = {"enabledPlugins": {"gitmem@gitmem": True}, "permissions": {"allow": [CLAUDE_RULE]}}
    home.write(".claude/settings.json", json.dumps(settings))
    home.write(".gemini/extensions/gitmem/gemini-extension.json", "{}")
    assert repo.json("capture")["agents"] == ["claude-code", "gemini-cli"]
    assert "claude plugin uninstall" in repo.run("uninstall", "--agent", "claude-code").stderr
    assert not can_file_notes(repo.path, "claude-code")  # the plugin's tools have other names
    settings["permissions"]["allow"] = ["mcp__plugin_gitmem_gitmem__file_notes"]
    home.write(".claude/settings.json", json.dumps(settings))
    assert can_file_notes(repo.path, "claude-code")

    repo.write(".claude/settings.local.json", '{"enabledPlugins": {"gitmem@gitmem": false}}')
    rules = {"gitmem": {"overrides": ["/*", f"!{repo.path}/*"]}}
    home.write(".gemini/extensions/extension-enablement.json", json.dumps(rules))
    assert repo.json("capture")["agents"] == []
