"""Deriving the compact records of a session and its episodes, at each level of sharing."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from gitmem.capture.paths import is_inside
from gitmem.frozen import frozen
from gitmem.local.preferences import DEFAULT_SHARE, SHARE_LEVELS
from gitmem.records import values
from gitmem.records.base import TITLE_WIDTH
from gitmem.records.session import OUTCOMES, CommandRun, Episode, Session
from gitmem.records.trace import Trace
from gitmem.sessions.episode_boundaries import Span, divide
from gitmem.sessions.episode_words import answer_in, request_in, title_of
from gitmem.sessions.named_commits import share_out
from gitmem.sessions.timeline import Entry, Timeline, is_unfinished, listed
from gitmem.system import with_tilde
from gitmem.text.phrases import shorten
from gitmem.text.prompts import own_words

LOCAL = "local"  # the level of this clone's own view, which holds nothing back

T = TypeVar("T", str, CommandRun)

_COMMAND_WIDTH = 120
_ITEM_BYTES = 45  # what an item's keys and id cost in the file
_MOST_BYTES = 3000
_MAKES_COMMITS = re.compile(r"\bgit\b.{0,200}\b(?:commit|merge|cherry-pick|revert|am)\b")


@frozen
class LinkClues:
    """What an episode's task and commits are found by. None of it is shared."""

    agent: str
    run: str
    worktree: str
    prompts: str
    files: list[str]


@dataclass
class SessionRecords:
    """The records that are derived from one session's traces."""

    session: Session
    episodes: list[tuple[Episode, LinkClues]]
    episode_of: dict[str, str]  # by trace


def derive_records(
    timeline: Timeline, level: str, resolve: Callable[[str], str | None]
) -> SessionRecords:
    """Derive the session's record and its episodes, with as much as `level` shares.

    `resolve` gives the full id of an abbreviated commit.
    """
    episodes = []
    episode_of: dict[str, str] = {}
    spans = divide(timeline)
    named = share_out(timeline.links, ((s.id, e.trace) for s in spans for e in listed(s.entries)))
    for number, span in enumerate(spans):
        episode_of |= {entry.trace.id: span.id for entry in span.entries}
        allowed = replace(
            span, entries=[e for e in span.entries if level_of(e.trace, level) != "none"]
        )
        if listed(allowed.entries):
            episode = _episode(timeline, allowed, level, _allowance(allowed, number, level))
            linked = (link.commit for link in named.get(span.id, ()))
            commits = tuple(dict.fromkeys((*_commits(allowed, resolve), *linked)))
            episodes.append((replace(episode, commits=commits), _link_clues(allowed)))
    return SessionRecords(
        _session(timeline, [episode for episode, _ in episodes]), episodes, episode_of
    )


def level_of(trace: Trace, level: str) -> str:
    """Return how much of a trace `level` shares.

    Raising the setting never shares what was captured under a lower one.
    """
    if level == LOCAL:
        return "excerpts"
    levels = (
        name if name in SHARE_LEVELS else "none" for name in (trace.share or DEFAULT_SHARE, level)
    )
    return min(levels, key=SHARE_LEVELS.index)


