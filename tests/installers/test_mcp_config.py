"""Registering the MCP server in agents' settings, and taking it out again."""

import json
import subprocess
import tomllib

import pytest

from gitmem.capture.agents import AGENTS, adapter

USERS = {
    "claude-code": '\ufeff{\r\n\t"mcpServers": {"db": {"command": "db"}}\r\n}',
    "codex": '# Mine\r\nmodel = "x"\r\n\r\n[mcp_servers.db]\r\ncommand = "db"',
    "gemini-cli": '{\n  // Mine\n  "mcpServers": {}\n}\n',
    "cursor": "{}\n",
    "copilot-cli": '{"mcpServers": {}}',
    "opencode": '{\n    "model": "x" /* mine */\n}\n',
}


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.slow
def test_a_users_file_gets_the_server_once_and_its_bytes_back(repo, agent):
    file = repo.write(adapter(agent).SETUP.mcp_file, USERS[agent])
    repo.run("init", "--agent", agent, "--no-mcp")
    assert b"gitmem mcp" not in file.read_bytes()
    first, second = (repo.json("init", "--agent", agent)["agents"][0] for _ in range(2))
    assert (first["changed"], second["changed"], first["mcp_file"]) == (True, False, str(file))
    assert file.read_bytes().count(b"gitmem mcp") == 1 and bytes(repo.path) not in file.read_bytes()
    repo.run("uninstall")
    assert file.read_bytes() == USERS[agent].encode()


@pytest.mark.slow
def test_the_command_finds_gitmem_with_none_on_the_path(repo):
    repo.run("init", "--agent", "cursor")
    server = json.loads(repo.read(".cursor/mcp.json"))["mcpServers"]["gitmem"]
    arguments = [each.replace("${workspaceFolder}", str(repo.path)) for each in server["args"]]
    ping = '{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command, env = [server["command"], *arguments], {"PATH": "/usr/bin:/bin:/usr/local/bin"}
    with subprocess.Popen(command, cwd="/", env=env, **pipes) as process:
        print(ping, file=process.stdin, end="", flush=True)
        assert json.loads(process.stdout.readline())["id"] == 7


def test_a_users_own_entry_and_an_unreadable_file_are_untouched(repo):
    own = repo.write(".mcp.json", '{"mcpServers": {"gitmem": {"command": "uvx"}}}')
    inline = repo.write(".codex/config.toml", "mcp_servers = {}\n")
    broken = repo.write("opencode.json", '{"mcp": ')
    before = [file.read_bytes() for file in (own, inline, broken)]
    error = repo.refused(
        "init", "--agent", "claude-code", "--agent", "codex", "--agent", "opencode"
    )
    assert "as an inline table" in error and "opencode.json cannot take" in error
    assert (repo.path / ".codex/hooks.json").exists()
    repo.run("uninstall")
    assert [file.read_bytes() for file in (own, inline, broken)] == before


def test_what_codex_adds_under_the_server_goes_with_it(repo):
    repo.run("init", "--agent", "codex")
    more = (
        '\n[mcp_servers.gitmem.tools.recall]\napproval_mode = "approve"\n\n# Mine\n[tui]\nx = 1\n'
    )
    repo.write(".codex/config.toml", repo.read(".codex/config.toml") + more)
    repo.run("uninstall", "--agent", "codex")
    text = repo.read(".codex/config.toml")
    assert tomllib.loads(text) == {"tui": {"x": 1}} and "# Mine" in text


def test_a_file_that_cannot_be_decoded_is_untouched_and_named(repo):
    data = "{}".encode("utf-16") + b"\n"
    (file := repo.path / ".mcp.json").write_bytes(data)
    assert ".mcp.json cannot take" in repo.refused("init", "--agent", "claude-code")
    assert file.read_bytes() == data
