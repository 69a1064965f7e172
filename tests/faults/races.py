"""A checkout, a rewind or a purge, started amid writers and syncs."""

import subprocess
from functools import partial

from tests.faults.trial import Command
from tests.faults.user import Detour, User, errand
from tests.support import BRANCH, Clone

_WRITERS = ("remember", "create", "comment", "hook")


def races(trial):
    with User(trial, "laptop", "desktop") as user:
        race = Race(user)
        rivals = [race.switch, race.edit_by_hand, race.check_out, race.rewind, race.purge]
        for rival in rivals * trial.times(10):
            rival()
            if trial.findings:
                break
        user.settle()


class Race:
    def __init__(self, user):
        self.user, self.trial, self.laptop = user, user.trial, user.machines[0]
        self.beside = self.trial.worktree(self.laptop, "beside")

    def switch(self):
        """Of code, in the writers' own worktree."""
        self.laptop.git("switch", "-q", "-C", "feature")
        self.trial.commit(self.laptop)
        there_and_back = ["switch -q main", "checkout -q feature"] * 4 + ["switch -q main"]
        self.run("switches of branch", self.laptop, _git(there_and_back))

    def edit_by_hand(self):
        """A commit on gitmem/main, between a switch to it and one away from it."""
        write = self.trial.write("tasks")
        task = self.trial.json(self.laptop, "task", "create", "To edit")["path"]
        rival = _git([f"switch -q {BRANCH}"])
        self.run(f"checkouts of {BRANCH}", self.beside, rival, refusal="is checked out in")
        self.beside.write(task, f"{self.beside.read(task)}\n{write.mark}\n")
        self.beside.git("commit", "-q", "-a", "-m", "By hand")
        write.is_owed = True
        self.run(
            "switches away from it", self.beside, _git(["switch -q beside"]), "is checked out in"
        )

    def check_out(self):
        """`gitmem checkout`, and then the acceptance of what was committed there."""
        trial, write = self.trial, self.trial.write("memories")
        records = Clone(trial.root / f"records-{len(trial.writes)}")
        self.run("runs of gitmem checkout", self.laptop, Command("", ["checkout", records.path]))
        name = f"m-{int(write.mark[4:-1]):011}"
        records.commit(
            "By hand", {f"memories/00/{name}.md": f"---\nid: {name}\n---\n{write.mark}\n"}
        )
        proposal = records.git("branch", "--show-current")
        self.laptop.git("worktree", "remove", records.path)
        self.run("acceptances", self.laptop, Command("", ["review", "accept", proposal], [write]))

    def rewind(self):
        detour = Detour(self.trial, self.beside, self.trial.do)
        detour.verify(self.run("rewinds", self.beside, detour.rewind, place=self.beside))

    def purge(self):
        self.run("purges", self.laptop, self.user.purge(self.laptop))

    def run(self, label, folder, rival, refusal="", place=None):
        """Start it at a random place among the others, and return its process.

        Those may fail only with the words in `refusal`.
        """
        trial, chance, place = self.trial, self.trial.chance, place or self.laptop
        entrants = [(place, trial.command(name, place)) for name in _WRITERS]
        entrants += [(place, errand(place)), (folder, rival)]
        for clone in (self.laptop, chance.choice([self.user.machines[1], self.user.teammate])):
            entrants.append((clone, trial.command("sync", clone)))
        chance.shuffle(entrants)
        started = [(trial.start(*entrant), entrant[1]) for entrant in entrants]
        for process, _ in started:
            process.wait(chance.choice([0, 0, 0.02, 0.1]))
        for process, command in started:
            process.wait()
            may_fail = bool(refusal) and refusal in process.err and command is not rival
            trial.counts["commands"] += 1
            trial.counts["  refused"] += not trial.finish(process, command, may_fail=may_fail)
        trial.counts[label] += 1
        return next(process for process, command in started if command is rival)


def _git(lines):
    script = " && ".join(f"git {line}" for line in lines)
    return Command(
        "git", ["git", *lines], main=partial(subprocess.check_call, ["sh", "-c", script])
    )
