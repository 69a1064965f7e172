"""`gitmem purge`: working out what it would do, and doing it."""

from dataclasses import dataclass, field, replace

from gitmem.errors import GitmemError
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.dirs import BRANCH, BRANCH_REF, LOCAL_REF, PRIVATE_REF
from gitmem.git.ref_locks import RefGuard
from gitmem.git.remote import PROPOSAL_REFS, SNAPSHOT_REFS, TRACES_REF, WORK_REFS
from gitmem.git.remotes import TRACES_KEY, find_own_remote, find_remote, remote_at
from gitmem.git.rewrite import Rewrite
from gitmem.purge import files, snapshots
from gitmem.purge.cleaner import Cleaner
from gitmem.purge.eraser import Eraser
from gitmem.purge.targets import Target, code_files_with
from gitmem.records import codec, event, manifest
from gitmem.records.kinds import id_at, kind_at
from gitmem.redaction.purged_strings import REPLACEMENT
from gitmem.store.personal import Personal
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction

_OUT_OF_REACH = (
    "Other clones, and the traces that they share, until each runs `gitmem sync`.",
    "Old objects on the remote, until it collects garbage.",
    "A forge's caches, forks and pull requests.",
    "The code's own history, agents' own transcripts, exports and backups.",
)


@frozen
class ForcedPush:
    """A ref that the next sync will replace on a remote."""

    remote: str
    ref: str
    replaces: str  # its commit there, when this clone last saw it


@dataclass
class PurgeReport:
    """What a purge changes, or would change, and what it cannot reach."""

    applied: bool = False
    found: bool = False
    tombstone: str = ""
    removed: list[str] = field(default_factory=list)  # records that go, with their provenance
    changed: list[str] = field(default_factory=list)  # records and files in which text is replaced
    lines: int = 0  # of a record's text, which are replaced wherever they are, now and later
    commits: int = 0  # that are rewritten
    signatures_lost: int = 0
    traces: int = 0
    snapshots: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # in the state folder
    force_push: list[ForcedPush] = field(default_factory=list)
    cannot_reach: list[str] = field(default_factory=list)


def purge(store: Store, target: Target | None, *, reason: str, dry_run: bool) -> PurgeReport:
    """Erase the target from all history here, or with `dry_run` only report what that takes.

    Without a target, it applies every tombstone again, as is needed after a crash.
    """
    eraser = Eraser(store, target.secrets if target else ())
    cleaner = Cleaner([target.stone], target.secrets) if target else eraser.cleaner()
    if not cleaner.stones:
        return PurgeReport()
    if dry_run:
        return _survey(store, eraser, cleaner, target or Target())[0]
    if target:
        _refuse_agents(store)
    with RefGuard(store.repo.location, "sync").held():
        with store.locked():
            store.refuse_if_checked_out()
            while True:
                old = store.tip()
                report, rewrite = _survey(store, eraser, cleaner, target or Target())
                if not target or _is_purged_already(store, target):
                    break
                eraser.sweep_remote_later()
                base = eraser.write(rewrite).get(old, old)
                if store.publish(
                    old, _commit_tombstone(store, base, target, cleaner, reason), "purge"
                ):
                    report.tombstone = target.stone.id
                    break
        eraser.catch_up(again=True)
    return replace(report, applied=True, cannot_reach=eraser.erase_objects() + report.cannot_reach)


def _refuse_agents(store: Store) -> None:
    if not store.actor.is_user:
        raise GitmemError(
            f"A purge cannot be undone, so it needs a user, and this is {store.actor.name}.",
            "Ask the user to run the command in their own terminal.",
        )


def _is_purged_already(store: Store, target: Target) -> bool:
    strings = Cleaner(store.index.tombstones(), target.secrets).strings
    return not target.stone.records and all(
        strings.text(text) == REPLACEMENT for text in target.texts
    )


def _commit_tombstone(
    store: Store, base: str, target: Target, cleaner: Cleaner, reason: str
) -> str:
    """Return a commit on top of `base` that adds the tombstone and raises the purge epoch."""
    tx = Transaction(store, "purge", base)
    tx.identity = cleaner.strings.text(tx.identity)
    settings = codec.decode_manifest(tx.read(manifest.PATH) or b"")
    tombstone = replace(
        target.stone,
        epoch=settings.purge_epoch + 1,
        at=tx.now,
        actor=tx.actor.name,
        identity=tx.identity,
        reason=tx.scrubber.text(cleaner.strings.text(reason.strip())),
    )
    tx.summary = ", ".join(tombstone.records[:3]) or "a string"
    tx.put_manifest(replace(settings, purge_epoch=tombstone.epoch))
    tx.put_file(tombstone.path, codec.encode(tombstone), [])
    return tx.seal() or base


