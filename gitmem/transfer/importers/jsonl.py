"""Reading gitmem's own JSON lines: what `export` writes, and minimal lines from anywhere else."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from gitmem.git.ids import is_id_of
from gitmem.records import codec, values
from gitmem.records.base import TITLE_WIDTH, Record
from gitmem.records.ids import derived_id, digest
from gitmem.records.kinds import KINDS
from gitmem.records.memory import Memory
from gitmem.records.schema import Data, from_json, is_empty
from gitmem.records.task import Task
from gitmem.redaction.redactor import Redactor
from gitmem.text.phrases import shorten
from gitmem.transfer.importers.archive import OTHER_KINDS, events_in
from gitmem.transfer.importers.batch import Batch, Item, Skipped
from gitmem.transfer.importers.rows import Row, tidy_keys

_KNOWN = frozenset(("kind", *Task.specs(), *Memory.specs()))
_COMPUTED = ("kind", "etag", "path", "private", "events")
_STANDING = (
    "scope",
    "current_confidence",
    "freshness",
    "citations",
    "doubts",
    "source",
    "unreviewed",
    "proposal",
)


def read_jsonl(rows: Iterable[Row], namespace: str) -> Batch:
    """Read each row as an exported record, another part of a whole export, or a minimal line."""
    batch = Batch("jsonl")
    seen: Counter[str] = Counter()
    positions: Counter[str] = Counter()
    for row in rows:
        batch.check_format(len(batch.items))
        data = tidy_keys(row.data, _KNOWN)
        try:
            if row.error:
                raise ValueError(row.error)
            if is_empty(data.get("kind")):
                hint = "; try `gitmem import beads`" if "issue_type" in data else ""
                raise ValueError(f"has no kind{hint}")
            if data["kind"] in OTHER_KINDS:
                batch.archive.add(row.line, data)
                continue
            exported = "etag" in data and "id" in data
            kinds = KINDS if exported else ("memory", "task")
            kind = KINDS[_read_field("kind", values.choice(*kinds), data["kind"])]
            if exported:
                item = _read_exported(row.line, kind, data)
                seen[item.record.id] += 1
                if seen[item.record.id] > 1:
                    raise ValueError("an earlier row has the same id")
            else:
                item = Item(row.line, _read_minimal(kind, data, namespace, seen, positions))
            batch.items.append(item)
        except ValueError as error:
            batch.skipped.append(Skipped(row.line, str(error)))
    return batch


def _read_exported(line: int, kind: type[Record], data: Data) -> Item:
    """Read a row that `export` or a `--json` listing wrote, with its id and its events."""
    computed = set(_COMPUTED)
    if kind is Task:
        computed.add("holder")
    if "current_confidence" in data:  # as `memory list` prints
        computed.update(_STANDING)
    fields = from_json({key: value for key, value in data.items() if key not in computed})
    record = kind.load(fields)
    if not record.id.startswith(f"{kind.prefix}-"):
        raise ValueError(f"id: a {kind.kind}'s id must start with {kind.prefix}-")
    # A row's title may only be the start of its text. The etag tells whether the file had one.
    if not kind.specs()["title"].required and not is_id_of(str(data["etag"]), codec.encode(record)):
        untitled = kind.load(fields | {"title": None})
        if values.line(untitled.headline) == record.title:
            record = untitled
    record = replace(record, private=data.get("private") is True)
    provenance = events_in(data)
    if any(event.record != record.id for event in provenance):
        raise ValueError("events: one belongs to another record")
    # Some kinds have no events. A task or a memory without any gets the import's.
    return Item(line, record, provenance if provenance or kind not in (Task, Memory) else None)


def _read_minimal(
    kind: type[Record], data: Data, namespace: str, seen: Counter[str], positions: Counter[str]
) -> Record:
    """Read a task or a memory that has no gitmem id, and derive one from its content.

    `seen` counts the equal rows so far, and `positions` the rows of each session.
    """
    fields = {key: value for key, value in data.items() if key != "kind" and not is_empty(value)}
    if "id" in fields:  # another tool's id, never ours
        fields["source_id" if "external_id" in fields else "external_id"] = fields.pop("id")
    if kind is Task:
        text = _read_field(
            "text", values.prose, fields.pop("text", None) or fields.get("objective", "")
        )
        if "title" not in fields:
            # Redacted before it is cut, or half of a secret could get through.
            fields["title"] = shorten(
                Redactor().text(text).lstrip().partition("\n")[0], TITLE_WIDTH
            )
            if text == fields["title"]:
                text = ""
        fields["objective"] = text
        if "tags" in fields:
            fields["labels"] = fields.pop("tags")
    draft = kind.load(fields | {"id": derived_id(kind.prefix)})
    content = (draft.title, draft.body, draft.created, draft.session)
    identity = digest([kind.kind, draft.external_id or [Redactor().text(part) for part in content]])
    seen[identity] += 1  # equal lines stay separate records
    fields["id"] = derived_id(kind.prefix, "jsonl", namespace, identity, seen[identity])
    if draft.session and draft.position is None:
        positions[draft.session] += 1
        fields["position"] = positions[draft.session]
    return kind.load(fields)


def _read_field(name: str, read: Callable[[object], str], raw: object) -> str:
    try:
        return read(raw)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
