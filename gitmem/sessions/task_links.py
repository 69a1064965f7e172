"""Which task an episode belongs to, and why."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple

from gitmem.index.needs import Needs
from gitmem.records.checkpoint import Checkpoint, paths_in
from gitmem.records.event import Event
from gitmem.records.schema import Data
from gitmem.records.session import Episode
from gitmem.records.task import FINISHED, UNFINISHED
from gitmem.sessions.episode_records import LinkClues
from gitmem.sessions.topics import subject_words
from gitmem.store.store import Store

OWN_CLAIM = "claim: by this run"
NAMED = "words: the prompt names it"
CLAIM_HERE = "claim: in this worktree"
# How a reason starts, from the strongest to the weakest.
_STRENGTH = (OWN_CLAIM, NAMED, CLAIM_HERE, "branch", "follows", "files", "words")
_TRUNKS = ("", "main", "master", "trunk", "develop", "dev", "HEAD")
_FOREVER = "9999"
_AMONG = "IN (SELECT value FROM json_each(?))"
_CANDIDATES = (
    "SELECT id, status, ifnull(updated, ''), ifnull(external_id, ''),"
    " json_extract(data, '$.title', '$.version', '$.cite', '$.claim') FROM records"
    f" WHERE kind = 'task' AND (status IN {UNFINISHED} OR updated >= ?)"
)
_LATEST_CHECKPOINTS = (
    "SELECT task, json_extract(data, '$.branch', '$.files', '$.changes') FROM records"
    f" INDEXED BY by_time WHERE kind = 'checkpoint' AND task {_AMONG}"
    " ORDER BY created DESC, id LIMIT 500"
)
_WITH_EVENTS_OF = (
    f"SELECT DISTINCT record FROM events WHERE record {_AMONG}"
    " AND (instr(data, ?) OR instr(data, ?))"
)


class Match(NamedTuple):
    """A task's id, and the reason for linking an episode to it."""

    task: str = ""
    reason: str = ""

    @property
    def weakness(self) -> int:
        """Return the reason's rank, lowest for the strongest.

        A task that someone set by hand, with no reason that gitmem gives, is the strongest of all.
        """
        if not self.task:
            return len(_STRENGTH)
        return next((n for n, start in enumerate(_STRENGTH) if self.reason.startswith(start)), -1)


def without_quotes(reason: str) -> str:
    """Cut a reason that quotes a branch, files or the words of a prompt down to its kind."""
    kind = reason.partition(":")[0]
    return kind if kind in ("branch", "files", "words") and reason != NAMED else reason


_Scored = Iterator[tuple[Any, Match]]


class _Candidate(NamedTuple):
    """The few fields of a task that are matched. To load thousands whole would take seconds."""

    id: str
    status: str
    updated: str
    external_id: str
    title: str
    version: int
    cite: list[str]
    claim: Data | None

    @classmethod
    def of(cls, row: Any) -> "_Candidate":
        title, version, cite, claim = json.loads(row[4])
        return cls(row[0], row[1], row[2], row[3], title or "", version or 1, cite or [], claim)


class _Saved(NamedTuple):
    """What a task's latest checkpoints say of its work."""

    branches: set[str]
    paths: set[str]


