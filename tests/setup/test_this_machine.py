"""`init` where its hooks would not work, or would not last."""

import subprocess
import sys

import pytest

# No Windows is at hand, so this takes from gitmem what Python lacks there, and nothing more.
AS_ON_WINDOWS = """
import asyncio, os, shutil, subprocess, sys, types, urllib.request, uuid
import click, pygit2
sys.platform = "win32"
sys.modules |= dict.fromkeys(("fcntl", "grp", "pty", "pwd", "resource", "termios"))
sys.modules["msvcrt"] = types.ModuleType("msvcrt")
for name in ("fork", "getuid", "killpg", "setsid", "uname", "O_NOFOLLOW", "O_DIRECTORY"):
    delattr(os, name)
from gitmem.cli.launch import main
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--agent", "codex"], ["--agent", "codex", "--user"]])
def test_on_native_windows_init_names_wsl_and_writes_nothing(world, options):
    repo = world.repo("repo", init=False)
    before = {*world.root.rglob("*")}
    command = [sys.executable, "-c", AS_ON_WINDOWS, "init", *options]
    ran = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert ran.returncode == 1 and "Use WSL" in ran.stderr and "Traceback" not in ran.stderr
    assert {*world.root.rglob("*")} == before


@pytest.mark.parametrize(
    ("mark", "advice"),
    [("CACHEDIR.TAG", "uv tool install"), ("pipx_metadata.json", "pipx install")],
)
def test_a_copy_in_a_cache_says_how_to_install_one_that_lasts(
    world, repo, monkeypatch, mark, advice
):
    world.here.write(f"cache/env/{mark}", "")
    monkeypatch.setattr(sys, "prefix", str(world.root / "cache/env"))
    assert "cache" not in repo.run("init", "--agent", "codex").stderr  # as after `uv tool install`
    world.here.write("cache/CACHEDIR.TAG", "")
    assert f"Run `{advice} " in repo.run("init").stderr
    assert advice in repo.json("status")["warnings"][0]
