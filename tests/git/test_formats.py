"""Reftable and SHA-256 beside the usual formats. `tests/formats/run` runs far more on each."""

import os
import subprocess

import pytest

from gitmem.git.location import discover
from gitmem.git.ref_locks import RefGuard
from gitmem.git.repo import Repo
from gitmem.local import pushes
from tests.support import BRANCH, FORMAT, Clone, script

VERSION = subprocess.check_output(["git", "version"], text=True).split()[2].split(".")
with_reftable = pytest.mark.skipif(
    (int(VERSION[0]), int(VERSION[1])) < (2, 48), reason="`git refs migrate` needs git 2.48"
)
pytestmark = pytest.mark.skipif(bool(FORMAT), reason="these choose their own formats")


def started(world, *options, name="app"):
    made = world.empty(name, *options)
    made.commit("First", {"app.py": "def total():\n    return 1\n"})
    made.run("init")
    return made


@pytest.fixture
def tables(world):
    return started(world, "--ref-format=reftable")


@pytest.fixture
def sha256(world):
    return started(world, "--object-format=sha256")


def test_an_etag_is_the_blobs_id_and_a_citation_holds_in_sha256(sha256):
    memory = sha256.json("remember", "Totals are whole", "--cite", "app.py::total")
    assert memory["etag"] == sha256.git("rev-parse", f"{BRANCH}:{memory['path']}")
    assert sha256.json("show", memory["id"])["etag"] == memory["etag"]
    assert "changed" not in sha256.run("memory", "check").output
    sha256.commit("Change", {"app.py": "def total():\n    return 2\n"})
    assert "-    return 1" in sha256.run("memory", "check").output
    sha256.fsck()


def test_a_store_moves_from_sha1_to_sha256(world, repo, sha256):
    repo.run("remember", "Lines are numbered", "--cite", "app.py:1")
    task = repo.task()
    sha256.commit(files={"app.py": repo.read("app.py")})
    sha256.run("import", "jsonl", world.here.write("all.jsonl", repo.run("export").stdout))
    assert sha256.ids("task", "list") == [task]
    assert "changed" not in sha256.run("memory", "check").output


def test_a_remote_of_the_other_format_is_named_as_such(world, sha256):
    sha256.run("config", "sync.remote", world.empty("records.git", "--bare").path)
    assert "SHA-256" in sha256.refused("sync", "--allow-first-branch")


@pytest.mark.slow
def test_projects_of_both_formats_each_reach_a_remote_of_my_own(world, repo, sha256):
    mine = world.empty("mine.git", "--bare")
    repo.run("config", "--global", "sync.remote", mine.path)
    for each in (repo, sha256):
        each.write("notes.txt", "unfinished")
    repo.run("handoff")
    assert "sync.sha256-remote" in sha256.refused("handoff")
    assert "--global" in sha256.refused("config", "sync.sha256-remote", mine.path)

    teams = started(world, "--object-format=sha256", name="another-project")
    sha256.run("config", "--global", "sync.sha256-remote", teams.path)
    assert "other branches" in sha256.refused("handoff")
    assert b"unfinished" not in teams.every_object()

    second = world.empty("mine-256.git", "--bare", "--object-format=sha256")
    sha256.run("config", "--global", "sync.sha256-remote", second.path)
    sha256.run("handoff")
    assert all(b"unfinished" in remote.every_object() for remote in (mine, second))


@pytest.mark.slow
def test_where_all_is_sha256_the_one_remote_of_my_own_carries_the_work(world, sha256, machine):
    team, mine = (world.empty(n, "--bare", "--object-format=sha256") for n in ("team", "mine"))
    sha256.git("remote", "add", "origin", team.path)
    sha256.git("push", "-qu", "origin", "main")
    sha256.run("sync")
    sha256.write("notes.txt", "unfinished")
    sha256.run("config", "--global", "sync.remote", team.path)
    sha256.refused("handoff")
    assert b"unfinished" not in team.every_object()
    sha256.run("config", "--global", "sync.remote", mine.path)
    assert "now your sync.sha256-remote" in sha256.run("handoff").stderr

    machine("desktop")
    world.here.git("clone", "-q", team.path, "desktop")
    desktop = Clone(world.root / "desktop")
    desktop.run("init")
    desktop.run("config", "--global", "sync.remote", mine.path)
    desktop.run("resume", "--restore")
    assert desktop.read("notes.txt") == "unfinished"


