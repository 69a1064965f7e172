import pytest

from tests.goals.scripted import Scripted


@pytest.fixture
def agent(world):
    """Every clone's, through the user's git config."""
    made = Scripted(world)
    world.here.git("config", "--global", "gitmem.goalAgent", made.command)
    return made
