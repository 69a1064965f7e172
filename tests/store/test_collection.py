"""`git gc --prune=now` in the middle of a write, which git itself does not make safe."""

import pytest

from gitmem.git.objects import Objects
from gitmem.git.remote import Remote


def once(monkeypatch, owner, name, *, before=None, after=None):
    real = getattr(owner, name)

    def wrapped(*args, **options):
        monkeypatch.setattr(owner, name, real)
        before and before()
        result = real(*args, **options)
        after and after()
        return result

    monkeypatch.setattr(owner, name, wrapped)


def delete_since(clone, known):
    """What a prune does that looked at the refs when only these loose objects were there."""
    for file in loose(clone) - known:
        file.unlink()


def loose(clone):
    return set(clone.path.glob(".git/objects/??/*"))


def assert_stored_once(repo):
    assert [m["text"] for m in repo.json("memory", "list")] == ["Kept"]
    assert not [*repo.path.glob(".git/objects/pack/*.keep")]
    repo.fsck()


@pytest.mark.parametrize("step", ["write_tree", "write_commit"])
def test_a_whole_collection_before_the_ref_moves_starts_the_write_again(repo, monkeypatch, step):
    once(monkeypatch, Objects, step, after=lambda: repo.git("gc", "-q", "--prune=now"))
    repo.run("remember", "Kept")
    assert_stored_once(repo)


@pytest.mark.parametrize("starts", ["before the write", "as the ref moves"])
def test_a_prune_that_looked_earlier_takes_nothing_that_was_acknowledged(repo, monkeypatch, starts):
    known, begin = loose(repo), lambda: repo.write(".git/gc.pid", "1 elsewhere")
    if starts == "before the write":
        begin()
    else:
        once(monkeypatch, Objects, "swap_ref", before=begin)
    repo.run("remember", "Kept")
    delete_since(repo, known)
    assert_stored_once(repo)


def test_a_ref_that_moved_too_late_moves_back(repo, monkeypatch):
    known = loose(repo)

    def prune():
        repo.write(".git/gc.pid", "1 elsewhere")
        delete_since(repo, known)

    once(monkeypatch, Objects, "swap_ref", after=prune)
    repo.run("remember", "Kept")
    assert_stored_once(repo)


def test_what_was_pruned_during_a_fetch_is_fetched_again(pair, monkeypatch):
    a, b = pair
    a.run("remember", "Kept")
    a.run("sync")
    known = loose(b)
    b.write(".git/gc.pid", "1 elsewhere")
    once(monkeypatch, Remote, "fetch_branch", after=lambda: delete_since(b, known))
    b.run("sync")
    delete_since(b, known)
    assert_stored_once(b)
