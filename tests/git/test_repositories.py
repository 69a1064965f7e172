import os
import shutil
import subprocess

import pytest

from gitmem.errors import GitError
from gitmem.git.program import Git
from tests.support import BRANCH, GITMEM, Clone, settle


def test_worktrees_and_subfolders_share_one_store(repo, world):
    repo.git("worktree", "add", "-q", world.root / "linked")
    linked = Clone(world.root / "linked")
    places = [
        repo,
        linked,
        Clone(linked.write("a/b/file", "x").parent),
        Clone(repo.path / ".git/refs"),
    ]
    tasks = [place.task() for place in places]
    assert all(place.ids("task", "list") == tasks for place in places)
    assert places[2].json("checkpoint")["files"] == ["a/b/file"]


def test_a_submodule_has_its_own_store(repo, world):
    repo.git("submodule", "add", "-q", world.origin.path, "sub")
    repo.commit("Add a submodule")
    sub = Clone(repo.path / "sub")
    sub.run("init")
    task, commit = sub.task(), sub.commit()
    assert sub.ids("task", "list") == [task] and repo.ids("task", "list") == []
    assert sub.json("checkpoint", "list")[0]["commit"] == commit
    assert repo.json("checkpoint")["left_out"] == ["sub (a submodule)"]


@pytest.mark.slow
def test_a_bare_repository(pair, world):
    world.here.git("config", "--global", "safe.bareRepository", "explicit")
    task = pair[0].task()
    pair[0].run("sync")
    bare = world.origin
    bare.run("init")
    bare.run("handoff", task, "--to", "x")
    assert bare.json("resume")["task"]["id"] == task and bare.ids("search", "kind:task") == [task]
    assert "needs a working tree" in bare.refused("checkpoint")
    bare.run("doctor")


def test_an_empty_repository(world):
    repo = world.empty("empty")
    repo.run("init")
    repo.task()
    file = repo.write("first", "x")
    assert repo.json("checkpoint")["commit"] == ""
    file.unlink()
    repo.run("resume", "--restore")
    assert repo.read("first") == "x"
    root = repo.commit("Root")
    assert repo.json("checkpoint", "list")[0]["commit"] == root
    repo.fsck()


@pytest.mark.parametrize(
    "options",
    [
        "--depth=1",
        "--depth=1 --no-single-branch",
        "--single-branch",
        "--filter=blob:none",
        "--filter=tree:0",
        "--sparse",
    ],
)
@pytest.mark.slow
def test_reduced_clones_adopt_merge_and_restore(world, options):
    a, old = world.clones("a", "old")
    a.task("first")
    settle(a, old)
    shared = a.task("second")
    a.run("sync")
    reduced = world.clone("reduced", *options.split())
    assert len(reduced.ids("task", "ready")) == 2
    old.run("task", "update", old.ids("task", "list")[0], "--priority", "0")
    old.run("sync")
    reduced.run("task", "update", shared, "--priority", "1")
    a.commit("Unpushed", {"src/deep/new.py": "1"})
    a.write("app.py", "wip")
    a.write("src/deep/new.py", "2")
    a.run("handoff", shared, "--to", "x")
    settle(a, reduced)
    assert [task["priority"] for task in reduced.json("task", "list")] == [0, 1]
    assert reduced.json("conflicts") == []
    reduced.run("resume", "--restore")
    assert (reduced.read("app.py"), reduced.read("src/deep/new.py")) == ("wip", "2")
    assert reduced.json("checkpoint")["files"] == ["app.py", "src/deep/new.py"]
    commit = reduced.commit(files={"src/deep/new.py": "1"}) if options != "--sparse" else None
    assert commit in (None, reduced.json("checkpoint", "list")[0]["commit"])
    assert reduced.git("rev-parse", "--is-shallow-repository") == str("depth" in options).lower()
    reduced.run("doctor")
    reduced.fsck()


@pytest.mark.parametrize(
    "setup", [("sparse-checkout", "set", "--sparse-index", "in"), ("update-index", "--split-index")]
)
def test_sparse_and_split_indexes(repo, setup):
    repo.commit(files={"in/a": "1", "out/b": "2"})
    repo.git(*setup)
    repo.write("in/a", "staged")
    repo.git("add", "in/a")
    repo.write("in/new", "untracked")
    before = repo.git("status", "--porcelain")
    assert repo.json("checkpoint")["files"] == ["in/a", "in/new"]
    repo.git("stash", "-qu")
    repo.run("resume", "--restore")
    assert repo.git("status", "--porcelain") == before


@pytest.mark.slow
def test_awkward_folder_names(world):
    a, b = world.clones("a dir: it's $x", "b 漢字 #?%41")
    a.commit(files={"x": "1"})
    a.write("wip", "x")
    a.run("handoff", a.task(), "--to", "b")
    settle(a, b)
    b.run("resume", "--restore")
    triggers = sorted(checkpoint["trigger"] for checkpoint in b.json("checkpoint", "list"))
    assert b.read("wip") == "x" and triggers == ["commit", "handoff", "restore"]


def test_inherited_git_variables_are_ignored(repo, world):
    other = world.repo("other")
    env = {"GIT_DIR": str(other.path / ".git"), "GIT_INDEX_FILE": str(world.root / "stray")}
    before = other.tip()
    repo.write("wip", "x")
    assert repo.json("checkpoint", env=env)["files"] == ["wip"]
    assert other.tip() == before and not (world.root / "stray").exists()


def test_outside_a_repository_and_beside_a_branch_named_gitmem(world):
    assert "not inside a git repository" in world.here.refused("init")
    repo = world.repo("repo", init=False)
    repo.git("branch", "gitmem")
    assert "git branch -m" in repo.refused("init")
    assert repo.attempt("rev-parse", BRANCH).returncode


@pytest.mark.slow
def test_reads_work_where_the_git_folder_is_read_only(repo):
    # root ignores file modes unless it gives that right up.
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if drop and (not shutil.which("setpriv") or subprocess.call([*drop, "true"])):
        pytest.skip("root cannot give up its rights here")
    task = repo.task("Old title")
    repo.write("wip", "x")
    repo.run("handoff", task, "--to", "x")
    repo.amend_by_hand(task, "Old title", "New title")
    subprocess.run(["chmod", "-R", "a-w", repo.path / ".git"], check=True)

    def run(*args):
        return subprocess.run(
            [*drop, *GITMEM, *args], cwd=repo.path, capture_output=True, text=True
        )

    try:
        for command in (["task", "list"], ["search", "new"], ["resume"]):
            result = run(*command)
            assert result.returncode == 0 and "New title" in result.stdout, result.stderr
        refused = run("remember", "x")
        assert refused.returncode == 1 and "sandbox" in refused.stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", repo.path / ".git"], check=True)


def test_a_folder_that_was_removed_is_not_blamed_on_git(tmp_path):
    with pytest.raises(GitError, match="gone no longer exists"):
        Git(tmp_path / "gone").output("status")


def test_an_open_store_sees_each_change_to_gits_settings(repo, world):
    def limit():
        return repo.api.settings.get("sync.timeout").value

    included = world.root / "included"
    repo.git("config", "--global", "gitmem.syncTimeout", "1")
    assert limit() == "1"
    for value in "23":
        repo.git("config", "gitmem.syncTimeout", value)
        assert limit() == value
    repo.git("config", "include.path", included)
    for value in "45":
        included.write_text(f"[gitmem]\nsyncTimeout = {value}\n")
        assert limit() == value
