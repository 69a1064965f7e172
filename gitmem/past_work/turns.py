"""The unit of past work: a prompt with all that answered it, or a commit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.records.trace import Trace
from gitmem.sessions.named_commits import share_out
from gitmem.sessions.pushback import pushes_back
from gitmem.text.phrases import shorten
from gitmem.text.prompts import approved_plan, own_words, without_wrappers

_TITLE_WIDTH = 120
_MOST_LINES = 24  # of one file


class Said(NamedTuple):
    """One text of a turn."""

    source: str  # the kind of its piece of prose
    at: str
    text: str


@dataclass
class Turn:
    """What was said and changed in one turn or commit."""

    id: str  # of its first trace, or of the commit
    at: str
    session: str = ""  # empty for a commit
    agent: str = ""  # or the commit's author
    branch: str = ""
    title: str = ""
    said: list[Said] = field(default_factory=list)
    changes: dict[str, list[str]] = field(default_factory=dict)  # some lines that each file gained
    # The commit that the agent said it made of this work, abbreviated, and those that name it.
    made: list[str] = field(default_factory=list)
    author: str = ""  # whose session it is, if it is a teammate's
    began_on: str = ""  # HEAD at its prompt, if a hook saw that
    pushback: str = ""  # the user's next words, if they objected
    reverts: str = ""  # the start of the id of the commit that this one reverts, or its subject


def turns_of(session: str, prose: Sequence[Trace]) -> list[Turn]:
    """Divide a session's prose at each prompt, and at each call that its user refused."""
    turns: list[Turn] = []
    uncommitted: list[Turn] = []
    links: list[Trace] = []
    work: list[tuple[str, Trace]] = []
    for piece in prose:
        if piece.kind == "commit" and piece.event_id:
            links.append(piece)
            continue
        is_users = piece.kind == "prompt" or (piece.kind == "reply" and piece.status == "error")
        words = " ".join(own_words(piece.text).split()) if is_users else ""
        if turns and pushes_back(words):
            turns[-1].pushback = shorten(words, _TITLE_WIDTH)
        if is_users or not turns:
            title = shorten(words, _TITLE_WIDTH)
            turns.append(Turn(piece.id, piece.at, session, piece.agent, piece.branch, title))
            turns[-1].began_on = piece.commit if piece.kind == "prompt" else ""
            turns[-1].author = piece.author
        turn = turns[-1]
        work.append((turn.id, piece))
        if piece.kind == "edit":
            _add_changes(turn, piece)
            uncommitted.append(turn)
        elif piece.text.strip():
            turn.said.append(_said_in(piece))
        if piece.kind == "commit" and piece.commit:
            for each in (*uncommitted, turn):
                each.made = [piece.commit]
            uncommitted.clear()
    named = share_out(links, work)
    for turn in turns:
        _add_links(turn, named.get(turn.id, []))
    return turns


def _add_links(turn: Turn, links: Sequence[Trace]) -> None:
    """Add commits that name the session. Their files stand in for edits that were not seen."""
    for link in links:
        turn.made.append(link.commit)
        if turn.changes.keys().isdisjoint(link.paths):
            _add_changes(turn, link)


def _said_in(piece: Trace) -> Said:
    if piece.kind != "prompt":
        return Said(piece.kind, piece.at, piece.text)
    if plan := approved_plan(piece.text):
        return Said("plan", piece.at, plan)
    return Said("prompt", piece.at, without_wrappers(piece.text))


def _add_changes(turn: Turn, edit: Trace) -> None:
    added = edit.input if isinstance(edit.input, dict) else {}
    for path, _ in edit.changes:
        if not path.startswith(("/", "~", "../")):  # those are outside the project
            lines = [*turn.changes.get(path, []), *map(str, added.get(path) or ())]
            turn.changes[path] = lines[-_MOST_LINES:]
