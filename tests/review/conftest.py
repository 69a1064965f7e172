import pytest

from tests.review.scenes import CART, PlainForge


@pytest.fixture
def reviewed(repo):
    """A store in which agents' changes need a review."""
    repo.commit("Add the cart", {"cart.py": CART})
    repo.run("config", "review", "agents")
    return repo


@pytest.fixture
def team(world):
    """The same, in two clones."""
    a = world.clone("a")
    a.run("config", "review", "agents")
    a.run("sync")
    return a, world.clone("b")


@pytest.fixture
def forge(world, team):
    return PlainForge(world)
