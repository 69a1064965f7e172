"""kill -9 of the processes that make a large store's new index."""

import os
import shutil
import signal
from contextlib import suppress

from gitmem.index import follow, reading
from tests.faults.checker import check, index_faults
from tests.faults.processes import Watch, children_of
from tests.faults.striker import Striker
from tests.faults.trial import Command

_LIST = Command("read", ["task", "list", "--limit", "0", "--json"])


def kills(trial):
    """In turn: a worker, the process that finishes the index, and the command that starts both."""
    clone, striker = trial.clone("large"), Striker(trial)
    while len(trial.writes) < 50:
        trial.do(clone, "import")
    attacks = {"a worker": _kill_worker, "the finishing process": _kill_finisher}
    attacks["the command"] = lambda trial, clone, process: _kill_command(striker, clone, process)
    for target, attack in [*attacks.items()] * trial.times(10):
        for _ in range(8):  # it may end too soon
            answer = trial.must(clone, *_LIST.args).out
            trial.wait_for_orphans()
            shutil.rmtree(clone.state / "index")
            process = trial.start(clone, _LIST, prepare=_count_as_large)
            has_landed = attack(trial, clone, process)
            trial.finish(process, _LIST, may_die=target == "the command")
            if not process.was_killed:
                striker.usual["read"] = process.seconds
            if not process.was_killed and process.out != answer:
                trial.found(f"the answer was wrong after a kill of {target}")
            trial.do(clone, trial.chance.choice(["remember", "comment"]))
            trial.wait_for_orphans()
            trial.findings += index_faults(clone)
            if has_landed:
                trial.counts.update(["kills that landed", f"  of {target}"])
                break
    check(trial, clone)


def _count_as_large():
    follow.MANY_FILES = reading._WORTH_WORKERS = reading.BATCH = 5


def _kill_worker(trial, clone, process):
    while not process.wait(0.02):
        if workers := [*children_of(process.pid, "row_workers")]:
            if process.wait(trial.chance.uniform(0, 0.1)):
                return False
            with suppress(ProcessLookupError):
                os.kill(trial.chance.choice(workers), signal.SIGKILL)
                return True
    return False


def _kill_finisher(trial, clone, process):
    """It outlives its command, and so becomes this process's child. It dies as it next writes."""
    process.wait()
    for pid in children_of(os.getpid(), "finish_index"):
        with Watch([clone.state / "index"]) as trap:
            trap.kill_on_event(pid, group=False)
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    return False


def _kill_command(striker, clone, process):
    striker.strike(clone, process, process, striker.usual["read"], ways=["moment"])
    return process.was_killed
