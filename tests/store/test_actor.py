import pytest

from gitmem.store.actor import Actor, find_actor


@pytest.mark.parametrize("agent", ["codex", "agent:codex", "x" * 200, "my agent"])
def test_any_agents_name_gives_an_actor_that_can_write(agent):
    actor = Actor.of_agent(agent, "")
    assert find_actor({}, actor.name) == actor
