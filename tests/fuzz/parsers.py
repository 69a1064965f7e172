"""The targets for what reads commands, their output, plans, documents, times and git's own data.

`targets.py` says how an input is divided.
"""

import json
import shutil
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from gitmem.checkpoints.own_work import conversation, transcripts, waiting, work
from gitmem.checkpoints.own_work.notes import Notes
from gitmem.errors import GitmemError
from gitmem.git import ids, snapshot
from gitmem.git.backend import Raw
from gitmem.git.dirs import LOCAL_REFS
from gitmem.git.entry import FILE, TREE, Entry, tree_bytes
from gitmem.git.objects import Objects
from gitmem.git.remote import WORK_REFS
from gitmem.history.rewind import Rewind
from gitmem.records.trace import Trace
from gitmem.sessions import check_output, checks, commands, plans, shared_commands, shell, todos
from gitmem.sessions.destructive_commands import risk_in
from gitmem.sessions.pushback import pushes_back
from gitmem.sessions.task_files import tasks_in
from gitmem.text import error_lines, globs, prompts, times
from gitmem.transfer.importers.file_names import FileNames
from gitmem.transfer.importers.markdown import read_markdown_files
from tests.fuzz.parser_seeds import DOCUMENTS, OWN_WORK, TASK_FILES
from tests.fuzz.seeds import PIECE


class Parsers:
    """A part of `Targets`, which has the repository and its store."""

    def commands(self, data):
        """Any line can be read, and nothing that follows `rm -rf` makes it harmless."""
        line = as_text(data)
        assert risk_in(f"rm -rf build\n{line}")
        risk_in(line)
        shell.overwritten(line)
        commands.edits_files(line)
        commands.is_typo(commands.parse(line, "/a/b", "/a"), commands.parse("pytest -q"))
        shared_commands.checks_in(line)
        checks.checks_in(Trace(kind="tool", command=line, status="ok", output="1 passed"))

    def output(self, data):
        """Any output has a verdict or none, and an error's signature is one line."""
        text = as_text(data)
        for category in ("test", "build"):
            assert check_output.printed_result(category, text) in (True, False, None)
        check_output.check_shown(text, "run")
        check_output.never_ran(text)
        check_output.shows_trouble(text)
        signature = error_lines.signature(text, failed=True)
        assert "\n" not in signature
        error_lines.particulars(signature)
        error_lines.is_error_in(signature, text)

    def plans(self, data):
        """Any prompt or plan can be read, and any call leaves to-dos that each have a text."""
        tool, content = divided(data)
        text = as_text(content)
        given, _, result = text.partition("\n")
        call = Trace(kind="tool", tool=tool, input=given, output=result, status="ok")
        if todos.keeps_todos(call):
            assert all(todo.text for todo in todos.todos_after([call, call]))
            return
        assert all(plans._outline(prompts.approved_plan(text) or text)[1])
        pushes_back(prompts.own_words(text))
        prompts.is_notice(text)

    def documents(self, data):
        """A decision record, a rule file or a file of tasks is read, and its scope matches."""
        name, content = divided(data)
        if name not in DOCUMENTS | TASK_FILES:
            return
        shutil.rmtree(folder := self._repo.path / "source", ignore_errors=True)
        file = self._repo.write(f"source/{name}", content)
        if name in TASK_FILES:
            assert all(task.command for task in tasks_in(folder))
            return
        with suppress(GitmemError):
            batch = read_markdown_files([file], FileNames(self._store, ""), lambda *_: None)
            for item in batch.items:
                globs.covers(item.record.applies_to, "source/src/a" + "a" * 40 + ".py")

    def times(self, data):
        """A time or a duration is refused by name, or else reads as one that can be stored."""
        text = as_text(data)
        for ahead in (False, True):
            with _refusal_of(text):
                first, last = times.span_of(text, ahead=ahead)
                assert first <= last and times.stamp(datetime.fromisoformat(last)) == last
        with _refusal_of(text):
            assert times.seconds_in(times.stored_duration(text)) == times.seconds_in(text)

    def snapshots(self, data):
        """One file of a rewind point or of own work is passed over or refused, or else usable."""
        name, content = divided(data)
        if name not in OWN_WORK:
            return
        store, private = self._store, self._store.repo.private
        files = {path: text.encode() for path, text in OWN_WORK.items()} | {name: content}
        tree = private.objects.write_tree(None, files)
        commit = private.objects.write_commit(tree, [], "A snapshot", ("a", "b"))
        with suppress(GitmemError):
            if name in (snapshot.ABOUT, snapshot.MANIFEST):
                (ref := private.folder / f"{LOCAL_REFS}rw-3f9k2x7q4mz").parent.mkdir(exist_ok=True)
                ref.write_text(f"{commit}\n")
                json.dumps([vars(point) for point in Rewind(store).points(every_worktree=True)])
            elif found := work.read_work(private, f"{WORK_REFS}a/b/c/w", commit):
                json.dumps(found.to_json())
                found.described()
                hash((found.version, *(each.version for each in found.common.values())))
                waiting.is_settled(store, found, Notes())
                self._write_conversation(work.read_part(private, commit, work.CONVERSATION))

    def trees(self, data):
        """Any bytes are refused as a tree, or else a change to it changes only that path."""
        objects, held = self._objects_in_memory
        held.clear()
        path, _, raw = data.partition(PIECE.encode())
        blob = held.add("blob", b"new")
        inner = held.add("tree", tree_bytes({"a": Entry(FILE, held.add("blob", b""))}))
        tree = held.add("tree", raw.replace(b"<tree>", bytes.fromhex(inner)))
        with suppress(GitmemError):
            before = {name: new for name, _, new in objects.diff(None, tree)}
            assert all(entry.mode != TREE for entry in before.values())
            objects.listing(tree)
            objects.entry(tree, name := as_text(path))
            changed = objects.write_tree(tree, {name: b"new"})
            assert objects.entry(changed, name) == Entry(FILE, blob)
            for other, _, _ in objects.diff(tree, changed):
                assert f"{other}/".startswith(f"{name}/"), other

    def _write_conversation(self, text):
        root, home = self._repo.path, self._world.root
        for agent, folder in (("claude-code", ".claude"), ("codex", ".codex")):
            shutil.rmtree(home / folder, ignore_errors=True)
            with suppress(OSError):  # its caller gives notice
                transcripts.write(agent, conversation.read(text, root), root)

    @cached_property
    def _objects_in_memory(self):
        repo = self._store.repo
        objects = Objects(repo.location.common_dir, repo.git)
        objects._backend = _Memory(repo.id_format)
        return objects, objects._backend


class _Memory(dict):
    """A back end that, unlike git's, takes any bytes as a tree."""

    def __init__(self, id_format):
        self._id_format = id_format

    has, read = dict.__contains__, dict.get

    def add(self, kind, data):
        self[name := ids.object_id(kind, data, self._id_format)] = Raw(kind, data)
        return name

    def write(self, objects):
        for each in objects:
            self.add(*each)


class _refusal_of(suppress):
    """Let through only the ValueError that quotes the text, and none of Python's own."""

    def __init__(self, text):
        self._quoted = repr(text[:60])

    def __exit__(self, kind, error, _):
        return kind is ValueError and self._quoted in str(error)


def divided(data):
    first, _, rest = data.partition(b"\n")
    return first.decode(errors="backslashreplace"), rest


def as_text(data):
    return data.decode(errors="surrogateescape")
