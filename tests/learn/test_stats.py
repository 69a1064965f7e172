import json

import pytest

from gitmem.text import times
from tests.capture import agent_samples as samples
from tests.capture.test_samples import write_transcripts
from tests.events import write_lines
from tests.learn.scenes import fix, learn, session
from tests.recall.scenes import load
from tests.support import actor


def reply(name, at, **usage):
    return {"type": "assistant", "timestamp": at, "message": {"id": name, "usage": usage}}


def test_the_figures_by_agent_and_period(world, repo):
    memory = repo.json("remember", "The cart total is in cents")["id"]
    run = fix(session(repo)).shell("ls")
    repo.run("feedback", memory, "used", env=actor("claude-code", "run-1"))
    counts = {"input_tokens": 10, "cache_creation_input_tokens": 5, "cache_read_input_tokens": 70}
    lines = [reply("a", "2026-03-02T10:00:00Z", output_tokens=4)]
    lines += [reply("b", times.now(), **counts, output_tokens=n) for n in (1, 20)]
    file = write_lines(world.root / "transcript.jsonl", lines)
    run.send("Stop", transcript_path=str(file)).end().repo.run("jobs", "run")
    file.unlink()
    tip, stats = repo.tip(), repo.json("stats", "--by", "day")
    total = stats["total"]
    assert stats["agents"] == {"claude-code": total} and total["sessions"] == 1
    assert total["commands"] == {"calls": 3, "failures": 1, "failure_rate": 0.3333}
    assert (total["tools"]["failure_rate"], total["tools"]["by_tool"]["Edit"]["calls"]) == (0.25, 1)
    assert (total["outcomes"]["succeeded"], total["effects"]["helped"]) == (1, 1)
    assert total["tokens"] == {"input": 15, "cached": 70, "output": 24, "total": 109}
    assert [each["tokens"]["total"] for each in stats["periods"].values()] == [4, 105]
    assert total["context"]["tokens"] == sum(each.tokens for each in repo.api.context.list()) > 0
    assert (stats["memory"]["believed"], stats["memory"]["learned"]) == (2, 1)
    assert (stats["jobs"]["dead"], stats["jobs"]["by_kind"]["learn"]) == (0, {"done": 1})

    assert repo.json("stats", "--since", "7d")["total"]["tokens"]["total"] == 105
    assert repo.json("stats", "--until", "2026-03-02")["total"]["commands"]["calls"] == 0
    assert repo.json("stats", "--agent", "codex")["total"]["tokens"] is None
    assert "33% of 3" in repo.run("stats").stdout and repo.tip() == tip
    assert "is not a time" in repo.refused("stats", "--since", "soon")


@pytest.mark.parametrize(
    "make_sample",
    [
        samples.claude_code,
        samples.codex_with_direct_tools,
        samples.gemini_cli,
        samples.opencode,
        samples.copilot_cli,
    ],
)
def test_transcripts_give_their_tokens_and_their_fix(repo, world, make_sample):
    sample = make_sample()
    transcript, *_ = write_transcripts(world, sample).values()
    for _ in range(2):
        repo.run("import", sample.agent, transcript)
    repo.run("jobs", "run")
    tokens = repo.json("stats")["agents"][sample.agent]["tokens"]
    # Each reply counts 100 in and 10 out.
    assert tokens["input"] == 10 * tokens["output"] and 400 <= tokens["input"] <= 2000
    (memory,) = repo.json("memory", "list")
    assert memory["text"].startswith("`python3 -B check.py` failed with `FAIL: 7 is not 13`.")


def test_status_warns_of_fresh_starts_until_there_is_a_task(repo):
    prompts = ["Work on the invoice export", "Add a login page", "continue the invoice export"]
    for number, prompt in enumerate([*prompts, "The invoice export needs finishing"]):
        assert repo.json("status")["warnings"] == []
        learn(session(repo, f"run-{number}", prompt).shell("ls"))
    (warning,) = repo.json("status")["warnings"]
    assert warning.startswith('3 sessions started afresh on "The invoice export')
    repo.task("Finish the invoice export")
    assert repo.json("status")["warnings"] == []


def test_status_warns_of_long_work_that_has_no_goal(repo):
    task = repo.task("Port the shop")
    episode = {"kind": "episode", "id": "ep-3f9k2x7q4mz", "etag": "", "task": task, "traces": 40}
    episode |= {"created": times.later(times.now(), -3 * 3600), "last_active": times.now()}
    repo.api.import_records("jsonl", json.dumps(episode).encode())
    (warning,) = repo.json("status")["warnings"]
    assert warning.startswith(f"{task} has taken 40 steps and 3.0 hours with no goal")
    repo.run("task", "done", task)
    assert repo.json("status")["warnings"] == []


def test_status_warns_of_memories_that_are_never_used(repo):
    load(
        repo, *({"text": f"Old fact w{n}x", "created": "2025-01-01"} for n in range(20)), "New fact"
    )
    assert "20 of 21 memories have never been shown" in repo.run("status").stdout
    repo.run("context", "w7x")
    assert repo.json("status")["warnings"] == [] and repo.json("stats")["memory"]["unused"] == 19
