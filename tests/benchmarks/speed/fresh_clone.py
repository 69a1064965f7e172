"""The first answers in a clone that has the packs that a transfer gives, and no index."""

import json
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager

from gitmem import system
from tests.benchmarks.speed.bench import BARE, GITMEM, Bench, Timing


def first_answers(source, question):
    """Return the seconds for `init`, `task ready` and `recall`, those for `git archive`, and MB."""
    with _clone_of(source) as clone:
        archive = ("sh", "-c", "git archive origin/gitmem/main >/dev/null")
        floor = statistics.median(clone.seconds(*archive) for _ in range(3))
        start = time.perf_counter()
        steps = (("init",), ("task", "ready"), ("recall", question))
        most = max(clone.peak_memory(GITMEM, *step) for step in steps)
        return time.perf_counter() - start, floor, most


def first_hook(source):
    """Return the timing of a session's start just after `init`, and whether it got a packet."""
    with _clone_of(source) as clone:
        clone.run(GITMEM, "init", "--agent", "claude-code")
        event = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(clone.repo)}
        start = time.perf_counter()
        reply = clone.run(GITMEM, "hook", "claude-code", stdin=json.dumps(event).encode())
        found = Timing(time.perf_counter() - start, clone.seconds(*BARE))
    return f"{found}, {'with' if 'additionalContext' in reply else 'NO'} packet"


@contextmanager
def _clone_of(source):
    if not (sent := source.with_name(f"{source.stem}-sent.git")).exists():
        _clone("--bare", "--no-local", source, f"{sent}.new")
        sent.with_name(f"{sent.name}.new").rename(sent)
    clone = Bench(source.with_name("fresh"), 1)
    shutil.rmtree(clone.repo, ignore_errors=True)
    _clone(sent, clone.repo)
    yield clone
    with system.exclusive_lock(clone.repo / ".git/gitmem/index/finishing.lock"):
        shutil.rmtree(clone.repo)


def _clone(*arguments):
    subprocess.run(["git", "clone", "--quiet", *arguments], check=True)
