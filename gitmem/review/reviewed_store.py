"""A project's store, whose writes go to a proposal where they need a review."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gitmem.review.authors_index import AuthorsIndex
from gitmem.store.write import RoutingStore

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction

_LEARNED = "learned"  # under review, what is learned from many sessions shares a proposal


class ReviewedStore(RoutingStore):
    """A store that holds back for a review what the policy says needs one."""

    def __init__(
        self, path: Path, actor: str | None, notify: Callable[[str], None], *, proposing: str = ""
    ) -> None:
        """Open the store. With `proposing`, all that is learned joins that one proposal."""
        super().__init__(path, actor, notify)
        self.proposing = proposing
        # Copies of this store, for another actor or another index, keep these two.
        self._main = self
        self._author = AuthorsIndex(self)

    def for_author(self) -> Self:
        """Return the store as its actor sees it, with their own proposals merged in."""
        return self if self.moment else self.through(self._author)

    def pending(self) -> dict[str, str]:
        """Return the proposal in which each record has an unreviewed change, in this view."""
        return self._author.pending() if self.index is self._author else {}

    def route(self, tx: Transaction) -> list[Transaction]:
        """Return one transaction for each branch that this write goes to."""
        if self.repo.location.is_local:  # nobody else will ever see it
            return [tx]
        if self.proposing:
            tx.propose = True
            tx.batch = self.proposing
        is_asked = tx.propose or tx.op == "config"
        is_reviewed = is_asked or self._main.index.manifest().review in ("agents", "all")
        if not is_reviewed and not self._author.own():
            return [tx]
        # Every command loads this module, and most writes have returned by now.
        from gitmem.review.routing import divide

        return divide(self._main, self._author, tx)

    def close(self) -> None:
        self.index.database.close()
        self.repo.reopen()
        if not self.moment:
            self._author.close()


@contextmanager
def open_for_learning(folder: Path, agent: str) -> Iterator[ReviewedStore]:
    """Open the store as this agent sees it. Under review, all that it learns joins one proposal."""
    with closing(ReviewedStore(folder, agent, lambda notice: None)) as store:
        if store.index.manifest().review in ("agents", "all"):
            store.proposing = _LEARNED
        yield store.for_author()
