"""Running and timing whole processes in one scratch repository."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

GITMEM = str(Path(sys.executable).with_name("gitmem"))
BARE = (sys.executable, "-c", "pass")


class Timing(NamedTuple):
    seconds: float
    floor: float  # F, from the same rounds

    @property
    def ratio(self):
        return self.seconds / self.floor

    def __str__(self):
        return f"{self.seconds * 1000:,.0f} ms, {self.ratio:.1f} F"


def isolate(home):
    """Everything, in this process and its children, runs under a scratch HOME."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n"
    )
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(home), GIT_CONFIG_NOSYSTEM="1")
    os.environ.update(GITMEM_DAEMON="0", GITMEM_MODEL="off")


class Bench:
    def __init__(self, repo, rounds):
        self.repo, self.rounds, self._has_daemon = Path(repo), rounds, False

    def run(self, *command, stdin=b""):
        env = os.environ | {"GITMEM_DAEMON": str(int(self._has_daemon))}
        options = {"cwd": self.repo, "env": env, "capture_output": True}
        result = subprocess.run([*map(str, command)], input=stdin, **options)
        if result.returncode:
            sys.exit(f"{command} failed: {result.stderr.decode()}")
        return result.stdout.decode()

    def seconds(self, *command, stdin=b""):
        start = time.perf_counter()
        self.run(*command, stdin=stdin)
        return time.perf_counter() - start

    def timing(self, step, rounds=None, floor=BARE):
        """`step` takes the round's number, and returns its seconds. The first is not counted.

        Each is paired with a bare start, so that a busy moment slows both.
        """
        pairs = [(step(n), self.seconds(*floor)) for n in range((rounds or self.rounds) + 1)]
        return Timing(*map(statistics.median, zip(*pairs[1:], strict=True)))

    def peak_memory(self, *command):
        """In MB, of the largest process."""
        probe = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        return int(self.run(sys.executable, "-c", probe, *command)) / 1024

    def use_daemon(self, is_wanted, pause=4):
        self._has_daemon = True
        self.run(GITMEM, "daemon", "start" if is_wanted else "stop")
        self._has_daemon = is_wanted
        time.sleep(pause * is_wanted)  # for its first round of chores


def new_project(repo, rounds=1, options=()):
    shutil.rmtree(repo, ignore_errors=True)
    repo.mkdir(parents=True)
    bench = Bench(repo, rounds)
    bench.run("git", "init", *options)
    bench.run("git", "commit", "--allow-empty", "-m", "First")
    bench.run(GITMEM, "init")
    return bench


def print_table(head, rows):
    print(f"\n| {' | '.join(head)} |\n|---|{'---:|' * (len(head) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
