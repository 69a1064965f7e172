"""With real hooks, work goes and arrives without a command, with the daemon and without."""

import pytest

from gitmem import system
from tests.checkpoints.own_work.scenes import REQUEST, cut_off, refs_on, told
from tests.events import Run
from tests.support import OWN_REMOTE, eventually, script

pytestmark = pytest.mark.slow


def errands_end(*clones):
    locks = [lock for clone in clones for lock in clone.state.glob("own-work/*.lock")]
    eventually(lambda: not any(map(system.is_locked, locks)))


def first_packets(clone, env):
    """What a session hears by its first prompt, which its user takes a moment to type."""
    run = Run(clone, "run-2", process=True, env=env)
    opening = told(run, "SessionStart", source="startup")
    errands_end(clone)
    return opening + told(run, "UserPromptSubmit", prompt="carry on")


@pytest.mark.parametrize("daemon", ["0", "1"], ids=["no daemon", "daemon"])
def test_an_agent_that_is_cut_off_is_carried_on_elsewhere(own, machines, daemon):
    laptop, desktop = machines
    env = {"GITMEM_DAEMON": daemon}

    def has_the_last_edit():
        return any("coupons.py" in own.attempt("ls-tree", "-r", ref).stdout for ref in refs_on(own))

    try:
        if daemon == "1":
            laptop.run("daemon", "start", env=env)
        run = cut_off(laptop, process=True, env=env)
        eventually(has_the_last_edit)
        heard = first_packets(desktop, env)
        assert heard.count(REQUEST) == 1 and "--restore" in heard
        run.stop()
        laptop.push("Add coupons")
        eventually(lambda: refs_on(own) == [])
    finally:
        for clone in machines:
            clone.run("daemon", "stop")
        errands_end(*machines)


def test_a_task_handed_off_is_heard_of_where_sync_is_automatic(pair):
    a, b = pair
    b.run("config", "sync.auto", "on")
    a.run("handoff", a.task("Add coupons"), "--to", "claude-code")
    a.run("sync")
    assert first_packets(b, {}).count("To take it up") == 1


def test_hooks_answer_while_my_remote_hangs(world):
    laptop, hold = world.clone("laptop"), world.root / "hold"
    hold.touch()
    ssh = script(world.root / "ssh", f"while [ -e {hold} ]; do sleep 0.1; done; exit 1")
    laptop.run("--global", "config", OWN_REMOTE, "mock:mine.git")
    try:
        run = cut_off(laptop, process=True, env={"GIT_SSH_COMMAND": str(ssh)}).stop()
        assert system.is_locked(laptop.state / "own-work/send.lock")
        assert len(laptop.json("trace", "list")) == len(run.sent) - 1
    finally:
        hold.unlink()
        errands_end(laptop)
    assert "Could not use the remote" in (laptop.state / "hooks.log").read_text()
