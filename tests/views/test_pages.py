"""Lists a page at a time, and the pulse."""

import pytest

from gitmem.memory.in_doubt import in_doubt
from tests.events import Run
from tests.recall.scenes import CART, load
from tests.support import actor


def test_pages_hold_each_record_once(repo):
    rows = [{"text": f"Widget rule {n}", "tags": ["odd"] * (n % 2)} for n in range(23)]
    ids, browse = load(repo, *rows), repo.api.browse
    for filters, wanted in (
        ({}, ids),
        ({"tag": "odd"}, ids[1::2]),
        ({"query": "widget", "tag": "odd"}, ids[1::2]),
    ):
        pages = [browse.memories(page=n, size=5, **filters) for n in range(1, 7)]
        assert sorted(each.memory.id for page in pages for each in page.items) == sorted(wanted)
        assert {page.total for page in pages} == {len(wanted)} and pages[-1].items == []


def test_the_board_agrees_with_task_ready(repo):
    tasks = repo.api.tasks
    first, taken = tasks.create("First").id, tasks.create("Taken").id
    second = tasks.create("Second", after=[first]).id
    tasks.claim(taken)

    def column(state):
        return [task.id for task in repo.api.browse.tasks(state).items]

    assert [*map(column, ("ready", "blocked", "active"))] == [[first], [second], [taken]]
    (group,) = repo.api.browse.dependencies().items
    assert group.edges == [(first, second)]
    tasks.done(first)
    assert column("ready") == repo.ids("task", "ready") == [second] and column("blocked") == []


def test_no_sort_of_doubt_is_passed_over(repo):
    memories = repo.api.memories
    repo.write("cart.py", CART)
    memories.remember("Tax is flat", cite=["cart.py::tax"])
    repo.write("cart.py", CART.replace("19", "rate"))
    disputed, source, opposed = load(repo, "Builds take a minute", "We use Redis", "Tabs are fine")
    memories.confirm(disputed)
    repo.run("memory", "dispute", disputed, "-m", "Ten", env=actor("codex"))
    memories.remember("Sessions expire by themselves", derived_from=[source])
    memories.retract(source)
    memories.remember("Indent with spaces", contradicts=[opposed])
    lapsed = memories.remember("The freeze is on", expires="2999-01-01").id
    repo.amend_by_hand(lapsed, "2999", "2001")
    memories.remember("Nobody doubts this")
    every = {each.memory.id for each in memories.standings(memories.list()) if each.doubts}
    assert len(every) == 6 and {*in_doubt(repo.api._store)} == every


@pytest.mark.slow
def test_the_pulse_changes_with_all_that_is_shown_and_not_by_looking(repo):
    def pulse():
        return repo.api.browse.pulse()

    repo.api.memories.remember("It has twenty lines", cite=["app.py"])
    run = Run(repo)
    for change in (
        repo.task,
        lambda: repo.write("app.py", "edited\n"),
        repo.commit,
        run.prompt,
        lambda: run.shell("ls"),
        lambda: repo.api.context.build("lines"),
        lambda: repo.api.profile.set("name", "Test"),
        lambda: repo.run("remember", "Proposed", "--propose"),
    ):
        before = pulse()
        change()
        after = pulse()
        (
            repo.api.status(),
            repo.api.jobs.list(),
            repo.api.browse.timelines.sessions(),
            repo.api.stats(),
        )
        assert before != after == pulse()
