"""From what a user names to the tombstone that purges it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace

from gitmem.capture.sessions import Episodes
from gitmem.capture.traces import Traces
from gitmem.errors import GitError, InvalidError, NotFoundError
from gitmem.git.program import line_joined
from gitmem.git.rewrite import Rewrite
from gitmem.records import codec, curated, purged, tombstone
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.encoding import decode
from gitmem.records.event import Event
from gitmem.records.ids import ID_PATTERN, new_id
from gitmem.records.kinds import KINDS
from gitmem.records.manifest import Manifest
from gitmem.records.memory import BELIEVED, TYPES, WITHDRAWN, Memory
from gitmem.records.session import Episode, Session
from gitmem.records.task import FINISHED, UNFINISHED, Task
from gitmem.records.tombstone import Tombstone
from gitmem.records.trace import Trace
from gitmem.store.store import Store

_TELLING = 16  # characters; a shorter line of a record turns up elsewhere by chance
_MOST_LINES = 20  # of a record, since every later write is searched for each
_SHORTEST_CUT = 8
_MOST_CHARACTERS = 100_000


@dataclass
class Target:
    stone: Tombstone = field(default_factory=lambda: Tombstone(id=new_id(tombstone.PREFIX)))
    texts: list[str] = field(default_factory=list)  # the strings themselves, which are never stored
    notes: list[str] = field(default_factory=list)

    @property
    def secrets(self) -> list[bytes]:
        return [form for text in self.texts for form in purged.spellings(text)]

    def marked(self) -> "Target":
        salt = os.urandom(8).hex()
        marks = (purged.mark_of(secret, salt) for secret in self.secrets)
        return replace(self, stone=replace(self.stone, strings=tuple(dict.fromkeys(marks))))


def looks_like_id(name: str) -> bool:
    prefixes = (curated.PREFIX, "r", *(kind.prefix for kind in KINDS.values()))
    return bool(re.fullmatch(rf"(?:{'|'.join(prefixes)})-[0-9a-z]{{1,14}}", name.strip().lower()))


def of_text(store: Store, text: str) -> Target:
    """Each line goes by itself, since files indent and wrap them in different ways."""
    rows = [row.strip() for row in text.splitlines() if row.strip()]
    long = [row for row in rows if len(row.encode(errors="replace")) >= purged.SHORTEST]
    if not long or len(text) > _MOST_CHARACTERS:
        raise InvalidError(
            f"The string needs a line of {purged.SHORTEST} characters or more, "
            f"and at most {_MOST_CHARACTERS:,} in all.",
            "Take in some of the text around it, or purge the record that holds it.",
        )
    if any(map(_is_part_of_the_format, long)):
        raise InvalidError(
            "That string is a word of the store's own format, which every record needs.",
            "Take in some of the text around it, or purge the record that holds it.",
        )
    skipped = len(rows) - len(long)
    notes = [f"{skipped} of its lines, which are too short to look for."] if skipped else []
    return Target(texts=_with_cut_copies(store, long), notes=notes).marked()


def of_record(
    store: Store, name: str, get: Callable[[str], Record], episodes: Episodes, traces: Traces
) -> Target:
    """`get` also finds the sessions and episodes that only this clone's ledger has."""
    record_id, record = _named(store, name.strip(), get)
    target, index = Target(), store.index
    group: list[Record] = [*filter(None, [record])]
    rules = []
    if isinstance(record, Session):
        group += episodes.list(session=record.id)
        rules = [record.id]
    elif isinstance(record, Episode) and record.session:
        span = (record.session, record.created, record.last_active)
        alike = (row.likeness for row in traces.list(episode=record.id) if isinstance(row, Trace))
        rules = [" ".join((*span, *dict.fromkeys(alike)))]
    elif isinstance(record, Handoff):  # the two hold one snapshot
        group += index.select(Checkpoint, id=record.checkpoint or [])
    elif isinstance(record, Checkpoint):
        group += index.select(Handoff, checkpoint=record.id)
    said = [] if rules else [*_texts_of(store, record_id)]
    is_memory = record_id.startswith(f"{Memory.prefix}-")
    target.stone = replace(
        target.stone,
        records=tuple(dict.fromkeys((record_id, *(each.id for each in group)))),
        wordings=tuple(dict.fromkeys(map(target.stone.hash_of, said))) if is_memory else (),
        snapshots=tuple(
            {each.snapshot for each in group if isinstance(each, Checkpoint | Handoff)} - {""}
        ),
        traces=tuple(rules),
    )
    rows = {
        row.strip() for text in said for row in text.split("\n") if len(row.strip()) >= _TELLING
    }
    others = [each for each in (*index.select(Memory), *index.select(Task)) if each.id != record_id]
    for row in sorted(rows, key=lambda row: (-len(row), row)):
        holder = next((each.id for each in others if row in each.body or row in each.title), "")
        if holder := holder or next(iter(in_code(store, [row], "HEAD")), ""):
            target.notes.append(
                f"A line of its text that {holder} has too; `--text` purges it there."
            )
        elif len(target.texts) < _MOST_LINES and not _is_part_of_the_format(row):
            target.texts.append(row)
    if len(rows) > _MOST_LINES:
        target.notes.append(
            f"Copies elsewhere of any but the {_MOST_LINES} longest lines of its text."
        )
    # Another memory that says the same must still be able to be confirmed and imported.
    kept = {target.stone.hash_of(each.body) for each in others if is_memory}
    target.stone = replace(
        target.stone, wordings=tuple(w for w in target.stone.wordings if w not in kept)
    )
    return replace(
        target, texts=_with_cut_copies(store, target.texts), notes=[*dict.fromkeys(target.notes)]
    ).marked()


