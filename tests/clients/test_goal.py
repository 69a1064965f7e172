"""One real client starts a goal, and another finishes it in another clone."""

import json
import shlex
import subprocess

import pytest

from tests.clients.drivers import WANTED, ClaudeCode, Codex, CopilotCli
from tests.clients.model import Model
from tests.daemon.conftest import is_gone
from tests.goals.scripted import results
from tests.support import GITMEM, eventually

PLAN = """\
1. Add the price list
   verify: grep -q cents prices.txt
2. Add the discount
   verify: grep -q 'half up' discount.txt && grep -q tested discount.txt
3. Write the notes
   file: NOTES.md
"""


@pytest.fixture
def model(pair):
    made = Model()
    yield made
    made.close()
    for clone in pair:
        clone.run("daemon", "stop")


def start(client, program, goal, *steps):
    """Through the client's preset, with the options by which the tests drive it."""
    path, _, *options = client.command("", False)
    (client.home / "bin" / program).symlink_to(path)
    client.model.steps[:] = steps
    preset = f"{client.name} {shlex.join(filter(None, options))}"
    return subprocess.Popen(
        [*GITMEM, "goal", "run", goal, "--agent", preset],
        cwd=client.repo.path,
        env=client.env,
        stdin=subprocess.DEVNULL,
    )


@pytest.mark.skipif("copilot-cli" not in WANTED, reason="needs copilot-cli")
def test_copilot_cli_runs_a_step_with_its_presets_own_permissions(pair, model):
    repo, _ = pair
    repo.run("init", "--agent", "copilot-cli")
    plan = "1. Write the notes\n   file: NOTES.md\n"
    goal = repo.json("goal", "create", "Add notes", "--plan", "-", stdin=plan)["id"]
    copilot = CopilotCli(repo, model)
    (copilot.home / "bin/copilot").symlink_to(copilot.command("", False)[0])
    model.steps[:] = [
        copilot.create("NOTES.md", "Cents.\n"),
        "DECISION: Use cents because floats err",
    ]
    command = [*GITMEM, "goal", "run", goal, "--agent", "copilot-cli", "--no-reflect"]
    subprocess.run(command, cwd=repo.path, env=copilot.env, input="", check=True, timeout=240)
    assert results(repo.json("goal", "show", goal)) == ["passed"]
    assert (
        "Write the notes" in model.requests[0]
        and "Use cents" in repo.run("show", goal).stdout + repo.run("resume").stdout
    )
    assert [session["agent"] for session in repo.json("session", "list")] == ["copilot-cli"]


@pytest.mark.skipif(not {"claude-code", "codex"} <= {*WANTED}, reason="needs claude-code and codex")
def test_claude_code_starts_a_goal_and_codex_finishes_it_elsewhere(pair, model, world):
    a, b = pair
    a.run("init", "--agent", "claude-code", "--agent", "codex")
    a.commit("Add the hooks")
    a.git("push", "-q")
    b.git("pull", "-q")
    b.run("init", "--agent", "codex")
    a.commit("Not pushed", {"draft.txt": ""})
    goal = a.json("goal", "create", "Add discounts", "--plan", "-", stdin=PLAN)["id"]
    claude, pid = ClaudeCode(a, model), world.root / "pid"
    with start(
        claude,
        "claude",
        goal,
        claude.create("prices.txt", "Prices are in cents.\n"),
        "Added the price list.",
        claude.create("discount.txt", "Round with floats.\n"),
        "DEAD END: Rounding with floats because they lose cents",
        claude.shell(f"echo 'Round half up.' > discount.txt; echo $$ > {pid}; exec sleep 600"),
    ) as runner:
        eventually(lambda: runner.poll() is not None or (pid.exists() and pid.read_text()))
        runner.kill()
    assert "[dead end] Rounding with floats" in model.requests[-1]
    eventually(lambda: is_gone(int(pid.read_text())))
    assert "was killed" in a.run("sync").stderr

    b.run("sync")
    b.run("goal", "approve", goal)
    codex, seen = Codex(b, model), len(model.requests)
    lesson = {"summary": "Use integers.", "memories": ["Discounts round half up"]}
    with start(
        codex,
        "codex",
        goal,
        codex.shell("echo tested >> discount.txt"),
        "Finished the discount.",
        codex.create("NOTES.md", "Discounts round half up.\n"),
        "Wrote the notes.",
        f"```json\n{json.dumps(lesson)}\n```",
    ) as runner:
        assert (runner.wait(240), model.steps) == (0, [])

    assert "[dead end] Rounding with floats (they lose cents)" in model.requests[seen]
    assert b.read("discount.txt") == "Round half up.\ntested\n"
    assert b.git("log", "-1", "--format=%s") == "Not pushed"
    done = b.json("goal", "show", goal)
    assert done["status"] == b.api.get(done["task"]).status == "done"
    assert results(done) == ["passed", "failed", "interrupted", "passed", "passed"]
    assert [each["agent"] for each in done["attempts"]] == ["claude-code"] * 3 + ["codex"] * 2
    assert b.json("review", "list")[0]["title"] == "Remember: Discounts round half up"
    authors = {
        episode["created_by"] for episode in b.json("episode", "list", "--task", done["task"])
    }
    assert authors == {"agent:claude-code", "agent:codex"}
