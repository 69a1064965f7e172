"""One page of a list."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.index.queries import Index
from gitmem.records.base import Record

T = TypeVar("T")
R = TypeVar("R", bound=Record)

SIZE = 50


@frozen
class Page(Generic[T]):
    """The items on one page, with the length of the whole list."""

    items: Sequence[T]
    total: int
    number: int = 1
    size: int = SIZE

    @property
    def pages(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def offset(self) -> int:
        return offset_of(self.number, self.size)


def offset_of(number: int, size: int) -> int:
    """Return how many items come before this page, or raise if there can be no such page."""
    if not (0 < number < 10**9 and 0 < size < 10**9):
        raise InvalidError(f"There is no page {number} of size {size}.", "Both start at 1.")
    return (number - 1) * size


def page_of(items: Sequence[T], number: int, size: int = SIZE) -> Page[T]:
    """Return one page of a list that is in memory."""
    start = offset_of(number, size)
    return Page(items[start : start + size], len(items), number, size)


def select_page(
    index: Index, kind: type[R], order: Sequence[str], number: int, size: int, **where: Any
) -> Page[R]:
    """Return one page of the records that match `where`."""
    found = index.select(kind, order=order, limit=size, offset=offset_of(number, size), **where)
    is_all = number == 1 and len(found) < size
    return Page(found, len(found) if is_all else index.count(kind, **where), number, size)
