"""kill -9 at random points of writes, syncs, jobs and the daemon."""

import os
import sys
from pathlib import Path

from gitmem import system
from gitmem.cli.daemon_main import run_daemon
from gitmem.daemon import client, spawn
from gitmem.git import reftable
from tests.faults.checker import check, lock_files, marks
from tests.faults.processes import Process, Watch
from tests.faults.striker import Striker, folders_in
from tests.faults.trial import Trial

_TARGETS = {
    "writes": ("remember", "create", "comment", "checkpoint", "propose", "import", "hook", "read"),
    "syncs": ("sync",),
    "jobs": ("jobs",),
    "the daemon": ("remember", "create", "comment", "propose", "hook", "turn"),
}
_PER_STORE = 100  # kills, after which the store is checked and a new one begun


def kills(trial):
    wanted = trial.times(1000, least=8)
    for number, start in enumerate(range(0, wanted, _PER_STORE)):
        (root := trial.root / f"store-{number}").mkdir()
        part = Trial(root, f"{trial.seed}/{number}")
        try:
            Killer(part).run(min(_PER_STORE, wanted - start))
        finally:
            part.close()
            trial.counts += part.counts
            trial.findings += part.findings


class Killer:
    def __init__(self, trial):
        self.trial, self.chance, self.counts = trial, trial.chance, trial.counts
        self.clone, self.peer = trial.clone("victim"), trial.clone("peer")
        self.state = self.clone.state
        self.striker = Striker(trial)
        self.usual = self.striker.usual
        self.unanswered = []
        traces = trial.remote("traces.git")  # not the team's, which must get no prompt
        self.clone.git("push", "-q", traces, "main")
        trial.must(self.clone, "config", "traces.remote", traces)

    def run(self, wanted):
        trial = self.trial
        while self.counts["kills that landed"] < wanted and len(trial.findings) < 10:
            # In turn, so that each target has its share however often it ends too soon.
            target = [*_TARGETS, "writes"][self.counts["kills that landed"] % 5]
            name = self.chance.choice(_TARGETS[target])
            before = lock_files(self.state)
            attack = self.attack_daemon if target == "the daemon" else self.attack_command
            self.counts["attempts"] += 1
            if not attack(name):
                continue
            self.counts.update(["kills that landed", f"  in {target}"])
            if lock_files(self.state) - before:
                self.counts["  that left a git lock file"] += 1
                # Or else the recovery may be killed too. A reftable's lock stops plain git.
                if self.chance.random() < 0.5 or reftable.is_used(self.state.parent):
                    trial.do(self.clone, "jobs" if name == "turn" else name)
            if any(self.state.glob("**/*.db-journal")):
                self.counts["  that left an SQLite journal"] += 1
        trial.wait_for_orphans()
        for args in (["jobs", "retry"], ["jobs", "run"]):
            trial.must(self.clone, *args)
        for name in ("remember", "checkpoint"):
            trial.do(self.clone, name)
        for clone in (self.peer, self.clone, self.peer):
            trial.do(clone, "sync")
        stored = marks(self.clone)
        self.counts["  between a write and its answer"] += sum(
            bool(stored[write.place, write.mark]) for write in self.unanswered
        )
        check(trial, self.clone, self.peer)

    def attack_command(self, name):
        """Returns whether the kill came before the command had ended."""
        trial, chance = self.trial, self.chance
        if name == "sync":
            trial.do(self.clone, chance.choice(["comment", "remember", "hook"]))
            trial.do(self.peer, chance.choice(["comment", "create"]))
            trial.do(self.peer, "sync")
        elif name == "jobs":
            trial.turn(self.clone)
            if chance.random() < 0.5:
                trial.commit(self.clone)
        command = trial.command(name, self.clone)
        if is_killed := self.striker.attack(self.clone, command).was_killed:
            self.unanswered += command.writes[:1]
        return is_killed

    def attack_daemon(self, name):
        """The client lives, so it must succeed. After a `turn`, the daemon works unasked."""
        trial = self.trial
        if name == "turn":
            trial.turn(self.clone)
        daemon = start_daemon(self.clone, self.state)
        if name == "turn":
            with Watch(folders_in(self.state.parent)) as trap:
                daemon.wait(self.chance.uniform(0, self.usual.get("jobs", 0)))
                trap.kill_on_event(daemon.pid)
                landed = daemon.wait(0.5)
            self.counts["  once it had changed a file"] += landed
        else:
            command, key = trial.command(name, self.clone), f"served {name}"
            caller = trial.start(self.clone, command, prepare=use_daemon)
            if key in self.usual:
                self.striker.strike(self.clone, daemon, caller, self.usual[key])
            trial.finish(caller, command)
            if not (landed := daemon.wait(0)):
                self.usual[key] = caller.seconds
        daemon.kill()
        daemon.wait()
        return landed


def use_daemon():
    del os.environ["GITMEM_DAEMON"]


def start_daemon(clone, state):
    """As `gitmem daemon start` does, but by a fork."""
    folder = Path(client.folder_of(str(state)))

    def main():
        folder.mkdir(0o700, exist_ok=True)
        with system.exclusive_lock(folder / spawn.LOCK) as lock:
            sys.argv = ["daemon", str(state), str(lock)]
            run_daemon()

    daemon = Process(clone.path, ["daemon"], main=main).go()
    while not client.ask(str(state), "status"):
        assert not daemon.wait(0.01), daemon.err
    return daemon
