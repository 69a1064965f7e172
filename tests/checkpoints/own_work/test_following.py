"""Work with no task goes from one of its user's machines to another, and back."""

import os
import subprocess
import sys
import time

import pytest

from gitmem.sync.work_exchange import WorkExchange
from tests.checkpoints.own_work.scenes import (
    REQUEST,
    cut_off,
    refs_on,
    send,
    status,
    told,
    waiting,
)
from tests.events import Run
from tests.support import APP, Clone

slow = pytest.mark.slow


@pytest.mark.slow
def test_a_handoff_with_no_task_goes_to_me_with_its_recap(world, machines):
    laptop, desktop = machines
    laptop.git("switch", "-qc", "coupons")
    cut_off(laptop)
    sent = laptop.json("handoff", "-m", "Half done", "--next", "Test it")
    assert sent["note"].startswith("Half done\nNext: Test it") and REQUEST in sent["note"]
    shown = desktop.run("resume").stdout
    assert REQUEST in shown and f"gitmem resume {sent['id']} --restore" in shown
    assert status(desktop) == [] and sent["id"] in desktop.run("status").stdout
    assert all(said in desktop.run().stdout for said in (sent["id"], "gitmem resume --restore"))
    assert REQUEST in desktop.run("handoff", "show", sent["id"]).stdout
    assert REQUEST in desktop.run("resume", "--restore").stdout
    assert desktop.git("log", "-1", "--format=%D %s") == "HEAD -> coupons Add the coupon table"
    assert desktop.read("coupons.py") == laptop.read("coupons.py")
    assert waiting(desktop) == []
    assert REQUEST in told(Run(desktop, "next"), "SessionStart", source="startup")


def test_without_a_remote_of_my_own_it_says_how_to_name_one(repo):
    repo.write("notes.txt", "x")
    assert "gitmem config --global sync.remote URL" in repo.refused("handoff")
    assert "Only a task" in repo.refused("handoff", "--to", "codex", code=2)
    assert "--to" in repo.refused("handoff", repo.task(), code=2)
    assert "handoff list" in repo.refused("resume", "w-123")


@slow
def test_a_dry_run_sends_nothing(own, machines):
    laptop, _ = machines
    laptop.run("config", "sync.follow", "off")
    cut_off(laptop)
    assert laptop.json("handoff", "--dry-run")["files"] == ["coupons.py"]
    send(laptop)
    assert refs_on(own) == []


@slow
def test_each_worktree_has_only_its_latest_and_loses_it_when_finished(world, own, machines):
    laptop, desktop = machines
    laptop.git("worktree", "add", "-q", "-b", "other", world.root / "other")
    Clone(world.root / "other").write("other.txt", "other\n")
    run = cut_off(laptop)
    send(laptop)
    run.write("coupons.py", "later\n")
    send(laptop)
    assert [own.git("rev-list", "--count", ref) for ref in refs_on(own)] == ["1", "1"]
    assert [work["branch"] for work in waiting(desktop)] == ["main", "other"]
    laptop.git("worktree", "remove", "--force", world.root / "other")
    send(laptop)
    assert [work["branch"] for work in waiting(desktop)] == ["main"]
    run.stop()
    laptop.push("Add coupons")
    send(laptop)
    assert refs_on(own) == [] == waiting(desktop)
    for clone in machines:
        assert refs_on(Clone(clone.state / "private.git")) == []


