"""Editing records in a worktree, and merging them with plain git."""

import pytest

from tests.review.scenes import AGENT, propose, reviews_of, texts
from tests.support import BRANCH, TOKEN, Clone

NEW = "memories/aa/m-aaaaaaaaaaa.md"

pytestmark = pytest.mark.slow


def check_out(repo, name, *proposal):
    folder = repo.path.parent / name
    return Clone(folder), repo.json("checkout", folder, *proposal)["id"]


def test_edits_by_hand_get_their_provenance_when_accepted(reviewed):
    memory = reviewed.json("remember", "Tax is 19")
    records, name = check_out(reviewed, "records")
    records.write(memory["path"], records.read(memory["path"]).replace("is 19", "is 20"))
    records.write(NEW, "\ufeff---\r\ncite: [cart.py:1]\r\nstatus: maybe\r\n---\r\nUse cents\r\n")
    assert f"{NEW}:3: error" in records.run("review", "check", code=1).stdout
    records.write(NEW, "\ufeff---\r\ncite: [cart.py:1]\r\n---\r\nUse cents\r\n")
    records.run("review", "check")
    records.commit("Mend the facts")
    reviewed.task("The store still takes writes")
    assert reviewed.json("checkpoint", "list")[0]["title"] != "Mend the facts"
    reviewed.run("review", "accept", name)
    assert texts(reviewed, AGENT) == ["Tax is 20", "Use cents"]
    assert reviewed.json("show", "m-aaaaaaaaaaa")["freshness"] == "fresh"
    ops = [event.op for event in reviewed.api.events(memory["id"])]
    assert ops == ["memory.remember", "edit", "review.accept"]
    assert records.git("status", "--short") == ""


def test_a_checked_out_proposal_is_left_to_its_editor(reviewed):
    memory = propose(reviewed, "Tax is 19")
    records, name = check_out(reviewed, "records", memory["proposal"])
    head = records.git("rev-parse", "HEAD")
    assert propose(reviewed, "Log in UTC")["proposal"] != name
    assert "checked out" in reviewed.refused("memory", "correct", memory["id"], "20", env=AGENT)
    assert "checked out" in reviewed.refused("checkout", records.path.parent / "again", name)
    assert "not an empty folder" in reviewed.refused("checkout", reviewed.path)
    assert records.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_plain_git_merges_by_field(reviewed, verb):
    task = reviewed.json("task", "create", "Old title")
    records, _ = check_out(reviewed, "records")
    records.write(
        task["path"], records.read(task["path"]).replace("status: open", "status: paused")
    )
    records.commit("Pause it")
    reviewed.run("task", "update", task["id"], "--title", "New title")
    records.git(verb, BRANCH)
    assert "title: New title\nstatus: paused\n" in records.read(task["path"])


def test_the_driver_leaves_markers_in_what_it_cannot_merge(reviewed):
    records, _ = check_out(reviewed, "records")
    reviewed.by_hand({"README.md": "Theirs\n"})
    records.commit("Reword", {"README.md": "Ours\n"})
    assert records.attempt("merge", BRANCH).returncode == 1
    assert all(word in records.read("README.md") for word in ("<<<<<<<", "Ours", "Theirs"))
    reviewed.run("uninstall")
    assert "merge.gitmem" not in reviewed.git("config", "--list")


def test_a_proposal_merged_with_plain_git_is_recorded(team):
    a, _ = team
    memory = propose(a, "Use cents")
    a.git("worktree", "add", "-q", "../main", BRANCH)
    Clone(a.path.parent / "main").git("merge", "-q", f"gitmem/review/{memory['proposal']}")
    a.git("worktree", "remove", "../main")
    assert texts(a) == ["Use cents"] and a.json("review", "list") == []
    a.run("sync")
    assert len(reviews_of(a, memory["id"])) == 1


def test_a_secret_that_was_committed_by_hand_is_not_sent(team, world):
    a, _ = team
    records, _ = check_out(a, "records")
    records.commit("Add a skill", {"skills/ship/SKILL.md": f"Deploy with {TOKEN}\n"})
    body = a.run("review", "show", "--markdown").stdout
    assert "+Deploy with [REDACTED" in body and TOKEN not in body
    records.commit("Take it out", {"skills/ship/SKILL.md": "Deploy\n"})
    assert "seems to hold a secret" in a.refused("review", "open")
    assert TOKEN.encode() not in world.origin.every_object()


def test_a_commit_after_the_decision_is_proposed_once(team):
    a, _ = team
    memory = propose(a, "Tax is 19")
    records, name = check_out(a, "records", memory["proposal"])
    records.write("SOUL.md", "- Be brief\n")
    assert "uncommitted edits" in a.refused("review", "accept")
    records.git("stash", "-q", "-u")
    a.run("review", "accept")
    records.git("stash", "pop")
    records.commit("Be brief")
    a.run("sync")
    a.run("sync")
    a.git("worktree", "remove", records.path)
    a.run("sync")
    (rest,) = a.json("review", "list")
    assert rest["title"] == "Add in SOUL.md: Be brief" and name not in a.git("branch")
