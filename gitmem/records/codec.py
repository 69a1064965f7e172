"""Converting between the bytes of a file on the branch and its typed value."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from gitmem.errors import InvalidError, UnsupportedError
from gitmem.git.ids import SHA1, blob_id
from gitmem.records import manifest
from gitmem.records.base import Record
from gitmem.records.document import Document, new_document
from gitmem.records.event import Event, is_event
from gitmem.records.header import edit_header
from gitmem.records.kinds import MAX_RECORD_BYTES, id_at, kind_at
from gitmem.records.manifest import Manifest
from gitmem.records.schema import Data, Shape
from gitmem.records.skill import name_at
from gitmem.records.tombstone import Tombstone, is_tombstone
from gitmem.records.yaml_write import write_mapping

R = TypeVar("R", bound=Record)


def decode_record(kind: type[R], path: str, data: bytes, id_format: str = SHA1) -> R:
    """Read the file at `path` as a record of this kind, or raise InvalidError with the fault.

    A caller that hands the record's etag on must give the repository's `id_format`.
    """
    with _reading(path, data):
        document = Document.parse(data, has_body=True)
        fields = document.metadata()
        if str(fields.pop("kind", None) or kind.kind).strip().lower() != kind.kind:
            raise ValueError(f"kind: a file under {kind.folder}/ must be a {kind.kind}")
        body = kind.body_field()
        if body in fields and document.body.strip():
            raise ValueError(f"{body}: given both in the header and as the text below it")
        implied = {"id": id_at(path), body: document.body}
        if name := name_at(path):  # a copied skill keeps the id of the one that it was copied from
            fields = {"name": name} | fields | {"id": id_at(path)}
            if fields["name"] != name:
                raise ValueError(f"name: a skill must have its folder's name, {name}")
        record = kind.load(implied | fields, etag=blob_id(data, id_format))
        if not record.id.startswith(f"{kind.prefix}-"):
            raise ValueError(f"id: a {kind.kind}'s id must start with {kind.prefix}-")
        if record.path != path:
            raise ValueError(f"id: the file of {record.id} must be {record.path}")
        return record


def decode_event(path: str, data: bytes) -> Event:
    with _reading(path, data):
        return Event.load(Document.parse(data, has_body=False).metadata())


def decode_tombstone(path: str, data: bytes) -> Tombstone:
    with _reading(path, data):
        return Tombstone.load(Document.parse(data, has_body=False).metadata())


def decode_manifest(data: bytes) -> Manifest:
    """Read gitmem.yaml. Raise UnsupportedError if the store is in a later format."""
    with _reading(manifest.PATH, data):
        fields = Document.parse(data, has_body=False).metadata()
        # Checked first: a later format may spell every other key differently.
        found = Manifest.specs()["format"].read(fields.get("format") or "1")
        if found > manifest.FORMAT:
            raise UnsupportedError(
                f"The store is in format {found}; this gitmem reads format {manifest.FORMAT}.",
                "Upgrade gitmem. Nothing was changed.",
            )
        return Manifest.load(fields)


def decode_file(path: str, data: bytes) -> Shape | None:
    """Read a file as whatever its path says it is. Return None for a file of no known kind."""
    if kind := kind_at(path):
        return decode_record(kind, path, data)
    if is_event(path):
        return decode_event(path, data)
    if is_tombstone(path):
        return decode_tombstone(path, data)
    return decode_manifest(data) if path == manifest.PATH else None


def encode(value: Shape) -> bytes:
    """Return the bytes of a new file that holds `value`."""
    fields = value.dump()
    if not isinstance(value, Record):
        return write_mapping(fields).encode()
    body = fields.pop(value.body_field(), "")
    return new_document({"id": value.id, "kind": value.kind} | fields, body)


def amend(data: bytes, old: Shape, new: Shape) -> bytes:
    """Return the file `data`, which holds `old`, changed no more than it takes to hold `new`."""
    before = old.dump()
    if before == new.dump():
        return data
    return amend_document(Document.parse(data, has_body=isinstance(new, Record)), before, new)


def amend_document(document: Document, before: Data, new: Shape) -> bytes:
    """Return the bytes of `document`, whose fields are `before`, edited to hold `new`."""
    after = new.dump()
    changes = {key: after.get(key) for key in after | before if before.get(key) != after.get(key)}
    if isinstance(new, Record) and new.body_field() in changes:
        document = document.with_body(new.body)
        changes[new.body_field()] = None
    header = edit_header(document.header, changes, key_order(type(new)))
    return replace(document, header=header).to_bytes()


def key_order(shape: type[Shape]) -> list[str]:
    return ["id", "kind", *shape.specs()]


def check_size(path: str, size: int) -> None:
    """Raise InvalidError if a file of this size is too large to be a record."""
    if size > MAX_RECORD_BYTES:
        raise too_large(path, size)


def too_large(path: str, size: int) -> InvalidError:
    return InvalidError(
        f"{path}: {size:,} bytes is over the limit of 1 MiB for a record",
        "Shorten it, or keep the long text in a file and refer to that.",
    )


@contextmanager
def _reading(path: str, data: bytes) -> Iterator[None]:
    """Check the file's size, and turn a ValueError into an InvalidError that names the file."""
    check_size(path, len(data))
    try:
        yield
    except ValueError as error:
        raise InvalidError(f"{path}: {error}") from None
