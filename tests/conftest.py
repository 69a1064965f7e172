import os
import subprocess
import sys

import pytest

from gitmem.store.actor import VARIABLES
from tests.support import FORMAT, Clone, World

GIT_CONFIG = """\
[user]
    name = Test
    email = test@example.com
[init]
    defaultBranch = main
[advice]
    detachedHead = false
[protocol "file"]
    allow = always
[gc]
    auto = 0
[maintenance]
    auto = false
"""
# Every repository is made in the format that `tests/formats/run` names.
if "reftable" in FORMAT:
    GIT_CONFIG += "[init]\n    defaultRefFormat = reftable\n"
if "sha256" in FORMAT:
    GIT_CONFIG += "[init]\n    defaultObjectFormat = sha256\n"


@pytest.fixture(autouse=True)
def world(tmp_path, monkeypatch):
    """A scratch folder and HOME, with nothing of the user's git config, agent or CI."""
    for name in list(os.environ):
        ours = name.startswith(("GIT_", "GITMEM_", "XDG_", "SSH_", "HUSKY", "PRE_COMMIT"))
        ours = ours or name.startswith(("CLAUDE", "CODEX", "GEMINI", "CURSOR", "OPENCODE"))
        ours = ours or name.startswith(("COPILOT", "GITHUB_", "GITLAB_", "GITEA_", "FORGEJO_"))
        if ours or name in (*VARIABLES, "EDITOR", "VISUAL", "EMAIL", "GNUPGHOME", "CI"):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(GIT_CONFIG)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GITMEM_DEBUG", "1")
    monkeypatch.setenv("GITMEM_DAEMON", "0")
    monkeypatch.setenv("GITMEM_MODEL", "off")
    monkeypatch.chdir(tmp_path)
    made = World(tmp_path.resolve())
    yield made
    for clone in Clone.opened:
        clone.api.close()
    Clone.opened.clear()


@pytest.fixture
def repo(world):
    """One commit of code, and a store."""
    return world.repo("repo")


@pytest.fixture
def pair(world):
    """Two clones of `world.origin` that share a store."""
    return world.clones("a", "b")


@pytest.fixture
def machine(world, monkeypatch):
    """Switch to the home folder of the machine with this name."""

    def switch(name):
        monkeypatch.setenv("XDG_DATA_HOME", str(world.root / f"data-{name}"))

    return switch


@pytest.fixture
def program(repo):
    """Return a function that starts Python code in the repository, until the test ends."""
    started = []

    def start(code, *args, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", code, *args]
        started.append(
            subprocess.Popen(command, cwd=repo.path, env=os.environ | (env or {}), **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
