"""Building a context packet, and noting what it showed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from gitmem.errors import InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.local.preferences import DEFAULT_BUDGET, read_preferences
from gitmem.local.shown_memories import ShownMemories
from gitmem.lone_strings import takes_lone_strings
from gitmem.memory.standing import Standing
from gitmem.past_work.opening import COMMAND_WAITS, HOOK_WAITS, past_work
from gitmem.past_work.passages import Passage
from gitmem.recall.context.already_loaded import AlreadyLoaded
from gitmem.recall.context.arrivals import Arrivals, arrivals
from gitmem.recall.context.choosing import choose
from gitmem.recall.context.layout import (
    BYTES_PER_TOKEN,
    Layout,
    Section,
    ids_in,
    lay_out,
    tokens_in,
)
from gitmem.recall.context.log import KEPT_DAYS, Considered, LoggedPacket, PacketLog
from gitmem.recall.context.past_sections import PROMPTED, PastSections, mark_of, past_sections
from gitmem.recall.context.scoped_rules import rules_section
from gitmem.recall.files import path_of
from gitmem.recall.past.requests import question_in
from gitmem.recall.past.where_to_look import Suggestion
from gitmem.recall.recalling import Hit, Ranker
from gitmem.recall.scopes import Scopes
from gitmem.records.feedback import Injection
from gitmem.records.ids import new_id
from gitmem.records.schema import Data
from gitmem.sessions.caller import session_of_caller
from gitmem.store.personal import Personal
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.error_lines import signature

# For each trigger, its heading and the most memories that it shows.
_SECTIONS = {
    "error": ("About this error", 3),
    "file": ("About the files in hand", 5),
    "prompt": ("Memories that may bear on this", 8),
}
_TAIL = 1500  # characters of a failure's output


class Occasion(NamedTuple):
    """What a packet is for."""

    is_start: bool = False  # of a session, or after its context was compacted
    prompt: str = ""
    files: Sequence[str] = ()
    failure: str = ""  # a failed call's output
    session: str = ""
    trace: str = ""
    folder: str = ""  # where the agent works
    offered: frozenset[str] = frozenset()  # the memories for the files that it has touched


class _Lookup(NamedTuple):
    trigger: str
    texts: Sequence[str]  # tried in turn, until one finds something
    files: Sequence[str] = ()


@frozen
class Packet:
    """The text for an agent, with the memories in it and its entry for the log."""

    text: str  # empty when nothing is relevant
    memories: list[Standing]
    logged: LoggedPacket
    passages: Sequence[Passage] = ()
    files: Sequence[Suggestion] = ()  # where to look
    starts_work: bool = False  # whether its prompt does
    arrived: Sequence[str] = ()  # marks of the work and handoffs that it tells of

    @property
    def id(self) -> str:
        return self.logged.id

    def to_json(self) -> Data:
        memories = [each.to_json() for each in self.memories]
        past = {
            "passages": [each.to_json() for each in self.passages],
            "files": [each._asdict() for each in self.files],
        }
        return self.logged.to_json() | {"text": self.text, "memories": memories} | past

    @property
    def also_shown(self) -> list[str]:
        """Return what its session is not to be told again, besides the memories."""
        marks = [each.id for each in self.passages] + [mark_of(each.path) for each in self.files]
        marks += self.arrived
        return [*marks, PROMPTED] if self.starts_work else marks


@takes_lone_strings
class Packets:
    """Builds packets, and keeps this clone's log of them."""

    def __init__(self, store: Store, personal: Personal) -> None:
        self._store, self._personal = store, personal
        self._log = PacketLog(store.folder)

    def build(
        self, prompt: str = "", *, files: Sequence[str] = (), budget: int | None = None
    ) -> Packet:
        """Build and log a packet for a prompt, for files, or with neither for a session's start.

        `budget` is in tokens.
        """
        occasion = Occasion(
            is_start=not prompt.strip() and not files,
            prompt=prompt,
            files=[path_of(self._store, file) for file in files],
            session=session_of_caller(self._store),
            folder=path_of(self._store, "."),
        )
        packet = self.draft(occasion, budget=budget, wait=COMMAND_WAITS)
        self.note(packet.logged, also=packet.also_shown)
        return packet

    def draft(
        self,
        occasion: Occasion,
        *,
        budget: int | None = None,
        cap: int | None = None,
        shown: frozenset[str] = frozenset(),
        wait: float = HOOK_WAITS,
    ) -> Packet:
        """Build a packet without logging it.

        `cap` is the agent's own limit in bytes. What is in `shown` is not chosen again. At a
        session's first prompt, new past work is indexed for up to `wait` seconds.
        """
        self._store.require_readable()
        budget = self._checked_budget(budget)
        packet_id = new_id(Injection.prefix)

        sections = self._opening_sections(occasion.session) if occasion.is_start else []
        arrived = Arrivals()
        if occasion.is_start or (occasion.prompt and occasion.trace):
            arrived = arrivals(self._store, occasion.session, shown, is_start=occasion.is_start)
            sections = [*arrived.sections, *sections]
        lookups = _lookups_for(occasion)
        ranker = Ranker(self._store, self._personal.in_scope(None))
        loaded = AlreadyLoaded(self._store, occasion.folder)
        scopes = Scopes(self._store, self._personal.in_scope(None))
        applying = scopes.applying(occasion.files, occasion.prompt)
        nearby = occasion.offered | scopes.applying([occasion.folder] if occasion.folder else [])
        for_other_files = scopes.ids - applying - nearby
        recalled, considered = _recalled_sections(
            ranker, lookups, shown, ids_in(sections), loaded, for_other_files
        )
        if applying:
            above = ids_in([*sections, *recalled])
            rules, notes = rules_section(ranker, applying, shown | above, loaded)
            recalled = [*recalled, rules]
            considered = notes | considered
        past = self._past_sections(occasion, ranker, shown, wait)
        layout = lay_out(
            packet_id, [*sections, *recalled, *past.sections], _most_bytes(budget, cap)
        )

        memories = [item.standing for item in layout.shown if item.standing]
        passages = [each for item, each in past.passages if item in layout.shown]
        files = [each for item, each in past.files if item in layout.shown]
        triggers = ["start"] if occasion.is_start else []
        triggers += [lookup.trigger for lookup in lookups]
        logged = replace(
            self._log_entry(packet_id, "+".join(triggers), occasion),
            budget=budget,
            tokens=tokens_in(layout.text),
            shown=[standing.memory.id for standing in memories],
            omitted=layout.left_out,
            candidates=_with_outcomes(considered | past.considered, layout),
            file_marks=[mark_of(each.path) for each in files],
            unnamed=_count_unnamed(sections, layout),
        )
        return Packet(
            layout.text, memories, logged, passages, files, past.starts_work, arrived.marks
        )

    def note(
        self,
        logged: LoggedPacket,
        *,
        subagent: str = "",
        offered: Iterable[str] = (),
        also: Iterable[str] = (),
    ) -> None:
        """Log a packet, and note for its session its memories and what it `also` showed.

        Where the git folder cannot be written, as in a sandbox, nothing is noted and nothing fails.
        """
        opened = logged.trigger.startswith("start")
        with suppress(OSError):
            self._log.add(logged)
            if logged.session:
                ShownMemories(self._store.folder, logged.session, subagent).add(
                    [*logged.shown, *also], offered, opened=opened
                )

    def note_recalled(self, hits: Sequence[Hit]) -> str:
        """Log that an agent was given these hits, and return the injection's id."""
        ranked = [Considered(h.record.id, "", h.score, h.parts) for h in hits if h.standing]
        occasion = Occasion(session=session_of_caller(self._store))
        logged = self._log_entry(new_id(Injection.prefix), "recall", occasion)
        self.note(replace(logged, shown=[each.id for each in ranked], candidates=ranked))
        return logged.id

    def get(self, packet_id: str) -> LoggedPacket:
        """Return the log entry of a packet that this clone built, by its id or a prefix of that."""
        found = self._log.named(packet_id)
        if len(found) != 1:
            raise NotFoundError(
                f"{packet_id!r} names {'several packets' if found else 'no packet'} in this clone.",
                f"`gitmem context --log` lists those of the last {KEPT_DAYS} days.",
            )
        return found[0]

    def list(self, *, limit: int = 0) -> Sequence[LoggedPacket]:
        """Return the log's entries, newest first."""
        return [*islice(self._log.find(), min(limit, 2**62) or None)]

    def _checked_budget(self, budget: int | None) -> int:
        """Return the budget in tokens, which by default is the user's setting."""
        if budget is None:
            setting = read_preferences(self._store.folder).context_budget
            budget = int(setting) if setting.isdigit() else DEFAULT_BUDGET
        if budget < 1:
            raise InvalidError("The budget must be at least 1 token.", "Give a larger one.")
        return budget

    def _opening_sections(self, session: str) -> Sequence[Section]:
        # Imported here because it loads tasks and checkpoints, which a prompt's hook never needs.
        from gitmem.recall.context.opening import opening_sections

        return opening_sections(self._store, self._personal, session)

    def _past_sections(
        self, occasion: Occasion, ranker: Ranker, shown: frozenset[str], wait: float
    ) -> PastSections:
        store, session = self._store, occasion.session
        if not occasion.prompt.strip() or store.moment or store.is_personal:
            return PastSections()
        with past_work(store, 0 if PROMPTED in shown else wait) as index:
            return past_sections(index, store, ranker.model, occasion.prompt, session, shown)

    def _log_entry(self, packet_id: str, trigger: str, occasion: Occasion) -> LoggedPacket:
        """Return the entry of a packet that has nothing in it yet."""
        return LoggedPacket(
            id=packet_id,
            at=times.now(),
            trigger=trigger,
            actor=self._store.actor.name,
            session=occasion.session,
            trace=occasion.trace,
            budget=0,
            tokens=0,
            shown=[],
            omitted=0,
            candidates=[],
        )


