"""From what a user names to the tombstone that purges it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gitmem.errors import AmbiguousError, GitError, InvalidError, NotFoundError
from gitmem.git.dirs import POINT_PREFIX
from gitmem.git.program import line_joined
from gitmem.git.rewrite import Rewrite
from gitmem.memory.curated import stored_page
from gitmem.purge.eraser import Eraser
from gitmem.records import codec, curated
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.collaboration import Collaboration
from gitmem.records.goal import Goal
from gitmem.records.ids import ID_PATTERN, PASSAGE_PREFIX, new_id
from gitmem.records.kinds import KINDS
from gitmem.records.learned import Observation, Summary
from gitmem.records.memory import Memory
from gitmem.records.schema import Shape
from gitmem.records.session import Episode, Session
from gitmem.records.task import Task
from gitmem.records.tombstone import PREFIX as TOMBSTONE_PREFIX
from gitmem.records.tombstone import Tombstone
from gitmem.records.trace import Trace
from gitmem.records.vocabulary import is_part_of_the_format
from gitmem.redaction import purged_strings
from gitmem.sessions.sessions import Episodes
from gitmem.sessions.traces import Traces
from gitmem.store.histories import Side, sides_of
from gitmem.store.store import Store
from gitmem.text.stored_text import decode_stored

_SHORTEST_LINE = 16  # characters; a shorter line of a record turns up elsewhere by chance
_MOST_LINES = 20  # of a record, since every later write is searched for each
_SHORTEST_CUT = 8
_MOST_CHARACTERS = 100_000


@dataclass
class Target:
    """What one purge erases: its tombstone, and the strings that this has only marks of."""

    stone: Tombstone = field(default_factory=lambda: Tombstone(id=new_id(TOMBSTONE_PREFIX)))
    texts: list[str] = field(default_factory=list)  # the strings themselves, which are never stored
    lines: int = 0  # of a record's text, which are purged as strings
    notes: list[str] = field(default_factory=list)

    @property
    def secrets(self) -> list[bytes]:
        """Each string in every spelling that a file may have it in."""
        return [form for text in self.texts for form in purged_strings.spellings(text)]

    def marked(self) -> "Target":
        """Return the target with a salted mark of each string in its tombstone."""
        salt = os.urandom(8).hex()
        marks = (purged_strings.mark_of(secret, salt) for secret in self.secrets)
        return replace(self, stone=replace(self.stone, strings=tuple(dict.fromkeys(marks))))


def looks_like_id(name: str) -> bool:
    """Return whether the name could be the id of a record or entry, or the start of one."""
    prefixes = (curated.PREFIX, "r", PASSAGE_PREFIX, *(kind.prefix for kind in KINDS.values()))
    return bool(re.fullmatch(rf"(?:{'|'.join(prefixes)})-[0-9a-z]{{1,14}}", name.strip().lower()))


def of_text(store: Store, text: str) -> Target:
    """Return the target that purges this text.

    Each line is purged by itself, since files indent and wrap them in different ways.
    """
    rows = [row.strip() for row in text.splitlines() if row.strip()]
    long = [row for row in rows if len(row.encode(errors="replace")) >= purged_strings.SHORTEST]
    if not long or len(text) > _MOST_CHARACTERS:
        raise InvalidError(
            f"The string needs a line of {purged_strings.SHORTEST} characters or more, "
            f"and at most {_MOST_CHARACTERS:,} in all.",
            "Take in some of the text around it, or purge the record that holds it.",
        )
    if any(map(is_part_of_the_format, long)):
        raise InvalidError(
            "That string is a word of the store's own format, which every record needs.",
            "Take in some of the text around it, or purge the record that holds it.",
        )
    skipped = len(rows) - len(long)
    notes = [f"{skipped} of its lines, which are too short to look for."] if skipped else []
    return Target(texts=_with_copies(store, long), notes=notes).marked()


def of_record(
    store: Store, name: str, get: Callable[[str], Record], episodes: Episodes, traces: Traces
) -> Target:
    """Return the target that purges this record, with the records that quote it.

    `get` also finds the sessions and episodes that only this clone's ledger has.
    """
    record_id, record = _resolve(store, name.strip(), get)
    index = store.index
    tombstone = Target().stone
    group: list[Record] = [record] if record else []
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
    snapshot_ids = {each.snapshot for each in group if isinstance(each, Checkpoint | Handoff)} - {
        ""
    }
    group += index.select(Handoff, task=record_id)  # they quote it; their checkpoints keep the work
    group += [*index.select(Goal, task=record_id), *index.select(Collaboration, task=record_id)]
    group += _learned_from(store, group)
    said = [] if rules else [*_texts_of(store, record_id)]
    others = [each for each in (*index.select(Memory), *index.select(Task)) if each.id != record_id]
    # Another memory that says the same must still be able to be imported.
    wordings = {*map(tombstone.hash_of, said)} - {tombstone.hash_of(each.body) for each in others}
    tombstone = replace(
        tombstone,
        records=tuple(dict.fromkeys((record_id, *(each.id for each in group)))),
        wordings=tuple(sorted(wordings)) if record_id.startswith(f"{Memory.prefix}-") else (),
        snapshots=tuple(snapshot_ids),
        traces=tuple(rules),
    )
    return _with_lines(store, Target(tombstone), said, others)


def _learned_from(store: Store, group: list[Record]) -> list[Record]:
    """Return the observations and summaries that quote these records.

    A memory's observations have its text, and a summary quotes its session's episodes.
    """
    index = store.index
    ids = [each.id for each in group]
    sessions = [each.session if isinstance(each, Episode) else each.id for each in group]
    observations = (*index.select(Observation, memory=ids), *index.select(Observation, episode=ids))
    return [*observations, *index.select(Summary, session=sessions)]


def _with_lines(store: Store, target: Target, said: list[str], records: list[Record]) -> Target:
    """Return the target with the record's longest lines as strings to purge.

    Its text is also in the traces and episodes that quote it. A line that another record, or the
    code, has in its own right is left.
    """
    others = {record.id: "\n".join(_prose_of(record)) for record in records}
    for file in curated.FILES.values():
        entries = stored_page(store, file)[0].entries
        others |= {block.id_in(file.path): block.text for block in entries}
    others.pop(target.stone.records[0], None)
    rows = {row.strip() for text in said for row in text.split("\n")}
    distinctive = [
        row for row in rows if len(row) >= _SHORTEST_LINE and not is_part_of_the_format(row)
    ]
    notes, texts = [], []
    for row in sorted(distinctive, key=lambda row: (-len(row), row))[:_MOST_LINES]:
        if holder := _holder_of(row, others, store):
            notes.append(f"A line of its text that {holder} has too; `--text` purges it there.")
        else:
            texts.append(row)
    if len(distinctive) > _MOST_LINES:
        notes.append(f"Copies elsewhere of any but the {_MOST_LINES} longest lines of its text.")
    found = replace(target, lines=len(texts), notes=[*dict.fromkeys(notes)])
    return replace(found, texts=_with_copies(store, texts)).marked()


def code_files_with(store: Store, texts: Sequence[str], *where: str) -> list[str]:
    """Return the code's files that hold any of these strings. `where` is for `git grep`.

    The strings go by stdin, where `ps` cannot see them.
    """
    if not texts or store.is_personal:
        return []
    patterns = b"".join(text.encode(errors="replace") + b"\n" for text in texts)
    found = store.repo.git.attempt("grep", "-l", "-z", "-F", "-f", "-", *where, stdin=patterns)
    return os.fsdecode(found.stdout).split("\0")[:-1]


def _holder_of(row: str, others: dict[str, str], store: Store) -> str:
    """Return another record, entry or file that has this line in its own right, if any."""
    for name, text in others.items():
        if row in text:
            return name
    paths = code_files_with(store, [row], "--untracked") or code_files_with(store, [row], "HEAD")
    return paths[0] if paths else ""


def _prose_of(shape: Shape) -> Iterator[str]:
    """Yield the titles and texts of a record, and of the shapes within it."""
    for name, declared in shape.specs().items():
        if declared.search not in ("title", "text") or name == "cite":
            continue
        value = getattr(shape, name)
        members = value if isinstance(value, tuple) else (value,)
        for member in members:
            if isinstance(member, Shape):
                yield from _prose_of(member)
            elif member:
                yield member


def _resolve(store: Store, name: str, get: Callable[[str], Record]) -> tuple[str, Record | None]:
    """Return the id that the name stands for, with its record if that can be read.

    It may be an entry of a curated file, unreadable, or there in history only.
    """
    if name.startswith("r-"):
        raise InvalidError(
            "A single trace cannot be purged.", "Purge its episode, or a string in it."
        )
    if name.startswith(f"{POINT_PREFIX}-"):
        raise InvalidError(
            "A single rewind point cannot be purged.", "Purge a string in it, or its session."
        )
    if name.startswith(f"{PASSAGE_PREFIX}-"):
        raise InvalidError(
            "A single passage cannot be purged.",
            f"Purge a string in it, or its episode. `gitmem show {name}` names its session.",
        )
    try:
        record = get(name)
    except AmbiguousError:
        raise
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
    """Yield the record's prose in every version, and each wording in its provenance."""
    yield from (event.text for event in store.index.events(record_id) if event.text)
    yield from (text for name, text in _entries(store) if name == record_id)
    for kind in KINDS.values():
        if not record_id.startswith(f"{kind.prefix}-"):
            continue
        path = store.index.path_of(kind, record_id)
        for data in _versions(store, path):
            try:
                record = codec.decode_record(kind, path, data)
            except InvalidError:
                yield decode_stored(data).rpartition("\n---")[2].strip()
                continue
            if isinstance(record, Memory | Task):
                yield from _prose_of(record)
            elif record.body:  # a checkpoint's title and files are the code's
                yield record.body


