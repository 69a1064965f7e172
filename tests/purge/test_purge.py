import json
import subprocess
import sys

import pytest

from gitmem import system
from gitmem.git import prune
from gitmem.git.program import Git
from gitmem.redaction.purged_strings import REPLACEMENT
from tests.events import Run, view, write_lines
from tests.sessions.test_transcript_import import claude_lines
from tests.support import BRANCH, Clone, actor, settle

SECRET = "hunter2-Zq81xLm4"
AWKWARD = "pä\"ss\\w'ord: #1 x"


def is_clean(clone, secret=SECRET):
    """Of every object, reachable or not, and every file that gitmem keeps."""
    forms = {
        secret,
        json.dumps(secret, ensure_ascii=False)[1:-1],
        secret.lower(),
        secret[:12],
        " ".join(secret.split()),
    }
    kept = clone.every_object() + clone.every_state_file()
    return not any(form.encode() in kept for form in forms)


def reachable(remote):
    names = remote.git("rev-list", "--objects", "--no-object-names", "--all")
    return remote.git("cat-file", "--batch", stdin=names + "\n").encode(errors="replace").decode()


def is_healthy(clone):
    clone.fsck()
    return [finding for finding in clone.json("doctor") if finding["level"] != "ok"] == []


def leak(repo, secret=SECRET):
    """Into a memory, its subject, a cut title, a reason, a curated file, a trace and an episode."""
    memory = repo.json("remember", f"Log in with {secret}")["id"]
    repo.run("memory", "confirm", memory, "-m", f"{secret} works")
    repo.run("memory", "promote", memory)
    repo.run(
        "import", "jsonl", "-", stdin=json.dumps({"kind": "task", "text": f"{'x' * 64} {secret}"})
    )
    Run(repo).prompt(f"Use {secret}").shell(f"login {secret}", 1, f"error: {secret}").stop()
    repo.run("search", "login")
    repo.run("trace", "list")
    return memory


@pytest.mark.slow
def test_a_second_clone_that_was_offline_keeps_its_work_and_brings_nothing_back(pair, world):
    a, b = pair
    memory, task = leak(a), a.task("Shared")
    settle(a, b)
    new = b.json("remember", "Written offline")["id"]
    also = b.json("remember", f"Offline, and it quotes {SECRET}")["id"]
    b.run("task", "update", task, "--priority", "0")
    Run(b, "run-b").prompt(f"Try {SECRET}").stop()
    a.run("task", "update", task, "--title", "Renamed")

    pushed = world.origin.tip()
    report = a.json("purge", SECRET, "--yes")
    assert report["force_push"] == [
        {"remote": "origin", "ref": f"refs/heads/{BRANCH}", "replaces": pushed}
    ]
    assert is_clean(a) and a.json("sync")["forced"] == [f"refs/heads/{BRANCH}"]
    followed = b.json("sync")
    assert (followed["purges_applied"], followed["forced"]) == (1, [])
    a.run("sync")

    assert SECRET not in reachable(world.origin) and a.tip() == b.tip()
    for clone in (a, b, world.clone("late")):
        texts = {found["id"]: found["text"] for found in clone.json("memory", "list")}
        assert texts == {
            memory: f"Log in with {REPLACEMENT}",
            new: "Written offline",
            also: f"Offline, and it quotes {REPLACEMENT}",
        }
        assert [clone.json("show", task)[name] for name in ("title", "priority")] == ["Renamed", 0]
        assert is_clean(clone) and is_healthy(clone)
    assert view(b, "prompts", "text") == [(f"Try {REPLACEMENT}",)]
    assert a.git("rev-list", "--max-parents=0", "--count", BRANCH) == "1"


def test_the_dry_run_changes_nothing_and_never_prints_the_string(repo):
    memory = leak(repo)
    repo.write("notes.txt", SECRET)
    before = repo.tip(), repo.every_object()
    result = repo.run("purge", "--text", "-", stdin=SECRET + "\n")
    assert memory in result.stdout and "notes.txt" in result.stdout and "2 traces" in result.stdout
    assert SECRET not in result.output + repo.run("purge", SECRET, "--json").output
    assert "needs a user" in repo.refused("purge", SECRET, "--yes", env=actor("a"))
    assert (repo.tip(), repo.every_object()) == before


@pytest.mark.parametrize(
    "secret", [AWKWARD, "tab\tand  two spaces", f"{SECRET}\n  second-line-of-it"]
)
def test_escaped_and_wrapped_copies_go_too(repo, secret):
    leak(repo, secret)
    repo.run("purge", "--text", secret, "--yes")
    assert all(is_clean(repo, line.strip()) for line in secret.split("\n")) and is_healthy(repo)


