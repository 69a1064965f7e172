"""Times whole gitmem processes on a beads tracker, and prints the table in docs/benchmarks.md.

Usage: python tests/benchmarks/core_loop.py ISSUES.jsonl
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GITMEM = str(Path(sys.executable).with_name("gitmem"))
REPEATS = 15


def measure(root, issues):
    (root / "gitconfig").write_text("[user]\nname = bench\nemail = bench@example.com\n")
    env = {"PATH": os.environ["PATH"], "HOME": str(root), "GIT_CONFIG_NOSYSTEM": "1"}
    env |= {"GIT_CONFIG_GLOBAL": str(root / "gitconfig"), "GITMEM_DAEMON": "0"}

    def run(where, *command):
        options = {"cwd": root / where, "env": env, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, capture_output=True, check=True, **options).stdout

    def timed(where, *command, repeats=REPEATS):
        samples = []
        for number in range(repeats):
            start = time.perf_counter()
            run(where, *(word.replace("{n}", str(number)) for word in command))
            samples.append(time.perf_counter() - start)
        return statistics.median(samples)

    commit = ("git", "commit", "--allow-empty", "-m", "Commit {n}")
    yield "`python -c pass`", timed(".", sys.executable, "-c", "pass")
    yield "`gitmem demo`", timed(".", GITMEM, "demo", repeats=3)
    run(".", "git", "init", "--bare", "-b", "main", "origin.git")
    run(".", "git", "clone", "origin.git", "a")
    plain_commit = timed("a", *commit)
    run("a", "git", "push", "origin", "HEAD:main")
    run("a", GITMEM, "init")
    yield "`import beads`", timed("a", GITMEM, "import", "beads", issues, repeats=1)
    yield "first `search`, which builds its index", timed("a", GITMEM, "search", "sync", repeats=1)
    task = json.loads(run("a", GITMEM, "task", "ready", "--json"))[0]["id"]
    yield "`show`", timed("a", GITMEM, "show", task)
    yield "`task ready`", timed("a", GITMEM, "task", "ready")
    yield "`search daemon sync`", timed("a", GITMEM, "search", "daemon sync")
    yield "`remember`", timed("a", GITMEM, "remember", "Fact number {n}")
    yield "`task update`", timed("a", GITMEM, "task", "update", task, "--title", "Title {n}")
    yield "time added to `git commit`", timed("a", *commit) - plain_commit
    run(".", "git", "clone", "origin.git", "b")
    yield "first `sync`, to a local remote", timed("a", GITMEM, "sync", repeats=1)
    yield "idle `sync`", timed("a", GITMEM, "sync")
    yield "`init` in a second clone", timed("b", GITMEM, "init", repeats=1)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(Path(folder), str(Path(sys.argv[1]).resolve()))
        floor = next(rows)
        print("| What | Time | Times a bare Python start |\n|---|---:|---:|")
        for name, seconds in itertools.chain([floor], rows):
            print(f"| {name} | {seconds * 1000:,.0f} ms | {seconds / floor[1]:.1f} |")


if __name__ == "__main__":
    main()
