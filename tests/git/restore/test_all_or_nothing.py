"""A restore that cannot do all of its job does none of it."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from gitmem.git.repo import Repo
from tests.git.restore.scenes import everything, hand_off, restore, share
from tests.support import GITMEM, Clone, eventually, script


def refusal(clone):
    before = everything(clone)
    said = clone.refused("resume", "--restore")
    assert everything(clone) == before and "Nothing was changed" in said
    return said


@pytest.fixture
def waiting(pair):
    """A clone with changes of its own, and a handoff that moves, adds, replaces and deletes."""
    a, b = pair
    share(a, b, {".gitattributes": "*.dat filter=mine\n", "old/file": "1"})
    a.git("switch", "-qc", "feature")
    shutil.rmtree(a.path / "old")
    a.commit("Unpushed", {"README": "theirs\n", "new/file": "1"})
    a.write("app.py", "theirs\n")
    a.write("z.dat", "theirs\n")
    hand_off(a, b)
    b.write("app.py", "mine\n").chmod(0o600)
    b.git("add", "app.py")
    return b


@pytest.mark.slow
@pytest.mark.parametrize("nested", ["vendor", "vendor/deep/er"])
@pytest.mark.parametrize("arrives", ["uncommitted", "committed", "inside"])
def test_an_ignored_repository_in_the_way_stops_it(pair, nested, arrives):
    a, b = pair
    a.write(f"{nested}/file" if arrives == "inside" else "vendor", "theirs")
    if arrives == "committed":
        a.commit()
    a.write("app.py", "theirs")
    hand_off(a, b)
    b.write(".git/info/exclude", "vendor/\n")
    b.git("init", "-q", nested)
    Clone(b.path / nested).commit("Only here", {"file": "mine"})
    assert f"{nested} is in the way" in refusal(b)


@pytest.mark.slow
@pytest.mark.parametrize("arrives", ["lib", "lib/app.py"])
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_submodule_in_the_way_stops_it(pair, world, arrives, is_committed):
    a, b = pair
    a.write(arrives, "theirs")
    if is_committed:
        a.commit()
    hand_off(a, b)
    b.git("submodule", "add", "-q", world.origin.path, "lib")
    b.commit("Add a submodule")
    b.write("lib/app.py", "mine")
    assert "lib" in refusal(b)


@pytest.mark.slow
def test_a_submodule_that_only_moves_keeps_its_files(pair, world):
    a, b = pair
    a.git("submodule", "add", "-q", world.origin.path, "lib")
    share(a, b, {})
    b.git("submodule", "update", "-q", "--init")
    b.write("lib/app.py", "mine")
    Clone(a.path / "lib").git("switch", "-q", "--detach", "HEAD~")
    a.commit("Move the submodule")
    hand_off(a, b)
    before, restored = everything(b), restore(b)
    assert b.git("ls-files", "-s") == a.git("ls-files", "-s") and b.read("lib/app.py") == "mine"
    b.run("checkpoint", "restore", restored["undo"])
    assert everything(b) == before


@pytest.mark.slow
def test_a_pipe_in_the_way_stops_it(waiting):
    (waiting.path / "z.dat").mkdir()
    os.mkfifo(waiting.path / "z.dat/pipe")
    assert "z.dat/pipe is in the way" in refusal(waiting)


@pytest.mark.slow
def test_an_unresolved_conflict_stops_it(waiting):
    waiting.git("stash", "-q")
    waiting.commit(files={"app.py": "other\n"})
    waiting.attempt("stash", "pop")
    before = everything(waiting)
    assert "app.py has an unresolved conflict" in waiting.refused("resume", "--restore")
    assert everything(waiting) == before


@pytest.mark.slow
@pytest.mark.parametrize("required", ["true", "false"])
def test_a_failing_filter_stops_it(waiting, required):
    waiting.git("config", "filter.mine.clean", "cat")
    waiting.git("config", "filter.mine.smudge", "echo no key >&2; exit 1")
    waiting.git("config", "filter.mine.required", required)
    assert "no key" in refusal(waiting)


@pytest.mark.slow
def test_a_file_that_is_saved_meanwhile_stops_it(waiting):
    waiting.git("config", "filter.mine.smudge", "echo typed >> app.py; cat")
    assert "app.py changed while" in waiting.refused("resume", "--restore")
    assert (waiting.read("app.py"), waiting.read("README")) == ("mine\ntyped\n", "hello\n")


@pytest.mark.parametrize("ref", ["refs/heads/feature", "HEAD"])
@pytest.mark.slow
def test_a_failure_after_the_files_were_replaced_takes_it_all_back(waiting, ref):
    waiting.ref_lock(ref).touch()
    assert "The restore failed" in refusal(waiting)
    waiting.ref_lock(ref).unlink()
    assert restore(waiting)["files"] == ["app.py", "z.dat"]


def signalled(clone, world, step, name):
    """Run a restore that gets a signal just as it starts that git command."""
    body = f'case "$*" in *{step}*) kill -s {name} $PPID; esac\nexec {shutil.which("git")} "$@"'
    path = f"{script(world.root / 'bin/git', body).parent}{os.pathsep}{os.environ['PATH']}"
    process = clone.spawn("resume", "--restore", env={"PATH": path})
    process.communicate()
    return process.returncode


@pytest.mark.slow
def test_a_kill_while_the_files_are_prepared_changes_nothing(waiting, world):
    before = everything(waiting)
    assert signalled(waiting, world, "checkout-index", "KILL") == -signal.SIGKILL
    assert everything(waiting) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_a_signal_waits_until_all_files_are_replaced(waiting, world, name):
    assert signalled(waiting, world, "symbolic-ref", name) != 0
    assert waiting.git("status", "-sb") == "## feature\n M app.py\n?? z.dat"


@pytest.mark.slow
@pytest.mark.parametrize("choice", ["undo", "finish"])
def test_a_kill_in_the_last_moments_is_reported_and_can_be_undone(waiting, world, choice):
    before = everything(waiting)
    assert signalled(waiting, world, "update-ref*feature", "KILL") == -signal.SIGKILL
    saved = waiting.json("checkpoint", "list")[0]["id"]
    assert f"`gitmem checkpoint restore {saved}` to undo it" in waiting.run("resume").stderr
    if choice == "finish":
        restore(waiting)
        assert waiting.git("status", "-sb") == "## feature\n M app.py\n?? z.dat"
    else:
        waiting.run("checkpoint", "restore", saved)
        assert everything(waiting) == before
    assert "killed" not in waiting.run("resume").stderr


@pytest.mark.slow
def test_a_kill_as_the_index_is_locked_leaves_no_lock_that_looks_like_gits(waiting):
    code = """
