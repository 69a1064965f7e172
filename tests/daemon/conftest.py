import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import GITMEM, Clone

# What a system such as macOS gets, where a fork that goes on running Python may crash.
WITHOUT_FORKS = """
import os, sys
if "daemon_main" in " ".join(sys.orig_argv):
    import gitmem.system
    gitmem.system.FORKS_SAFELY = False
    del os.fork
"""


@pytest.fixture(params=["forks", "programs"])
def either_children(request, world, monkeypatch):
    """Run a test with children that are forks, and with children that are new programs."""
    if request.param == "programs":
        site = world.here.write("no-forks/sitecustomize.py", WITHOUT_FORKS)
        monkeypatch.setenv("PYTHONPATH", str(site.parent), prepend=os.pathsep)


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


def children_of(pid):
    """Return the niceness of each child, by its pid."""
    columns = ("-o", "pid=", "-o", "ppid=", "-o", "nice=")
    rows = subprocess.check_output(["ps", "-A", *columns], text=True).splitlines()
    return {int(row[0]): int(row[2]) for row in map(str.split, rows) if int(row[1]) == pid}


def is_gone(pid):
    """Also if it is only waiting to be reaped, as it may for good in a container."""
    try:
        os.kill(pid, 0)
        return Path("/proc/self").exists() and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True
