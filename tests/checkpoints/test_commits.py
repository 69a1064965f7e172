import shutil

import pytest

from tests.support import APP, Clone, actor, settle


def listed(repo):
    return [(c["title"], c["commit"]) for c in repo.json("checkpoint", "list")][::-1]


def behind(repo, revision):
    return sorted(
        (c["title"], c["link"]) for c in repo.json("checkpoint", "list", "--commit", revision)
    )


def rebase(repo, onto, todo, *options):
    return repo.git(
        "rebase",
        "-qi",
        *options,
        onto,
        env={"GIT_SEQUENCE_EDITOR": f"sed -i.bak '{todo}'", "GIT_EDITOR": "true"},
    )


def test_each_commit_gives_a_checkpoint_of_the_active_task(repo):
    before = repo.commit("Before")
    task = repo.task()
    repo.run("task", "claim", task)
    during = repo.commit("During", {"a": "1"}, env={"CLAUDECODE": "1"})
    repo.run("task", "done", task)
    after = repo.commit("After")
    found = repo.json("checkpoint", "list")
    assert [(c["commit"], c["task"]) for c in found] == [(after, ""), (during, task), (before, "")]
    assert (found[1]["created_by"], found[1]["branch"]) == ("agent:claude-code", "main")
    assert repo.git("log", "-1", "--format=%B", during) == "During"
    assert (repo.state / "hooks.log").read_text() == ""


@pytest.mark.slow
def test_worktrees_and_agent_runs_each_have_their_own_task(repo, world):
    repo.git("worktree", "add", "-q", world.root / "side")
    side = Clone(world.root / "side")
    tasks = [repo.task(name) for name in "abc"]
    workers = [(repo, actor("x", "1")), (repo, actor("x", "2")), (side, actor("y", "3"))]
    for task, (where, env) in zip(tasks, workers, strict=True):
        where.run("task", "claim", task, env=env)
    commits = [where.commit(str(env), env=env) for where, env in workers]
    repo.git("worktree", "remove", side.path)
    assert {c["commit"]: c["task"] for c in repo.json("checkpoint", "list")} == dict(
        zip(commits, tasks, strict=True)
    )


@pytest.mark.parametrize("drained", [False, True])
def test_an_amend_moves_the_checkpoint(repo, drained):
    old = repo.commit("Typo", {"a": "1"})
    if drained:
        repo.run("status")
    repo.git("commit", "-q", "--amend", "-m", "Fixed")
    repo.git("commit", "-q", "--amend", "-m", "Final")
    assert listed(repo) == [("Final", repo.git("rev-parse", "HEAD"))]
    assert behind(repo, old) == behind(repo, "HEAD") == [("Final", "recorded")]


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
@pytest.mark.slow
def test_a_rebase_moves_checkpoints_and_other_clones_follow(pair, backend):
    a, b = pair
    a.git("switch", "-qc", "feature")
    a.commit("One", {"one": "1"})
    a.commit("Two", {"two": "2"})
    a.git("switch", "-q", "main")
    trunk = a.commit("Trunk", {"trunk": "t"})
    settle(a, b)
    a.git("rebase", "-q", backend, "main", "feature")
    one, two = a.git("rev-parse", "HEAD~", "HEAD").split()
    a.git("push", "-q", "origin", "feature")
    settle(a, b)
    b.git("fetch", "-q")
    assert listed(b) == [("One", one), ("Two", two), ("Trunk", trunk)]
    assert behind(b, "origin/feature") == [("Two", "recorded")]


def test_an_interactive_squash_keeps_every_link(repo):
    for name in ("One", "Two", "Three"):
        repo.commit(name, {name: name})
    rebase(repo, "HEAD~3", "2s/pick/squash/;3s/pick/fixup/")
    assert listed(repo) == [
        (name, repo.git("rev-parse", "HEAD")) for name in ("One", "Two", "Three")
    ]


@pytest.mark.parametrize("amend", [False, True])
@pytest.mark.slow
def test_a_commit_added_during_a_rebase_counts_and_an_abort_leaves_none(repo, amend):
    repo.commit("One", {"one": "1"})
    rebase(repo, "HEAD~", "1s/pick/edit/")
    repo.commit("Abandoned")
    repo.git("rebase", "--abort")
    rebase(repo, "HEAD~", "1s/pick/edit/")
    if amend:
        repo.write("one", "2")
        repo.git("commit", "-qa", "--amend", "--no-edit")
    inserted = repo.commit("Inserted", {"new": "1"})
    repo.git("rebase", "--continue")
    assert listed(repo) == [("One", repo.git("rev-parse", "HEAD~")), ("Inserted", inserted)]


