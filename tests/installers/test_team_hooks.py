"""Hooks that a team has moved to .claude/settings.json, and an MCP entry that two agents read."""

import json

import pytest

from gitmem.installers.settings_file import TEAM_SETTINGS
from tests.installers.test_agent_hooks import THEIRS, commands_in

LOCAL = ".claude/settings.local.json"
TEAMS = {"model": "opus", "hooks": {"Stop": [{"hooks": [THEIRS]}]}}


def move_to_team(repo, keep=False, beside=None):
    """Move only the hooks, as a person would, and commit them."""
    own = json.loads(repo.read(LOCAL))
    hooks = own["hooks"] if keep else own.pop("hooks")
    repo.write(LOCAL, json.dumps(own, indent=2))
    for event, groups in (beside or {}).get("hooks", {}).items():
        hooks[event] = groups + hooks[event]
    repo.commit("Share the hooks", {TEAM_SETTINGS: json.dumps((beside or {}) | {"hooks": hooks})})


def test_every_command_sees_them(repo):
    repo.run("init", "--agent", "claude-code")
    move_to_team(repo, beside=TEAMS)
    assert repo.json("capture")["agents"] == ["claude-code"]
    assert repo.json("status")["warnings"] == []
    (done,) = repo.json("init", "--agent", "claude-code")["agents"]
    assert (done["file"], done["changed"]) == (str(repo.path / TEAM_SETTINGS), False)
    repo.run("doctor", "--fix")
    assert "gitmem hook" not in repo.read(LOCAL) and repo.git("status", "--porcelain") == ""

    repo.run("uninstall")
    assert json.loads(repo.read(TEAM_SETTINGS)) == TEAMS and not (repo.path / LOCAL).exists()


@pytest.mark.slow
def test_both_copies_are_mended_and_removed(repo):
    repo.run("init", "--agent", "claude-code")
    move_to_team(repo, keep=True)
    whole = json.loads(repo.read(TEAM_SETTINGS))
    repo.write(TEAM_SETTINGS, json.dumps({"hooks": {"Stop": whole["hooks"]["Stop"]}}))
    assert f"{TEAM_SETTINGS} are incomplete" in repo.json("status")["warnings"][0]
    repo.run("doctor", "--fix")
    assert json.loads(repo.read(TEAM_SETTINGS)) == whole
    repo.run("uninstall", "--agent", "claude-code")
    assert not (repo.path / ".claude").exists()


@pytest.mark.slow
@pytest.mark.parametrize("mode", [[], ["--local"]])
def test_a_teammate_gets_no_second_copy(world, mode):
    first = world.clone("first")
    first.run("init", "--agent", "claude-code")
    move_to_team(first)
    first.git("push", "-q")
    mate = world.clone("mate", init=False)
    assert "claude-code" not in mate.json("init", *mode)["detected"]
    mate.run("init", "--agent", "claude-code")
    mate.git("worktree", "add", "-q", world.root / "side")
    assert not (mate.path / LOCAL).exists() and not (world.root / "side" / LOCAL).exists()
    assert mate.json("capture")["agents"] == ["claude-code"]
    said = mate.run("uninstall", "--agent", "claude-code").stderr
    if mode:
        assert "git tracks" in said and len(commands_in(json.loads(mate.read(TEAM_SETTINGS)))) > 7
    else:
        assert mate.json("capture")["agents"] == []


@pytest.mark.parametrize("order", [1, -1])
def test_the_entry_in_mcp_json_stays_until_neither_agent_needs_it(repo, order):
    first, last = ["claude-code", "copilot-cli"][::order]
    repo.run("init", "--agent", "claude-code", "--agent", "copilot-cli")
    repo.run("uninstall", "--agent", first)
    assert "gitmem mcp" in repo.read(".mcp.json") and repo.json("status")["warnings"] == []
    repo.run("uninstall", "--agent", last)
    assert sorted(path.name for path in repo.path.iterdir()) == [".git", "app.py"]
