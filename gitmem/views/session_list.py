"""Finding sessions by their words, their agent, their outcome and their time."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.history.points import period_of
from gitmem.past_work.index import PastIndex
from gitmem.past_work.opening import COMMAND_WAITS, past_work
from gitmem.records.session import OUTCOMES, Episode, Session
from gitmem.search.passages import snippet_by_stems
from gitmem.search.search import search
from gitmem.sessions.sessions import Episodes, Sessions
from gitmem.sessions.trace_index import TraceIndex
from gitmem.store.store import Store
from gitmem.text.stems import stems
from gitmem.views.page import Page, page_of

_MOST_HITS = 1000  # among the records
_MOST_TERMS = 50


@frozen
class FoundSession:
    """A session in a list."""

    session: Session
    outcomes: list[str]  # of its episodes, in order
    turn: str = ""  # the id of the prompt whose turn best matches the words
    snippet: str = ""  # of that turn
    highlights: tuple[tuple[int, int], ...] = ()  # the matched spans of the snippet


def find_sessions(
    store: Store, traces: TraceIndex, page: int, *, words: str, agent: str, outcome: str, since: str
) -> Page[FoundSession]:
    """Return a page of the sessions that fit all that is given, newest first."""
    if outcome not in ("", *OUTCOMES):
        raise InvalidError(f"{outcome!r} is not an outcome.", f"Use one of {', '.join(OUTCOMES)}.")
    sessions, episodes = Sessions(store, traces), Episodes(store, traces)
    start = period_of(since, "")[0]
    if words or agent or start:
        briefs = [each for each in sessions.briefs() if agent in ("", each.agent)]
        ids: Sequence[str] = [each.id for each in briefs if each.last_active >= start]
    else:
        ids = sessions.ids()
    if outcome:
        fitting = {each.session for each in episodes.outcomes() if each.outcome == outcome}
        ids = [name for name in ids if name in fitting]
    terms = [*dict.fromkeys(stems(words))][:_MOST_TERMS]
    with past_work(store, COMMAND_WAITS if words else 0) as index:
        if words:
            fitting = _with_words_in_prose(index, terms) | _with_words_in_records(store, words)
            fitting |= {each.id for each in briefs if words.lower() in each.branch.lower()}
            ids = [name for name in ids if name in fitting]
        shown = page_of(ids, page)
        best = _best_passages(index, shown.items, terms)
        found = [
            _with_match(FoundSession(each, [*outcomes]), index, best.get(each.id), terms)
            for each, outcomes in sessions.with_outcomes(shown.items)
        ]
    return Page(found, shown.total, page)


def _with_words_in_prose(index: PastIndex, terms: list[str]) -> set[str]:
    sql = (
        "SELECT id FROM sessions WHERE row IN"
        " (SELECT rowid FROM session_stems WHERE session_stems MATCH ?)"
    )
    return {name for (name,) in index.query(sql, (_query(terms, "AND"),))} if terms else set()


def _with_words_in_records(store: Store, words: str) -> set[str]:
    """Return the sessions whose titles, files or commands match, which may be another clone's."""
    among = store.index.ids(Session) | store.index.ids(Episode)
    with suppress(InvalidError):  # such as a field without a value, which the prose may still have
        hits = search(store.index, words, _MOST_HITS, withdrawn=True, among=among).hits
        return {h.record.session if isinstance(h.record, Episode) else h.record.id for h in hits}
    return set()


def _best_passages(index: PastIndex, sessions: Sequence[str], terms: list[str]) -> dict[str, int]:
    """Return the row of each session's passage that best matches all the terms, or else any."""
    of_sessions = (
        "SELECT passages.row, turns.session FROM turns JOIN passages ON turn = turns.row"
        " WHERE turns.session IN (SELECT value FROM json_each(?))"
    )
    ranking = (
        "SELECT bm25(passage_stems), rowid FROM passage_stems"
        " WHERE passage_stems MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
    )
    owners = dict(index.query(of_sessions, (json.dumps(sessions),))) if terms else {}
    best: dict[str, int] = {}
    for operator in ("AND", "OR"):
        if rows := [row for row, session in owners.items() if session not in best]:
            for _, row in sorted(index.query(ranking, (_query(terms, operator), json.dumps(rows)))):
                best.setdefault(owners[row], row)
    return best


def _with_match(
    found: FoundSession, index: PastIndex, row: int | None, terms: list[str]
) -> FoundSession:
    sql = (
        "SELECT text, turns.id FROM passages JOIN turns ON turns.row = turn WHERE passages.row = ?"
    )
    for text, turn in index.query(sql, (row,)) if row else ():
        snippet, highlights = snippet_by_stems(text, {*terms})
        return replace(found, turn=turn, snippet=snippet, highlights=highlights)
    return found


def _query(terms: list[str], operator: str) -> str:
    return f" {operator} ".join(f'"{term}"' for term in terms)
