"""A passage of past work as a reader gets it: with its date, its speaker and its fate in git."""

import json
from collections.abc import Sequence
from typing import ClassVar

from gitmem.errors import AmbiguousError, NotFoundError
from gitmem.frozen import frozen
from gitmem.past_work.grounding import Ground, Grounding
from gitmem.past_work.index import AMONG, PastIndex
from gitmem.records.base import TITLE_WIDTH
from gitmem.records.schema import Data
from gitmem.store.store import Store
from gitmem.text.phrases import shorten

KIND = "passage"
# What each kind of prose is called for a reader.
SOURCES = {
    "prompt": "prompt",
    "reply": "reply",
    "response": "answer",
    "remark": "remark",
    "plan": "plan",
    "summary": "summary",
    "commit": "commit",
    "pull-request": "pull request",
}
_THE_USERS = ("prompt", "reply")


@frozen
class Passage:
    """A short stretch of what a user, an agent or a commit said."""

    # It stands among records in a list of hits, so it has what callers read of any record.
    kind: ClassVar[str] = KIND
    private: ClassVar[bool] = True
    external_id: ClassVar[str] = ""
    status: ClassVar[str] = ""

    id: str
    text: str
    source: str  # one of the values of `SOURCES`
    speaker: str  # `user`, `agent:<name>`, a teammate or a commit's author
    at: str
    session: str  # empty for a commit of the code's history
    title: str  # of its turn: the start of the prompt, or the commit's subject
    ground: Ground

    @property
    def headline(self) -> str:
        return shorten(self.text, TITLE_WIDTH)

    @property
    def labels(self) -> list[str]:
        """Return its date, who said it in what, and what became of it."""
        speaker = self.speaker.removeprefix("agent:")
        said = speaker if self.source == "prompt" else f"{speaker}'s {self.source}"
        return [self.at[:10], said, *self.ground.labels]

    def to_json(self) -> Data:
        own = {name: value for name, value in vars(self).items() if name != "ground"}
        common = {"kind": KIND, "private": True, "external_id": "", "status": ""}
        return own | self.ground._asdict() | common


@frozen
class WholeTurn:
    """A passage with all that was said in its turn or commit, and the files that this changed."""

    passage: Passage
    said: list[dict[str, str]]  # each with its source, speaker, time and text
    files: list[str]

    def to_json(self) -> Data:
        return self.passage.to_json() | {"turn": self.said, "files": self.files}


def read_passages(index: PastIndex, store: Store, rows: Sequence[int]) -> dict[int, Passage]:
    """Return the passages in these rows of the index, in that order."""
    sql = (
        "SELECT passages.row, passages.id, text, source, agent, passages.at, turns.session, title,"
        " turn, author FROM passages CROSS JOIN turns ON turns.row = turn"
        f" WHERE passages.row {AMONG}"
    )
    grounding = Grounding(index, store)
    found = {}
    for row, name, text, source, agent, at, session, title, turn, author in index.query(
        sql, (json.dumps(rows),)
    ):
        ground = grounding.of(turn)
        if source in _THE_USERS:  # the user's objection was to the agent's part
            ground = ground._replace(pushback="")
        speaker = _speaker(source, agent, session, author)
        found[row] = Passage(name, text, SOURCES[source], speaker, at, session, title, ground)
    return {row: found[row] for row in rows if row in found}


def whole_turn(index: PastIndex, store: Store, passage_id: str) -> WholeTurn:
    """Return the turn of the passage with this id, or with a unique prefix of it."""
    start = passage_id.strip().lower()
    sql = (
        "SELECT passages.row, turn, agent, turns.session, author FROM passages CROSS JOIN turns"
        " ON turns.row = turn WHERE passages.id BETWEEN ?1 AND ?1 || '~' LIMIT 2"
    )
    found = index.query(sql, (start,))
    if len(found) > 1:
        raise AmbiguousError(f"{passage_id!r} names several passages.", "Give more of the id.")
    if not found:
        raise NotFoundError(
            f"{passage_id!r} names no passage in this clone.", "`gitmem recall WORDS` finds them."
        )
    row, turn, agent, session, author = found[0]
    texts = json.loads(index.value("SELECT said FROM texts WHERE turn = ?", (turn,)) or "[]")
    said = [
        {
            "source": SOURCES[kind],
            "speaker": _speaker(kind, agent, session, author),
            "at": at,
            "text": text,
        }
        for kind, at, text in texts
    ]
    files = index.query("SELECT path FROM changes WHERE turn = ?", (turn,))
    return WholeTurn(read_passages(index, store, [row])[row], said, [path for (path,) in files])


def _speaker(source: str, agent: str, session: str, author: str) -> str:
    if not session:
        return agent
    return (author or "user") if source in _THE_USERS else f"agent:{agent}"
