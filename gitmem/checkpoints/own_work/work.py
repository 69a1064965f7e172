"""One worktree's work as it travels: a snapshot, with a few files that describe it.

Its ref has one name in private.git and on the user's own remote. Each version replaces the last.
"""

import json
import operator
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from gitmem.frozen import frozen
from gitmem.git.dirs import is_object_id
from gitmem.git.private import PrivateRepo
from gitmem.git.remote import WORK_FOLDER, WORK_REFS
from gitmem.records.ids import ID_PATTERN, derived_id, digest
from gitmem.records.schema import Data
from gitmem.store.store import Store

PREFIX = "w"
TAKEN_REFS = "refs/taken/snapshots/"  # copies of what was restored here, by id
DETAILS = f"{WORK_FOLDER}/work.json"
NOTE = f"{WORK_FOLDER}/note.md"
RECAP = f"{WORK_FOLDER}/recap.md"
CONVERSATION = f"{WORK_FOLDER}/conversation.jsonl"
_MAX_BYTES = 16 * 2**20


@frozen
class Version:
    """What tells one state of a worktree's work from the next."""

    code: str  # a hash of its commit and its uncommitted files
    activity: str  # where a session broke off, or when it was handed off; else empty

    @classmethod
    def load(cls, data: dict[str, Any]) -> Self:
        return cls(str(data["code"]), str(data["activity"]))

    def covers(self, other: "Version") -> bool:
        """Return whether someone who has this version has no need of the other."""
        return self.code == other.code and other.activity in ("", self.activity)


@frozen
class Common:
    """The state in which a worktree's work was taken up. Later changes are merged over it."""

    version: Version
    passes: int  # how often the work had moved by then, which orders these without a clock
    files: dict[str, str]  # each blob by `key_of` its path; empty for a deleted file

    @classmethod
    def load(cls, data: dict[str, Any]) -> Self:
        """Type plain data. It raises ValueError, KeyError or TypeError if that is not one."""
        files = dict(data["files"])
        _require_object_ids(*files.values())
        return cls(Version.load(data["version"]), operator.index(data["passes"]), files)


@dataclass
class Work:
    """What one worktree was in the middle of."""

    id: str
    version: Version
    at: str  # when it last changed
    machine: str
    branch: str
    commit: str
    commits: list[str]  # the unpushed ones, each with its subject
    files: list[str]
    left_out: list[str]  # each as `what (why)`
    agent: str = ""
    sessions: list[str] = field(default_factory=list)  # those that it tells of, the latest last
    common: dict[str, Common] = field(default_factory=dict)  # by the id of the work taken up
    purges: list[str] = field(default_factory=list)  # the tombstones known when it was packed
    # These are not in its details.
    message: str = ""  # what its user wrote for a handoff
    recap: str = ""
    ref: str = ""
    snapshot: str = ""

    @property
    def note(self) -> str:
        """Return all that the receiver should know."""
        return "\n\n".join(filter(None, (self.message, self.recap)))

    @property
    def place(self) -> str:
        return f"{self.branch or 'a detached HEAD'} on {self.machine}"

    def described(self) -> dict[str, bytes]:
        """Return the files that describe it in its snapshot."""
        apart = ("message", "recap", "ref", "snapshot")
        details = {name: value for name, value in asdict(self).items() if name not in apart}
        texts = {DETAILS: json.dumps(details, indent=1), NOTE: self.message, RECAP: self.recap}
        return {path: text.encode(errors="replace") for path, text in texts.items() if text}

    def to_json(self) -> Data:
        shown = ("id", "at", "machine", "agent", "branch", "commit", "commits", "files", "left_out")
        return {name: getattr(self, name) for name in (*shown, "note")} | {"private": True}


def id_here(store: Store) -> str:
    """Return the id of this worktree's work."""
    return derived_id(PREFIX, store.clone_id, store.repo.location.worktree_name)


def is_work_id(name: str) -> bool:
    return name.strip().lower().startswith(f"{PREFIX}-")


def key_of(path: str) -> str:
    """Return a hash that stands for a path, so that notes on it have nothing to purge."""
    return digest(path)[:16]


def is_from_here(store: Store, ref: str) -> bool:
    """Return whether the ref is that of one of this clone's worktrees."""
    return ref.startswith(WORK_REFS) and ref.split("/")[-2] == store.clone_id


def refs_under(private: PrivateRepo, *folders: str) -> dict[str, str]:
    return {ref: commit for ref, commit in private.refs().items() if ref.startswith(folders)}


def read_all(private: PrivateRepo, *folders: str) -> Iterator[Work]:
    """Yield the work that the refs in these folders name, passing over any that is unreadable."""
    for ref, commit in refs_under(private, *folders).items():
        if work := read_work(private, ref, commit):
            yield work


def read_work(private: PrivateRepo, ref: str, snapshot: str | None = None) -> Work | None:
    """Return the work that a ref names, or None if there is none that this version can read."""
    if not (snapshot := snapshot or private.read_ref(ref)):
        return None
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        data = json.loads(read_part(private, snapshot, DETAILS))
        _require_object_ids(data["commit"])
        texts = {name: str(data[name]) for name in ("id", "at", "machine", "branch", "agent")}
        names = ("commits", "files", "left_out", "sessions", "purges")
        lists = {name: [*map(str, data[name])] for name in names}
        if ID_PATTERN.fullmatch(data["id"]):
            return Work(
                **texts | lists,  # type: ignore[arg-type]
                version=Version.load(data["version"]),
                commit=data["commit"],
                common={name: Common.load(each) for name, each in data["common"].items()},
                message=read_part(private, snapshot, NOTE),
                recap=read_part(private, snapshot, RECAP),
                ref=ref,
                snapshot=snapshot,
            )
    return None


def read_part(private: PrivateRepo, snapshot: str, path: str) -> str:
    """Return one of the files that describe the work, or "" if it has no such file."""
    objects = private.objects
    entry = objects.entry(objects.tree_of(snapshot), path)
    data = objects.read_small(entry.id, _MAX_BYTES) if entry and entry.is_file else b""
    return data.decode(errors="replace") if isinstance(data, bytes) else ""


def _require_object_ids(*names: str) -> None:
    if not all(is_object_id(name) for name in names if name != ""):
        raise ValueError("not an object id")
