"""Choosing when a kill lands."""

import os
from contextlib import ExitStack

from tests.faults.processes import CHANGED, CREATED, MODIFIED, Watch

WAYS = ("moment", "file", "file", "ref")
WAYS_IN_A_RESTORE = ("file", "ref", "checkout", "checkout")


class Striker:
    def __init__(self, trial):
        self.trial, self.chance = trial, trial.chance
        self.usual = {}  # how long each kind of command last took

    def attack(self, clone, command, ways=WAYS):
        """Run it and return its process. The first of its kind is only timed."""
        name, usual = command.name, self.usual
        # Without a terminal, or alone, it dies and its git carries on.
        victim = self.trial.start(clone, command, terminal=self.chance.random() < 0.8)
        if name in usual:
            self.strike(clone, victim, victim, usual[name], ways)
        self.trial.finish(victim, command, may_die=True)
        usual[name] = max(usual[name] if victim.was_killed else 0, victim.seconds)
        return victim

    def strike(self, clone, victim, caller, usual, ways=WAYS):
        """At a random moment, at the next change of a file after one, as a ref is locked, or as
        the checkout is locked or changed."""
        chance, folders = self.chance, folders_in(clone.state.parent)
        how, group = chance.choice(ways), chance.random() < 0.8
        delay = chance.uniform(0, usual)
        aim = folders, CHANGED
        if how == "ref":
            refs = [folder for folder in folders if "/refs" in folder or "/reftable" in folder]
            aim = refs, chance.choice([CREATED, MODIFIED])
            delay *= chance.random() < 0.5
        elif how == "checkout":
            git_dir = clone.git("rev-parse", "--absolute-git-dir")
            aim = [chance.choice([clone.path, git_dir])], chance.choice([CREATED, CHANGED])
            delay *= chance.random() < 0.3
        with ExitStack() as stack:
            changes, trap = stack.enter_context(Watch(folders)), stack.enter_context(Watch(*aim))
            if delay and caller.wait(delay):
                return
            had_changed = changes.saw_any()
            if how == "moment":
                victim.kill(group=group)
                victim.wait()
            else:
                trap.kill_on_event(victim.pid, group=group)
            caller.wait()
            if victim.wait(0) and victim.was_killed and (had_changed or how != "moment"):
                self.trial.counts["  once it had changed a file"] += 1


def folders_in(git_dir):
    """Without the many that hold loose objects."""
    found = []
    for folder, inner, _ in os.walk(git_dir):
        inner[:] = [n for n in inner if not (len(n) == 2 and folder.endswith("objects"))]
        found.append(folder)
    return found
