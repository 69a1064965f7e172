"""A whole sync, from top to bottom. The other modules of this package are its steps."""

from collections.abc import Callable
from dataclasses import replace

from gitmem.checkpoints.expiry import expire_snapshots
from gitmem.errors import GitError
from gitmem.git import history
from gitmem.git.ref_locks import RefGuard
from gitmem.git.remote import TRACES_REF, Remote
from gitmem.git.remotes import SHA256_KEY, keep_to_fork
from gitmem.jobs.jobs import Jobs
from gitmem.local.preferences import read_preferences
from gitmem.local.queue import Queue
from gitmem.outgoing.gate import Gate, HeldBackError
from gitmem.purge.eraser import Eraser
from gitmem.records.trait import Trait
from gitmem.store.store import Store
from gitmem.sync import first_sync, private_store, traces
from gitmem.sync.exchange import Exchange
from gitmem.sync.preview import SnapshotPreview, SyncPreview, preview
from gitmem.sync.private_side import (
    PrivateExchange,
    is_following,
    personal_remote,
    refuse_other_branches,
    taking_sha256_remote,
)
from gitmem.sync.proposal_steps import exchange_proposals
from gitmem.sync.report import SyncOptions, SyncReport
from gitmem.sync.work_exchange import WorkExchange

__all__ = [
    "SyncOptions",
    "introduce_personal_store",
    "pack_if_following",
    "preview_sync",
    "sync",
    "sync_private",
]

Confirm = Callable[[SyncPreview], bool]


def sync(store: Store, options: SyncOptions, confirm: Confirm | None = None) -> SyncReport:
    """Exchange records with the remote, then traces if they are shared, then the private side.

    Before the first attended sync to a remote, `confirm` is shown what would leave, and decides.
    """
    options = _without_push_if_local(store, options)
    _prepare(store, push=options.push)
    exchange = Exchange(store, options)
    try:
        notes = []
        if options.push and options.is_attended and first_sync.may_be_first(exchange):
            notes = first_sync.announce(exchange, _preview(exchange), confirm)
        # One lock for both, or a proposal that another sync pushed meanwhile would look deleted.
        with RefGuard(store.repo.location, "sync").held():
            exchange.fetch_merge_and_push()
            exchange_proposals(exchange)
        for note in notes:
            note.touch()
        if options.push:
            _note_where_records_go(store)
        _exchange_traces(exchange)
        try:
            _exchange_private_side(store, options, exchange.eraser, exchange.report)
        except HeldBackError as error:
            exchange.hold_back(error)
    finally:  # even a sync that failed may have fetched what was purged
        _erase_purged_objects(store, exchange.eraser)
    _finish(exchange)
    return exchange.report


def sync_private(store: Store, options: SyncOptions) -> SyncReport:
    """Exchange only the private side, with the personal store's remote."""
    report = SyncReport("")
    eraser = Eraser(store)
    if personal_remote(store):
        _prepare(store, push=options.push)
    try:
        _exchange_private_side(store, options, eraser, report)
    finally:
        _erase_purged_objects(store, eraser)
    return report


def preview_sync(store: Store, options: SyncOptions) -> SyncPreview:
    """Return what `sync` would send, after the same preparation here."""
    exchange = Exchange(store, options)
    if store.repo.location.is_local:
        return SyncPreview(exchange.remote.label, exchange.remote.url())
    _prepare(store, push=True)
    return _preview(exchange)


def introduce_personal_store(store: Store) -> None:
    """Sync the personal store if its remote is not known to hold it. That refuses a project's."""
    if not (found := personal_remote(store)):
        return
    personal, remote = found
    if remote.address == personal.repo.config().get(SHA256_KEY):  # which cannot hold that store
        refuse_other_branches(remote)
    elif not _has_synced(personal, remote):
        with taking_sha256_remote(store, personal, remote):
            sync(personal, SyncOptions(is_attended=False))


def pack_if_following(store: Store) -> None:
    """Pack each worktree's work, unless `sync.follow` is off or capture is paused."""
    if is_following(store) and not read_preferences(store.folder).paused:
        from gitmem.checkpoints.own_work.packing import pack_worktrees  # it loads the recap

        pack_worktrees(store)


