"""The private side follows its user through the personal store's remote, and nowhere else."""

import pytest

from tests.sharing.scenes import state_rule, words_on
from tests.support import OWN_REMOTE

OTHER = "Always ask Quuxly before a release."


@pytest.fixture
def own(world, pair, machine):
    """The user's own remote, set on the machines `a` and `b`."""
    remote = world.empty("mine.git", "--bare")
    for name, clone in zip("ab", pair, strict=True):
        machine(name)
        clone.run("--global", "config", OWN_REMOTE, remote.path)
    machine("a")
    return remote


@pytest.mark.parametrize("sync", [("sync",), ("sync", "--global")])
@pytest.mark.slow
def test_it_reaches_my_other_machine(world, pair, machine, own, sync):
    a, b = pair
    rule = state_rule(a)["id"]
    assert "mine.git" in a.run("sync", "--dry-run").stdout
    assert "private commit" in a.run(*sync).stdout
    machine("b")
    other = state_rule(b, OTHER, "run-2")["id"]
    b.run(*sync)
    machine("a")
    a.run(*sync)
    for clone in pair:
        listed = clone.json("memory", "list", "--project")
        assert {each["id"]: each["private"] for each in listed} == {rule: True, other: True}
    assert words_on(world.origin, "Wibblecorp", "Quuxly") == []


@pytest.mark.slow
def test_a_fetch_that_was_killed_stops_no_later_one(pair, machine, own):
    a, b = pair
    rule = state_rule(a)["id"]
    a.run("sync")
    machine("b")
    state_rule(b, OTHER, "run-2")
    b.write(b.state / "private.git/refs/gitmem/fetched-private.lock", "")
    b.run("sync")
    assert rule in b.ids("memory", "list", "--project")


@pytest.mark.slow
def test_a_purge_reaches_my_remote_and_my_other_machine(pair, machine, own):
    a, b = pair
    rule = state_rule(a)["id"]
    a.run("sync")
    machine("b")
    b.run("sync")
    machine("a")
    assert "mine.git" in a.run("purge", rule, "--yes").stdout
    a.run("sync")
    machine("b")
    b.run("sync")
    own.git("gc", "-q", "--prune=now")
    assert words_on(own, "Wibblecorp") == [] and b"Wibblecorp" not in b.every_state_file()


@pytest.mark.slow
def test_a_purge_names_my_remote_where_the_project_has_none(world, repo):
    own = world.empty("mine.git", "--bare")
    repo.run("--global", "config", OWN_REMOTE, own.path)
    rule = state_rule(repo)["id"]
    repo.run("sync", "--global")
    assert words_on(own, "Wibblecorp")
    assert "mine.git" in repo.run("purge", rule, "--yes").stdout
    repo.run("sync", "--global")
    own.git("gc", "-q", "--prune=now")
    assert words_on(own, "Wibblecorp") == []


def test_a_projects_remote_is_never_taken_for_mine(world, pair):
    a, _ = pair
    state_rule(a)
    a.run("--global", "config", OWN_REMOTE, world.origin.path)
    a.refused("sync")
    assert words_on(world.origin, "Wibblecorp") == []


@pytest.mark.slow
def test_the_branch_moves_when_a_merge_changes_the_stores_id(world, machine):
    own, clones = world.empty("mine.git", "--bare"), [world.clone(name) for name in "ab"]
    later, first = sorted(clones, key=lambda clone: clone.json("status")["store_id"], reverse=True)
    later.run("--global", "config", OWN_REMOTE, own.path)
    state_rule(later)
    later.run("sync")
    machine("other")
    first.run("sync")
    machine("")
    later.run("--global", "config", OWN_REMOTE, own.path)
    later.run("sync")
    assert len(own.git("for-each-ref", "refs/heads/gitmem/private/").splitlines()) == 1