import os, sys, gitmem
def die_once_locked(*_):
    os.access(".git/index.lock", os.F_OK) and os.kill(os.getpid(), 9)
from gitmem.git.restore.swap import Swap
run = Swap.run
Swap.run = lambda *args: (sys.setprofile(die_once_locked), run(*args))
gitmem.open().resume(restore=True)
"""
    assert subprocess.call([sys.executable, "-c", code], cwd=waiting.path) == -signal.SIGKILL
    restore(waiting)
    assert waiting.git("status", "-sb") == "## feature\n M app.py\n?? z.dat"


@pytest.mark.slow
@pytest.mark.parametrize("step", ["symbolic-ref", "update-index*--refresh"])
def test_a_kill_of_the_whole_group_lets_git_remove_its_lock(waiting, world, step):
    lock = waiting.path / ".git/HEAD.lock"
    slow_git = f'case "$*" in *{step}*) : >{lock}; kill -9 -$PPID; rm {lock}; exit; esac'
    folder = script(world.root / "bin/git", f'{slow_git}\nexec {shutil.which("git")} "$@"').parent
    env = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    command = [*GITMEM, "resume", "--restore"]
    assert subprocess.call(command, cwd=waiting.path, env=env, process_group=0) == -signal.SIGKILL
    eventually(lambda: not lock.exists())


def edit_listing(repo, checkpoint, change, folder):
    """Put a snapshot with a changed list of files in the place of this checkpoint's."""
    private = Repo(repo.path).private.objects
    tree = private.tree_of(checkpoint["snapshot"])
    listing = json.loads(private.read(private.entry(tree, "snapshot.json").id))
    change(listing)
    tree = private.write_tree(tree, {"snapshot.json": json.dumps(listing).encode()})
    commit = private.write_commit(tree, [], "x", ("a", "b"))
    Clone(repo.state / "private.git").git("update-ref", f"{folder}/edited", commit)
    repo.amend_by_hand(checkpoint["id"], checkpoint["snapshot"], commit)


def test_a_snapshot_from_another_clone_sets_no_mode_and_moves_no_ref(repo):
    repo.git("branch", "precious")
    repo.write("wip", "x").chmod(0o4755)
    taken = repo.json("checkpoint")
    moves = {"refs": {"refs/heads/precious": ["", taken["commit"]]}, "folders": {"../out": 0o777}}
    edit_listing(repo, taken, lambda listing: listing.update(moves), "refs/gitmem/snapshots")
    repo.git("clean", "-fq")
    repo.run("checkpoint", "restore", taken["id"])
    assert not (repo.path / "wip").stat().st_mode & 0o4000 and repo.git("branch", "-l", "precious")
    assert not (repo.path.parent / "out").exists()


def test_a_snapshot_writes_through_no_link_of_its_own(repo, world):
    (world.root / "outside").mkdir()
    (repo.path / "link").symlink_to(world.root / "outside")
    repo.write("wip", "x")
    taken = repo.json("checkpoint")

    def nest(listing):
        listing["files"]["link/wip"] = listing["files"].pop("wip")

    edit_listing(repo, taken, nest, "refs/gitmem/snapshots")
    repo.run("checkpoint", "restore", taken["id"])
    assert [*(world.root / "outside").iterdir()] == [] and repo.read("link/wip") == "x"


def test_a_snapshot_that_only_names_a_nested_repositorys_files_is_restored(repo):
    repo.write("app.py", "my edit")
    taken = repo.json("checkpoint")
    empty = {"base": None, "staged": None, "work": None, "intent_to_add": False}

    def name_one(listing):
        listing["files"]["vendor/.git/HEAD"] = empty

    edit_listing(repo, taken, name_one, "refs/snapshots")
    repo.git("checkout", "app.py")
    assert repo.json("checkpoint", "restore", taken["id"])["files"] == ["app.py"]
