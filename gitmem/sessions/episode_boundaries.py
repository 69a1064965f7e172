"""Dividing a session into episodes. A boundary depends only on what came before it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from gitmem.records.ids import derived_id
from gitmem.records.session import Episode
from gitmem.sessions import topics
from gitmem.sessions.outcomes import CUT_SHORT, DROPPED, Verdict, judge
from gitmem.sessions.timeline import Entry, Timeline, is_unfinished, listed
from gitmem.text.prompts import own_words

_words_in = lru_cache(4096)(topics.subject_words)  # most calls name the same few files
_TASK_ID = r"\bt-[0-9a-f]{2}[0-9a-z]{2,9}\b"


@dataclass
class Span:
    """The traces of one episode, with what is needed to tell where it ends."""

    id: str
    follows: str = ""
    entries: list[Entry] = field(default_factory=list)
    closed: bool = False
    stop: str = ""  # "dropped" by its user, or "cut short" in mid-turn
    words: set[str] = field(default_factory=set)
    tasks: set[str] = field(default_factory=set)  # the ids that its prompts name
    has_work: bool = False

    def add(self, entry: Entry) -> None:
        trace = entry.trace
        self.entries.append(entry)
        self.has_work = self.has_work or trace.kind == "tool"
        said = own_words(trace.text) if trace.kind == "prompt" else trace.text
        self.words |= _words_in(" ".join((said, *trace.paths[:20], entry.error)))
        if trace.kind == "prompt":
            self.tasks.update(re.findall(_TASK_ID, said))

    def verdict(self) -> Verdict:
        return judge(self.entries, stop=self.stop)

    def has_failed(self) -> bool:
        """Return whether the agent ended its turn with a test or a build failing."""
        return not is_unfinished(self.entries) and self.verdict().outcome == "failed"


def episode_ids(timeline: Timeline, *, only_likely: bool = False) -> dict[str, str]:
    """Return, for each trace, the id that an episode gets if it begins there.

    It rests on what hooks and transcripts agree on, so that importing a session whose traces have
    expired, or are in another clone, gives the episodes that are on the branch already.
    `only_likely` leaves out all but the first trace and the prompts.
    """
    seen: Counter[tuple[str, str]] = Counter()
    ids: dict[str, str] = {}
    for trace in (entry.trace for entry in listed(timeline.entries)):
        if not (only_likely and ids and trace.kind != "prompt"):  # a likeness is of one kind
            key = "" if trace.agent == "cursor" else trace.turn, trace.likeness
            seen[key] += 1
            ids[trace.id] = derived_id(Episode.prefix, timeline.session, *key, seen[key])
    return ids


def divide(timeline: Timeline) -> list[Span]:
    """Divide a session at each prompt that changes the subject or follows a failed turn."""
    spans: list[Span] = []
    ids = episode_ids(timeline, only_likely=True)
    for entry in timeline.entries:
        trace = entry.trace
        if not spans and trace.id in ids:
            spans.append(Span(ids[trace.id]))
        elif trace.kind == "prompt":
            last, said = spans[-1], own_words(trace.text)
            switched = _switches(last, said)
            if switched or last.has_failed():
                last.closed = True
                if topics.drops_work(said):
                    last.stop = DROPPED
                elif is_unfinished(last.entries):
                    last.stop = CUT_SHORT
                spans.append(Span(ids[trace.id], follows="" if switched else last.id))
                spans[-1].words = set() if switched else set(last.words)
        if spans:
            spans[-1].add(entry)
    if spans:
        last = spans[-1]
        final = last.entries[-1].trace
        # A transcript that just stops may be a copy, taken while the work went on.
        stopped = final.status == "interrupted" or (timeline.over and final.source != "transcript")
        if stopped and is_unfinished(last.entries):
            last.stop = CUT_SHORT
        last.closed = timeline.over or last.has_failed()
    return spans


def _switches(span: Span, prompt: str) -> bool:
    """Return whether the prompt starts other work than the span's."""
    named = set(re.findall(_TASK_ID, prompt))
    if named and span.tasks:
        return named.isdisjoint(span.tasks)
    answers = [entry.trace.text for entry in span.entries[-3:] if entry.trace.kind == "response"]
    was_asked = bool(answers) and answers[-1].rstrip().endswith("?")
    # An answer to the agent often has new words, and a prompt in mid-turn is there to steer it.
    settled = span.has_work and not was_asked and not is_unfinished(span.entries)
    return topics.switches(prompt, span.words, has_work=settled)
