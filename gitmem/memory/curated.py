"""Reading and changing SOUL.md, MEMORY.md and USER.md, within their size limits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError, InvalidError, NotFoundError, StaleError
from gitmem.frozen import frozen
from gitmem.memory import rules
from gitmem.memory.citations import Citations
from gitmem.memory.standing import assess
from gitmem.records import values, wording
from gitmem.records.base import TITLE_WIDTH, shorten
from gitmem.records.curated import FILES, MEMORY, USER, Block, File, Page, merge_pages, promoted
from gitmem.records.event import Event
from gitmem.records.memory import WITHDRAWN, Memory
from gitmem.records.schema import Data
from gitmem.store import rejections
from gitmem.store.personal import Personal
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction


@frozen
class Entry:
    id: str  # for a promoted memory, the memory's
    path: str
    text: str
    status: str = "active"  # or removed
    etag: str = ""  # the file's
    events: tuple[Event, ...] = ()  # none for one that was written with plain git
    proposal: str = ""  # set while it is unreviewed

    def to_json(self) -> Data:
        return {
            "id": self.id,
            "kind": "entry",
            "title": shorten(self.text.partition("\n")[0], TITLE_WIDTH),
            "status": self.status,
            "version": max(len(self.events), 1),
            "etag": self.etag,
            "path": self.path,
            "text": self.text,
            "unreviewed": bool(self.proposal),
            "proposal": self.proposal,
            "events": [event.to_json() for event in self.events],
        }


@frozen
class CuratedFile:
    path: str
    text: str
    size: int
    limit: int
    etag: str  # empty while there is no such file
    entries: list[Entry]

    def to_json(self) -> Data:
        return asdict(replace(self, entries=[])) | {"entries": [e.to_json() for e in self.entries]}


class Curated:
    def __init__(self, store: Store, personal: Personal) -> None:
        self._store, self._personal = store, personal

    def get(self, name: str) -> CuratedFile:
        """`name` is soul, memory or user. A withdrawn memory never shows."""
        file = file_named(name)
        is_elsewhere = file == USER and not self._store.is_personal
        store = self._personal.to_read() if is_elsewhere else self._store
        return (
            read(store, file)
            if store
            else CuratedFile(file.path, "", 0, file.default_limit, "", [])
        )

    def list(self) -> list[CuratedFile]:
        return [self.get(path) for path in FILES]

    def add(self, name: str, text: str, *, reason: str = "") -> Entry:
        def change(edit: _Edit) -> str:
            said = edit.scrubbed(text)
            same = (b for b in edit.page.entries if wording.is_restatement(b.text, said))
            if found := next(same, None):
                self._store.notify(f"{edit.file.path} says that already, so nothing was added.")
                return found.id_in(edit.file.path)
            return edit.save(edit.page.adding(said), reason)[0]

        return self._change(name, "curated.add", change)

    def replace(self, name: str, entry: str, text: str, *, reason: str = "") -> Entry:
        """`entry` is an entry's id, a prefix of that, or words that only it has."""

        def change(edit: _Edit) -> str:
            old, said = edit.find(entry), edit.scrubbed(text)
            if old.memory and old.memory not in said:  # it must still leave with its memory
                said = promoted(said, old.memory)
            return (
                edit.save(edit.page.replacing(old, said), reason) or [old.id_in(edit.file.path)]
            )[0]

        return self._change(name, "curated.replace", change)

    def remove(self, name: str, entry: str, *, reason: str = "") -> Entry:
        def change(edit: _Edit) -> str:
            old = edit.find(entry)
            edit.save(edit.page.without(lambda block: block == old), reason)
            return old.id_in(edit.file.path)

        return self._change(name, "curated.remove", change)

    def draft(self, name: str) -> tuple[Path, bytes, str]:
        """Where to keep an unfinished edit of a file, with its bytes and its etag."""
        file = file_named(name)
        store = self._personal.to_write() if file == USER else self._store
        page, etag = stored_page(store, file)
        data = page.to_bytes() if etag else f"{file.heading}\n\n".encode()
        return store.folder / "drafts" / f"{file.path[:-3]}.{etag[:10] or 'new'}.md", data, etag

    def write(self, name: str, data: bytes | str, *, if_version: str | None = None) -> CuratedFile:
        """Replace the whole file. `if_version` is its etag, or empty for none."""

        def change(edit: _Edit) -> str:
            etag = read(edit.tx.store, edit.file).etag
            if if_version is not None and not (
                etag.startswith(if_version) and (if_version or not etag)
            ):
                raise StaleError(f"{edit.file.path} has changed.", "Read it again, then retry.")
            page = Page.parse(data.encode() if isinstance(data, str) else data)
            raw = "".join(block.raw for block in page.blocks)
            cleaned = (page.mark + edit.tx.scrubber.text(raw)).encode(page.encoding)
            edit.save(Page.parse(cleaned), "")
            return ""

        self._change(name, "curated.edit", change)
        return self.get(name)

    def promote(self, memory_id: str, *, reason: str = "") -> Entry:
        """Put a memory into MEMORY.md, or a global one into USER.md."""
        store, memory = self._personal.find(Memory, memory_id)

        def change(edit: _Edit) -> str:
            current = store.index.resolve(Memory, memory.id)
            rules.check_in_force(current)
            (standing,) = assess(store, [current], Citations(self._store))
            if standing.doubts:
                raise GitmemError(
                    f"{current.id} is in doubt: {standing.doubts[0].message}.",
                    "A user can settle that with `gitmem memory confirm` or `correct`.",
                )
            if all(block.memory != memory.id for block in edit.page.entries):
                edit.save(edit.page.adding(promoted(current.text, memory.id)), reason)
            return memory.id

        return self._change(home_of(store).path, "memory.promote", change)

    def _change(self, name: str, op: str, change: Callable[[_Edit], str]) -> Entry:
        file = file_named(name)
        store = self._personal.to_write() if file == USER else self._store
        if file != USER and store.is_personal:
            raise InvalidError(f"{file.path} belongs to a project.", "Leave out --global.")
        entry_id = store.write(op, lambda tx: change(_Edit(tx, file, Citations(self._store))))
        now = read(store, file)
        if found := next((entry for entry in now.entries if entry.id == entry_id), None):
            return found
        events = tuple(event for event in store.index.events(entry_id) if event.file)
        return Entry(
            entry_id, file.path, events[-1].text if events else "", "removed", now.etag, events
        )


