"""The real clients, through the hooks that `gitmem init --agent` installs."""

import shlex
import shutil
import sys

import pytest

from tests.clients.drivers import CLIENTS, WANTED
from tests.clients.model import Model
from tests.events import view
from tests.support import GITMEM, TOKEN, eventually, script

CHECK = """\
grep -q 'a + b' cart.py && echo ok && exit 0
echo 'FAIL: wrong total'
exit 3"""


@pytest.fixture(params=WANTED)
def client(request, world):
    repo = world.repo("shop", init=False)
    script(repo.path / "check.sh", CHECK)
    repo.commit("Add the cart", {"cart.py": "def total(a, b):\n    return a - b\n", "src/x": ""})
    repo.run("init", "--agent", request.param)
    repo.commit("Add the hooks")
    model = Model()
    yield CLIENTS[request.param](repo, model)
    model.close()
    repo.run("daemon", "stop")


def only(*names):
    return pytest.mark.parametrize("client", [n for n in names if n in WANTED], indirect=True)


def test_a_fix_gives_the_views_an_episode_and_a_checkpoint(client):
    repo, check = client.repo, client.shell("./check.sh")
    task = repo.task("Make totals right")
    claim = shlex.join([*GITMEM, "task", "claim", task])
    delegation = client.delegate("ls src")
    client.ask(
        "Fix the cart total so the check passes.",
        client.shell(claim),
        check,
        check,
        *client.edit("cart.py", "    return a - b", "    return a + b"),
        client.create("NOTES.md", "Totals add.\n"),
        check,
        client.shell(f"echo {TOKEN}"),
        *delegation,
        "Fixed the total.",
    )
    # The daemon, which the first hook started, records the turn with no command of ours.
    eventually(lambda: "episodes/" in repo.git("ls-tree", "-r", "gitmem/main"))

    assert view(repo, "prompts", "text") == [("Fix the cart total so the check passes.",)]
    assert view(repo, "commands", "command", "exit_code") == [
        (claim, 0),
        ("./check.sh", 3),
        ("./check.sh", 3),
        ("./check.sh", 0),
        ("echo [REDACTED:github-token]", 0),
        *[("ls src", 0)] * len(delegation),
    ]
    by_subagent = [command for command, by in view(repo, "commands", "command", "subagent") if by]
    assert by_subagent == ["ls src"] * len(delegation)
    assert sorted(view(repo, "file_changes", "path", "action")) == [
        ("NOTES.md", "add"),
        ("cart.py", "modify"),
    ]
    assert {status for (status,) in view(repo, "tool_calls", "status")} == {"ok", "error"}
    assert repo.json("trace", "list")[-1]["text"] == "Fixed the total."

    (episode,) = repo.json("episode", "list")
    assert (episode["outcome"], episode["files"]) == ("succeeded", ["NOTES.md", "cart.py"])
    assert (episode["task"], episode["task_reason"][:5]) == (task, "claim")
    assert [(run["exit_code"], run["error"]) for run in episode["evidence"]] == [
        (3, "FAIL: wrong total"),
        (0, ""),
    ]
    assert repo.json("show", task)["claim"]["actor"] == f"agent:{client.name}"
    (checkpoint,) = (c for c in repo.json("checkpoint", "list") if c["trigger"] == "turn")
    assert {"NOTES.md", "cart.py"} <= set(checkpoint["files"]) and checkpoint["task"] == task

    before = repo.json("trace", "list")
    report = repo.json("import", client.name)
    assert (report["imported"], len(report["sessions"])) == (0, 1)
    assert repo.json("trace", "list") == before
    assert [entry["op"] for entry in repo.json("log")].count("session.record") == 1
    assert {finding["level"] for finding in repo.json("doctor")} == {"ok"}
    assert TOKEN.encode() not in repo.every_object() + repo.every_state_file()