class TaskMatcher:
    """Finds the tasks of episodes that began at `since` or later."""

    def __init__(self, store: Store, since: str) -> None:
        self._store, self._since = store, since
        self._holdings = cache(self._find_holdings)

    def match(self, episode: Episode, clues: LinkClues) -> Match:
        """Return the task with the strongest sign. A sign that fits two alike counts for none."""
        tasks = [t for t in self._tasks if t.status not in FINISHED or t.updated >= episode.created]
        best = min(
            _clear_winner(self._by_claim(episode, clues)),
            _clear_winner(self._by_name(tasks, clues)),
            key=lambda each: each.weakness,
        )
        weaker = (
            self._by_branch(tasks, episode.branch),
            self._by_files(tasks, clues.files),
            self._by_words(tasks, clues.prompts),
        )
        return best if best.task else next((m for m in map(_clear_winner, weaker) if m.task), best)

    @cached_property
    def _tasks(self) -> list[_Candidate]:
        rows = self._store.index.database.query(_CANDIDATES, (self._since,), Needs())
        return [*map(_Candidate.of, rows)]

    @cached_property
    def _titles(self) -> dict[str, set[str]]:
        return {task.id: subject_words(task.title) for task in self._tasks}

    @cached_property
    def _saved(self) -> dict[str, _Saved]:
        ids = [task.id for task in self._tasks]
        needs = Needs([Checkpoint], words=ids)
        rows = self._store.index.database.query(_LATEST_CHECKPOINTS, (json.dumps(ids),), needs)
        by_task: dict[str, _Saved] = {}
        for task, fields in rows:
            branch, files, changes = json.loads(fields)
            saved = by_task.setdefault(task, _Saved(set(), set()))
            saved.branches.add(branch)
            saved.paths.update(files or (), paths_in(changes or ()))
        return by_task

    def _find_holdings(self, run: str) -> list[tuple[_Candidate, Event, str]]:
        """Return each time that a task was taken, and until when. Events outlast a claim.

        A task that neither this clone nor the agent's run has changed is left out.
        """
        index = self._store.index
        tasks = {
            task.id: task
            for task in self._tasks
            if task.status == "active" or (task.version > 1 and task.updated >= self._since)
        }
        given = json.dumps([*tasks]), self._store.clone_id, json.dumps(run)[1:-1]
        rows = index.database.query(_WITH_EVENTS_OF, given, Needs(records=tasks))
        found = []
        for name, events in index.events_of(name for (name,) in rows).items():
            moves = [e for e in events if e.to_status or e.op == "task.claim"]
            ends = [*(e.at for e in moves[1:]), _FOREVER]
            for event, until in zip(moves, ends, strict=False):
                can_take = event.op in ("task.claim", "task.update")
                if can_take and event.to_status in ("", "active"):
                    found.append((tasks[name], event, until))
        return found

    def _by_claim(self, episode: Episode, clues: LinkClues) -> _Scored:
        """Score claimed tasks: best the first taken during the work, then the last before it."""
        began = datetime.fromisoformat(episode.created)
        for task, event, until in self._holdings(clues.run):
            if not "" < event.at <= episode.last_active or until < episode.created:
                continue
            actors = ("user", f"agent:{clues.agent}")
            here = event.clone == self._store.clone_id and event.actor in actors
            own = event.session == clues.run
            is_elsewhere = task.claim and task.claim.get("worktree", "") != clues.worktree
            if own or (here and not is_elsewhere):
                during = event.at >= episode.created
                distance = abs(datetime.fromisoformat(event.at) - began)
                yield (own, during, -distance), Match(task.id, OWN_CLAIM if own else CLAIM_HERE)

    def _by_name(self, tasks: list[_Candidate], clues: LinkClues) -> _Scored:
        names = set(re.findall(r"\b\w+-[\w.-]*\w", clues.prompts.lower()))
        starts = tuple(name for name in names if name.startswith("t-") and len(name) > 4)
        for task in tasks:
            if task.id.startswith(starts) or task.external_id.lower() in names:
                yield 0, Match(task.id, NAMED)

    def _by_branch(self, tasks: list[_Candidate], branch: str) -> _Scored:
        if branch in _TRUNKS:
            return
        words = subject_words(branch.rpartition("/")[2])
        for task in tasks:
            title = self._titles[task.id]
            if _is_named_in(branch, task.id) or _is_named_in(branch, task.external_id):
                yield 2, Match(task.id, f"branch: {branch} names it")
            elif task.id in self._saved and branch in self._saved[task.id].branches:
                yield 1, Match(task.id, f"branch: its checkpoints are on {branch}")
            elif words and words <= title and 2 * len(words) >= len(title):
                yield 0, Match(task.id, f"branch: {branch} is like its title")

    def _by_files(self, tasks: list[_Candidate], files: list[str]) -> _Scored:
        if not files:
            return
        for task in tasks:
            if not task.cite and task.id not in self._saved:
                continue
            known = {place.partition(":")[0] for place in task.cite}
            if task.id in self._saved:
                known |= self._saved[task.id].paths
            shared = sorted(known.intersection(files))
            if 2 * len(shared) >= len(files):
                yield len(shared), Match(task.id, f"files: {', '.join(shared[:3])}")

    def _by_words(self, tasks: list[_Candidate], prompts: str) -> _Scored:
        prompt = subject_words(prompts)
        for task in tasks:
            title = self._titles[task.id]
            shared = title & prompt
            if len(shared) >= 2 and 2 * len(shared) >= len(title):
                score = len(shared), len(shared) / len(title)
                yield score, Match(task.id, f"words: {', '.join(sorted(shared)[:5])}")


def _clear_winner(scored: _Scored) -> Match:
    """Return the match with the best score, or none if two share that."""
    ranked = sorted(scored)
    is_tied = len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]
    return ranked[-1][1] if ranked and not is_tied else Match()


def _is_named_in(branch: str, name: str) -> bool:
    branch, name = branch.lower(), name.lower()
    return len(name) > 2 and name in branch and bool(re.search(rf"\b{re.escape(name)}\b", branch))
