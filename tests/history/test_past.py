import time

import pytest

import gitmem
from gitmem.history.points import period_of
from gitmem.text import times
from tests.support import settle


def moment():
    time.sleep(0.003)
    now = times.now()
    time.sleep(0.003)
    return now


@pytest.mark.slow
def test_show_list_and_search_answer_what_was_believed_then(repo):
    old, task = repo.json("remember", "We run Postgres 14")["id"], repo.task()
    repo.run("memory", "promote", old)
    code = repo.commit("Release")
    repo.run("status")
    points = (moment(), repo.tip(), code)
    new = repo.json("memory", "correct", old, "We run Postgres 16")["id"]
    repo.run("task", "done", task)
    tip = repo.tip()
    for point in points:
        then = ("--as-of", point)
        assert repo.ids("memory", "list", *then) == repo.ids("search", "postgres", *then) == [old]
        assert repo.json("show", old, *then)["status"] == "active"
        assert repo.ids("task", "list", *then) == [task]
        assert "Postgres 14" in repo.run("curated", "show", "memory", *then).stdout
        assert "No record" in repo.refused("show", new, *then)
    assert (
        repo.ids("memory", "list", "--as-of", times.now()[:10])
        == repo.ids("search", "postgres")
        == [new]
    )
    assert repo.ids("memory", "list", "--as-of", "2 weeks ago") == [] and repo.tip() == tip


def test_a_time_takes_in_clones_that_had_not_synced(pair):
    written = {clone.json("remember", f"From {clone.path.name}")["id"] for clone in pair}
    then = moment()
    pair[0].run("remember", "Later")
    settle(*pair)
    for clone in pair:
        assert set(clone.ids("memory", "list", "--as-of", then)) == written


def test_the_past_cannot_be_written_to(repo):
    with repo.api.as_of("now") as past, pytest.raises(gitmem.GitmemError, match="past"):
        past.memories.remember("x")


@pytest.mark.parametrize("point", ["", "soon", "2026-13-45", "--all", "0001-01-01T00:00+10:00"])
def test_a_bad_point_is_refused(repo, point):
    assert "or a commit of either branch" in repo.refused("memory", "list", f"--as-of={point}")


def test_diff_describes_records_fields_entries_and_settings(repo):
    task, start = repo.task("Old title"), repo.tip()
    repo.run("task", "update", task, "--title", "New title")
    memory = repo.json("remember", "A fact")["id"]
    entry = repo.json("curated", "add", "soul", "Be brief")["id"]
    repo.run("config", "claim.ttl", "1h")
    changes = {change["id"] or change["kind"]: change for change in repo.json("diff", start)}
    assert {name: change["change"] for name, change in changes.items()} == {
        task: "changed",
        memory: "added",
        entry: "added",
        "settings": "changed",
    }
    assert changes[task]["fields"] == {"title": {"old": "Old title", "new": "New title"}}
    assert [event["actor"] for event in changes[memory]["events"]] == ["user"]
    assert "claim_ttl: (empty) -> 1h" in repo.run("diff").stdout
    assert {c["change"] for c in repo.json("diff", f"gitmem/main..{start}")} == {
        "changed",
        "removed",
    }


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("2026-03-01", "00:00:00.000", "23:59:59.999"),
        ("2026-03-01T09:30", "09:30:00.000", "09:30:59.999"),
        ("2026-03-01T10:30:05+01:00", "09:30:05.000", "09:30:05.999"),
    ],
)
def test_a_period_takes_in_the_whole_of_both_ends(name, start, end):
    assert period_of(name, name) == (f"2026-03-01T{start}Z", f"2026-03-01T{end}Z")
