"""The open proposals: this clone's own, and those that a sync has fetched."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from gitmem.errors import AmbiguousError, InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.remotes import find_remote
from gitmem.history.changes import Change, changes_between
from gitmem.history.points import moment_of
from gitmem.records import codec
from gitmem.records.event import Event
from gitmem.records.ids import PROPOSAL_PREFIX
from gitmem.records.kinds import PULL_REQUEST_MARKS
from gitmem.records.schema import Data
from gitmem.review import branches
from gitmem.review.listed_changes import to_decide
from gitmem.review.notes import BRANCHES, REFS, Notes
from gitmem.store.store import Store
from gitmem.text.phrases import count, shorten

_VERBS = {"retracted": "Retract", "confirmed": "Confirm", "superseded": "Supersede"}
_VERBS |= {"added": "Add", "removed": "Remove", "changed": "Change"}


@frozen
class Proposal:
    """A branch of changes that waits for a review, or has just had one."""

    id: str
    title: str
    status: str  # open, accepted or rejected
    commit: str
    base: str  # the commit of gitmem/main that it is compared with
    author: str
    identity: str
    session: str
    created: str
    records: list[str]  # with the entries and other files that it changes
    own: bool  # it was made in this clone
    pushed: bool  # the remote has all of it
    url: str = ""
    carries: bool = False  # it stands in for a push to a protected branch
    version: int = 1  # its number of commits
    to_decide: int = 0  # how many changes its reviewer is shown

    @property
    def branch(self) -> str:
        return BRANCHES + self.id

    @property
    def has_events(self) -> bool:
        """Whether events can be recorded for it. A branch named by hand has no id for them."""
        return self.id.startswith(f"{PROPOSAL_PREFIX}-") and self.id[3:].isalnum()

    def to_json(self) -> Data:
        known = {"kind": "proposal", "branch": self.branch, "etag": self.commit, "path": ""}
        return {"id": self.id} | known | asdict(self)


class Catalog:
    """Lists, finds and describes the proposals that have a ref in this clone."""

    def __init__(self, store: Store) -> None:
        self._store, self._git = store, store.repo.git
        self.remote = find_remote(store.repo)

    def local(self) -> dict[str, str]:
        """Return the commit of each proposal that has a branch here, by its id."""
        return self._tips_under(REFS)

    def fetched(self) -> dict[str, str]:
        """Return the commit of each proposal on the remote, as of the last sync."""
        return self._tips_under(self.remote.proposal_refs) if self.remote else {}

    def tips(self) -> dict[str, str]:
        """Return the latest commit of each undecided proposal.

        Where the local and the fetched branch have both moved on, the next sync joins the two.
        """
        tips = self.fetched()
        for name, tip in self.local().items():
            theirs = tips.get(name, "")
            if tip != theirs and not history.is_ancestor(self._git, tip, theirs):
                tips[name] = tip
        return {
            name: tip for name, tip in tips.items() if not branches.is_decided(self._store, name)
        }

    def tip_of(self, proposal: Proposal) -> str:
        """Return the proposal's commit now, since its author may have added to it.

        Call it under the write lock.
        """
        return self.tips().get(proposal.id, proposal.commit)

    def list(self) -> list[Proposal]:
        """Return the open proposals, oldest first."""
        found = (self.describe(name, tip) for name, tip in self.tips().items())
        return sorted((p for p in found if p.records or p.own), key=lambda p: (p.created, p.id))

    def find(self, name: str | None) -> Proposal:
        """Return the proposal with this id or branch, a prefix of that, or this record in it.

        None stands for the only one that is open.
        """
        wanted = (name or "").strip().removeprefix("refs/heads/").removeprefix(BRANCHES)
        found = self.list() if name is None else self._matching(wanted)
        if len(found) == 1:
            return found[0]
        if found:
            listed = "".join(f"\n  {p.id}  {p.title}" for p in found[:8])
            raise AmbiguousError(f"There are several proposals:{listed}", "Name one by its id.")
        cause = "No proposal is open." if name is None else f"No open proposal fits {wanted!r}."
        if closing := branches.closing_of(self._store, wanted):
            cause = f"{wanted} was {closing.to_status}."
        raise NotFoundError(
            cause, "`gitmem review list` lists them, and `gitmem sync` fetches other clones'."
        )

    def describe(self, name: str, tip: str) -> Proposal:
        """Return the proposal as it is at this commit."""
        store = self._store
        note = Notes(store.folder).get(name)
        marker = self.marker(name, tip)
        last = history.log(self._git, "-1", tip, "--")[0]
        paths = () if marker else branches.own_paths(store, self.remote_base(), tip)
        is_clones_work = any(path.startswith(f"{PULL_REQUEST_MARKS}/") for path in paths)
        base = self.remote_base() if is_clones_work else store.tip()
        result = branches.merged(store, base, tip)
        changes = reviewable_changes(store, base, result)
        return Proposal(
            id=name,
            title=f"Sync {count(len(changes), 'change')}" if is_clones_work else title_of(changes),
            status="open",
            commit=tip,
            base=base,
            author=marker.actor if marker else last.trailer("Gitmem-Actor") or "user",
            identity=marker.identity if marker else last.author,
            session=marker.session if marker else "",
            created=marker.at if marker and marker.at else moment_of(last),
            records=[*dict.fromkeys(map(branches.name_of, changes))],
            own=(marker.clone if marker else last.trailer("Gitmem-Clone")) == store.clone_id,
            pushed=self._fetched_tip(name) == tip,
            url=note.url,
            carries=is_clones_work,
            version=max(history.count(self._git, tip, f"^{base}"), 1),
            to_decide=len(to_decide(store, changes, result)[0]),
        )

    def marker(self, name: str, tip: str) -> Event | None:
        """Return the event that began the proposal. A branch made with plain git has none."""
        path = branches.marker_path(name)
        with suppress(InvalidError):
            data = branches.file_at(self._store, tip, path) if "/" not in name else None
            return codec.decode_event(path, data) if data else None
        return None

    def remote_base(self) -> str:
        """Return gitmem/main as the remote had it at the last sync, or else this clone's."""
        theirs = self.remote and self._store.repo.location.read_ref(self.remote.tracking_ref)
        return theirs or self._store.tip()

    def _matching(self, wanted: str) -> Sequence[Proposal]:
        if not wanted:
            return []
        tips = self.tips()
        if wanted in tips:
            return [self.describe(wanted, tips[wanted])]
        starts = wanted, f"{PROPOSAL_PREFIX}-{wanted}"
        if names := [name for name in tips if name.startswith(starts)]:
            return [self.describe(name, tips[name]) for name in names]
        return [p for p in self.list() if any(r.startswith(wanted) for r in p.records)]

    def _fetched_tip(self, name: str) -> str | None:
        location = self._store.repo.location
        return location.read_ref(self.remote.proposal_refs + name) if self.remote else None

    def _tips_under(self, prefix: str) -> dict[str, str]:
        return {
            ref.removeprefix(prefix): tip
            for ref, tip in history.list_refs(self._git, prefix).items()
        }


