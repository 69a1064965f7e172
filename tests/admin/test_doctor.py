import sqlite3
from contextlib import closing

import pytest

from tests.support import BRANCH, TOKEN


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


@pytest.mark.parametrize("fault", FAULTS)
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


def test_a_damaged_ref_does_not_fall_back_to_its_packed_commit(repo):
    repo.git("pack-refs", "--all")
    repo.task()
    tip = repo.tip()
    (repo.state.parent / "refs/heads/gitmem/main").write_bytes(b"")
    repo.run("doctor", "--fix")
    assert repo.tip() == tip
