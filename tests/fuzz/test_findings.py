"""What the fuzzer has found, as people would meet it."""

from tests.events import deliver, view

DEEP = "[" * 900 + "]" * 900


def test_a_deeply_nested_result_is_still_captured(repo):
    event = {"conversation_id": "s", "hook_event_name": "postToolUse", "tool_name": "Fetch"}
    for number, output in enumerate((DEEP, "[" * 1100, f'{{"a": {DEEP}}}')):
        deliver(repo, "cursor", event | {"tool_use_id": f"c{number}", "tool_output": output})
    assert view(repo, "tool_calls", "tool") == [("Fetch",)] * 3
