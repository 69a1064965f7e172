"""Where the work in this worktree was left, going by the sessions that agents ran in it.

A recap is worked out from this clone's ledger each time, and is stored nowhere.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

from gitmem.checkpoints.commit_links import readable
from gitmem.checkpoints.recap_checkout import RecapCheckout
from gitmem.checkpoints.recap_text import Recap
from gitmem.errors import NotFoundError
from gitmem.index.needs import Needs
from gitmem.local import following
from gitmem.local.ledger import PROSE_SUFFIX, SUFFIX, Ledger
from gitmem.local.presence import Presence, Presences
from gitmem.records.session import Session
from gitmem.sessions.episode_words import has_subject
from gitmem.sessions.last_work import Work, last_activity, last_work
from gitmem.store.store import Store
from gitmem.text import times

__all__ = ["Recap", "left_off", "recap_of", "recap_of_session"]

_MOST_CANDIDATES = 100  # sessions of all worktrees, of which only the last lines are read
# No earlier session is read after this many with more than talk, or after this many bytes.
_MOST_SUBSTANTIAL = 5
_MOST_BYTES = 32 * 1024 * 1024
_OLD = 14 * 86400  # seconds, after which work is offered only if it is the last or uncommitted
_LONGEST_CALL = 600  # seconds of silence, after which even a live agent has stopped
_SHORT_SILENCE = 120  # the same, where it is not known whether the agent is alive


def recap_of(store: Store, *, but_session: str = "") -> Recap | None:
    """Return the recap of the latest work here, even if it is still running, or None."""
    recaps = _Recaps(store)
    found = recaps.recent(but_session=but_session)
    return recaps.in_full(min(found, key=recaps.rank)) if found else None


def left_off(store: Store, reader: str = "", uncommitted: list[str] | None = None) -> Recap | None:
    """Return the recap of the work to carry on with, and a note of other sessions that matter.

    `reader` is the session that asks. It is told of its own work only after a compaction. A running
    session's work is chosen only if no other is unfinished. A caller that has the `uncommitted`
    paths spares git a second look.
    """
    recaps = _Recaps(store, reader, uncommitted)
    found = [each for each in recaps.recent() if each.state != "yours" or each.work.compacted]
    if not found:
        return None
    main = min(found, key=lambda each: (each.finished, each.state == "running", recaps.rank(each)))
    main = next((each for each in found if each.state == "yours"), main)
    others = [
        each
        for each in found
        if each is not main
        if each.state == "running"
        or (
            each.work.is_substantial
            and (not each.finished or each.work.last.at > main.work.last.at)
        )
    ]
    return replace(recaps.in_full(main), others=tuple(sorted(others, key=lambda r: r.finished)))


def recap_of_session(store: Store, name: str) -> Recap:
    """Return the recap of one session, named by its id or a unique prefix of that."""
    recaps = _Recaps(store)
    known = recaps.ledger.files(suffixes=(SUFFIX, PROSE_SUFFIX))
    named = [session for session in known if session.startswith(name.strip().lower())]
    if len(named) > 1:
        raise NotFoundError(f"{name!r} fits several sessions.", "Give more of the id.")
    if not named or not (work := last_work(recaps.ledger, named[0])):
        raise NotFoundError(
            f"This clone has no traces of a session {name!r}.", "See `gitmem session list`."
        )
    return recaps.in_full(recaps.judge(work))


class _Recaps:
    """The recaps of the sessions of one worktree and its branch."""

    def __init__(
        self, store: Store, reader: str = "", uncommitted: list[str] | None = None
    ) -> None:
        self._store, self._reader = store, reader
        self.ledger = Ledger(store.folder)
        self._checkout = RecapCheckout(store, uncommitted)
        self._passed_on = following.passed_on(store.folder)

    def recent(self, *, but_session: str = "") -> list[Recap]:
        """Return a recap of each recent piece of work, the latest first, without git's details."""
        if self._store.moment or self._store.is_personal:
            return []
        recaps: list[Recap] = []
        for work in reversed([*self._works(but_session)]):
            taken = [
                each for each in recaps if each.state != "running" and work.takes_up(each.work)
            ]
            taken = [each for each in taken if each.work.is_substantial or not each.finished]
            if not taken:
                recaps.insert(0, self.judge(work))
            # Only to ask where it was left does not make it another session's work.
            elif work.is_substantial or work.session == self._reader:
                earlier = min(taken, key=self.rank)
                recaps.remove(earlier)
                recaps.insert(0, self.judge(work.after(earlier.work)))
        return [each for n, each in enumerate(recaps) if not self._is_left_behind(each, recaps[:n])]

    def _is_left_behind(self, recap: Recap, later: list[Recap]) -> bool:
        """Return whether other work has followed, and this work is old or was committed since."""
        work = recap.work
        if recap.uncommitted or not any(each.work.is_substantial for each in later):
            return False
        if not _is_within(work.last.at, _OLD) or not work.is_substantial:
            return recap.state != "running"
        return not (recap.finished or work.open_todos) and self._checkout.was_committed_since(work)

    def rank(self, recap: Recap) -> tuple[bool, bool, bool]:
        """Return a key that puts first the unfinished, more than talk, and on this branch."""
        work = recap.work
        if recap.finished:
            return True, not work.is_substantial, False
        return False, not work.is_substantial, work.last.branch not in ("", self._checkout.branch)

    def judge(self, work: Work) -> Recap:
        """Return the work's recap, with only its own uncommitted files."""
        left = self._checkout.left_by(work)
        if work.last_edit:
            has_failed = bool(work.check and not work.check.passed and not work.check.outdated)
            is_open = bool(left) or has_failed
        else:
            is_open = bool(work.plan) or (work.answer.endswith("?") and has_subject(work.request))
        has_todos = bool(work.open_todos) and not work.todos_are_old
        finished = not (is_open or work.in_turn or has_todos)
        is_passed_on = work.last.at <= self._passed_on.get(work.session, "")
        if is_passed_on and not finished and not left:
            finished = self._checkout.was_committed_since(work)
        return Recap(work, self._state_of(work), finished, left, [], [], is_passed_on=is_passed_on)

    def in_full(self, recap: Recap) -> Recap:
        """Return the recap with all that git says of the checkout."""
        files = dict.fromkeys(chain(recap.uncommitted, self._checkout.uncommitted))
        return replace(
            recap,
            uncommitted=[*map(readable, files)],
            unpushed=self._checkout.unpushed(recap.work),
            changes_since=self._checkout.changes_since(recap.work),
            is_lost=self._checkout.has_lost(recap.work),
        )

    def _state_of(self, work: Work) -> str:
        if work.session == self._reader:
            return "yours"
        is_alive = self._is_alive(work)
        if not work.in_turn:
            return "open" if is_alive else "answered"
        if is_alive:
            return "running" if _is_within(work.last.at, _LONGEST_CALL) else "open"
        is_unsure = is_alive is None and _is_within(work.last.at, _SHORT_SILENCE)
        return "unknown" if is_unsure else "stopped"

    def _is_alive(self, work: Work) -> bool | None:
        """Return whether the session's agent still runs, or None if that cannot be told."""
        presence = self._presences.get(work.session)
        if work.ended or (presence and presence.session != work.session):  # another has followed it
            return False
        return presence.is_running() if presence else None

    @cached_property
    def _presences(self) -> dict[str, Presence]:
        """Return the presence of each session, or else that of the one which has followed it."""
        found = Presences(self._store.folder).all()
        followers = {session: each for each in found for session in each.follows}
        return followers | {each.session: each for each in found}

    def _works(self, but_session: str) -> Iterator[Work]:
        """Yield the last piece of work of each session that was here, the latest first."""
        substantial = size = 0
        for session in self._sessions_here():
            work = last_work(self.ledger, session) if session != but_session else None
            # A reader in mid-turn is asking about what came before its own work.
            if work and (session != self._reader or work.compacted or not work.in_turn):
                yield work
                substantial += work.is_substantial
                size += self.ledger.size(session)
            if substantial == _MOST_SUBSTANTIAL or size > _MOST_BYTES:
                return

    def _sessions_here(self) -> list[str]:
        # An import writes its files in any order, and an expired session has only its prose.
        sql = "SELECT id FROM records WHERE kind = ? ORDER BY created DESC, id LIMIT ?"
        stored = self._store.index.database.query(
            sql, (Session.kind, _MOST_CANDIDATES), Needs([Session])
        )
        last_active = {}
        for session in {*self.ledger.latest(_MOST_CANDIDATES), *(name for (name,) in stored)}:
            last = last_activity(self.ledger, session)
            if last and not last.author and self._checkout.has_been_on(last):
                last_active[session] = last.at
        return sorted(last_active, key=lambda name: (last_active[name], name), reverse=True)


def _is_within(moment: str, seconds: int) -> bool:
    return times.now() < times.later(moment, seconds)
