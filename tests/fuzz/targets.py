"""What must hold for any input. A target raises if it does not.

An input's first line chooses among a target's formats, and the rest is the content.
"""

import json
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from gitmem.capture import hook
from gitmem.capture.agents import AGENTS
from gitmem.capture.secrets import TraceRedactor
from gitmem.capture.transcripts.tokens import tokens_by_day
from gitmem.errors import GitmemError, InvalidError
from gitmem.git.dirs import BRANCH_REF
from gitmem.index import rows
from gitmem.local.ledger import Ledger, read_lines
from gitmem.records import codec
from gitmem.records.base import Record
from gitmem.records.curated import Page
from gitmem.records.task import Comment, Task
from gitmem.redaction.redactor import Redactor
from gitmem.sessions import shell, timeline
from gitmem.sessions.episode_records import derive_records
from gitmem.sessions.last_work import last_work
from gitmem.sessions.transcript_import import Importer
from gitmem.store.file_merge import merge_file
from gitmem.store.scrub import Scrubber
from gitmem.store.store import Store
from gitmem.text.stored_text import decode_stored
from gitmem.transfer.importers.facts import facts_in
from tests.fuzz.parsers import Parsers, as_text, divided
from tests.fuzz.seeds import NOTES, PIECE, TOKEN
from tests.fuzz.sources import Sources

SLOW = 5  # seconds of processor time; quadratic work on a stretched input takes far more
_STRETCHED = 200_000  # bytes
_STRETCHABLE = (
    *("codec", "values", "redactor", "hooks"),
    *("commands", "output", "plans", "documents", "times"),
)


