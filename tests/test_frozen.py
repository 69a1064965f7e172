import dataclasses
import pickle

import pytest

from gitmem.memory.standing import Source
from gitmem.records.task import Task


def test_it_behaves_as_a_frozen_dataclass_does():
    source = Source("user", at="noon")
    assert dataclasses.astuple(source) == ("user", "", "noon", "", "", "", "", [])
    assert source == pickle.loads(pickle.dumps(source)) != dataclasses.replace(source, at="")
    assert source.traces is not Source("user").traces
    assert len({Task(id="t-1234", title="A"), Task(id="t-1234", title="A")}) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        source.actor = "another"
    for values, named in (
        ((), {}),
        (("a",), {"actor": "b"}),
        (("a",), {"x": 1}),
        ("123456789", {}),
    ):
        with pytest.raises(TypeError):
            Source(*values, **named)


def test_a_frozen_dataclass_can_derive_from_one():
    @dataclasses.dataclass(frozen=True)
    class Witness(Source):
        trusted: bool = True

    assert Witness("user").trusted
