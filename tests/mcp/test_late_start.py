"""A client that has moved on while the server was loading."""

import json
import subprocess

import pytest

from tests.installers.test_user_wide import HELLO
from tests.support import GITMEM

PROBE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.mark.slow
def test_the_handshake_behind_a_probe_is_served_and_the_client_goes_by_its_own_name(repo):
    hello = HELLO | {"clientInfo": {"name": "copilot-cli", "version": "1"}}
    call = {"name": "remember", "arguments": {"text": "Prices are in cents"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [*GITMEM, "mcp", "--agent", "claude-code"]  # as in the entry that the two share
    with subprocess.Popen(command, cwd=repo.path, **pipes) as server:

        def ask(*messages):
            lines = (json.dumps({"jsonrpc": "2.0"} | each) for each in messages)
            print(*lines, sep="\n", file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        probe = {"id": 0, "method": "server/discover", "params": {"_meta": PROBE}}
        answer = ask(probe, {"id": 1, "method": "initialize", "params": hello})
        assert (answer["id"], answer["result"]["serverInfo"]["name"]) == (1, "gitmem")
        ask(
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": call},
        )
    assert server.returncode == 0
    assert repo.json("memory", "list")[0]["created_by"] == "agent:copilot-cli"
