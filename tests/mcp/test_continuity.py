"""`resume` and `handoff` with no task."""

import pytest

from tests.checkpoints.test_recap import REQUEST, cut_off
from tests.support import OWN_REMOTE


def test_resume_gives_the_recap_and_names_tools(repo, connect):
    cut_off(repo)
    call = connect(repo, "codex")
    assert call("resume")["recap"]
    assert f"Asked: {REQUEST}" in call.said and "[ ] Show the discount" in call.said
    assert 'task_list(which="ready")' in call.said and "gitmem task" not in call.said


@pytest.mark.slow
def test_work_goes_to_the_users_other_machine(world, connect):
    laptop, desktop = world.clone("laptop"), world.clone("desktop")
    cut_off(laptop)
    call = connect(laptop, "claude-code")
    assert "ask the user to run `gitmem config --global" in call("handoff", fails=True)
    assert "only a task" in call("handoff", to="codex", fails=True)
    assert "needs a receiver" in call("handoff", task=laptop.task(), fails=True)

    laptop.run("--global", "config", OWN_REMOTE, world.empty("mine.git", "--bare").path)
    sent = call("handoff", next_action="Round half up")
    assert sent["files"] == ["basket.py"] and sent["id"] in call.said
    there = connect(desktop, "codex")
    assert there("resume")["own_work"]
    assert all(
        said in there.said for said in (REQUEST, "Round half up", "--restore` (for the user")
    )
    assert not (desktop.path / "basket.py").exists()
