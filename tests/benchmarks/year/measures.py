"""What is measured on a year's store. Each measure yields its rows: a name, a figure, a target."""

import json
import os
import random
import statistics
import uuid
import zlib
from contextlib import contextmanager
from functools import cached_property
from unittest import mock

import gitmem
from gitmem.capture.identity import session_id
from gitmem.git import quick_status
from gitmem.local.ledger import Ledger
from gitmem.recall.semantic import download, model
from gitmem.records.ids import derived_id
from gitmem.text import times
from gitmem.text.prompts import own_words
from tests.benchmarks.speed import footprint, fresh_clone
from tests.benchmarks.speed.bench import GITMEM, Bench, Timing
from tests.benchmarks.year import pages
from tests.benchmarks.year.figures import Megabytes, Row, Share

_LONG_SESSION = 2000  # calls


class Measures:
    """The measures, as methods. `NAMES` lists them."""

    NAMES = (
        *("capture", "prompt", "recall", "resume", "pages", "sync", "memory"),
        *("no_daemon", "remember", "fresh", "embeddings"),
    )

    def __init__(self, folder, material, rounds, model_name):
        self._bench, self._material = Bench(folder / "clone", rounds), material
        self._dice, self._model = random.Random(0), model_name
        self._unfinished = set()
        # Until this has run once after a checkout, git reads the newest files at every status.
        self._bench.run("git", "status")

    def capture(self):
        run = str(uuid.uuid4())
        with self._daemon():
            yield Row("a captured tool call", self._time(lambda: self._call(run)), 2, 1.5)

    def prompt(self):
        with self._daemon():
            yield Row("the prompt hook, by words", self._time(self._prompt), 7, 1.5)
            yield Row("its packet alone, from `context`", self._time(self._context))
        status = ("git", "--no-optional-locks", *quick_status.STATUS)
        yield Row("its `git status` alone", self._time(lambda: self._bench.seconds(*status)))

    def recall(self):
        with self._daemon():
            yield Row("`recall`, by words", self._time(self._recall), 5, 3)

    def resume(self):
        bench = self._bench
        with self._daemon():
            whole = self._time(lambda: bench.seconds(GITMEM, "resume"))
        status = self._time(lambda: bench.seconds("git", "status"))
        less = Timing(whole.seconds - status.seconds, whole.floor)
        yield Row("`resume`, less `git status`", less, 5, 1.5)

    def pages(self):
        with self._daemon():
            self._prompt()  # so that there is a packet to show
            for name, timing in pages.timings(self._bench, self._question()):
                yield Row(f"the page `{name}`", timing, 30, 1.5)

    def sync(self):
        """Beside it, plain git fetches the branch and pushes one such commit."""
        bench, branch = self._bench, "refs/heads/gitmem/main"
        git = ("git", "-c", "core.hooksPath=/dev/null")

        def after_a_write(*steps):
            bench.run(GITMEM, "task", "create", f"To be sent {uuid.uuid4()}")
            return sum(bench.seconds(*step) for step in steps)

        bare = (*git, "fetch", "origin", branch), (*git, "push", "origin", branch)
        with self._daemon():
            pairs = [
                (after_a_write((GITMEM, "sync")), after_a_write(*bare))
                for _ in range(min(bench.rounds, 7) + 1)
            ]
        found = Share(*map(statistics.median, zip(*pairs[1:], strict=True)))
        yield Row("`sync` of one record, to `git fetch` and `git push`", found, 1.5, 1.5)

    def memory(self):
        yield Row("the daemon with its children, by words", self._most_memory(), 200, 1.5)

    def no_daemon(self):
        with gitmem.open(self._bench.repo) as store:
            tasks = [task.id for task in store.tasks.list(limit=2000)]
        show = self._time(lambda: self._bench.seconds(GITMEM, "show", self._dice.choice(tasks)))
        yield Row("`show`, without the daemon", show, 7, None)
        yield Row("`recall`, without the daemon", self._time(self._recall), 8, None)

    def remember(self):
        yield from self._remembering("without the daemon")
        with self._daemon():
            yield from self._remembering("with the daemon")

    def _remembering(self, how):
        bench, run = self._bench, str(uuid.uuid4())
        as_agent = ("env", "GITMEM_ACTOR=agent:claude-code", f"GITMEM_SESSION={run}", GITMEM)
        found, calls = [], 0
        for wanted in (20, _LONG_SESSION):
            self._add_calls(run, range(calls, calls := wanted))
            found.append(self._time(lambda: bench.seconds(*as_agent, "remember", self._fact())))
            yield Row(f"an agent's `remember` {how}, {calls:,} calls into its session", found[-1])
        self._hook(run, hook_event_name="SessionEnd")
        bench.run(GITMEM, "jobs", "run")
        yield Row(f"late to early, {how}", Share(found[1].seconds, found[0].seconds), 1)

    def fresh(self):
        origin = self._bench.repo.with_name("origin.git")
        seconds, floor, most = fresh_clone.first_answers(origin, self._question())
        found = Share(seconds, floor)
        yield Row("a fresh clone's `init`, `task ready` and `recall`, to `git archive`", found, 8)
        yield Row("the same, in memory", Megabytes(most), 300)
        yield Row("its first hook, after `init`", fresh_clone.first_hook(origin))

    def embeddings(self):
        os.environ[model.VARIABLE] = self._model
        try:
            self._embed_with_stand_ins()
            with self._daemon():
                yield Row("the prompt hook, with embeddings", self._time(self._prompt), 12, 1.5)
            yield Row(
                "the daemon with its children, with embeddings", self._most_memory(), 400, 1.5
            )
        finally:
            os.environ[model.VARIABLE] = model.OFF

    def _embed_with_stand_ins(self):
        """Give each text the vectors of one of 256 real ones. To embed them all takes hours."""
        read, known = model.Model.read, {}

        def stand_in(ready, text):
            if (key := zlib.crc32(text.encode(errors="replace")) % 256) not in known:
                known[key] = read(ready, text)
            return known[key]

        with gitmem.open(self._bench.repo) as store:
            download.prepare(store.state_dir)
            with mock.patch.object(model.Model, "read", stand_in):
                store.jobs.embed()

    def _most_memory(self):
        """Return the daemon's peak from its start, through an agent's turns and their chores."""
        bench = self._bench
        with self._daemon(settle=False), footprint.watching_memory(bench) as seen:
            for _ in range(min(bench.rounds, 5)):
                run = str(uuid.uuid4())
                self._prompt(run)
                for _ in range(10):
                    self._call(run)
                self._recall()
                bench.run(GITMEM, "remember", self._fact())
                bench.run(GITMEM, "search", "session hook")
                bench.run(GITMEM, "resume")
                self._hook(run, hook_event_name="Stop", last_assistant_message=self._fact())
                self._hook(run, hook_event_name="SessionEnd")
            footprint.wait_for_chores(bench)
        return Megabytes(max(seen))

    @contextmanager
    def _daemon(self, *, settle=True):
        self._bench.use_daemon(True, pause=0)
        try:
            if settle:
                footprint.wait_for_chores(self._bench)
            yield
            for run in [*self._unfinished]:  # or later measures would have them as live agents
                self._hook(run, hook_event_name="SessionEnd")
            footprint.wait_for_chores(self._bench)
        finally:
            self._bench.use_daemon(False)

    def _time(self, step):
        return self._bench.timing(lambda number: step())

    def _hook(self, run, **event):
        self._unfinished.add(run)
        if event["hook_event_name"] == "SessionEnd":
            self._unfinished.remove(run)
        said = json.dumps({"session_id": run, "cwd": str(self._bench.repo)} | event)
        launcher = self._bench.repo / ".git/gitmem/bin/gitmem"  # which is what an agent runs
        return self._bench.seconds(launcher, "hook", "claude-code", stdin=said.encode())

    def _add_calls(self, run, numbers):
        """Put real calls in a session's ledger, as that many hooks would.

        The last are always the same, since they become the evidence, whose cost varies.
        """
        ledger, name = Ledger(self._bench.repo / ".git/gitmem"), session_id("claude-code", run)
        self._call(run)
        with ledger.locked(name), ledger.appending(name) as appender:
            for number in numbers:
                own = {"id": derived_id("r", run, number), "event_id": f"call-{number}"}
                own |= {"agent": "claude-code", "run": run, "at": times.now(), "source": "hook"}
                real = self._real_calls[(numbers[-1] - number) % len(self._real_calls)]
                appender.add(real._replace(subagent="", **own))

    def _call(self, run):
        real = self._dice.choice(self._real_calls)
        call = {"tool_name": "Bash", "tool_input": {"command": real.command}}
        call |= {"tool_use_id": str(uuid.uuid4()), "tool_response": {"stdout": real.output}}
        return self._hook(run, hook_event_name="PostToolUse", **call)

    def _prompt(self, run=None):
        """Send a real first prompt, as a new session's."""
        prompt = self._dice.choice(self._first_prompts)
        return self._hook(
            run or str(uuid.uuid4()), hook_event_name="UserPromptSubmit", prompt=prompt
        )

    def _context(self):
        return self._bench.seconds(GITMEM, "context", "--", self._dice.choice(self._first_prompts))

    def _recall(self):
        return self._bench.seconds(GITMEM, "recall", "--", self._question())

    def _question(self):
        """Return the subject of a real commit."""
        return self._dice.choice(self._material.commits)[0].partition("\n")[0]

    def _fact(self):
        return f"See {uuid.uuid4().hex[:8]}: {self._dice.choice(self._material.issues)['title']}"

    @cached_property
    def _first_prompts(self):
        prompts = (
            (t.text for t in traces if t.kind == "prompt") for traces, _ in self._material.sessions
        )
        return [text for text in map(next, prompts) if len(own_words(text).split()) > 5]

    @cached_property
    def _real_calls(self):
        traces = (trace for traces, _ in self._material.sessions for trace in traces)
        return [trace for trace in traces if trace.command and trace.status == "ok"]