@slow
def test_going_back_and_forth(own, machines):
    laptop, desktop = machines
    cut_off(laptop).write("scratch.txt", "soon gone\n").write("app.py", APP + "laptop\n")
    send(laptop)
    desktop.run("resume", "--restore")
    send(desktop)
    assert waiting(laptop) == [] and len(refs_on(own)) == 1  # it has nothing new yet
    run = Run(desktop, "run-2").prompt("carry on").write("coupons.py", "done\n")
    (desktop.path / "scratch.txt").unlink()
    desktop.git("commit", "-qm", "Extend the app", "app.py")
    run.write("tests.py", "assert True\n")
    send(desktop)
    send(laptop)
    assert waiting(desktop) == []
    assert REQUEST in laptop.run("resume", "--restore").stdout
    assert status(laptop) == ["?? coupons.py", "?? tests.py"]
    assert laptop.git("rev-parse", "HEAD") == desktop.git("rev-parse", "HEAD")
    assert laptop.read("coupons.py") == "done\n"
    laptop.write("coupons.py", "done twice\n")
    send(laptop)
    desktop.run("resume", "--restore")
    assert desktop.read("coupons.py") == "done twice\n"
    send(desktop)
    assert waiting(laptop) == [] == waiting(desktop)


@slow
def test_local_changes_are_merged_and_the_restore_can_be_undone(machines):
    laptop, desktop = machines
    laptop.write("app.py", APP.replace("line 1\n", "laptop\n"))
    laptop.write("README", "theirs\n")
    send(laptop)
    mine = {"app.py": APP.replace("line 20", "desktop"), "README": "mine\n", "own.txt": "own\n"}
    for name, content in mine.items():
        desktop.write(name, content)
    desktop.git("add", "own.txt")
    found = desktop.json("resume", "--restore")
    assert desktop.read("app.py") == APP.replace("line 1\n", "laptop\n").replace(
        "line 20", "desktop"
    )
    assert found["own_work"]["taken_up"]["clashes"] == ["README"]
    assert {"mine", "theirs"} <= {*desktop.read("README").split()}
    assert "A  own.txt" in status(desktop)
    send(desktop)
    desktop.run("checkpoint", "restore", found["restored"]["undo"])
    assert {name: desktop.read(name) for name in mine} == mine
    assert [work["id"] for work in waiting(desktop)] == [found["own_work"]["id"]]


@slow
def test_both_machines_going_on_loses_neither(machines):
    laptop, desktop = machines
    laptop.write("new.py", APP)
    laptop.write("notes.txt", "one\n")
    send(laptop)
    desktop.run("resume", "--restore")
    desktop.write("new.py", APP.replace("line 20", "desktop"))
    desktop.write("notes.txt", "two\n")
    laptop.write("new.py", APP.replace("line 1\n", "laptop\n"))
    send(laptop)
    assert desktop.json("resume", "--restore")["own_work"]["taken_up"]["clashes"] == []
    assert {"laptop", "desktop"} <= {*desktop.read("new.py").split()}
    assert desktop.read("notes.txt") == "two\n"


@slow
def test_a_third_machine_is_offered_only_the_latest(world, machines):
    laptop, desktop = machines
    cut_off(laptop)
    send(laptop)
    desktop.run("resume", "--restore")
    desktop.write("coupons.py", "later\n")
    send(desktop)
    third = world.clone("third")
    assert len(waiting(third)) == 1
    assert REQUEST in third.run("resume", "--restore").stdout
    (third.path / "coupons.py").rename(third.path / "vouchers.py")
    send(third)
    laptop.run("resume", "--restore")
    assert status(laptop) == ["?? vouchers.py"]


@slow
def test_work_that_came_by_a_pull_is_not_offered(machines):
    laptop, desktop = machines
    cut_off(laptop)
    send(laptop)
    assert len(waiting(desktop)) == 1
    laptop.run("config", "sync.follow", "off")  # so that it cannot withdraw the work itself
    laptop.push("Add coupons")
    laptop.push("Change them", {"coupons.py": "changed\n"})
    desktop.git("pull", "-q")
    assert waiting(desktop) == []


@slow
def test_declined_work_stays_away_until_it_changes(own, machines):
    laptop, desktop = machines
    run = cut_off(laptop)
    send(laptop)
    desktop.run("handoff", "decline", waiting(desktop)[0]["id"][:6])
    for clone in (desktop, laptop):
        send(clone)
    assert waiting(desktop) == [] == refs_on(own)
    run.write("coupons.py", "more\n")
    send(laptop)
    assert len(waiting(desktop)) == 1


