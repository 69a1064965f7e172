"""Gathering the figures that `gitmem stats` shows."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache

from gitmem.capture.transcripts.tokens import Tokens
from gitmem.errors import InvalidError
from gitmem.learn.model.asking import calls_today
from gitmem.learn.stats.advice import unused_memories
from gitmem.learn.stats.figures import Figures
from gitmem.local.queue import STATUSES, Queue
from gitmem.memory.citations import STALE
from gitmem.memory.in_doubt import in_doubt
from gitmem.recall.context.log import PacketLog
from gitmem.records.feedback import Feedback, Injection
from gitmem.records.learned import MODEL_TAG, TAG
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.schema import Data
from gitmem.sessions.sessions import Episodes
from gitmem.sessions.token_usage import Usage
from gitmem.sessions.trace_index import TraceIndex
from gitmem.store.effects import CAVEAT, with_effects
from gitmem.store.store import Store

PERIODS = ("day", "week", "month")


@dataclass
class Stats:
    """The figures for a span of time: in all, by agent and by period."""

    since: str
    until: str
    agent: str
    by: str
    total: Figures = field(default_factory=Figures)
    agents: dict[str, Figures] = field(default_factory=lambda: defaultdict(Figures))
    periods: dict[str, Figures] = field(default_factory=lambda: defaultdict(Figures))
    memory: Data = field(default_factory=dict)  # these two are as they stand now
    jobs: Data = field(default_factory=dict)

    def to_json(self) -> Data:
        groups = {
            name: {key: each.to_json() for key, each in sorted(getattr(self, name).items())}
            for name in ("agents", "periods")
        }
        return vars(self) | {"total": self.total.to_json(), "note": CAVEAT} | groups

    def rows_for(self, actor: str, at: str) -> Iterator[Figures]:
        """Yield the figures that an actor's event counts towards. `at` may be a whole day."""
        agent = actor.removeprefix("agent:")
        is_within = self.since[: len(at)] <= at <= (self.until or "~")
        if at and is_within and self.agent in ("", agent):
            yield from (self.total, self.agents[agent], self.periods[_period(at[:10], self.by)])


@lru_cache(maxsize=1024)
def _period(day: str, by: str) -> str:
    """Return the name of the day, week or month that a day is in."""
    parsed = date.fromisoformat(day)
    return {"day": day, "week": str(parsed - timedelta(parsed.weekday())), "month": day[:7]}[by]


def gather(
    store: Store, traces: TraceIndex, *, agent: str, since: str, until: str, by: str
) -> Stats:
    """Count what happened between `since` and `until`, for one agent or, with "", for all."""
    if by not in PERIODS:
        raise InvalidError(f"{by!r} is not a period.", f"Use one of {', '.join(PERIODS)}.")
    stats = Stats(since, until, agent.removeprefix("agent:"), by)
    with traces.steady():
        for episode in Episodes(store, traces).outcomes(since=since, until=until):
            for row in stats.rows_for(episode.actor, episode.created):
                row.outcomes[episode.outcome] += 1
                row.sessions.add(episode.session)
        _count_calls(stats, traces)
        _count_tokens(stats, store, traces)
    packets = PacketLog(store.folder).find(since=since)
    for packet in (each for each in packets if each.tokens and each.actor != "user"):
        for row in stats.rows_for(packet.actor, packet.at):
            row.packets += 1
            row.context_tokens += packet.tokens
            row.memories_shown += len(packet.shown)
    _count_effects(stats, store)
    stats.memory, stats.jobs = _memory_health(store), _job_health(store)
    return stats


def _count_calls(stats: Stats, traces: TraceIndex) -> None:
    """Count the whole days from their sums, and the period's first and last day call by call."""
    since, until = stats.since, stats.until or "~"
    first, last = since[:10], until[:10]
    sums = (
        "SELECT day, agent, tool, is_command, failed, sum(number), json_group_array(session)"
        " FROM calls WHERE day > ? AND day < ? GROUP BY 1, 2, 3, 4, 5"
    )
    single = (
        "SELECT min(at), (SELECT agent FROM calls WHERE session = tool_calls.session), tool,"
        " is_command, status = 'error', count(*), json_array(session) FROM tool_calls"
        " WHERE at BETWEEN ? AND ? GROUP BY session, 3, 4, 5"
    )
    rows = traces.query(sums, (first, last))
    for day in {first, last} - {"", "~"}:
        rows += traces.query(single, (max(since, day), min(until, f"{day}~")))
    for at, agent, tool, is_command, failed, number, sessions in rows:
        failures, names = number if failed else 0, json.loads(sessions)
        for row in stats.rows_for(agent, at):
            row.sessions.update(names)
            row.calls[tool] += number
            row.failures[tool] += failures
            if is_command:
                row.commands += number
                row.command_failures += failures


def _count_tokens(stats: Stats, store: Store, traces: TraceIndex) -> None:
    sql = (
        "SELECT id, ifnull(json_extract(data, '$.agent'), ''), ifnull(external_id, '') FROM digests"
        " WHERE kind = 'session' AND ifnull(json_extract(data, '$.last_active'), '') >= ?"
    )
    usage = Usage(store.folder)
    for name, agent, run in traces.query(sql, (stats.since,)):
        if stats.agent in ("", agent):
            for day, tokens in usage.of(name, agent, run).items():
                for row in stats.rows_for(agent, day):
                    row.tokens = (row.tokens or Tokens()).plus(tokens)


def _count_effects(stats: Stats, store: Store) -> None:
    """Count each memory's effect on each occasion, at the time of the first feedback on that."""
    index = store.index
    sql = "SELECT DISTINCT memory FROM records WHERE kind = 'feedback' AND created BETWEEN ? AND ?"
    rated = [row[0] for row in index.database.query(sql, (stats.since, stats.until or "~"))]
    feedback = with_effects(index, index.select(Feedback, memory=rated, order=["-created"]))
    packets = {p.id: p for p in index.select(Injection, id={each.injection for each in feedback})}
    for first in {(each.memory, each.occasion): each for each in feedback}.values():
        for row in stats.rows_for(packets.get(first.injection, first).created_by, first.created):
            row.effects[first.effect] += 1


def _memory_health(store: Store) -> Data:
    index, counts = store.index, store.index.counts()
    stale = [freshness in STALE for freshness in in_doubt(store).values()]
    return {
        "believed": index.count(Memory, BELIEVED),
        "statuses": counts["memory"],
        "learned": index.count(Memory, BELIEVED, tags=TAG),
        "model_written": index.count(Memory, BELIEVED, tags=MODEL_TAG),
        "stale": sum(stale),
        "doubted": len(stale),
        "unused": len(unused_memories(store)),
        "observations": sum(counts["observation"].values()),
        "summaries": sum(counts["summary"].values()),
        "skills": counts["skill"],
    }


def _job_health(store: Store) -> Data:
    queue = Queue(store.folder)
    jobs = queue.list()
    kinds = {
        job.kind: Counter(each.status for each in jobs if each.kind == job.kind) for job in jobs
    }
    return {
        **{status: sum(job.status == status for job in jobs) for status in STATUSES},
        "retrying": sum(job.status == "queued" and bool(job.attempts) for job in jobs),
        "oldest_waiting": next((job.created for job in jobs if job.status == "queued"), None),
        "by_kind": kinds,
        "model_calls_today": calls_today(queue.state),
    }
