"""What goes to a proposal, and who sees it there."""

import json
import shutil

import pytest

import gitmem
from tests.review.scenes import AGENT, propose, texts
from tests.support import TOKEN, actor

LEARNED = ("memories", "SOUL.md", "MEMORY.md", "gitmem.yaml")


def learned(clone):
    return clone.git("ls-tree", "gitmem/main", *LEARNED)


@pytest.mark.parametrize(
    ("level", "agent", "user"),
    [("off", False, False), ("agents", True, False), ("all", True, True)],
)
def test_the_policy_says_whose_changes_wait(repo, level, agent, user):
    repo.run("config", "review", level)
    assert repo.json("remember", "Prices are cents", env=AGENT)["unreviewed"] is agent
    assert repo.json("remember", "Deploys are on Monday")["unreviewed"] is user
    assert repo.json("status")["proposals"] == agent + user


def test_propose_holds_one_change_with_review_off(repo):
    memory = propose(repo, "Prices are cents", "--propose", env=None)
    (proposal,) = repo.json("review", "list")
    assert (proposal["id"], proposal["records"]) == (memory["proposal"], [memory["id"]])
    assert proposal["branch"] == f"gitmem/review/{proposal['id']}"
    assert not repo.json("remember", "Deploys are on Monday")["unreviewed"]
    assert texts(repo, AGENT) == ["Deploys are on Monday"]


@pytest.mark.parametrize(
    "command",
    [
        ("remember", "Something new"),
        ("remember", "prices are CENTS"),
        ("memory", "correct", "{id}", "Prices are euros"),
        ("memory", "retract", "{id}", "-m", "Wrong"),
        ("memory", "expire", "{id}"),
        ("memory", "dispute", "{id}", "-m", "Doubtful"),
        ("memory", "promote", "{id}"),
        ("curated", "add", "soul", "Be brief"),
        ("config", "review", "off"),
        ("config", "limit.soul", "9000"),
        ("revert", "{id}"),
        ("import", "jsonl", "rows.jsonl"),
    ],
    ids=" ".join,
)
def test_no_command_of_an_agent_gets_past_the_review(reviewed, command):
    memory = reviewed.json("remember", "Prices are cents")
    file = reviewed.write("rows.jsonl", json.dumps({"kind": "memory", "text": "Imported"}))
    words = [file if word == file.name else word.format(**memory) for word in command]
    before = reviewed.tip(), learned(reviewed)
    assert "Proposed in rv-" in reviewed.run(*words, env=AGENT).stderr
    assert reviewed.tip() == before[0]
    reviewed.run("review", "accept")
    assert learned(reviewed) != before[1]


def test_a_proposed_setting_is_not_in_force_and_can_be_changed(reviewed):
    for level in ("all", "off"):
        assert reviewed.json("config", "review", level, env=AGENT)["value"] == "agents"
    reviewed.run("config", "claim.ttl", "1h", env=AGENT)
    assert reviewed.json("config", "review")["value"] == "agents"
    reviewed.run("review", "accept")
    assert [reviewed.json("config", key)["value"] for key in ("review", "claim.ttl")] == [
        "off",
        "1h",
    ]
    assert reviewed.json("conflicts") == []


def test_an_edit_through_the_api_is_held_too(reviewed):
    memory = reviewed.json("remember", "Prices are cents")
    with gitmem.open(reviewed.path, actor="agent:scout") as store:
        store.edit(memory["id"], reviewed.file(memory["path"]).replace(b"cents", b"euros"))
        assert store.get(memory["id"]).text == "Prices are euros"
    assert texts(reviewed) == ["Prices are cents"]


def test_one_import_is_divided_between_the_branch_and_a_proposal(reviewed):
    rows = [{"kind": "task", "text": "Flows"}, {"kind": "memory", "text": "Waits"}]
    file = reviewed.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    for _ in range(2):
        reviewed.run("import", "jsonl", file, env=AGENT)
    assert [task["title"] for task in reviewed.json("task", "list")] == ["Flows"]
    assert (texts(reviewed), texts(reviewed, AGENT)) == ([], ["Waits"])
    assert [each["version"] for each in reviewed.json("review", "list")] == [1]


