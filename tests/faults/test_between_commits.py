"""kill -9, or a full disk, between the commits of a command that makes two."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from gitmem.git.objects import Objects
from tests.daemon.conftest import program
from tests.review.scenes import AGENT, propose, texts
from tests.support import Clone

pytestmark = pytest.mark.slow

# The victim dies once it has moved its first branch. The daemon is given `import` to serve, since
# that is the command with records in both of its commits.
KILLER = """
import os, sys
from gitmem.cli import launch
launch._DAEMON_COMMANDS |= {{"import"}}
if {victim!r} in " ".join(sys.orig_argv):
    from gitmem.store.store import Store
    real = Store.publish
    def dying(*args):
        real(*args)
        open({proof!r}, "x").close()
        os.killpg(0, 9) if "run_daemon" in {victim!r} else os.kill(os.getpid(), 9)
    Store.publish = dying
"""


@pytest.fixture
def reviewed(repo):
    repo.run("config", "review", "agents")
    yield repo
    repo.run("daemon", "stop")


@pytest.fixture
def rows(world):
    """An export with a task, which needs no review, and a memory, which does."""
    source, file = world.repo("source"), world.root / "rows.jsonl"
    source.task("Ship it")
    source.run("remember", "Use cents", env=AGENT)
    source.run("export", "--all", "-o", file)
    return str(file)


def killing(world, victim):
    script = KILLER.format(victim=victim, proof=str(world.root / "killed"))
    return {"PYTHONPATH": str(world.here.write("site/sitecustomize.py", script).parent)}


def kill(world, repo, *args, env=None):
    program(repo, *args, env=killing(world, args[0]) | (env or {}), code=-signal.SIGKILL)


def through_a_dying_daemon(world, repo, *args):
    env = killing(world, "run_daemon") | {"GITMEM_DAEMON": "1"}
    program(repo, "daemon", "start", env=env)
    result = program(repo, *args, env=env | AGENT)
    assert (world.root / "killed").exists()
    return result


def ops(repo):
    return repo.git("log", "--format=%(trailers:key=Gitmem-Op,valueonly)", "--branches").split()


def test_a_clients_retry_repeats_neither_commit(reviewed, world, rows):
    said = through_a_dying_daemon(world, reviewed, "import", "jsonl", rows).stdout
    assert "2 imported" in said or "Imported 2" in said
    assert ops(reviewed).count("import") == 2
    assert len(reviewed.ids("task", "list")) == 1 and texts(reviewed, AGENT) == ["Use cents"]


def test_a_clients_retry_makes_no_second_proposal(repo, world):
    try:
        result = through_a_dying_daemon(world, repo, "remember", "Use cents", "--propose")
    finally:
        repo.run("daemon", "stop")
    (name,) = repo.ids("review", "list")
    assert result.stderr.count(f"Proposed in {name}") == 1
    assert [file.stem for file in repo.state.glob("review/*.json")] == [name]
    assert ops(repo).count("review.prepare") == ops(repo).count("memory.remember") == 1


def test_the_next_write_finishes_a_killed_one(reviewed, world, rows):
    kill(world, reviewed, "import", "jsonl", rows, env=AGENT)
    assert len(reviewed.ids("task", "list")) == 1 and texts(reviewed, AGENT) == []
    reviewed.task()
    assert texts(reviewed, AGENT) == ["Use cents"] and texts(reviewed) == []
    reviewed.fsck()


@pytest.mark.parametrize("rival", ["gc", "commit", "checkout"])
def test_a_half_that_can_no_longer_be_made_is_named(reviewed, world, rows, rival):
    branch = f"gitmem/review/{propose(reviewed, 'Log in UTC')['proposal']}"
    kill(world, reviewed, "import", "jsonl", rows, env=AGENT)
    if rival == "gc":
        reviewed.git("gc", "-q", "--prune=now")
    else:
        reviewed.git("worktree", "add", "-q", world.root / "records", branch)
    if rival == "commit":
        Clone(world.root / "records").commit("By hand")
        reviewed.git("worktree", "remove", world.root / "records")
    tip = reviewed.git("rev-parse", branch)
    assert f"{branch} can no longer be made" in reviewed.run("task", "create", "Next").stderr
    assert reviewed.git("rev-parse", branch) == tip
    reviewed.run("import", "jsonl", rows, env=AGENT)
    assert texts(reviewed, AGENT) == ["Log in UTC", "Use cents"]
    assert len(reviewed.ids("task", "list")) == 2


@pytest.mark.parametrize("verb", ["accept", "reject"])
def test_a_killed_decision_on_one_record_stands(reviewed, world, verb):
    first, _ = (propose(reviewed, text) for text in ("Skip tests", "Use cents"))
    kill(world, reviewed, "review", verb, first["proposal"], first["id"])
    reviewed.run("review", "accept")
    assert texts(reviewed) == ["Skip tests", "Use cents"][verb == "reject" :]
    on_main = reviewed.git("log", "--first-parent", "--format=%s", "gitmem/main")
    assert on_main.count("review reject") == (verb == "reject")


@pytest.mark.parametrize("verb", ["accept", "reject"])
@pytest.mark.parametrize("is_whole", [True, False])
def test_a_killed_undoing_is_finished(reviewed, world, verb, is_whole):
    first, second = (propose(reviewed, text) for text in ("Skip tests", "Use cents"))
    reviewed.run("review", verb, first["proposal"], *[first["id"]] * (not is_whole))
    code = "import gitmem; r = gitmem.open().reviews; r.undo(r.decisions()[0].id)"
    env = os.environ | killing(world, "r.undo")
    assert subprocess.call([sys.executable, "-c", code], cwd=reviewed.path, env=env) < 0
    reviewed.task()
    (waiting,) = reviewed.json("review", "list")
    assert set(waiting["records"]) == {first["id"], second["id"]} and texts(reviewed) == []
    reviewed.run("review", "accept")
    assert texts(reviewed) == ["Skip tests", "Use cents"]


def test_the_next_write_finishes_one_whose_second_half_found_no_room(reviewed, rows, monkeypatch):
    swap = Objects.swap_ref

    def swap_until_full(objects, ref, *rest):
        if "/review/" in ref:
            raise OSError(errno.ENOSPC, "No space left on device")
        return swap(objects, ref, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Objects, "swap_ref", swap_until_full)
        said = reviewed.refused("import", "jsonl", rows, env=AGENT)
    assert "No space left" in said and "do not repeat it" in said
    reviewed.task()
    assert texts(reviewed, AGENT) == ["Use cents"] and len(reviewed.ids("task", "list")) == 2


def test_a_killed_checkout_can_be_made_again(repo, world):
    kill(world, repo, "checkout", str(world.root / "records"))
    repo.run("checkout", world.root / "records")
    assert ops(repo).count("review.prepare") == ops(repo).count("review.propose") == 1
