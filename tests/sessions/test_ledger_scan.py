"""The trace index lists only the ledger's changed folders, and misses nothing by that."""

import shutil
import time
from pathlib import Path

import pytest

from gitmem.local import ledger
from gitmem.local.ledger import Ledger
from gitmem.text import times
from tests.events import Run


@pytest.fixture(autouse=True)
def exact_clock(monkeypatch):
    """Trust the times of folders that have just changed, or all would be listed each time."""
    monkeypatch.setattr(ledger, "_COARSE_CLOCK", 0)


def prompts(repo):
    time.sleep(0.02)  # longer than a tick of the clock that stamps files
    found = [trace.text for trace in repo.api.traces.list("prompts")]
    time.sleep(0.02)
    return found


def test_an_unchanged_ledger_is_not_listed(repo, monkeypatch):
    Run(repo).prompt("One")
    assert prompts(repo) == ["One"]
    monkeypatch.delattr(Ledger, "files_in")
    assert prompts(repo) == ["One"]


def test_it_sees_sessions_come_grow_and_go(repo):
    first = Run(repo, "first").prompt("One")
    assert prompts(repo) == ["One"]
    first.prompt("Two")
    Run(repo, "second").prompt("Three")
    assert prompts(repo) == ["One", "Two", "Three"]
    files = [Path(Ledger(repo.state).path(each.id)) for each in repo.api.sessions.list()]
    files[0].unlink()
    assert prompts(repo) == ["One", "Two"]
    shutil.rmtree(files[1].parent)
    assert prompts(repo) == []


def test_a_session_that_goes_quiet_is_read_again(repo, monkeypatch):
    Run(repo).prompt("One")
    assert prompts(repo) == ["One"]
    tomorrow, listed = times.later(times.now(), 86400), []
    monkeypatch.setattr(times, "now", lambda: tomorrow)
    monkeypatch.setattr(
        Ledger,
        "files_in",
        lambda *given, real=Ledger.files_in: listed.append(given) or real(*given),
    )
    repo.api._workspace.trace_index.query("SELECT 1")
    assert len(listed) == 1


@pytest.mark.parametrize("damaged", [b'"title"; ', b'"prompts"; ', b'"promptz": '])
def test_a_damaged_value_in_the_index_has_it_rebuilt(repo, damaged):
    Run(repo).fix().stop()
    listed = repo.json("episode", "list")
    file, sound = repo.state / "index/traces.db", damaged.replace(b";", b":").replace(b"z", b"s")
    assert sound in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(sound, damaged))
    assert repo.json("episode", "list") == listed
