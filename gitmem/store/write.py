"""The one write path. Every change to a store goes through `transact`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar, cast

from gitmem.errors import GitmemError
from gitmem.local import packing, receipts, unfinished_write
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction

T = TypeVar("T")

_ON_THE_TEAMS_SIDE = ("review.", "release")  # operations that read the team's files alone


class RoutingStore(Store):
    """A store that may send part of a write to another branch. `review/` has the one that does."""

    def route(self, tx: Transaction) -> list[Transaction]:
        """Return one transaction for each branch that this one writes to."""
        raise NotImplementedError


def transact(
    store: Store, op: str, change: Callable[[Transaction], T], *, repeatable: bool = False
) -> T:
    """Run `change`, and publish all that it stages as one commit on each branch that it touches.

    Those are gitmem/main, a proposal's and the private side's. `change` runs again if plain git
    moved a branch meanwhile, so it must read what it depends on inside and have no other effects.
    A `repeatable` change adds nothing when it is made twice, and so needs no receipt.
    """
    if store.is_personal:  # this also refuses a missing or newer store, before the lock is taken
        receipts.require_own_process()
    receipt_book = receipts.current.get()
    with store.locked():
        if (
            receipt_book
            and not repeatable
            and (earlier := receipt_book.redeem(op, store.has_landed))
        ):
            result, notices = earlier
            for notice in notices:
                store.notify(notice)
            return cast("T", result)
        done: list[T] = []
        while not done:
            done = store.gc_guard.retrying(
                lambda: _attempt(store, op, change, repeatable=repeatable)
            )
    with suppress(GitmemError):  # the write stands; the next read reports any error
        store.index.manifest()  # brings the index up to date
    if packing.writes(store.folder) >= packing.OVERDUE and not (
        receipt_book and receipt_book.hand_over
    ):
        packing.pack(store.repo)
    return done[0]


def _attempt(
    store: Store, op: str, change: Callable[[Transaction], T], *, repeatable: bool
) -> list[T]:
    """Stage, divide, commit and publish. Return the result in a list, or none if a branch moved."""
    # Commands that only read import this module too, and these two load the YAML writer.
    from gitmem.store.splitting import split_off_private
    from gitmem.store.transaction import Transaction

    receipt_book = receipts.current.get()
    tx = Transaction(store, op, store.tip())
    if not op.startswith(_ON_THE_TEAMS_SIDE):
        tx.see_private_side()
    result = change(tx)
    private = split_off_private(tx)
    if receipt_book and receipt_book.hand_over and tx.changes and tx.signed:
        raise receipts.Declined
    parts = store.route(tx) if tx.changes and isinstance(store, RoutingStore) else [tx]
    parts += [make_part(parts[0].seal() or store.tip()) for make_part in tx.following]
    if private:
        parts.append(private)
    commits = [part.seal() for part in parts]
    moves = [part.move(new) for part, new in zip(parts, commits, strict=True) if new]
    if receipt_book and moves and not repeatable:
        receipt_book.issue(op, [move.new for move in moves], result, parts[-1].all_notices())
    with unfinished_write.noted(store.folder, moves):
        if not _publish(parts, commits, repeatable=repeatable):
            return []
    tx.made = commits[-1] or ""
    return [result]


def _publish(parts: list[Transaction], commits: list[str | None], *, repeatable: bool) -> bool:
    """Return False if the write is to be made again, which must not repeat a part that landed."""
    landed = False
    for part, commit in zip(parts, commits, strict=True):
        try:
            published = part.publish(commit)
        except (GitmemError, OSError) as error:
            raise unfinished_write.HalfWrittenError(error) if landed else error from None
        if not published and landed and not repeatable:
            raise receipts.partly_written()
        if not published:
            return False
        landed = landed or bool(commit)
    return True