@pytest.mark.parametrize("extension", ["submodulePathConfig", "preciousObjects"])
def test_a_harmless_extension_changes_nothing(repo, extension):
    repo.git("config", "core.repositoryFormatVersion", "1")
    repo.git("config", f"extensions.{extension}", "true")
    objects = Repo(repo.path).objects  # an older git refuses the first, so this is pygit2 alone
    assert objects.entry(objects.tree_of(discover(repo.path).head()[1]), "app.py")


@with_reftable
def test_a_store_outlives_a_migration_there_and_back(repo):
    tasks = [repo.task("Before")]
    for ref_format in ("reftable", "files"):
        repo.git("refs", "migrate", f"--ref-format={ref_format}")
        tasks.append(repo.task(f"In {ref_format}"))
        assert sorted(repo.ids("task", "list")) == sorted(tasks)
        repo.run("doctor")
    repo.git("refs", "migrate", "--ref-format=reftable")
    repo.run("uninstall")
    assert not (repo.path / ".git/hooks/post-commit").exists()


@with_reftable
def test_each_worktrees_head_is_read(world, tables):
    first = tables.git("rev-parse", "HEAD")
    tables.git("worktree", "add", "-q", "-b", "side", world.root / "side")
    side = Clone(world.root / "side")
    assert discover(side.path).head() == ("side", first)
    second = side.commit(files={"app.py": "side"})
    assert discover(side.path).head() == ("side", second)
    tables.git("tag", "main", second)
    assert discover(tables.path).head() == ("main", first)

    tables.git("switch", "-q", "--detach")
    detached = tables.commit(files={"app.py": "detached"})
    assert discover(tables.path).head() == ("", detached)
    tables.attempt("cherry-pick", "side")
    assert discover(tables.path).operation_in_progress() == "cherry-pick"
    assert discover(side.path).operation_in_progress() == ""

    side.git("switch", "-q", "--orphan", "unborn")
    assert discover(side.path).head() == ("unborn", "")
    side.git("switch", "-q", BRANCH)
    assert "is checked out" in tables.refused("task", "create", "Lost")


@with_reftable
def test_a_tag_is_never_taken_for_the_store(world):
    clone = world.empty("app", "--ref-format=reftable")
    clone.git("update-ref", f"refs/tags/refs/heads/{BRANCH}", clone.commit())
    assert discover(clone.path).read_ref(f"refs/heads/{BRANCH}") is None


@with_reftable
def test_a_git_that_cannot_read_it_is_not_taken_for_an_empty_store(world, tables):
    tables.task()
    tables.git("branch", "moves-the-tables")
    old = script(world.root / "bin/git", "exit 128")
    path = f"{old.parent}{os.pathsep}{os.environ['PATH']}"
    assert "git 2.45" in tables.refused("task", "list", env={"PATH": path})
    assert "git 2.45" in tables.refused("uninstall", env={"PATH": path})


@with_reftable
def test_a_write_clears_the_lock_that_a_killed_sync_left(tables, monkeypatch):
    monkeypatch.setattr("gitmem.git.ref_locks._SETTLE", 0)
    with pytest.raises(KeyboardInterrupt), RefGuard(discover(tables.path), "sync").held():
        tables.write(".git/reftable/tables.list.lock", "")
        raise KeyboardInterrupt
    assert [tables.task()] == tables.ids("task", "list")


@with_reftable
def test_only_a_push_of_code_counts_as_landed(world, tables):
    tables.git("remote", "add", "origin", world.empty("origin.git", "--bare").path)
    tables.write(".git/gitmem/pushing", "")
    tables.task()
    tables.git("update-ref", f"refs/remotes/origin/{BRANCH}", BRANCH)
    assert not pushes.has_landed(tables.state)
    tables.git("push", "-q", "origin", "main")
    assert pushes.has_landed(tables.state)