def test_it_is_not_stored_again(repo, world):
    row = json.dumps({"kind": "memory", "text": f"Imported {SECRET}"})
    repo.run("import", "jsonl", "-", stdin=row)
    exported = repo.run("export").stdout
    repo.run("purge", SECRET, "--yes")
    assert repo.json("import", "jsonl", "-", stdin=row)["unchanged"] == 1
    repo.run("import", "jsonl", "-", stdin=exported)
    lines = json.loads(json.dumps(claude_lines(repo.path)).replace("make test", f"make {SECRET}"))
    repo.run("import", "claude-code", write_lines(world.root / "t.jsonl", lines))
    leak(repo)
    assert is_clean(repo)
    repo.write("notes.txt", SECRET)
    assert "purged-string" in repo.refused("handoff", repo.task(), "--to", "x")


@pytest.mark.slow
def test_a_record_goes_with_its_history_and_does_not_come_back(pair, world):
    a, b = pair
    row = json.dumps(
        {"kind": "memory", "text": "The acquisition closes in March", "external_id": "x"}
    )
    a.run("import", "jsonl", "-", stdin=row)
    (memory,) = a.ids("memory", "list")
    a.run("memory", "promote", memory)
    derived = a.json("remember", "Freeze hiring", "--derived-from", memory)["id"]
    Run(a).prompt("Note that The acquisition closes in March").stop()
    settle(a, b)
    b.run("memory", "confirm", memory, "-m", "still secret")
    assert a.json("purge", memory[:8], "--yes")["removed"] == [memory]
    settle(a, b)
    for clone in pair:
        assert "was purged" in clone.refused("show", memory)
        assert clone.json("import", "jsonl", "-", "--namespace", "n", stdin=row)[
            "skipped_reasons"
        ] == {"was purged": 1}
        assert "purged" in clone.refused("remember", "the acquisition closes in March.")
        assert clone.ids("memory", "list", "--all") == [derived]
        assert (
            is_clean(clone, "acquisition") and is_clean(clone, "still secret") and is_healthy(clone)
        )


def test_text_that_another_record_has_too_is_left_and_named(repo):
    first = repo.json("remember", "Prices are integer cents")["id"]
    other = repo.json("remember", "Prices are integer cents in the API")
    assert other["id"] in repo.json("purge", first, "--yes")["cannot_reach"][0]
    assert [memory["text"] for memory in repo.json("memory", "list")] == [other["text"]]


@pytest.mark.parametrize("kind", ["session", "episode"])
def test_captured_work_goes_with_its_traces_and_is_not_imported_again(repo, world, kind):
    Run(repo, "kept").fix()
    file = write_lines(world.root / "t.jsonl", claude_lines(repo.path))
    repo.run("import", "claude-code", file)
    repo.run(
        "remember", "Learned from it", "--trace", repo.ids("trace", "list", "--view", "commands")[0]
    )
    assert not is_clean(repo, "make test")
    repo.run("purge", repo.ids(kind, "list")[-1], "--yes")
    assert repo.json("import", "claude-code", file)["purged"] == 3
    repo.run("jobs", "run")
    assert len(repo.ids("episode", "list")) == 1 and len(view(repo, None)) == 5
    assert is_clean(repo, "make test") and is_healthy(repo)


@pytest.mark.slow
def test_snapshots_are_purged_here_and_on_the_remote_and_still_restore(world):
    a, b, c = world.clones("a", "b", "c")
    task = b.task()
    b.write("config.ini", f"user = me\nlogin = {SECRET}\n")
    b.run("checkpoint")
    b.run("handoff", task, "--to", "x")
    b.run("sync")
    a.run("purge", SECRET, "--yes")  # before it has ever seen them
    assert any("snapshots" in ref for ref in a.json("sync")["forced"])
    settle(a, b, c)
    assert SECRET not in reachable(world.origin) and all(map(is_clean, (a, b, c)))
    c.run("resume", task, "--restore")
    assert c.read("config.ini") == f"user = me\nlogin = {REPLACEMENT}\n"
    (b.path / "config.ini").unlink()
    manual = next(found for found in b.json("checkpoint", "list") if found["trigger"] == "manual")
    b.run("checkpoint", "restore", manual["id"])
    assert b.read("config.ini") == c.read("config.ini")


