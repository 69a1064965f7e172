import pytest

from tests.support import OWN_REMOTE


@pytest.fixture
def own(world):
    """The user's own remote. In these tests, all of the user's machines have one personal store."""
    remote = world.empty("mine.git", "--bare")
    world.here.run("--global", "config", OWN_REMOTE, remote.path)
    return remote


@pytest.fixture
def machines(world, own):
    """A laptop and a desktop, whose stores have never met."""
    return world.clone("laptop"), world.clone("desktop")