def _allowance(span: Span, number: int, level: str) -> int:
    """Return the bytes for an episode's lists. A trace is about half its transcript's size."""
    if level == LOCAL:
        return 4 * _MOST_BYTES
    floor = max(2400 // (number + 3), 200)
    return min(max(sum(entry.size for entry in span.entries) // 60, floor), _MOST_BYTES)


def _session(timeline: Timeline, episodes: list[Episode]) -> Session:
    traces = [entry.trace for entry in timeline.entries]
    first, branch = traces[0], _latest(traces, "branch")
    working = is_unfinished(timeline.entries) and not timeline.over
    return Session(
        id=timeline.session,
        title=values.line(f"{first.agent} on {branch}" if branch else first.agent),
        status="ended" if timeline.ended else "active" if working else "idle",
        agent=values.line(first.agent),
        model=_latest([trace for trace in traces if not trace.subagent], "model"),
        branch=branch,
        last_active=max((episode.last_active for episode in episodes), default=first.at),
        episodes=len(episodes),
        traces=sum(episode.traces for episode in episodes),
        external_id=values.line(first.run),
        created=first.at,
        created_by=values.line(first.author) or _actor(first),
    )


def _episode(timeline: Timeline, span: Span, level: str, room: int) -> Episode:
    traces = [entry.trace for entry in listed(span.entries)]
    outcome, reason = span.verdict()
    quotable = [trace for trace in traces if level_of(trace, level) == "excerpts"]
    files, evidence, commands = _files(span), _evidence(span), _commands(span)
    excerpt = _excerpt(quotable, min(room // 2, 900))
    room -= len(excerpt) // 2
    kept_evidence, room = _fit(evidence, room // 2, room)
    kept_files, room = _fit(files, room * 2 // 3 if commands else room, room)
    kept_commands, _ = _fit(commands, room, room, least=0)
    left_out = len(files) + len(evidence) + len(commands)
    left_out -= len(kept_files) + len(kept_evidence) + len(kept_commands)
    order = {trace.id: place for place, trace in enumerate(traces)}
    request, answer = request_in(span.entries), answer_in(span.entries)
    episode = Episode(
        id=span.id,
        title=shorten(title_of(span.entries, request, answer), TITLE_WIDTH)
        or plain_title(files, evidence + commands),
        status="closed" if span.closed else "open",
        derived_outcome=outcome,
        outcome_reason=reason,
        request=request,
        answer=answer,
        follows=span.follows,
        branch=_latest(traces, "branch"),
        code=_latest(traces, "commit"),
        files=tuple(sorted(kept_files)),
        subagents=tuple(sorted({values.line(trace.subagent) for trace in traces} - {""}))[:20],
        skills=tuple(sorted({name for entry in span.entries for name in entry.skills}))[:20],
        evidence=tuple(sorted(kept_evidence, key=lambda run: order[run.id])),
        commands=tuple(sorted(kept_commands, key=lambda run: order[run.id])),
        omitted=left_out or None,
        traces=len(traces),
        first_trace=traces[0].id,
        last_trace=traces[-1].id,
        last_active=traces[-1].at,
        session=timeline.session,
        created=traces[0].at,
        created_by=_actor(traces[0]),
        excerpt=excerpt,
    )
    if (verdict := timeline.verdicts.get(span.id)) and verdict.status in OUTCOMES:
        return replace(episode, override=verdict.status, override_reason=values.line(verdict.text))
    return episode


def _fit(items: list[T], most: int, room: int, least: int = 2) -> tuple[list[T], int]:
    """Keep the first items, which matter most, and return them with the room that is left."""
    kept: list[T] = []
    for item in items:
        cost = (
            len(item) + 5 if isinstance(item, str) else len(item.command + item.error) + _ITEM_BYTES
        )
        if cost > most and len(kept) >= least:
            break
        kept.append(item)
        most, room = most - cost, room - cost
    return kept, room


def _files(span: Span) -> list[str]:
    paths = (change.path for entry in span.entries for change in entry.trace.changes)
    return list(
        dict.fromkeys(filter(None, (values.line(path) for path in paths if is_inside(path))))
    )


def _evidence(span: Span) -> list[CommandRun]:
    """Return the last check, the first that failed, then each other's latest, newest first."""
    runs = [run_of(entry) for entry in span.entries if entry.checks]
    first_failure = [run for run in runs if run.result == "failed"][:1]
    return _distinct([*runs[-1:], *first_failure, *reversed(runs)])


def _commands(span: Span) -> list[CommandRun]:
    """Return the commands that are not checks, failures first."""
    runs = [run_of(e) for e in span.entries if e.trace.command.strip() and not e.checks]
    return _distinct(sorted(runs, key=lambda run: not run.exit_code))


def _distinct(runs: list[CommandRun]) -> list[CommandRun]:
    found: dict[object, CommandRun] = {}
    for run in runs:
        found.setdefault((run.command, run.exit_code, run.result), run)
    return list(found.values())


def run_of(entry: Entry) -> CommandRun:
    """Return a command as an episode lists it: only its first line, as the rest is often a file."""
    first, *more = entry.trace.command.strip().split("\n")
    command = values.line(with_tilde(first))
    if more:
        command += " …"
    result = ""
    if entry.checks:
        result = "passed" if all(check.passed for check in entry.checks) else "failed"
    code = entry.trace.exit_code
    return CommandRun(
        id=entry.trace.id,
        command=shorten(command, _COMMAND_WIDTH),
        exit_code=None if code is None else code % 2**32,
        result=result,
        error=entry.error,
    )


def _excerpt(traces: list[Trace], room: int) -> str:
    prompts = _prompts(traces)
    failures = [trace.output for trace in traces if trace.command and trace.output]
    answers = [trace.text for trace in traces if trace.kind == "response" and not trace.subagent]
    pieces = [
        *(("Asked", text) for text in prompts[:1] + prompts[1:][-2:]),
        *(("Failed with", text) for text in failures[-1:]),
        *(("Answered", text) for text in answers[-1:]),
    ]
    width = max(room // max(len(pieces), 1), 80)
    return "\n\n".join(f"{label}: {shorten(values.line(text), width)}" for label, text in pieces)


def _prompts(traces: list[Trace]) -> list[str]:
    return [*filter(None, (own_words(trace.text) for trace in traces if trace.kind == "prompt"))]


def plain_title(files: list[str], runs: list[CommandRun]) -> str:
    """Return a title that quotes no prompt: what was changed, or else what was run."""
    if files:
        more = f" and {len(files) - 2} more" if len(files) > 2 else ""
        return shorten(
            f"Changed {', '.join(p.rpartition('/')[2] for p in files[:2])}{more}", TITLE_WIDTH
        )
    return shorten(f"Ran {runs[0].command}", 50) if runs else "No changes"


def _commits(span: Span, resolve: Callable[[str], str | None]) -> tuple[str, ...]:
    """Return the commits that the agent's own commands made."""
    made: list[str | None] = []
    heads: dict[str, str] = {}
    for entry in span.entries:
        trace = entry.trace
        moved = trace.commit and heads.get(trace.worktree, trace.commit) != trace.commit
        if trace.commit:
            heads[trace.worktree] = trace.commit
        for short in entry.commits:
            made.append(trace.commit if trace.commit.startswith(short) else resolve(short))
        if moved and _MAKES_COMMITS.search(trace.command):
            made.append(trace.commit)
    return tuple(dict.fromkeys(filter(None, made)))[:50]


def _link_clues(span: Span) -> LinkClues:
    last = span.entries[-1].trace
    prompts = "\n".join(text[:600] for text in _prompts([entry.trace for entry in span.entries]))
    return LinkClues(last.agent, last.run, last.worktree, prompts[:3000], _files(span)[:500])


def _latest(traces: list[Trace], name: str) -> str:
    return values.line(next(filter(None, (getattr(trace, name) for trace in reversed(traces))), ""))


def _actor(trace: Trace) -> str:
    return values.line(f"agent:{trace.agent}")
