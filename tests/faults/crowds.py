"""Many writers in one repository, many clones of one remote, and `git gc` among them."""

import select
import subprocess
import time
from datetime import datetime, timedelta
from functools import partial

from gitmem.text import times
from tests.faults.checker import MARK, check
from tests.faults.kills import start_daemon, use_daemon
from tests.faults.processes import Process
from tests.faults.trial import Command
from tests.support import BRANCH

_SHARED = ("remember", "create", "comment", "comment", "hook", "read")
_BULKY = ("import", "sync")  # these may give up, where collections follow each other too closely
_DAY = 86400


def writers(trial):
    """32 at a time across 8 worktrees, half of them through the daemon."""
    clone = trial.clone("shared")
    places = [clone, *(trial.worktree(clone, f"worktree-{n}") for n in range(7))]
    daemon = start_daemon(clone, clone.state)
    try:
        crowd(trial, places, 32, trial.times(640, least=32), (*_SHARED, "sync"), served=0.5)
    finally:
        trial.must(clone, "daemon", "stop")
        daemon.wait()
    trial.counts["writers at once"], trial.counts["worktrees"] = 32, len(places)
    check(trial, clone)


def collections(trial):
    """`git gc --prune=now` over and over, while four writers work and sync with a peer."""
    clone, peer = trial.clone("collected"), trial.clone("peer")
    stop = trial.root / "stop"

    def collect():
        while not stop.exists():
            result = subprocess.run(["git", "gc", "-q", "--prune=now"], capture_output=True)
            print(result.returncode)
            time.sleep(trial.chance.choice([0, 0, 0.05, 0.3]))

    collector = Process(clone.path, ["gc"], main=collect).go()
    try:
        for _ in range(trial.times(12)):
            trial.do(peer, "comment")
            trial.do(peer, "sync")
            trial.do(clone, "checkpoint")
            crowd(trial, [clone], 4, 20, (*_SHARED, "sync", "import"), may_fail=True)
    finally:
        stop.touch()
        collector.wait()
    trial.counts["collections during writes"] = collector.out.split().count("0")
    for each in (clone, peer):
        trial.do(each, "sync")
        each.git("gc", "-q", "--prune=now")
    check(trial, clone, peer)


def crowd(trial, places, width, total, names, served=0.0, may_fail=False):
    """Run `total` commands, `width` at a time."""
    running = {}
    for number in range(total):
        place = trial.chance.choice(places)
        command = trial.command(trial.chance.choice(names), place)
        prepare = use_daemon if trial.chance.random() < served else None
        running[trial.start(place, command, prepare=prepare)] = command
        while len(running) >= (width if number < total - 1 else 1):
            for process in [process for process in running if process.wait(0)]:
                command = running.pop(process)
                is_done = trial.finish(
                    process, command, may_fail=may_fail and command.name in _BULKY
                )
                trial.counts["commands"] += 1
                trial.counts["  refused"] += not is_done
            select.select([], [], [], 0.005)


def clones(trial):
    """20 edit offline, each by its own clock, and sync in random order over a failing link."""
    chance = trial.chance
    everyone = [trial.clone(f"clone-{n}") for n in range(trial.times(20, least=4))]
    spans = [0, 90, _DAY, 400 * _DAY, 3650 * _DAY]
    clocks = {
        clone: partial(skew_clock, (-1) ** n * spans[n % 5] * chance.uniform(0.5, 1))
        for n, clone in enumerate(everyone)
    }
    trial.server.drop(0.3)
    for _ in range(trial.times(500, least=60)):
        clone = chance.choice(everyone)
        name = chance.choice(["sync", "sync", "field", "field", "comment", "create", "remember"])
        if name == "sync":
            # Some only fetch, and some race each other.
            group = dict.fromkeys([clone, *chance.sample(everyone, chance.choice([0, 0, 2]))])
            command = Command("sync", ["sync", *["--no-push"] * (chance.random() < 0.2)])
            for process in [trial.start(c, command, prepare=clocks[c]).go() for c in group]:
                is_done = trial.finish(process, command, may_fail=True)
                trial.counts["syncs that finished" if is_done else "syncs that were cut off"] += 1
        else:
            command = _replacement(trial, clone) if name == "field" else name
            trial.do(clone, command, prepare=clocks[clone])
        if chance.random() < 0.02:
            clone.git("gc", "-q", "--prune=now")
            trial.counts["collections between commands"] += 1
    trial.server.drop(0)
    for clone in everyone * 2:
        trial.do(clone, "sync", prepare=clocks[clone])
    first, drops = everyone[0], trial.server.drops()
    stamps = [*map(int, first.git("log", "--format=%ct", BRANCH).split())]
    trial.counts.update(
        {
            "clones": len(everyone),
            "days between the furthest clocks": (max(stamps) - min(stamps)) // _DAY,
            "connections dropped": len(drops),
            "  after the remote took a push": drops.count("verdict"),
            "merge commits": int(first.git("rev-list", "--count", "--merges", BRANCH)),
            "conflicts kept": len(trial.json(first, "conflicts")),
        }
    )
    check(trial, *everyone)


def _replacement(trial, clone):
    """A new value for a field. The one that this clone sees there may then vanish."""
    task, field = trial.chance.choice(trial.tasks), trial.chance.choice(["title", "assignee"])
    seen = trial.json(clone, "show", task)[field] or ""
    if MARK.fullmatch(seen.encode()):
        next(write for write in trial.writes if write.mark == seen).is_owed = False
        trial.counts["values replaced by one who saw them"] += 1
    write = trial.write("tasks")
    return Command("field", ["task", "update", task, f"--{field}", write.mark], [write])


def skew_clock(seconds):
    """Move every clock that this process reads, including the one that dates its commits."""
    real = time.time

    class Skewed(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=seconds)

    times.datetime, time.time = Skewed, lambda: real() + seconds
