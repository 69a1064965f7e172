"""`gitmem doctor`: the list of its checks, and the loop that runs them and mends their faults."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from gitmem.capture.appending import drain_spool
from gitmem.checkpoints.commits import drain
from gitmem.doctor import audit, capture_checks, privacy_checks, repair
from gitmem.doctor.rechecking import (
    Check,
    CheckedStore,
    as_fault,
    confirmed_faults,
    on_snapshot,
    on_store,
)
from gitmem.editing.conflicts import Conflicts
from gitmem.errors import GitError, GitmemError, InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.git.dirs import BRANCH
from gitmem.git.remotes import find_remote
from gitmem.index.queries import Index
from gitmem.installers.git_hooks import LFS_IS_BLOCKED, GitHooks
from gitmem.local import commit_spool, error_log
from gitmem.local.queue import Queue
from gitmem.records.base import Record
from gitmem.redaction.redactor import Redactor
from gitmem.sessions import ledger_upkeep
from gitmem.sessions.trace_index import TraceIndex
from gitmem.setup import local_mode, preview_builds
from gitmem.setup.faults import FIX, Fault
from gitmem.setup.hook_gaps import check_gaps
from gitmem.store.store import Store
from gitmem.sync import oversize


@frozen
class Finding:
    """One line of `gitmem doctor`'s report."""

    check: str
    level: str  # ok, warning, error or fixed
    message: str
    hint: str = ""


def examine(store: Store, *, fix: bool) -> list[Finding]:
    """Run every check in order and, with `fix`, mend each fault that can be mended safely."""
    findings: list[Finding] = []
    checked = CheckedStore(store)
    for name, healthy, check in _CHECKS:
        if name == "provenance" and ("index", "error") in [(f.check, f.level) for f in findings]:
            continue  # it would blame the branch for what the index has lost
        found = []
        for fault in confirmed_faults(check, checked, warnings_too=name == "purges"):
            found.append(Finding(name, fault.level, fault.message, fault.hint))
            if fix and fault.mend:
                try:
                    fault.mend()
                    found[-1] = replace(found[-1], level="fixed", hint="")
                except (GitmemError, OSError) as error:
                    failure = as_fault(error)
                    found.append(Finding(name, failure.level, failure.message, failure.hint))
                checked.drop_snapshot()
        findings += found or [Finding(name, "ok", healthy)]
        if name in ("branch", "format") and any(finding.level == "error" for finding in found):
            break  # every later check reads the branch
    checked.drop_snapshot()
    return findings


def _branch(store: Store) -> Iterator[Fault]:
    yield from privacy_checks.check_ref(store)
    if local_mode.has_lost_its_mark(store):
        message = "This clone has a local store, and the file that says so is gone."
        yield Fault("error", message, mend=partial(local_mode.set_local, store, True))
        return
    try:
        store.tip()
    except (NotFoundError, GitError) as error:
        if not (commit := repair.last_known_commit(store)):
            raise
        message = f"{error.cause} Its last known commit is {commit[:10]}."
        yield Fault("error", message, mend=lambda: repair.restore_ref(store, commit))


def _format(store: Store) -> Iterator[Fault]:
    try:
        store.require_readable()
    except InvalidError as error:
        yield Fault("error", error.cause, error.hint, lambda: repair.restore_manifest(store))


def _objects(store: Store) -> Iterator[Fault]:
    walk = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor", store.tip(), "--")
    if store.repo.git.maybe(*walk) is None:
        yield Fault(
            "error",
            f"Objects in the history of {BRANCH} are missing or damaged.",
            "`git fsck` names them; `git fetch --refetch` gets them again from a remote.",
        )
    yield from privacy_checks.check_objects(store)


def _writes(store: Store) -> Iterator[Fault]:
    lock = store.repo.location.lock_file(store.repo.location.store_ref)
    with store.locked():  # clears a lock file that a killed gitmem left
        if seen := _identity_of(lock):  # plain git holds one for only a moment
            time.sleep(0.5)
        if seen and seen == _identity_of(lock):
            message = f"{lock} blocks writes, and gitmem did not make it."
            yield Fault("error", message, "If no git command is running, delete that file.")
    try:
        store.refuse_if_checked_out()
    except GitmemError as error:
        yield Fault("warning", error.cause, error.hint)
    else:
        if commit_spool.waiting(store.folder):
            drain(store)
    drain_spool(store.folder)


