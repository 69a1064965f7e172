"""`init --local`: nothing is ever pushed, by gitmem or by git."""

import shutil

import pytest

from tests.events import Run
from tests.sharing.scenes import state_rule, words_on
from tests.support import BRANCH, OWN_REMOTE, actor, script


@pytest.fixture
def team(world):
    (clone,) = world.clones("team")
    clone.task("Theirs")
    clone.run("sync")
    return clone


@pytest.fixture
def me(world, team):
    clone = world.clone("me", init=False)
    clone.run("init", "--local")
    return clone


@pytest.mark.slow
def test_it_reads_the_teams_records_and_sends_nothing(world, team, me):
    team.task("Later")
    team.run("sync")
    own = world.empty("mine.git", "--bare")
    me.run("--global", "config", OWN_REMOTE, own.path)
    me.run("config", "traces.remote", "origin")
    state_rule(me)
    Run(me, "second").fix().end()
    me.run("remember", "Zorblax is ours", "--propose")
    me.run("handoff", me.task("Quuxly"), "--to", "b")
    before = world.origin.git("for-each-ref")
    assert "would send nothing" in me.run("sync", "--dry-run").stdout
    assert "only fetches" in me.run("sync").stderr
    assert {each["title"] for each in me.json("task", "list")} == {"Theirs", "Later", "Quuxly"}
    assert "--no-local" in me.refused("checkout", world.root / "edit")
    me.refused("review", "open")
    assert world.origin.git("for-each-ref") == before and not own.git("for-each-ref")

    for option in ("--all", "--mirror"):
        remote = world.empty(f"to{option}.git", "--bare")
        me.git("push", "-q", "--no-verify", option, remote.path)
        assert words_on(remote, "Zorblax", "Quuxly", "Wibblecorp", "Later") == []
        assert not remote.git("for-each-ref", "refs/heads/gitmem/", "refs/gitmem*")
    assert [each for each in me.json("doctor") if each["level"] != "ok"] == []


def test_a_goal_runs_without_pushing(world, me):
    agent, plan = script(world.root / "agent", "touch done"), world.root / "plan.md"
    plan.write_text("# Finish\n\n1. Write the file\n   file: done\n")
    before = world.origin.git("for-each-ref")
    me.run(
        "goal",
        "run",
        me.json("goal", "create", "Finish", "--plan", plan)["id"],
        "--agent",
        agent,
        "--sync",
    )
    assert world.origin.git("for-each-ref") == before


def test_a_store_moves_into_local_mode_and_out_again(world, team):
    task = team.task("Zorblax")
    team.run("init", "--local")
    assert not team.git("branch", "--list", "gitmem/*") and team.json("status")["local"]
    team.run("init")
    team.run("sync")
    assert task in team.ids("task", "list") and words_on(world.origin, "Zorblax") == []
    team.refused("init", "--no-local", env=actor("codex"))
    team.run("init", "--no-local")
    team.run("sync")
    assert words_on(world.origin, "Zorblax") and not team.git("for-each-ref", "refs/gitmem-local")


def test_open_proposals_stop_the_move(team):
    team.run("remember", "Prices are cents", "--propose")
    assert "proposals" in team.refused("init", "--local")
    assert team.git("branch", "--list", BRANCH) and not team.json("status")["local"]


@pytest.mark.parametrize("mend", [("init",), ("doctor", "--fix")])
def test_deleting_the_state_folder_does_not_make_it_public(me, mend):
    task = me.task("Zorblax")
    shutil.rmtree(me.state)
    me.run(*mend)
    assert task in me.ids("task", "list") and not me.git("branch", "--list", BRANCH)


def test_git_gc_and_a_purge_treat_it_as_any_store(me):
    kept, purged = me.task("Kept"), me.task("Zorblax")
    me.git("gc", "-q", "--prune=now")
    me.run("purge", purged, "--yes")
    me.run("sync")
    assert kept in me.ids("task", "list") and b"Zorblax" not in me.every_object()
    assert [each for each in me.json("doctor") if each["level"] != "ok"] == []
