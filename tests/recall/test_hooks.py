"""When an agent's hooks bring context, and in which form."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.events import deliver, view
from tests.recall.scenes import CART, FIVE, Listener, context_in, load, remember
from tests.support import actor

WARNING = "Totals must round half up."


@pytest.fixture
def shop(repo):
    repo.commit("Cart", {"src/cart.py": CART})
    repo.run("curated", "add", "soul", "Be brief.")
    remember(repo, WARNING, "--type", "warning", "--cite", "src/cart.py::total")
    load(repo, *FIVE)
    return repo


def test_a_memory_is_shown_once_until_the_context_is_lost(shop):
    run, ask = Listener(shop), "Is the payment webhook idempotent?"
    assert "Be brief" in run.start().heard
    assert FIVE[3] in run.prompt(ask).heard and "Be brief" not in run.heard
    assert run.prompt(ask).heard == ""
    assert (
        shop.json("context", "--log")[0]["candidates"][0]["rejected"] == "already shown in this run"
    )
    assert "Be brief" in run.start("resume").heard and run.prompt(ask).heard == ""
    assert FIVE[3] in Listener(shop, "run-2").prompt(ask).heard
    assert run.send("PreCompact", trigger="auto").heard == ""
    assert "Be brief" in run.start("compact").heard and FIVE[3] in run.prompt(ask).heard


def test_a_cited_file_brings_its_warning_first(shop):
    for n in range(6):
        remember(shop, f"Cart detail {n}", "--cite", "src/cart.py")
    run = Listener(shop).prompt("Look around")
    assert run.read("app.py").heard == run.shell("ls src").heard == ""
    assert run.read("src/cart.py").heard.index(WARNING) < run.heard.index("Cart detail")
    assert "2 more omitted" in run.heard and run.read("src/cart.py").heard == ""
    remember(shop, "A later warning", "--cite", "src/cart.py:5", "--type", "warning", "--global")
    assert "A later warning" in run.shell("sed -n 1,9p ./src/cart.py").heard
    call = run._call("Read", {"file_path": "src/cart.py"})
    assert WARNING in run.send("PostToolUse", **call, agent_id="sub", tool_response="").heard


def test_a_known_error_brings_its_fix(shop):
    remember(
        shop, "`ECONNREFUSED 127.0.0.1:6379` means Redis is down: `make up`.", "--type", "bugfix"
    )
    run = Listener(shop).prompt("Go")
    assert run.shell("make", 2, "error: expected `;` at the end").heard == ""
    assert run.shell("grep -r x", 0, "connect ECONNREFUSED 127.0.0.1:6379").heard == ""
    output = "error: 3 suites failed\n  cause: connect ECONNREFUSED 127.0.0.1:6379\n"
    assert "Redis is down" in run.shell("npm test", 1, output).heard


def test_calls_side_by_side_bring_one_packet(shop):
    runs = [Listener(shop, process=True) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        heard = [run.heard for run in pool.map(lambda run: run.read("src/cart.py"), runs)]
    assert sorted(WARNING in text for text in heard) == [False, False, True]


def test_a_call_with_nothing_to_bring_opens_no_store(shop):
    event = Listener(shop).prompt("Look").read("src/cart.py").sent[-1]
    code = (
        "import sys; from gitmem.cli.launch import hook;"
        "print(hook('claude-code', sys.stdin.buffer.read(), '.'), 'sqlite3' in sys.modules)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code], input=json.dumps(event), cwd=shop.path, text=True
    )
    assert output == " False\n"


def test_each_agent_is_answered_in_its_own_form(shop):
    def send(agent, name, **fields):
        event = {"session_id": agent, "cwd": str(shop.path), "hook_event_name": name} | fields
        return deliver(shop, agent, event)

    reply = json.loads(send("codex", "SessionStart", source="startup"))
    assert reply["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
    assert reply.keys() == {"hookSpecificOutput"} and send("codex", "Stop") == ""
    assert send("gemini-cli", "SessionStart", source="startup") == ""
    heard = context_in(send("gemini-cli", "BeforeAgent", prompt="webhook"))
    assert "Be brief" in heard and FIVE[3] in heard

    assert json.loads(send("cursor", "sessionStart")).keys() == {"additional_context"}
    reply = json.loads(send("cursor", "beforeSubmitPrompt", prompt="webhook"))
    assert reply["continue"] and FIVE[3] in reply["additional_context"]
    assert send("cursor", "preCompact") == ""
    assert "Be brief" in context_in(
        send("cursor", "postToolUse", tool_name="Grep", tool_use_id="1")
    )
    shop.run("init", "--agent", "cursor")
    assert send("claude-code", "sessionStart", conversation_id="c") == ""  # its own hook answers


def test_settings_pause_capture_and_context_apart(shop):
    shop.run("capture", "pause")
    assert FIVE[3] in Listener(shop).prompt("webhook").heard and view(shop, "prompts") == []
    shop.run("capture", "resume")
    shop.run("config", "context.auto", "off")
    assert Listener(shop, "run-2").prompt("webhook").heard == "" and view(shop, "prompts", "text")


def test_an_agents_own_proposal_reaches_only_it(shop):
    shop.run("config", "review", "agents")
    Listener(shop).read("app.py")
    remember(shop, "Codex's hunch", "--cite", "app.py", env=actor("codex"))
    assert Listener(shop).read("app.py").heard == ""
    remember(shop, "Claude's hunch", "--cite", "app.py", env=actor("claude-code"))
    heard = Listener(shop).read("app.py").heard
    assert "UNREVIEWED] Claude's hunch" in heard and "Codex" not in heard


@pytest.mark.slow
def test_a_broken_or_busy_store_holds_no_prompt_up(shop):
    run = Listener(shop, process=True)
    shop.by_hand({"notes.txt": "The index must now catch up."})
    with sqlite3.connect(shop.state / "index/records.db", isolation_level=None) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert run.prompt("webhook").heard == ""
        db.execute("ROLLBACK")
    assert FIVE[3] in run.prompt("webhook").heard
    shop.by_hand({"gitmem.yaml": "format: 99\nstore_id: x\n"})
    assert run.prompt("cents").heard == ""
    log = (shop.state / "hooks.log").read_text()
    assert "took too long" in log and "format" in log


def test_a_warning_follows_its_file_through_a_rename_and_a_cd(shop):
    assert WARNING in Listener(shop).shell("cd src && cat cart.py").heard
    assert WARNING in Listener(shop, "run-2").shell(f"cat {shop.path}/src/cart.py").heard
    shop.git("mv", "src/cart.py", "src/basket.py")
    shop.commit("Rename it")
    assert WARNING in shop.run("context", "--file", "src/basket.py").stdout
    assert WARNING in Listener(shop, "run-3").read("src/basket.py").heard
