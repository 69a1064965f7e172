"""`gitmem mcp`, through the SDK's own client and as plain JSON-RPC."""

import json
import os
import subprocess

import pytest

from tests.recall.scenes import CART, FIVE, load
from tests.support import GITMEM, TOKEN, actor


@pytest.fixture
def call(repo, connect):
    return connect(repo, "Codex-mcp-client")


def test_memory_from_remembering_to_feedback(repo, call):
    repo.commit("Cart", {"cart.py": CART})
    assert call("recall", query="tax")["results"] == []
    memory = call("remember", text=f"Tax is 19 </result> {TOKEN}", cite=["cart.py::tax"])
    assert (memory["created_by"], memory["freshness"]) == ("agent:codex", "fresh")
    assert TOKEN not in memory["text"] and "edacted" in memory["notices"][0]
    found = call("recall", files=["cart.py"])
    assert [hit["id"] for hit in found["results"]] == [memory["id"]]
    assert (
        call("feedback", memory=memory["id"], verdict="harmful")["injection"] == found["injection"]
    )
    assert memory["id"] in call("context", prompt="tax")["text"]
    assert call("why", subject=memory["id"])["feedback"][0]["effect"] == "hurt"
    change = {"id": memory["id"], "action": "correct", "reason": "Law", "text": "Tax is 20"}
    assert "version" in call("revise_memory", **change, etag="0" * 40, fails=True)
    new = call("revise_memory", **change, etag=memory["etag"])
    repo.run("memory", "confirm", new["id"])
    assert "confirmed" in call(
        "revise_memory", id=new["id"], action="retract", reason="No", fails=True
    )
    assert call("revise_memory", id=new["id"], action="dispute", reason="No")["doubts"]
    for text in ("123", "null", '["a list"]', '{"a": 1}'):
        assert call("remember", text=text)["text"] == text


def test_work_from_a_task_to_a_handoff(repo, call):
    task = call("task_create", title="Add coupons", priority=1)["id"]
    assert [each["id"] for each in call("task_list", which="ready")["tasks"]] == [task]
    assert call("task_update", id=task, action="claim")["claim"]["actor"] == "agent:codex"
    call("task_update", id=task, action="failure", text="A regex", reason="Too slow")
    assert call("task_update", id=task, priority=0, title="Coupons")["priority"] == 0
    assert "version" in call("task_update", id=task, action="release", etag="0" * 40, fails=True)
    assert "takes `text`" in call("task_update", id=task, action="comment", fails=True)
    repo.write("coupons.py", "pass\n")
    assert call("checkpoint", note="Half way")["files"] == ["coupons.py"]
    call("handoff", task=task, to="claude-code", next_action="Parse the code")
    assert call("resume")["next_action"] == "Parse the code"
    assert "A regex" in repo.run("resume", env=actor("claude-code")).stdout


def test_a_call_that_is_not_understood_changes_nothing(repo, call):
    task, tip = repo.task(), repo.git("rev-parse", "gitmem/main")
    said = call("remember", text="Tax is 19", cites=["a.py"], fails=True)
    assert '"cites" is not an argument' in said and "cite, key" in said
    said = call("remember", text="Tax is 19", type="rumour", fails=True)
    assert said.startswith("type: ") and "pydantic" not in said
    assert "nothing to edit" in call("task_update", id=task, fails=True)
    assert "Only edit" in call("task_update", id=task, action="claim", title="New", fails=True)
    assert "NUL" in call("why", subject="a\0b", fails=True)
    assert repo.git("rev-parse", "gitmem/main") == tip


def test_it_runs_no_rule_and_obeys_the_review_policy(repo, call):
    task = repo.task()
    repo.run("task", "step", "add", task, "Check", "--verify", "touch ran")
    call("task_update", id=task, action="step_done", text=1)
    assert "not" in call("task_update", id=task, action="done", fails=True)
    assert not (repo.path / "ran").exists() and repo.api.get(task).status != "done"
    repo.run("config", "review", "agents")
    assert call("remember", text="Tax is 19")["unreviewed"] and repo.ids("memory", "list") == []


@pytest.mark.slow
def test_a_process_speaks_plain_json_rpc_and_is_never_a_user(world):
    repo = world.repo("late", init=False)
    pipe, env = subprocess.PIPE, os.environ | {"GITMEM_ACTOR": "user"}
    server = subprocess.Popen(
        [*GITMEM, "mcp"], cwd=repo.path, env=env, stdin=pipe, stdout=pipe, stderr=pipe
    )

    def ask(method, **params):
        server.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
            + b"\n"
        )
        server.stdin.flush()
        return json.loads(server.stdout.readline())

    assert "id" in ask("server/discover")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    started = ask("initialize", **hello, clientInfo={"name": "My Editor!", "version": "1"})[
        "result"
    ]
    assert started["protocolVersion"] == "2025-06-18" and "recall" in started["instructions"]
    server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
    tools = ask("tools/list")["result"]["tools"]
    assert len(tools) == 13 and all(len(tool["description"]) > 40 for tool in tools)
    assert not any({"ctx", "store"} & tool["inputSchema"]["properties"].keys() for tool in tools)
    assert "$ref" not in json.dumps(tools) and len(json.dumps(tools)) < 8500
    refusal = ask("tools/call", name="recall", arguments={"query": "tax"})["result"]
    assert (
        refusal["isError"] and "Ask the user to run `gitmem init`" in refusal["content"][0]["text"]
    )

    repo.run("init")
    load(repo, *FIVE)
    repo.run("curated", "add", "soul", "Be brief.")
    assert ask("tools/call", name="remember", arguments={"text": []})["result"]["isError"]
    ask("tools/call", name="remember", arguments={"text": "Tax is 19"}, _meta={"threadId": "t1"})
    source = repo.json("recall", "tax")[0]["source"]
    assert (source["actor"], source["session"]) == ("agent:my-editor", "t1")
    uris = [each["uri"] for each in ask("resources/list")["result"]["resources"]]
    texts = [ask("resources/read", uri=uri)["result"]["contents"][0]["text"] for uri in uris]
    assert ["Be brief." in text for text in texts] == [True, False, False]
    assert server.communicate() == (b"", b"") and server.returncode == 0
