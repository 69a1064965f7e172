"""A finished task's snapshots leave the remote and the clones."""

import pytest

from tests.support import NO_ID, Clone, script, settle


@pytest.fixture
def a_month_later(monkeypatch):
    from gitmem.outgoing import retention

    def pass_time():
        cutoff = retention.cutoff
        later = lambda store: cutoff(store) and cutoff(store) + 31 * 86400  # noqa: E731
        monkeypatch.setattr(retention, "cutoff", later)

    return pass_time


def snapshots(repository):
    return repository.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/gitmem/snapshots")


@pytest.mark.slow
def test_they_go_once_the_task_has_been_finished_for_long_enough(pair, world, a_month_later):
    a, b = pair
    a.write("wip", "draft")
    done, going = (a.json("handoff", a.task(), "--to", "b") for _ in range(2))
    b.run("config", "snapshots.retention", "forever")
    settle(a, b)
    a.run("task", "done", done["task"])
    assert a.json("sync")["snapshots_expired"] == []
    a_month_later()
    assert b.json("sync")["snapshots_expired"] == []
    assert done["id"] in a.run("sync", "--dry-run").stdout and done["id"] in snapshots(world.origin)
    assert "deleted 1 expired snapshot" in a.run("sync").stdout
    assert snapshots(world.origin) == snapshots(Clone(a.state / "private.git")) == going["id"]

    b.run("sync")
    b.run("task", "update", done["task"], "--status", "open")
    settle(b, a)
    assert snapshots(world.origin) == going["id"]
    for clone in (a, world.clone("c")):
        assert "has expired" in clone.refused("checkpoint", "restore", done["checkpoint"])
        assert "has expired" in clone.refused("resume", done["task"], "--restore")
        clone.run("resume", done["task"])


def test_a_remote_that_deletes_nothing_does_not_fail_the_sync(pair, world, a_month_later):
    a, _ = pair
    a.write("wip", "draft")
    task = a.json("handoff", a.task(), "--to", "b")["task"]
    a.run("sync")
    a.run("task", "done", task)
    a_month_later()
    hook = script(world.origin.path / "hooks/update", f'[ "$3" != {NO_ID} ]')
    assert "would not delete" in a.run("sync").stderr and world.origin.tip() == a.tip()
    hook.unlink()
    assert a.json("sync")["snapshots_expired"] and not snapshots(world.origin)
