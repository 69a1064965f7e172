"""A year of records, as twenty clones wrote and merged them.

Beside the sessions with their episodes, 35% are checkpoints of commits, 25% memories, 20% tasks,
12% packets that were shown and 8% summaries, observations and feedback. The first clone is the one
that is measured, so it also has its own sessions' records whole, on its private side.
"""

import random
import re
from dataclasses import replace

from gitmem.git import dirs
from gitmem.memory.citations import Citations
from gitmem.records import codec, manifest
from gitmem.records.base import TITLE_WIDTH
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.event import Event
from gitmem.records.feedback import VERDICTS, Feedback, Injection
from gitmem.records.ids import derived_id
from gitmem.records.learned import Observation, Summary
from gitmem.records.manifest import Manifest
from gitmem.records.memory import TYPES, Memory
from gitmem.records.session import Episode
from gitmem.records.task import Task
from gitmem.text import times
from gitmem.text.phrases import shorten
from tests.benchmarks.speed.stores import fast_import, sized
from tests.benchmarks.year.code import CLONES, identity

_PER_COMMIT = 5  # records; with one, building the trees would take most of the time
_MERGE_EVERY = 10  # commits
_PER_MONTH = 300  # records for each place that is cited in a month
_AUTHORS = ("user", "agent:claude-code", "agent:codex")


