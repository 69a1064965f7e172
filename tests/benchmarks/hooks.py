"""Times agent hooks and served commands, and prints the capture table in docs/benchmarks.md.

Usage: python tests/benchmarks/hooks.py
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

sys.path.insert(0, str(Path(__file__).parent.parent.parent))

from tests.benchmarks.transcripts import write_transcript

GITMEM = str(Path(sys.executable).with_name("gitmem"))
ROUNDS = 60
RUNS = 1000
WORDS = ("tax", "cart", "stock", "coupon", "invoice", "refund", "parcel", "login", "price", "feed")
OUTPUT = "".join(f"tests/test_cart.py::test_case_{n} PASSED\n" for n in range(50))


class Bench:
    def __init__(self, root):
        self.root, self.repo = root, root / "repo"
        (root / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.com\n")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "GIT_CONFIG_NOSYSTEM": "1"}
        self.numbers, self.prompts = itertools.count(), None
        self.repo.mkdir()
        self.run("git", "init")
        self.run("git", "commit", "--allow-empty", "-m", "First")
        self.run(GITMEM, "init", "--agent", "claude-code")

    def run(self, *command, stdin=b"", daemon=False):
        env = self.env | {"GITMEM_DAEMON": str(int(daemon)), "CLAUDE_PROJECT_DIR": str(self.repo)}
        options = {"cwd": self.repo, "env": env, "capture_output": True, "check": True}
        return subprocess.run(command, input=stdin, **options).stdout

    def seconds(self, *command, **options):
        start = time.perf_counter()
        self.run(*command, **options)
        return time.perf_counter() - start

    def event(self):
        if self.prompts:  # each in a run of its own, so that no memory has been shown yet
            said = {"hook_event_name": "UserPromptSubmit", "prompt": next(self.prompts)}
            base = {"session_id": f"run-{next(self.numbers)}", "cwd": str(self.repo)}
            return json.dumps(base | said).encode()
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest -v"}}
        call |= {"tool_use_id": f"call_{next(self.numbers)}", "tool_response": {"stdout": OUTPUT}}
        base = {"session_id": "bench", "cwd": str(self.repo), "hook_event_name": "PostToolUse"}
        return json.dumps(base | call).encode()

    def ratio(self, *command, daemon):
        """Each run is paired with a bare start, so that a busy moment slows both."""
        self.run(GITMEM, "daemon", "start" if daemon else "stop", daemon=True)
        time.sleep(2)
        pairs = [
            (
                self.seconds(sys.executable, "-c", "pass"),
                self.seconds(*command, stdin=self.event(), daemon=daemon),
            )
            for _ in range(ROUNDS)
        ]
        floor, taken = map(statistics.median, zip(*pairs, strict=True))
        return f"{taken * 1000:.0f} ms, {taken / floor:.1f} F"

    def row(self, name, *command):
        cells = (self.ratio(*command, daemon=daemon) for daemon in (True, False))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def peak_memory(bench, *command):
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(bench.run(sys.executable, "-c", probe, *command)) / 1024


def measure(bench):
    settings = json.loads((bench.repo / ".claude/settings.local.json").read_text())
    installed = settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    hook = (GITMEM, "hook", "claude-code")
    print("| What | With the daemon | Without |\n|---|---:|---:|")
    bench.row("`gitmem hook`", *hook)
    bench.row("the installed hook line, through `sh`", "sh", "-c", installed)
    commit = ("git", "commit", "--allow-empty", "-m", "More")
    bench.row("`git commit`, with its hook", *commit)
    (past := bench.root / "past").mkdir()
    for number in range(RUNS):
        write_transcript(past / f"{number}.jsonl", str(bench.repo), 20_000, seed=number)
    bench.run(GITMEM, "import", "claude-code", past)
    bench.row(f"`gitmem hook` after {RUNS:,} recorded runs", *hook)
    bench.row(f"`git commit` after {RUNS:,} recorded runs", *commit)
    task = bench.run(GITMEM, "task", "create", "Add discounts").split()[0].decode()
    bench.row("`show`", GITMEM, "show", task)
    bench.row("`remember`", GITMEM, "remember", "Prices are in cents")
    bench.row("`episode list`", GITMEM, "episode", "list")
    rows = (
        {"kind": "memory", "text": f"The {a} of the {b} is cached for {n} seconds, by {c}."}
        for n, (a, b, c) in enumerate(itertools.product(WORDS, repeat=3))
    )
    bench.run(GITMEM, "import", "jsonl", "-", stdin="\n".join(map(json.dumps, rows)).encode())
    bench.row("`recall`, among 1,000 memories", GITMEM, "recall", "how long is the tax cached?")
    bench.prompts = itertools.cycle(f"How long is the {word} cached?" for word in WORDS)
    bench.row("a prompt's hook, with its packet", *hook)

    shares = []
    for number in range(RUNS, RUNS + 20):
        file = write_transcript(bench.root / "one.jsonl", str(bench.repo), 620_000, seed=number)
        before = branch_bytes(bench)
        bench.run(GITMEM, "import", "claude-code", file)
        shares.append((branch_bytes(bench) - before) / file.stat().st_size)
    print(f"\nDigests of 620 KB: median {statistics.median(shares):.2%}, most {max(shares):.2%}")
    file = write_transcript(bench.root / "big.jsonl", str(bench.repo), 200_000_000, seed=-1)
    start = time.perf_counter()
    memory = peak_memory(bench, GITMEM, "import", "claude-code", file)
    print(f"Importing 200 MB: {time.perf_counter() - start:.0f} s, {memory:.0f} MB at most")


def branch_bytes(bench):
    rows = bench.run("git", "ls-tree", "-r", "-l", "gitmem/main").splitlines()
    return sum(int(row.split()[3]) for row in rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Bench(Path(folder).resolve()))
