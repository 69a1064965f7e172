"""A project that has been worked on for a long time.

Of its records, 40% are tasks, 40% memories, 10% checkpoints, and 10% sessions with their episodes.
It has ten traces for each record. The files are what gitmem's codec writes, and go in through
`git fast-import`, since 100,000 real commands would take hours.
"""

import random
import subprocess
from dataclasses import replace
from pathlib import Path

import gitmem
from gitmem.capture.identity import session_id
from gitmem.local.ledger import Ledger, seal
from gitmem.memory.citations import Citations
from gitmem.records import codec
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.event import Event
from gitmem.records.ids import derived_id
from gitmem.records.memory import TYPES, Memory
from gitmem.records.task import Task
from gitmem.records.thread import Check
from gitmem.records.trace import Change, Trace
from gitmem.sessions import timeline
from gitmem.sessions.episode_records import derive_records
from gitmem.sessions.ledger_upkeep import note_digested
from gitmem.store.store import Store
from gitmem.text import times
from tests.benchmarks.speed.bench import GITMEM, new_project
from tests.benchmarks.speed.wording import WORDS, paragraph, sentence, words

_FILES, _FUNCTIONS = 200, 10
_MOST_COMMITS = 20_000
_TRACES = 200  # in a session
_YEAR = 365 * 86400