def test_a_resumed_run_adds_to_its_session_and_a_transcript_gives_the_same(client):
    repo = client.repo
    client.ask("Make the check pass.", client.shell("./check.sh"), client.shell("ls"), "Stuck.")
    fix = client.shell("sed 's/a - b/a + b/' cart.py > new.py && mv new.py cart.py")
    client.ask("Try again.", fix, client.shell("./check.sh"), "Done.", resume=True)

    def summary():
        episodes = repo.json("episode", "list")
        return [(e["outcome"], bool(e["follows"])) for e in episodes], [
            (t["kind"], t["text"], t["command"], t["exit_code"]) for t in repo.json("trace", "list")
        ]

    captured = summary()
    assert captured[0] == [("succeeded", True), ("failed", False)]
    assert len(repo.json("session", "list")) == 1
    (checkpoint,) = (c for c in repo.json("checkpoint", "list") if c["trigger"] == "turn")
    assert "cart.py" in checkpoint["files"]

    repo.run("daemon", "stop")
    shutil.rmtree(repo.state / "ledger")
    repo.run("import", client.name)
    assert summary() == captured


def test_the_agent_works_on_when_gitmem_is_gone(client):
    launcher = client.repo.state / "bin/gitmem"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/nonexistent/python"))
    client.ask("List the files.", client.shell("ls"), "Listed.")
    assert client.repo.json("trace", "list") == []


@only("claude-code")
def test_claude_code_from_a_subfolder_with_a_compaction(client):
    repo = client.repo
    steps = (client.shell("grep nothing x"), client.create("src/new.py", "x = 1\n"), "Added.")
    client.ask("Add a module.", *steps, folder="src")
    client.ask("/compact", resume=True, folder="src")
    assert view(repo, "commands", "cwd", "exit_code", "status") == [("src", 1, "ok")]
    assert view(repo, "file_changes", "path") == [("src/new.py",)]
    triggers = [checkpoint["trigger"] for checkpoint in repo.json("checkpoint", "list")]
    assert triggers[:2] == ["compaction", "turn"]


@only("codex")
def test_codex_with_a_failed_patch_and_a_command_that_outlives_its_call(client):
    slow = ("exec_command", {"cmd": "sleep 1; ./check.sh", "yield_time_ms": 250})
    steps = (*client.edit("cart.py", "absent", "x"), slow, client.shell("sleep 2"), "Gave up.")
    client.ask("Fix the cart.", *steps)
    calls = view(client.repo, "tool_calls", "tool", "status")
    assert calls[0] == ("apply_patch", "error") and view(client.repo, "file_changes") == []
    assert ("sleep 1; ./check.sh", 3) in view(client.repo, "commands", "command", "exit_code")


@only("codex")
def test_codex_in_its_sandbox_is_captured_and_cannot_write_through_the_daemon(client):
    client.sandbox, repo = "workspace-write", client.repo
    repo.run("daemon", "start", env={"GITMEM_DAEMON": None})
    remember = shlex.join([*GITMEM, "remember", "From the sandbox"])
    client.ask("Note it.", *map(client.shell, ("true", "touch .git/x", remember)), "Could not.")
    codes = [code for (code,) in view(repo, "commands", "exit_code")]
    if codes[0]:
        pytest.skip("Codex's sandbox cannot start on this machine")
    assert codes == [0, 1, 1] and repo.json("memory", "list") == []


@only("copilot-cli")
def test_copilot_cli_with_a_model_that_patches_from_a_subfolder_and_a_compaction(client):
    client.protocol, repo = ("openai", "responses", "gpt-5.4"), client.repo
    patch = f"*** Begin Patch\n*** Add File: {repo.path}/src/new.py\n+x = 1\n*** End Patch\n"
    client.ask("Add a module.", ("apply_patch", patch), "Added.", folder="src")
    assert view(repo, "file_changes", "path", "action") == [("src/new.py", "add")]
    client.ask("/compact", resume=True, folder="src")
    assert [kind for (kind,) in view(repo, "", "kind")][-2:] == ["response", "compaction"]
    assert repo.json("import", client.name)["imported"] == 0


def test_a_memory_leads_back_to_the_prompt_and_the_failure(client):
    repo = client.repo
    remember = shlex.join([*GITMEM, "remember", "total subtracts", "--cite", "cart.py::total"])
    client.ask(
        "Why does the check fail?", client.shell("./check.sh"), client.shell(remember), "Noted."
    )
    (memory,) = repo.json("memory", "list")
    why = repo.json("why", memory["id"])
    assert memory["source"]["actor"].startswith("agent:") and memory["freshness"] == "fresh"
    assert [episode["id"] for episode in why["episodes"]] == repo.ids("episode", "list")
    assert [prompt["excerpt"] for prompt in why["prompts"]] == ["Why does the check fail?"]
    assert [item["command"] for item in why["evidence"]] == ["./check.sh"]
