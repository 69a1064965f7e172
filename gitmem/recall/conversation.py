"""The parts of a score for messages: what comes in order, as imported records and traces do.

A message leans on those around it. "NATS, for its size" says nothing without its question.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from gitmem.recall.pool import Candidate, Pool, Source
from gitmem.recall.query import Query
from gitmem.text.english import TIME_WORDS
from gitmem.text.stems import stems

_WITH_NEIGHBOURS = 30  # the best candidates, whose neighbours are gathered
# What a message gets for a term that it lacks, from the message so many places before it.
_FILLED_IN = {1: 0.65, -1: 0.3, 2: 0.5, -2: 0.25}
_ANSWER = 0.28  # of the score of the question before it
_TOPIC = 0.3  # of the `meaning` of the messages just before and after it
_SESSION = 0.36  # of the score of the best message in its session
# The rest are shares of the best message's own score.
_COVERED = 0.23  # for being in the session that has the most of the query
_SUBJECT = 0.5  # in a conversation, that is who speaks
_QUESTION = -0.1  # it has the query's words, and seldom the answer
_NEWS = 0.2
_MUCH_NEWS = 20  # stems that the message before did not have
_FIRST_SAID = 0.3  # a thing is told in full once, and after that only referred to
_OPENING = 0.13  # a session's first exchange says what has happened, or what is wanted
_OPENING_MESSAGES = 2
_TELLS_WHEN = 0.45
_ASKS_WHEN = r"(?i)(?:since )?when (?:did|do|does|is|was|were|will|has|have)\b|how long\b"

Session = tuple[Source, str]


def gather_neighbours(pool: Pool) -> None:
    """Add the messages just before and after the best candidates."""
    best = [each for each in pool.best()[:_WITH_NEIGHBOURS] if each.is_message]
    for source in pool.sources:
        places = [(c.passage.session, _position(c)) for c in best if c.source is source]
        pool.add(source, source.passages.around(places, max(_FILLED_IN)))


def score(pool: Pool, query: Query, own_scores: Mapping[Candidate, float]) -> None:
    """Score each message by its neighbours, by its session as a whole, and by what kind it is."""
    sessions: dict[Session, list[Candidate]] = defaultdict(list)
    for each in pool:
        if each.is_message:
            sessions[each.source, each.passage.session].append(each)
    scale = max(
        (own_scores[each] for messages in sessions.values() for each in messages), default=0
    )
    covered = {key: _greatest_sum(map(_terms, messages)) for key, messages in sessions.items()}
    most = max([1.0, *covered.values()])
    first_said = _first_said(each for each in pool if each.is_message and each.source.store)
    for key, messages in sessions.items():
        placed = {_position(each): each for each in messages}
        episode = _SESSION * max(map(own_scores.__getitem__, messages))
        episode += _COVERED * scale * covered[key] / most
        for each in messages:
            near = {s: placed[at] for s in _FILLED_IN if (at := _position(each) - s) in placed}
            each.parts["neighbours"] = scale * _filled_in(each, near) + _topic(near)
            if 1 in near and near[1].passage.is_question:
                each.parts["neighbours"] += _ANSWER * own_scores[near[1]]
            if len(messages) > 1:
                each.parts["episode"] = episode
            if each.score > 0 and query.names_subject_of(each.passage):
                each.parts["subject"] = _SUBJECT * scale
            if each.score > 0 and each.source.store:
                form = _form(each, near.get(1), query) + _FIRST_SAID * first_said[each]
                each.parts["form"] = scale * form


def _filled_in(message: Candidate, near: Mapping[int, Candidate]) -> float:
    """Return what a message gets for the query's terms that its neighbours match better."""
    own = _terms(message)
    return _greatest_sum(
        {
            term: _FILLED_IN[step] * (share - own.get(term, 0))
            for term, share in _terms(other).items()
        }
        for step, other in near.items()
    )


def _topic(near: Mapping[int, Candidate]) -> float:
    """Return what a message gets for being in a stretch of talk that is about the query."""
    return _TOPIC * sum(near[step].parts.get("meaning", 0) for step in (1, -1) if step in near)


def _first_said(messages: Iterable[Candidate]) -> dict[Candidate, float]:
    """Return the share of each message's stems that no earlier one of these has."""
    known: set[str] = set()
    shares = {}
    for each in sorted(messages, key=lambda c: (c.passage.created, _position(c), c.passage.id)):
        said, before = each.passage.body.split(), len(known)
        known.update(said)
        shares[each] = (len(known) - before) / (len(said) or 1)
    return shares


def _form(message: Candidate, before: Candidate | None, query: Query) -> float:
    """Return how much a message reads like an answer, whatever it is about."""
    said = {*message.passage.body.split()}
    news = said.difference(before.passage.body.split() if before else ())
    form = _NEWS * min(len(news) / _MUCH_NEWS, 1)
    if _position(message) <= _OPENING_MESSAGES:
        form += _OPENING
    if message.passage.is_question:
        form += _QUESTION
    if re.match(_ASKS_WHEN, query.text) and said & _time_stems():
        form += _TELLS_WHEN
    return form


def _greatest_sum(shares: Iterable[Mapping[str, float]]) -> float:
    """Return the sum of each term's greatest share. One below zero counts as none."""
    greatest: dict[str, float] = {}
    for each in shares:
        for term, share in each.items():
            if share > greatest.get(term, 0):
                greatest[term] = share
    return sum(greatest.values())


def _terms(message: Candidate) -> dict[str, float]:
    return message.close_terms or message.terms


def _position(message: Candidate) -> int:
    return message.passage.position or 0


@cache
def _time_stems() -> frozenset[str]:
    return frozenset(stems(" ".join(TIME_WORDS)))