def test_only_its_author_sees_what_is_pending(reviewed):
    task = reviewed.task()
    reviewed.run("task", "claim", task, env=AGENT)
    memory = propose(reviewed, "The zebra cache is warm", "--cite", "cart.py::total")
    reviewed.run("curated", "add", "soul", "Mind the zebra", env=AGENT)
    reads = [
        ("memory", "list"),
        ("memory", "check"),
        ("search", "cache"),
        ("curated", "show", "soul"),
        ("why", "cart.py"),
        ("resume", task),
    ]
    for read in reads:
        own = reviewed.run(*read, env=actor("scout", "a later run"))
        assert "zebra" in own.stdout and "unreviewed" in own.output, read
        for other in (None, actor("other")):
            assert "zebra" not in reviewed.run(*read, env=other).output, read
    assert "zebra" not in reviewed.run("export", env=AGENT).output
    assert f"review show {memory['proposal']}" in reviewed.refused("show", memory["id"])


def test_a_pending_retraction_hides_the_memory_from_its_author_only(reviewed):
    memory = reviewed.json("remember", "Prices are cents")
    reviewed.run("memory", "retract", memory["id"], "-m", "Wrong", env=AGENT)
    assert (texts(reviewed, AGENT), texts(reviewed)) == ([], ["Prices are cents"])


def test_changes_are_batched_by_run(reviewed):
    first, second = propose(reviewed, "Prices are cents"), propose(reviewed, "Deploy on Monday")
    others = [
        propose(reviewed, "Logs are in UTC", "--propose"),
        propose(reviewed, "The cache is warm", env=actor("scout", "run-2")),
        propose(reviewed, "Queues are durable", env=actor("other", "run-1")),
    ]
    assert first["proposal"] == second["proposal"]
    assert len({memory["proposal"] for memory in (first, *others)}) == 4
    assert reviewed.json("review", "list")[0]["title"] == "Remember: Prices are cents (and 1 more)"


@pytest.mark.slow
def test_a_full_batch_starts_another(reviewed):
    with gitmem.open(reviewed.path, actor="agent:scout") as store:
        for number in range(21):
            store.memories.remember(f"Shard{number} is in rack{number}")
    assert [len(each["records"]) for each in reviewed.json("review", "list")] == [19, 2]


def test_a_change_joins_the_proposal_that_it_builds_on(reviewed):
    memory, other = propose(reviewed, "Tax is 19"), propose(reviewed, "Logs are UTC", "--propose")
    later = actor("scout", "run-2")
    corrected = reviewed.json("memory", "correct", memory["id"], "Tax is 20", env=later)
    assert corrected["proposal"] == memory["proposal"]
    relate = "memory", "relate", corrected["id"], "supports", other["id"]
    assert "several proposals" in reviewed.refused(*relate, env=later)


def test_two_proposals_for_one_file_do_not_hold_each_others_entries(reviewed):
    for run, text in enumerate(("Be brief", "Be kind")):
        reviewed.run("curated", "add", "soul", text, env=actor("scout", f"run-{run}"))
    reviewed.run("review", "accept", reviewed.json("review", "list")[-1]["id"])
    assert b"Be brief" not in reviewed.file("SOUL.md") and b"Be kind" in reviewed.file("SOUL.md")


def test_a_proposal_is_redacted_like_any_write(reviewed):
    propose(reviewed, f"Deploy with {TOKEN}")
    assert TOKEN.encode() not in reviewed.every_object()


def test_the_authors_view_survives_gc_and_a_deleted_index(reviewed):
    propose(reviewed, "Prices are cents")
    reviewed.git("gc", "-q", "--prune=now")
    assert texts(reviewed, AGENT) == ["Prices are cents"]
    propose(reviewed, "Deploy on Monday")
    shutil.rmtree(reviewed.state / "index")
    assert texts(reviewed, AGENT) == ["Deploy on Monday", "Prices are cents"]


@pytest.mark.slow
def test_concurrent_proposals_all_survive(reviewed):
    said = [f"Shard{number} is in rack{number}" for number in range(6)]
    writers = [reviewed.spawn("remember", text, env=AGENT) for text in said]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0] * 6
    reviewed.run("review", "accept")
    assert texts(reviewed) == said
