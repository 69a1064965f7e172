"""An agent that has several copies of gitmem's hooks gives each event to all of them."""

import itertools
import json
import os
import random
import subprocess
import time

import pytest

from gitmem.local import deliveries
from tests.support import GITMEM

COPIES = ("claude-code", "claude-code user", "claude-code plugin")


@pytest.fixture
def takes(tmp_path, monkeypatch):
    """Return whether a copy takes an event, in a process that has ended by the next."""
    monkeypatch.setattr(deliveries, "_is_running", lambda pid: False)
    return lambda copy, event=b"{}": not deliveries.is_taken(str(tmp_path), event, copy)


def test_every_time_an_event_happens_one_copy_takes_it_in_whatever_order(takes):
    shuffle = random.Random(1)
    for size in (1, 2, 3):
        for _ in range(20):
            event = b"%d %d" % (size, shuffle.randrange(2))
            order = shuffle.sample(COPIES[:size], size)
            assert [takes(copy, event) for copy in order] == [True, False, False][:size]


def test_a_copy_that_misses_an_event_or_comes_later_loses_none(takes):
    first, second, _ = COPIES
    assert takes(first) and takes(first)
    for order in itertools.permutations([first, second]):
        assert sum(map(takes, order)) == 1


def test_a_copy_that_replaces_another_is_not_held_to_its_past(takes, monkeypatch):
    assert takes(COPIES[0])
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert takes(COPIES[1])


def test_two_copies_with_one_name_are_told_by_running_together(tmp_path):
    assert [deliveries.is_taken(str(tmp_path), b"{}", "codex") for _ in range(2)] == [False, True]


def test_or_else_by_the_time_in_the_event(takes):
    events = [b'{"timestamp":%d}' % time for time in (1, 1, 2)] + [b'{"a": "\\"timestamp\\":"}'] * 2
    assert [takes("claude-code", event) for event in events] == [True, False, True, True, True]


def test_a_damaged_full_or_unwritable_file_loses_nothing(takes, tmp_path):
    file = tmp_path / "deliveries"
    assert takes(COPIES[0])
    key = file.read_bytes().split()[0]
    file.write_bytes(b"x" * 300_000 + b"\n%b 1\n%b a b c\n%b  1 c\0" % (key, key, key))
    assert [*map(takes, COPIES)] == [True, False, False]
    os.utime(file, (0, 0))
    assert takes(COPIES[1]) and file.stat().st_size < 100
    file.unlink()
    file.mkdir()
    assert all(map(takes, COPIES))


@pytest.mark.slow
def test_hooks_that_run_at_once_give_one_opening_packet_each_time(repo):
    repo.run("curated", "add", "soul", "Prefer small commits.")
    event = {"hook_event_name": "SessionStart", "session_id": "s", "source": "compact"}
    file = repo.write(".git/event", json.dumps(event))
    for _ in range(2):
        hooks = []
        for copy in (*COPIES, COPIES[0]):
            with file.open() as stdin:
                command = [*GITMEM, "hook", *copy.split()]
                hooks.append(
                    subprocess.Popen(command, cwd=repo.path, stdin=stdin, stdout=subprocess.PIPE)
                )
        said = [hook.communicate()[0] for hook in hooks]
        assert [b"small commits" in each for each in said if each] == [True]