@slow
def test_old_work_expires(own, machines):
    laptop, desktop = machines
    os.utime(laptop.write("old.txt", "old\n"), (time.time() - 3 * 86400,) * 2)
    send(laptop)
    assert len(waiting(desktop)) == 1
    desktop.run("config", "snapshots.retention", "2d")
    assert waiting(desktop) == []
    send(desktop)
    assert refs_on(own) == []


@slow
def test_another_project_is_offered_nothing(world, machines):
    cut_off(machines[0])
    send(machines[0])
    assert waiting(world.repo("unrelated")) == []


@slow
def test_a_session_hears_once_of_work_that_arrives_after_its_start(machines):
    laptop, desktop = machines
    run = Run(desktop, "run-2")
    assert REQUEST not in told(run, "SessionStart", source="startup")
    first = cut_off(laptop)
    send(laptop)
    desktop.api.own_work.fetch()
    assert REQUEST in told(run, "UserPromptSubmit", prompt="carry on")
    first.write("coupons.py", "more\n")
    send(laptop)
    desktop.api.own_work.fetch()
    assert "--restore" not in told(run, "UserPromptSubmit", prompt="and then?")


@slow
def test_a_dead_remote_loses_nothing(world, own, machines):
    laptop, desktop = machines
    cut_off(laptop)
    own.path.rename(world.root / "away")
    assert "gitmem sync --global" in laptop.refused("handoff", "-m", "Half done")
    assert "may be waiting" in desktop.run("resume").stderr
    (world.root / "away").rename(own.path)
    laptop.run("sync", "--global")
    assert "Half done" in desktop.run("resume").stdout


@slow
def test_a_handoff_goes_although_the_last_one_is_taken_up_meanwhile(machines, monkeypatch):
    laptop, desktop = machines
    cut_off(laptop)
    laptop.run("handoff")
    desktop.run("resume", "--restore")
    receive = WorkExchange.receive

    def receive_and_be_overtaken(exchange):
        monkeypatch.setattr(WorkExchange, "receive", receive)
        listed = receive(exchange)
        send(desktop)
        return listed

    monkeypatch.setattr(WorkExchange, "receive", receive_and_be_overtaken)
    laptop.write("later.py", "x = 1\n")
    laptop.run("handoff")
    assert "later.py" in waiting(desktop)[0]["files"]


@slow
def test_work_that_is_deleted_as_it_is_fetched_stops_no_sync(own, machines, monkeypatch):
    laptop, desktop = machines
    cut_off(laptop)
    laptop.run("handoff")
    fetch = WorkExchange._fetch

    def be_overtaken_and_fetch(exchange, ref, commit):
        own.git("update-ref", "-d", ref)
        return fetch(exchange, ref, commit)

    assert refs_on(own)
    monkeypatch.setattr(WorkExchange, "_fetch", be_overtaken_and_fetch)
    desktop.run("sync", "--global")
    assert refs_on(own) == waiting(desktop) == []


@slow
def test_a_restore_that_was_killed_half_way_is_not_taken_for_changes_made_here(machines):
    laptop, desktop = machines
    cut_off(laptop)
    laptop.run("handoff")
    desktop.run("resume", "--restore")
    desktop.write("coupons.py", f"# Mine\n{desktop.read('coupons.py')}")
    laptop.write("coupons.py", f"{laptop.read('coupons.py')}# Theirs\n")
    laptop.write("staged.py", "x = 1\n")
    laptop.git("add", "staged.py")
    work = laptop.json("handoff")["id"]
    killed = (
        "import os; from gitmem.git.restore.swap import Swap; from gitmem.cli.launch import main;"
        "Swap._add_files = lambda *_: os._exit(9); main()"
    )
    command = [sys.executable, "-c", killed, "resume", work, "--restore"]
    assert subprocess.run(command, cwd=desktop.path).returncode == 9
    assert not (desktop.path / "coupons.py").exists()

    desktop.run("resume", work, "--restore")
    assert desktop.read("coupons.py") == f"# Mine\n{laptop.read('coupons.py')}"
    assert status(desktop) == status(laptop)


