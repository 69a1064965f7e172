"""Copilot CLI's last hook of a turn has no answer, and its transcript may lag behind."""

import json

import pytest

from tests.events import deliver


@pytest.mark.parametrize(("written_at", "taken"), [("09:00:01", ""), ("09:00:03", "Done.")])
def test_only_an_answer_from_after_the_prompt_is_taken(repo, world, monkeypatch, written_at, taken):
    monkeypatch.setattr("gitmem.capture.agents.copilot_cli._WRITTEN_WITHIN", 0)
    line = {"type": "assistant.message", "timestamp": f"2026-03-01T{written_at}.000Z"}
    transcript = world.here.write("events.jsonl", json.dumps(line | {"data": {"content": "Done."}}))
    for at, event in (
        ("09:00:02", {"hook_event_name": "UserPromptSubmit", "prompt": "Try again."}),
        ("09:00:04", {"hook_event_name": "Stop", "transcript_path": str(transcript)}),
    ):
        known = {"session_id": "one", "cwd": str(repo.path), "timestamp": f"2026-03-01T{at}.000Z"}
        deliver(repo, "copilot-cli", known | event)
    answers = [each["text"] for each in repo.json("trace", "list") if each["kind"] == "response"]
    assert "".join(answers) == taken
