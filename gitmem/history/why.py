"""`gitmem why`: what a subject names, and where the trail starts for each kind of subject."""

import os
from collections.abc import Callable, Iterable
from itertools import chain

from gitmem.checkpoints import commit_links
from gitmem.errors import AmbiguousError, InvalidError, NotFoundError
from gitmem.git import history
from gitmem.git.dirs import is_object_id
from gitmem.history import shown_files
from gitmem.history.lines import explain
from gitmem.history.shown_files import NotShownError
from gitmem.history.trail import LOOK_BACK, Trail, Why
from gitmem.memory import curated
from gitmem.memory.citations import Citations
from gitmem.memory.code.places import Place, from_root
from gitmem.records import values
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.collaboration import Collaboration
from gitmem.records.curated import FILES, PREFIX
from gitmem.records.event import Event, Evidence, in_effect
from gitmem.records.goal import Goal
from gitmem.records.learned import Observation, Summary
from gitmem.records.memory import RELATIONS, Memory
from gitmem.records.session import Episode, Session
from gitmem.records.skill import Skill
from gitmem.records.task import Task
from gitmem.records.trait import Trait
from gitmem.sessions import timeline
from gitmem.sessions.episode_records import LOCAL
from gitmem.sessions.evidence import evidence_of
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.phrases import shorten

_MOST = 10  # commits of a file, and episodes or checkpoints of a task


