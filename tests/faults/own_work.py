"""Kills, full disks and cut connections in what is one user's own: private records and their
release, rewinds, work that follows them, and purges of all that."""

from functools import partial
from pathlib import Path

from tests.faults.disks import small_disk, squeeze
from tests.faults.striker import WAYS, WAYS_IN_A_RESTORE, Striker
from tests.faults.trial import Command
from tests.faults.user import Detour, User, edit_privately, errand, expect, state_of, work_id

_HANDOFF = Command("handoff", ["handoff", "-m", "Rounding is next", "--json"])


def kills(trial):
    striker = Striker(trial)

    def attack(clone, command):
        restores = command.name in ("rewind", "restore")
        # The first of a kind would only be timed. No command is much quicker than `status`.
        striker.usual.setdefault(command.name, shortest)
        process = striker.attack(clone, command, WAYS_IN_A_RESTORE if restores else WAYS)
        trial.counts["attempts"] += 1
        if process.was_killed:
            trial.counts.update(["kills that landed", f"  in {command.name}"])
            striker.usual[command.name] *= 1.5  # until one survives, and so is timed
            trial.wait_for_orphans()  # a person takes longer than its last git to type again
        return process

    with User(trial, "laptop", "desktop") as user:
        shortest = trial.must(user.teammate, "status").seconds
        Day(user, attack).repeat(trial.times(20))


def full_disk(trial):
    with small_disk(trial) as disk, User(trial, "disk/laptop", "disk/desktop") as user:
        Day(user, partial(squeeze, trial, disk)).repeat(trial.times(20))


class Day:
    """Each step runs its commands by `run`, which brings on the fault, and then again in peace."""

    def __init__(self, user, run):
        self.user, self.trial, self.run = user, user.trial, run
        self.laptop, self.desktop = user.machines
        prefix = self.laptop.path.relative_to(self.trial.root)
        self.unpushed = self.trial.worktree(self.laptop, f"{prefix}-unpushed")
        self.tidied = self.trial.worktree(self.laptop, f"{prefix}-tidied")

    def repeat(self, times):
        for number in range(times):
            steps = [self.keep_private, self.release, self.rewind, self.follow]
            for step in [*steps, *[self.purge] * (number % 3 == 0)]:
                step()
            if self.trial.findings:
                break
        self.user.settle()

    def insist(self, clone, command):
        """Return the process that succeeded."""
        process = self.run(clone, command)
        if process.code:
            self.trial.finish(process := self.trial.start(clone, command), command)
        return process

    def keep_private(self):
        """Both machines write privately, so that each exchange has to merge."""
        for clone in (self.laptop, self.desktop):
            self.insist(clone, rule := self.user.private_rule(clone))
        for clone in (self.desktop, self.laptop, self.desktop):
            self.insist(clone, Command("sync", ["sync", "--yes"]))
        (write,) = rule.writes
        listed = self.trial.json(self.desktop, "memory", "list", "--limit", "0")
        (memory,) = [each["id"] for each in listed if write.mark in each["text"]]
        write.is_private = False
        share = Command("share", ["memory", "share", memory])
        if self.run(self.desktop, share).code:
            self.trial.do(self.desktop, share, may_fail=True)  # it may be the team's already

    def release(self):
        """A push releases its commit's checkpoint, and none of the worktree next door."""
        trial = self.trial
        trial.turn(self.laptop)
        trial.commit(self.unpushed)
        trial.commit(self.laptop).is_private = False
        self.laptop.git("push", "-q", "origin", "main")
        self.run(self.laptop, Command("release", ["jobs", "run"]))

    def rewind(self):
        detour = Detour(self.trial, self.tidied, self.run)
        detour.verify(self.run(self.tidied, detour.rewind))

    def follow(self):
        """The desktop takes up the laptop's work, and keeps a file of its own."""
        trial, sender, receiver = self.trial, self.unpushed, self.desktop
        trial.turn(sender)
        edit_privately(trial, sender)
        self.run(sender, errand(sender))
        sender.write("last.txt", trial.secret("an uncommitted file"))
        work = work_id(self.insist(sender, _HANDOFF))
        receiver.write("mine.txt", trial.secret("an uncommitted file"))
        before = state_of(receiver)
        own = {name: text for name, text in before.items() if name.startswith(("mine", "area"))}
        restore = Command("restore", ["resume", work, "--restore"])
        process = self.run(receiver, restore)
        if process.code and "Nothing was changed" in process.err:
            expect(trial, receiver, before, "a restore that was refused")
        if process.code:
            trial.do(receiver, restore)
        expect(trial, receiver, state_of(sender) | own, "taking up work")
        for file in Path.home().glob(".claude/projects/*/*.jsonl"):
            if not file.read_bytes().endswith(b"}\n"):
                trial.found(f"lost: the end of the conversation in {file}")
            file.unlink()  # or `import all` would take it for one more session
        trial.counts["worktrees taken up"] += 1

    def purge(self):
        self.insist(self.laptop, self.user.purge(self.laptop))
        for clone in (self.laptop, self.desktop):
            self.insist(clone, Command("sync after a purge", ["sync", "--yes"]))


def machines(trial):
    """Many of one user's machines write privately, hand off and sync over a failing link."""
    chance = trial.chance
    with User(trial, *(f"machine-{n}" for n in range(trial.times(8, least=3)))) as user:
        trial.server.drop(0.15)
        for _ in range(trial.times(25, least=2)):
            started = []
            for clone in chance.sample(user.machines, 3):
                trial.do(clone, user.private_rule(clone))
                edit_privately(trial, clone)
                for command in (
                    trial.command("sync", clone),
                    chance.choice([_HANDOFF, errand(clone)]),
                ):
                    started.append((trial.start(clone, command), command))
            for process, _ in started:
                process.go()
            for process, command in started:
                is_done = trial.finish(process, command, may_fail=True)
                trial.counts["exchanges that finished" if is_done else "exchanges cut off"] += 1
        trial.server.drop(0)
        trial.counts["machines"] = len(user.machines)
        trial.counts["connections dropped"] = len(trial.server.drops())
        for clone in user.machines[1:]:
            _take_up(trial, clone, user.machines[0])
        user.settle()


def _take_up(trial, sender, receiver):
    """In a new worktree, which must then have the sender's commit and files."""
    sender.write("last.txt", trial.secret("an uncommitted file"))
    work = work_id(trial.must(sender, *_HANDOFF.args))
    place = trial.worktree(receiver, f"from-{sender.path.name}")
    place.git("reset", "-q", "--hard", "origin/main")
    trial.must(place, "resume", work, "--restore")
    wanted = {name: text for name, text in state_of(sender).items() if not name.startswith("area")}
    now = state_of(place)
    expect(trial, place, now | wanted | {"HEAD": now["HEAD"]}, "taking up work")
    if place.git("rev-parse", "HEAD") != sender.git("rev-parse", "HEAD"):
        trial.found(f"lost: the unpushed commits of {sender.path.name}")
    trial.counts["worktrees taken up"] += 1
