"""The checker must be able to fail."""

import sqlite3
from contextlib import closing

from tests.events import Run, ledger_files
from tests.faults.checker import fsck, index_faults, left_locks, misplaced
from tests.faults.trial import Trial
from tests.support import BRANCH


def test_it_finds_a_lost_write_and_a_doubled_one(repo, world):
    trial, task = Trial(world.root, 0), repo.task()
    doubled, traced, lost = map(trial.write, ("tasks", "ledger", "memories"))
    trial.write("memories")  # never acknowledged, so it may be absent
    doubled.is_owed = traced.is_owed = lost.is_owed = True
    repo.api.tasks.update(task, comment=doubled.mark)
    Run(repo).shell(f"echo {traced.mark}")
    repo.api.memories.remember(lost.mark)
    assert [*misplaced(trial.writes, repo)] == []

    repo.git("update-ref", f"refs/heads/{BRANCH}", f"{BRANCH}^")
    repo.api.tasks.update(task, comment=doubled.mark)
    (file,) = ledger_files(repo)
    file.write_bytes(file.read_bytes()[:-20])
    assert [*misplaced(trial.writes, repo)] == [
        f"doubled: {doubled.mark} is in tasks 2 times",
        f"lost: {traced.mark} is not in ledger",
        f"lost: {lost.mark} is not in memories",
    ]


def test_it_finds_a_wrong_index_a_left_lock_and_a_missing_object(repo):
    blob = repo.api.tasks.create("A task").etag
    assert [*index_faults(repo), *left_locks(repo), *fsck(repo)] == []
    with closing(sqlite3.connect(repo.state / "index/records.db")) as db, db:
        db.execute("DELETE FROM events")
    assert [*index_faults(repo)] == ["the index differs from a rebuild"]
    repo.ref_lock("refs/heads/gitmem/main").touch()
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert len(left_locks(repo)) == 1 and f"missing blob {blob}" in next(fsck(repo))