@pytest.mark.slow
def test_a_handoff_loses_commits_that_hold_it_and_a_purged_one_leaves_the_remote(pair, world):
    a, _ = pair
    a.commit("Unpushed", {"config.ini": SECRET})
    a.write("notes.txt", "handed over")
    handoff = a.json("handoff", a.task(), "--to", "x")["id"]
    a.run("sync")
    assert any("loses them" in line for line in a.json("purge", SECRET, "--yes")["cannot_reach"])
    a.run("sync")
    files = world.origin.git("ls-tree", "-r", "--name-only", f"refs/gitmem/snapshots/{handoff}")
    assert files.split() == ["snapshot.json", "work/notes.txt"]
    a.run("purge", handoff, "--yes")
    a.run("sync")
    assert world.origin.git("for-each-ref", "refs/gitmem") == ""
    assert b"handed over" not in a.every_state_file()


@pytest.mark.slow
def test_shared_traces_are_purged_on_their_remote_and_in_the_other_clone(pair, world):
    a, b = pair
    vault = world.empty("vault.git", "--bare")
    for clone in pair:
        clone.run("config", "traces.remote", vault.path)
    run = Run(b).prompt(f"Use {SECRET}").stop()
    b.run("sync", "--allow-first-branch")
    a.run("sync")
    run.prompt("Carry on").stop()
    a.run("purge", SECRET, "--yes")
    settle(a, b)
    assert SECRET not in reachable(vault) and is_clean(a) and is_clean(b)
    assert (
        view(a, "prompts", "text")
        == view(b, "prompts", "text")
        == [(f"Use {REPLACEMENT}",), ("Carry on",)]
    )
    assert is_healthy(a) and is_healthy(b)


@pytest.mark.slow
def test_two_purges_at_once_and_work_pushed_in_between(world):
    a, b, c = clones = world.clones("a", "b", "c")
    a.run("remember", f"{SECRET} and other-Secret-77")
    a.write("notes.txt", f"{SECRET} other-Secret-77")
    a.run("handoff", task := a.task(), "--to", "x")
    settle(*clones)
    a.run("purge", SECRET, "--yes")
    b.run("purge", "other-Secret-77", "--yes")
    c.run("remember", "Pushed before either")
    c.run("sync")
    settle(*clones)
    for clone in clones:
        texts = sorted(memory["text"] for memory in clone.json("memory", "list"))
        assert texts == ["Pushed before either", f"{REPLACEMENT} and {REPLACEMENT}"]
        assert (
            is_clean(clone) and is_clean(clone, "other-Secret-77") and clone.json("conflicts") == []
        )

    late = world.clone("late")
    late.run("resume", task, "--restore")
    assert late.read("notes.txt") == f"{REPLACEMENT} {REPLACEMENT}"


def test_a_task_takes_its_handoffs_along_and_leaves_the_work(repo):
    task = repo.task("Fire Bob", "--next", "Tell the other person about it")
    repo.write("notes.txt", "work")
    handoff = repo.json("handoff", task, "--to", "x")
    assert repo.json("purge", task, "--yes")["removed"] == [task, handoff["id"]]
    assert is_clean(repo, "Fire Bob") and is_clean(repo, "other person") and is_healthy(repo)
    (repo.path / "notes.txt").unlink()
    repo.run("checkpoint", "restore", handoff["checkpoint"])
    assert repo.read("notes.txt") == "work"


def test_an_authors_address_can_be_purged(repo):
    repo.run("purge", "test@example.com", "--yes")
    repo.task()
    assert "test@example.com" not in repo.git("log", "-p", BRANCH) and is_healthy(repo)


def test_packed_objects_go_and_the_users_unreachable_ones_stay(repo):
    leak(repo)
    dropped = repo.commit("Dropped", {"lost.txt": "only here"})
    repo.git("gc", "-q")
    repo.git("reset", "-q", "--hard", "HEAD^")
    repo.git("reflog", "expire", "--expire=all", "HEAD", "main")
    repo.run("purge", SECRET, "--yes")
    assert (
        is_clean(repo)
        and is_healthy(repo)
        and repo.git("show", f"{dropped}:lost.txt") == "only here"
    )


def test_a_ref_of_the_users_is_left_and_named(repo):
    leak(repo)
    repo.git("branch", "backup", BRANCH)
    told = "\n".join(repo.json("purge", SECRET, "--yes")["cannot_reach"])
    assert "refs/heads/backup" in told and "still in the git folder" in told and not is_clean(repo)
    repo.git("branch", "-D", "backup")
    repo.run("purge", "--finish")
    assert is_clean(repo)


@pytest.mark.slow
def test_a_remote_that_forbids_force_is_named(pair, world):
    a, _ = pair
    leak(a)
    a.run("sync")
    world.origin.git("config", "receive.denyNonFastForwards", "true")
    a.run("purge", SECRET, "--yes")
    assert "Allow a forced push" in a.refused("sync") and is_clean(a)
    assert "remote may still hold" in a.run("doctor").stdout