def in_code(store: Store, texts: Sequence[str], *where: str) -> list[str]:
    """The code's files that hold one. The strings go by stdin, where `ps` cannot see them."""
    patterns = b"".join(text.encode(errors="replace") + b"\n" for text in texts)
    found = store.repo.git.attempt("grep", "-l", "-z", "-F", "-f", "-", *where, stdin=patterns)
    return os.fsdecode(found.stdout).split("\0")[:-1] if texts and not store.is_personal else []


def _is_part_of_the_format(text: str) -> bool:
    shapes = (*KINDS.values(), Event, Manifest, Tombstone)
    words = [f"{each.name}: {each.default}" for shape in shapes for each in fields(shape)]
    words += [f"{kind.kind} {kind.folder}/" for kind in KINDS.values()]
    words += [
        *BELIEVED,
        *WITHDRAWN,
        *TYPES,
        *FINISHED,
        *UNFINISHED,
        *curated.FILES,
        purged.REPLACEMENT,
    ]
    return any(
        text in word for word in (*words, "provenance/", "tombstones/", "gitmem.yaml", "Gitmem-")
    )


def _named(store: Store, name: str, get: Callable[[str], Record]) -> tuple[str, Record | None]:
    """It may be an entry of a curated file, unreadable, or there in history only."""
    if name.startswith("r-"):
        raise InvalidError(
            "A single trace cannot be purged.", "Purge its episode, or a string in it."
        )
    try:
        record = get(name)
    except (NotFoundError, InvalidError):
        start = name.lower()
        known = {event.record for event in store.index.events_by_prefix(start)}
        known |= {problem.id for problem in store.index.problems() if problem.id.startswith(start)}
        known |= {found for found, _ in _entries(store) if found.startswith(start)}
        if not known and ID_PATTERN.fullmatch(start) and any(_texts_of(store, start)):
            known = {start}
        if len(known) != 1:
            raise
        return known.pop(), None
    return record.id, record


def _texts_of(store: Store, record_id: str) -> Iterator[str]:
    """Its title and its body in every version, and each wording in its provenance."""
    yield from (event.text for event in store.index.events(record_id) if event.text)
    yield from (text for name, text in _entries(store) if name == record_id)
    for kind in (kind for kind in KINDS.values() if record_id.startswith(f"{kind.prefix}-")):
        for data in _versions(store, kind.path_of(record_id)):
            try:
                record = codec.decode_record(kind, kind.path_of(record_id), data)
            except InvalidError:
                yield decode(data).rpartition("\n---")[2].strip()
            else:  # a checkpoint's title is a commit's subject, or only a count of files
                yield from filter(None, (record.body, record.title * (kind in (Memory, Task))))


def _entries(store: Store) -> Iterator[tuple[str, str]]:
    for path in curated.FILES:
        for data in _versions(store, path):
            yield from (
                (block.id_in(path), block.text) for block in curated.Page.parse(data).entries
            )


def _versions(store: Store, path: str) -> Iterator[bytes]:
    git = store.repo.git
    commits = git.text("rev-list", "--full-history", store.tip(), "--", path).split()
    names = line_joined([f"{commit}:{path}" for commit in commits])
    for row in dict.fromkeys(git.text("cat-file", "--batch-check", stdin=names).splitlines()):
        with suppress(GitError):
            if row.split()[1] == "blob":
                yield store.repo.objects.read(row[:40])


def _with_cut_copies(store: Store, texts: list[str]) -> list[str]:
    """Titles and digests cut long text short with an ellipsis, which can leave most of a secret."""
    finder = _CutCopies(texts)
    if texts:
        Rewrite(store.repo.git, store.repo.objects, [store.tip()], [], finder)
    return [*dict.fromkeys((*texts, *sorted(finder.found)))]


class _CutCopies:
    """A filter that changes nothing, and notes them."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self.found: set[str] = set()

    def file(self, path: str, data: bytes) -> bytes:
        return self.text(data)

    def path(self, path: str) -> str:
        return path

    def message(self, message: bytes, *, touched: bool) -> bytes:
        return self.text(message)

    def text(self, text: bytes) -> bytes:
        for before in decode(text).split("…")[:-1] if "…".encode() in text else ():
            for whole in self._texts:
                starts = (m.start() for m in re.finditer(re.escape(whole[:_SHORTEST_CUT]), before))
                cut = next((before[at:] for at in starts if whole.startswith(before[at:])), whole)
                self.found.update([f"{cut}…"] if cut != whole else [])
        return text
