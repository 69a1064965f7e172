"""The SQLite file, which catches up with the branch and is replaced when it is damaged."""

import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

import gitmem.git
from gitmem import system
from gitmem.errors import GitmemError, NotFoundError
from gitmem.git.dirs import BRANCH
from gitmem.git.repo import Repo
from gitmem.index import tables
from gitmem.index.needs import PARTS, Needs, only_named, parts_for, put_off_in

T = TypeVar("T")
_BUSY_TIMEOUT = 600  # seconds; another process may be rebuilding a large store
_UNWRITABLE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_FULL", "SQLITE_IOERR")
# SQLite quotes a damaged schema in its message, which then cannot be decoded.
_DAMAGED = (sqlite3.DatabaseError, UnicodeDecodeError)
_MOST_SEARCHES = 8  # of the files that are put off, after which it is quicker to read them all
_FINISH = "from gitmem.index.database import finish_index; finish_index()"
_BUILDING_LOCK = "building.lock"  # in the index's folder; held while many files are being read


class Database:
    """A connection to the index that applies any new commits before each query."""

    def __init__(self, repo: Repo, progress: Callable[[str, int, int], None]) -> None:
        self.folder = repo.location.state_dir / "index"
        self.progress = progress
        self.meta: dict[str, str] = {}
        self.in_memory = False
        # If set, a query reads of what is put off only the files that it names, and makes do.
        self.in_a_hurry = False
        self._repo = repo
        self._path = self.folder / "records.db"
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._pinned = ""
        self._pinned_private = ""
        self._searches: Counter[str] = Counter()
        self._parent: tuple[Database, Callable[[], str]] | None = None

    @property
    def was_built(self) -> bool:
        """Return whether the index has a file, which shows that there has been a store."""
        return self._path.exists()

    def tip(self) -> str:
        """Return the commit that the index should reflect, or raise if there is no store."""
        if self._parent:
            return self._parent[1]()
        location = self._repo.location
        if commit := self._pinned or location.read_ref(location.store_ref):
            return commit
        if self.was_built:
            raise NotFoundError(
                f"The branch {BRANCH} is gone.",
                "Run `gitmem doctor --fix` to bring it back, or `gitmem init` to start again.",
            )
        raise NotFoundError("This repository has no gitmem store yet.", "Run `gitmem init`.")

    def private_tip(self) -> str:
        """Return the private side's commit, or an empty string if none is visible."""
        if self._pinned:
            return self._pinned_private
        return self._repo.location.private_tip() or ""

    def query(
        self, sql: str, parameters: Sequence[object] = (), needs: Needs | None = None
    ) -> list[Any]:
        """Run a statement against the branch as it is now.

        Unless it says what it `needs`, a new index first reads all that belongs in its tables.
        """

        def run(db: sqlite3.Connection) -> list[Any]:
            if put_off := put_off_in(self.meta):
                parts = parts_for(sql, needs, put_off)
                self._do_parts(db, only_named(parts) if self.in_a_hurry else parts)
            try:
                return db.execute(sql, parameters).fetchall()
            except UnicodeEncodeError:  # no stored value holds undecodable bytes
                return []

        return self._when_up_to_date(run)

    def count_put_off(self) -> int:
        """Return the number of records that a new index has yet to read."""

        def count(db: sqlite3.Connection) -> int:
            if not put_off_in(self.meta):
                return 0
            from gitmem.index import put_off  # as `follow` below

            return put_off.count_records(db, self._repo, self.meta)

        return self._when_up_to_date(count)

    def _when_up_to_date(self, use: Callable[[sqlite3.Connection], T]) -> T:
        """Use the connection, and again with a new index if this one is damaged or read-only."""
        for last_try in (False, False, True):
            try:
                return use(self._up_to_date_connection())
            except (*_DAMAGED, OSError) as error:
                name = getattr(error, "sqlite_errorname", "")
                if last_try or name.startswith("SQLITE_BUSY"):
                    raise GitmemError(
                        f"The index cannot be used: {error}", f"Delete {self.folder} and try again."
                    ) from None
                if is_unwritable(error):
                    self._move_to_memory()
                else:
                    self.discard()
        raise AssertionError("unreachable")

    def catch_up(self) -> None:
        """Apply any new commits now, or raise if the store cannot be read."""
        self.query("SELECT 1")

    def finish(self) -> None:
        """Catch up, and do all that a new index has put off."""
        self._when_up_to_date(lambda db: self._do_parts(db, dict.fromkeys(PARTS)))

    def is_far_behind(self) -> bool:
        """Return whether a query would have to wait for many files to be read."""
        if system.is_locked(self.folder / _BUILDING_LOCK):
            return True
        meta, tips = {}, self._tips()
        with suppress(*_DAMAGED, OSError):
            meta = _current_meta(self._connection())
        if _tips_in(meta) == tips:
            return False
        from gitmem.index.follow import is_long  # as `follow` below

        return is_long(self._repo, meta, tips)

    def sketch(self) -> "Database":
        """Return an index, in memory, of only the records that are live or lately changed."""
        from gitmem.index.sketch import sketch  # as `follow` below

        other = self.pinned(*self._tips())
        other.in_a_hurry = True
        sketch(other._start_in_memory(), self._repo, other._tips())
        return other

    def discard(self) -> None:
        """Drop the file. The next query rebuilds it."""
        opened = self._inode
        self.close()
        if self._pinned:  # the file is the present's, and not at fault
            self._start_in_memory()
            return
        try:
            with system.exclusive_lock(self.folder.parent / "index.lock"):
                if opened in (None, self._inode_on_disk()):  # else another process replaced it
                    for file in self.folder.glob(f"{self._path.name}*"):
                        file.unlink(missing_ok=True)
        except OSError:
            self._start_in_memory()

    def last_commit(self, side: str = "commit") -> str | None:
        """Return the commit that the file reflects, without reading any ref.

        With `side="private"`, return the commit of the private side.
        """
        with suppress(*_DAMAGED), closing(self._open_read_only()) as db:
            return _read_meta(db).get(side)
        return None

    def scratch_copy(self) -> "Database":
        """Return an index of the same branch or commit, built from nothing in memory."""
        other = Database(self._repo, self.progress)
        other._start_in_memory()
        other._pinned, other._pinned_private = self._pinned, self._pinned_private
        return other

    def pinned(self, commit: str, private: str) -> "Database":
        """Return an index of one commit, in memory.

        It starts as a copy of this one, and applies only the difference.
        """
        other = Database(self._repo, self.progress)
        other._pinned, other._pinned_private, other._path = commit, private, self._path
        return other

    def following(self, name: str, tip: Callable[[], str]) -> "Database":
        """Return an index that follows `tip`, in a folder of its own.

        It starts as a copy of this one, and applies only the difference.
        """
        other = Database(self._repo, self.progress)
        other.folder = self.folder / name
        other._path, other._parent = other.folder / self._path.name, (self, tip)
        return other

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._inode, self.in_memory = None, None, False

    def _up_to_date_connection(self) -> sqlite3.Connection:
        tips = self._tips()
        db = self._connection()
        self.meta = _current_meta(db)
        if _tips_in(self.meta) != tips:
            system.at_normal_priority(lambda: self._follow(db))  # a hook's packet waits for it
            if put_off_in(self.meta):
                self.finish_in_background()
        return db

    def _follow(self, db: sqlite3.Connection) -> None:
        # Imported here because it loads the codec, which a read of a current index never needs.
        from gitmem.index.follow import follow

        with db:
            db.execute("BEGIN IMMEDIATE")
            meta, tips = _current_meta(db), self._tips()  # both may have moved while we waited
            if _tips_in(meta) != tips:
                follow(db, self._repo, meta, tips, self.progress, self._building)
            self.meta = _read_meta(db)

    def finish_in_background(self) -> None:
        """Have a process of its own `finish`, unless one is at it or this is someone's program."""
        if gitmem.git.owns_process and not self.in_memory and not self._parent:
            with suppress(OSError):
                self.folder.mkdir(parents=True, exist_ok=True)
                if (lock := system.take_lock(self.folder / "finishing.lock")) is not None:
                    system.start_python(_FINISH, [str(self._repo.location.common_dir)], lock)

    def _building(self) -> AbstractContextManager[object]:
        if self.in_memory:
            return nullcontext()
        return system.exclusive_lock(self.folder / _BUILDING_LOCK)

    def _do_parts(self, db: sqlite3.Connection, parts: dict[str, Needs | None]) -> None:
        """Do as much of each part that was put off as is needed, or with None all of it."""
        if not parts.keys() & self.meta:
            return
        from gitmem.index import put_off  # as `follow` above

        for part, needs in parts.items():
            self._searches[part] += bool(needs and needs.words)
            wanted = needs if self._searches[part] <= _MOST_SEARCHES else None
            tree = ""
            while part in self.meta and tree != self.meta["tree"]:  # another may move it on
                tree = self.meta["tree"]
                put_off.do(db, self._repo, tree, part, wanted, self.progress)
                self.meta = _read_meta(db)
        if put_off_in(self.meta):
            self.finish_in_background()

    def _connection(self) -> sqlite3.Connection:
        """Return the connection, which is opened again if another process replaced the file."""
        if self._db and not self.in_memory and self._inode != self._inode_on_disk():
            self.close()
        if self._pinned and not self._db:
            self._move_to_memory()
        if not self._db:
            self.folder.mkdir(parents=True, exist_ok=True)
            is_new = not self._path.exists()
            self._db = _connect(str(self._path))
            if self._parent and is_new:
                self._parent[0].finish()  # nothing would finish the copy
                self._parent[0]._copy_to(self._db)
            self._inode = self._inode_on_disk()
            self._db.execute("PRAGMA synchronous = NORMAL")
        return self._db

    def _tips(self) -> tuple[str, str]:
        """Return the commits of the team's side and of the private side.

        The private one is read first, because a record leaves it only once the team's side has it.
        """
        private = self.private_tip()
        return self.tip(), private

    def _move_to_memory(self) -> None:
        """Copy the index into memory, so that reads work where the git folder is read-only."""
        self.close()
        self._copy_to(self._start_in_memory())

    def _start_in_memory(self) -> sqlite3.Connection:
        self._db = _connect(":memory:")
        self.in_memory = True
        return self._db

    def _copy_to(self, target: sqlite3.Connection) -> None:
        """Copy the file into `target`, unless it is missing or damaged."""
        with suppress(*_DAMAGED), closing(self._open_read_only()) as stored:
            stored.backup(target)

    def _open_read_only(self) -> sqlite3.Connection:
        return sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True)

    def _inode_on_disk(self) -> int | None:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return None


def finish_index() -> None:
    """Run as the process that `finish_in_background` starts. It holds its lock until it ends."""
    system.lower_priority()
    with suppress(GitmemError):
        Database(Repo(Path(sys.argv[1])), lambda label, done, total: None).finish()


def is_unwritable(error: Exception) -> bool:
    """Return whether the error comes from the disk or the folder, and not from damage."""
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, OSError) or name.startswith(_UNWRITABLE)


def _connect(name: str) -> sqlite3.Connection:
    """Open a connection. `at_normal_priority` may use it from another thread, while this waits."""
    return sqlite3.connect(
        name, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False
    )


def _read_meta(db: sqlite3.Connection) -> dict[str, str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'meta'").fetchall():
        return {}
    return dict(db.execute("SELECT key, value FROM meta").fetchall())


def _tips_in(meta: dict[str, str]) -> tuple[str, str]:
    return meta.get("commit", ""), meta.get("private", "")


def _current_meta(db: sqlite3.Connection) -> dict[str, str]:
    """Return the `meta` table, or nothing if the index has an outdated format."""
    meta = _read_meta(db)
    return meta if meta.get("signature") == tables.SIGNATURE else {}