def build(bench, size):
    new_project(bench.repo)
    for number in range(_FILES):
        (file := bench.repo / _path(number)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n\n".join(_function(number, n) for n in range(_FUNCTIONS)))
    bench.run("git", "add", ".")
    bench.run("git", "commit", "-m", "Code")
    bench.run(GITMEM, "init", "--agent", "claude-code")
    bench.run(GITMEM, "curated", "add", "soul", "Ask before you delete data")  # for an opening
    history = History(Store(bench.repo, "user", print), size)
    fast_import(bench.repo, history.stream())
    bench.run("git", "gc", "--quiet")
    with gitmem.open(bench.repo) as store:
        assert not store.problems(), store.problems()[0]


def fast_import(repo, stream):
    command = ["git", "-c", "pack.compression=1", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=repo, stdin=subprocess.PIPE, bufsize=1 << 20) as git:
        git.stdin.writelines(stream)
    assert not git.returncode


class History:
    def __init__(self, store, size):
        self._store, self._size, self._dice = store, size, random.Random(size)
        self._start = times.later(times.now(), -_YEAR - 86400)
        self._code = store.repo.location.head()[1]
        cites = [f"{_path(n % _FILES)}::{_name(n % _FILES, n // _FILES)}" for n in range(600)]
        self._anchors = Citations(store).anchor(cites)
        self._tasks = []

    def stream(self):
        """A commit for each record, or in a large store for each few."""
        parent, made = b"from %b\n" % self._store.tip().encode(), 0
        makers = (self._task, self._memory, self._checkpoint, self._session)
        while made < self._size:
            at, files = times.later(self._start, _YEAR * made // self._size), []
            for _ in range(max(1, self._size // _MOST_COMMITS)):
                (make,) = self._dice.choices(makers, (40, 40, 10, 5))
                records, event = make(made, at)
                files += [*records, self._event(records[0], at, event)]
                made += len(records)
            message = f"{event['op']}: {records[0].headline}\n\nGitmem-Op: {event['op']}\n"
            yield (
                b"commit refs/heads/gitmem/main\ncommitter bench <bench@example.com> %d +0000\n"
                % (1_700_000_000 + made)
            )
            yield sized(message.encode()) + parent
            yield from (
                b"M 644 inline %b\n%b" % (f.path.encode(), sized(codec.encode(f))) for f in files
            )
            parent = b""

    def _event(self, record, at, fields):
        who = {"actor": record.created_by, "identity": "bench <bench@example.com>"}
        name, state = derived_id("e", record.id), {"to_status": record.status, "code": self._code}
        return Event(id=name, record=record.id, at=at, **who, **state, **fields)

    def _stamped(self, kind, number, at, **fields):
        author = self._dice.choice(("user", "agent:claude-code", "agent:codex"))
        name = derived_id(kind.prefix, number)
        return kind(id=name, created=at, updated=at, created_by=author, **fields)

    def _task(self, number, at):
        dice, earlier = self._dice, self._tasks[-200:]
        steps = (Check(id=f"i-{n}", title=sentence(dice, 5), verify="make check") for n in range(3))
        task = self._stamped(
            Task,
            number,
            at,
            title=sentence(dice, 7),
            objective=paragraph(dice, dice.randint(1, 6)),
            status=dice.choices(("open", "paused", "done", "cancelled"), (45, 2, 50, 3))[0],
            priority=dice.randint(0, 4),
            labels=tuple(dice.sample(WORDS[:40], dice.randint(0, 2))),
            after=tuple(dice.sample(earlier, min(len(earlier), dice.choice((0, 0, 0, 1, 2))))),
            steps=tuple(steps) if dice.random() < 0.1 else (),
        )
        self._tasks.append(task.id)
        return [task], {"op": "task.create"}

    def _memory(self, number, at):
        dice = self._dice
        anchors = tuple(dice.sample(self._anchors, int(dice.random() < 0.3)))
        memory = self._stamped(
            Memory,
            number,
            at,
            text=paragraph(dice, dice.randint(1, 2)),
            type=dice.choice(TYPES),
            status=dice.choices(("active", "confirmed", "retracted"), (85, 10, 5))[0],
            tags=tuple(dice.sample(WORDS[:40], dice.randint(0, 2))),
            cite=tuple(anchor.id for anchor in anchors),
            task=dice.choice(self._tasks[-20:] or [""]) * (dice.random() < 0.3),
        )
        return [memory], {"op": "memory.remember", "anchors": anchors}

    def _checkpoint(self, number, at):
        dice = self._dice
        changes = (f"{dice.getrandbits(48):012x} {_path(dice.randrange(_FILES))}" for _ in range(3))
        commit, patch = (f"{dice.getrandbits(160):040x}" for _ in range(2))
        facts = {"trigger": "commit", "commit": commit, "patch_ids": (patch,), "branch": "main"}
        facts |= {"changes": tuple(changes), "task": dice.choice(self._tasks[-20:] or [""])}
        return [self._stamped(Checkpoint, number, at, title=sentence(dice, 7), **facts)], {
            "op": "checkpoint.record"
        }

    def _session(self, number, at):
        ledger, run = Ledger(self._store.folder), f"run-{number}"
        name, common = session_id("claude-code", run), {"agent": "claude-code", "run": run}
        traces = (
            trace._replace(
                id=derived_id("r", number, n), at=times.later(at, n), source="hook", **common
            )
            for n, trace in enumerate(self._work())
        )
        (file := Path(ledger.path(name))).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"".join(seal(traces)))
        line = timeline.load(ledger, name)
        note_digested(self._store, name, line.size, line.head)
        found = derive_records(line, "metadata", lambda short: None)
        records = (found.session, *(episode for episode, _ in found.episodes))
        return [replace(each, updated=each.created) for each in records], {"op": "session.record"}

    def _work(self):
        dice = self._dice
        paths = [_path(dice.randrange(_FILES)) for _ in range(5)]
        yield Trace(kind="prompt", text=paragraph(dice, 2))
        for number in range(_TRACES - 2):
            path, output = dice.choice(paths), " ".join(words(dice, 30))
            call = Trace(kind="tool", event_id=f"call-{number}", status="ok", output=output)
            yield dice.choice(
                (
                    call._replace(tool="Read", paths=(path,)),
                    call._replace(tool="Edit", paths=(path,), changes=(Change(path, "modify"),)),
                    call._replace(tool="Bash", command=f"grep -n price {path}", exit_code=0),
                    call._replace(tool="Bash", command="pytest -q", exit_code=0, output="9 passed"),
                )
            )
        yield Trace(kind="response", text=paragraph(dice, 3), ends_turn=True)


def _path(file):
    return f"src/{WORDS[file % 20]}/{WORDS[100 + file]}.py"


def _name(file, number):
    return f"{WORDS[number + 30]}_{WORDS[100 + file]}"


def _function(file, number):
    body = "".join(f"    {WORDS[n + 50]} = load(order, {file * n + number})\n" for n in range(12))
    return f"def {_name(file, number)}(order):\n{body}    return order\n"


def sized(content):
    """Return the content as `git fast-import` takes a file or a message."""
    return b"data %d\n%b\n" % (len(content), content)