class Records:
    """Makes the records in the order of their times, and writes the sessions on the way."""

    def __init__(self, store, material, retell, code, sessions):
        self._store, self._retell, self._code, self._sessions = store, retell, code, sessions
        self._dice = random.Random(len(code.commits))
        self._issues = [each for each in material.issues if each.get("description")]
        self._facts = _paragraphs(material)
        self._made = {kind: [] for kind in (Task, Memory, Episode, Observation)}
        self._anchors, self._month, self._private = [], None, []
        self.count = 0

    def write(self, size, sessions):
        repo = self._store.repo
        settings = Manifest(store_id=self._store.index.manifest().store_id, private="true")
        fast_import(repo.location.worktree, self._stream(size, sessions))
        repo.private.git  # noqa: B018  it makes private.git
        changes = _inline(settings, manifest.PATH) + b"".join(map(_inline, self._private))
        head = _head(dirs.PRIVATE_REF, self._code.commits[-1], 0, "session.record")
        fast_import(repo.private.folder, [head, changes])

    def _stream(self, size, sessions):
        """Yield the branch. Every so often a clone has missed a commit, and merges."""
        makers = (self._checkpoint, self._memory, self._task, self._packet, self._lesson)
        written = mark = 0
        while self.count < size or written < sessions:
            commits = self._code.commits
            number = min(1 + len(commits) * self.count // size, len(commits) - 1)
            commit, clone, files = commits[number], self._dice.randrange(CLONES), []
            self._cite_afresh(number, size)
            while written < sessions and written * size <= self.count * sessions:
                files += self._session(written, commit)
                written += 1
            for make in self._dice.choices(makers, (35, 25, 20, 12, 8), k=_PER_COMMIT):
                files += make(commits[min(number, len(commits) - 1)], clone)
                number += 1
            changes = b"".join(map(_inline, files))
            mark += 1
            yield _head(dirs.BRANCH_REF, commit, clone, "task.create", mark)
            if mark == 1:
                yield b"from %b\n" % self._store.tip().encode()
            if mark % _MERGE_EVERY:
                yield changes
                continue
            yield b"from :%d\n%b" % (mark - 2, changes)
            mark += 1
            yield _head(dirs.BRANCH_REF, commit, clone, "merge", mark)
            yield b"from :%d\nmerge :%d\n%b" % (mark - 2, mark - 1, changes)

    def _cite_afresh(self, number, size):
        """Once a month, fingerprint places that are being worked on. Later commits change some."""
        commits = self._code.commits
        if (month := 12 * number // len(commits)) == self._month:
            return
        self._month = month
        lately = commits[number : number + len(commits) // 12 + 1]
        paths = [
            self._dice.choice(self._dice.choice(lately).paths)
            for _ in range(size // _PER_MONTH + 1)
        ]
        places = [path + self._dice.choice(("", ":1-3", ":10-25", ":40-48")) for path in paths]
        self._anchors = Citations(self._store, commits[number].id).anchor_stored(places)

    def _session(self, number, commit):
        session, episodes = self._sessions.write(number, commit)
        self.count += 1 + len(episodes)
        self._made[Episode] += episodes
        if commit.clone == 0:
            self._private += [session, *episodes]
        title = shorten(commit.message.partition("\n")[0], TITLE_WIDTH)
        shared = [replace(each, title=title, request="", answer="") for each in episodes]
        return [session, self._event(session, commit, commit.clone, "session.record"), *shared]

    def _checkpoint(self, commit, clone):
        dice = self._dice
        checkpoint = self._new(
            Checkpoint,
            commit,
            title=commit.message.partition("\n")[0][:200].strip(),
            trigger="commit",
            commit=commit.id,
            branch="main",
            patch_ids=(f"{dice.getrandbits(160):040x}",),
            changes=tuple(f"{dice.getrandbits(48):012x} {path}" for path in commit.paths),
            task=self._lately(Task),
        )
        return [checkpoint, self._event(checkpoint, commit, commit.clone, "checkpoint.record")]

    def _memory(self, commit, clone):
        dice = self._dice
        anchors = tuple(
            dice.sample(self._anchors, int(dice.random() < 0.3 and bool(self._anchors)))
        )
        memory = self._new(
            Memory,
            commit,
            text=self._next(self._facts, Memory),
            type=dice.choice(TYPES),
            cite=tuple(anchor.id for anchor in anchors),
            task=self._lately(Task) if dice.random() < 0.3 else "",
        )
        created = self._event(memory, commit, clone, "memory.remember", anchors=anchors)
        if dice.random() < 0.85:
            return [memory, created]
        op, status = dice.choice((("confirm", "confirmed"), ("retract", "retracted")))
        return [*self._changed(memory, commit, clone, f"memory.{op}", status), created]

    def _task(self, commit, clone):
        telling, which = divmod(len(self._made[Task]), len(self._issues))
        issue = self._issues[which]
        earlier = {self._lately(Task) for _ in issue.get("dependencies", ())} - {""}
        task = self._new(
            Task,
            commit,
            title=" ".join(self._retell(issue["title"], telling).split()),
            objective=self._retell(issue["description"], telling).strip(),
            priority=issue.get("priority", 2),
            labels=tuple(issue.get("labels", ())),
            after=tuple(sorted(earlier)),
        )
        created = self._event(task, commit, clone, "task.create")
        if issue["status"] != "closed":
            return [task, created]
        return [*self._changed(task, commit, clone, "task.update", "done"), created]

    def _changed(self, old, commit, clone, op, status):
        """Return the record as its user left it a minute later, and the event."""
        new = replace(old, status=status, version=2, updated=times.later(old.updated, 60))
        change = {"version": 2, "from_status": old.status, "fields": ("status",)}
        return new, replace(self._event(new, commit, clone, op, **change), actor="user")

    def _packet(self, commit, clone):
        shown = {self._lately(Memory, 2000) for _ in range(3)} - {""}
        fields = {"trigger": "prompt", "memories": tuple(sorted(shown))}
        return [self._new(Injection, commit, **fields, **self._in_latest_episode())]

    def _lesson(self, commit, clone):
        episode, place = self._made[Episode][-1], self._in_latest_episode()
        kind, text = (
            self._dice.choice((Summary, Observation, Feedback)),
            self._next(self._facts, Observation),
        )
        if kind is Feedback and (memory := self._lately(Memory, 2000)):
            fields = place | {"memory": memory, "verdict": self._dice.choice(VERDICTS)}
        elif kind is Summary:
            fields = {"title": episode.title, "sources": (episode.id,), "session": episode.session}
            fields |= {"text": text}
        else:
            kind, fields = Observation, place | {"type": "explanation", "text": text}
        return [self._new(kind, commit, **fields)]

    def _in_latest_episode(self):
        episode = self._made[Episode][-1]
        return {"episode": episode.id, "session": episode.session}

    def _new(self, kind, commit, /, **fields):
        self.count += 1
        name, at = derived_id(kind.prefix, self.count), times.from_epoch(commit.at)
        made = kind(
            id=name, created=at, updated=at, created_by=self._dice.choice(_AUTHORS), **fields
        )
        self._made.get(kind, []).append(made)
        return made

    def _next(self, texts, kind):
        """Return the next text for a record of this kind. Each kind has tellings of its own."""
        telling, which = divmod(len(self._made[kind]), len(texts))
        return self._retell(texts[which], telling if kind is Memory else 50 + telling)

    def _lately(self, kind, among=50):
        return self._dice.choice(self._made[kind][-among:]).id if self._made[kind] else ""

    def _event(self, record, commit, clone, op, **fields):
        return Event(
            id=derived_id("e", record.id, op),
            record=record.id,
            op=op,
            at=record.updated,
            actor=record.created_by,
            identity=identity(clone),
            clone=f"{clone:012x}",
            to_status=record.status,
            code=commit.id,
            **fields,
        )


def _paragraphs(material):
    """Return the paragraphs of commit messages and agents' answers that could be memories."""
    answers = (t.text for traces, _ in material.sessions for t in traces if t.kind == "response")
    texts = (*(message.partition("\n")[2] for message, _ in material.commits), *answers)
    parts = (" ".join(part.split()) for text in texts for part in re.split(r"\n\n|\n[-*] ", text))
    found = [*{p: None for p in parts if 60 < len(p) < 600 and p[0].isalpha() and "@" not in p}]
    random.Random(0).shuffle(found)
    return found


def _head(ref, commit, clone, op, mark=1):
    who, message = identity(clone).encode(), f"{op}\n\nGitmem-Op: {op}\n".encode()
    return b"commit %b\nmark :%d\ncommitter %b %d +0000\n%b" % (
        (ref.encode(), mark, who, commit.at, sized(message))
    )


def _inline(file, path=None):
    return b"M 644 inline %b\n%b" % ((path or file.path).encode(), sized(codec.encode(file)))
