"""A lone string where the Python API takes a list."""

from pathlib import Path


def test_a_lone_string_is_a_list_of_one(repo):
    repo.commit("Add the cart", {"cart.py": "def total():\n    return 1\n"})
    store = repo.api
    first = store.tasks.create("Add discounts", labels="bug")
    second = store.tasks.create("Add coupons", after=first.id, labels="")
    assert (first.labels, second.after, second.labels) == (("bug",), (first.id,), ())
    assert store.tasks.update(first.id, add_labels="ui", remove_labels="bug").labels == ("ui",)
    assert len(store.tasks.list(status="open")) == 2

    memory = store.memories.remember("The total is one", tags="money", cite="cart.py::total")
    assert (memory.tags, memory.cite) == (("money",), ("cart.py::total",))
    assert [each.memory.id for each in store.memories.check(memory.id)] == [memory.id]
    assert store.recall(files=Path("cart.py"), kinds="memory")[0].record.id == memory.id