@pytest.mark.slow
def test_old_history_that_plain_git_merges_back_is_purged_again(pair, world):
    a, b = pair
    leak(a)
    settle(a, b)
    a.run("purge", SECRET, "--yes")
    a.run("sync")
    b.git("fetch", "-q")
    new = f"origin/{BRANCH}"
    merge = b.git("commit-tree", f"{new}^{{tree}}", "-p", new, "-p", BRANCH, "-m", "By hand")
    b.git("push", "-q", "origin", f"{merge}:refs/heads/{BRANCH}")
    assert SECRET in reachable(world.origin)
    a.run("sync")
    assert SECRET not in reachable(world.origin) and is_clean(a)


@pytest.mark.parametrize("step", ["files.purge_ledger", "snapshots.repoint", "prune.erase"])
@pytest.mark.slow
def test_a_purge_that_is_killed_can_be_finished(repo, step):
    leak(repo)
    repo.write("notes.txt", SECRET)
    checkpoint = repo.json("checkpoint")["id"]
    (repo.path / "notes.txt").unlink()
    victim = (
        "import os, gitmem; from gitmem.purge.eraser import *\n"
        f"real, die = {step}, lambda: os.kill(os.getpid(), 9)\n"
        f"{step} = lambda *a, **k: real(*a, **k) if k == dict(write=False) else die()\n"
        f"gitmem.open().purge(text={SECRET!r}, dry_run=False)"
    )
    assert subprocess.run([sys.executable, "-c", victim], cwd=repo.path).returncode == -9
    assert "purge --finish" in repo.refused("doctor")
    repo.run("purge", "--finish")
    repo.run("checkpoint", "restore", checkpoint)
    assert repo.read("notes.txt") == REPLACEMENT and is_clean(repo) and is_healthy(repo)


@pytest.mark.parametrize(
    "text",
    [
        "short",
        "status",
        "comments",
        "cancelled",
        "Gitmem",
        "store_id",
        "BY-PURGE",
        "memories",
        "   ",
    ],
)
def test_a_string_that_would_wreck_the_store_is_refused(repo, text):
    repo.run("remember", "A fact")
    tip = repo.tip()
    repo.refused("purge", "--text", text, "--yes")
    assert repo.tip() == tip


def test_a_string_that_an_id_or_a_time_has_too_is_left_there(repo):
    day = repo.json("remember", "A fact")["created"][:10]
    memory = repo.json("remember", f"Born on {day}")
    assert any("An id, a time" in line for line in repo.json("purge", day, "--yes")["cannot_reach"])
    after = repo.json("show", memory["id"])
    assert (after["text"], after["created"]) == (f"Born on {REPLACEMENT}", memory["created"])
    assert is_healthy(repo)


def test_the_personal_store_is_named_and_purged_by_itself(repo, world):
    repo.run("curated", "add", "user", f"My login is {SECRET}")
    assert any("--global" in line for line in repo.json("purge", SECRET)["cannot_reach"])
    repo.run("purge", SECRET, "--global", "--yes")
    assert is_clean(Clone(world.root / "home/.local/share/gitmem/personal.git"))


def test_a_prefix_of_two_records_purges_neither(repo):
    memory = repo.json("remember", "One")
    twin = memory["id"][:-1] + ("1" if memory["id"].endswith("0") else "0")
    copy = repo.file(memory["path"]).decode().replace(memory["id"], twin)
    repo.by_hand({memory["path"].replace(memory["id"], twin): copy})  # so it has no events
    assert "fits several" in repo.refused("purge", twin[:-1], "--yes")


def test_a_purge_that_dies_with_the_branch_locked_blocks_no_write(repo, monkeypatch):
    gone, real = repo.json("remember", "Prices are cents")["id"], Git.attempt

    def die(git, *args, **options):
        if args[0] == "reflog":
            repo.ref_lock(args[-1]).touch()
            raise KeyboardInterrupt
        return real(git, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Git, "attempt", die)
        repo.run("purge", gone, "--yes", code=1)
    assert repo.json("show", repo.task("Later"))["title"] == "Later"


def test_a_snapshot_that_is_named_during_a_purge_keeps_its_commit(repo, monkeypatch):
    repo.write("draft.txt", SECRET)
    repo.run("checkpoint")
    private, real = Clone(repo.state / "private.git"), prune._is_any_packed
    commit = private.git("commit-tree", private.git("mktree"), "-m", "Snapshot under way")

    def name_it_if_let_in(packs, folder, names):
        if commit in names and not system.is_locked(repo.state / "private.lock"):
            private.git("update-ref", "refs/snapshots/new", commit)
        return real(packs, folder, names)

    monkeypatch.setattr(prune, "_is_any_packed", name_it_if_let_in)
    repo.run("purge", "--text", SECRET, "--yes")
    private.fsck()
