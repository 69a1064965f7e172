"""The real clients, set up once for all repositories: by a plugin, or by `init --user`."""

import re
import shutil

import pytest

from tests.clients.drivers import CLIENTS, WANTED, turns
from tests.clients.model import Model
from tests.events import view
from tests.installers.test_team_hooks import move_to_team
from tests.plugins import manifests
from tests.support import ROOT

FACT, SOUL = "Invoices are numbered by the ledger service.", "Prefer small commits."
WITH_PLUGIN = [name for name in ("claude-code", "gemini-cli") if name in WANTED]


@pytest.fixture
def start(world):
    """Return a function that gives a client for a repository, with its user's own settings."""
    clients, model = [], Model()

    def start(name, repo):
        model.requests.clear()
        clients.append(CLIENTS[name](repo, model))
        clients[-1].command("", False)
        return clients[-1]

    yield start
    model.close()
    for client in clients:
        if (client.repo.path / ".git/gitmem").exists():
            client.repo.run("daemon", "stop")


@pytest.fixture
def shop(world):
    repo = world.repo("shop")
    repo.run("remember", FACT)
    repo.run("curated", "add", "soul", SOUL)
    return repo


def install_plugin(world, client):
    """Install it by the client's own command, from a repository that has only what it needs."""
    source = world.empty("source")
    for name in (*manifests(), "hooks/plugin/server.sh"):
        source.write(name, (ROOT / name).read_bytes())
    source.commit()
    if client.name == "claude-code":
        client.manage("plugin", "validate", "--strict", source.path / "hooks/plugin")
        client.manage("plugin", "marketplace", "add", source.path)
        client.manage("plugin", "install", "gitmem@gitmem")
    else:
        client.manage("extensions", "install", "--consent", source.path)


def assert_works_once(client, mcp=None):
    """A session is captured, gets its context and reaches the server, and each only once."""
    repo, look = client.repo, client.shell("ls")
    remember = (mcp or client.mcp)("remember", text="Prices are in cents")
    client.ask("How are invoices numbered?", look, look, remember, "By the ledger.")
    assert view(repo, "prompts", "text") == [("How are invoices numbered?",)]
    assert view(repo, "commands", "command", "exit_code") == [("ls", 0)] * 2
    assert [turns(client)[-1].count(text) for text in (FACT, SOUL)] == [1, 1]
    assert len({*re.findall(r"[\w-]*task_create", turns(client)[-1])} - {"task_create"}) <= 1
    assert repo.json("memory", "list")[0]["created_by"] == f"agent:{client.name}"
    assert [session["agent"] for session in repo.json("session", "list")] == [client.name]
    assert client.name in repo.json("capture")["agents"] and repo.json("status")["warnings"] == []


def assert_is_idle(client):
    """Nothing is written, offered or said, also of an event that no pipe would hold unread."""
    before = {*client.repo.path.rglob("*")}
    result = client.ask(
        "Write it.", client.create("big.txt", ("word " * 20 + "\n") * 700), "Written."
    )
    new = {path.name for path in {*client.repo.path.rglob("*")} - before}
    assert "big.txt" in new and not any("gitmem" in name for name in new)
    assert "task_create" not in turns(client)[-1]
    said = (result.stdout + result.stderr).replace("word ", "").lower()
    assert not [word for word in ("mcp", "gitmem", "fail", "error") if word in said], said[-2000:]


def plugins_tool(tool, **arguments):
    return f"mcp__plugin_gitmem_gitmem__{tool}", arguments


@pytest.mark.parametrize("name", WITH_PLUGIN)
def test_the_plugin_works_where_gitmem_is_started_and_is_idle_elsewhere(world, shop, start, name):
    client = start(name, shop)
    install_plugin(world, client)
    if name == "claude-code":
        client.allowed = "Bash,mcp__plugin_gitmem_gitmem"
    assert_works_once(client, plugins_tool if name == "claude-code" else None)
    assert shop.git("status", "--porcelain") == ""
    assert_is_idle(start(name, world.repo("other", init=False)))

    shop.run("daemon", "stop")
    shutil.rmtree(shop.state / "bin")  # and the clients' PATH has no gitmem
    assert_is_idle(start(name, shop))
    client.manage("plugin" if name == "claude-code" else "extensions", "uninstall", "gitmem")
    assert shop.json("capture")["agents"] == []


@pytest.mark.parametrize("name", WANTED)
def test_user_level_entries_work_likewise(world, shop, start, name):
    client = start(name, shop)
    world.here.run("init", "--agent", name, "--user")
    assert_works_once(client)
    assert_is_idle(start(name, world.repo("other", init=False)))


@pytest.mark.parametrize("name", WANTED)
def test_with_every_copy_of_the_hooks_each_event_is_taken_once(world, shop, start, name):
    client = start(name, shop)
    shop.run("init", "--agent", name, "--agent", "claude-code")
    move_to_team(shop, keep=True)
    world.here.run("init", "--agent", name, "--user")
    if name in WITH_PLUGIN:
        install_plugin(world, client)
    assert_works_once(client)
    copies = {line.split(" ", 3)[3] for line in shop.read(".git/gitmem/deliveries").split("\n")[1:]}
    assert {name, f"{name} user"} <= copies


@pytest.mark.parametrize("name", [n for n in ("claude-code", "copilot-cli") if n in WANTED])
def test_the_teams_hooks_for_claude_code_are_enough(shop, start, name):
    shop.run("init", "--agent", "claude-code")
    move_to_team(shop)
    client = start(name, shop)
    client.ask("How are invoices numbered?", client.mcp("remember", text="In cents"), "So.")
    assert [turns(client)[-1].count(text) for text in (FACT, SOUL)] == [1, 1]
    assert [session["agent"] for session in shop.json("session", "list")] == [name]
    assert shop.json("memory", "list")[0]["created_by"] == f"agent:{name}"
