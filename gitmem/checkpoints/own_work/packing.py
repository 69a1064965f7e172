"""Packing a worktree's work for its user's other machines, and dropping it once it is finished."""

import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from gitmem.capture.agents import AGENTS, adapter
from gitmem.capture.secrets import TraceRedactor, known_secrets
from gitmem.checkpoints import commit_links
from gitmem.checkpoints.checkpoints import MAX_LISTED
from gitmem.checkpoints.handoff_contents import HandoffContents, published_tips
from gitmem.checkpoints.own_work import conversation
from gitmem.checkpoints.own_work.beginning import beginning_of
from gitmem.checkpoints.own_work.contents import COMMITS, sendable_contents
from gitmem.checkpoints.own_work.notes import WorktreeNotes, changing_notes
from gitmem.checkpoints.own_work.refs import ref_for
from gitmem.checkpoints.own_work.work import (
    CONVERSATION,
    TAKEN_REFS,
    Common,
    Version,
    Work,
    id_here,
    is_from_here,
    key_of,
    read_part,
    read_work,
    refs_under,
)
from gitmem.checkpoints.recap import recap_of
from gitmem.checkpoints.recap_text import EARLIER
from gitmem.errors import GitmemError, NotFoundError
from gitmem.frozen import frozen
from gitmem.git.remote import WORK_REFS
from gitmem.git.restore import killed_restore
from gitmem.git.restore.plan import stamp
from gitmem.git.snapshot import Snapshot, SnapshotStore
from gitmem.git.worktree import FileState, Uncommitted, uncommitted
from gitmem.local.error_log import log_error
from gitmem.local.ledger import Ledger
from gitmem.local.preferences import read_preferences
from gitmem.records.ids import digest
from gitmem.sessions import timeline
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.phrases import shorten

# Whether an agent is still running is not known by the time that its recap is read.
_STATES_ELSEWHERE = {"running": "elsewhere", "unknown": "elsewhere", "open": "answered"}


@frozen
class Request:
    """What `gitmem handoff` was asked for."""

    message: str = ""
    exclude: Sequence[str] = ()
    with_snapshot: bool = True
    allow_secrets: bool = False


class _Story(NamedTuple):
    """What the agents did, as far as it goes with the files."""

    recap: str = ""
    agent: str = ""
    sessions: tuple[str, ...] = ()
    conversation: str = ""
    at: str = ""
    activity: str = ""  # as in a `Version`


def pack_worktrees(store: Store) -> None:
    """Bring the packed work of each worktree up to date, and drop that of any which is gone."""
    private = store.repo.private
    with changing_notes(store) as notes:
        current = set()
        for folder in store.repo.worktrees():
            with suppress(NotFoundError):  # deleted, though git still lists it
                there = store.beside(folder)
                try:
                    current.add(ref_for(there))
                    _Packer(there, notes.of(there)).refresh()
                except (GitmemError, OSError) as error:  # the other worktrees still go
                    log_error(store.folder, f"own work in {folder}: {error}")
                finally:
                    there.index.database.close()
        own = (ref for ref in refs_under(private, WORK_REFS) if is_from_here(store, ref))
        if gone := [ref for ref in own if ref not in current]:
            private.update_refs([f"delete {ref}" for ref in gone])


def pack_handoff(store: Store, request: Request, *, dry_run: bool = False) -> Work:
    """Pack this worktree's work as asked, even if it looks finished.

    What is left out here also stays out of what follows by itself, until the next handoff.
    """
    store.repo.require_worktree()
    with changing_notes(store) as notes:
        own = replace(
            notes.of(store),
            handed_off=times.now(),
            exclude=[*request.exclude],
            with_snapshot=request.with_snapshot,
        )
        work = _Packer(store, own).pack(request, keep=not dry_run)
        if not dry_run:
            notes.worktrees[id_here(store)] = own
    assert work
    return work


