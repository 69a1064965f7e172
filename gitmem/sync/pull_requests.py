"""`gitmem review open`: a sync, and then a pull request for each proposal."""

from collections.abc import Sequence
from dataclasses import replace

from gitmem.errors import GitError, NotFoundError
from gitmem.frozen import frozen
from gitmem.git.remotes import require_remote
from gitmem.outgoing.gate import Gate
from gitmem.records.schema import Data
from gitmem.review.catalog import Catalog, Proposal
from gitmem.review.forges.connect import find_forge
from gitmem.review.forges.forge import Forge
from gitmem.review.forges.project import Project, project_of
from gitmem.review.notes import REFS, Notes
from gitmem.review.reviews import Reviews
from gitmem.review.show import read_proposal
from gitmem.sync import oversize
from gitmem.sync.report import SyncOptions
from gitmem.sync.sync import Confirm, sync


@frozen
class Opened:
    """A proposal whose branch is pushed, and what became of its pull request."""

    proposal: Proposal
    outcome: str  # created or updated; or pushed, where the pull request is left to the user
    url: str  # of the pull request, or of the page that makes one

    def to_json(self) -> Data:
        return self.proposal.to_json() | {"outcome": self.outcome, "url": self.url}


class ReviewsWithSync(Reviews):
    """All the review commands. It adds `open`, the only one that needs the remote."""

    def open(
        self, name: str | None = None, *, code: bool = True, confirm: Confirm | None = None
    ) -> Sequence[Opened]:
        """Sync, and open or update a pull request. With no name, for each that was made here.

        `confirm` is as for a sync.
        """
        store = self._store
        remote = require_remote(store.repo)
        wanted = [self.get(name)] if name else [each for each in self.list() if each.own]
        for proposal in wanted:
            self._record_hand_edits(proposal)
        if wanted:  # or a command that does nothing could be the first to share the store
            sync(store, SyncOptions(), confirm)
        ids = {proposal.id for proposal in wanted}
        found = [p for p in self.list() if p.id in ids or (not name and p.own)]
        copies = oversize.copies_in(store)  # what was pushed of a checkout with too large a file
        found = [
            Catalog(store).describe(p.id, copies[p.commit]) if p.commit in copies else p
            for p in found
        ]
        found = [proposal for proposal in found if proposal.records]
        if not found:
            what = (
                f"{wanted[0].id} is decided, or has no changes"
                if name
                else "This clone has no proposal with changes"
            )
            raise NotFoundError(f"{what}.", "`gitmem review list` lists the open ones.")
        forge = find_forge(store, remote)
        project = project_of(store, remote)
        return [self._open(proposal, forge, project, code=code) for proposal in found]

    def _open(
        self,
        proposal: Proposal,
        forge: Forge | None,
        project: Project | None,
        *,
        code: bool,
    ) -> Opened:
        if not proposal.pushed:
            raise GitError(
                f"The branch of {proposal.id} is not on the remote.",
                "`gitmem sync` says why.",
            )
        notes = Notes(self._store.folder)
        compare = project.compare_url(proposal.branch) if project else ""
        is_local = bool(self._store.repo.location.read_ref(REFS + proposal.id))
        if is_local:
            notes.update(proposal.id, batch="")  # a reviewer should not find new facts in it
        if not forge:
            return Opened(proposal, "pushed", compare)
        body = read_proposal(
            proposal, self._changeset_of(proposal), with_code=code
        ).pull_request_body
        gate = Gate(self._store, require_remote(self._store.repo))
        title = gate.redacted(proposal.title).replace("@", "＠")
        try:
            request = forge.open(proposal.branch, title, gate.redacted(body))
        except GitError as error:
            raise GitError(
                error.cause,
                f"{error.hint} The branch is pushed; you can also open {compare}".strip(),
            ) from None
        if is_local:
            notes.update(proposal.id, number=request.number, url=request.url)
        return Opened(
            replace(proposal, url=request.url),
            "created" if request.created else "updated",
            request.url,
        )
