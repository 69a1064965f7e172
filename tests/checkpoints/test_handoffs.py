import json
import os
import shutil

import pytest

from gitmem.git.repo import Repo
from tests.support import APP, BRANCH, TOKEN, Clone, actor, script, settle


def state(clone):
    """HEAD, the index and every file that is not ignored."""
    names = clone.git("ls-files", "-z", "-co", "--exclude-standard").split("\0")[:-1]
    paths = [(name, clone.path / name) for name in names]
    files = {
        name: path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for name, path in paths
        if path.is_symlink() or path.is_file()
    }
    return (
        clone.git("rev-parse", "HEAD", "--abbrev-ref", "HEAD"),
        clone.git("ls-files", "-s"),
        files,
    )


def make_a_mess(clone):
    clone.git("switch", "-qc", "feature/x")
    tracked = (
        "deleted",
        "unstaged-delete",
        "old-name",
        "becomes-folder",
        "folder/becomes-file",
        "mode",
        "uncached",
    )
    clone.commit("Unpushed", {name: name for name in tracked} | {".gitignore": "*.log\n"})
    clone.write("app.py", APP + "staged\n")
    clone.git("add", "app.py")
    clone.write("app.py", APP + "staged\nunstaged\n")
    clone.git("rm", "-q", "deleted")
    clone.git("rm", "-q", "--cached", "uncached")
    clone.git("mv", "old-name", "new-name")
    (clone.path / "unstaged-delete").unlink()
    (clone.path / "becomes-folder").unlink()
    shutil.rmtree(clone.path / "folder")
    (clone.path / "mode").chmod(0o755)
    (clone.path / "link").symlink_to("./app.py")
    for name in (
        "becomes-folder/in",
        "folder",
        "-dash *.txt",
        "new\nline",
        "deep/漢字",
        "intended",
        "debug.log",
    ):
        clone.write(name, name)
    clone.write("binary", bytes(range(256)))
    clone.git("add", "-N", "intended")


def hand_off(a, b, *options):
    task = a.task("The work")
    made = a.json("handoff", task, "--to", "b", *options)
    settle(a, b)
    return made


@pytest.mark.slow
def test_work_resumes_exactly_on_another_machine(pair, world):
    a, b = pair
    task = a.task("The work", "--objective", "Why")
    a.run("task", "claim", task, env=actor("a"))
    make_a_mess(a)
    told = a.run(
        "handoff", task, "--to", "b", "-m", "A note", "--next", "Do this", env=actor("a")
    ).stdout
    assert "Unpushed" in told and "new-name" in told and "debug.log" not in told
    settle(a, b)
    world.origin.path.rename(world.root / "offline")

    found = b.json("resume")
    assert (found["task"]["id"], found["next_action"], found["handoff"]["note"]) == (
        task,
        "Do this",
        "A note",
    )
    assert found["handoff"]["task_etag"] == found["task"]["etag"]
    assert found["drift"]["relation"] == "missing" and b.git("status", "--porcelain") == ""
    assert "--restore" in b.run("resume").stdout

    for _ in range(2):
        assert b.json("resume", "--restore")["restored"]["saved"] == ""
        assert state(b) == state(a)
        assert b.git("status", "--porcelain") == a.git("status", "--porcelain")
    assert not (b.path / "debug.log").exists()
    b.fsck()
    b.run("task", "claim", task, env=actor("b"))
    assert b.json("show", found["handoff"]["id"])["status"] == "accepted"
    b.commit("Carried on")
    assert b.json("checkpoint", "list")[0]["task"] == task


