import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.daemon.conftest import is_gone, program, status
from tests.events import Run, on_branch, view
from tests.support import ROOT, Clone, eventually

pytestmark = pytest.mark.slow


def test_a_hook_starts_one_daemon_that_all_worktrees_share(repo, world):
    assert not status(repo)["running"]
    repo.git("worktree", "add", "-q", world.root / "side")
    side = Clone(world.root / "side")
    racers = [place.spawn("task", "list") for place in (repo, side, repo, side)]
    Run(side, process=True).prompt()
    assert [racer.communicate() and racer.returncode for racer in racers] == [0] * 4
    first = status(side)
    assert first["running"] and first["pid"] == status(repo)["pid"]
    socket = Path(first["socket"])
    assert (socket.stat().st_mode & 0o777, socket.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    repo.git("worktree", "remove", side.path)
    Run(repo, process=True).prompt("Second")
    assert status(repo)["served"] == first["served"] + 1
    assert repo.json("daemon", "stop")["stopped"] and not status(repo)["running"]
    eventually(lambda: is_gone(first["pid"]))


def test_it_records_turns_and_commits_and_syncs_unasked(pair, world, either_children):
    repo = pair[0]
    repo.run("config", "sync.auto", "true")
    Run(repo, process=True).fix()
    repo.commit("Seen by the daemon")
    repo.git("push", "-q", "origin", "main")
    shared = ("outcome: succeeded", "trigger: turn", "Seen by the daemon")
    eventually(lambda: all(text in on_branch(world.origin) for text in shared))


def test_automatic_sync_retries_uses_a_relative_remote_and_is_flushed_on_stop(
    world, either_children
):
    repo = world.clone("a")
    repo.git("remote", "set-url", "origin", "../moved.git")
    repo.run("config", "sync.auto", "true")
    program(repo, "checkpoint", "-m", "First note")
    eventually(lambda: any(job["error"] for job in repo.json("jobs", "list")))
    moved = Clone(world.origin.path.rename(world.root / "moved.git"))
    repo.run("jobs", "retry")
    eventually(lambda: b"First note" in moved.every_object() and moved.git("branch", "-l", "g*"))
    program(repo, "remember", "Last word")
    repo.run("daemon", "stop")
    assert "Last word" in on_branch(moved)


def test_a_path_too_long_for_a_socket_works(world):
    repo = world.repo("/".join(["a-long-name"] * 15))
    repo.run("daemon", "start")
    Run(repo, process=True).prompt()
    assert status(repo)["served"] == 1 and len(view(repo, "prompts")) == 1


def test_it_detaches_on_a_python_whose_spawn_cannot(repo, monkeypatch):
    def spawn(*args, setsid=False, real=os.posix_spawn, **options):
        if setsid:
            raise NotImplementedError("posix_spawn: setsid unavailable on this platform")
        return real(*args, **options)

    monkeypatch.setattr(os, "posix_spawn", spawn)
    pid = repo.json("daemon", "start")["pid"]
    assert os.getsid(pid) == pid


def test_it_exits_when_idle(repo):
    repo.run("config", "daemon.idle", "1s")
    repo.run("config", "sync.auto", "true")  # it fails, with no remote, but that is no activity
    pid = repo.json("daemon", "start")["pid"]
    eventually(lambda: is_gone(pid))
    assert not (repo.state / "daemon/socket").exists()


def test_it_exits_when_its_repository_is_gone_and_a_new_one_gets_its_own(repo, world):
    pid = repo.json("daemon", "start")["pid"]
    eventually(lambda: (repo.state / "index").exists())
    repo.path.rename(world.root / "trash")
    eventually(lambda: is_gone(pid))
    assert not repo.path.exists()
    assert world.repo("repo").json("daemon", "start")["pid"] != pid


def test_another_version_replaces_it(repo, world):
    site = world.root / "site"
    shutil.copytree(ROOT / "gitmem", site / "gitmem")
    version = site / "gitmem/version.py"
    version.write_text(version.read_text().replace('__version__ = "', '__version__ = "99.'))
    old, upgraded = repo.json("daemon", "start"), {"PYTHONPATH": str(site)}
    program(repo, "task", "create", "Once", env=upgraded)
    new = status(repo, env=upgraded)
    assert new["version"] == f"99.{old['version']}" and len(repo.json("task", "list")) == 1
    eventually(lambda: is_gone(old["pid"]))
    (site / "gitmem/api.py").touch()  # an upgrade in place, with no command after it
    eventually(lambda: is_gone(new["pid"]))


def test_a_killed_or_frozen_daemon_holds_nothing_up(repo):
    run = Run(repo, process=True)
    pid = repo.json("daemon", "start")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        run.prompt("While frozen")
        program(repo, "task", "create", "Once")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert status(repo)["pid"] == pid
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: is_gone(pid))
    run.prompt("After the kill")
    assert status(repo)["pid"] not in (None, pid)
    assert len(view(repo, "prompts")) == 2 and len(repo.json("task", "list")) == 1


def test_it_stays_off_when_told_to_and_after_uninstall(repo):
    program(repo, "status", env={"GITMEM_DAEMON": "0"})
    assert "GITMEM_DAEMON" in repo.refused("daemon", "start", env={"GITMEM_DAEMON": "0"})
    repo.run("config", "daemon.auto", "off")
    Run(repo, process=True).prompt()
    assert not status(repo)["running"]
    repo.run("config", "daemon.auto", "--unset")
    repo.run("daemon", "start")
    repo.run("uninstall")
    program(repo, "status")
    assert not status(repo)["running"]
