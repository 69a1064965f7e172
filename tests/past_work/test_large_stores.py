"""What spares a large store work must not change an answer."""

import json
import os

import pytest

from gitmem.local import ledger
from gitmem.local.ledger import Ledger
from gitmem.past_work import term_counts, updating
from gitmem.past_work.behind import find_behind
from gitmem.past_work.index import PastIndex
from gitmem.past_work.opening import past_work
from gitmem.past_work.term_counts import counts_of, total_of
from gitmem.store.store import Store
from tests.events import ledger_files
from tests.past_work.scenes import CAUSE, QUESTION, fix_dates, passages


@pytest.fixture
def store(repo, monkeypatch):
    monkeypatch.setattr(ledger, "_COARSE_CLOCK", 0)  # so that no folder is too young to be noted
    return Store(repo.path, "user", print)


def texts(repo, question):
    return [hit["text"] for hit in passages(repo, question)]


def test_only_the_ledger_s_changed_folders_are_listed(repo, store, monkeypatch):
    run = fix_dates(repo)
    assert CAUSE in texts(repo, QUESTION)
    listed, files_in = [], Ledger.files_in
    monkeypatch.setattr(Ledger, "files_in", lambda *args: listed.append(args) or files_in(*args))
    with past_work(store):
        assert not listed
    run.prompt("And the walrus?").stop(answer := "The walrus is fed at noon, because it is awake.")
    assert answer in texts(repo, "when is the walrus fed")
    ledger_files(repo)[0].unlink()
    assert not texts(repo, "when is the walrus fed")


def test_a_job_notices_a_file_that_was_cut_by_hand(repo, store):
    fix_dates(repo)
    assert CAUSE in texts(repo, QUESTION)
    os.truncate(ledger_files(repo)[0], 0)
    repo.run("jobs", "run")
    assert CAUSE not in texts(repo, QUESTION)


def test_an_index_that_is_discarded_in_mid_update_gets_all_sessions_again(repo, store):
    fix_dates(repo)
    index = PastIndex(store.folder)
    behind = find_behind(index, store, in_a_hurry=False, in_full=False)
    steps = updating.steps(index, store.repo, behind)
    next(steps)
    index.discard()
    list(steps)
    assert json.loads(behind.folders) and CAUSE in texts(repo, QUESTION)
    index.close()


def test_noted_shares_give_the_counts_that_fts5_does(repo, store, monkeypatch):
    for name, value in (("_LARGE", 100), ("_COMMON", 20), ("_BATCH", 2)):
        monkeypatch.setattr(term_counts, name, value)
    files = {f"{n}.txt": "kelp " + "squid " * (n < 30) + "eel " * (n < 3) for n in range(130)}
    for added, kelp, squid in ((files, 130, 30), ({f"{n}.md": "squid" for n in range(9)}, 130, 39)):
        repo.commit("Stock the tank", added)
        with past_work(store) as index:
            total = total_of(index, "file")
            assert total == index.value("SELECT count(*) FROM file_stems") >= 130
            assert index.noted("file kelp") == kelp / total
            found = counts_of(index, "file", ["kelp", "squid", "eel", "cod"], total)
            assert found == {"kelp": kelp, "squid": squid, "eel": 3}