@pytest.mark.slow
def test_local_changes_in_the_way_are_saved_and_come_back(pair):
    a, b = pair
    a.commit("Unpushed", {"README": "theirs\n"})
    for name in ("app.py", "new", "ignored", "hidden", "dir"):
        a.write(name, "theirs")
    hand_off(a, b)
    b.commit("Hidden", {"hidden": "committed"})
    b.git("update-index", "--assume-unchanged", "hidden")
    b.write(".git/info/exclude", "ignored\n")
    mine = {
        name: f"my {name}"
        for name in ("app.py", "README", "new", "ignored", "hidden", "dir/in", "unrelated")
    }
    for name, content in mine.items():
        b.write(name, content)
    restored = b.json("resume", "--restore")["restored"]
    assert (b.read("app.py"), b.read("dir"), b.read("unrelated")) == (
        "theirs",
        "theirs",
        "my unrelated",
    )
    assert b.git("log", "-1", "--format=%s", "main") == "Hidden"
    assert restored["branch"].startswith("main-c-")
    b.run("checkpoint", "restore", restored["saved"])
    assert {name: b.read(name) for name in mine} == mine
    assert b.git("branch", "--show-current") == "main"


@pytest.mark.slow
def test_a_local_file_that_cannot_be_saved_stops_the_restore(pair):
    a, b = pair
    a.write("data", "small")
    hand_off(a, b)
    b.write("data", b"x" * (10 * 2**20 + 1))
    before = state(b)
    assert "data would be replaced" in b.refused("resume", "--restore")
    assert state(b) == before


@pytest.mark.slow
def test_the_work_is_merged_into_newer_commits_and_drift_is_shown(pair):
    a, b = pair
    a.write("app.py", APP.replace("line 1\n", "wip\n"))
    a.write("README", "wip\n")
    made = hand_off(a, b)
    newer = b.commit("Newer", {"app.py": APP + "committed\n", "README": "committed\n"})
    b.run("task", "update", made["task"], "--priority", "0")
    found = b.json("resume", "--restore")
    assert b.read("app.py") == APP.replace("line 1\n", "wip\n") + "committed\n"
    assert found["restored"]["conflicts"] == ["README"] and "committed\n=======\nwip" in b.read(
        "README"
    )
    drift = found["drift"]
    assert (drift["relation"], drift["commits"]) == ("ahead", [f"{newer[:10]} Newer"])
    assert (drift["files"], drift["task_fields"]) == (["README", "app.py"], ["priority"])
    assert "1 commit since" in b.run("resume").stdout


@pytest.mark.slow
def test_pushed_commits_that_were_not_fetched_yet_are(world):
    (a,) = world.clones("a")
    b = world.clone("b", "--single-branch")
    a.git("switch", "-qc", "feature")
    a.commit("Pushed", {"x": "1"})
    a.git("push", "-q", "origin", "feature")
    a.commit("Unpushed", {"x": "2"})
    assert len(hand_off(a, b)["commits"]) == 1
    b.run("resume", "--restore")
    assert state(b) == state(a)


def test_a_snapshot_survives_a_rewrite_and_gc_of_the_code(repo):
    repo.commit("Draft", {"app.py": APP + "draft\n"})
    repo.write("app.py", "wip\n" + APP + "draft\n")
    repo.write("untracked", "wip")
    repo.run("checkpoint", "-m", "Before the storm")
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-fdq")
    repo.write("app.py", APP + "final\n")
    repo.git("commit", "-qa", "--amend", "-m", "Final")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert repo.json("resume", "--restore")["restored"]["moved"] is False
    assert (repo.read("app.py"), repo.read("untracked")) == ("wip\n" + APP + "final\n", "wip")
    Clone(repo.state / "private.git").fsck()


@pytest.mark.slow
def test_a_checkpoint_stays_local_even_under_push_mirror(pair, world):
    a, b = pair
    a.write("notes", "not for the remote")
    taken = a.json("checkpoint")
    forged = f"---\nto: x\ntask: {a.task()}\nsnapshot: {taken['snapshot']}\n---\n"
    a.by_hand({"handoffs/aa/h-aaaa.md": forged})
    settle(a, b)
    a.git("push", "-q", "--mirror")
    assert b"not for the remote" not in world.origin.every_object() + a.every_object()
    assert "only in the clone that took it" in b.refused("checkpoint", "restore", taken["id"])


