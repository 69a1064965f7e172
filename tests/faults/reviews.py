"""Agents proposing while users decide and syncs run."""

import os
from functools import partial

from tests.faults.checker import check
from tests.faults.trial import Command

_STALE = 3  # the exit code of a decision on a proposal that has changed
_LOST_RACES = ("just been decided", "was accepted", "No open proposal fits", "fits no change")


def reviews(trial):
    """In rounds, three agents, two syncs and a user start at once, beside a second clone's two."""
    home, peer = trial.clone("proposing"), trial.clone("peer")
    trial.must(home, "config", "review", "agents")
    _propose(trial, home, 0).wait()
    for clone in (home, peer):
        trial.do(clone, "sync")
    for _ in range(trial.times(40, least=2)):
        _round(trial, home, peer)
    for clone in (peer, home, peer):
        trial.do(clone, "sync")
    for proposal in trial.json(home, "review", "list"):
        trial.must(home, "review", "accept", proposal["id"])
    for clone in (home, peer):
        trial.do(clone, "sync")
    for clone in (home, peer):
        if left := clone.git("for-each-ref", "refs/heads/gitmem/review"):
            trial.found(f"{clone.path.name} still has a proposal: {left}")
    if "review.reject" in home.git("log", "--format=%(trailers:key=Gitmem-Op)", "gitmem/main"):
        trial.found("a proposal counts as rejected, and nobody rejected one")
    check(trial, home, peer)


def _round(trial, home, peer):
    chance = trial.chance
    starts = [partial(_propose, trial, home, chance.randrange(2)) for _ in range(3)]
    starts += [partial(_Run, trial, c, trial.command("sync", c)) for c in (home, home, peer)]
    for clone in (home, peer):
        if proposals := [p for p in trial.json(clone, "review", "list") if p["records"]]:
            proposal = chance.choice(proposals)
            part = chance.sample(proposal["records"], chance.choice([0, 0, 1]))
            command = Command("accept", ["review", "accept", proposal["id"], *part])
            starts.append(partial(_Run, trial, clone, command))
    chance.shuffle(starts)
    running = []
    for start in starts:
        running.append(start())
        running[-1].process.wait(chance.choice([0, 0, 0.05, 0.2]))
    for run in running:
        run.wait()


def _propose(trial, clone, agent):
    """One agent's facts share a proposal, so they arrive on the branch that is being decided."""
    names = {"GITMEM_ACTOR": f"agent:scout{agent}", "GITMEM_SESSION": f"run-{agent}"}
    command = trial.command("remember", clone)
    return _Run(trial, clone, command, prepare=partial(os.environ.update, names))


class _Run:
    def __init__(self, trial, clone, command, **options):
        self._trial, self._command = trial, command
        self.process = trial.start(clone, command, **options).go()

    def wait(self):
        process, counts, name = self.process, self._trial.counts, self._command.name
        process.wait()
        has_lost = process.code == _STALE or any(said in process.err for said in _LOST_RACES)
        if name == "accept" and has_lost and "Traceback" not in process.err:
            counts["acceptances refused, as overtaken"] += 1
        elif self._trial.finish(process, self._command):
            counts[{"accept": "acceptances", "sync": "syncs"}.get(name, "facts proposed")] += 1
            counts["late facts moved to a new proposal"] += process.err.count("after its review")
