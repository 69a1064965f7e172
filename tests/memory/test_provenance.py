import json

import pytest

from gitmem.text import times
from tests.events import Run, on_branch
from tests.support import actor, settle

CLAUDE = actor("claude-code", "run-1")


def learn(repo, env=CLAUDE):
    run = (
        Run(repo)
        .prompt("Fix the cart total.")
        .shell("pytest", 1, "E   KeyError: 'total'\nprivate words")
    )
    run.write().shell("pytest", 0, "1 passed")
    memory = repo.json("remember", "Totals need a default", "--type", "bugfix", env=env)
    run.stop()
    return memory


@pytest.mark.parametrize("env", [CLAUDE, actor("claude-code")])
def test_a_memory_knows_its_run_episode_task_commit_and_traces(repo, env):
    task = repo.task()
    repo.run("task", "claim", task, env=env)
    source = learn(repo, env)["source"]
    assert source == source | {
        "actor": "agent:claude-code",
        "episode": repo.ids("episode", "list")[0],
        "task": task,
        "commit": repo.git("rev-parse", "HEAD"),
        "traces": repo.ids("trace", "list")[:4],
    }


@pytest.mark.parametrize(
    ("level", "shared"),
    [
        ("none", []),
        ("metadata", ["pytest", "KeyError"]),
        ("excerpts", ["pytest", "KeyError", "Fix the cart", "private words"]),
    ],
)
@pytest.mark.slow
def test_evidence_travels_as_far_as_share_allows(pair, level, shared):
    a, b = pair
    a.run("config", "share", level)
    memory = learn(a)["id"]
    settle(a, b)
    everything = ["pytest", "KeyError", "Fix the cart", "private words"]
    for text in (
        on_branch(b),
        b.run("show", memory, "--json").stdout,
        b.run("why", memory, "--json").stdout,
    ):
        assert [words for words in everything if words in text] == shared
    assert "Fix the cart total." in a.run("why", memory).stdout


def test_named_traces_are_the_evidence(repo):
    Run(repo).fix()
    failure = repo.ids("trace", "list", "--view", "commands")[0]
    memory = repo.json("remember", "It fails without a total", "--trace", failure[:8])
    (item,) = repo.json("show", memory["id"])["events"][0]["evidence"]
    assert (item["id"], item["exit_code"], item["error"]) == (failure, 1, "KeyError: 'total'")
    assert "No trace" in repo.refused("remember", "x", "--trace", "r-00000")


def test_a_retraction_names_what_invalidated_the_fact(repo):
    Run(repo).fix()
    causes = [
        repo.commit("Drop it"),
        repo.ids("trace", "list")[1],
        repo.json("remember", "Newer")["id"],
    ]
    for number, cause in enumerate(causes):
        memory = repo.json("remember", f"Fact {number}")["id"]
        repo.run("memory", "retract", memory, "--by", cause[:9], "--reason", "gone")
        assert repo.json("show", memory)["events"][-1]["invalidated_by"] == cause
        assert memory in [found["id"] for found in repo.json("why", cause)["memories"]]
    assert "not a commit" in repo.refused("memory", "expire", causes[2], "--by", "nope")
    assert repo.json("memory", "expire", causes[2])["status"] == "retracted"
    assert repo.api.events(causes[2])[-1].op == "memory.expire"


def test_retracting_a_source_puts_all_that_derives_from_it_in_doubt(repo):
    source = repo.json("remember", "We run Postgres")["id"]
    middle = repo.json("remember", "So use JSONB", "--derived-from", source)["id"]
    last = repo.json("remember", "So index with GIN", "--derived-from", middle)["id"]
    assert "back to itself" in repo.refused("memory", "relate", source, "derived-from", last)
    repo.run("memory", "retract", source)
    for memory in repo.json("memory", "list"):
        assert [(d["kind"], d["record"]) for d in memory["doubts"]] == [("source", source)]
    repo.run("memory", "confirm", middle)
    assert [memory["doubts"] for memory in repo.json("memory", "list")] == [[], []]


