import os
import subprocess
import sys

import pytest

from gitmem.git.location import discover
from gitmem.git.program import Git
from gitmem.git.ref_locks import RefGuard
from gitmem.git.repo import Repo
from tests.support import with_ref_files

PROPOSAL = ".git/refs/remotes/origin/gitmem/review/rv-1.lock"


@pytest.fixture
def repo(world, monkeypatch):
    monkeypatch.setattr("gitmem.git.ref_locks._SETTLE", 0)
    return world.empty("repo")


def interrupted_sync(repo, *locks):
    """Returns the locks that are left once the next sync has begun."""
    guard = RefGuard(discover(repo.path), "sync")
    with pytest.raises(KeyboardInterrupt), guard.held():
        for name in locks:
            repo.write(name, "")
        raise KeyboardInterrupt
    with guard.held():
        found = repo.path.glob(".git/**/*.lock")
        return {str(f.relative_to(repo.path)) for f in found if f.name != "sync.lock"}


@with_ref_files
def test_a_sync_clears_its_locks_on_any_of_gitmems_tracking_refs_and_no_others(repo):
    earlier, code = ".git/refs/remotes/b/gitmem/main.lock", ".git/refs/remotes/origin/main.lock"
    repo.write(earlier, "")
    assert interrupted_sync(repo, PROPOSAL, code) == {earlier, code}


@with_ref_files
def test_the_lock_on_packed_refs_goes_only_with_that_of_a_ref_being_deleted(repo):
    packed = ".git/packed-refs.lock"
    assert interrupted_sync(repo, PROPOSAL, packed) == set()
    assert interrupted_sync(repo, packed) == {packed}
    os.utime(repo.path / packed, (1, 1))
    assert interrupted_sync(repo, PROPOSAL) == {packed}


def test_private_git_gets_over_a_kill_in_its_making_and_in_a_ref_update(repo, monkeypatch):
    for name in ("HEAD.lock", "config.lock"):
        repo.write(f".git/gitmem/private.git/{name}", "")
    private = Repo(repo.path).private
    commit = private.objects.scratch_commit(private.objects.write_tree(None, {"a": b"a"}), [])

    def die(*_):
        repo.write(".git/gitmem/private.git/refs/snapshots/c-1.lock", commit[:9])
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Git, "output", die)
        private.set_ref("refs/snapshots/c-1", commit)
    private.set_ref("refs/snapshots/c-1", commit)
    assert private.refs() == {"refs/snapshots/c-1": commit}


def test_a_sync_that_merely_failed_lays_no_claim_to_later_locks(repo):
    repo.git("remote", "add", "origin", repo.path / "nowhere")
    repo.refused("sync")
    theirs = repo.write(PROPOSAL, "")
    repo.refused("sync")
    assert theirs.exists()


def test_a_limit_on_the_size_of_files_leaves_no_lock(repo):
    repo.git("commit", "--allow-empty", "-m", "First")
    code = (
        "import pathlib, resource; from gitmem.git.program import Git;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50));"
        "print(Git(pathlib.Path()).attempt('branch', 'longer').returncode)"
    )
    status = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=repo.path)
    assert int(status) > 0
    repo.git("branch", "longer")
