import itertools
import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gitmem.doctor import checks
from gitmem.index.database import Database
from gitmem.local.ledger import Ledger, read_lines
from gitmem.sessions.ledger_upkeep import Damage, mend, verify
from gitmem.sessions.trace_index import TraceIndex
from gitmem.store.store import Store
from gitmem.system import is_locked
from tests.events import Run, ledger_files
from tests.support import BRANCH, FORMAT, TOKEN, with_ref_files


def levels(repo, *options, code=0):
    return {
        f["check"]: f["level"]
        for f in repo.json("doctor", *options, code=code)
        if f["level"] != "ok"
    }


def test_a_healthy_store(repo):
    repo.commit()
    repo.task()
    assert levels(repo) == {}


def falsify_index(repo):
    with closing(sqlite3.connect(repo.state / "index/records.db")) as db, db:
        db.execute("DELETE FROM records")


FAULTS = {
    "deleted": ("branch", lambda repo: repo.git("branch", "-D", BRANCH)),
    "emptied": ("branch", lambda repo: repo.write(f".git/refs/heads/{BRANCH}", "")),
    "bad manifest": ("format", lambda repo: repo.by_hand({"gitmem.yaml": "format: [\n"})),
    "no manifest": ("format", lambda repo: repo.by_hand({"gitmem.yaml": None})),
    "index": ("index", falsify_index),
}
if "reftable" in FORMAT:
    del FAULTS["emptied"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_fix_mends_and_never_drops_a_commit(pair, fault):
    repo, _ = pair
    task = repo.task("Not on the remote yet")
    tip = repo.tip()
    check, damage = FAULTS[fault]
    damage(repo)
    if fault != "index":
        assert "doctor --fix" in repo.refused("task", "list")
    assert levels(repo, code=1) == {check: "error"}
    assert levels(repo, "--fix") == {check: "fixed"}
    assert levels(repo) == {} and repo.ids("task", "list") == [task]
    repo.git("merge-base", "--is-ancestor", tip, BRANCH)
    repo.fsck()


def test_a_hook_that_was_overwritten_is_reinstalled_beside_the_new_one(repo):
    hook = repo.write(".git/hooks/post-commit", "#!/bin/sh\necho theirs\n")
    assert "post-commit" in repo.json("status")["warnings"][0]
    assert levels(repo, "--fix") == {"hooks": "fixed"}
    assert levels(repo) == {} and hook.read_text().endswith("echo theirs\n")


def test_hand_made_faults_are_pointed_out(repo):
    repo.by_hand({"tasks/aa/t-aaaa.md": f"---\ntitle: x\nafter: t-bbbb\n---\n{TOKEN}\n"})
    report = repo.run("doctor").stdout
    assert (
        "after names t-bbbb" in report
        and "seems to hold a secret" in report
        and TOKEN not in report
    )


def test_a_missing_object_is_an_error(repo):
    etag = repo.json("remember", "x")["etag"]
    (repo.path / ".git/objects" / etag[:2] / etag[2:]).unlink()
    assert levels(repo, "--fix", code=1)["objects"] == "error"


@with_ref_files
def test_a_damaged_ref_does_not_fall_back_to_its_packed_commit(repo):
    repo.git("pack-refs", "--all")
    repo.task()
    tip = repo.tip()
    (repo.state.parent / "refs/heads/gitmem/main").write_bytes(b"")
    repo.run("doctor", "--fix")
    assert repo.tip() == tip


@pytest.mark.slow
def test_a_write_between_any_two_queries_is_no_fault(repo, monkeypatch):
    query, is_writing, queries = Database.query, False, itertools.count()

    def query_beside_a_writer(self, *args, **options):
        nonlocal is_writing
        if not is_writing and not is_locked(repo.state / "write.lock") and next(queries) % 4 == 0:
            is_writing = True
            repo.task("Child", "--parent", repo.task("Parent"))
            is_writing = False
        return query(self, *args, **options)

    monkeypatch.setattr(Database, "query", query_beside_a_writer)
    assert levels(repo, "--fix") == {} and next(queries) > 40


def test_a_trace_added_while_the_trace_index_is_compared_is_no_fault(repo, monkeypatch):
    run, read = Run(repo).prompt(), TraceIndex._read

    def read_beside_a_hook(self, *args):
        if self._in_memory:
            run.shell("more")
        read(self, *args)

    repo.run("trace", "list")
    monkeypatch.setattr(TraceIndex, "_read", read_beside_a_hook)
    assert levels(repo, "--fix") == {}


def test_a_ledger_that_is_being_rewritten_is_neither_damaged_nor_mended(repo):
    Run(repo).fix()
    repo.run("jobs", "run")
    (file,) = ledger_files(repo)
    content = file.read_bytes()
    with ThreadPoolExecutor() as pool:
        with Ledger(repo.state).locked(file.stem):
            file.write_bytes(content[:-200])
            found = pool.submit(lambda: [*verify(Store(repo.path, None, print))])
            time.sleep(0.3)
            file.write_bytes(content)
        assert found.result() == []
    mend(Store(repo.path, None, print), Damage(file.stem, file, "as it was"))
    assert not [*file.parent.glob("*.damaged")]


def test_a_line_that_is_half_written_is_not_read_as_two(repo):
    Run(repo).prompt().shell("one")
    (file,) = ledger_files(repo)
    content = file.read_bytes()
    file.write_bytes(content[:-1])
    lines = read_lines(str(file))
    assert next(lines).trace and next(lines).trace
    file.write_bytes(content)
    assert [*lines] == []


def test_fix_keeps_a_log_line_that_it_has_not_shown(repo, monkeypatch):
    log, clear = repo.write(".git/gitmem/hooks.log", "shown\n"), checks._clear

    def clear_beside_a_hook(*args):
        log.write_text("shown\nnew\n")
        clear(*args)

    monkeypatch.setattr(checks, "_clear", clear_beside_a_hook)
    assert levels(repo, "--fix") == {"hooks": "fixed"} and log.read_text() == "new\n"


@pytest.mark.slow
def test_doctor_finds_nothing_beside_writers_hooks_purges_and_syncs(pair):
    repo, _ = pair
    run, done = Run(repo, process=True), threading.Event()

    def call(*args):
        process = repo.spawn(*args)
        output, errors = process.communicate()
        assert process.returncode == 0, output + errors
        return output

    def purge(number):
        call("task", "create", f"About secret-{number}-x")
        call("purge", "--text", f"secret-{number}-x", "--yes")
        call("sync")

    def keep_doing(step):
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            step(number)

    steps = (
        lambda number: call("remember", f"Fact number {number} is about item {number}"),
        lambda number: run.prompt(f"Use secret-{number // 2}-x").shell("ls").stop(),
        purge,
    )
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(keep_doing, step) for step in steps]
        try:
            findings = [f for _ in range(8) for f in json.loads(call("doctor", "--fix", "--json"))]
        finally:
            done.set()
        assert [writer.result() for writer in writers] == [None] * 3
    # Between a purge and the next sync, the remote really does hold what was purged.
    assert [f for f in findings if f["level"] != "ok" and "remote may" not in f["message"]] == []
