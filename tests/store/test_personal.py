import pytest

from gitmem.store.personal import personal_path
from tests.support import FORMAT, Clone

with_sha1 = pytest.mark.skipif("sha256" in FORMAT, reason="git itself keeps the two stores apart")


def test_it_follows_its_user_and_never_reaches_the_projects_remote(pair, world):
    a, b = pair
    a.run("memory", "list")
    assert not personal_path().exists()
    tip, memory = a.tip(), a.json("remember", "I like ripgrep", "--global")
    a.run("curated", "add", "user", "Prefers short answers")
    a.run("memory", "promote", memory["id"])
    a.run("memory", "confirm", memory["id"])
    assert a.tip() == tip and memory["scope"] == "global"
    a.run("sync")
    a.git("push", "-q", "--mirror", "origin")
    for place in (
        world.origin.every_object(),
        a.every_object(),
        a.every_state_file(),
        a.run("export").stdout_bytes,
    ):
        assert b"ripgrep" not in place and b"short answers" not in place
    assert b.ids("search", "ripgrep") == b.ids("memory", "list") == [memory["id"]]
    assert b.ids("memory", "list", "--project") == b.ids("search", "ripgrep", "--project") == []
    assert "ripgrep" in b.run("curated", "show", "user").stdout
    b.run("memory", "retract", memory["id"])
    assert "ripgrep" not in b.run("curated", "show", "user").stdout
    assert personal_path().parent.stat().st_mode & 0o077 == 0
    assert {finding["level"] for finding in b.json("--global", "doctor")} == {"ok"}


def test_it_works_outside_any_repository(world):
    memory = world.here.json("remember", "I like ripgrep", "--global")
    world.here.run("curated", "add", "user", "Prefers tabs")
    assert world.here.ids("memory", "list", "--global") == [memory["id"]]


def test_the_two_stores_never_refer_to_each_other(repo, world):
    own, shared = (
        repo.json("remember", "Mine", "--global", "--cite", "app.py:1"),
        repo.json("remember", "Ours"),
    )
    assert "cannot refer" in repo.refused("remember", "x", "--derived-from", own["id"])
    assert "cannot refer" in repo.refused("memory", "relate", own["id"], "supersedes", shared["id"])
    assert "cannot refer" in repo.refused("memory", "retract", shared["id"], "--by", own["id"])
    assert [
        clone.json("show", own["id"])["freshness"] for clone in (repo, world.repo("other"))
    ] == ["fresh", "uncited"]


@with_sha1
def test_it_syncs_between_machines_through_a_remote_of_its_own(repo, world):
    remote = world.empty("personal.git", "--bare", "--object-format=sha1")
    machines = [{"XDG_DATA_HOME": str(world.root / name)} for name in ("desk", "laptop")]
    for number, env in enumerate(machines):
        repo.run("curated", "add", "user", f"From machine {number}", env=env)
        repo.run("config", "--global", "sync.remote", remote.path, env=env)
        repo.run("sync", "--global", env=env)
    assert len(repo.json("curated", "list", "user", env=machines[1])) == 2
    repo.run("config", "sync.remote", remote.path)
    assert "never merged" in repo.refused("sync")


@pytest.mark.parametrize("has_store", [False, True])
@with_sha1
def test_a_projects_remote_is_refused(world, has_store):
    clone = world.clone("a")
    clone.run("sync") if has_store else None
    clone.run("curated", "add", "user", "Prefers tabs")
    clone.run("config", "--global", "sync.remote", world.origin.path)
    assert "Nothing was" in clone.refused("sync", "--global", "--allow-first-branch")
    assert b"tabs" not in world.origin.every_object()


def test_one_that_cannot_be_read_does_not_stop_the_project(repo):
    repo.run("remember", "Mine", "--global")
    Clone(personal_path()).by_hand({"gitmem.yaml": "format: 99\n"})
    shared = repo.json("remember", "Ours")
    result = repo.run("memory", "list")
    assert shared["id"] in result.stdout and "personal store was left out" in result.stderr
