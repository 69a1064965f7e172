"""Fetch, merge, push, and try again when another clone pushed first.

Only a purge forces, and then only over commits that it has taken in.
"""

import random
import time
from contextlib import suppress
from functools import partial

from gitmem.errors import GitError, InvalidError, UnsupportedError
from gitmem.git import history, refusals
from gitmem.git.dirs import BRANCH, BRANCH_REF
from gitmem.git.gc_guard import GcGuard
from gitmem.git.ref_locks import RefGuard
from gitmem.git.remote import (
    PRIVATE_MARKER,
    PROPOSAL_REFS,
    SENT_REFS,
    SNAPSHOT_REFS,
    Remote,
    Update,
)
from gitmem.git.remotes import find_upstream, refuse_first_branch, require_remote
from gitmem.git.unsent import Unsent
from gitmem.index.follow import read_manifest
from gitmem.local.remote_notes import FETCHED, note
from gitmem.outgoing.gate import Gate, HeldBackError
from gitmem.purge.eraser import Eraser
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.tree_merge import TreeMerge, check_paths
from gitmem.sync import private_store, protected_branch, snapshots
from gitmem.sync.notices import tell_user
from gitmem.sync.oversize import Oversize
from gitmem.sync.report import SyncOptions, SyncReport
from gitmem.text.phrases import count

_ATTEMPTS = 40