class Targets(Parsers, Sources):
    def __init__(self, world):
        self._world = world

    def named(self, name):
        def run(data):
            started = time.process_time()
            getattr(self, name)(data)
            assert time.process_time() - started < SLOW, "it is slow"

        return run

    def codec(self, data):
        """A file is refused, or else survives being written, amended, merged and indexed."""
        path, content = divided(data)
        if path == "MEMORY.md":
            page = Page.parse(content)
            assert decode_stored(page.to_bytes()) == decode_stored(content)
            return
        try:
            value = codec.decode_file(path, content)
        except GitmemError:
            return
        if value is None:
            return
        json.dumps(value.to_json())
        assert _reads_as(path, codec.encode(value), value)
        if isinstance(value, Record):
            left, right = replace(value, title="New: title"), replace(value, created_by="agent:b")
            sides = codec.amend(content, value, left), codec.amend(content, value, right)
            assert _reads_as(path, sides[0], left) and _reads_as(path, sides[1], right)
            merged, lost = merge_file(self._store.repo.git, path, (content, content), sides)
            both = codec.decode_file(path, merged)
            assert (both.title, both.created_by, lost) == (left.title, right.created_by, None)
            with self._tables as db:
                rows.insert(db, rows.rows_of([rows.File(path, "", content)]))
                db.rollback()

    def values(self, data):
        """Any text that the write path accepts is read back as it was accepted."""
        title, body, label, comment, key, value = (as_text(data).split(PIECE) + ["x"] * 6)[:6]
        task = Task(id="t-3f9k2x7q4mz", title=title, objective=body, labels=(label,))
        comments = (Comment(id="i-3f9k2x7q4mz", text=comment),)
        extra = {f"x{key}": {key: [value, {key: value}]}}
        with suppress(InvalidError):
            plain = Scrubber().shape(task)
            full = Scrubber().shape(replace(task, comments=comments, extra=extra))
            codec.check_size(task.path, len(codec.encode(full)))
            assert _reads_as(task.path, codec.encode(full), full)
            assert _reads_as(task.path, codec.amend(codec.encode(plain), plain, full), full)

    def redactor(self, data):
        """It hides a token wherever that stands as a word, and a second pass changes nothing."""
        before, _, after = as_text(data).partition(PIECE)
        once = Redactor().text(before + after)
        assert Redactor().text(once) == once
        planted = f"{before} {TOKEN} {after}"
        assert TOKEN[-12:] not in Redactor().text(planted) or TOKEN[-12:] in before + after
        for limit in (100, 32_000):
            traced = TraceRedactor((), ()).bounded(planted, limit)
            assert TOKEN[-12:] not in traced or TOKEN[-12:] in before + after

    def hooks(self, data):
        """Each line is an event. It is refused or stored, and what is stored can be digested."""
        agent, content = divided(data)
        home = hook.find_home(str(self._repo.path))
        with self._ledger_checked():
            for line in content.split(b"\n")[:12] if agent in AGENTS else ():
                with suppress(GitmemError):
                    hook.record(home, agent, hook.parse(line), by_cursor=False)

    def transcripts(self, data):
        """A file is refused or read, and reading it again adds nothing."""
        name, content = divided(data)
        agent, _, suffix = name.partition(".")
        if agent not in AGENTS or suffix not in ("json", "jsonl"):
            return
        file = self._world.here.write(f"{suffix}/run.{suffix}", content)
        tokens_by_day(agent, file, "s")
        with self._ledger_checked(), suppress(GitmemError):
            Importer(self._store, agent).run(file)
            assert Importer(self._store, agent).run(file).imported == 0

    def importers(self, data):
        """What is imported can be read and exported, and importing it again changes nothing."""
        name, content = divided(data)
        if name in NOTES:
            shutil.rmtree(folder := self._repo.path / "source", ignore_errors=True)
            self._repo.write(f"source/{name}", content)
            name = "backlog" if name.startswith("backlog/") else "markdown"
            content = folder
        elif name not in ("jsonl", "beads"):
            return
        api, store = self._repo.api, self._store
        start = store.tip()
        try:
            api.import_records(name, content)
        except GitmemError:
            assert store.tip() == start
            return
        tip = store.tip()
        try:
            assert not api.problems()
            api.import_records(name, content)
            exported = "\n".join(json.dumps(row) for row in api.export()).encode()
            assert not api.import_records("jsonl", exported).skipped
            assert store.tip() == tip
        finally:
            store.repo.objects.swap_ref(BRANCH_REF, store.tip(), start, "start again")

    def stretched(self, data):
        """Another target's input, with one piece of it repeated, to bring out quadratic time."""
        name, content = divided(data)
        start, piece, end = (content.split(PIECE.encode(), 2) + [b""] * 2)[:3]
        if piece and name == "commands":  # of which only so much is read
            self.commands(start + piece * (shell.MAX_LENGTH // 2 // len(piece)) + end)
        if piece and name in _STRETCHABLE:
            getattr(self, name)(start + piece * (_STRETCHED // len(piece)) + end)
        elif piece and name == "markdown":  # only read, since each piece may rightly be a record
            text = as_text(start + piece * (_STRETCHED // 5 // len(piece)) + end)
            assert all(fact.text for fact in facts_in(text))

    @contextmanager
    def _ledger_checked(self):
        ledger = Ledger(self._store.folder)
        try:
            yield
            for session, file in ledger.own().items():
                assert all(line.trace for line in read_lines(file.path))
                line = timeline.load(ledger, session)
                last_work(ledger, session)
                if line.entries:
                    found = derive_records(line, "excerpts", lambda short: None)
                    for record in (found.session, *(episode for episode, _ in found.episodes)):
                        record = Scrubber().shape(record)
                        assert _reads_as(record.path, codec.encode(record), record)
        finally:
            for folder in (ledger.folder, self._store.folder / "pending"):
                shutil.rmtree(folder, ignore_errors=True)

    @cached_property
    def _repo(self):
        return self._world.repo("repo")

    @cached_property
    def _store(self):
        return Store(self._repo.path, None, print)

    @cached_property
    def _tables(self):
        db = sqlite3.connect(":memory:")
        self._store.index.manifest()
        with closing(sqlite3.connect(self._store.folder / "index/records.db")) as empty:
            empty.backup(db)
        return db


def _reads_as(path, data, value):
    try:
        return codec.decode_file(path, data).dump() == value.dump()
    except InvalidError as error:
        raise AssertionError(f"what was written cannot be read: {error}") from None