@pytest.mark.slow
def test_merges_picks_and_patches_count_but_a_fast_forward_does_not(pair):
    a, b = pair
    b.commit("Theirs", {"b": "1"})
    b.git("push", "-q")
    a.git("pull", "-q")
    assert listed(a) == []
    a.git("switch", "-qc", "side")
    a.commit("Side", {"side": "1"})
    a.git("switch", "-q", "main")
    a.git("merge", "-q", "--no-ff", "-m", "Merged", "side")
    b.commit("Mailed", {"mail": "1"})
    a.git("am", "-q", stdin=b.git("format-patch", "-1", "--stdout") + "\n")
    picked = b.commit("Picked", {"pick": "1"})
    a.git("fetch", "-q", b.path)
    a.git("cherry-pick", picked)
    assert [title for title, _ in listed(a)] == ["Side", "Merged", "Mailed", "Picked"]


@pytest.mark.slow
@pytest.mark.parametrize("trunk_changed_the_file", [False, True])
def test_a_squash_on_the_forge_is_inferred_in_another_clone(pair, world, trunk_changed_the_file):
    a, b = pair
    task = a.task()
    a.commit("Earlier", {"app.py": APP + "earlier\n"})
    a.git("push", "-q")
    a.git("switch", "-qc", "feature")
    a.run("task", "claim", task)
    a.commit("One", {"app.py": APP + "earlier\ndraft\n"})
    a.commit("Two", {"app.py": APP + "earlier\nfinal\n"})
    a.git("push", "-q", "origin", "feature")
    forge = world.clone("forge", init=False)
    forge.commit(
        "Other", {"app.py" if trunk_changed_the_file else "other": "top\n" + APP + "earlier\n"}
    )
    forge.git("merge", "-q", "--squash", "origin/feature")
    squash = forge.commit("Feature (#1)")
    forge.git("push", "-q", "origin", "main", ":feature")
    settle(a, b)
    b.git("pull", "-q")
    assert behind(b, "HEAD") == [("One", "inferred"), ("Two", "inferred")]
    assert behind(b, "HEAD~") == []
    drift = b.json("resume", task)["drift"]
    assert (drift["landed_as"], drift["relation"]) == (squash, "same")


def test_a_local_squash_is_inferred(repo):
    repo.commit("One", {"one": "1"})
    repo.commit("Two", {"two": "2"})
    repo.git("reset", "-q", "--soft", "HEAD~2")
    repo.commit("Both")
    assert behind(repo, "HEAD") == [("Both", "recorded"), ("One", "inferred"), ("Two", "inferred")]


def test_the_trailer_is_opt_in_and_gives_a_recorded_link(repo):
    repo.run("config", "checkpoint.trailer", "on")
    repo.git("switch", "-qc", "feature")
    repo.commit("One", {"one": "1"})
    repo.git("commit", "-q", "--amend", "--no-edit")
    (checkpoint,) = repo.ids("checkpoint", "list")
    assert repo.git("log", "-1", "--format=%B") == f"One\n\nGitmem-Checkpoint: {checkpoint}"
    repo.write("one", "2")
    assert repo.attempt("commit", "-av", env={"GIT_EDITOR": "true"}).returncode == 1
    repo.run("config", "checkpoint.trailer", "off")
    repo.git("checkout", "-qf", "main")
    repo.commit(f"Squashed and reworked\n\n* One\n\n    Gitmem-Checkpoint: {checkpoint}\n\nEnd")
    assert ("One", "recorded") in behind(repo, "HEAD")
    assert not (repo.path / ".git/hooks/commit-msg").exists()


def test_replaying_the_spool_adds_nothing_and_damage_is_logged(repo, world):
    repo.commit("One")
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Two")
    shutil.copytree(repo.state / "spool", world.root / "copy")
    first, tip = listed(repo), repo.tip()
    shutil.copytree(world.root / "copy", repo.state / "spool", dirs_exist_ok=True)
    (repo.state / "spool/torn").write_bytes(b"hook=post-commit\ncommit=\xff12")
    assert (listed(repo), repo.tip()) == (first, tip)
    assert "damaged entry torn" in repo.run("doctor").stdout


def test_a_commit_collected_before_the_drain_is_still_noted(repo):
    gone = repo.commit("Gone", {"x": "1"})
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert listed(repo) == [(f"Commit {gone[:10]}", gone)]
