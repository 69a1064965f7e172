"""Precision and recall of learning with no model: `python -m tests.benchmarks.learning [FILE...]`.

Each episode is played through Claude Code's hooks into a repository of its own. A memory is right
if a label of its kind has all of its words in it, and each label answers for one memory.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from tests.events import Run
from tests.support import World

SETS = [
    Path(__file__).parent / "episodes" / f"{name}.yaml"
    for name in ("development", "hard", "held-out")
]
KINDS = ("fix", "command", "toolchain", "dead-end", "rule")


def play(repo, sessions):
    for number, steps in enumerate(sessions):
        run, is_open = Run(repo, f"run-{number}"), False
        for step in steps:
            if "user" in step and is_open:
                run.stop("")
            _take(repo, run, step)
            is_open = "say" not in step
        (run.stop("") if is_open else run).end()
        repo.api.jobs.run()


def _take(repo, run, step):
    if "user" in step:
        run.prompt(step["user"])
    elif "run" in step:
        run.shell(step["run"], step.get("exit", 0), step.get("out", ""))
    elif "read" in step:
        run.tool("Read", {"file_path": str(repo.path / step["read"])}, step.get("out", ""))
    elif "fetch" in step:
        run.tool("WebFetch", {"url": step["fetch"]}, step.get("out", ""))
    elif "edit" in step:
        run.edit(step["edit"], step["old"], step["new"])
    elif "write" in step:
        run.write(step["write"], step["new"])
    else:
        run.stop(step["say"])


def score(repo, episode):
    """The kinds that were right, and the memories and the labels that found no match."""
    play(repo, episode["sessions"])
    kinds = {each.memory: each.type for each in repo.api.learning.observations()}
    missed, right, wrong = list(episode["expect"]), [], []
    for memory in repo.api.memories.list():
        kind, text = kinds[memory.id], memory.text.casefold()
        fits = (
            e for e in missed if e["kind"] == kind and all(w.casefold() in text for w in e["words"])
        )
        if label := next(fits, None):
            missed.remove(label)
            right.append(kind)
        else:
            wrong.append((kind, memory.text))
    return right, wrong, missed


def measure(world, file, verbose):
    episodes = yaml.safe_load(file.read_text())["episodes"]
    right, wrong, missed, quiet = Counter(), Counter(), Counter(), 0
    for episode in episodes:
        repo = world.repo(f"{file.stem}-{episode['name']}")
        found, extra, lacking = score(repo, episode)
        repo.api.close()
        right.update(found)
        wrong.update(kind for kind, _ in extra)
        missed.update(label["kind"] for label in lacking)
        quiet += not episode["expect"] and not extra
        for note in (*extra, *lacking) if verbose else ():
            print(episode["name"], note, file=sys.stderr)
    empty = sum(not episode["expect"] for episode in episodes)
    print(f"\n{file.stem}: {len(episodes)} episodes; {quiet} of {empty} with no lesson gave none\n")
    print("| Kind | Right | Wrong | Missed | Precision | Recall |\n|---|---|---|---|---|---|")
    for kind in (*KINDS, "all"):
        a, b, c = (each.total() if kind == "all" else each[kind] for each in (right, wrong, missed))
        print(f"| {kind} | {a} | {b} | {c} | {a / (a + b or 1):.2f} | {a / (a + c or 1):.2f} |")


def main(*args):
    files = [Path(name) for name in args if name != "-v"] or SETS
    with tempfile.TemporaryDirectory() as root:
        kept = {"PATH": os.environ["PATH"], "HOME": root, "GIT_CONFIG_NOSYSTEM": "1"}
        os.environ.clear()
        os.environ.update(kept, GITMEM_DAEMON="0", GITMEM_MODEL="off")
        for key, value in (("user.name", "bench"), ("user.email", "bench@example.com")):
            subprocess.run(["git", "config", "--global", key, value], check=True)
        for file in files:
            measure(World(Path(root).resolve()), file, "-v" in args)


if __name__ == "__main__":
    main(*sys.argv[1:])
