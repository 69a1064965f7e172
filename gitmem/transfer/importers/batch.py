"""What a format's reader produces, and the report of an import."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.memory.code.places import Lines
from gitmem.records.base import Record, differences
from gitmem.records.event import Event
from gitmem.records.memory import WITHDRAWN, Memory
from gitmem.records.schema import Data
from gitmem.transfer.importers.archive import Archive

_MOST_SKIPPED = 50_000  # rows more than the usable ones


def place_in(file: str, line: int) -> str:
    return f"{file}:{line}" if file and line else file


@frozen
class Item:
    """A record to import, with where it came from."""

    line: int
    record: Record
    events: list[Event] | None = None  # an export brings its own provenance
    file: str = ""
    group: str = ""  # for a memory whose id follows from its file: that file's key
    rewords: tuple[str, ...] = ()  # the memory that held its earlier wording
    context: str = ""  # the headings and the lead that its text starts with
    lines: Lines | None = None  # those that it is to cite, for a file in the working tree
    remark: str = ""  # what a dry run says beside it, such as why it is not ready


@frozen
class Skipped:
    """A row, some lines or a file that was not imported, with the reason."""

    line: int  # 0 for a whole file
    reason: str
    routine: bool = False  # left out by design, as a deleted row is, rather than faulty
    file: str = ""
    last: int = 0  # if it has several lines

    @property
    def place(self) -> str:
        start = place_in(self.file, self.line) or str(self.line)
        return f"{start}-{self.last}" if self.last > self.line else start

    def to_json(self) -> Data:
        known = {"file": self.file, "last": self.last if self.last > self.line else 0}
        return {"line": self.line, "reason": self.reason} | {k: v for k, v in known.items() if v}


@frozen
class Change:
    """One record that an import makes, changes or withdraws, as it is afterwards."""

    action: str  # new, changed, withdrawn, or kept though its file lacks it
    id: str
    kind: str
    status: str
    title: str
    text: str
    file: str = ""
    line: int = 0
    was: str = ""  # its earlier text, if that was another
    fields: tuple[str, ...] = ()  # that change
    replaces: str = ""  # the memory that had its earlier wording
    applies_to: tuple[str, ...] = ()
    remark: str = ""

    @classmethod
    def of(cls, item: Item, old: Record | None, new: Record) -> "Change":
        """Describe the change from `old`, which may be another record that `new` replaces."""
        about = (new.id, new.kind, new.status, new.title, new.body, item.file, item.line)
        scope = new.applies_to if isinstance(new, Memory) else ()
        if not old:
            return cls("new", *about, applies_to=scope, remark=item.remark)
        is_withdrawn = old.status not in WITHDRAWN and new.status in WITHDRAWN
        return cls(
            "withdrawn" if is_withdrawn else "changed",
            *about,
            was=old.body if old.body != new.body else "",
            fields=tuple(differences(old, new)) if old.id == new.id else (),
            replaces=old.id if old.id != new.id else "",
            applies_to=scope,
            remark=item.remark,
        )


@dataclass
class ImportReport:
    """How many records an import added, updated, withdrew or left alone, and what it skipped."""

    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    withdrawn: int = 0  # memories whose files no longer have them
    # A dry run lists every change, and an import only the memories that their files lack.
    changes: list[Change] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    # What is no record: `curated` files, `tombstones`, and `histories` of what is gone.
    others: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        """Return the number of rows that are in the store now."""
        return self.imported + self.updated + self.unchanged + self.others.total()

    def add(self, later: "ImportReport") -> None:
        """Count in the report of another part of the same source."""
        for name, value in vars(later).items():
            setattr(self, name, getattr(self, name) + value)

    def to_json(self) -> Data:
        return {
            "imported": self.imported,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "withdrawn": self.withdrawn,
            "changes": [asdict(change) for change in self.changes],
            "skipped": len(self.skipped),
            "skipped_reasons": dict(Counter(row.reason for row in self.skipped)),
            "skipped_lines": [row.to_json() for row in self.skipped],
            "notes": dict(self.notes),
            "others": dict(self.others),
        }


@dataclass
class Batch:
    """All that a format's reader found in the source, ready to be stored."""

    source: str
    items: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    passed_over: int = 0  # files of other types
    archive: Archive = field(default_factory=Archive)
    is_gone: Callable[[str], bool] | None = None  # for a format whose files can be renamed
    audience: str = ""  # of markdown: team or private, where it is known who has the files
    # The keys of files that state no more than the items say, since they were read or are deleted.
    files: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)  # memories that an earlier batch has dealt with

    def check_format(self, usable: int) -> None:
        """Raise if nearly all rows of a long input were skipped. `usable` counts the others."""
        if len(self.skipped) > usable + _MOST_SKIPPED:
            first = self.skipped[0]
            raise InvalidError(
                f"Most rows up to line {self.skipped[-1].line:,} cannot be imported. "
                f"Line {first.line}: {first.reason}",
                f"Check that the file is in the {self.source} format. Nothing was imported.",
            )