def _without_push_if_local(store: Store, options: SyncOptions) -> SyncOptions:
    if not options.push or not store.repo.location.is_local:
        return options
    if options.is_attended:
        store.notify("This store is local, so a sync only fetches.")
    return replace(options, push=False)


def _prepare(store: Store, *, push: bool) -> None:
    """Save the work of killed goal runs and, before a push, learn from finished sessions."""
    store.require_readable()
    if (store.folder / "goals").exists():
        from gitmem.checkpoints.goal_runs import recover  # it loads checkpoints and handoffs

        recover(store)
    if push:
        private_store.mark_if_private(store)
        Jobs(store).learn(with_model=False)  # so that it travels with the work that showed it


def _preview(exchange: Exchange) -> SyncPreview:
    """Return the preview for the team's remotes, with the marker and the private side added."""
    store = exchange.store
    found = preview(exchange)
    if remote := private_store.remote_to_mark(store):
        found.marker_url = remote.url()
    if personal := personal_remote(store):
        found.private_url = personal[1].url()
        private = PrivateExchange(store, *personal, allow_secrets=exchange.options.allow_secrets)
        pack_if_following(store)
        unsent = WorkExchange(store, *personal, exchange.eraser).unsent()
        found.own_work = [
            SnapshotPreview(work.id, work.place, work.files, work.commits) for work in unsent
        ]
        try:
            found.private_commits = private.count_unsent()
        except HeldBackError as error:
            found.held_back.append(error.cause)
        except GitError as error:  # the team's records can be synced without it
            store.notify(error.cause)
    return found


def _note_where_records_go(store: Store) -> None:
    """Tell the code's remote of a private store, and git's settings of a fork."""
    private_store.mark_code_remote(store)
    if notice := keep_to_fork(store.repo):
        store.notify(notice)


def _exchange_traces(exchange: Exchange) -> None:
    store, options, report = exchange.store, exchange.options, exchange.report
    if not (remote := traces.traces_remote(store)):
        return
    done = traces.exchange_traces(
        store,
        Gate(store, remote, allow_secrets=options.allow_secrets),
        exchange.eraser,
        push=options.push,
        allow_first_branch=options.allow_first_branch,
    )
    report.traces_sent, report.traces_received = done.sent, done.received
    if done.forced:
        report.forced.append(TRACES_REF)
    for error in done.held:
        exchange.hold_back(error)


def _exchange_private_side(
    store: Store, options: SyncOptions, eraser: Eraser, report: SyncReport
) -> None:
    if not (found := personal_remote(store)):
        return
    personal, remote = found
    private = PrivateExchange(store, personal, remote, allow_secrets=options.allow_secrets)
    work = WorkExchange(store, personal, remote, eraser)
    if options.push:
        introduce_personal_store(store)
    private.run(eraser, push=options.push)
    report.private_sent, report.private_received = private.sent, private.received
    if private.is_forced:
        report.forced.append(f"your private records on {remote.label}")
    if options.push:
        pack_if_following(store)
        work.run()
    else:
        work.receive()
    report.work_sent, report.work_received = work.sent, work.received


def _has_synced(personal: Store, remote: Remote) -> bool:
    """Return whether that remote was last seen to hold this personal store."""
    theirs = personal.repo.location.read_ref(remote.tracking_ref)
    return bool(theirs and history.is_ancestor(personal.repo.git, theirs, personal.tip()))


def _erase_purged_objects(store: Store, eraser: Eraser) -> None:
    for notice in eraser.erase_objects():
        store.notify(notice)


def _refresh_profile(personal: Store) -> bool:
    from gitmem.learn.profile.page import refresh  # which a project's sync does without

    return bool(personal.index.ids(Trait) and refresh(personal))


def _finish(exchange: Exchange) -> None:
    """Drop expired snapshots here, raise if the branch was held back, and settle the profile."""
    store, options = exchange.store, exchange.options
    if exchange.report.snapshots_expired:
        expire_snapshots(store)
    if exchange.held:
        raise exchange.held
    # The profile changes where two machines' values met, and one of them stands.
    if store.is_personal and _refresh_profile(store) and options.push:
        with RefGuard(store.repo.location, "sync").held():
            Exchange(store, replace(options, is_attended=False)).fetch_merge_and_push()
    if options.push:
        Queue(store.folder).forget("sync")