class _Packer:
    """One look at one worktree."""

    def __init__(self, store: Store, notes: WorktreeNotes) -> None:
        self._store, self._notes, self._private = store, notes, store.repo.private
        self._root = store.repo.require_worktree()
        self._ref = ref_for(store)
        self._snapshots = SnapshotStore(store.repo)
        self._preferences = read_preferences(store.folder)
        self._changes = _changes_in(store)
        self._stamps = {path: stamp(self._root, path) for path in self._changes.files}
        self._recap = recap_of(store)

    def refresh(self) -> None:
        """Pack the work again if anything has changed, unless a restore was left half done."""
        if self._stamp() != self._notes.stamp and not killed_restore(self._store.repo.location):
            self.pack(None)

    def pack(self, request: Request | None, *, keep: bool = True) -> Work | None:
        """Return the work, or None if it is finished. With `keep`, it replaces what was packed."""
        seen = self._stamp()  # first, so that a change meanwhile is packed next time
        with self._private.unpruned():  # not `writing`, for which an agent's hook would wait
            work = self._write(request)
            if keep and work:
                self._private.set_ref(self._ref, work.snapshot)
        if keep and not work:
            self._notes.taken = None
            self._private.update_refs([f"delete {self._ref}"])
        self._notes.stamp = seen
        return work

    def _stamp(self) -> str:
        store, recap = self._store, self._recap
        code = store.repo.location.head(), published_tips(store.repo), repr(self._changes)
        session = recap and (
            recap.session,
            recap.finished,
            Ledger(store.folder).size(recap.session),
        )
        taken = repr(self._notes.taken)
        return digest([self._ref, code, self._stamps, session, taken, self._preferences])

    def _write(self, request: Request | None) -> Work | None:
        contents = self._contents(allow_secrets=bool(request and request.allow_secrets))
        snapshot = contents.snapshot
        has_code = bool(snapshot.files or contents.commits or COMMITS in snapshot.left_out)
        story = self._story(snapshot, has_code=has_code)
        at = max(story.at, self._code_changed_at(contents))
        code = _hash_of_code(snapshot)
        handed_off = self._notes.handed_off
        message, activity = "", story.activity
        if request:
            message, activity, at = request.message, handed_off, handed_off
        elif earlier := self._standing_handoff(story):
            message = earlier.message
            was_pushed = bool(earlier.commits) and not has_code and not message
            if earlier.version == Version(code, handed_off) and not was_pushed:
                activity, at = handed_off, max(at, handed_off)
        if not has_code and not activity:
            return None
        version = Version(code, activity)
        return self._described(contents, story, version, at or times.now(), message)

    def _standing_handoff(self, story: _Story) -> Work | None:
        """Return what is packed, unless other work has followed the last `gitmem handoff`."""
        handed_off, taken = self._notes.handed_off, self._notes.taken
        earlier = read_work(self._private, self._ref)
        if not earlier or not handed_off or (taken and taken.at > handed_off):
            return None
        is_same_session = earlier.sessions[-1:] == [*story.sessions[-1:]]
        return earlier if is_same_session or story.at <= handed_off else None

    def _described(
        self, contents: HandoffContents, story: _Story, version: Version, at: str, message: str
    ) -> Work:
        """Return the work, with its redacted description added to the snapshot."""
        snapshot = contents.snapshot
        known = known_secrets(str(self._root))
        redactor = TraceRedactor(self._preferences.redact, known, self._preferences.purged)
        clean = redactor.text
        left_out = [(path, why) for path, why in snapshot.left_out.items() if why != "excluded"]
        work = Work(
            id=id_here(self._store),
            version=version,
            at=at,
            machine=clean(_machine()),
            branch=clean(commit_links.readable(snapshot.branch)),
            commit=snapshot.commit,
            commits=[
                shorten(f"{commit.id[:10]} {clean(commit.subject)}", 100)
                for commit in contents.commits[-MAX_LISTED:]
            ],
            files=[clean(commit_links.readable(p)) for p in sorted(snapshot.files)[:MAX_LISTED]],
            left_out=[
                f"{clean(commit_links.readable(path))} ({why})"
                for path, why in sorted(left_out, key=lambda each: each[0] != COMMITS)[:MAX_LISTED]
            ],
            agent=story.agent,
            sessions=[*story.sessions],
            common=self._common_without(snapshot),
            purges=[tombstone.id for tombstone in self._store.index.tombstones()],
            message=clean(message),
            recap=clean(story.recap),
            ref=self._ref,
        )
        parts = work.described()
        if story.conversation and self._notes.with_snapshot:  # its edits show the files
            parts[CONVERSATION] = conversation.redacted(story.conversation, redactor)
        objects = self._private.objects
        tree = objects.write_tree(objects.tree_of(contents.snapshot_id), {**parts})
        return replace(work, snapshot=objects.with_tree(contents.snapshot_id, tree))

    def _contents(self, *, allow_secrets: bool) -> HandoffContents:
        store, notes = self._store, self._notes
        changes = self._changes
        if not notes.with_snapshot:
            changes = Uncommitted({}, dict.fromkeys([COMMITS, *changes.paths()], "--no-snapshot"))
        return sendable_contents(
            store, self._snapshots, changes, notes.exclude, allow_secrets=allow_secrets
        )

    def _story(self, snapshot: Snapshot, *, has_code: bool) -> _Story:
        """Return what the last session here did, after that of any work that was taken up."""
        own, run = self._own_story(snapshot, has_code=has_code)
        taken = self._notes.taken
        before = taken and read_work(self._private, TAKEN_REFS + taken.id)
        if not taken or not before:
            return own
        talk = read_part(self._private, before.snapshot, CONVERSATION)
        if own.at < taken.at:  # no agent has worked here since
            is_finished = not has_code and bool(before.files or before.commits)
            activity = "" if is_finished else before.version.activity
            return _Story(before.note, before.agent, (*before.sessions,), talk, before.at, activity)
        if run and run == taken.run:
            own = own._replace(conversation=conversation.shortened(talk + own.conversation))
        # A session that only says "carry on" needs the request that began the work.
        first = beginning_of(before, own.recap)
        recap = f"{own.recap}\n\n{EARLIER}{first}" if before.note else own.recap
        return own._replace(recap=recap, sessions=(*before.sessions[-20:], *own.sessions))

    def _own_story(self, snapshot: Snapshot, *, has_code: bool) -> tuple[_Story, str]:
        """Return what the last session here did, and its agent's id for it."""
        ledger, recap = Ledger(self._store.folder), self._recap
        entries = timeline.listed(timeline.load(ledger, recap.session).entries) if recap else []
        if not recap or not entries:
            return _Story(), ""
        last = entries[-1].trace
        is_open = timeline.is_unfinished(entries) if has_code else not recap.finished
        exclude = [*self._preferences.exclude, *self._notes.exclude]
        talk = conversation.of_session(ledger, recap.session, entries, self._root, exclude)
        activity = last.id if is_open else ""
        sent = {*map(commit_links.readable, snapshot.files)}
        text = replace(
            recap,
            state=_STATES_ELSEWHERE.get(recap.state, recap.state),
            uncommitted=[path for path in recap.uncommitted if path in sent],
            changes_since=[],
            is_passed_on=False,
        ).markdown()
        sessions = (*recap.work.earlier_sessions, recap.session)
        story = _Story(text, recap.agent, sessions, talk, last.at, activity)
        return story, last.run

    def _code_changed_at(self, contents: HandoffContents) -> str:
        stamps = filter(None, map(self._stamps.get, contents.snapshot.files))
        moments = [each[2] / 1e9 for each in stamps] + [each.time for each in contents.commits]
        return min(times.from_epoch(max(moments)), times.now()) if moments else ""

    def _common_without(self, snapshot: Snapshot) -> dict[str, Common]:
        """Return the common states without the files left out, which would look reverted."""
        absent = {*map(key_of, snapshot.left_out)}
        return {
            name: replace(each, files={k: v for k, v in each.files.items() if k not in absent})
            for name, each in self._notes.common.items()
        }


def _changes_in(store: Store) -> Uncommitted:
    """Return what is uncommitted, but for the untracked files that `init` makes everywhere."""
    # git would obey the config of whatever an agent has put in a submodule's place.
    changes = uncommitted(store.repo.git, submodules=False)
    for setup in (adapter(agent).SETUP for agent in AGENTS):
        for path in (setup.file, setup.mcp_file):
            if changes.files.get(path) == FileState():
                del changes.files[path]
    return changes


def _machine() -> str:
    name = os.environ.get("GITMEM_MACHINE") or platform.node().partition(".")[0]
    return name or "another machine"


def _hash_of_code(snapshot: Snapshot) -> str:
    return digest([snapshot.commit, {path: s.work for path, s in snapshot.files.items()}])[:20]