def test_the_files_that_init_makes_are_no_work(own, machines):
    laptop, _ = machines
    laptop.run("init", "--agent", "codex")
    send(laptop)
    assert refs_on(own) == []


@slow
def test_a_note_outlasts_the_turn_that_handed_it_off(machines):
    laptop, desktop = machines
    run = Run(laptop).prompt("Why is the cart slow?")
    laptop.run("handoff", "-m", "It is the tax lookup")
    run.stop()
    send(laptop)
    assert waiting(desktop)[0]["note"].startswith("It is the tax lookup")
    Run(laptop, "run-2").fix()
    send(laptop)
    assert "tax lookup" not in waiting(desktop)[0]["note"]


@slow
def test_a_task_that_was_handed_off_later_is_restored_first(own, pair):
    laptop, desktop = pair
    cut_off(laptop)
    task = laptop.task()
    laptop.run("handoff", task, "--to", "user")
    laptop.run("sync")
    desktop.run("sync")
    assert desktop.json("resume", "--restore")["task"]["id"] == task
    assert status(desktop) == ["?? coupons.py"]
    assert [each["id"][0] for each in waiting(desktop)] == ["h"]


@slow
@pytest.mark.parametrize("looks_first", [True, False])
def test_work_that_was_finished_elsewhere_is_offered_on_neither_machine(own, machines, looks_first):
    laptop, desktop = machines
    cut_off(laptop).end()
    send(laptop)
    desktop.run("resume", "--restore")
    desktop.push("Finish the coupons", {"coupons.py": "done\n"})
    send(desktop)
    if looks_first:
        assert "Another machine has taken it up" in laptop.run("resume").stdout
    laptop.git("clean", "-fq")
    laptop.git("pull", "-q")
    send(laptop)
    assert waiting(desktop) == []
    recap = laptop.json("resume")["recap"]
    assert recap["finished"] and "Sent to another machine" in recap["text"]
    send(laptop)
    assert refs_on(own) == []


@slow
def test_a_list_names_waiting_work_by_its_request(machines):
    laptop, desktop = machines
    cut_off(laptop)
    send(laptop)
    assert REQUEST in desktop.run("handoff", "list").stdout
    desktop.run("resume", "--restore")
    Run(desktop, "run-2").prompt("carry on").write("coupons.py", "more\n")
    send(desktop)
    assert REQUEST in laptop.run("handoff", "list").stdout


@slow
def test_work_that_was_carried_on_tells_only_its_latest_state(machines):
    laptop, desktop = machines

    def keep_list(run, status):
        run.tool("TodoWrite", {"todos": [{"content": "Apply codes", "status": status}]})

    keep_list(cut_off(laptop), "pending")
    send(laptop)
    desktop.run("resume", "--restore")
    keep_list(Run(desktop, "run-2").prompt("carry on").write("coupons.py", "more\n"), "completed")
    send(desktop)
    note = waiting(laptop)[0]["note"]
    assert REQUEST in note and "[x] Apply codes" in note
    assert note.count("Apply codes") == note.count("Uncommitted:") == 1


@slow
def test_a_second_session_after_a_restore_is_still_told_the_request(machines):
    laptop, desktop = machines
    cut_off(laptop).tool("TodoWrite", {"todos": [{"content": "Apply codes", "status": "pending"}]})
    send(laptop)
    desktop.run("resume", "--restore")
    Run(desktop, "run-2").prompt("carry on").write("coupons.py", "more\n").end()
    packet = told(Run(desktop, "run-3"), "SessionStart", source="startup")
    for text in packet, desktop.run("resume").stdout:
        assert text.count(REQUEST) == text.count("[ ] Apply codes") == 1
    Run(desktop, "run-4").prompt("Translate the invoice template").write("invoice.txt").end()
    assert REQUEST not in desktop.run("resume").stdout
