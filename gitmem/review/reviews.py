"""The review commands, as the API offers them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gitmem.errors import GitmemError, InvalidError
from gitmem.git import history
from gitmem.git.dirs import BRANCH, BRANCH_REF
from gitmem.lone_strings import takes_lone_strings
from gitmem.memory.citations import Citations
from gitmem.records import manifest
from gitmem.review import (
    branch_refs,
    branches,
    checkouts,
    checks,
    ci,
    decisions,
    kept_commits,
    past_decisions,
    undo,
    verdicts,
)
from gitmem.review.catalog import Catalog, Proposal
from gitmem.review.checks.changeset import Changeset
from gitmem.review.finding import Finding
from gitmem.review.notes import REFS
from gitmem.review.past_decisions import Decision
from gitmem.review.reading import ProposalDetails
from gitmem.review.selection import Selection, select
from gitmem.review.show import read_proposal
from gitmem.store.store import Store


@takes_lone_strings
class Reviews:
    """The review commands that need no remote.

    Where a proposal's name is optional, it may be left out while only one is open.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, name: str | None = None) -> Proposal:
        """Return a proposal by its id or branch, a prefix of that, or a record that it changes."""
        self._store.require_readable()
        return Catalog(self._store).find(name)

    def show(self, name: str | None = None, *, code: bool = True) -> ProposalDetails:
        """Return each change with its evidence, its code and what speaks against it."""
        proposal = self.get(name)
        return read_proposal(proposal, self._changeset_of(proposal), with_code=code)

    def accept(
        self,
        name: str | None = None,
        records: Sequence[str] = (),
        *,
        reason: str = "",
        force: bool = False,
        if_version: str | None = None,
    ) -> Proposal:
        """Accept the proposal, or only these records of it.

        Without `force`, it refuses a change that would damage the store or hides something.
        `if_version` is the proposal's commit as its reviewer saw it.
        """
        if name and name in verdicts.record_merges(self._store):
            raise GitmemError(f"{name} was merged with plain git; its review is now on record.")
        proposal = self._record_hand_edits(self._get_unchanged(name, if_version))
        chosen = select(self._store, proposal, records)
        paths = chosen.files(self._store.tip(), chosen.result)
        found = [
            f
            for f in checks.run(self._changeset_of(proposal))
            if f.level == "error" and (chosen.is_whole or f.path in paths)
        ]
        faults = [finding for finding in found if finding.rule in checks.BLOCKING]
        if faults and not force:
            raise InvalidError(
                f"{proposal.id} fails its check:"
                + "".join(f"\n  {f.path}:{f.line}: {f.message}" for f in faults[:10]),
                f"Mend it with `gitmem checkout DIR {proposal.id}`, reject it, or pass --force.",
            )
        accepted = decisions.accept(self._store, chosen, reason)
        for finding in found[:10]:
            self._store.notify(
                f"Accepted in spite of {finding.path}:{finding.line}: {finding.message}"
            )
        self._tell_what_else_was_included(chosen, records)
        return accepted

    def reject(
        self,
        name: str | None = None,
        records: Sequence[str] = (),
        *,
        reason: str = "",
        if_version: str | None = None,
    ) -> Proposal:
        """Reject the proposal, or only these records of it. An agent can only reject its own."""
        chosen = select(self._store, self._get_unchanged(name, if_version), records)
        rejected = decisions.reject(self._store, chosen, reason)
        self._tell_what_else_was_included(chosen, records)
        return rejected

    def decisions(self, proposal: str = "") -> Sequence[Decision]:
        """Return the past decisions on the proposal with this id, or on all, newest first."""
        self._store.require_readable()
        return past_decisions.decisions_of(self._store, proposal)

    def subjects(self, decision: Decision) -> dict[str, str]:
        """Return the words of each thing that a decision was about, by its id, where known."""
        return past_decisions.subjects_of(self._store, decision)

    def undo(self, decision_id: str) -> Proposal:
        """Take a decision back, and return the proposal in which its changes wait again."""
        self._store.require_readable()
        return undo.undo(self._store, decision_id)

    def check(
        self,
        name: str | None = None,
        *,
        base: str | None = None,
        head: str | None = None,
        code: str | None = None,
        allow: Sequence[str] = (),
    ) -> Sequence[Finding]:
        """Run the checks, and return what they find.

        They run on the named proposal, else on `head`, else on this checkout if it is of the store,
        else on every proposal. `code` is the commit to check citations against. It needs no `gitmem
        init`.
        """
        store, git = self._store, self._store.repo.git
        if unknown := [rule for rule in allow if rule not in checks.RULES]:
            raise InvalidError(f"{unknown[0]!r} is not a rule.", f"Use {', '.join(checks.RULES)}.")
        citations = self._citations(code)
        if name or not (head or base or self._is_checkout()):
            proposals = [self.get(name)] if name else self.list()
            changesets = [
                Changeset(
                    store, history.resolve(git, base) if base else p.base, p.commit, citations
                )
                for p in proposals
            ]
        else:
            changesets = [self._changeset_between(base or self._default_base(), head, citations)]
        return [finding for changeset in changesets for finding in checks.run(changeset, allow)]

    def checkout(self, folder: str | os.PathLike[str], name: str | None = None) -> Proposal:
        """Make a worktree on a proposal's branch or, with no name, on a new proposal's."""
        self._store.require_readable()
        return checkouts.check_out(self._store, Path(folder), self.get(name) if name else None)

    def install(
        self, forge: str, source: str, *, memory: bool = True, code: bool = True
    ) -> Sequence[ci.Installed]:
        """Install a forge's CI templates. Their jobs install gitmem from the URL `source`."""
        return ci.install(self._store, forge, source, memory=memory, code=code)

    def list(self) -> Sequence[Proposal]:
        """Return the open proposals, oldest first. Other clones' are as of the last sync."""
        self._store.require_readable()
        return Catalog(self._store).list()

    def kept(self) -> dict[str, str]:
        """Return, by ref, the commits made by hand that were taken off a branch and kept here."""
        return kept_commits.refs(self._store)

    def _get_unchanged(self, name: str | None, commit: str | None) -> Proposal:
        """Return the proposal, and raise if it is no longer at the commit that was reviewed."""
        self._store.require_readable()
        with self._store.locked():  # which finishes a decision that was killed half way
            proposal = self.get(name)
        if commit is not None and not (len(commit) >= 7 and proposal.commit.startswith(commit)):
            raise decisions.changed_since(proposal)
        return proposal

    def _record_hand_edits(self, proposal: Proposal) -> Proposal:
        """Add events for what was edited here by hand, and return the proposal with them."""
        store, ref = self._store, REFS + proposal.id
        checkouts.refuse_if_edited(store, proposal.id)
        with store.locked():
            if proposal.carries or store.repo.location.read_ref(ref) != proposal.commit:
                return proposal
            commit = checkouts.with_events(store, proposal, self._citations(None))
            if commit != proposal.commit and not branch_refs.move(store, proposal.id, commit):
                if not store.repo.location.checkout_of(ref):
                    raise decisions.changed_since(proposal)
                checkouts.fast_forward(store, proposal.id, commit)
        return replace(proposal, commit=commit)

    def _tell_what_else_was_included(self, chosen: Selection, records: Sequence[str]) -> None:
        if not records:
            return
        if also := [name for name in sorted(chosen.names) if not name.startswith(tuple(records))]:
            self._store.notify(f"That included {', '.join(also)}, which cannot be parted from it.")

    def _changeset_of(self, proposal: Proposal) -> Changeset:
        return Changeset(self._store, proposal.base, proposal.commit, self._citations(None))

    def _changeset_between(
        self, base: str, head: str | None, citations: Citations | None
    ) -> Changeset:
        """Return what `head` changes. Without one, that is this checkout, with its edits."""
        store, git = self._store, self._store.repo.git
        start, end = history.resolve(git, base), history.resolve(git, head or "HEAD")
        if not branches.file_at(store, start, manifest.PATH):
            raise InvalidError(
                f"{base} is not a commit of the store.", f"Name one of {BRANCH} with --base."
            )
        if not history.merge_bases(git, end, [start]):
            raise InvalidError(
                f"{head or 'HEAD'} has no commit in common with the store here.",
                "Name a proposal's branch. In CI, fetch the whole history.",
            )
        is_draft = (
            not head and bool(store.repo.location.read_ref(BRANCH_REF)) and not os.environ.get("CI")
        )
        if is_draft:
            end = checkouts.with_uncommitted(store, end)
        return Changeset(store, start, end, citations, is_draft=is_draft)

    def _citations(self, code: str | None) -> Citations | None:
        """Return a checker of citations against `code`, or against the code that is here.

        In a checkout of the store, that is the code of the repository's trunk.
        """
        store = self._store
        if code is None and not self._is_checkout():
            return Citations(store)
        name = code or history.trunk(store.repo.git)
        return Citations(store, history.resolve(store.repo.git, name)) if name else None

    def _is_checkout(self) -> bool:
        """Return whether this worktree has the store's files checked out, and not the code."""
        head = self._store.repo.location.head()[1]
        return bool(head) and b"store_id:" in (
            branches.file_at(self._store, head, manifest.PATH) or b""
        )

    def _default_base(self) -> str:
        remote = Catalog(self._store).remote
        refs = (BRANCH_REF, *([remote.tracking_ref] if remote else []))
        return next((ref for ref in refs if self._store.repo.location.read_ref(ref)), BRANCH)