def test_a_plain_push_carries_no_snapshot_and_resume_says_so(world):
    a = world.clone("a")
    a.write("wip", "x")
    a.run("handoff", a.task(), "--to", "b")
    a.git("push", "-q", "origin", BRANCH)
    b = world.clone("b")
    assert "Run `gitmem sync` where it was handed off" in b.refused("resume", "--restore")
    a.run("sync")
    b.run("resume", "--restore")
    assert b.read("wip") == "x"


def test_large_files_and_nested_repositories_are_named_and_left_out(repo):
    repo.write("huge", b"\0" * (10 * 2**20 + 1))
    repo.write("small", "x")
    repo.git("init", "-q", "nested")
    taken = repo.json("checkpoint")
    assert taken["files"] == ["small"]
    assert taken["left_out"] == ["huge (over 10 MiB)", "nested (a nested repository)"]
    assert "huge (over 10 MiB)" in repo.run("handoff", repo.task(), "--to", "x").stderr


@pytest.mark.slow
@pytest.mark.parametrize("where", ["untracked", "staged only", "commit", "message", ".env"])
def test_a_likely_secret_stops_the_handoff(pair, world, where):
    a, b = pair
    task = a.task()
    if where == "commit":
        a.commit("Oops", {"conf": TOKEN})
        a.commit("Remove it", {"conf": ""})
    elif where == "message":
        a.commit(f"Use {TOKEN}")
    else:
        a.write(*((".env", "MODE=dev") if where == ".env" else ("conf", TOKEN)))
    if where == "staged only":
        a.git("add", "conf")
        a.write("conf", "clean now")
    complaint = a.refused("handoff", task, "--to", "b")
    assert "seems to hold secrets" in complaint and TOKEN not in complaint
    assert len(a.json("handoff", task, "--to", "b", "--dry-run")["secrets"]) == 1
    settle(a, b)
    assert (
        "snapshots" not in world.origin.git("for-each-ref")
        and TOKEN.encode() not in world.origin.every_object()
    )
    assert a.json("handoff", task, "--to", "b", "--no-snapshot")["snapshot"] == ""
    assert a.json("handoff", task, "--to", "b", "--allow-secrets")["snapshot"]


def test_an_excluded_file_does_not_travel(pair, world):
    a, b = pair
    a.write("conf/key", TOKEN)
    a.write("wip", "x")
    assert hand_off(a, b, "--exclude", "conf/")["files"] == ["wip"]
    assert TOKEN.encode() not in world.origin.every_object()


def test_a_handoff_freezes_its_next_action_and_a_later_one_supersedes_it(repo):
    task = repo.task()
    repo.run("task", "claim", task, env=actor("a"))
    repo.refused("handoff", task, "--to", "x", env=actor("b"), code=3)
    first = repo.json("handoff", task, "--to", "x", "--next", "one", env=actor("a"))
    second = repo.json("handoff", task, "--to", "y", "--next", "two")
    frozen = repo.json("show", first["id"])
    assert (frozen["status"], frozen["next_action"]) == ("superseded", "one")
    assert [handoff["id"] for handoff in repo.json("status")["handoffs"]] == [second["id"]]
    repo.run("task", "done", task)
    assert repo.json("resume")["task"] is None


def test_resume_prefers_a_handoff_to_this_agent(repo):
    mine, theirs = repo.task("mine"), repo.task("theirs")
    repo.run("handoff", mine, "--to", "codex", "-m", "Start with the tests")
    repo.run("handoff", theirs, "--to", "cursor")
    found = repo.json("resume", env=actor("codex"))
    assert (found["task"]["id"], found["next_action"]) == (mine, "Start with the tests")
    assert [handoff["task"] for handoff in found["other_handoffs"]] == [theirs]