def file_named(name: str) -> File:
    if file := FILES.get(f"{name.strip().upper().removesuffix('.MD')}.md"):
        return file
    raise InvalidError(f"{name!r} is not a curated file.", "Use soul, memory or user.")


def home_of(store: Store) -> File:
    """The file that this store's memories are promoted into."""
    return USER if store.is_personal else MEMORY


def limit_of(store: Store, file: File) -> int:
    return int(getattr(store.index.manifest(), file.limit_field) or file.default_limit)


def stored_page(store: Store, file: File) -> tuple[Page, str]:
    """As it is on the branch, with its etag."""
    objects = store.repo.objects
    entry = objects.entry(objects.tree_of(store.tip()), file.path)
    return (
        (Page.parse(objects.read(entry.id)), entry.id) if entry and entry.is_file else (Page(), "")
    )


def without_withdrawn(store: Store, page: Page) -> Page:
    gone = store.index.ids(Memory, id=[block.memory for block in page.entries], status=WITHDRAWN)
    return page.without(lambda block: block.memory in gone)


def read(store: Store, file: File) -> CuratedFile:
    limit = limit_of(store, file)
    page, etag = stored_page(store, file)
    page = without_withdrawn(store, page)
    blocks = {block.id_in(file.path): block for block in page.entries}
    events = store.index.events_of(blocks)
    own, pending = (
        {name: tuple(e for e in events.get(name, []) if e.file) for name in blocks},
        store.pending(),
    )
    entries = [
        Entry(n, file.path, b.text, "active", etag, own[n], pending.get(n, ""))
        for n, b in blocks.items()
    ]
    return CuratedFile(file.path, page.text, len(page.text), limit, etag, entries)


def hand_on(tx: Transaction, old: Memory, new: Memory) -> list[str]:
    """Give a promoted memory's place to its successor, if that fits. Returns any notice."""
    file = home_of(tx.store)
    page = Page.parse(tx.read(file.path) or b"")
    own = next((block for block in page.entries if block.memory == old.id), None)
    if not own or any(block.memory == new.id for block in page.entries):
        return []
    text = promoted(new.text, new.id)
    changed = page.replacing(own, text)
    if len(changed.text) > max(limit_of(tx.store, file), len(page.text)):
        return [f"{old.id} has left {file.path}, and {new.id} is too long to take its place."]
    event = tx.describe(new, "memory.promote", file=file.path, text=text, related=(old.id,))
    tx.put_file(file.path, changed.to_bytes(), [event])
    return []


def rewrite(tx: Transaction, file: File, change: Callable[[Page], Page]) -> None:
    """Change a file as part of another operation, under the same rules as any edit of it."""
    edit, summary = _Edit(tx, file, Citations(tx.store)), tx.summary
    if (page := change(edit.page)) != edit.page:
        edit.save(page, "")
        tx.summary = summary


def restore_page(
    tx: Transaction, file: File, old: bytes | None, new: bytes | None, reason: str
) -> None:
    """Undo the change from `old` to `new`, and keep the entries that have come and gone since."""
    edit, start = _Edit(tx, file, Citations(tx.store)), f"{file.heading}\n".encode()
    now = edit.page.to_bytes()
    undone = old or start if now == new else merge_pages(new or start, now, old or start)
    if (page := edit.in_force(Page.parse(undone))) != edit.page:
        edit.save(page, reason)


