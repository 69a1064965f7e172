"""Runs that are stopped, killed and carried on elsewhere."""

import signal

import pytest

from tests.daemon.conftest import is_gone
from tests.goals.scripted import GOOD, goal_in, results, says
from tests.support import TOKEN, Clone, eventually, script, settle

pytestmark = pytest.mark.slow


def hanging_at_step_two(repo, agent, goal, *options, before="echo half > two"):
    agent.plays(GOOD[0], agent.hangs(before), *GOOD[1:])
    runner = repo.spawn("goal", "run", goal, *options)
    eventually(agent.is_hanging)
    return runner


def kill(runner):
    runner.kill()
    runner.communicate()


def test_after_a_kill_the_run_continues_at_the_unfinished_step(repo, agent):
    goal = goal_in(repo, "--max-attempts", "1")
    runner = hanging_at_step_two(repo, agent, goal)
    assert "running in this clone" in repo.refused("goal", "run", goal, "--force", code=3)
    assert "No task is ready" in repo.refused("task", "claim", "--next")
    kill(runner)
    assert "Its runner is gone" in repo.run("inbox").stdout
    done = repo.json("goal", "run", goal)
    assert results(done) == ["passed", "interrupted", "passed", "passed"]
    assert is_gone(agent.is_hanging())


def test_another_clone_carries_on_with_the_work_and_the_dead_end(pair, agent):
    a, b = pair
    goal = goal_in(a)
    first = f"{GOOD[0]}\n{says('DEAD END: Counting from zero because it is odd')}"
    agent.plays(
        first, agent.hangs("echo half > two"), "grep -q half two && echo good >> two", GOOD[2]
    )
    runner = a.spawn("goal", "run", goal)
    eventually(agent.is_hanging)
    settle(a, b)
    b.run("goal", "approve", goal)
    assert "is held by agent:robot" in b.refused("goal", "run", goal, code=3)
    kill(runner)
    assert "was killed" in a.run("sync").stderr
    b.write("two", "mine")
    b.run("sync")
    result = b.run("goal", "run", goal)
    assert b.read("two") == "half\ngood\n" and "Your own changes are in c-" in result.stderr
    assert "Counting from zero" in agent.prompts[2]
    settle(b, a)
    assert a.json("goal", "show", goal)["status"] == "done" and a.json("conflicts") == []


def stopped_after(clone, agent, goal, turn):
    """It waits, with that turn's work saved."""
    agent.plays(turn)
    clone.run("goal", "approve", goal)
    clone.run("goal", "resume", goal)
    assert "has not passed" in clone.refused("goal", "run", goal)


ONCE = "--max-attempts", "1", "--max-replans", "0"


def test_work_goes_there_and_back_as_it_was_left(pair, agent):
    a, b = pair
    goal = goal_in(a, *ONCE, plan="- One\n  file: one")
    a.write(".env", "KEY=local")
    stopped_after(a, agent, goal, "echo debug >> app.py; touch wip notes")
    a.write("notes", "the operator's")
    a.run("goal", "resume", goal)
    settle(a, b)
    b.run("resume", goal, "--restore")
    b.write("notes", b.read("notes") + ", mended")
    stopped_after(b, agent, goal, "git checkout -q app.py; mv wip done")
    assert not (b.path / ".env").exists()
    settle(b, a)
    agent.plays("touch one")
    a.run("goal", "resume", goal)
    a.run("goal", "run", goal)
    assert a.git("status", "--short").split()[1::2] == [".env", "done", "notes", "one"]
    assert a.read("notes") == "the operator's, mended"
    settle(a, b)
    b.run("resume", goal, "--restore")
    assert b.read("one") == ""


def test_it_stops_where_the_work_clashes_with_commits_here(pair, agent):
    a, b = pair
    goal = goal_in(a)
    agent.plays("echo theirs > app.py; no-such-program", *GOOD)
    assert "could not be run" in a.refused("goal", "run", goal)
    settle(a, b)
    b.commit(files={"app.py": "mine\n"})
    b.run("goal", "approve", goal)
    assert "clashes with commits here, in app.py" in b.refused("goal", "run", goal)
    assert "theirs" in b.read("app.py") and len(agent.prompts) == 1
    b.write("app.py", "both\n")
    assert b.json("goal", "run", goal)["status"] == "done" and b.read("app.py") == "both\n"


def test_another_worktree_carries_on_with_no_remote(repo, agent, world):
    goal, other = goal_in(repo, *ONCE), Clone(world.root / "other")
    stopped_after(repo, agent, goal, "touch wip")
    repo.git("worktree", "add", "-q", other.path)
    stopped_after(other, agent, goal, "test -f wip && touch seen")
    assert other.read("seen") == ""


