"""Rewind with the real clients, and their permissions with gitmem's pre-tool hook installed."""

import json

import pytest

from tests.clients.drivers import WANTED
from tests.history.test_rewind import WRECK, causes

WIPE = "rm notes.md"


@pytest.mark.parametrize("daemon", ["true", "false"])
@pytest.mark.parametrize("name", WANTED)
def test_an_agents_reset_and_clean_are_rewound(shop, name, daemon):
    repo, start = shop
    repo.run("config", "daemon.auto", daemon)
    client = start(name)
    repo.write("app.py", "Edited by hand.\n")
    repo.write("notes.md", "Mine.\n")
    client.ask(
        "Add the tax.",
        client.create("tax.py", "rate = 2\n"),
        client.shell("git add tax.py && git commit -m 'Add the tax'"),
        *client.edit("cart.py", "    return a - b", "    return a + b"),
        client.shell(WRECK),
        "I have tidied up.",
    )
    assert not repo.git("status", "--porcelain") and not (repo.path / "tax.py").exists()
    listed = [(point["before"], point["prompt"]) for point in repo.json("rewind")]
    assert listed == [
        (cause, "Add the tax.") for cause in ("the turn ended", "git reset", "the prompt")
    ]

    repo.run("rewind", "--last")
    assert repo.git("log", "-1", "--format=%s") == "Add the tax"
    status = repo.git("status", "--porcelain", ":!opencode.json")  # which OpenCode itself edits
    assert status == " M app.py\n M cart.py\n?? notes.md"
    assert (repo.read("app.py"), repo.read("notes.md")) == ("Edited by hand.\n", "Mine.\n")
    assert "a + b" in repo.read("cart.py")


@pytest.mark.parametrize("name", WANTED)
def test_a_command_that_is_not_allowed_stays_refused(shop, name):
    """That an allowed one still runs is shown above."""
    repo, start = shop
    client = start(name)
    if name == "claude-code":
        client.allowed = "Read"
    elif name == "gemini-cli":
        client.allowed = ("run_shell_command(ls)",)
    elif name == "codex":
        rule = 'prefix_rule(pattern=["rm"], decision="forbidden")\n'
        client._configure(".codex/rules/default.rules", rule)
    elif name == "copilot-cli":
        client.permissions = ("--allow-tool", "write")
    else:
        denied = {"permission": {"bash": {"*": "allow", "rm *": "deny"}}}
        client.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(denied)
    repo.write("notes.md", "Mine.\n")
    client.ask("Tidy up.", client.shell(WIPE), "I may not.")
    assert causes(repo) == ["rm"]  # so the hook did run
    assert repo.read("notes.md") == "Mine.\n"
