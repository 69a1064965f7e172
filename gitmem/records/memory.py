"""Something worth knowing in a later run."""

from dataclasses import dataclass

from gitmem.records import values
from gitmem.records.base import Record, status_field
from gitmem.records.schema import Merge, spec

TYPES = ("fact", "convention", "decision", "warning", "bugfix", "procedure")
BELIEVED = ("active", "confirmed", "conflicted")
WITHDRAWN = ("superseded", "retracted")


@dataclass(frozen=True, kw_only=True)
class Memory(Record):
    kind = "memory"
    prefix = "m"
    folder = "memories"

    title: str = spec(values.line, search="title")
    status: str = status_field(*BELIEVED, *WITHDRAWN)
    type: str = spec(values.choice(*TYPES), "fact", indexed=True, search="type")
    key: str = spec(values.line, indexed=True, search="key")
    tags: tuple[str, ...] = spec(
        values.set_of(values.line), (), merge=Merge.SET, indexed=True, search="tag"
    )
    cite: tuple[str, ...] = spec(values.set_of(values.line), (), merge=Merge.SET, search="text")
    task: str = spec(values.record_id, indexed=True, refers=True)
    supersedes: tuple[str, ...] = spec(
        values.set_of(values.record_id), (), merge=Merge.SET, refers=True
    )
    text: str = spec(values.prose, merge=Merge.TEXT, required=True, search="text", body=True)
