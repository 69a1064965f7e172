import json
import os
import subprocess
from pathlib import Path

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
    """Also if it is only waiting to be reaped, as it may for good in a container."""
    try:
        os.kill(pid, 0)
        return Path("/proc/self").exists() and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True
