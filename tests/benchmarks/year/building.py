"""Building a year's store in a folder, or finding it there.

The folder has `clone`, which is measured, and `origin.git`, which that syncs with. No path in it
is absolute but those of the hooks, so a copy that keeps the files' times works as it is.
"""

import json
import os
import shutil
import sys
import time

from gitmem.store.store import Store
from tests.benchmarks.speed.bench import GITMEM, Bench
from tests.benchmarks.year.code import YEAR, Code
from tests.benchmarks.year.records import Records
from tests.benchmarks.year.retelling import Reteller
from tests.benchmarks.year.sessions import Sessions

FULL = {"sessions": 5000, "commits": 50_000, "files": 20_000, "records": 100_000}
_DONE = "done.json"  # the processor seconds of each finished stage


def build(folder, scale, material):
    """Do the stages that are still to be done. `material` returns the real texts."""
    stages = {
        "store": lambda: _write(folder, scale, material()),
        "records' index": lambda: _run(folder, "task", "ready"),
        "jobs": lambda: _run(folder, "jobs", "run"),
        "traces' index": lambda: _run(folder, "trace", "list"),
        "search index": lambda: _run(folder, "search", "catch up"),
        "rarer kinds": lambda: _add_rarer_kinds(folder),
        "first sync": lambda: _run(folder, "sync"),
    }
    note = folder / _DONE
    done = json.loads(note.read_text()) if note.exists() else {}
    for name, stage in stages.items():
        if name not in done:
            before = sum(os.times()[:4])
            stage()
            done[name] = round(sum(os.times()[:4]) - before)
            note.write_text(json.dumps(done))
            print(f"{folder.name}, {name}: {done[name]} s of processor time", file=sys.stderr)


def _run(folder, *arguments):
    Bench(folder / "clone", 1).run(GITMEM, *arguments)


def _add_rarer_kinds(folder):
    """Add one of each of the other things that have a page in the viewer."""
    bench = Bench(folder / "clone", 1)
    titles = ("Resume sessions", "Trim the logs")
    given, kept = (json.loads(bench.run(GITMEM, "task", "create", t, "--json")) for t in titles)
    bench.run(GITMEM, "handoff", given["id"], "--to", "clone-1")
    bench.run(GITMEM, "goal", "create", "Speed up the checkpoints")
    bench.run(GITMEM, "skill", "create", "release", "-d", "Cut a release", "--step", "Tag it")
    as_agent = ("env", "GITMEM_ACTOR=agent:codex", GITMEM)
    bench.run(*as_agent, "remember", "--propose", "Releases are cut on Mondays.")
    bench.run(GITMEM, "task", "claim", kept["id"])


def _write(folder, scale, material):
    size = {name: max(2, round(count * scale)) for name, count in FULL.items()}
    for name in ("clone", "origin.git"):  # of a build that was cut short
        shutil.rmtree(folder / name, ignore_errors=True)
    bench = Bench(folder / "clone", 1)
    bench.repo.mkdir(parents=True)
    bench.run("git", "init")
    bench.run("git", "config", "gc.auto", "0")
    said = (trace.text for traces, prose in material.sessions for trace in (*traces, *prose))
    retell = Reteller([*said, *(text for text, _ in material.commits), *material.files.values()])
    code = Code(material, retell, size["files"], size["commits"], int(time.time()) - YEAR - 86400)
    code.write(bench)
    bench.run(GITMEM, "init", "--agent", "claude-code")
    store = Store(bench.repo, "user", print)
    sessions = Sessions(store, material, retell, code)
    Records(store, material, retell, code, sessions).write(size["records"], size["sessions"])
    bench.run("git", "clone", "--quiet", "--bare", "-c", "gc.auto=0", ".", "../origin.git")
    bench.run("git", "remote", "add", "origin", "../origin.git")
    bench.run("git", "fetch", "--quiet", "origin")
    bench.run("git", "branch", "--quiet", "--set-upstream-to=origin/main")