def reviewable_changes(store: Store, start: str, end: str) -> list[Change]:
    """Return the changes between two commits that a reviewer has anything to decide about."""
    return [
        c
        for c in changes_between(store, start, end)
        if not c.path.startswith(f"{PULL_REQUEST_MARKS}/")
    ]


def in_order(changes: Sequence[Change]) -> list[Change]:
    """Return the changes with new memories first, and otherwise as they were made."""

    def rank(change: Change) -> tuple[bool, bool, bool, str]:
        at = change.events[0].at if change.events else ""
        return change.kind != "memory", change.kind == "entry", change.change != "added", at

    return sorted(changes, key=rank)


def title_of(changes: Sequence[Change]) -> str:
    """Return a proposal's title: its first fact, and how many more it has.

    What only follows from a fact is not counted.
    """
    changes = in_order(changes)
    added = any((c.change, c.kind) == ("added", "memory") for c in changes)
    # Rewording an entry removes one and adds another.
    reworded = {c.path for c in changes if (c.change, c.kind) == ("added", "entry")}
    leading = [
        change
        for change in changes
        if not (added and _new_status(change) in ("superseded", "conflicted"))
        and not (change.change == "removed" and change.path in reworded)
    ]
    if not leading:
        return "No changes yet"
    first = leading[0]
    others = len({*map(branches.name_of, leading)}) - 1
    more = f" (and {others:,} more)" if others else ""
    verb = "Remember" if added else _VERBS.get(_new_status(first)) or _VERBS[first.change]
    place = f" in {first.path}" if first.kind in ("entry", "settings") else ""
    what = ", ".join(first.fields) if first.kind == "settings" else " ".join(first.title.split())
    return f"{verb}{place}: {shorten(what, 70)}{more}"


def _new_status(change: Change) -> str:
    return str(change.fields.get("status", {}).get("new", ""))
