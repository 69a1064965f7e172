"""Every worktree has the agents that were set up, with no further step."""

import os
import subprocess
from pathlib import Path

import pytest

from gitmem.capture.agents import AGENTS
from gitmem.installers.agent_files import file_of
from gitmem.installers.parts import is_provided
from tests.support import Clone, script

EVERY_AGENT = [word for agent in AGENTS for word in ("--agent", agent)]


def add(repo, name, *options):
    repo.git("worktree", "add", "-q", *options, repo.path.parent / name)
    return Clone(repo.path.parent / name)


def parts(worktree, agent="claude-code"):
    has = lambda part: is_provided(agent, file_of(worktree.path, agent, part), part)  # noqa: E731
    return [*filter(has, ("hooks", "mcp"))]


def status(worktree, *options):
    return worktree.git("status", "--porcelain", "-uall", *options)


@pytest.mark.slow
@pytest.mark.parametrize("mode", [(), ("--local",)])
def test_old_and_new_worktrees_get_every_agent_until_uninstall(world, mode):
    repo = world.repo("shop", init=False)
    old = add(repo, "old")
    repo.run("init", *mode, *EVERY_AGENT)
    new = add(repo, "new")
    for worktree in (old, new):
        assert all(parts(worktree, agent) == ["hooks", "mcp"] for agent in AGENTS)
        assert status(worktree) == "" and worktree.json("status")["warnings"] == []
    assert [file.name for file in Path.home().iterdir()] == [".gitconfig"]
    repo.run("uninstall")
    for worktree in (repo, old, new, add(repo, "later")):
        assert status(worktree, "--ignored") == ""


def test_a_new_worktree_gets_only_what_was_set_up_and_only_once(repo):
    repo.run("init", "--agent", "claude-code", "--no-mcp")
    new = add(repo, "new")
    assert (parts(new), parts(new, "codex"), status(new)) == (["hooks"], [], "")
    new.git("clean", "-qfdx")
    new.commit()
    assert parts(new) == [] and "hooks are gone" in new.json("status")["warnings"][0]


@pytest.mark.slow
def test_a_tracked_file_is_left_alone_and_the_users_settings_serve(repo):
    repo.commit("Add our servers", {".mcp.json": '{"mcpServers": {}}\n'})
    repo.run("init", "--agent", "claude-code")
    new = add(repo, "new")
    assert (parts(new), status(new)) == (["hooks", "mcp"], "")
    repo.git("worktree", "remove", new.path)
    repo.run("uninstall")
    assert not (Path.home() / ".claude.json").exists() and status(repo) == ""


@pytest.mark.slow
def test_the_hidden_copy_gives_way_to_the_file_once_it_is_committed(repo):
    repo.run("init", "--agent", "claude-code")
    new = add(repo, "new")
    repo.git("add", "-f", ".mcp.json")
    repo.commit("Share the server")
    new.git("merge", "-q", "main")
    assert (parts(new), status(new)) == (["hooks", "mcp"], "")


@pytest.mark.slow
def test_a_worktree_is_set_up_once_it_is_checked_out_unless_it_holds_the_records(repo):
    repo.run("init", "--agent", "claude-code")
    empty = add(repo, "empty", "--no-checkout")
    assert parts(empty) == []
    empty.git("checkout", "-q")
    assert parts(empty) == ["hooks", "mcp"]
    repo.git("worktree", "add", "-q", records := repo.path.parent / "records", "gitmem/main")
    assert parts(Clone(records)) == []


@pytest.mark.slow
def test_without_git_hooks_the_next_command_anywhere_does_it(repo):
    repo.run("init", "--agent", "claude-code")
    repo.git("-c", f"core.hooksPath={os.devnull}", "worktree", "add", "-q", "../new")
    repo.spawn("task", "list").communicate()
    assert parts(Clone(repo.path.parent / "new")) == ["hooks", "mcp"]


@pytest.mark.slow
def test_huskys_folder_which_a_new_worktree_lacks_still_notices_it(world):
    repo = world.repo("shop", init=False)
    repo.write(".husky/_/.gitignore", "*")
    repo.write(".husky/_/h", "")
    script(repo.path / ".husky/_/post-checkout", '. "$(dirname "$0")/h"')
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.run("init", "--agent", "claude-code")
    assert parts(add(repo, "new")) == ["hooks", "mcp"]


@pytest.mark.slow
def test_worktrees_that_are_added_together_all_get_it(repo):
    repo.run("init", "--agent", "claude-code")
    added = [add(repo, f"new-{number}", "--no-checkout") for number in range(3)]
    checkouts = [subprocess.Popen(["git", "checkout", "-q"], cwd=each.path) for each in added]
    assert [process.wait() for process in checkouts] == [0, 0, 0]
    assert all(parts(each) == ["hooks", "mcp"] for each in added)
