"""What the index of past work lacks. Finding that it lacks nothing is quick, and loads little."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from gitmem.git import dirs
from gitmem.local.ledger import PROSE_SUFFIX, SUFFIX, Ledger
from gitmem.local.pending import Pending
from gitmem.past_work.index import PastIndex
from gitmem.records.ids import shard
from gitmem.records.session import Session
from gitmem.store.store import Store

_Files = list[os.DirEntry[str]]


class Behind(NamedTuple):
    """What has changed since the index was last brought up to date."""

    sessions: list[tuple[str, str, _Files]]  # each with its new stamp, the latest first
    heads: str | None  # the worktrees' commits, if they have moved
    tree: str | None  # the commit whose files are wanted, if that has moved
    folders: str  # the stamps of the ledger's folders that are done once `sessions` are

    @property
    def is_empty(self) -> bool:
        return not self.sessions and self.heads is None and self.tree is None


def code_heads(common_dir: str) -> list[str]:
    """Return the commit of each worktree but those on gitmem's branches, the main one first."""
    folders = [common_dir]
    with suppress(OSError):
        folders += sorted(each.path for each in os.scandir(f"{common_dir}/worktrees"))
    heads = (dirs.read_head(folder, common_dir) for folder in folders)
    return [commit for branch, commit in heads if commit and not branch.startswith("gitmem/")]


def find_behind(index: PastIndex, store: Store, *, in_a_hurry: bool, in_full: bool) -> Behind:
    """Compare the index with the ledger and the worktrees.

    `in_a_hurry` leaves for later the sessions that are in the middle of a turn. Only `in_full`
    looks into the ledger's unchanged folders, where a file may have been edited by hand.
    """
    ledger = Ledger(store.folder)
    folders = ledger.folder_stamps()
    noted = {} if in_full else json.loads(index.noted("folders") or "{}")
    unchanged = {name for name, stamp in folders.items() if noted.get(name) == stamp}
    files: dict[str, _Files] = {}
    for name in folders.keys() - unchanged:
        files |= ledger.files_in(name, (SUFFIX, PROSE_SUFFIX))
    stamps = {session: _stamp(each) for session, each in files.items()}
    known = _stamps_in(index, {*folders, *noted} - unchanged if noted else None)
    changed = {name for name in {*known, *stamps} if known.get(name) != stamps.get(name)}
    if in_a_hurry and changed:
        pending = Pending(store.folder)
        for session in {*filter(pending.has, changed)} - pending.due().keys():
            changed.remove(session)
            folders.pop(shard(session), None)
    sessions = [(name, stamps.get(name, ""), files.get(name, [])) for name in changed]
    sessions.sort(key=lambda each: each[1], reverse=True)
    found = code_heads(str(store.repo.location.common_dir))
    heads, tree = " ".join(sorted({*found})), found[0] if found else ""
    return Behind(
        sessions,
        None if index.noted("heads") == heads else heads,
        None if index.noted("tree") == tree else tree,
        json.dumps(folders, sort_keys=True),
    )


def _stamps_in(index: PastIndex, folders: set[str] | None) -> dict[str, str]:
    """Return the stamps that the index has for the sessions of these folders, or of all."""
    starts = [""] if folders is None else [f"{Session.prefix}-{name}" for name in folders]
    within = "id BETWEEN value AND value || '~'"
    sql = f"SELECT sessions.id, stamp FROM json_each(?) CROSS JOIN sessions ON sessions.{within}"
    return dict(index.query(sql, (json.dumps(starts),)))


def _stamp(files: Iterable[os.DirEntry[str]]) -> str:
    """Return the files' times and sizes, the latest first."""
    parts = []
    for file in files:
        with suppress(FileNotFoundError):
            parts.append(f"{file.stat().st_mtime_ns}+{file.stat().st_size}")
    return ",".join(sorted(parts, reverse=True))
