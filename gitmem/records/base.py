"""The fields that every record has."""

from functools import cache
from typing import Any, ClassVar

from gitmem.records import values
from gitmem.records.ids import shard
from gitmem.records.schema import Data, Merge, Shape, declared, many, spec
from gitmem.text.phrases import shorten

TITLE_WIDTH = 80


@declared
class Conflict(Shape):
    """The value that lost a merge, kept until someone resolves it."""

    id: str = spec(values.line)
    field: str = spec(values.line, required=True)
    value: Any = spec(values.anything, None)


@declared
class Record(Shape):
    """The base of every kind that is stored as a markdown file with a YAML header."""

    kind: ClassVar[str]
    prefix: ClassVar[str]
    folder: ClassVar[str]
    recalled: ClassVar[bool] = False  # whether `gitmem recall` ranks it

    id: str = spec(values.record_id, required=True)
    title: str = spec(values.line)
    status: str = spec(values.line)
    external_id: str = spec(values.line, indexed=True, search="id", last=True)
    session: str = spec(values.line, last=True)
    position: int | None = spec(values.number(), None, merge=Merge.HIGHEST, last=True)
    created_by: str = spec(values.line, merge=Merge.LOWEST, last=True)
    created: str = spec(values.timestamp, merge=Merge.LOWEST, indexed=True, last=True)
    updated: str = spec(values.timestamp, merge=Merge.HIGHEST, indexed=True, last=True)
    version: int = spec(values.number(1), 1, merge=Merge.HIGHEST, last=True)
    conflicts: tuple[Conflict, ...] = spec(
        many(Conflict), (), merge=Merge.ITEMS, indexed=True, last=True
    )
    etag: str = ""  # the file's blob id; not stored in it
    private: bool = False  # whether some or all of it is on the private side; not stored in it

    @classmethod
    @cache
    def body_field(cls) -> str:
        """Return the name of the field that is stored below the header."""
        return next(name for name, field in cls.specs().items() if field.body)

    @classmethod
    def path_of(cls, record_id: str) -> str:
        return f"{cls.folder}/{shard(record_id)}/{record_id}.md"

    @property
    def path(self) -> str:
        return self.path_of(self.id)

    @property
    def body(self) -> str:
        return str(getattr(self, self.body_field()))

    @property
    def headline(self) -> str:
        """Return the title, or the start of the body for a record without one."""
        return self.title or shorten(self.body.lstrip().partition("\n")[0], TITLE_WIDTH)

    @property
    def is_recalled(self) -> bool:
        """Return whether `gitmem recall` may offer this record as it stands."""
        return self.recalled

    def references(self) -> list[tuple[str, str]]:
        """Return each (field, id) that points at another record."""
        found = []
        for name, field in self.specs().items():
            if field.refers and (value := getattr(self, name)):
                ids = [value] if isinstance(value, str) else value
                found += [(name, other) for other in ids]
        return found

    def to_json(self) -> Data:
        computed = {
            "title": self.headline,
            "etag": self.etag,
            "path": self.path,
            "private": self.private,
        }
        return {"id": self.id, "kind": self.kind} | super().to_json() | computed


def status_field(*statuses: str, merge: Merge = Merge.VALUE) -> Any:
    """Declare a kind's `status` field.

    The first status is the default. In a merge, a later one beats an earlier one.
    """
    return spec(
        values.choice(*statuses),
        statuses[0],
        merge=merge,
        rank=statuses.index,
        indexed=True,
        search="status",
    )


def differences(old: Record | None, new: Record) -> list[str]:
    """Return the keys that differ, apart from the two that every write changes."""
    before = old.dump() if old else {}
    after = new.dump()
    keys = (key for key in after | before if key not in ("version", "updated"))
    return [key for key in keys if before.get(key) != after.get(key)]
