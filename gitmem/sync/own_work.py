"""Work that follows its user between machines, with no task: handing it off, and finding it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gitmem.checkpoints.own_work import packing, waiting
from gitmem.checkpoints.own_work.work import Work
from gitmem.errors import GitmemError, NotFoundError
from gitmem.lone_strings import takes_lone_strings
from gitmem.purge.eraser import Eraser
from gitmem.store.store import LEAVING_LOCAL_MODE, Store
from gitmem.sync.private_side import personal_remote
from gitmem.sync.sync import introduce_personal_store, pack_if_following
from gitmem.sync.work_exchange import WorkExchange


@takes_lone_strings
class OwnWork:
    """Moves each worktree's latest snapshot, recap and conversation through your own remote."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def hand_off(
        self,
        *,
        note: str = "",
        snapshot: bool = True,
        exclude: Sequence[str] = (),
        allow_secrets: bool = False,
        dry_run: bool = False,
    ) -> Work:
        """Send this worktree's work to your own remote now, with its recap after the `note`."""
        store = self._store
        store.require_readable()
        if store.repo.location.is_local:
            raise GitmemError("This store is local, so nothing leaves it.", LEAVING_LOCAL_MODE)
        if not personal_remote(store):
            raise NotFoundError(
                "Work without a task goes only to a remote of your own, and you have named none.",
                "Make an empty, private repository, and on each of your machines run "
                "`gitmem config --global sync.remote URL`. Nothing was sent.",
            )
        request = packing.Request(note, exclude, snapshot, allow_secrets)
        work = packing.pack_handoff(store, request, dry_run=dry_run)
        if not dry_run:
            try:
                self._send()
            except GitmemError as error:
                later = "The work is packed, and `gitmem sync --global` sends it."
                raise GitmemError(error.cause, f"{error.hint} {later}") from None
        return work

    def waiting(self) -> list[Work]:
        """Return the work that waits from your other machines, having asked your own remote."""
        self.refresh()
        return waiting.waiting_work(self._store)

    def get(self, work_id: str) -> Work:
        """Return work that has come from another machine, by its id or a unique prefix."""
        return waiting.find_work(self._store, work_id)

    def decline(self, work_id: str) -> Work:
        """Stop offering some work until it changes. The machine that it came from keeps it."""
        return waiting.decline(self._store, work_id)

    def fetch(self) -> None:
        """Fetch the work of your other machines, if you have named a remote of your own."""
        with self._exchange() as exchange:
            if exchange:
                exchange.receive(is_awaited=True)

    def refresh(self) -> None:
        """Fetch, and only give notice if that fails."""
        try:
            self.fetch()
        except (GitmemError, OSError) as error:
            cause = error.cause if isinstance(error, GitmemError) else error
            self._store.notify(f"Later work may be waiting on your own remote. {cause}")

    def send_changes(self) -> None:
        """Pack each worktree's work and send it. With nothing new, no remote is contacted."""
        if personal_remote(self._store):
            pack_if_following(self._store)
            self._send()

    def _send(self) -> None:
        with self._exchange() as exchange:
            if exchange and exchange.has_news():
                introduce_personal_store(self._store)
                exchange.run()

    @contextmanager
    def _exchange(self) -> Iterator[WorkExchange | None]:
        store = self._store
        if not (found := personal_remote(store)):
            yield None
            return
        eraser = Eraser(store)
        try:
            yield WorkExchange(store, *found, eraser)
        finally:  # it may have fetched what was purged
            eraser.erase_objects()
