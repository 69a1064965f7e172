"""A write that lands while `git switch gitmem/main` is at work."""

import shlex

import pytest

from tests.support import BRANCH, GITMEM, script

pytestmark = pytest.mark.slow


def switch_amid_writes(repo, task):
    """git runs a smudge filter after it has read the branch, and before it moves HEAD."""
    gitmem = shlex.join(GITMEM)
    writes = f"{gitmem} task update {task} --comment Meanwhile && {gitmem} remember 'Use cents'"
    hook = script(repo.path.parent / "writes", f"({writes}) </dev/null >&2; cat")
    repo.git("config", "filter.writes.smudge", hook)
    repo.write(".git/info/attributes", "gitmem.yaml filter=writes\n")
    repo.git("switch", "-q", BRANCH)
    repo.git("config", "--unset", "filter.writes.smudge")


@pytest.mark.parametrize("first_commit_is_of_one_file", [False, True])
def test_a_commit_by_hand_does_not_undo_it(repo, first_commit_is_of_one_file):
    task = repo.api.tasks.create("Add tax")
    switch_amid_writes(repo, task.id)
    if first_commit_is_of_one_file:
        repo.git("add", repo.write("NOTES.md", "Mine"))
        repo.git("commit", "-q", "-m", "Notes", "NOTES.md")
    repo.write(task.path, repo.read(task.path).replace("Add tax", "Add VAT"))
    assert "brought it back" in repo.attempt("commit", "-q", "-a", "-m", "By hand").stderr
    edited = repo.api.get(task.id)
    assert (edited.title, [each.text for each in edited.comments]) == ("Add VAT", ["Meanwhile"])
    assert [each.text for each in repo.api.memories.list()] == ["Use cents"]
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("how", ["rm", "revert"])
def test_what_is_taken_out_on_purpose_stays_out(repo, how):
    task = repo.api.tasks.create("Add tax")
    repo.git("switch", "-q", BRANCH)
    if how == "rm":
        repo.git("rm", "-q", task.path)
        repo.git("commit", "-q", "-m", "Not needed")
    else:
        repo.git("revert", "--no-edit", "HEAD")
    assert repo.api.tasks.list() == []
