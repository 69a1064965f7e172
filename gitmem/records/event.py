"""Provenance: one immutable file for each thing that happened to a record."""

from dataclasses import dataclass

from gitmem.records import values
from gitmem.records.ids import shard
from gitmem.records.schema import Shape, spec

FOLDER = "provenance"


@dataclass(frozen=True, kw_only=True)
class Event(Shape):
    id: str = spec(values.record_id, required=True)
    record: str = spec(values.record_id, required=True)
    op: str = spec(values.line, required=True)
    version: int = spec(values.number(1), 1)  # of the record, after the event
    from_status: str = spec(values.line)
    to_status: str = spec(values.line)
    fields: tuple[str, ...] = spec(values.set_of(values.line), ())
    reason: str = spec(values.prose)
    at: str = spec(values.timestamp)
    actor: str = spec(values.line)
    identity: str = spec(values.line)
    clone: str = spec(values.line)
    session: str = spec(values.line)
    code: str = spec(values.object_id)
    source: str = spec(values.line)  # imports: the format
    digest: str = spec(values.line)  # imports: identifies what the source said
    original: str = spec(values.object_id)  # imports: the blob that holds exactly that

    @property
    def path(self) -> str:
        return f"{FOLDER}/{shard(self.record)}/{self.record}.{self.id}.yaml"
