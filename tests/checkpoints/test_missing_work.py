"""Work that stayed on another machine is never reported as restored."""

import pytest

from tests.events import Run
from tests.git.restore.scenes import everything
from tests.support import settle


@pytest.fixture
def task(pair):
    made = pair[0].task()
    pair[0].run("task", "claim", made)
    return made


def refusal(clone, *command):
    before = everything(clone)
    said = clone.refused(*(command or ("resume", "--restore")))
    assert everything(clone) == before
    return said


@pytest.mark.slow
def test_an_unpushed_commit_is_named_with_the_way_to_send_it(pair, task):
    a, b = pair
    a.git("switch", "-qc", "feature")
    commit = a.commit("Unpushed", {"x": "1"})
    settle(a, b)
    said = refusal(b)
    assert commit[:10] in said and "a clone of Test <test@example.com>, as of" in said
    assert f"`gitmem handoff {task} --to user` and `gitmem sync`" in said
    assert refusal(b, "checkpoint", "restore", b.ids("checkpoint", "list")[0]) == said
    a.git("push", "-q", "origin", "feature")
    settle(a, b)
    assert "Switched to feature" in b.run("resume", "--restore").stdout


@pytest.mark.slow
def test_uncommitted_work_after_a_pushed_commit(pair, task):
    a, b = pair
    a.commit("Pushed", {"x": "1"})
    a.git("push", "-q", "origin", "main")
    a.write("x", "2")
    taken = a.json("checkpoint")["id"]
    settle(a, b)
    assert f"{taken} is only in the clone that took it" in refusal(b)
    told = b.run("resume").stdout
    assert "Work that has not arrived" in told and "--restore" not in told
    a.run("handoff", task, "--to", "user")
    settle(a, b)
    b.run("resume", "--restore")
    assert b.read("x") == "2"


@pytest.mark.slow
@pytest.mark.parametrize("later", ["checkpoint", "commit"])
def test_an_old_handoff_does_not_stand_in_for_later_work(pair, task, later):
    a, b = pair
    a.write("x", "handed off")
    earlier = a.json("handoff", task, "--to", "user")["checkpoint"]
    settle(a, b)
    b.run("handoff", "accept", task, "--restore")
    b.write("x", "carried on")
    b.commit() if later == "commit" else b.run("checkpoint")
    settle(b, a)
    assert f"`gitmem checkpoint restore {earlier}` brings the earlier work" in refusal(a)


@pytest.mark.slow
def test_a_waiting_handoff_is_restored_and_what_its_sender_did_next_is_named(pair, task):
    a, b = pair
    a.write("x", "handed off")
    a.run("handoff", task, "--to", "user")
    a.write("x", "an afterthought")
    a.run("checkpoint", "--task", task)
    settle(a, b)
    told = b.run("handoff", "accept", task, "--restore").stdout
    assert b.read("x") == "handed off" and "Work that has not arrived" in told


@pytest.mark.slow
def test_with_no_task_a_colleagues_work_does_not_hide_my_own(pair):
    a, b = pair
    b.write("mine", "x")
    b.run("checkpoint")
    b.git("clean", "-fq")
    a.git("config", "user.name", "Colleague")
    a.commit("Unpushed", {"theirs": "x"})
    settle(a, b)
    assert b.json("resume", "--restore")["restored"]["files"] == ["mine"]


@pytest.mark.slow
def test_files_whose_commit_has_left_the_remote_come_only_when_asked_for(pair, world, task):
    a, b = pair
    a.commit("Pushed, and then deleted there", {"x": "1"})
    a.git("push", "-q", "origin", "main:gone")
    world.origin.git("branch", "-qD", "gone")
    a.write("wip", "x")
    taken = a.json("handoff", task, "--to", "user")["checkpoint"]
    settle(a, b)
    assert f"`gitmem checkpoint restore {taken} --onto-head`" in refusal(b)
    assert b.json("checkpoint", "restore", taken, "--onto-head")["files"] == ["wip"]


def test_a_handoff_without_its_files_does_not_say_that_there_were_none(repo):
    repo.write("wip", "x")
    repo.run("handoff", repo.task(), "--to", "user", "--no-snapshot")
    assert repo.json("checkpoint", "list")[0]["title"] == "Handed off without its files"


def test_with_no_task_a_checkpoint_counts_until_an_agent_s_next_turn(repo):
    run = Run(repo).fix()
    repo.write("notes.txt", "by hand\n")
    taken = repo.json("checkpoint", "-m", "By hand")["id"]
    assert repo.json("resume")["checkpoint"]["id"] == taken
    run.fix("Also round the total.")
    assert repo.json("resume")["checkpoint"]["trigger"] == "turn"
