import json
import os
import subprocess

import pytest

from tests.support import GITMEM, Clone


@pytest.fixture(autouse=True)
def with_daemon(world, monkeypatch):
    monkeypatch.delenv("GITMEM_DAEMON")
    yield
    for socket in world.root.rglob("gitmem/daemon/socket"):
        Clone(socket.parents[2]).run("daemon", "stop")


def program(repo, *args, env=None, code=0):
    """The real program, which is what reaches for the daemon."""
    options = {"cwd": repo.path, "env": os.environ | (env or {}), "stdin": subprocess.DEVNULL}
    result = subprocess.run([*GITMEM, *args], capture_output=True, text=True, timeout=60, **options)
    assert code in (None, result.returncode), result.stderr
    return result


def status(repo, **options):
    return json.loads(program(repo, "daemon", "status", "--json", **options).stdout)


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")
