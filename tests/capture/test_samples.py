"""Events and transcripts that the real clients produced."""

import json

import pytest

from tests.events import deliver, ledger, view
from tests.support import ROOT

SAMPLES = ROOT.parent / "shared/agents/samples"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason=f"{SAMPLES} is absent")

CHECK = "python3 -B check.py"
FIX = [(CHECK, 3), (CHECK, 0)]
WITH_SUBAGENT = ["transcript.jsonl", "transcript-subagent.jsonl"]
RUNS = [
    ("claude-code", "hooks.jsonl", WITH_SUBAGENT, [*FIX, ("ls", 0)]),
    ("codex", "hooks.jsonl", WITH_SUBAGENT, [*FIX, ("ls", 0), ("ls", 0)]),
    ("codex", "hooks-direct-tools.jsonl", ["transcript-direct-tools.jsonl"], FIX),
    ("gemini-cli", "hooks.jsonl", WITH_SUBAGENT, [*FIX, ("ls", 0)]),
    ("opencode", "plugin-calls.jsonl", ["export.json"], [*FIX, ("ls", 0), ("ls", 0)]),
]


def play(repo, agent, name, transcripts=()):
    for line in (SAMPLES / agent / name).read_text().splitlines():
        event = json.loads(line)
        if agent == "codex":  # its exit codes are only there
            event["transcript_path"] = str(SAMPLES / agent / transcripts["agent_id" in event])
        deliver(repo, agent, event)


def assert_is_the_fix(repo, files):
    assert view(repo, "prompts", "text")[0] == ("Fix the cart total so the check passes.",)
    assert {path for (path,) in view(repo, "file_changes", "path")} == files
    (episode,) = repo.json("episode", "list")
    assert (episode["outcome"], set(episode["files"])) == ("succeeded", files)
    assert b"CTX_S" not in ledger(repo) and b"CTX_B" not in ledger(repo)


@pytest.mark.parametrize(("agent", "events", "transcripts", "commands"), RUNS)
def test_hooks_give_the_views_and_neither_a_replay_nor_an_import_adds_anything(
    repo, agent, events, transcripts, commands
):
    play(repo, agent, events, transcripts)
    assert view(repo, "commands", "command", "exit_code") == commands
    assert_is_the_fix(repo, {"cart.py", "NOTES.md"})
    assert len(view(repo, "file_changes")) == 2
    stored, tip = ledger(repo), repo.tip()
    play(repo, agent, events, transcripts)
    for name in transcripts:
        assert repo.json("import", agent, SAMPLES / agent / name)["imported"] == 0
    assert (ledger(repo), repo.tip()) == (stored, tip)
    assert not (repo.state / "hooks.log").exists()


@pytest.mark.parametrize(
    ("agent", "names", "files"),
    [
        *((agent, names, {"cart.py", "NOTES.md"}) for agent, _, names, _ in RUNS),
        ("codex", ["transcript-0.128.jsonl"], {"cart.py"}),
    ],
)
def test_a_transcript_alone_gives_them_too(repo, agent, names, files):
    for name in names:
        repo.run("import", agent, SAMPLES / agent / name)
    assert view(repo, "commands", "command", "exit_code")[:2] == FIX
    assert_is_the_fix(repo, files)
    by_subagents = [command for command, by in view(repo, "commands", "command", "subagent") if by]
    assert by_subagents == ["ls"] * (len(names) - 1)
    assert len(repo.json("session", "list")) == 1 and repo.json("checkpoint", "list") == []


def test_a_background_subagents_notice_is_no_prompt(repo):
    play(repo, "claude-code", "hooks-background-subagent.jsonl")
    assert len(view(repo, "prompts")) == 1
