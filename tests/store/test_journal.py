from tests.support import BRANCH


def test_a_commit_dated_in_milliseconds_is_listed(repo):
    env = {"GIT_COMMITTER_DATE": "@1700000000000 +0000"}
    commit = repo.git("commit-tree", repo.tree(), "-p", BRANCH, "-m", "By a script", env=env)
    repo.git("update-ref", f"refs/heads/{BRANCH}", commit)
    assert repo.json("log")[0]["at"] == "9999-12-31T23:59:59.000Z"
    assert repo.json("task", "list", "--as-of", "now") == []