def test_an_agent_can_dispute_what_it_cannot_overturn(repo):
    memory, env = repo.json("remember", "Port 80", "--expires", "30d")["id"], actor("a")
    other = repo.json("remember", "Something else")["id"]
    repo.run("memory", "confirm", memory)
    for command in (
        ("memory", "correct", memory, "Port 81"),
        ("memory", "expire", memory),
        ("memory", "relate", other, "supersedes", memory),
        ("revert", memory),
    ):
        assert "memory dispute" in repo.refused(*command, env=env)
    assert "needs a reason" in repo.refused("memory", "dispute", memory, env=env)
    disputed = repo.json("memory", "dispute", memory, "-m", "It is 81", env=env)
    assert (disputed["status"], disputed["doubts"][0]["message"]) == (
        "confirmed",
        "agent:a disputes it: It is 81",
    )
    assert repo.json("memory", "confirm", memory)["doubts"] == []
    assert repo.json("memory", "dispute", other, "-m", "no", env=env)["status"] == "conflicted"


@pytest.mark.slow
def test_a_dispute_made_elsewhere_neither_vanishes_nor_lifts_the_protection(pair):
    a, b = pair
    memory = a.json("remember", "Port 80")["id"]
    settle(a, b)
    a.run("memory", "confirm", memory)
    b.run("memory", "dispute", memory, "-m", "It is 81", env=actor("x"))
    settle(a, b)
    assert [doubt["kind"] for doubt in a.json("show", memory)["doubts"]] == ["disputed"]
    assert "A user confirmed" in b.refused("memory", "retract", memory, env=actor("x"))


def test_a_confirmation_does_not_cover_words_put_in_with_plain_git(repo):
    memory = repo.json("remember", "Port 80")["id"]
    repo.run("memory", "confirm", memory)
    repo.amend_by_hand(memory, "Port 80", "Port 81")
    assert [doubt["kind"] for doubt in repo.json("show", memory)["doubts"]] == ["reworded"]
    assert repo.json("memory", "confirm", memory)["doubts"] == []


def test_confidence_fades_by_type_until_it_is_confirmed(repo):
    year_ago = times.later(times.now(), -365 * 86400)
    rows = (
        {"kind": "memory", "text": t, "type": t, "created": year_ago}
        for t in ("convention", "fact")
    )
    repo.run("import", "jsonl", "-", stdin="\n".join(map(json.dumps, rows)))
    found = {memory["type"]: memory for memory in repo.json("memory", "list")}
    assert {name: m["current_confidence"] for name, m in found.items()} == {
        "convention": 0.4,
        "fact": 0.2,
    }
    assert repo.json("memory", "confirm", found["fact"]["id"])["current_confidence"] == 1
    assert (
        repo.json("remember", "Sure", "--confidence", "100%", env=actor("a"))["confidence"] == 0.9
    )
    for option in (("--confidence", "7"), ("--confidence", "nan"), ("--expires", "soon")):
        assert "Nothing was written" in repo.refused("remember", "x", *option)


def test_keys_that_the_last_release_left_to_users_still_open(pair):
    a, b = pair
    header = "confidence: high\nexpires: never\nsupports: [a, {b: c}]\nsource: wiki"
    a.by_hand({"memories/ab/m-abcdefghjkm.md": f"---\n{header}\n---\nOld\n"})
    extra = {
        "confidence": "high",
        "expires": "never",
        "supports": ["a", {"b": "c"}],
        "source": "wiki",
    }
    assert a.json("memory", "confirm", "m-abc")["extra"] == extra
    b.run("import", "jsonl", "-", stdin=a.run("export").stdout)
    assert b.json("show", "m-abc")["extra"] == extra


def test_an_export_keeps_anchors_and_evidence(repo, world):
    memory, other = repo.json("remember", "Line one", "--cite", "app.py:1"), world.repo("other")
    learn(repo)
    repo.git("checkout", "app.py")
    other.run("import", "jsonl", "-", stdin=repo.run("export").stdout)
    assert other.json("memory", "list") == repo.json("memory", "list")
    other.write("app.py", "line 0\nline 2\n")
    assert other.json("show", memory["id"])["freshness"] == "changed"