def _recalled_sections(
    ranker: Ranker,
    lookups: Sequence[_Lookup],
    shown: frozenset[str],
    above: set[str],
    loaded: AlreadyLoaded,
    for_other_files: frozenset[str],
) -> tuple[Sequence[Section], dict[str, Considered]]:
    """Return a section for each lookup that finds memories, and a note on each candidate.

    `above` has the ids that are in the packet already.
    """
    sections: list[Section] = []
    considered: dict[str, Considered] = {}
    for trigger, texts, files in lookups:
        taken = above | ids_in(sections)
        for text in texts:
            choice = choose(
                ranker,
                text,
                files,
                shown | taken,
                loaded,
                is_failure=trigger == "error",
                for_other_files=for_other_files,
            )
            considered |= {n: each for n, each in choice.considered.items() if n not in taken}
            if choice.items:
                heading, most = _SECTIONS[trigger]
                sections.append(Section(heading, choice.items, most=most, beyond=choice.beyond))
                break
    return sections, considered


def _lookups_for(occasion: Occasion) -> list[_Lookup]:
    """Return what to look for memories by: the error, then the files, then the prompt."""
    lookups = []
    # Try the error's telling line, and then the output's end, in case another line is known.
    wordings = signature(occasion.failure, failed=True), occasion.failure[-_TAIL:].strip()
    if texts := [text for text in dict.fromkeys(wordings) if text]:
        lookups.append(_Lookup("error", texts))
    if occasion.files:
        lookups.append(_Lookup("file", [""], occasion.files))
    if occasion.prompt.strip():
        lookups.append(_Lookup("prompt", [*filter(None, [question_in(occasion.prompt)])]))
    return lookups


def _most_bytes(budget: int, cap: int | None) -> int:
    most = int(min(budget, 2**53) * BYTES_PER_TOKEN)  # a larger budget could overflow a float
    return min(most, cap) if cap else most


def _count_unnamed(sections: Sequence[Section], layout: Layout) -> dict[str, int]:
    """Count, by their heading, the items that were shown and have no id."""
    unnamed = [item for item in layout.shown if not item.id]
    return dict(Counter(each.heading for each in sections for i in each.items if i in unnamed))


def _with_outcomes(considered: dict[str, Considered], layout: Layout) -> list[Considered]:
    """Return the notes on the candidates, with whether there was room for each chosen one."""
    notes = dict(considered)
    for items, reason in ((layout.omitted, "no room"), (layout.shown, "")):
        for item in items:
            if item.id:
                notes[item.id] = replace(notes.get(item.id, Considered(item.id)), rejected=reason)
    return [*notes.values()]
