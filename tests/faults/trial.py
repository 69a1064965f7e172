"""One scenario's repositories, the writes that it asks for, and what it counts and finds."""

import json
import os
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from gitmem.cli import launch
from tests.conftest import GIT_CONFIG
from tests.faults.processes import Process, outwait_orphans
from tests.faults.remote import Server
from tests.support import Clone, World

READS = (
    ["task", "ready"],
    ["memory", "list"],
    ["search", "note"],
    ["recall", "note"],
    ["status"],
    ["trace", "list"],
)
_SLOW = 10  # seconds
WRITES = ("remember", "create", "comment", "checkpoint", "propose", "import", "hook")


@dataclass
class Write:
    """A word that no other write has, which must end up exactly once in `place`."""

    mark: str
    place: str  # a folder on the branch, "ledger", or a place that is not searched
    is_owed: bool = False  # it was acknowledged, and nobody has replaced it since
    is_private: bool = False  # the team's remote must never have it


@dataclass
class Command:
    name: str
    args: list
    writes: list = field(default_factory=list)
    stdin: bytes = b""
    main: Callable = launch.main


class Trial:
    def __init__(self, root, seed, scale=1.0):
        self.root, self.seed, self.scale = root, seed, scale
        self.world, self.chance = World(root), random.Random(seed)
        self.writes, self.counts, self.findings = [], Counter(), []
        self.tasks = []  # that every clone has
        self.machines = {}  # the variables of each folder that is on a machine of its own

    def times(self, full, least=1):
        return max(least, round(full * self.scale))

    def found(self, problem):
        self.findings.append(problem)

    @cached_property
    def server(self):
        return Server(self.root, self.seed)

    def clone(self, name):
        """A clone that reaches its origin through the server. The first makes the store."""
        made = self.world.clone(name, init=False)
        made.git("remote", "set-url", "origin", f"{self.server.url}/origin.git")
        self.must(made, "init")
        self.must(made, "config", "daemon.auto", "off")
        if not self.tasks:
            self.tasks = [self.json(made, "task", "create", f"Shared {n}")["id"] for n in range(3)]
            self.must(made, "sync")
        return made

    def remote(self, name, *options):
        """The address of a new, empty repository on the server."""
        self.world.empty(name, "--bare", *options)
        return f"{self.server.url}/{name}"

    def worktree(self, clone, name):
        clone.git("worktree", "add", "-q", self.root / name)
        self.machines[self.root / name] = self.machines.get(clone.path, {})
        return Clone(self.root / name)

    def wait_for_orphans(self):
        outwait_orphans([self.server.process.pid] if "server" in vars(self) else [])

    def close(self):
        if "server" in vars(self):
            self.server.stop()
        outwait_orphans()

    def write(self, place, *, is_private=False):
        self.writes.append(Write(f"mark{len(self.writes):06}x", place, is_private=is_private))
        return self.writes[-1]

    def secret(self, place):
        """A word to plant in something that the team must not get."""
        return self.write(place, is_private=True).mark

    def command(self, name, clone):
        """A command of this kind, with anything that it needs made ready in the clone."""
        return getattr(self, f"_{name}")(clone)

    def start(self, clone, command, **options):
        given = {"stdin": command.stdin, "main": command.main, "env": self.machines.get(clone.path)}
        return Process(clone.path, command.args, **given | options)

    def finish(self, process, command, *, may_fail=False, may_die=False):
        """Wait for it, and note what it acknowledged. Returns whether it succeeded."""
        process.wait()
        is_refusal = may_fail and process.code == 1 and "error: " in process.err
        is_expected = process.code == 0 or is_refusal or (may_die and process.was_killed)
        if not is_expected or "Traceback" in process.err:
            said = process.err.strip()[-1500:] or process.out[-1500:]
            self.found(f"`{' '.join(process.args)}` ended with {process.code}: {said}")
        if process.work > _SLOW:
            self.found(f"`{' '.join(process.args)}` took {process.work:.0f} s of processor time")
        # A hook exits 0 whatever happens, so where it may fail it has promised nothing.
        if process.code == 0 and not (may_fail and command.args[0] == "hook"):
            for write in command.writes:
                write.is_owed = True
        return process.code == 0

    def do(self, clone, name, *, may_fail=False, **options):
        command = self.command(name, clone) if isinstance(name, str) else name
        return self.finish(self.start(clone, command, **options), command, may_fail=may_fail)

    def must(self, clone, *args, **options):
        command = Command(args[0], args)
        self.finish(process := self.start(clone, command, **options), command)
        return process

    def json(self, clone, *args):
        return json.loads(self.must(clone, *args, "--json").out)

    def commit(self, clone):
        """A commit of code, which is owed one checkpoint. That is private until it is pushed."""
        write = self.write("checkpoints", is_private=True)
        clone.write(name := f"{write.mark[4:]}.py", f"{write.mark}\n")
        clone.git("add", name)
        clone.git("commit", "-q", "-m", write.mark, name)
        write.is_owed = True
        return write

    def turn(self, clone):
        """An agent's whole turn, which is owed one episode."""
        traced = self.write("ledger", is_private=True)
        self.writes.append(digested := Write(traced.mark, "episodes"))
        session = f"run-{len(self.writes)}"
        words = f"Look at the cart of {self.secret('a prompt')}."
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": words}
        self.do(clone, hook_event(clone, session, prompt))
        self.do(clone, hook_event(clone, session, _call(traced), traced))
        self.do(clone, hook_event(clone, session, {"hook_event_name": "Stop"}, digested))

    def _remember(self, clone, *options):
        write = self.write("memories")
        return Command(
            "remember", ["remember", f"A note, {write.mark}", "--new", *options], [write]
        )

    def _propose(self, clone):
        command = self._remember(clone, "--propose")
        return Command("propose", command.args, command.writes)

    def _create(self, clone):
        write = self.write("tasks")
        return Command("create", ["task", "create", write.mark], [write])

    def _comment(self, clone):
        write, task = self.write("tasks"), self.chance.choice(self.tasks)
        return Command("comment", ["task", "update", task, "--comment", write.mark], [write])

    def _checkpoint(self, clone):
        write = self.write("checkpoints")
        clone.write("draft.txt", write.mark)
        clone.write("scratch.txt", self.secret("an uncommitted file"))
        return Command("checkpoint", ["checkpoint", "-m", write.mark], [write])

    def _import(self, clone):
        """Now and then enough rows to be written as a pack."""
        writes = [self.write("memories") for _ in range(self.chance.choice([2, 2, 3, 3, 4, 55]))]
        rows = (json.dumps({"kind": "memory", "text": write.mark}) for write in writes)
        return Command("import", ["import", "jsonl", "-"], writes, "\n".join(rows).encode())

    def _hook(self, clone):
        write = self.write("ledger", is_private=True)
        return hook_event(clone, f"long-run-{self.chance.randrange(2)}", _call(write), write)

    def _sync(self, clone):
        return Command("sync", ["sync", "--yes"])

    def _jobs(self, clone):
        return Command("jobs", ["jobs", "run"])

    def _read(self, clone):
        return Command("read", self.chance.choice(READS))


def isolate(home):
    """Nothing of the user's git config, agent or CI."""
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(home), GIT_CONFIG_NOSYSTEM="1", LANG="C.UTF-8")
    os.environ.update(GITMEM_DEBUG="1", GITMEM_DAEMON="0", GITMEM_MODEL="off")
    (home / ".gitconfig").write_text(GIT_CONFIG)


def _call(write):
    return {
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_use_id": f"call-{int(write.mark[4:-1])}",
        "tool_input": {"command": f"./deploy {write.mark}"},
        "tool_response": {"stdout": "done"},
    }


def hook_event(clone, session, fields, *writes):
    event = {"session_id": session, "cwd": os.fspath(clone.path)} | fields
    return Command("hook", ["hook", "claude-code"], [*writes], json.dumps(event).encode())