def _survey(
    store: Store, eraser: Eraser, cleaner: Cleaner, target: Target
) -> tuple[PurgeReport, Rewrite]:
    """Return the report and the rewrite of the branches, without writing anything."""
    private = eraser.private
    refs = eraser.copies()
    rewrite = eraser.scan(cleaner, [store.tip(), *refs.values()])
    snapshot_plan = snapshots.plan(store.repo, cleaner)
    paths = set(rewrite.paths)
    private_commits = 0
    if private_tip := store.private_tip():
        private_rewrite = Rewrite(private.git, private.objects, [private_tip], [], cleaner)
        paths |= private_rewrite.paths
        private_commits = len(private_rewrite.commits)
    names = {id_at(path) if kind_at(path) or event.is_event(path) else path for path in paths}
    report = PurgeReport(
        removed=[*target.stone.records],
        changed=sorted(names - cleaner.records),
        lines=target.lines,
        commits=len(rewrite.commits) + private_commits,
        signatures_lost=rewrite.signed,
        traces=files.purge_ledger(store, cleaner, write=False),
        snapshots=[ref.rpartition("/")[2] for ref in snapshot_plan.changes]
        + [f"the lost commit {commit[:10]}" for commit in snapshot_plan.released],
        files=files.purge_others(store, cleaner, write=False),
    )
    rewritten = set(rewrite.commits)
    changed_refs = {ref: commit for ref, commit in refs.items() if commit in rewritten}
    report.force_push, elsewhere = _forced_pushes(
        store, cleaner, changed_refs, snapshot_plan, private_tip if private_commits else ""
    )
    report.found = any(
        (report.commits, report.traces, report.snapshots, report.files, report.force_push)
    )
    report.cannot_reach = [
        *target.notes,
        *(
            f"An id, a time or a key in {path}, which has it."
            for path in sorted(cleaner.spared)[:5]
        ),
        *_other_copies_here(store, rewrite, refs, target, cleaner),
        *(
            f"The unpushed commits in {ref}, whose base is not in this clone."
            for ref in snapshot_plan.unread
        ),
        *(
            f"The commits that {ref} carried hold it. It loses them; their author's clone has them."
            for ref in snapshot_plan.unbundled
        ),
        *elsewhere,
        *_OUT_OF_REACH,
    ]
    return report, rewrite


def _forced_pushes(
    store: Store,
    cleaner: Cleaner,
    changed_refs: dict[str, str],
    snapshot_plan: snapshots.SnapshotPurge,
    changed_private_tip: str,
) -> tuple[list[ForcedPush], list[str]]:
    """Return the refs that the next sync will force, and the remote copies that it will miss."""
    pushes, elsewhere = [], []
    is_local = store.repo.location.is_local
    remote = None if is_local else find_remote(store.repo)
    for ref, commit in changed_refs.items():
        if remote and ref == remote.tracking_ref:
            pushes.append(ForcedPush(remote.label, BRANCH_REF, commit))
        elif remote and ref.startswith(remote.proposal_refs):
            name = PROPOSAL_REFS + ref.removeprefix(remote.proposal_refs)
            pushes.append(ForcedPush(remote.label, name, commit))
        elif not ref.startswith(("refs/heads/", LOCAL_REF)):
            elsewhere.append(f"The remote branch that {ref} tracks.")
    private = store.repo.private
    private_refs = private.refs()
    for ref in snapshot_plan.changes:
        if remote and ref.startswith(SNAPSHOT_REFS):
            pushes.append(ForcedPush(remote.label, ref, private_refs[ref]))
    config = store.repo.config()
    traces_tip = private_refs.get(TRACES_REF)
    if traces_tip and Rewrite(private.git, private.objects, [traces_tip], [], cleaner).commits:
        if address := config.get(TRACES_KEY):
            label = remote_at(store.repo, config, address).label
            pushes.append(ForcedPush(label, TRACES_REF, traces_tip))
        else:
            elsewhere.append("gitmem/traces on its remote, until `traces.remote` is set again.")
    own = {ref: private_refs[ref] for ref in snapshot_plan.changes if ref.startswith(WORK_REFS)}
    if changed_private_tip:
        own[PRIVATE_REF] = changed_private_tip
    personal = Personal(store).to_read() if own and not is_local else None
    if personal and (own_remote := find_own_remote(personal.repo, store.repo.id_format)):
        pushes += (ForcedPush(own_remote.label, ref, commit) for ref, commit in own.items())
    return pushes, elsewhere


def _other_copies_here(
    store: Store, rewrite: Rewrite, ours: dict[str, str], target: Target, cleaner: Cleaner
) -> list[str]:
    """Describe the copies on this machine that are the user's, or another store's."""
    found = []
    if rewrite.commits:
        for ref in history.list_refs(store.repo.git, f"--contains={rewrite.commits[0]}"):
            if ref not in ours:
                found.append(f"{ref}, which has the old history of {BRANCH}.")
    on_disk = code_files_with(store, target.texts, "--untracked")
    committed = [
        name.removeprefix("HEAD:") for name in code_files_with(store, target.texts, "HEAD")
    ]
    if paths := [*dict.fromkeys((*on_disk, *committed))]:
        shown = cleaner.strings.text(", ".join(paths[:10]))
        if len(paths) > 10:
            shown += ", …"
        found.append(f"Your own files, which hold it: {shown}.")
    if target.texts and (personal := Personal(store).to_read()):
        if Eraser(personal).scan(cleaner, [personal.tip()]).commits:
            found.append("The personal store, which holds it; use `gitmem purge --global`.")
        personal.index.database.close()
    return found
