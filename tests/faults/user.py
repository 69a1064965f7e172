"""One user's machines, which share a remote of their own, and the steps of that user's day."""

import json
import os
from contextlib import ExitStack
from functools import partial

from gitmem import system
from gitmem.daemon.errands import send_own_work
from gitmem.local import following
from tests.faults.checker import check, fsck, marks_in, misplaced, reachable_objects
from tests.faults.trial import Command, hook_event
from tests.support import OWN_REMOTE, Clone


class User(ExitStack):
    """Its machines each have a clone and a personal store. A teammate has neither of those."""

    def __init__(self, trial, *names):
        super().__init__()
        self.trial, self.purged = trial, []
        self.teammate = trial.clone("teammate")
        self.remotes = {"sync.remote": trial.remote("own.git", "--object-format=sha1")}
        if OWN_REMOTE not in self.remotes:
            self.remotes[OWN_REMOTE] = trial.remote("own-work.git")
        self.machines = [self._machine(name) for name in names]

    def _machine(self, name):
        trial, clone = self.trial, self.trial.clone(name)
        home = {"XDG_DATA_HOME": f"{clone.path}-data", "GITMEM_MACHINE": clone.path.name}
        trial.machines[clone.path] = home
        for key, address in self.remotes.items():
            trial.must(clone, "config", "--global", key, address)
        # Hooks then start no errand, which would rest for 15 seconds. `errand` runs its work.
        (clone.state / following.FOLDER).mkdir(exist_ok=True)
        for errand in (following.SEND, following.FETCH_RECORDS):
            self.enter_context(
                system.exclusive_lock(clone.state / following.FOLDER / f"{errand}.lock")
            )
        return clone

    def private_rule(self, clone):
        """The command that imports a rule from a file which is not committed."""
        write = self.trial.write("memories", is_private=True)
        clone.write(f"area{write.mark[4:-1]}/CLAUDE.local.md", f"- Always sign as {write.mark}.\n")
        return Command("import", ["import", "all"], [write])

    def purge(self, clone):
        """The command that purges a string, which the team's and the private side have by then."""
        trial = self.trial
        self.purged.append(word := trial.write("nowhere").mark)
        trial.must(clone, "remember", f"The key is {word}", "--new")
        clone.write("key.txt", word)
        trial.do(clone, prompt(clone, f"Use {word}."))
        (clone.path / "key.txt").unlink()
        trial.do(clone, "sync")
        return Command("purge", ["purge", "--text", word, "--yes"])

    def settle(self):
        """Sync until all have everything, and check who has what."""
        trial, everyone = self.trial, [*self.machines, self.teammate]
        trial.wait_for_orphans()
        for clone in self.machines:
            for args in (["jobs", "retry"], ["jobs", "run"]):
                trial.must(clone, *args)
        for clone in everyone + everyone:
            trial.do(clone, "sync")
        check(trial, *everyone)
        records = [write for write in trial.writes if write.place != "ledger"]
        for clone in self.machines[1:]:
            trial.findings += [f"{clone.path.name}: {each}" for each in misplaced(records, clone)]
        shared = [w for w in records if not w.is_private and w.place != "episodes"]
        trial.findings += [f"teammate: {each}" for each in misplaced(shared, self.teammate)]
        remotes = [Clone(trial.root / url.rpartition("/")[2]) for url in self.remotes.values()]
        for remote in remotes:
            trial.findings += fsck(remote)
        held = {each: reachable_objects(each) for each in (trial.world.origin, *remotes)}
        held |= {each: each.every_object() + each.every_state_file() for each in everyone}
        for place, content in held.items() if self.purged else ():
            for word in marks_in(content).intersection(self.purged):
                trial.found(f"not purged: {word} is in {place.path.name}")


class Detour:
    """Work that a command destroys after a point was taken, and other work done since."""

    def __init__(self, trial, clone, run):
        self._trial, self._clone = trial, clone
        edit_privately(trial, clone)
        self._before = state_of(clone)
        call = {"tool_name": "Bash", "tool_input": {"command": "git reset --hard HEAD~1"}}
        fields = {"hook_event_name": "PreToolUse", "tool_use_id": f"call-{len(trial.writes)}"}
        hook = hook_event(clone, "tidy-run", call | fields)
        run(clone, Command("point", hook.args, stdin=hook.stdin))
        trial.do(clone, hook)  # the first may have failed in silence
        self._point = self._points()[0]
        self.rewind = Command("rewind", ["rewind", self._point, "--yes"])
        clone.git("reset", "-q", "--hard", "HEAD~1")
        clone.git("clean", "-qfd")
        clone.write("later.txt", trial.secret("an uncommitted file"))
        self._after = state_of(clone)

    def verify(self, process):
        """However its rewind ended, both states can be had, exactly."""
        trial, clone = self._trial, self._clone
        if not process.was_killed:
            expect(trial, clone, self._after if process.code else self._before, "a rewind")
        elif state_of(clone) not in (self._before, self._after):
            trial.counts["  half way through the files"] += 1
            if "killed" not in trial.must(clone, "rewind", "--limit", "1").err:
                trial.found("a rewind was killed half way, and nothing says so")
        if process.code:
            trial.do(clone, self.rewind)
            expect(trial, clone, self._before, "a second rewind")
        points = self._points("a rewind")
        trial.must(clone, "rewind", points[-1], "--yes")
        expect(trial, clone, self._after, "undoing a rewind")
        trial.counts["rewinds checked, and undone"] += 1

    def _points(self, before=""):
        """Newest first. With `before`, those of that cause since this one's."""
        points = self._trial.json(self._clone, "rewind", "--limit", "8" if before else "1")
        if not before:
            return [point["id"] for point in points]
        newer = points[: [point["id"] for point in points].index(self._point)]
        return [point["id"] for point in newer if point["before"] == before]


def edit_privately(trial, clone):
    """Make an unpushed commit, a staged file, a changed one and a new one."""
    trial.commit(clone)
    for name in ("staged.txt", "app.py", f"notes/{len(trial.writes)}.txt"):
        clone.write(name, trial.secret("an uncommitted file"))
    clone.git("add", "staged.txt")


def state_of(clone):
    """HEAD, the index and the files."""
    files = (file for file in clone.path.rglob("*") if ".git" not in file.parts and file.is_file())
    found = {os.fspath(file.relative_to(clone.path)): file.read_text() for file in files}
    head = clone.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
    return found | {"HEAD": head, "the index": clone.git("ls-files", "--stage")}


def expect(trial, clone, wanted, after):
    now = state_of(clone)
    if differing := [name for name in sorted(now | wanted) if now.get(name) != wanted.get(name)]:
        trial.found(f"lost: after {after}, these are not as they should be: {differing}")


def prompt(clone, words):
    return hook_event(clone, "long-run-0", {"hook_event_name": "UserPromptSubmit", "prompt": words})


def errand(clone):
    """What a hook has a background process do. It only logs a failure."""
    return Command("errand", ["errand"], main=partial(send_own_work, clone.state))


def work_id(process):
    return json.loads(process.out)["id"]