def _identity_of(file: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = file.stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _index(checked: CheckedStore) -> Iterator[Fault]:
    store, copy = checked.store, checked.snapshot.index
    database = store.index.database
    with closing(copy.database.scratch_copy()) as rebuilt:
        sound = database.query("PRAGMA integrity_check") == [("ok",)]
        is_equal = sound and copy.contents() == Index(rebuilt).contents()
    if not is_equal:
        yield Fault("error", "The index differs from the branch.", mend=database.discard)
    with closing(TraceIndex(store)) as traces:
        if not traces.is_sound():
            yield Fault("error", "The trace index differs from the ledger.", mend=traces.discard)


def _records(store: Store) -> Iterator[Fault]:
    index = store.index
    index.database.finish()  # or unreadable events may not have been found yet
    problems = index.problems()
    for problem in problems:
        mend = f"`gitmem edit {problem.id}`" if problem.id else "plain git"
        yield Fault("error", problem.message, f"The file is untouched. Mend it with {mend}.")
    known = index.ids(Record) | {problem.id for problem in problems}
    known |= {name for stone in index.tombstones() for name in stone.records}
    for record in index.select(Record):
        edit = f"`gitmem edit {record.id}`"
        for field, other in record.references():
            if other not in known:
                message = f"{record.path}: {field} names {other}, which is not in the store."
                yield Fault("warning", message, f"Sync, or remove the link with {edit}.")
        redactor = Redactor()
        redactor.data(record.dump())
        if redactor.found:
            message = f"{record.path} seems to hold a secret ({redactor.summary()})."
            yield Fault("warning", message, f"Revoke it, as history keeps it; then run {edit}.")


def _curated(checked: CheckedStore) -> Iterator[Fault]:
    if any(audit.check_curated(checked.snapshot)):
        yield from audit.check_curated(checked.store)  # whose faults can be mended


def _conflicts(store: Store) -> Iterator[Fault]:
    if found := Conflicts(store).list():
        yield Fault("warning", f"Unresolved conflicts: {len(found)}.", "Run `gitmem conflicts`.")


def _hooks(store: Store) -> Iterator[Fault]:
    if store.is_personal:  # it has no code
        return
    hooks = GitHooks(store.repo)
    if hooks.disabled:
        yield Fault("warning", "core.hooksPath turns git's hooks off.", "Unset it for checkpoints.")
    elif missing := hooks.missing():
        yield Fault("warning", f"Not installed: {', '.join(missing)}.", mend=hooks.install)
    elif hooks.blocks_lfs():
        yield Fault("warning", LFS_IS_BLOCKED, mend=hooks.install)
    elif hooks.outdated():
        yield Fault("warning", "The hooks are from another installation.", mend=hooks.install)
    yield from check_gaps(store.repo, hooks)
    log = store.folder / error_log.LOG
    logged = log.read_bytes() if log.is_file() else b""
    if rows := logged.decode(errors="replace").strip().splitlines():
        message = f"{log} has {len(rows)} line(s). The last: {rows[-1]}"
        yield Fault("warning", message, f"{FIX[:-1]} to clear it.", partial(_clear, log, logged))


def _clear(log: Path, seen: bytes) -> None:
    """Remove the lines that were shown from the log. Any that were added since stay."""
    log.write_bytes(log.read_bytes().removeprefix(seen))


def _ledger(store: Store) -> Iterator[Fault]:
    for damage in ledger_upkeep.verify(store):
        yield Fault(
            "error",
            f"The ledger {damage.file} fails its hash chain: {damage.message}.",
            "`gitmem doctor --fix` keeps a copy, and chains the sound lines afresh.",
            partial(ledger_upkeep.mend, store, damage),
        )


def _jobs(store: Store) -> Iterator[Fault]:
    for job in Queue(store.folder).list("dead", "queued"):
        if job.error and job.attempts:
            state = "is dead" if job.status == "dead" else "is waiting to be tried again"
            message = f"The {job.kind} job {job.id} {state}: {job.error}"
            hint = "Mend the cause, then run `gitmem jobs retry`."
            if job.kind == "sync":
                hint += " The daemon keeps the SSH settings that it started with, until stopped."
            yield Fault("warning", message, hint)


def _remote(store: Store) -> Iterator[Fault]:
    remote = find_remote(store.repo)
    if remote and not remote.named and not any(mark in remote.address for mark in ":/\\"):
        message = f"sync.remote is {remote.label}, but no remote has that name."
        yield Fault("error", message, "Add it again, or change `gitmem config sync.remote`.")
    for file in oversize.unsent_files(store)[:10]:
        message = f"{file} was committed by hand, is larger than any record, and is not sent yet."
        yield Fault("warning", message, "If the remote refuses it, `gitmem sync` leaves it out.")
    if remote:
        yield from preview_builds.check_files(store)


_CHECKS: tuple[tuple[str, str, Check], ...] = (
    ("branch", f"{BRANCH} exists.", on_store(_branch)),
    ("format", "This gitmem reads the store's format.", on_store(_format)),
    ("objects", "The branch's history is complete.", on_store(_objects)),
    ("writes", "Nothing blocks writes.", on_store(_writes)),
    ("index", "The index equals a rebuild.", _index),
    ("records", "Every record is readable.", on_snapshot(_records)),
    ("provenance", "Provenance is whole, and its links hold.", on_snapshot(audit.check_provenance)),
    ("signatures", "No commit has a faulty signature.", on_snapshot(audit.check_signatures)),
    ("curated", "The curated files are current and within their limits.", _curated),
    ("purges", "Nothing that was purged is here.", on_store(audit.check_purges)),
    ("privacy", "Nothing private is on the branch.", on_store(privacy_checks.check_overshared)),
    ("conflicts", "There are no conflicts.", on_snapshot(_conflicts)),
    ("hooks", "The git hooks are installed.", on_store(_hooks)),
    ("agents", "Agents' hooks, if any, are current.", on_store(capture_checks.check_agents)),
    ("ledger", "The ledger's hash chains hold.", on_store(_ledger)),
    ("jobs", "No job has failed.", on_store(_jobs)),
    ("remote", "The sync settings are usable.", on_store(_remote)),
)
