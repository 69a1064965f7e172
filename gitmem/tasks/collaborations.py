"""Arguing a question among agents, and turning the answer into a decision on the task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError, InvalidError
from gitmem.lone_strings import takes_lone_strings
from gitmem.records import values
from gitmem.records.collaboration import UNSETTLED, Collaboration, Position, Response
from gitmem.records.ids import derived_id, new_id
from gitmem.records.task import Task
from gitmem.records.thread import Decision
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.tasks import claims, decisions, edits, people

if TYPE_CHECKING:
    from gitmem.store.store import Store
    from gitmem.store.transaction import Transaction

Version = int | str | None
_MIN_LEAD = 2  # a winner must lead by this many votes
_MIN_LEAD_SHARE = 0.2  # and by this share of those cast


@takes_lone_strings
class Collaborations:
    """Puts questions to a vote. Each method that writes returns the collaboration as stored.

    A position is named by its place, counted from 1, or by the start of its id.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = store.index

    def get(self, name: str) -> Collaboration:
        """Return a collaboration by its id, or by a unique prefix of that."""
        return self._index.resolve(Collaboration, name)

    def create(
        self,
        question: str,
        *,
        task: str | None = None,
        invite: Sequence[str] = (),
        context: str = "",
    ) -> Collaboration:
        """Ask a question about a task, by default the active one."""
        store = self._store

        def change(tx: Transaction) -> Collaboration:
            about = self._index.resolve(Task, task) if task else claims.active_task(store, tx.actor)
            if not about:
                raise GitmemError(
                    "The answer becomes a decision on a task, and none is active here.",
                    "Name one with --task.",
                )
            name = new_id(Collaboration.prefix)
            collab = Collaboration(id=name, title=question, task=about.id, context=context)
            return tx.put(replace(collab, invited=tuple(invite)))

        return transact(store, "collab.create", change)

    def position(
        self,
        name: str,
        text: str,
        *,
        evidence: Sequence[str] = (),
        confidence: float | str | None = None,
        if_version: Version = None,
    ) -> Collaboration:
        """Add an answer to the question.

        `evidence` takes ids of records and traces, places in the code, or words.
        """
        try:
            fraction = None if confidence is None else values.fraction(confidence)
        except ValueError as error:
            raise InvalidError(f"confidence: {error}") from None

        def edit(tx: Transaction, collab: Collaboration) -> Collaboration:
            taken = Position(
                id=new_id("i"), text=text, confidence=fraction, evidence=tuple(evidence)
            )
            taken = replace(taken, by=people.own_name(tx), at=tx.now)
            return replace(collab, positions=(*collab.positions, taken))

        return self._change("position", name, edit, if_version)

    def disagree(
        self, name: str, position: str | int, text: str, *, if_version: Version = None
    ) -> Collaboration:
        """Record what is wrong with a position."""
        if not text.strip():
            raise InvalidError("A disagreement needs its reason.", "Say what is wrong with it.")

        def edit(tx: Transaction, collab: Collaboration) -> Collaboration:
            said = _response(tx, new_id("i"), _pick(collab, position), text)
            return replace(collab, disagreements=(*collab.disagreements, said))

        return self._change("disagree", name, edit, if_version)

    def vote(
        self, name: str, position: str | int, *, reason: str = "", if_version: Version = None
    ) -> Collaboration:
        """Vote for a position.

        Each person and each agent's session has one vote, and a second replaces the first.
        """
        if self._store.actor.name == "verifier":  # or an agent would have a second vote
            raise GitmemError("A rule's command has no vote.", "Vote from your own shell.")

        def edit(tx: Transaction, collab: Collaboration) -> Collaboration:
            session = () if tx.actor.is_user else (tx.actor.session, self._store.clone_id)
            voter = derived_id("i", people.own_name(tx), session)
            others = (vote for vote in collab.votes if vote.id != voter)
            return replace(
                collab, votes=(*others, _response(tx, voter, _pick(collab, position), reason))
            )

        return self._change("vote", name, edit, if_version, reason)

    def resolve(
        self,
        name: str,
        position: str | int | None = None,
        *,
        reason: str = "",
        if_version: Version = None,
    ) -> Collaboration:
        """Settle the question by the vote, and add the answer to the task as a decision.

        A close vote goes to a user. Only a user can name the position.
        """
        if position is not None:
            edits.require_user(self._store, "choose against the vote")

        def edit(tx: Transaction, collab: Collaboration) -> Collaboration:
            if position is None and not any(collab.tally().values()):
                raise GitmemError(f"{collab.id} has no votes.", "Add positions, and vote on them.")
            score = " to ".join(map(str, sorted(collab.tally().values(), reverse=True)))
            winner = _winner(collab) if position is None else _pick(collab, position)
            if not winner or (position is None and collab.status == "escalated"):
                tx.notices.append(
                    f"The vote, now {score}, was close, so a user decides: "
                    f"`gitmem collab resolve {collab.id} POSITION`."
                )
                return replace(collab, status="escalated")
            why = reason or f"{'Chosen by the operator' if position else 'Voted'}, at {score}."
            decision = Decision(
                id=derived_id("i", collab.id, winner.id),
                text=winner.text,
                reason=f"{collab.title} {why}",
                collaboration=collab.id,
            )
            task = self._index.resolve(Task, collab.task)
            edits.put(tx, task, decisions.added(tx, task, decision), why)
            return replace(
                collab, status="resolved", chosen=winner.id, resolution=why, decision=decision.id
            )

        return self._change("resolve", name, edit, if_version, reason)

    def cancel(self, name: str, *, reason: str = "", if_version: Version = None) -> Collaboration:
        """Drop the question. An agent can drop only its own, and only until it goes to a user."""

        def edit(tx: Transaction, collab: Collaboration) -> Collaboration:
            if collab.status == "escalated" or collab.created_by != tx.actor.name:
                edits.require_user(self._store, "cancel it")
            return replace(collab, status="cancelled", resolution=reason)

        return self._change("cancel", name, edit, if_version, reason)

    def list(
        self, *, all: bool = False, task: str | None = None, limit: int = 0
    ) -> Sequence[Collaboration]:
        """Return the unsettled collaborations, or `all`, oldest first."""
        about = task and self._index.resolve(Task, task).id
        status = None if all else UNSETTLED
        return self._index.select(
            Collaboration, status=status, task=about, order=["created"], limit=limit
        )

    def _change(
        self,
        verb: str,
        name: str,
        edit: Callable[[Transaction, Collaboration], Collaboration],
        if_version: Version,
        reason: str = "",
    ) -> Collaboration:
        def change(tx: Transaction) -> Collaboration:
            collab = self.get(name)
            check_version(collab, if_version)
            if collab.status not in UNSETTLED:
                raise GitmemError(f"{collab.id} is {collab.status}.", "Ask it again as a new one.")
            tx.summary = collab.title
            return tx.put(edit(tx, collab), reason=reason)

        return transact(self._store, f"collab.{verb}", change)


def _winner(collab: Collaboration) -> Position | None:
    """Return the position with a clear lead, or None if the vote is close."""
    tally = collab.tally()
    first, second, *_ = [*sorted(tally.values(), reverse=True), 0]
    if first - second < max(_MIN_LEAD, _MIN_LEAD_SHARE * len(collab.votes)):
        return None
    return max(collab.positions, key=lambda position: tally[position.id])


def _response(tx: Transaction, name: str, position: Position, text: str) -> Response:
    return Response(id=name, position=position.id, text=text, by=people.own_name(tx), at=tx.now)


def _pick(collab: Collaboration, name: str | int) -> Position:
    return edits.pick(collab.positions, name, "position", collab.id)
