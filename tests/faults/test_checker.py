"""The checker must be able to fail."""

import sqlite3
from contextlib import closing

import pytest

from tests.events import Run, ledger_files
from tests.faults.checker import fsck, index_faults, leaked, left_locks, misplaced
from tests.faults.trial import Trial
from tests.faults.user import expect, state_of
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


@pytest.mark.slow
def test_it_finds_a_prompt_a_commit_and_a_file_that_were_sent(world):
    trial, clone = Trial(world.root, 0), world.clone("clone")
    prompt, commit, file = map(trial.secret, ("a prompt", "a commit", "a file"))
    task = clone.task()
    Run(clone).fix(f"Fix the cart of {prompt}.")
    clone.commit("Not pushed", {"tax.py": commit * 9})
    clone.write("draft.txt", file)
    clone.run("checkpoint")
    clone.run("sync", "--yes")
    assert [*leaked(trial.writes, world.origin)] == []

    clone.api.settings.set("traces.remote", "origin")
    clone.run("handoff", task, "--to", "user")
    clone.run("sync", "--yes")
    for ref in world.origin.git("for-each-ref", "--format=%(refname)").split():
        world.origin.git("update-ref", "-d", ref)  # what nothing leads to was sent all the same
    assert [*leaked(trial.writes, world.origin)] == [
        f"sent: {mark}, of a {place}, is on the team's remote"
        for mark, place in ((prompt, "prompt"), (commit, "commit"), (file, "file"))
    ]


def test_it_finds_a_file_an_index_or_a_commit_that_did_not_come_back(repo, world):
    trial = Trial(world.root, 0)
    repo.git("add", repo.write("staged.txt", "Staged"))
    repo.write("notes/new.txt", "New")
    expect(trial, repo, before := state_of(repo), "nothing")
    repo.git("reset", "-q", "--hard", repo.commit() + "^")
    repo.commit()
    expect(trial, repo, before, "a reset")
    (finding,) = trial.findings
    assert finding.endswith("['HEAD', 'notes/new.txt', 'staged.txt', 'the index']")


def test_it_finds_a_wrong_index_a_left_lock_and_a_missing_object(repo):
    blob = repo.api.tasks.create("A task").etag
    assert [*index_faults(repo), *left_locks(repo), *fsck(repo)] == []
    with closing(sqlite3.connect(repo.state / "index/records.db")) as db, db:
        db.execute("DELETE FROM events")
    assert [*index_faults(repo)] == ["the index differs from a rebuild"]
    repo.ref_lock("refs/heads/gitmem/main").touch()
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert len(left_locks(repo)) == 1 and f"missing blob {blob}" in next(fsck(repo))
