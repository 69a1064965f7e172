import pytest

from gitmem.text import times
from tests.events import Run
from tests.goals.scripted import PLAN

NOW = "2026-03-15T12:00:00.000Z"


@pytest.mark.parametrize(
    ("spellings", "stored"),
    [
        (["2w", "2W", "2 weeks", " 2  wks", "1w7d", "1 week 7 days"], "14d"),
        (["1h30m", "1.5h", "90 minutes", "90min", "an hour 30 mins"], "90m"),
        (["1mo", "a month"], "30d"),
        (["1y", "1 year"], "365d"),
        (["45 seconds", "0.75m"], "45s"),
    ],
)
def test_a_duration_is_also_a_time_that_far_back_or_ahead(spellings, stored):
    seconds = times.seconds_in(stored)
    before, after = (times.later(NOW, -seconds),) * 2, (times.later(NOW, seconds),) * 2
    for text in spellings:
        assert times.stored_duration(text) == stored
        assert times.span_of(text, NOW) == times.span_of(f"{text} ago", NOW, ahead=True) == before
        assert times.span_of(text, NOW, ahead=True) == times.span_of(f"in {text}", NOW) == after


def test_what_format_1_can_hold_is_stored_as_it_was_written():
    written = {"90": 90, "120m": 7200, "2 H": 7200, "30M": 1800}
    assert {times.stored_duration(text): times.seconds_in(text) for text in written} == written


def test_named_days_count_whole():
    assert times.span_of("today", NOW) == ("2026-03-15T00:00:00.000Z", NOW)
    assert times.span_of("Yesterday", NOW) == times.span_of("2026-03-14")
    assert times.span_of("tomorrow", NOW) == times.span_of("2026-03-16")


@pytest.mark.parametrize(
    "text",
    [
        *("", "soon", "ago", "in", "w", "-1d", "1h30", "30m1h", "ad", "1e3s", "٣d", "123456d"),
        *("in 2d ago", "2026-13-45", "0001-01-01T00:00+10:00", "9" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused(text):
    for read in (times.seconds_in, times.span_of):
        with pytest.raises(ValueError, match="such as 30m, 2h, 7d or 2w"):
            read(text)


def test_a_duration_has_limits_and_a_time_needs_a_unit():
    for text in ("0", "0.1s", "53w"):
        with pytest.raises(ValueError, match="from 1s to 1y"):
            times.seconds_in(text)
    assert times.span_of("2y", NOW)[0] == "2024-03-15T12:00:00.000Z"
    with pytest.raises(ValueError, match="not a time"):
        times.span_of("90")


def test_every_place_takes_the_one_syntax_and_refuses_in_the_same_words(repo):
    task, other = repo.task(), repo.task("Other")
    repo.run("task", "step", "add", task, "Check", "--verify", "true")
    goal = repo.json("goal", "create", "Count", "--plan", "-", stdin=PLAN)["id"]
    places = [
        *("remember Frozen --expires", f"task update {other} --hold-until"),
        *(f"task claim {task} --ttl", f"task renew {task} --ttl", f"task verify {task} --timeout"),
        f"task step update {task} 1 --timeout",
        f"task requirement add {task} Fast --verify true --timeout",
        *("goal create Later --max-time", f"goal resume {goal} --step-timeout"),
        *("stats --since", "stats --until", "task list --as-of", "diff", "watch --once --since"),
    ]
    settings = ("claim.ttl", "verify.timeout", "recall.timeout", "learn.timeout", "daemon.idle")
    settings += ("traces.retention", "prose.retention", "snapshots.retention")
    for place in [*places, *(f"config {key}" for key in settings)]:
        said = repo.refused(*place.split(), "soon")
        assert "'soon' is not a" in said and f"such as {times.DURATIONS}" in said, place
        repo.run(*place.split(), "2 weeks")
    for place in ("rewind", "config sync.timeout"):
        assert f"such as {times.DURATIONS}" in repo.refused(*place.split(), "soon")
    assert repo.json("config", "sync.timeout", "2 minutes")["value"] == "120"
    assert "no point as old" in repo.refused("rewind", "2", "weeks")
    # Clones with an older gitmem read these.
    assert repo.attempt("grep", "-lE", "(ttl|timeout|time): .?2 weeks", "gitmem/main").stdout == ""
    assert repo.api.tasks.get(task).claim.ttl == "14d"
    assert times.later(times.now(), 13 * 86400) < repo.api.memories.list()[0].expires


def test_a_watch_can_start_from_a_time(repo):
    Run(repo, "old").prompt("Old work")
    then = times.later(times.now(), 0.001)
    Run(repo, "new").prompt("New work")
    task = repo.task()
    changes = [*repo.api.watch(then).changes()]
    assert [c["trace"]["text"] for c in changes if c["type"] == "trace"] == ["New work"]
    assert task in [record["id"] for change in changes for record in change.get("records", ())]
    assert [*repo.api.watch(changes[-1]["cursor"]).changes()] == []
    assert [*repo.api.watch("tomorrow").changes()] == []