def _entries(store: Store) -> Iterator[tuple[str, str]]:
    """Yield the id and text of each entry that a curated file has ever had."""
    for path in curated.FILES:
        for data in _versions(store, path):
            yield from (
                (block.id_in(path), block.text) for block in curated.Page.parse(data).entries
            )


def _versions(store: Store, path: str) -> Iterator[bytes]:
    """Yield every version that the file has had, on either side of the store."""
    for side, tips in _histories(store):
        commits = side.git.text("rev-list", "--full-history", *tips, "--", path).split()
        names = line_joined([f"{commit}:{path}" for commit in commits])
        rows = side.git.text("cat-file", "--batch-check", stdin=names).splitlines()
        for row in dict.fromkeys(rows):
            with suppress(GitError):
                if row.split()[1] == "blob":
                    yield side.objects.read(row.split()[0])


def _histories(store: Store) -> Iterator[tuple[Side, list[str]]]:
    """Yield each side of the store, with the commits of its branch and of that one's copies."""
    for side in sides_of(store):
        yield side, [side.tip] if side.private else [*Eraser(store).copies().values()]


def _with_copies(store: Store, texts: list[str]) -> list[str]:
    """Return the texts, with the forms in which gitmem may have copied them.

    Those have their white space evened out, or are cut short with an ellipsis.
    """
    if not texts:
        return []
    printable = ["".join(c if c.isprintable() else " " for c in text) for text in texts]
    evened = (form for text in printable for form in (text, " ".join(text.split())))
    texts = [*texts, *(form for form in evened if len(form.encode()) >= purged_strings.SHORTEST)]
    finder = _TruncatedCopies(texts)
    for side, tips in _histories(store):
        Rewrite(side.git, side.objects, tips, [], finder)
    return [*dict.fromkeys((*texts, *sorted(finder.found)))]


class _TruncatedCopies:
    """A filter for `Rewrite` that changes nothing, and notes where a text was cut short."""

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
        if "…".encode() not in text:
            return text
        for before in decode_stored(text).split("…")[:-1]:
            for whole in self._texts:
                starts = (m.start() for m in re.finditer(re.escape(whole[:_SHORTEST_CUT]), before))
                cut = next((before[at:] for at in starts if whole.startswith(before[at:])), whole)
                if cut != whole:
                    self.found.add(f"{cut}…")
        return text
