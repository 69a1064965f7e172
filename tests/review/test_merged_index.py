"""A proposal is read without copying the index, and as a copy would have it."""

from gitmem.index.database import Database
from gitmem.review.checks import changeset
from tests.review.scenes import AGENT, propose


def test_it_says_what_a_whole_copy_does(reviewed, monkeypatch):
    old = reviewed.json("remember", "Tax is 19")
    reviewed.run("remember", "Deploys happen on Fridays")
    reviewed.run("memory", "correct", old["id"], "Tax is 20", env=AGENT)
    propose(reviewed, "The port is 80", "--key", "port")
    propose(reviewed, "Deploys never happen on Fridays")
    reviewed.run("remember", "The port is 8080", "--key", "port")
    with monkeypatch.context() as patched:
        patched.delattr(Database, "_copy_to")
        quick = reviewed.api.reviews.show()
    assert {"contradiction"} == {finding.rule for finding in quick.findings}
    assert len(quick.findings) >= 2 and any(item.replaces for item in quick.items)
    monkeypatch.setattr(changeset, "is_near", lambda store, commit: False)
    assert quick.to_json() == reviewed.api.reviews.show().to_json()
