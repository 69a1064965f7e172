"""A whole session of each agent, through its hooks and through its transcripts."""

import json

import pytest

from gitmem.capture.agents.copilot_cli import tool_call
from gitmem.records.trace import Trace
from gitmem.sessions.hunks import hunks_of
from tests.capture import agent_samples as samples
from tests.capture.agent_samples import CHECK, PROMPT
from tests.events import deliver, ledger, view, write_lines

FIX = [(CHECK, 3), (CHECK, 0)]
SESSIONS = [
    (samples.claude_code, [*FIX, ("ls", 0)]),
    (samples.codex, [*FIX, ("ls", 0), ("ls", 0)]),
    (samples.codex_with_direct_tools, FIX),
    (samples.copilot_cli, [*FIX, ("ls", 0)]),
    (samples.gemini_cli, [*FIX, ("ls", 0)]),
    (samples.opencode, [*FIX, ("ls", 0), ("ls", 0)]),
]


def write_transcripts(world, sample):
    folder = world.root / "transcripts"
    return {name: write_lines(folder / name, lines) for name, lines in sample.transcripts.items()}


def play(repo, sample, transcripts=None):
    for event in sample.events:
        if "transcript_path" in event and transcripts:  # some exit codes and answers are only there
            event = event | {"transcript_path": str(transcripts[event["transcript_path"]])}
        deliver(repo, sample.agent, event)


def assert_is_the_fix(repo, files):
    assert view(repo, "prompts", "text")[0] == (PROMPT,)
    assert {path for (path,) in view(repo, "file_changes", "path")} == files
    (episode,) = repo.json("episode", "list")
    assert (episode["outcome"], set(episode["files"])) == ("succeeded", files)
    assert b"CTX_S" not in ledger(repo) and b"CTX_B" not in ledger(repo)


@pytest.mark.parametrize(("make_sample", "commands"), SESSIONS)
def test_hooks_give_the_views_and_neither_a_replay_nor_an_import_adds_anything(
    world, repo, make_sample, commands
):
    sample = make_sample()
    transcripts = write_transcripts(world, sample)
    play(repo, sample, transcripts)
    assert view(repo, "commands", "command", "exit_code") == commands
    assert_is_the_fix(repo, {"cart.py", "NOTES.md"})
    assert len(view(repo, "file_changes")) == 2
    stored, tip = ledger(repo), repo.tip()
    play(repo, sample, transcripts)
    for file in transcripts.values():
        assert repo.json("import", sample.agent, file)["imported"] == 0
    assert (ledger(repo), repo.tip()) == (stored, tip)
    assert not (repo.state / "hooks.log").exists()


@pytest.mark.parametrize(
    ("make_sample", "files"),
    [
        *((make_sample, {"cart.py", "NOTES.md"}) for make_sample, _ in SESSIONS),
        (samples.codex_0_128, {"cart.py"}),
    ],
)
def test_a_transcript_alone_gives_them_too(world, repo, make_sample, files):
    sample = make_sample()
    for file in write_transcripts(world, sample).values():
        repo.run("import", sample.agent, file)
    assert view(repo, "commands", "command", "exit_code")[:2] == FIX
    assert_is_the_fix(repo, files)
    by_subagents = [command for command, by in view(repo, "commands", "command", "subagent") if by]
    has_subagent = len(sample.transcripts) > 1 or sample.agent == "copilot-cli"
    assert by_subagents == ["ls"] * has_subagent
    assert len(repo.json("session", "list")) == 1 and repo.json("checkpoint", "list") == []


def test_a_background_subagents_notice_is_no_prompt(repo):
    play(repo, samples.claude_code_with_a_background_subagent())
    assert len(view(repo, "prompts")) == 1


def test_copilot_cli_through_claude_codes_hooks_is_itself_and_gets_its_own_reply(world, repo):
    repo.run("curated", "add", "soul", "Prefer small commits.")
    sample = samples.copilot_cli()
    transcript = write_lines(world.root / "events.jsonl", sample.transcripts[samples.MAIN])
    named = {"transcript_path": str(transcript)}
    events = [event | named if "transcript_path" in event else event for event in sample.events]
    opening, *_ = [deliver(repo, "claude-code", event) for event in events]
    assert "Prefer small commits." in json.loads(opening)["additionalContext"]
    assert [session["agent"] for session in repo.json("session", "list")] == ["copilot-cli"]
    assert repo.json("trace", "list")[-1]["text"] == "The total adds up now."


def test_the_lines_of_copilot_clis_edits_can_be_read():
    edit = tool_call(Trace(), "Edit", {"path": "a", "old_str": "x", "new_str": "y"})
    made = tool_call(Trace(), "Write", {"path": "a", "file_text": "z"})
    hunks = [hunk for call in (edit, made) for hunk in hunks_of(call, "a")]
    assert [(hunk.removed, hunk.added) for hunk in hunks] == [(["x"], ["y"]), ([], ["z"])]


def test_an_older_copilot_cli_is_found_in_its_usual_place_with_its_tokens(world, repo):
    used = {"inputTokens": 900, "cacheReadTokens": 600, "outputTokens": 7}
    call = {"toolCallId": "c", "parentToolCallId": "p"}
    for name, folder in (("ours", repo.path), ("other", world.root)):
        rows = {
            "session.start": {"sessionId": name, "context": {"cwd": str(folder)}},
            "user.message": {"content": PROMPT},
            "tool.execution_start": call | {"toolName": "bash", "arguments": {"command": "make"}},
            "tool.execution_complete": call | {"result": {"content": "<exited with exit code 2>"}},
            "session.compaction_complete": {"success": True, "summaryContent": "It failed."},
            "assistant.message": {"content": "Stuck.", "outputTokens": 7},
            "session.shutdown": {"modelMetrics": {"m": {"usage": used}}},
        }
        file = world.root / f"home/.copilot/session-state/{name}/events.jsonl"
        write_lines(file, [{"type": kind, "data": data} for kind, data in rows.items()])
    assert len(repo.json("import", "copilot-cli")["sessions"]) == 1
    assert view(repo, "", "kind", "exit_code", "subagent") == [
        ("prompt", None, ""),
        ("tool", 2, "p"),
        ("compaction", None, ""),
        ("response", None, ""),
    ]
    tokens = repo.json("stats")["total"]["tokens"]
    assert tokens == {"input": 300, "cached": 600, "output": 7, "total": 907}
