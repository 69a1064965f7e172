import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import BRANCH, script

HUSKY = Path(sys.prefix, "node_modules/husky/bin.js")
SHELL = """\
printf "%s|" "$(basename "$0")" "$(cat "$(dirname "$0")/helper")" "$@" "$(cat)" >>"$SEEN"
exit "$CODE"
"""
PYTHON = """\
import os, sys
here, name = os.path.split(sys.argv[0])
parts = [name, open(here + "/helper").read(), *sys.argv[1:], sys.stdin.read().rstrip()]
open(os.environ["SEEN"], "a").write("|".join(parts) + "|")
sys.exit(int(os.environ["CODE"]))
"""


def contents(folder):
    return {
        path.name: path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in folder.iterdir()
    }


def has_checkpoint(repo, **options):
    commit = repo.commit(**options)
    return [checkpoint["commit"] for checkpoint in repo.json("checkpoint", "list")].count(
        commit
    ) == 1


@pytest.mark.slow
@pytest.mark.parametrize("hooks_path", [None, "relative", "absolute"])
@pytest.mark.parametrize("style", ["sh", "strict bash", "python", "symlink"])
def test_an_existing_hook_keeps_its_arguments_input_status_and_bytes(world, style, hooks_path):
    repo = world.clone("repo", init=False)
    folder = {
        None: repo.path / ".git/hooks",
        "relative": repo.path / "my hooks",
        "absolute": world.root / "hooks",
    }[hooks_path]
    if hooks_path:
        repo.git("config", "core.hooksPath", folder.name if hooks_path == "relative" else folder)
    for name in ("pre-push", "post-commit", "post-rewrite"):
        if style == "symlink":
            script(folder / "dispatch", SHELL)
            (folder / name).symlink_to("dispatch")
        elif style == "python":
            script(folder / name, PYTHON, f"#!{sys.executable}")
        elif style == "sh":
            script(folder / name, SHELL)
        else:
            script(folder / name, "set -euo pipefail\n" + SHELL, "#!/usr/bin/env bash")
    (folder / "helper").write_text("helped")
    before, beside, seen = contents(folder), set(folder.parent.iterdir()), world.root / "seen"

    repo.run("init")
    installed = contents(folder)
    assert repo.json("init")["hooks_changed"] == [] and contents(folder) == installed
    env = {"SEEN": str(seen), "CODE": "0"}
    assert has_checkpoint(repo, env=env)
    old = repo.git("rev-parse", "HEAD")
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Amended", env=env)
    new, pushed = repo.git("rev-parse", "HEAD", "origin/main").split()
    assert repo.attempt("push", "origin", "main", env=env | {"CODE": "1"}).returncode == 1
    assert seen.read_text() == (
        f"post-commit|helped||post-commit|helped||post-rewrite|helped|amend|{old} {new}|"
        f"pre-push|helped|origin|{world.origin.path.as_uri()}|"
        f"refs/heads/main {new} refs/heads/main {pushed}|"
    )
    assert [c["commit"] for c in repo.json("checkpoint", "list")] == [new]
    repo.git("push", "-q", "origin", "main", env=env)

    repo.run("uninstall")
    assert contents(folder) == before and not any(
        "pre-gitmem" in p.name for p in set(folder.parent.iterdir()) - beside
    )
    assert repo.ids("checkpoint", "list") and not has_checkpoint(repo, env=env)


def test_a_disabled_hook_stays_disabled(world):
    repo = world.repo("repo", init=False)
    script(repo.path / ".git/hooks/post-commit", "touch ran").chmod(0o644)
    before = contents(repo.path / ".git/hooks")
    repo.run("init")
    assert has_checkpoint(repo) and not (repo.path / "ran").exists()
    repo.run("uninstall")
    assert contents(repo.path / ".git/hooks") == before


def test_lines_added_to_our_hook_outlive_uninstall(repo):
    hook = repo.path / ".git/hooks/post-commit"
    hook.write_text(hook.read_text() + "echo mine\n")
    repo.run("uninstall")
    assert hook.read_text().endswith("echo mine\n") and "run.sh" not in hook.read_text()


def test_a_global_hooks_folder_serves_each_repository_on_its_own(world):
    world.here.git("config", "--global", "core.hooksPath", world.root / "global")
    one, two, plain = world.repo("one"), world.repo("two"), world.repo("plain", init=False)
    assert not plain.state.exists()
    one.run("uninstall")
    assert has_checkpoint(two) and not has_checkpoint(one)
    two.run("uninstall")
    assert contents(world.root / "global") == {}