def test_two_offline_runners_are_a_conflict_over_whose_work_goes_on(pair, agent):
    a, b = pair
    goal = goal_in(a, *ONCE)
    settle(a, b)
    for clone in pair:
        stopped_after(clone, agent, goal, f"touch from-{clone.path.name}")
    settle(a, b)
    assert [each["field"] for each in a.json("conflicts")] == ["checkpoint"]
    assert "Two runners worked on" in a.refused("goal", "run", goal)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (("done", "--force", "-m", "Enough"), "done"),
        (("update", "--status", "cancelled"), "cancelled"),
    ],
)
def test_ending_the_task_ends_the_goal(repo, agent, command, status):
    goal = goal_in(repo)
    runner = hanging_at_step_two(repo, agent, goal, "--no-reflect")
    repo.run("task", command[0], goal, *command[1:])
    runner.communicate()
    assert (runner.returncode, repo.api.get(goal).status) == (0, status)


def test_a_pause_during_verification_is_no_failure(repo, agent):
    rule = script(agent.folder / "rule", agent.hangs())
    goal = goal_in(repo, plan=f"- One (verify: {rule})")
    runner = repo.spawn("goal", "run", goal)
    eventually(agent.is_hanging)
    repo.run("goal", "pause", goal)
    runner.communicate()
    paused = repo.json("goal", "show", goal)
    assert (paused["evidence"], paused["failures"], results(paused)) == ([], [], ["interrupted"])


def test_a_runner_whose_lease_was_taken_stops(pair, agent):
    a, b = pair
    goal = goal_in(a)
    runner = hanging_at_step_two(a, agent, goal, "--sync")
    b.run("sync")
    b.run("goal", "approve", goal)
    assert b.json("goal", "run", goal, "--force", "--sync")["status"] == "done"
    assert b.read("one") == ""
    a.run("sync")
    runner.communicate()
    assert is_gone(agent.is_hanging())
    settle(a, b)
    assert a.json("goal", "show", goal)["status"] == "done" and a.json("conflicts") == []


def test_of_two_runners_that_start_at_once_the_first_to_push_has_it(pair, agent, world):
    a, b = pair
    goal = goal_in(a)
    settle(a, b)
    b.run("goal", "approve", goal)
    settle(b, a)
    runner = hanging_at_step_two(a, agent, goal)
    # A's lease reaches the remote just after B has looked.
    push = f"git -C {a.path} push -q --no-verify origin gitmem/main"
    flag = world.root / "looked"
    looks = f'[ ! -f {flag} ] || {push}; touch {flag}; exec git upload-pack "$@"'
    b.git("config", "remote.origin.uploadpack", script(world.root / "upload", looks))
    assert "is held by" in b.refused("goal", "run", goal, "--sync", code=3)
    a.run("sync")
    assert runner.poll() is None and a.json("conflicts") == [] and len(agent.prompts) == 2
    kill(runner)


def test_purging_its_task_takes_the_goal_too(repo):
    goal = goal_in(repo)
    repo.run("purge", repo.api.get(goal).task, "--yes")
    assert "was purged" in repo.refused("goal", "show", goal)


@pytest.mark.parametrize("how", ["pause", "interrupt"])
def test_a_pause_stops_the_agent_and_keeps_its_work(repo, agent, how):
    goal = goal_in(repo)
    runner = hanging_at_step_two(repo, agent, goal)
    repo.run("goal", "pause", goal) if how == "pause" else runner.send_signal(signal.SIGINT)
    assert "paused" in runner.communicate()[0] and runner.returncode == 0
    eventually(lambda: is_gone(agent.is_hanging()))
    paused = repo.json("goal", "show", goal)
    assert repo.api.get(paused["attempts"][-1]["checkpoint"]).files == ("one", "two")
    assert paused["lease"] is None and "is paused" in repo.refused("goal", "run", goal)
    repo.run("goal", "resume", goal)
    assert repo.json("goal", "run", goal)["status"] == "done"


def test_a_cancelled_goal_stops_for_good(repo, agent):
    goal = goal_in(repo)
    runner = hanging_at_step_two(repo, agent, goal)
    task = repo.json("goal", "cancel", goal, "-m", "Not needed")["task"]
    assert "cancelled" in runner.communicate()[0] and repo.read("two") == "half\n"
    assert repo.api.get(task).status == "cancelled" and repo.json("goal", "list") == []
    for verb in ("run", "resume"):
        assert "cancelled" in repo.refused("goal", verb, goal)


def test_nothing_leaves_the_machine_unasked_and_no_secret_at_all(pair, agent, world):
    a, b = pair
    before, goal = world.origin.git("for-each-ref"), goal_in(a)
    kill(hanging_at_step_two(a, agent, goal, before=f"echo {TOKEN} > two"))
    assert world.origin.git("for-each-ref") == before
    assert "stays on this machine" in a.run("sync").stderr
    assert TOKEN.encode() not in world.origin.every_object()
    b.run("sync")
    assert "The goal's work is not here" in b.refused("goal", "run", goal)