class Exchange:
    """One sync's dealings with its remote."""

    def __init__(self, store: Store, options: SyncOptions, remote: Remote | None = None) -> None:
        self.store = store
        self.options = options
        self._repo = store.repo
        self.remote = remote or require_remote(store.repo)
        self.gate = Gate(store, self.remote, allow_secrets=options.allow_secrets)
        self.eraser = Eraser(store)
        self.oversize = Oversize(store, options)
        self.report = SyncReport(self.remote.label, left_out=self.oversize.left_out)
        self._guard = RefGuard(store.repo.location, "sync")
        self._gc_guard = GcGuard(store.repo, "sync")
        self._offered = ""  # the commit of the last push
        self.refs: dict[str, str] = {}  # the remote's, at the last look
        self.refusal: GitError | None = None  # set if it has the branch, and protects it
        self.held: HeldBackError | None = None  # set if the branch seems to hold a secret

    def fetch_merge_and_push(self) -> None:
        """Bring gitmem/main level with the remote's, under the lock that a sync holds."""
        store, remote, report = self.store, self.remote, self.report
        target = remote.push_side() if self.options.push else remote
        upstream = self._read_upstream()
        refused_snapshots: list[str] = []
        refused_at: list[str | None] = []  # the remote's commit at each refusal
        while True:
            for source in dict.fromkeys((remote, target)):
                merged = self._merge_from(source, upstream, is_target=source == target)
            if not self.options.push:
                break
            self.refuse_wrong_remote(target, self.refs)
            report.snapshots_expired += snapshots.delete_expired(store, self.gate, self.refs)
            report.forced += self.eraser.purge_remote_snapshots(self.gate, self.refs)
            refused_snapshots = self._send_snapshots(self.refs)
            refusal = self._push_branch(target, merged)
            if refusal is None:
                break
            refused_at.append(self.refs.get(BRANCH_REF))
            if not self._should_try_again(refusal, refused_at, merged):
                break
        if refused_snapshots:
            raise GitError(
                f"The records are synced, but {remote.label} refused {refused_snapshots[0]}",
                "Allow refs/gitmem/snapshots/* there, or commit the work and push it yourself.",
            )
        report.commit = store.tip()

    def fetch(self) -> str | None:
        """Fetch the remote's branch without merging it, and return its commit."""
        return self.fetch_refs(self.remote).get(BRANCH_REF)

    def fetch_refs(self, source: Remote) -> dict[str, str]:
        """Fetch that remote's branch without merging it, and return its refs."""
        with self._guard.held():
            return self._fetch(source)

    def refuse_wrong_remote(self, target: Remote, refs: dict[str, str]) -> None:
        """Raise unless the store may go to a remote that has these refs."""
        private_store.refuse_to_publish(self.store, target, refs)
        if BRANCH_REF in refs:
            return
        if self.store.is_personal:
            _refuse_shared_remote(target)
        elif not self.options.allow_first_branch:
            refuse_first_branch(target, BRANCH_REF)

    def last_sendable_commit(self, held: HeldBackError, tip: str, theirs: str | None) -> str | None:
        """Return the latest commit before all that is held back, if the remote can move to it."""
        blocked = {finding.commit for finding in held.findings}
        ahead = {theirs}
        latest = None
        for commit in Unsent(self._repo).commits([tip], [theirs] if theirs else []):
            if commit.id in blocked or blocked.intersection(commit.parents):
                blocked.add(commit.id)
            elif not theirs or ahead.intersection(commit.parents):
                latest = commit.id
                ahead.add(latest)
        return latest

    def hold_back(self, error: HeldBackError) -> None:
        """Report a proposal, a snapshot or traces that stay here while the rest goes on."""
        if error.cause not in self.report.held_back:
            self.report.held_back.append(error.cause)
            tell_user(self.store, self.options, str(error))

    def sendable_copy(self, commit: str) -> str:
        """Return a proposal's commit without what was purged, or was left out as too large."""
        try:
            return self.eraser.purged(self.oversize.current(commit))
        except GitError:  # a commit that a purge has deleted
            return self.store.tip()

    def _merge_from(self, source: Remote, upstream: str | None, *, is_target: bool) -> str | None:
        """Fetch and merge its branch and snapshots. Return its commit without what is purged."""
        refs = self.refs = self._fetch(source)
        self.oversize.known = branch_tips(refs)
        if upstream:
            self.oversize.known.append(upstream)
        if self.options.push and is_target:
            self.oversize.leave_out_huge()
        theirs = refs.get(BRANCH_REF)
        merged = self._integrate(theirs) if theirs else None
        if merged:
            self.oversize.known.append(merged)
        self.report.purges_applied += self.eraser.catch_up()
        self.report.snapshots_received += snapshots.receive(self.store, source, refs)
        return merged

    def _push_branch(self, target: Remote, merged: str | None) -> str | None:
        """Push gitmem/main, and return the remote's reason if it refuses.

        If the gate holds the branch back, it sets `held` and sends what comes before the secret.
        """
        tip = self.oversize.current(self.store.tip())
        theirs = self.refs.get(BRANCH_REF)
        refusal = None
        if tip != theirs:
            send = partial(self._push, target, theirs=theirs, merged=merged)
            try:
                self._offered, refusal = self.oversize.push(BRANCH_REF, tip, send)
            except HeldBackError as error:
                self.held = error
                self._send_part(error, target, tip, theirs)
                return None
        if refusal is None:
            self.eraser.note_remote_purged()
            private_store.remove_marker(self.store, self.gate, self.refs)
        return refusal

    def _should_try_again(
        self, refusal: str, refused_at: list[str | None], merged: str | None
    ) -> bool:
        """Wait and return True after a lost race, or return False if the branch is protected.

        Any other refusal raises.
        """
        theirs = refused_at[-1]
        try:
            self._wait_or_give_up(refusal, refused_at, forcing=merged != theirs)
        except GitError as error:
            is_race = refusals.is_race(refusal) or len(refused_at) >= _ATTEMPTS
            if is_race or not theirs or merged != theirs or self.store.is_personal:
                raise
            if not self._is_protected(refusal, self._offered):
                raise
            self.refusal = error
            return False
        return True

    def _read_upstream(self) -> str | None:
        """Merge the records of the remote that this one is a fork of, and return their commit."""
        if not (upstream := find_upstream(self._repo)):
            return None
        try:
            refs = self._fetch(upstream)
        except GitError as error:
            tell_user(
                self.store, self.options, f"{error.cause}\nIts records were not read this time."
            )
            return None
        if BRANCH_REF not in refs:
            return None
        merged = self._integrate(refs[BRANCH_REF])
        self.report.snapshots_received += snapshots.receive(self.store, upstream, refs)
        return merged

    def _fetch(self, source: Remote) -> dict[str, str]:
        """Fetch the remote's branch if it has moved, and return the refs that a sync needs."""
        location = self._repo.location
        folders = (f"{start}*" for start in (SNAPSHOT_REFS, PROPOSAL_REFS, SENT_REFS))
        refs = source.refs(BRANCH_REF, PRIVATE_MARKER, *folders)
        if BRANCH_REF in refs:
            deepen = self._is_shallow(source)
            if deepen or refs[BRANCH_REF] != location.read_ref(source.tracking_ref):
                self._gc_guard.retrying(lambda: self._fetch_branch(source, deepen))
            refs[BRANCH_REF] = location.read_ref(source.tracking_ref) or refs[BRANCH_REF]
        note(self.store.folder, FETCHED, source.tracking_ref).touch()
        self.gate.remote_has(branch_tips(refs))
        return refs

    def _fetch_branch(self, source: Remote, deepen: bool) -> None:
        location, ref = self._repo.location, source.tracking_ref
        old = location.read_ref(ref)
        source.fetch_branch(deepen=deepen)
        if new := location.read_ref(ref):
            self._gc_guard.secure(ref, old, new)

    def _is_shallow(self, source: Remote) -> bool:
        """Return whether a shallow clone lacks history of the branch, which a merge needs."""
        shallow = self._repo.location.common_dir / "shallow"
        if not shallow.exists():
            return False
        tips = ("--ignore-missing", self._repo.location.store_ref, source.tracking_ref)
        roots = self._repo.git.text("rev-list", "--max-parents=0", *tips, "--").split()
        return not set(shallow.read_text().split()).isdisjoint(roots)

    def _integrate(self, theirs: str) -> str:
        """Check, purge and merge their commit. Return it without what was purged."""
        store, git = self.store, self._repo.git
        with store.locked():
            before = theirs, store.tip()
            if not (is_known := history.is_ancestor(git, *before)):
                self._check_compatible(theirs)
                check_paths(self._repo.objects, store.tip(), theirs, self.remote.label)
            clean = self.eraser.reconcile(theirs)
            theirs = protected_branch.with_merged_work(store, clean)
            if is_known and (theirs, store.tip()) == before:
                return clean
            while not history.is_ancestor(git, theirs, store.tip()):
                store.gc_guard.retrying(lambda: self._merge(theirs))
        return clean

    def _merge(self, theirs: str) -> None:
        store, git = self.store, self._repo.git
        ours = store.tip()
        arriving = history.count(git, f"{ours}..{theirs}")
        if history.is_ancestor(git, ours, theirs):
            moved = store.publish(ours, theirs, "sync")
        else:
            tx = Transaction(store, "sync.merge", ours)
            tx.summary = f"{count(arriving, 'commit')} from the remote"
            tx.merged = theirs
            tx.changes = TreeMerge(self._repo).changes(ours, theirs)
            moved = self.report.merged = tx.commit()
        if moved:
            self.report.received += arriving

    def _check_compatible(self, theirs: str) -> None:
        """Raise unless their manifest is readable, and is of the same kind of store."""
        try:
            manifest = read_manifest(self._repo.objects, theirs)
        except InvalidError as error:
            raise InvalidError(
                f"On {self.remote.label}: {error.cause}",
                f"Mend gitmem.yaml on the remote's {BRANCH}. Nothing here was changed.",
            ) from None
        if bool(manifest.personal) != self.store.is_personal:
            raise UnsupportedError(
                f"{self.remote.label} holds a {'personal' if manifest.personal else 'project'} "
                "store, and the two kinds are never merged.",
                "Give the personal store a repository of its own. Nothing was changed.",
            )

    def _push(self, target: Remote, tip: str, theirs: str | None, merged: str | None) -> str | None:
        replacing = theirs if merged != theirs else None
        refusal = self.gate.push(Update(BRANCH_REF, tip, replacing))
        if refusal is None:  # git updates no tracking ref for a URL or a single-branch clone
            for ref in {self.remote.tracking_ref, target.tracking_ref}:
                self._repo.objects.swap_ref(ref, self._repo.location.read_ref(ref), tip, "sync")
            self.report.sent = history.count(self._repo.git, f"{merged}..{tip}" if merged else tip)
            if replacing:
                self.report.forced.append(BRANCH_REF)
        return refusal

    def _is_protected(self, refusal: str, tip: str) -> bool:
        """Return whether the remote refused the push because it protects the branch.

        Where it does not say so, that is taken to be why if a trial branch may have the same
        commits.
        """
        if refusals.is_protection(refusal):
            return True
        if refusals.is_about_size(refusal):
            return False
        trial = f"refs/heads/gitmem/trial-{self.store.clone_id}"
        if self.gate.push(Update(trial, tip, self.remote.refs(trial).get(trial))) is not None:
            return False
        self.gate.push(Update(trial, "", tip))
        return True

    def _wait_or_give_up(
        self, refusal: str, refused_at: list[str | None], *, forcing: bool
    ) -> None:
        """Wait before another attempt, or raise if there should be none.

        A refusal was a race if the remote has moved since, or says that it was busy.
        """
        if refusals.is_race(refusal):
            retries = 5
        elif refusals.is_protection(refusal) or refusals.is_about_size(refusal):
            retries = 0
        else:
            retries = 1
        if refused_at.count(refused_at[-1]) > retries:
            raise GitError(
                f"{self.remote.label} refused {BRANCH}: {refusal}",
                "It still holds purged content. Allow a forced push to that branch, and sync again."
                if forcing
                else "Your records are safe here. Let the branch be pushed there, or choose "
                "another remote with `gitmem config sync.remote`.",
            )
        if len(refused_at) >= _ATTEMPTS:
            raise GitError(
                f"Other clones pushed first {_ATTEMPTS} times in a row.", "Run `gitmem sync` again."
            )
        time.sleep(random.uniform(0, min(2.0, 0.05 * 2 ** len(refused_at))))

    def _send_snapshots(self, refs: dict[str, str]) -> list[str]:
        """Push the snapshots that the remote lacks, and return its refusals.

        They go before the branch, so that a handoff never arrives first.
        """
        refused = []
        for handoff in snapshots.unsent(self.store, refs):
            try:
                if refusal := self.gate.push(snapshots.update_for(handoff)):
                    refused.append(f"the snapshot of {handoff.id}: {refusal}")
                else:
                    self.report.snapshots_sent.append(handoff.id)
            except HeldBackError as error:
                self.hold_back(error)
        return refused

    def _send_part(self, held: HeldBackError, target: Remote, tip: str, theirs: str | None) -> None:
        """Push the commits before the secret.

        If the remote refuses, they go with the rest later.
        """
        if part := self.last_sendable_commit(held, tip, theirs):
            with suppress(HeldBackError):
                self._push(target, part, theirs, theirs)


def branch_tips(refs: dict[str, str]) -> list[str]:
    """Return the commits of those refs that are branches."""
    return [commit for ref, commit in refs.items() if ref.startswith("refs/heads/")]


def _refuse_shared_remote(remote: Remote) -> None:
    if remote.refs("refs/heads/*"):
        raise GitError(
            f"{remote.label} has branches of its own, so it may be a project's remote.",
            "Give the personal store an empty, private repository. Nothing was sent.",
        )
