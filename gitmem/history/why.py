"""From a record, a commit or a line of code to the work and the knowledge behind it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from gitmem.capture.episodes import timeline
from gitmem.capture.episodes.digests import LOCAL
from gitmem.capture.sessions import Episodes
from gitmem.capture.traces import Traces
from gitmem.capture.witness import evidence_of
from gitmem.errors import AmbiguousError, InvalidError, NotFoundError
from gitmem.git import history
from gitmem.git.dirs import is_object_id
from gitmem.memory import curated
from gitmem.memory.citations import Citations
from gitmem.memory.code.places import Place, from_root
from gitmem.memory.memories import Memories
from gitmem.memory.standing import Standing
from gitmem.records import times
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.curated import FILES, PREFIX
from gitmem.records.event import Event, Evidence, in_effect
from gitmem.records.memory import BELIEVED, RELATIONS, Memory
from gitmem.records.schema import Data
from gitmem.records.session import Episode, Session
from gitmem.records.task import Task
from gitmem.records.trace import Trace
from gitmem.store.personal import Personal
from gitmem.store.store import Store
from gitmem.work import links

_MOST = 10  # commits of a file, and episodes or checkpoints of a task
_LOOK_BACK = 30 * 86400  # seconds before a commit in which its episodes began


@dataclass(frozen=True)
class CodeCommit:
    commit: str
    subject: str = ""  # empty if this clone does not have it
    author: str = ""
    at: str = ""


@dataclass(frozen=True)
class Related:
    standing: Standing
    relation: str

    def to_json(self) -> Data:
        return self.standing.to_json() | {"relation": self.relation}


@dataclass
class Why:
    kind: str  # a record's, or entry, trace, commit, file, line or deleted
    subject: str
    record: Record | Standing | curated.Entry | Trace | None = None
    events: list[Event] = field(default_factory=list)
    commits: list[CodeCommit] = field(default_factory=list)
    checkpoints: list[links.Link] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    prompts: list[Evidence] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    memories: list[Related] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> Data:
        def plain(value: object) -> object:
            if isinstance(value, list):
                return [plain(member) for member in value]
            return (
                value.to_json() if hasattr(value, "to_json") else getattr(value, "__dict__", value)
            )

        return {name: plain(value) for name, value in vars(self).items()}


@dataclass
class Inquiry:
    """One question. It gathers ids as it walks, and reads the records at the end."""

    store: Store
    personal: Personal
    get: Callable[[str], Record]
    memories: Memories
    episodes: Episodes
    traces: Traces
    _tasks: dict[str, None] = field(default_factory=dict)
    _memories: dict[str, str] = field(default_factory=dict)  # with how each is related

    def answer(self, subject: str) -> Why:
        """A file comes first, then an id, and then a commit."""
        why = self._about_code(subject) or self._about_id(subject)
        self._finish(why)
        return why

    def _about_id(self, name: str) -> Why:
        git = self.store.repo.git
        commit = history.full_id(git, name) if name.strip() else None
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
        if not commit and not (is_object_id(name) and links.checkpoints_of(self.store, name)):
            raise NotFoundError(
                f"{name!r} is not a record, a commit or a file here.",
                "Give an id, a commit, PATH, PATH:LINE or PATH::symbol.",
            )
        why = Why("commit", commit or name)
        paths = self._add_commit(why, why.subject)
        self._relate(self._citing([Place(path) for path in paths]), "cites a file that it changed")
        return why

    def _about_code(self, subject: str) -> Why | None:
        repo, place = self.store.repo, Place.parse(subject)
        root = repo.location.worktree
        paths = from_root(root, place.path) if root and subject.isprintable() else []
        if not root or not (path := next((p for p in paths if (root / p).is_file()), None)):
            return None
        anchor = Citations(self.store).code.anchor(place._replace(path=path), "")
        place = Place(path, Place.of(anchor).lines)
        why = Why("line" if place.lines else "file", str(place))
        if place.lines:
            commits = history.blame(repo.git, path, *place.lines)
        else:
            git = repo.git.using("--literal-pathspecs")
            listed = git.maybe(
                "log", f"-{_MOST}", "--follow", "--no-show-signature", "--format=%H", "--", path
            )
            commits = [""] * bool(git.text("status", "--porcelain", "--", path)) + (
                listed or ""
            ).split()
        self._relate(self._citing([place]), "cites it")
        for commit in filter(None, commits[:_MOST]):
            self._add_commit(why, commit, path)
        if "" in commits:
            why.notes.append("It has uncommitted changes.")
            recent = self.episodes.list(since=times.later(times.now(), -_LOOK_BACK))
            why.episodes[:0] = [e for e in recent if path in e.files and not e.commits][:3]
        return why

    def _about_record(self, record: Record) -> Why:
        store = (
            self.personal.find(Record, record.id)[0] if isinstance(record, Memory) else self.store
        )
        why = Why(record.kind, record.id, record, store.index.events(record.id))
        if isinstance(record, Memory):
            self._follow_memory(why, store, record)
        elif isinstance(record, Task):
            found = store.index.select(Checkpoint, task=record.id, order=["-sequence"], limit=_MOST)
            why.checkpoints = [links.Link(each, inferred=False) for each in found]
            why.episodes = [*self.episodes.list(task=record.id, limit=_MOST)]
            self._tasks |= dict.fromkeys((record.parent, *record.after))
            self._relate(store.index.ids(Memory, task=record.id), "learned on this task")
            self._relate(store.index.memories_naming([record.id]), "learned on this task")
        elif isinstance(record, Checkpoint | Handoff):
            self._tasks[record.task] = None
            own = (
                record
                if isinstance(record, Checkpoint)
                else store.index.find(Checkpoint, record.checkpoint)
            )
            if own and own.trigger == "commit":
                self._add_commit(why, own.commit)
            elif own:
                why.checkpoints.append(links.Link(own, inferred=False))
                why.commits += [self._commit(own.commit)] if own.commit else []
        elif isinstance(record, Session):
            why.episodes = [*self.episodes.list(session=record.id, limit=_MOST)]
        elif isinstance(record, Episode):
            why.episodes = [record]
            for commit in record.commits:
                why.commits.append(self._commit(commit))
                why.checkpoints += links.checkpoints_of(store, commit)
        return why

    def _follow_memory(self, why: Why, store: Store, memory: Memory) -> None:
        why.record = standing = self.memories.standing(memory)
        self._tasks |= dict.fromkeys((memory.task, *(event.task for event in why.events)))
        for event in in_effect(why.events):
            self._add_episode(why, event.episode)
            for item in map(self._at_hand, event.evidence):
                (why.prompts if item.kind == "prompt" else why.evidence).append(item)
            if is_object_id(event.invalidated_by):
                why.commits.append(self._commit(event.invalidated_by))
            self._relate(store.index.ids(Memory, id=event.invalidated_by), "invalidated it")
        if commit := standing.source.commit:
            why.commits.insert(0, self._commit(commit))
            found = store.index.select(Checkpoint, trigger="commit", commit=commit)
            found += store.index.select(Checkpoint, trigger="commit", rewritten_from=commit)
            why.checkpoints = [links.Link(each, inferred=False) for each in found]
        for relation in RELATIONS:
            said = relation.replace("derived_from", "derives from")
            self._relate(store.index.ids(Memory, id=getattr(memory, relation)), f"it {said} this")
            self._relate(store.index.ids(Memory, **{relation: memory.id}), f"{said} it")
        self._relate(store.index.memories_naming([memory.id]), "it invalidated this")
        if not why.events:
            why.notes.append(
                f"It has no provenance, so it was added with plain git: `gitmem log {memory.id}`."
            )

    def _about_trace(self, name: str) -> Why:
        naming = self.store.index.memories_naming([name])
        self._relate(naming, "has it as evidence")
        try:
            trace = self.traces.get(name)
        except NotFoundError:
            shared = (
                i
                for e in self.store.index.events_of(naming).values()
                for v in e
                for i in v.evidence
            )
            if not (item := next((item for item in shared if item.id == name), None)):
                raise
            return Why(
                "trace", name, evidence=[item], notes=["The whole trace is not in this clone."]
            )
        why = Why("trace", trace.id, trace, evidence=[evidence_of(timeline.entry_of(trace), LOCAL)])
        self._relate(self.store.index.memories_naming([trace.id]), "has it as evidence")
        self._add_episode(why, trace.episode)
        return why

    def _about_entry(self, name: str) -> Why | None:
        for store in self.personal.in_scope(None):
            entries = (
                entry for file in FILES.values() for entry in curated.read(store, file).entries
            )
            if entry := next((entry for entry in entries if entry.id.startswith(name)), None):
                by_hand = f"It was written by hand: see `git blame gitmem/main {entry.path}`."
                return Why(
                    "entry",
                    entry.id,
                    entry,
                    [*entry.events],
                    notes=[] if entry.events else [by_hand],
                )
            if events := store.index.events_by_prefix(name):
                own = [event for event in events if event.record == events[-1].record]
                gone = curated.Entry(
                    own[-1].record, own[-1].file, own[-1].text, "removed", "", tuple(own)
                )
                return Why("entry", gone.id, gone, own)
        return None

    def _add_commit(self, why: Why, commit: str, path: str = "") -> set[str]:
        """Returns the paths that it changed. With `path`, the episodes that edited that win."""
        found = links.checkpoints_of(self.store, commit)
        why.commits.append(about := self._commit(commit))
        why.checkpoints += found
        made = [link.checkpoint for link in found if link.checkpoint.trigger == "commit"]
        names = {commit, *(c for each in made for c in (each.commit, *each.rewritten_from))}
        if moments := [*filter(None, (about.at, *(each.created for each in made)))]:
            near = self.episodes.list(
                since=times.later(min(moments), -_LOOK_BACK), until=times.later(max(moments), 1)
            )
            behind = [episode for episode in near if not names.isdisjoint(episode.commits)]
            why.episodes += [episode for episode in behind if path in episode.files] or behind
        # One taken later only had this commit as its HEAD, so its task and episode did not make it.
        self._tasks |= dict.fromkeys(each.task for each in made)
        naming = self.store.index.memories_naming(names)
        for name, events in self.store.index.events_of(naming).items():
            if any(event.invalidated_by in names for event in events):
                self._relate([name], "invalidated by it")
            elif not path and events[0].code in names:
                self._relate([name], "written at this commit")
        if not found:
            why.notes.append(f"{commit[:10]} has no checkpoint: gitmem's hooks did not see it.")
        read = links.read_commit(self.store, commit)
        return set(history.changed_blobs(self.store.repo.git, read)) if read and not path else set()

    def _add_episode(self, why: Why, episode_id: str) -> None:
        try:
            why.episodes += [self.episodes.get(episode_id)] if episode_id else []
        except NotFoundError:
            why.notes.append(f"The episode {episode_id} is not shared with this clone.")

    def _finish(self, why: Why) -> None:
        index = self.store.index
        for link in why.checkpoints if why.kind in ("checkpoint", "task") else ():
            self._add_episode(why, link.checkpoint.episode)
        why.episodes = [*{episode.id: episode for episode in why.episodes}.values()]
        why.checkpoints = [*{link.checkpoint.id: link for link in why.checkpoints}.values()]
        is_own_evidence = bool(why.evidence)
        for episode in why.episodes:
            self._tasks[episode.task] = None
            why.prompts += self._prompts(episode)
            for run in () if is_own_evidence else episode.evidence:
                shared = Evidence(
                    id=run.id,
                    kind="tool",
                    command=run.command,
                    exit_code=run.exit_code,
                    error=run.error,
                )
                why.evidence.append(shared)
        self._relate(
            index.memories_naming(e.id for e in why.episodes),
            "learned in the same episode" if why.kind == "memory" else "learned in this work",
        )
        why.tasks = index.select(Task, id=self._tasks.keys() - {why.subject}, order=["created"])
        if why.kind in ("commit", "line", "file"):
            self._relate(
                index.ids(Memory, task=[task.id for task in why.tasks], status=BELIEVED),
                "learned on its task",
            )
        why.prompts = [*{item.id: item for item in why.prompts}.values()]
        why.evidence = [*{item.id: item for item in why.evidence}.values()]
        self._memories.pop(why.subject, None)
        stores = self.personal.in_scope(None)
        found = {m.id: m for store in stores for m in store.index.select(Memory, id=self._memories)}
        standings = self.memories.standings(
            [found[name] for name in self._memories if name in found]
        )
        why.memories = [Related(each, self._memories[each.memory.id]) for each in standings]
        why.notes = [*dict.fromkeys(why.notes)]

    def _prompts(self, episode: Episode) -> list[Evidence]:
        """From the ledger, else what the episode's digest shares of them."""
        rows = self.traces.list("prompts", episode=episode.id)
        if own := [
            evidence_of(timeline.entry_of(row), LOCAL) for row in rows if isinstance(row, Trace)
        ]:
            return own[:1] + own[1:][-4:]
        asked = [row[7:] for row in episode.excerpt.split("\n") if row.startswith("Asked: ")]
        return [
            Evidence(id=episode.first_trace, kind="prompt", at=episode.created, excerpt=text)
            for text in asked[:1]
        ]

    def _at_hand(self, item: Evidence) -> Evidence:
        """This clone's ledger may have more of it than was shared."""
        with suppress(NotFoundError):
            return evidence_of(timeline.entry_of(self.traces.get(item.id)), LOCAL)
        return item

    def _citing(self, places: Sequence[Place]) -> list[str]:
        """By where the cited code is now, so a memory follows its code into another file."""
        cited = [memory for memory in self.memories.list() if memory.cite] if places else []
        return [
            standing.memory.id
            for standing in self.memories.standings(cited)
            for citation in standing.citations
            if any(Place.parse(citation.place or citation.cite).meets(place) for place in places)
        ]

    def _commit(self, commit: str) -> CodeCommit:
        found = links.read_commit(self.store, commit)
        if not found:
            return CodeCommit(commit)
        return CodeCommit(commit, found.subject, found.author, times.from_epoch(found.time))

    def _relate(self, ids: Iterable[str], relation: str) -> None:
        for name in sorted(ids):
            self._memories.setdefault(name, relation)