def test_resume_with_nothing_to_resume(repo):
    assert "task ready" in repo.run("resume").stdout
    assert "no checkpoint" in repo.refused("resume", "--restore")


def test_line_endings_follow_each_machines_setting(pair):
    a, b = pair
    a.git("config", "core.autocrlf", "true")
    a.write("notes.txt", "one\r\ntwo\r\n")
    hand_off(a, b)
    b.run("resume", "--restore")
    assert (b.path / "notes.txt").read_bytes() == b"one\ntwo\n"


def test_no_restore_during_a_merge(repo):
    repo.git("switch", "-qc", "side")
    repo.commit("Side", {"app.py": "side"})
    repo.git("switch", "-q", "main")
    repo.commit("Main", {"app.py": "main"})
    repo.attempt("merge", "side")
    assert repo.json("checkpoint")["files"] == ["app.py"]
    assert "merge is in progress" in repo.refused("resume", "--restore")


def test_restoring_runs_no_hook_that_arrived_with_the_work(pair, world):
    a, b = pair
    script(a.path / ".githooks/post-checkout", f"touch {world.root}/ran")
    a.commit("Add a hook")
    hand_off(a, b)
    b.git("config", "core.hooksPath", ".githooks")
    b.run("resume", "--restore")
    assert (b.path / ".githooks/post-checkout").exists() and not (world.root / "ran").exists()


@pytest.mark.parametrize(
    "path", ["../outside", ".git/hooks/post-commit", "a/.GIT/config", "/absolute"]
)
def test_a_snapshot_with_a_path_outside_the_working_tree_is_refused(repo, path):
    repo.write("wip", "x")
    taken = repo.json("checkpoint")
    private = Repo(repo.path).private.objects
    listing = json.loads(
        private.read(private.entry(private.tree_of(taken["snapshot"]), "snapshot.json").id)
    )
    listing["files"] = {path: listing["files"]["wip"]}
    tree = private.write_tree(None, {"snapshot.json": json.dumps(listing).encode()})
    repo.amend_by_hand(
        taken["id"], taken["snapshot"], private.write_commit(tree, [], "x", ("a", "b"))
    )
    assert "names the path" in repo.refused("checkpoint", "restore", taken["id"])


def test_resume_does_not_offer_or_restore_work_that_has_moved_on(repo):
    task = repo.task()
    repo.run("task", "claim", task)
    repo.write("app.py", "first try\n")
    taken = repo.json("checkpoint")["id"]
    repo.git("checkout", "app.py")
    assert repo.json("resume")["drift"]["restorable"]
    repo.write("app.py", "second try\n")
    assert "--restore" not in repo.run("resume").stdout
    repo.commit("Finished")
    told = repo.run("resume").stdout
    assert "--restore" not in told and "Later commits for this task" in told
    assert repo.json("resume", "--restore")["restored"]["overtaken"] == ["app.py"]
    assert repo.git("status", "--porcelain") == ""
    assert repo.json("checkpoint", "restore", taken)["conflicts"] == ["app.py"]


def test_a_refused_snapshot_fails_the_sync_but_not_the_records(pair, world):
    a, b = pair
    hook = script(world.origin.path / "hooks/update", "case $1 in refs/gitmem/*) exit 1; esac")
    a.write("wip", "x")
    a.run("handoff", a.task(), "--to", "b")
    assert "refused the snapshot" in a.refused("sync")
    assert world.origin.tip() == a.tip()
    hook.unlink()
    settle(a, b)
    b.run("resume", "--restore")
    assert b.read("wip") == "x"


def test_a_task_etag_that_names_a_commit(repo):
    task = repo.task()
    handoff = repo.api.handoffs.create(task, "codex", snapshot=False)
    repo.amend_by_hand(handoff.id, handoff.task_etag, repo.tip())
    assert repo.json("resume", task)["drift"]["task_fields"] == ["version"]
