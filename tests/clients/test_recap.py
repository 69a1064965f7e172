"""A real client is killed at 1 of 3 to-dos, and the next one's model is told where it was."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.clients.drivers import WANTED, turns
from tests.support import eventually

REQUEST = "Make the cart add its prices and round them."
TODOS = {"Mend the sign": "completed", "Round the sum": "in_progress", "Tell the shop": "pending"}
STATES = ["done", "in_progress", "pending"]
WITH_TODOS = [name for name in WANTED if name != "copilot-cli"]  # which keeps them in a database


def todo_calls(client):
    """Return the calls with which this client's agent writes the list."""
    if client.name == "claude-code":
        client.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
        created = [("TaskCreate", {"subject": text, "description": "Detail"}) for text in TODOS]
        numbered = enumerate(TODOS.values(), 1)
        return created + [("TaskUpdate", {"taskId": str(n), "status": s}) for n, s in numbered]
    tool, argument, key, more = {
        "codex": ("update_plan", "plan", "step", {}),
        "gemini-cli": ("write_todos", "todos", "description", {}),
        "opencode": ("todowrite", "todos", "content", {"priority": "high"}),
    }[client.name]
    return [(tool, {argument: [{key: t, "status": s} | more for t, s in TODOS.items()]})]


@contextmanager
def killed_afterwards(client, *steps):
    """Run the client until it has played the steps and is in a long command."""
    waiting = client.repo.path / "waiting"  # Claude Code lets no command write in .git
    wait = f"touch {waiting}; while [ -e {waiting} ]; do sleep 0.2; done"
    client.model.steps[:] = [*steps, client.shell(wait)]
    command = [str(word) for word in client.command(REQUEST, False)]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(
        command, cwd=client.repo.path, env=client.env, start_new_session=True, **quiet
    ) as process:
        try:
            eventually(waiting.exists)
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            waiting.unlink(missing_ok=True)


@pytest.mark.parametrize("name", WITH_TODOS)
def test_the_next_agent_hears_where_a_killed_one_was(shop, name):
    repo, start = shop
    first = start(name)
    mend = first.edit("cart.py", "    return a - b", "    return a + b")
    with killed_afterwards(first, *todo_calls(first), *mend):
        assert repo.json("resume")["recap"]["state"] == "running"
    second = start(WANTED[WANTED.index(name) - 1])
    second.ask("Carry on.", "I will.")
    for said in (
        f"Cut off in mid-turn: {name}",
        f"Asked: {REQUEST}",
        "[x] Mend the sign",
        "[in progress] Round the sum",
        "[ ] Tell the shop",
        "Uncommitted: cart.py",
    ):
        assert said in turns(second)[0]


@pytest.mark.parametrize("name", WITH_TODOS)
def test_the_list_is_read_from_a_transcript_too(shop, name):
    repo, start = shop
    client = start(name)
    client.env["GITMEM_CAPTURE"] = "0"
    client.ask(REQUEST, *todo_calls(client), "The sign is mended.")
    assert repo.json("resume")["recap"] is None
    repo.run("import", name, env={"XDG_DATA_HOME": str(client.home / ".local/share")})
    recap = repo.json("resume")["recap"]
    assert recap["request"] == REQUEST
    assert [(todo["text"], todo["state"]) for todo in recap["todos"]] == [
        *zip(TODOS, STATES, strict=True)
    ]
