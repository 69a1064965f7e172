"""The answer to `why`, and the links that lead from commits to episodes, prompts and memories."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from gitmem.checkpoints import commit_links
from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.memory import curated
from gitmem.memory.code.places import Place
from gitmem.memory.in_doubt import CheckedMemories
from gitmem.memory.standing import Standing
from gitmem.past_work.index import PastIndex
from gitmem.past_work.prompts import Prompt, prompts_behind
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.event import Event, Evidence
from gitmem.records.feedback import Feedback
from gitmem.records.goal import Goal
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.schema import Data
from gitmem.records.session import Episode
from gitmem.records.task import Task
from gitmem.records.trace import Trace
from gitmem.sessions import timeline
from gitmem.sessions.behind import Sought
from gitmem.sessions.episode_records import LOCAL
from gitmem.sessions.evidence import evidence_of, evidence_of_command
from gitmem.sessions.sessions import Episodes, Sessions
from gitmem.sessions.traces import Traces
from gitmem.store.personal import Personal
from gitmem.store.store import Store
from gitmem.text import times

LOOK_BACK = 30 * 86400  # seconds before a commit in which its episodes began


@frozen
class CodeCommit:
    commit: str
    subject: str = ""  # empty if this clone does not have it
    author: str = ""
    at: str = ""

    @classmethod
    def of(cls, found: history.Commit) -> "CodeCommit":
        return cls(found.id, found.subject, found.author, times.from_epoch(found.time))


@frozen
class Related:
    """A memory, with the words that say how it relates to the subject."""

    standing: Standing
    relation: str

    def to_json(self) -> Data:
        return self.standing.to_json() | {"relation": self.relation}


@frozen
class Stretch:
    """Neighbouring lines of a file that have one commit, with the work behind them."""

    first: int
    last: int
    text: list[str]
    commit: CodeCommit | None  # None if they are uncommitted
    prompts: list[Prompt]
    memories: list[Related]

    def to_json(self) -> Data:
        return vars(self) | {
            "commit": self.commit and vars(self.commit),
            "prompts": [each._asdict() for each in self.prompts],
            "memories": [
                {
                    "id": each.standing.memory.id,
                    "title": each.standing.memory.headline,
                    "freshness": each.standing.freshness,
                    "relation": each.relation,
                }
                for each in self.memories
            ],
        }


@dataclass
class Why:
    """The answer to `gitmem why`: the subject, and all that led to it."""

    kind: str  # a record's, or entry, trace, commit, file, line or deleted
    subject: str
    record: Record | Standing | curated.Entry | Trace | None = None
    events: list[Event] = field(default_factory=list)
    commits: list[CodeCommit] = field(default_factory=list)
    checkpoints: list[commit_links.Link] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    prompts: list[Evidence] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    memories: list[Related] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    feedback: list[Feedback] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)  # of a file or of its lines
    files: list[str] = field(default_factory=list)  # that a commit changed, and that are still here

    def to_json(self) -> Data:
        def plain(value: object) -> object:
            if isinstance(value, list):
                return [plain(member) for member in value]
            return (
                value.to_json() if hasattr(value, "to_json") else getattr(value, "__dict__", value)
            )

        return {name: plain(value) for name, value in vars(self).items()}


@dataclass
class Trail:
    """Follows the links for one question. It gathers ids, and `finish` reads their records."""

    store: Store
    personal: Personal
    memories: CheckedMemories
    sessions: Sessions
    episodes: Episodes
    traces: Traces
    past_work: Callable[[], PastIndex]  # opens it, which only a question about code needs
    tasks: dict[str, None] = field(default_factory=dict)
    _memories: dict[str, str] = field(default_factory=dict)  # with how each is related
    _landed: list[Evidence] = field(default_factory=list)  # prompts whose work the commits have
    _links: dict[str, list[commit_links.Link]] = field(default_factory=dict)  # by commit

    def add_commits(self, why: Why, commits: Sequence[str], path: str = "") -> None:
        """Add commits with their checkpoints, episodes and memories.

        With `path`, prefer the episodes that edited that file.
        """
        abouts, sought = [*map(self.commit, commits)], []
        for about in abouts:
            linked = (link.checkpoint for link in self.checkpoints_of(about.commit))
            sought.append(sought_for(about, [each for each in linked if each.trigger == "commit"]))
        for about, own, behind in zip(abouts, sought, self.episodes.behind(sought), strict=True):
            why.commits.append(about)
            why.episodes += [episode for episode in behind if path in episode.files] or behind
            self._add_work(why, about.commit, own, path)

    def checkpoints_of(self, commit: str) -> list[commit_links.Link]:
        if commit not in self._links:
            self._links[commit] = commit_links.checkpoints_of(self.store, commit)
        return self._links[commit]

    def _add_work(self, why: Why, commit: str, sought: Sought, path: str) -> None:
        names, found = sought.names, self.checkpoints_of(commit)
        why.checkpoints += found
        for prompt in prompts_behind(self.past_work(), names, [path] if path else ()):
            self._add_turn(why, prompt)
        # One taken later only had this commit as its HEAD, so its task and episode did not make it.
        self.tasks |= dict.fromkeys(each.task for each in sought.made)
        naming = self.store.index.memories_naming(names)
        for name, events in self.store.index.events_of(naming).items():
            if any(event.invalidated_by in names for event in events):
                self.relate([name], "invalidated by it")
            elif not path and events[0].code in names:
                self.relate([name], "written at this commit")
        if not found:
            why.notes.append(f"{commit[:10]} has no checkpoint: gitmem's hooks did not see it.")

    def _add_turn(self, why: Why, prompt: Prompt) -> None:
        """Add a turn whose work is in a commit. It may be of a session that no hook saw."""
        episode = self.episode_of(prompt)
        self.add_episode(why, episode)
        name = prompt.trace if episode else prompt.id
        self._landed.append(Evidence(id=name, kind="prompt", at=prompt.at, excerpt=prompt.text))

    def episode_of(self, prompt: Prompt) -> str:
        """Return the id of a prompt's episode, or "" if the ledger no longer has it."""
        with suppress(NotFoundError):
            return self.traces.get(prompt.trace).episode
        return ""

    def add_episode(self, why: Why, episode_id: str) -> None:
        if not episode_id:
            return
        try:
            why.episodes.append(self.episodes.get(episode_id))
        except NotFoundError:
            why.notes.append(f"The episode {episode_id} is not shared with this clone.")

    def finish(self, why: Why) -> None:
        """Fill in the episodes, prompts, tasks and memories that the gathered ids lead to."""
        index = self.store.index
        if why.kind in ("checkpoint", "task"):
            for link in why.checkpoints:
                self.add_episode(why, link.checkpoint.episode)
        why.episodes = [*{episode.id: episode for episode in why.episodes}.values()]
        why.checkpoints = [*{link.checkpoint.id: link for link in why.checkpoints}.values()]
        why.notes += self._whose(why.episodes)
        has_own_evidence = bool(why.evidence or why.prompts)
        rests_on_prompts = bool(why.prompts) and not why.evidence
        for episode in why.episodes:
            self.tasks[episode.task] = None
            if not rests_on_prompts:
                why.prompts += self.prompts_of(episode)
            if not has_own_evidence:
                why.evidence += map(evidence_of_command, episode.evidence)
        self.relate(
            index.memories_naming(e.id for e in why.episodes),
            "learned in the same episode" if why.kind == "memory" else "learned in this work",
        )
        why.tasks = index.select(Task, id=self.tasks.keys() - {why.subject}, order=["created"])
        for goal in index.select(Goal, task=[*self.tasks, why.subject]):
            if goal.id != why.subject:
                why.notes.append(f"{goal.task} belongs to the goal {goal.id}.")
        if why.kind in ("commit", "line", "file"):
            self.relate(
                index.ids(Memory, task=[task.id for task in why.tasks], status=BELIEVED),
                "learned on its task",
            )
        why.prompts = [*{item.id: item for item in (*self._landed, *why.prompts)}.values()]
        why.evidence = [*{item.id: item for item in why.evidence}.values()]
        self._memories.pop(why.subject, None)
        why.memories = self.related(self._memories)
        why.notes = [*dict.fromkeys(why.notes)]

    def _whose(self, episodes: Sequence[Episode]) -> list[str]:
        """Return a note for each episode that was imported as a teammate's."""
        firsts = self.traces.named([each.first_trace for each in episodes]) if episodes else {}
        traces = ((each.id, firsts.get(each.first_trace)) for each in episodes)
        return [f"In {name}, the user was {t.author}." for name, t in traces if t and t.author]

    def related(self, relations: dict[str, str]) -> list[Related]:
        """Return the memories with these ids, each with its words for how it relates."""
        stores = self.personal.in_scope(None)
        found = {m.id: m for store in stores for m in store.index.select(Memory, id=relations)}
        standings = self.memories.standings([found[name] for name in relations if name in found])
        return [Related(each, relations[each.memory.id]) for each in standings]

    def prompts_of(self, episode: Episode) -> list[Evidence]:
        """Return the episode's first and last prompts from the ledger, or else its shared one."""
        rows = self.traces.list("prompts", episode=episode.id)
        own = [evidence_of(timeline.entry_of(row), LOCAL) for row in rows if isinstance(row, Trace)]
        if own:
            return own[:1] + own[1:][-4:]
        asked = [row[7:] for row in episode.excerpt.split("\n") if row.startswith("Asked: ")]
        return [
            Evidence(id=episode.first_trace, kind="prompt", at=episode.created, excerpt=text)
            for text in asked[:1]
        ]

    def fullest_evidence(self, item: Evidence) -> Evidence:
        """Return the evidence from this clone's ledger, which may have more than was shared."""
        with suppress(NotFoundError):
            return evidence_of(timeline.entry_of(self.traces.get(item.id)), LOCAL)
        return item

    def citing(self, places: Sequence[Place]) -> list[str]:
        """Return the ids of the memories that cite these places.

        It goes by where the cited code is now, so a memory follows its code into another file.
        """
        return [
            standing.memory.id
            for standing, cited in self.memories.citing([place.path for place in places])
            if any(cited.meets(place) for place in places)
        ]

    def commit(self, commit: str) -> CodeCommit:
        found = commit_links.read_commit(self.store, commit)
        return CodeCommit.of(found) if found else CodeCommit(commit)

    def relate(self, ids: Iterable[str], relation: str) -> None:
        """Note how these memories relate to the subject. The first relation noted stands."""
        for name in sorted(ids):
            self._memories.setdefault(name, relation)


def names_of(commit: str, made: Sequence[Checkpoint]) -> set[str]:
    """Return a commit's id, and those that its work had before, by the checkpoints made with it."""
    return {commit, *(name for each in made for name in (each.commit, *each.rewritten_from))}


def sought_for(about: CodeCommit, made: Sequence[Checkpoint]) -> Sought:
    """Return where to look for the episodes behind a commit. Without any time, that is nowhere."""
    names = names_of(about.commit, made)
    if not (moments := [each for each in (about.at, *(c.created for c in made)) if each]):
        return Sought(names, made, since="~", until="")
    return Sought(names, made, times.later(min(moments), -LOOK_BACK), times.later(max(moments), 1))
