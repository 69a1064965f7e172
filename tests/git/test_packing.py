"""Keeping loose objects and old snapshots in check."""

import re
import time

import pytest

from gitmem.checkpoints import expiry
from gitmem.local import packing
from gitmem.store.store import Store
from tests.events import Run


def loose(repo):
    return {file.parent.name + file.name for file in repo.path.glob(".git/objects/??/*")}


def packs(repo):
    return [*repo.path.glob(".git/objects/pack/*.pack")]


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(packing, "OVERDUE", 4)


def test_only_gitmems_objects_are_packed_and_packs_are_merged(repo, eager):
    dangling = repo.git("hash-object", "-w", "--stdin", stdin="The user's, and on no branch")
    users = {dangling, *(row[:40] for row in repo.git("rev-list", "--objects", "main").split("\n"))}
    while len(repo.api.tasks.list()) < 16 or packing.writes(repo.state):
        repo.api.tasks.create("A task")
    assert loose(repo) == users and 1 <= len(packs(repo)) <= 2
    repo.fsck()
    repo.git("gc", "-q", "--prune=now")
    assert repo.api.reindex() >= 16 and not (repo.state / "hooks.log").exists()


def test_merges_and_odd_names_are_packed_and_a_large_file_is_not(pair):
    a, b = pair
    for clone in (a, b):
        clone.task("Written meanwhile")
    b.run("sync")
    a.run("sync")
    a.by_hand({"notes/tab\tand é.txt": "Odd", "notes/large.txt": "x" * 9_000_000})
    ours = a.git("rev-list", "--objects", "--no-object-names", "gitmem/main").split()
    assert a.git("rev-list", "--merges", "gitmem/main")
    Store(a.path, "user", print).repo.objects.pack_loose()
    assert loose(a) & {*ours} == {a.git("rev-parse", "gitmem/main:notes/large.txt")}
    a.fsck()


def test_a_purge_takes_its_objects_out_of_gitmems_packs_alone(repo, eager):
    leak = repo.api.memories.remember("The password is hunter-two").id
    while packing.writes(repo.state):
        repo.api.tasks.create("A task")
    code = repo.git("rev-parse", "HEAD")
    orphan = repo.write(
        ".git/objects/pack/gitmem-0123.pack", packs(repo)[0].read_bytes()
    )  # a kill's
    repo.api.purge(leak, dry_run=False)
    assert b"hunter-two" not in repo.every_object() and code in loose(repo)
    assert not orphan.exists()
    repo.fsck()


@pytest.mark.slow
def test_old_automatic_snapshots_go_and_the_others_stay(repo, monkeypatch):
    repo.write("app.py", "by hand\n")
    manual, run = repo.api.checkpoints.create("Mine"), Run(repo)
    for number in range(3):
        time.sleep(1)  # git's dates have only seconds
        run.prompt().write("app.py", f"turn {number}\n").stop()
        repo.api.jobs.run()
    turns = [each for each in repo.api.checkpoints.list() if each.trigger == "turn"]
    monkeypatch.setattr(expiry, "_ALWAYS_KEPT", 1)
    store = repo.api._store
    private = store.repo.private
    for retention, kept in (("30d", turns), ("forever", turns), ("1s", turns[:1])):
        repo.api.settings.set("snapshots.retention", retention)
        expiry.expire_snapshots(store)
        held = {
            commit for ref, commit in private.refs().items() if re.search("snapshots/(?!rw-)", ref)
        }
        assert held == {each.snapshot for each in (manual, *kept)}
    private.git.output("gc", "-q", "--prune=now")
    assert "has expired" in repo.refused("checkpoint", "restore", turns[-1].id)
    repo.run("checkpoint", "restore", manual.id)
    assert repo.read("app.py") == "by hand\n"
