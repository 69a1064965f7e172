import pytest

from tests.fuzz import targets
from tests.fuzz.seeds import SEEDS
from tests.fuzz.targets import Targets


@pytest.mark.parametrize("name", SEEDS)
def test_each_target_holds_on_its_seeds(world, monkeypatch, name):
    monkeypatch.setattr(targets, "_STRETCHED", 2000)
    target = getattr(Targets(world), name)
    for data in SEEDS[name]:
        target(data)
