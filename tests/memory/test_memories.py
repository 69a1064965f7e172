import pytest

from tests.support import actor


def test_remember_and_list(repo):
    task = repo.task()
    repo.run("task", "claim", task)
    made = repo.json(
        "remember", "Use UTC\neverywhere", "--type", "convention", "--key", "tz", "--tag", "time"
    )
    other = repo.json("remember", "-", stdin="\ufeff--force is dangerous\r\n")
    assert (made["title"], made["text"], made["status"], made["task"]) == (
        "Use UTC",
        "Use UTC\neverywhere",
        "active",
        task,
    )
    assert other["text"] == "--force is dangerous"
    assert repo.json("memory", "list") == [other, made]
    for option in (("--type", "convention"), ("--key", "tz"), ("--tag", "time")):
        assert repo.json("memory", "list", *option) == [made]
    assert "must not be empty" in repo.refused("remember", " \n")


def test_confirm_and_retract_append_events(repo):
    memory = repo.json("remember", "x")["id"]
    repo.run("memory", "confirm", memory)
    assert repo.json("memory", "confirm", memory, "--reason", "still so")["status"] == "confirmed"
    repo.refused("memory", "retract", memory, "--if-version", "1", code=3)
    repo.run("memory", "retract", memory, "--reason", "wrong")
    assert repo.ids("memory", "list") == [] and repo.ids("memory", "list", "--all") == [memory]
    assert [e["reason"] for e in repo.json("show", memory)["events"]] == [
        "",
        "",
        "still so",
        "wrong",
    ]
    assert "is retracted" in repo.refused("memory", "confirm", memory)


def test_superseding_is_one_commit(repo):
    old = repo.json("remember", "Postgres 14")["id"]
    new = repo.json("remember", "Postgres 16", "--supersedes", old)
    assert new["supersedes"] == [old] and repo.json("show", old)["status"] == "superseded"
    assert repo.json("log")[0]["records"] == [new["id"], old]


def test_an_agent_neither_confirms_nor_overturns(repo):
    made, env = repo.json("remember", "a fact"), actor("a")
    edit = ("edit", made["id"], "--file", "-")
    assert "Only a user" in repo.refused("memory", "confirm", made["id"], env=env)
    repo.refused(*edit, stdin=repo.file(made["path"]).replace(b"active", b"confirmed"), env=env)
    repo.run("memory", "confirm", made["id"])
    before = repo.tip()
    repo.refused("memory", "retract", made["id"], env=env)
    repo.refused("remember", "other", "--supersedes", made["id"], env=env)
    repo.refused(*edit, stdin=repo.file(made["path"]).replace(b"a fact", b"a lie"), env=env)
    assert repo.tip() == before


def test_citations_are_stored_from_the_root(repo, monkeypatch):
    monkeypatch.chdir(repo.write("src/a.py", "one\ntwo\n").parent)
    made = repo.json(
        "remember", "x", "--cite", "a.py:2", "--cite", "../app.py:1-3", "--cite", "src/a.py"
    )
    assert made["cite"] == ["src/a.py:2-2", "app.py:1-3", "src/a.py"]


@pytest.mark.parametrize("place", ["nope.py", "app.py:19-21", "app.py:5-2", "../home/.gitconfig"])
def test_a_citation_of_nothing_is_refused(repo, place):
    assert place.partition(":")[0] in repo.refused("remember", "x", "--cite", place)