class _Edit:
    """One change to one file, inside a transaction."""

    def __init__(self, tx: Transaction, file: File, citations: Citations) -> None:
        self.tx, self.file, self._citations = tx, file, citations
        self._stored = tx.read(file.path)
        self.page = self.in_force(Page.parse(self._stored or f"{file.heading}\n".encode()))

    def in_force(self, page: Page) -> Page:
        """Without the memories that are withdrawn, as this transaction leaves them."""
        named = self.tx.store.index.ids(Memory, id=[block.memory for block in page.entries])
        found = filter(None, (self.tx.get(Memory, name) for name in named))
        gone = {memory.id for memory in found if memory.status in WITHDRAWN}
        return page.without(lambda block: block.memory in gone)

    def scrubbed(self, text: str) -> str:
        if not (said := values.prose(self.tx.scrubber.text(text)).strip()):
            raise InvalidError("An entry must not be empty.", "Nothing was written.")
        return said

    def find(self, name: str) -> Block:
        wanted, entries = " ".join(name.casefold().split()), self.page.entries
        texts = [" ".join(block.text.casefold().split()) for block in entries]
        found = (
            [b for b in entries if len(wanted) > 2 and b.id_in(self.file.path).startswith(wanted)]
            or [b for b, text in zip(entries, texts, strict=True) if wanted == text]
            or [b for b, text in zip(entries, texts, strict=True) if wanted and wanted in text]
        )
        if len(set(found)) == 1:
            return found[0]
        raise NotFoundError(
            f"{name!r} fits {'several entries' if found else 'no entry'} of {self.file.path}."
            + self._listed(found),
            f"Give an id from `gitmem curated list {self.file.path}`, or words that only one has.",
        )

    def save(self, page: Page, reason: str) -> list[str]:
        """Returns the ids of the entries that are new or reworded."""
        tx, path = self.tx, self.file.path
        before, after = ({b.id_in(path): b for b in each.entries} for each in (self.page, page))
        added = [
            name for name in after if name not in before or before[name].text != after[name].text
        ]
        removed = [name for name in before if name not in after]
        for memory in tx.store.index.select(
            Memory, id=[n for n in (*added, *removed) if n in before]
        ):
            if rules.is_protected(tx, memory):
                rules.refuse_agent(memory)
        for name in (name for name in added if after[name].memory):
            rules.check_in_force(tx.get(Memory, name) or tx.store.index.resolve(Memory, name))
        for name in (name for name in added if not tx.actor.is_user):
            rejections.refuse_if_rejected(tx, rejections.mark_of(after[name].text))
        limit = limit_of(tx.store, self.file)
        if len(page.text) > max(limit, len(self.page.text)):  # one that is too long may shrink
            raise self._overflow(len(page.text), limit, [after[n] for n in after if n not in added])
        replaced = tuple(removed) if len(added) == len(removed) == 1 else ()
        events = [self._event(n, after[n], tx.op, reason, replaced) for n in added]
        events += [
            self._event(n, before[n], "curated.remove", reason, tuple(added[: len(replaced)]))
            for n in removed
        ]
        if page.to_bytes() != self._stored:
            tx.summary = f"{path}: {events[0].text}" if events else path
            tx.put_file(path, page.to_bytes(), events)
        return added

    def _event(
        self, name: str, block: Block, op: str, reason: str, related: tuple[str, ...]
    ) -> Event:
        index = self.tx.store.index
        memory = index.find(Memory, name)
        version = memory.version if memory else len(index.events(name)) + 1
        fields = {"file": self.file.path, "text": block.text, "reason": reason, "related": related}
        return self.tx.event(name, op, version=version, **fields)

    def _overflow(self, size: int, limit: int, others: list[Block]) -> GitmemError:
        """Names enough entries to make room: those in doubt, then agents', then the longest."""
        store, path = self.tx.store, self.file.path
        memories = store.index.select(Memory, id=[block.memory for block in others])
        standings = {s.memory.id: s for s in assess(store, memories, self._citations)}
        events = store.index.events_of(block.id_in(path) for block in others)

        def judged(block: Block) -> tuple[int, str]:
            standing, own = standings.get(block.memory), events.get(block.id_in(path), [])
            if standing and standing.doubts:
                return 0, f"in doubt: {standing.doubts[0].message}"
            if standing and standing.memory.status != "confirmed":
                return 1, "stays searchable as a memory"
            return (2, f"added by {own[-1].actor}") if own and own[-1].actor != "user" else (3, "")

        advice, needed = "", size - limit
        for block in sorted(others, key=lambda block: (judged(block)[0], -len(block.raw))):
            if needed > 0:
                notes = ", ".join(
                    filter(None, (f"{len(block.raw):,} characters", judged(block)[1]))
                )
                advice += f"{self._listed([block])} ({notes})"
                needed -= len(block.raw)
        setting = f"limit.{path.removesuffix('.md').lower()}"
        drop = f"drop these with `gitmem curated remove {path} ID`" if needed <= 0 else ""
        ways = ", or ".join(
            filter(None, ("Shorten the text", f"raise `gitmem config {setting}`", drop))
        )
        return InvalidError(
            f"{path} would have {size:,} characters, {size - limit:,} over its limit of {limit:,}. "
            "Nothing was written.",
            f"{ways}{f':{advice}' if drop else '.'}",
        )

    def _listed(self, blocks: list[Block]) -> str:
        return "".join(
            f"\n  {block.id_in(self.file.path)}  {shorten(values.line(block.text), 60)}"
            for block in blocks
        )
