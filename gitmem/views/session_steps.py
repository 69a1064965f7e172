"""All that happened in a session, in order and without the bulky texts.

It joins the ledger, the prose file, the code's commits, the rewind points and the packets.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from gitmem.checkpoints.rewind.points import as_last_used, saved_points
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.program import line_joined
from gitmem.local.ledger import Ledger, read_lines
from gitmem.recall.context.log import PacketLog
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.feedback import Injection
from gitmem.records.session import Episode
from gitmem.records.trace import Trace
from gitmem.sessions import timeline
from gitmem.sessions.timeline import Entry
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.prompts import is_notice


@frozen
class Step:
    """One thing that happened. Its type says what its subject is.

    A call has an `Entry`, or the `Trace` of an expired edit. A commit has a `MadeCommit`, a point a
    `SavedPoint` and a packet a `LoggedPacket`. An episode, a checkpoint and an injection have their
    records. The other types are words, each with an `Entry` or a `Trace`: prompt, notice, response,
    remark, reply, plan, pull-request, compaction and summary.
    """

    type: str
    id: str
    at: str
    subject: Any
    place: float = inf  # in the ledger, which orders the steps of one millisecond
    episode: str = ""

    @property
    def trace(self) -> Trace:
        """Return the trace of a call or of words. The ledger's has only the start of its text."""
        found: Trace = self.subject.trace if isinstance(self.subject, Entry) else self.subject
        return found


@frozen
class MadeCommit:
    """A commit that the agent made, or that holds its work."""

    id: str  # abbreviated if it is not here
    subject: str
    is_known: bool = False  # whether git or a checkpoint can say more of it


def steps_of(store: Store, session: str, episodes: Sequence[Episode]) -> list[Step]:
    """Return the session's steps in order, each with its episode."""
    ledger = Ledger(store.folder)
    entries = timeline.listed(timeline.load(ledger, session, again=True).entries) if session else []
    steps = [*_from_ledger(entries)]
    if session:
        steps += _from_prose(ledger, session, entries)
        steps += _points(store, session)
    steps = _with_known_commits(store, steps, episodes)
    steps += _packets(store, session, episodes)
    saved = store.index.select(Checkpoint, episode=[each.id for each in episodes])
    steps += (Step("checkpoint", c.id, c.created, c) for c in saved if c.trigger != "commit")
    places = {entry.trace.id: place for place, entry in enumerate(entries)}
    for each in episodes:
        place = places.get(each.first_trace, -1) - 0.1
        steps.append(Step("episode", each.id, each.created, each, place, each.id))
    return [*_with_episodes(sorted(steps, key=lambda step: (step.at, step.place)), episodes)]


def _from_ledger(entries: Sequence[Entry]) -> Iterator[Step]:
    for place, entry in enumerate(entries):
        trace = entry.trace
        said = timeline.full_trace(entry) if trace.kind == "prompt" else trace
        yield Step(_type_of(said), trace.id, trace.at, entry, place)
        for name, subject in entry.commits.items():
            yield Step("commit", name, trace.at, MadeCommit(name, subject), place + 0.1)


def _from_prose(ledger: Ledger, session: str, entries: Sequence[Entry]) -> Iterator[Step]:
    """Yield the words that the ledger never had, or no longer has."""
    in_ledger = {entry.trace.id for entry in entries}
    prompts = {e.trace.at: n for n, e in enumerate(entries) if e.trace.kind == "prompt"}
    for line in read_lines(ledger.prose_path(session)):
        piece = line.trace
        if not piece or piece.id in in_ledger or piece.kind == "tool":
            continue
        # An agent says a thing before it makes a call, and after the prompt.
        place = -1 if piece.kind == "prompt" else prompts.get(piece.at, -1) + 0.2
        if piece.kind != "commit":
            yield Step(_type_of(piece), piece.id, piece.at, piece, place)
        elif piece.commit:
            made = MadeCommit(piece.commit, piece.text.partition("\n")[0])
            yield Step("commit", piece.commit, piece.at, made, place)


def _type_of(trace: Trace) -> str:
    if trace.kind in ("tool", "edit"):
        return "call"
    if trace.subagent:
        return "remark"
    return "notice" if trace.kind == "prompt" and is_notice(trace.text) else trace.kind


def _with_known_commits(store: Store, steps: list[Step], episodes: Sequence[Episode]) -> list[Step]:
    """Give the commits that calls printed their full ids, and add the episodes' other commits."""
    owners = {commit: episode for episode in reversed(episodes) for commit in episode.commits}
    printed = {step.id for step in steps if step.type == "commit"}
    if not owners and not printed:
        return steps
    known: dict[str, tuple[str, str]] = {}  # the time and the subject of each
    if owners:
        options = ("--no-walk", "--ignore-missing", "--stdin", "--")
        for found in history.log(store.repo.git, *options, stdin=line_joined([*owners])):
            known[found.id] = times.from_epoch(found.time + 0.999), found.subject
    for saved in store.index.select(Checkpoint, commit=[*owners], trigger="commit"):
        known[saved.commit] = saved.created, known.get(saved.commit, ("", saved.title))[1]

    def completed(step: Step) -> Step:
        name = next((each for each in owners if each.startswith(step.id)), step.id)
        return replace(step, id=name, subject=MadeCommit(name, step.subject.subject, name in known))

    steps = [completed(step) if step.type == "commit" else step for step in steps]
    placed = {step.id for step in steps}
    for name, episode in owners.items():
        if name not in placed:
            at, subject = known.get(name, (episode.last_active, ""))
            made = MadeCommit(name, subject, name in known)
            steps.append(Step("commit", name, max(at, episode.created), made, episode=episode.id))
    return steps


def _points(store: Store, session: str) -> Iterator[Step]:
    """Yield the rewind points. One that stood for a later occasion too is also given there."""
    for saved, _ in saved_points(store.repo):
        for point in {
            each.taken: each for each in (saved, as_last_used(store.repo, saved))
        }.values():
            if point.session == session:
                yield Step("point", point.id, point.taken, point)


def _packets(store: Store, session: str, episodes: Sequence[Episode]) -> Iterator[Step]:
    since = min((each.created for each in episodes), default="")
    found = PacketLog(store.folder).find(session, since) if session else ()
    logged = {each.id: each for each in found if each.session == session}
    for packet in logged.values():
        if packet.tokens or packet.shown:
            yield Step("packet", packet.id, packet.at, packet)
    for each in store.index.select(Injection, episode=[episode.id for episode in episodes]):
        if each.id not in logged:
            yield Step("injection", each.id, each.created, each)


def _with_episodes(steps: Sequence[Step], episodes: Sequence[Episode]) -> Iterator[Step]:
    current = episodes[0].id if episodes else ""
    for step in steps:
        if step.type == "episode":
            current = step.id
        yield replace(step, episode=step.episode or current)