def test_hooks_turned_off_are_reported(world):
    repo = world.repo("repo", init=False)
    repo.git("config", "core.hooksPath", os.devnull)
    assert "turns git's hooks off" in repo.run("init").stderr
    repo.run("uninstall")


@pytest.mark.skipif(not HUSKY.exists(), reason="needs husky, which tests/run installs with npm")
@pytest.mark.slow
def test_real_husky_keeps_working_and_cannot_wipe_us_out(world):
    repo = world.clone("repo", init=False)
    subprocess.run(["node", HUSKY], cwd=repo.path, check=True)
    own = repo.write(".husky/pre-push", 'echo "$1 $(wc -l)" >../seen\nexit 1\n')
    original = own.read_bytes()
    repo.run("init")
    subprocess.run(["node", HUSKY], cwd=repo.path, check=True)  # as every `npm install` does
    assert has_checkpoint(repo)
    repo.git("commit", "-q", "--amend", "-m", "Amended")
    assert [c["title"] for c in repo.json("checkpoint", "list")] == ["Amended"]
    assert repo.attempt("push").returncode == 1 and world.here.read("seen").split() == [
        "origin",
        "1",
    ]
    repo.run("uninstall")
    assert own.read_bytes() == original
    assert sorted(path.name for path in own.parent.iterdir()) == ["_", "pre-push"]


@pytest.mark.parametrize("first", ["gitmem", "pre-commit"])
@pytest.mark.slow
def test_real_pre_commit_keeps_working_in_either_order(world, first):
    repo = world.clone("repo", init=False)
    hook = {
        "id": "x",
        "name": "x",
        "entry": "sh -c 'echo ran >>../seen'",
        "language": "system",
        "always_run": True,
    }
    repo.commit(files={".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]"})

    def install():
        command = [
            sys.executable,
            "-m",
            "pre_commit",
            "install",
            "-t",
            "post-commit",
            "-t",
            "pre-push",
        ]
        subprocess.run(command, cwd=repo.path, check=True, capture_output=True)

    if first == "pre-commit":
        install()
    repo.run("init")
    install()
    assert repo.json("status")["warnings"] == [] and has_checkpoint(repo)
    repo.run("config", "sync.remote", world.root / "private.git")
    assert repo.attempt("push", "origin", BRANCH).returncode == 1
    repo.git("push", "-q", "origin", "main")
    assert world.here.read("seen") == "ran\n" * 3  # the commit and both pushes
    repo.run("uninstall")
    assert not any(b"gitmem/run.sh" in p.read_bytes() for p in (repo.path / ".git/hooks").iterdir())


def no_python(repo):
    runner = repo.state / "run.sh"
    runner.write_text(runner.read_text().replace(sys.executable, "/gone/python"))


FAULTS = {
    "state deleted": lambda repo: shutil.rmtree(repo.state),
    "spool unwritable": lambda repo: (repo.state / "spool").write_text("in the way"),
    "script damaged": lambda repo: (repo.state / "run.sh").write_text("if then ("),
    "store broken": lambda repo: repo.by_hand({"gitmem.yaml": "["}),
    "package removed": no_python,
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_git_finishes_whatever_is_wrong_with_gitmem(world, fault, monkeypatch):
    repo = world.clone("repo")
    repo.run("config", "checkpoint.trailer", "on")
    repo.git("config", "gitmem.autosync", str(fault == "package removed"))
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv(
        "PATH", os.pathsep.join(f for f in folders if not Path(f, "gitmem").exists())
    )
    FAULTS[fault](repo)
    repo.commit("One", {"one": "1"})
    repo.git("commit", "-q", "--amend", "-m", "Two")
    repo.git("rebase", "-qf", "HEAD~")
    repo.git("push", "-q")
    assert world.origin.git("log", "-1", "--format=%s", "main") == "Two"
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_gitmem_called_from_a_hook_leaves_the_commit_alone(repo):
    repo.write("untracked", "x")
    script(
        repo.path / ".git/hooks/pre-commit", f"'{sys.executable}' -m gitmem checkpoint -m inside"
    )
    repo.write("app.py", "changed")
    repo.git("commit", "-qam", "Partial")
    assert repo.git("show", "--format=", "--name-only") == "app.py"
    assert repo.json("checkpoint", "list")[1]["files"] == ["app.py", "untracked"]


def test_doctor_mends_a_script_that_was_cut_off_inside_a_quote(repo):
    (repo.state / "run.sh").write_text("python='/my pro")
    assert [f["check"] for f in repo.json("doctor", "--fix") if f["level"] == "fixed"] == ["hooks"]
    assert has_checkpoint(repo)