class Inquiry:
    """Works out what a subject names, and starts the trail from there."""

    def __init__(self, trail: Trail, get: Callable[[str], Record]) -> None:
        self.trail, self.get, self.store = trail, get, trail.store

    def answer(self, subject: str) -> Why:
        """Explain a subject, which is tried as a file, then as an id, and then as a commit."""
        why = self._about_code(subject) or self._about_id(subject)
        self.trail.finish(why)
        return why

    def _about_id(self, name: str) -> Why:
        git = self.store.repo.git
        try:
            commit = history.full_id(git, name) if name.strip() else None
        except ValueError:  # a NUL or a lone surrogate, which no argument of a program can hold
            commit = None
        if commit and history.is_ancestor(git, commit, self.store.tip()):
            raise InvalidError(
                f"{name} is a commit of the store, not of the code.",
                f"`gitmem diff {name}^ {name}` describes it.",
            )
        try:
            if not commit or "-" in name:
                return self._about_record(self.get(name))
        except NotFoundError as error:
            if not name.startswith(f"{PREFIX}-") and (events := self.store.index.events(name)):
                return Why("deleted", name, events=events)
            if isinstance(error, AmbiguousError) or name.startswith("m-"):
                raise
        if name.startswith("r-") and not commit:
            return self._about_trace(name)
        if name.startswith(f"{PREFIX}-") and (why := self._about_entry(name)):
            return why
        if not commit and not (
            is_object_id(name) and commit_links.checkpoints_of(self.store, name)
        ):
            raise NotFoundError(
                f"{name!r} is not a record, a commit or a file here.",
                "Give an id, a commit, PATH, PATH:LINE or PATH::symbol.",
            )
        why = Why("commit", commit or name)
        self.trail.add_commits(why, [why.subject])
        read = commit_links.read_commit(self.store, why.subject)
        paths = history.changed_blobs(git, read) if read else {}
        why.files = shown_files.among(self.store, sorted(paths))
        self.trail.relate(
            self.trail.citing([Place(path) for path in paths]), "cites a file that it changed"
        )
        return why

    def _about_code(self, subject: str) -> Why | None:
        if not (place := place_named(self.store, subject)):
            return None
        repo, path = self.store.repo, place.path
        why = Why("line" if place.lines else "file", str(place))
        self._explain_lines(why, place)
        if place.lines and why.stretches:
            commits = [*dict.fromkeys(s.commit.commit if s.commit else "" for s in why.stretches)]
        elif place.lines:
            blamed = history.blame(repo.git, path, *place.lines)
            numbers = range(place.lines.first, place.lines.last + 1)
            commits = [*dict.fromkeys(blamed[n][0] if n in blamed else "" for n in numbers)]
        else:
            git = repo.git.using("--literal-pathspecs")
            listed = git.maybe(
                "log", f"-{_MOST}", "--follow", "--no-show-signature", "--format=%H", "--", path
            )
            commits = (listed or "").split()
            if git.text("status", "--porcelain", "--", path):
                commits.insert(0, "")  # as blame marks an uncommitted line
        self.trail.relate(self.trail.citing([place]), "cites it")
        self.trail.add_commits(why, [*filter(None, commits[:_MOST])], path)
        if "" in commits:
            why.notes.append("It has uncommitted changes.")
            recent = self.trail.episodes.list(since=times.later(times.now(), -LOOK_BACK))
            why.episodes[:0] = [e for e in recent if path in e.files and not e.commits][:3]
        return why

    def _explain_lines(self, why: Why, place: Place) -> None:
        try:
            why.stretches = explain(self.trail, place.path, place.lines).stretches
        except NotShownError as refusal:
            why.notes.append(refusal.cause)

    def _about_record(self, record: Record) -> Why:
        store = self.store
        if isinstance(record, Memory | Trait):
            store, _ = self.trail.personal.find(Record, record.id)
        why = Why(record.kind, record.id, record, store.index.events(record.id))
        if isinstance(record, Memory):
            self._follow_memory(why, store, record)
        elif isinstance(record, Goal | Collaboration):
            self.trail.tasks[record.task] = None
            if isinstance(record, Goal) and (task := store.index.find(Task, record.task)):
                about = self._about_record(task)
                why.checkpoints, why.episodes = about.checkpoints, about.episodes
        elif isinstance(record, Task):
            self._follow_task(why, record)
        elif isinstance(record, Checkpoint | Handoff):
            self._follow_checkpoint(why, record)
        elif isinstance(record, Observation):
            self.trail.add_episode(why, record.episode)
            self._add_evidence(why, record.evidence)
            self.trail.relate(store.index.ids(Memory, id=record.memory), "it became this")
        elif isinstance(record, Summary | Skill):
            uses = store.index.ids(Episode, skills=record.name) if isinstance(record, Skill) else ()
            for name in (*record.sources, *sorted(uses))[: 2 * _MOST]:
                self.trail.add_episode(why, name)
            goals = store.index.select(Goal, id=getattr(record, "goal", ""))
            self.trail.tasks |= dict.fromkeys(goal.task for goal in goals)
        elif isinstance(record, Session):
            why.episodes = [*self.trail.episodes.list(session=record.id, limit=_MOST)]
        elif isinstance(record, Episode):
            why.episodes = [record]
            for commit in record.commits:
                why.commits.append(self.trail.commit(commit))
                why.checkpoints += commit_links.checkpoints_of(store, commit)
        return why

    def _follow_task(self, why: Why, task: Task) -> None:
        index, trail = self.store.index, self.trail
        trail.tasks |= dict.fromkeys((*index.ids(Task, parent=task.id), task.parent, *task.after))
        checkpoints = index.select(Checkpoint, task=task.id, order=["-sequence"], limit=_MOST)
        why.checkpoints = [commit_links.Link(each, inferred=False) for each in checkpoints]
        why.episodes = [*trail.episodes.list(task=task.id, limit=_MOST)]
        trail.relate(index.ids(Memory, task=task.id), "learned on this task")
        trail.relate(index.memories_naming([task.id]), "learned on this task")

    def _follow_checkpoint(self, why: Why, record: Checkpoint | Handoff) -> None:
        self.trail.tasks[record.task] = None
        checkpoint = (
            record
            if isinstance(record, Checkpoint)
            else self.store.index.find(Checkpoint, record.checkpoint)
        )
        if not checkpoint:
            return
        if checkpoint.commit and checkpoint.trigger == "commit":
            self.trail.add_commits(why, [checkpoint.commit])
            return
        why.checkpoints.append(commit_links.Link(checkpoint, inferred=False))
        if checkpoint.commit:
            why.commits.append(self.trail.commit(checkpoint.commit))

    def _follow_memory(self, why: Why, store: Store, memory: Memory) -> None:
        why.record = standing = self.trail.memories.standing(memory)
        self.trail.tasks |= dict.fromkeys((memory.task, *(event.task for event in why.events)))
        for event in in_effect(why.events):
            self.trail.add_episode(why, event.episode)
            self._add_evidence(why, event.evidence)
            if is_object_id(event.invalidated_by):
                why.commits.append(self.trail.commit(event.invalidated_by))
            self.trail.relate(store.index.ids(Memory, id=event.invalidated_by), "invalidated it")
        if commit := standing.source.commit:
            why.commits.insert(0, self.trail.commit(commit))
            found = store.index.select(Checkpoint, trigger="commit", commit=commit)
            found += store.index.select(Checkpoint, trigger="commit", rewritten_from=commit)
            why.checkpoints = [commit_links.Link(each, inferred=False) for each in found]
        for relation in RELATIONS:
            said = relation.replace("derived_from", "derives from")
            self.trail.relate(
                store.index.ids(Memory, id=getattr(memory, relation)), f"it {said} this"
            )
            self.trail.relate(store.index.ids(Memory, **{relation: memory.id}), f"{said} it")
        self.trail.relate(store.index.memories_naming([memory.id]), "it invalidated this")
        for seen in store.index.select(
            Observation, memory=memory.id, order=["created"], limit=_MOST
        ):
            how = f"by {seen.model}" if seen.model else "from the traces, with no model"
            why.notes.append(f"It was learned {how}, in the observation {seen.id}.")
        if not why.events:
            why.notes.append(
                f"It has no provenance, so it was added with plain git: `gitmem log {memory.id}`."
            )

    def _add_evidence(self, why: Why, evidence: Iterable[Evidence]) -> None:
        for item in map(self.trail.fullest_evidence, evidence):
            (why.prompts if item.kind == "prompt" else why.evidence).append(item)

    def _about_trace(self, name: str) -> Why:
        naming = self.store.index.memories_naming([name])
        self.trail.relate(naming, "has it as evidence")
        try:
            trace = self.trail.traces.get(name)
        except NotFoundError:
            events = chain(*self.store.index.events_of(naming).values())
            shared = (item for event in events for item in event.evidence if item.id == name)
            if not (item := next(shared, None)):
                raise
            return Why(
                "trace", name, evidence=[item], notes=["The whole trace is not in this clone."]
            )
        why = Why("trace", trace.id, trace, evidence=[evidence_of(timeline.entry_of(trace), LOCAL)])
        self.trail.relate(self.store.index.memories_naming([trace.id]), "has it as evidence")
        self.trail.add_episode(why, trace.episode)
        return why

    def _about_entry(self, name: str) -> Why | None:
        stores = self.trail.personal.in_scope(None)
        found = [
            entry
            for store in stores
            for file in FILES.values()
            for entry in curated.read(store, file).entries
            if entry.id.startswith(name)
        ] or [entry for store in stores for entry in _removed_entries(store, name)]
        if not found:
            return None
        entry, *others = {entry.id: entry for entry in found}.values()
        if others:
            listed = "".join(
                f"\n  {each.id}  {shorten(values.line(each.text), 60)}"
                for each in (entry, *others)[:8]
            )
            raise AmbiguousError(f"{name!r} fits several entries:{listed}", "Give more of the id.")
        by_hand = f"It was written by hand: see `git blame gitmem/main {entry.path}`."
        return Why(
            "entry", entry.id, entry, [*entry.events], notes=[] if entry.events else [by_hand]
        )


def place_named(store: Store, subject: str) -> Place | None:
    """Return the file that a subject names, with the lines of any symbol, or else None."""
    root, place = store.repo.location.worktree, Place.parse(subject)
    if not root or not subject.isprintable():
        return None
    paths = from_root(root, place.path)
    files = (p for p in paths if os.path.isfile(root / p))  # noqa: PTH113  (a long name would raise)
    if not (path := next(files, None)):
        return None
    _, lines = Citations(store).code.locate(place._replace(path=path))
    return Place(path, lines if place.lines or place.symbol else None)


def _removed_entries(store: Store, prefix: str) -> list[curated.Entry]:
    events: dict[str, list[Event]] = {}
    for event in store.index.events_by_prefix(prefix):
        events.setdefault(event.record, []).append(event)
    return [
        curated.Entry(name, own[-1].file, own[-1].text, "removed", "", tuple(own))
        for name, own in events.items()
    ]
