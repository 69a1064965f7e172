"""Real repositories to test against."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import pytest
from click.testing import CliRunner

import gitmem
from gitmem.cli.main import cli

ROOT = Path(__file__).parent.parent
BRANCH = "gitmem/main"
FORMAT = os.environ.get("REPOSITORY_FORMAT", "")
NO_ID = "0" * (64 if "sha256" in FORMAT else 40)
OWN_REMOTE = "sync.sha256-remote" if "sha256" in FORMAT else "sync.remote"
GITMEM = [sys.executable, "-m", "gitmem"]
# In two parts, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "Zx8Kq2Lm9Tb4Vn7Rc1Wd6Ys3Hf5Jg0Pa2UeQ"
APP = "".join(f"line {number}\n" for number in range(1, 21))

with_ref_files = pytest.mark.skipif("reftable" in FORMAT, reason="it is about refs' own files")


class Clone:
    opened: ClassVar[list] = []

    def __init__(self, path):
        self.path = Path(path)
        self.notices = []

    @cached_property
    def api(self):
        store = gitmem.open(self.path, on_notice=self.notices.append)
        self.opened.append(self)
        return store

    @property
    def state(self):
        return Path(self.git("rev-parse", "--path-format=absolute", "--git-common-dir")) / "gitmem"

    def ref_lock(self, ref):
        """The file that git makes while it moves that ref."""
        name = "reftable/tables.list" if "reftable" in FORMAT else ref
        return self.path / ".git" / f"{name}.lock"

    def attempt(self, *args, env=None, stdin=""):
        return subprocess.run(
            ["git", *map(str, args)],
            cwd=self.path,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=120,
        )

    def git(self, *args, **options):
        result = self.attempt(*args, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.rstrip("\n")

    def run(self, *args, code=0, env=None, stdin=None):
        """The command line, in this process."""
        argv = ["-C", str(self.path), *map(str, args)]
        result = CliRunner().invoke(cli, argv, env=env, input=stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def refused(self, *args, code=1, **options):
        return self.run(*args, code=code, **options).stderr

    def ids(self, *args, **options):
        return [record["id"] for record in self.json(*args, **options)]

    def task(self, title="A task", *args):
        return self.json("task", "create", title, *args)["id"]

    def spawn(self, *args, env=None):
        """The command line, as a process of its own."""
        return subprocess.Popen(
            [*GITMEM, *map(str, args)],
            cwd=self.path,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A shell has a background job ignore this, and so its children too.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, message="Change", files=None, **options):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, **options)
        return self.git("rev-parse", "HEAD")

    def push(self, message="Change", files=None):
        """Commit everything and push it, to a new remote if need be, and run the jobs."""
        commit = self.commit(message, files)
        if not self.git("remote"):
            self.git("init", "-q", "--bare", remote := f"{self.path}-origin.git")
            self.git("remote", "add", "origin", remote)
        self.git("push", "-q", "origin", "HEAD")
        self.api.jobs.run()
        return commit

    def tip(self):
        return self.git("rev-parse", BRANCH)

    def tree(self):
        return self.git("rev-parse", f"{BRANCH}^{{tree}}")

    def file(self, path):
        """A file on the branch."""
        command = ["git", "cat-file", "blob", f"{BRANCH}:{path}"]
        return subprocess.check_output(command, cwd=self.path)

    def by_hand(self, files, mode="100644"):
        """Commit to the branch with plain git. None deletes a file."""
        env = {"GIT_INDEX_FILE": str(self.state / "by-hand.index")}
        self.git("read-tree", BRANCH, env=env)
        for path, content in files.items():
            row = f"0 {NO_ID}\t{path}\0"
            if content is not None:
                data = content if isinstance(content, bytes) else content.encode()
                command = ["git", "hash-object", "-w", "--stdin"]
                blob = subprocess.check_output(command, cwd=self.path, input=data)
                row = f"{mode} {blob.decode().strip()}\t{path}\0"
            self.git("update-index", "--replace", "-z", "--index-info", env=env, stdin=row)
        commit = self.git(
            "commit-tree", self.git("write-tree", env=env), "-p", BRANCH, "-m", "By hand"
        )
        self.git("update-ref", f"refs/heads/{BRANCH}", commit)

    def amend_by_hand(self, record_id, old, new):
        path = self.api.get(record_id).path
        self.api.jobs.release()
        content = self.file(path).decode()
        assert old in content
        self.by_hand({path: content.replace(old, new, 1)})

    def every_object(self):
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.check_output(command, cwd=self.path)

    def every_state_file(self):
        """All that gitmem keeps beside the branch, with private.git's objects inflated."""
        private = self.state / "private.git"
        files = b"".join(file.read_bytes() for file in self.state.rglob("*") if file.is_file())
        return files + (Clone(private).every_object() if private.exists() else b"")

    def fsck(self):
        result = self.attempt("fsck", "--strict", "--no-dangling", "--no-progress")
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        assert "error" not in result.stderr and "warning" not in result.stderr


class World:
    def __init__(self, root):
        self.root = root
        self.here = Clone(root)

    def empty(self, name, *options):
        self.here.git("init", "-q", *options, name)
        return Clone(self.root / name)

    def repo(self, name, init=True):
        made = self.empty(name)
        made.commit("First", {"app.py": APP})
        if init:
            made.api.init()
        return made

    @cached_property
    def origin(self):
        """A bare remote with code on it."""
        bare, seed = self.empty("origin.git", "--bare"), self.repo("seed", init=False)
        bare.git("config", "uploadpack.allowFilter", "true")
        seed.commit("Second", {"README": "hello\n"})
        seed.git("push", "-q", bare.path, "main")
        return bare

    def clone(self, name, *options, init=True):
        self.here.git("clone", "-q", *options, self.origin.path.as_uri(), name)
        made = Clone(self.root / name)
        if init:
            made.api.init()
        return made

    def clones(self, first, *others):
        leader = self.clone(first)
        leader.api.sync()
        return [leader, *map(self.clone, others)]


def settle(*clones):
    """Sync until every clone has every other's work."""
    for clone in (*clones, *clones[:-1]):
        clone.api.sync()
    assert len({clone.tip() for clone in clones}) == 1


def script(path, body, shebang="#!/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{shebang}\n{body}\n")
    path.chmod(0o755)
    return path


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def actor(name, session=None):
    return {"GITMEM_ACTOR": f"agent:{name}", "GITMEM_SESSION": session}
