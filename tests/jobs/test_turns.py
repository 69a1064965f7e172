import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from tests.events import Run, ledger_files, stored


def triggers(repo):
    return [checkpoint["trigger"] for checkpoint in repo.json("checkpoint", "list")]


@pytest.mark.slow
def test_a_turn_is_one_commit_however_often_anyone_looks(repo):
    repo.run("config", "learn.auto", "off")
    run = Run(repo)
    for turn in (1, 2):
        for step in (run.prompt, run.write, lambda: run.shell("pytest"), run.stop, run.end):
            step()
            for command in (("jobs", "run"), ("episode", "list"), ("session", "list")):
                repo.run(*command)
        recorded = [entry for entry in repo.json("log") if entry["op"] == "session.record"]
        assert sum(entry["private"] for entry in recorded) == turn
    entry = recorded[-1]
    assert (entry["actor"], entry["session"]) == ("agent:claude-code", "run-1")
    assert sorted(name.partition("-")[0] for name in entry["records"]) == ["c", "ep", "s"]


def test_a_turn_that_changed_files_takes_a_checkpoint_that_restores(repo):
    task = repo.task()
    repo.run("task", "claim", task)
    Run(repo).prompt().write("new.py", "precious\n").stop()
    (checkpoint,) = repo.json("checkpoint", "list")
    assert (checkpoint["task"], checkpoint["episode"]) == (task, *repo.ids("episode", "list"))
    assert repo.git("status", "--short") == "?? new.py"
    (repo.path / "new.py").unlink()
    repo.run("resume", "--restore")
    assert repo.read("new.py") == "precious\n"


def test_a_change_by_a_shell_command_counts_and_earlier_dirt_does_not(repo):
    repo.write("app.py", "the user's own edit")
    time.sleep(0.05)
    run = Run(repo).prompt().shell("ls").stop()
    assert triggers(repo) == []
    run.prompt()
    time.sleep(0.05)
    (repo.path / "app.py").unlink()
    run.shell("rm app.py").stop()
    assert triggers(repo) == ["turn"]


def test_compaction_takes_a_checkpoint_but_no_digest(repo):
    run = Run(repo).prompt().write().send("PreCompact", trigger="auto")
    assert triggers(repo) == ["compaction"] and "episodes/" not in stored(repo)
    run.stop()
    assert triggers(repo) == ["turn", "compaction"]


def test_automatic_checkpoints_can_be_turned_off(repo):
    repo.run("config", "checkpoint.auto", "off")
    Run(repo).fix()
    assert triggers(repo) == [] and "episodes/" in stored(repo)


def test_a_run_that_was_killed_is_recorded_once_it_has_gone_quiet(repo, monkeypatch):
    repo.run("config", "learn.auto", "off")
    Run(repo).prompt().write()
    assert repo.json("jobs", "run") == []
    for module in ("local.pending", "sessions.timeline"):
        monkeypatch.setattr(f"gitmem.{module}.QUIET", -1)
    assert triggers(repo) == ["turn"] and "outcome: abandoned" in stored(repo)
    assert repo.json("jobs", "run") == []


def test_lost_jobs_are_derived_again_and_add_nothing_twice(repo):
    repo.run("config", "learn.auto", "off")
    Run(repo).fix().end()
    shutil.rmtree(repo.state / "pending")
    assert "episodes/" not in repo.run("status").stdout + stored(repo)
    assert len(repo.json("jobs", "run")) == 1 and "episodes/" in stored(repo)
    tip = repo.tip()
    (repo.state / "state.db").write_bytes(os.urandom(5000))
    assert len(repo.json("jobs", "run")) == 1 and repo.tip() == tip


def test_a_queue_in_a_newer_format_is_left_alone_and_may_be_deleted(repo):
    repo.run("config", "learn.auto", "off")
    Run(repo).fix().end()
    with closing(sqlite3.connect(queue := repo.state / "state.db")) as db:
        db.execute("PRAGMA user_version = 33")  # which is also 1 with a flipped bit
    before = queue.read_bytes()
    said = repo.run("jobs", "run", code=1).stderr
    assert "is in format 33" in said and "damaged: delete it" in said
    assert queue.read_bytes() == before and "episodes/" not in stored(repo)
    queue.unlink()
    repo.run("jobs", "run")
    assert "episodes/" in stored(repo)


def test_a_hook_that_died_before_its_line_leaves_no_endless_job(repo):
    Run(repo).prompt().stop()
    (file,) = ledger_files(repo)
    file.write_bytes(file.read_bytes().partition(b"\n")[0] + b"\n")
    assert len(repo.json("jobs", "run")) == 1 and repo.json("jobs", "run") == []


def test_turns_wait_while_the_branch_is_checked_out(repo, world):
    repo.git("worktree", "add", "-q", world.root / "records", "gitmem/main")
    Run(repo).fix()
    assert repo.json("episode", "list")[0]["outcome"] == "succeeded"
    assert [(job["status"], job["attempts"]) for job in repo.json("jobs", "list")] == [
        ("queued", 0)
    ]
    repo.git("worktree", "remove", world.root / "records")
    assert triggers(repo) == ["turn"]


@pytest.mark.slow
def test_a_session_outlives_its_expired_traces(repo):
    Run(repo, "old").prompt("Read the notes.").shell("cat notes", 0, "a walrus").fix()
    repo.run("episode", "list")
    assert b"walrus" in repo.every_state_file()
    os.utime(*ledger_files(repo), (0, time.time() - 3 * 86400))
    run = Run(repo, "new").fix("Paint the fence")
    repo.run("config", "traces.retention", "2d")
    repo.run("jobs", "run")
    assert {trace["run"] for trace in repo.json("trace", "list")} == {"new"}
    assert b"walrus" not in repo.every_state_file()
    run.name = "old"
    run.fix("Resume the old one")
    assert sorted(session["episodes"] for session in repo.json("session", "list")) == [1, 2]
    assert {finding["level"] for finding in repo.json("doctor")} == {"ok"}


def test_digests_are_searched_and_exported(repo, world):
    Run(repo).fix()
    assert repo.ids("search", "kind:episode KeyError") == repo.ids("episode", "list")
    repo.run("export", "-o", world.root / "all.jsonl")
    other = world.repo("other")
    other.run("import", "jsonl", world.root / "all.jsonl")
    (episode,) = repo.ids("episode", "list")
    assert other.api.source(episode).data == repo.api.source(episode).data
