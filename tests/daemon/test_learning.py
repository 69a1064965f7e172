import pytest

from tests.daemon.conftest import program
from tests.learn.scenes import FIX, fix, session, texts
from tests.support import eventually, script


@pytest.mark.slow
def test_the_daemon_learns_unasked_and_a_stalled_model_holds_up_nothing(
    world, repo, either_children
):
    stall = f"touch {world.root}/asked; while [ -e {world.root}/asked ]; do sleep 0.1; done"
    repo.run("config", "learn.agent", script(world.root / "slow", stall))
    program(repo, "daemon", "start")
    fix(session(repo)).stop().end()
    eventually((world.root / "asked").exists)
    assert texts(repo) == [FIX] and len(repo.json("summary", "list")) == 1
    run = session(repo, "run-2", "Never use floats.").stop()
    eventually(lambda: len(texts(repo)) == 2)
    assert len(repo.json("summary", "list")) == 1  # that session may go on
    run.end()
    eventually(lambda: len(repo.json("summary", "list")) == 2)
    (world.root / "asked").unlink()
