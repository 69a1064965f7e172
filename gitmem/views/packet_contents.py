"""What a packet answered and what it gave, in words. The log has only the ids."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.history.changes import changes_between
from gitmem.local.ledger import Ledger, read_lines
from gitmem.memory.curated import Curated
from gitmem.past_work.index import AMONG
from gitmem.past_work.opening import past_work
from gitmem.past_work.passages import read_passages
from gitmem.recall.context.log import LoggedPacket, PacketLog
from gitmem.recall.context.past_sections import mark_of
from gitmem.records import curated
from gitmem.records.base import Record
from gitmem.records.ids import PASSAGE_PREFIX
from gitmem.records.trace import Trace
from gitmem.review.catalog import Catalog
from gitmem.sessions.traces import Traces
from gitmem.text.stems import stems
from gitmem.views.conversation import as_typed
from gitmem.views.page import SIZE, Page, offset_of, page_of
from gitmem.workspace.workspace import Workspace


@frozen
class Named:
    """Something that a packet gave or considered."""

    kind: str  # a record's, entry or passage
    text: str
    link: str = ""  # the id of the page that shows it
    labels: Sequence[str] = ()
    is_unreviewed: bool = False


class PacketContents:
    """Looks up the words behind the ids in the log of packets."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace.catch_up_for_author()

    def page(self, number: int = 1, words: str = "") -> Page[LoggedPacket]:
        """Return a page of this clone's packets, newest first, or of those for certain words."""
        log = PacketLog(self._store.folder)
        if not words:
            return Page(*log.page(offset_of(number, SIZE), SIZE), number)
        packets = [each for each in log.find() if each.trace]
        wanted = {*stems(words)}

        def has_words(trace: Trace) -> bool:
            text = trace.text or " ".join([trace.command, *trace.paths])
            return words.lower() in text.lower() or (bool(wanted) and wanted <= {*stems(text)})

        fitting = {name for name, trace in self.occasions(packets).items() if has_words(trace)}
        return page_of([each for each in packets if each.trace in fitting], number)

    def occasions(self, packets: Sequence[LoggedPacket]) -> dict[str, Trace]:
        """Return, by id, the prompts and calls that these packets answered."""
        names = {each.trace for each in packets if each.trace}
        found = Traces(self._workspace.store, self._workspace.trace_index).named(names)
        ledger = Ledger(self._store.folder)
        missing = names - found.keys()
        expired = (each for each in packets if "prompt" in each.trigger and each.trace in missing)
        for session in {each.session for each in expired}:
            pieces = (line.trace for line in read_lines(ledger.prose_path(session)) if line.trace)
            found |= {t.id: t for t in pieces if t.id in names and t.kind == "prompt"}
        return {name: trace._replace(text=as_typed(trace.text)) for name, trace in found.items()}

    def named(self, ids: Collection[str]) -> dict[str, Named]:
        """Return, by id, those of these records, curated entries and passages that still exist."""
        found: dict[str, Named] = {}
        for store in self._workspace.personal.in_scope(None)[::-1]:
            for record in store.index.select(Record, id=[*ids]):
                labels = ["private"] if record.private or store.is_personal else []
                found[record.id] = Named(record.kind, record.headline, record.id, labels)
        if passages := [name for name in ids if name.startswith(f"{PASSAGE_PREFIX}-")]:
            found |= self._passages(passages)
        if any(name.startswith(f"{curated.PREFIX}-") for name in ids):
            found = dict(self._entries()) | found
        if set(ids) - found.keys() - set(passages):
            found = dict(self._proposed()) | found
        return {name: found[name] for name in ids if name in found}

    def files(self, packet: LoggedPacket) -> list[str]:
        """Return the files that the packet named, without any that the project no longer knows."""
        if not packet.file_marks:
            return []
        with past_work(self._workspace.store) as index:
            rows = index.query("SELECT path FROM files UNION SELECT path FROM activity")
        paths = {mark_of(path): path for path in chain.from_iterable(rows)}
        return [paths[mark] for mark in packet.file_marks if mark in paths]

    def _passages(self, ids: list[str]) -> dict[str, Named]:
        store = self._workspace.store
        with past_work(store) as index:
            rows = index.query(f"SELECT row FROM passages WHERE id {AMONG}", (json.dumps(ids),))
            passages = read_passages(index, store, [row for (row,) in rows]).values()
        return {each.id: Named(each.kind, each.text, each.id, each.labels) for each in passages}

    def _entries(self) -> Iterator[tuple[str, Named]]:
        for file in Curated(self._store, self._workspace.personal).list():
            for entry in file.entries:
                yield entry.id, Named("entry", entry.text, labels=[file.path])

    def _proposed(self) -> Iterator[tuple[str, Named]]:
        """Yield what waits for a review, which only its author's agent can have been given."""
        store = self._workspace.store
        for proposal, tip in Catalog(store).tips().items():
            for base in history.merge_bases(store.repo.git, tip, [store.tip()])[:1]:
                for change in changes_between(store, base, tip):
                    labels = [change.path] if change.kind == "entry" else []
                    named = Named(change.kind, change.title, proposal, labels, is_unreviewed=True)
                    yield change.id, named
