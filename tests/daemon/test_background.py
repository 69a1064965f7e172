"""Background work: its priority, what hooks do meanwhile, and how many children there are."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from gitmem import system
from gitmem.daemon.chores import Chores
from gitmem.past_work import opening
from gitmem.past_work.index import FILE
from gitmem.store.store import Store
from tests.daemon.conftest import children_of, program, status
from tests.events import Run, view
from tests.support import eventually, script

# Prints the niceness with which a chore indexes the records, takes a snapshot, and goes on.
_A_CHORE = """
import os, pathlib, sys
import gitmem.index.follow, gitmem.jobs.turns
from gitmem.daemon.chores import do_chore

def watch(module, name):
    real = getattr(module, name)
    setattr(module, name, lambda *a, **k: print(name, os.nice(0)) or real(*a, **k))

watch(gitmem.index.follow, "follow")
watch(gitmem.jobs.turns, "take_snapshots")
watch(gitmem.jobs.turns, "transact")
do_chore(pathlib.Path(sys.argv[1]), "record", "")
"""
NORMAL = os.nice(0)
LOW = min(NORMAL + 10, 19)


@pytest.mark.skipif(sys.platform != "linux", reason="only there has each thread its own priority")
def test_a_chore_holds_the_locks_that_hooks_need_at_normal_priority(repo, monkeypatch):
    monkeypatch.setenv("GITMEM_DAEMON", "0")
    repo.task()
    (repo.state / "index/records.db").unlink()
    Run(repo).prompt().write().stop()
    seen = subprocess.check_output([sys.executable, "-c", _A_CHORE, repo.state], text=True)
    expected = {f"follow {NORMAL}", f"take_snapshots {NORMAL}", f"transact {LOW}"}
    assert {*seen.splitlines()} == expected
    assert len(repo.json("episode", "list")) == 1


def test_a_hook_does_not_wait_for_a_job_that_is_indexing_past_work(repo, monkeypatch):
    repo.api.jobs.index_past_work()
    repo.commit("Not indexed yet")
    monkeypatch.setattr("gitmem.past_work.index._BUSY_TIMEOUT", 3600)
    with closing(sqlite3.connect(repo.state / "index" / FILE)) as job:
        job.execute("BEGIN IMMEDIATE")
        with opening.past_work(Store(repo.path, "user", print), opening.HOOK_WAITS) as index:
            titles = [title for (title,) in index.query("SELECT title FROM turns")]
    assert titles and "Not indexed yet" not in titles


def test_upkeep_waits_for_the_chores_that_record(repo):
    chores = Chores(repo.state)
    assert [lane for lane, _ in chores.due({"sync"})] == ["record", "learn"]
    assert [lane for lane, _ in chores.due({"learn", "sync"})] == ["index"]


@pytest.mark.slow
def test_a_chore_and_its_programs_have_a_low_priority_and_a_worker_has_not(world, either_children):
    repo, noted = world.clone("a"), world.root / "niceness"
    receiver = script(world.root / "receive", f'nice >> {noted}; exec git receive-pack "$@"')
    repo.git("config", "remote.origin.receivepack", receiver)
    repo.run("config", "sync.auto", "true")
    pid = repo.json("daemon", "start")["pid"]
    noted.write_text("")
    program(repo, "remember", "To be sent")
    eventually(noted.read_text)
    assert noted.read_text().split()[0] == str(LOW)
    eventually(lambda: [*children_of(pid).values()] == [NORMAL])


@pytest.mark.slow
def test_commands_queue_for_a_few_workers_and_a_hook_passes_them(repo, either_children):
    pid = repo.json("daemon", "start")["pid"]
    with system.exclusive_lock(repo.state / "write.lock"):
        writers = [repo.spawn("task", "create", f"Task {n}") for n in range(6)]
        eventually(lambda: status(repo)["served"] == 6)
        eventually(lambda: len(children_of(pid)) == 3)
        Run(repo, process=True).prompt("A large event. " * 20_000)
        assert len(view(repo, "prompts")) == 1
    assert [writer.communicate() and writer.returncode for writer in writers] == [0] * 6
    assert len(repo.json("task", "list")) == 6
