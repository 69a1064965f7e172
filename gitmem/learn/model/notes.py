"""Notes that the working agent writes: asking for them, and filing them as private memories."""

from collections.abc import Sequence

from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen
from gitmem.learn.model.note_moments import MOMENTS
from gitmem.learn.options import Options
from gitmem.memory.citations import Citations
from gitmem.memory.origin import Origin, find_origin
from gitmem.memory.remembering import Remembered, Statement
from gitmem.records.ids import new_id
from gitmem.records.learned import MODEL_TAG
from gitmem.records.memory import Memory
from gitmem.redaction.redactor import Redactor
from gitmem.resources import read_resource
from gitmem.store import rejections
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.text.prompt_injection import orders_in

MOST_NOTES = 3
# The types of memory that a note can have, and what each is for.
KINDS = {
    "bugfix": "a symptom, with its error quoted, and its cause",
    "decision": "what was chosen, why, and what was rejected",
    "convention": "a lasting preference that the user stated",
    "fact": "something about the environment, such as a tool, a version or a service",
}
_MOST_LENGTH = 600
_CONFIDENCE = 0.5  # as for an insight


@frozen
class Note:
    """One lesson in an agent's own words, with the code that it is about."""

    type: str
    text: str
    cite: Sequence[str]


@frozen
class FiledNote:
    """What came of one note."""

    outcome: str  # added, reinforced or known, as for `remember`; or refused
    id: str = ""
    error: str = ""  # why it was refused, and what to do
    may_contradict: tuple[str, ...] = ()


def request_for_notes(moment: str, options: Options) -> str:
    """Return the request that is added to an agent's context. It holds no stored text."""
    kinds = "\n".join(f"- {kind}: {KINDS[kind]}" for kind in _kinds_wanted(options))
    return read_resource("templates/prompts/notes.md", MOMENT=MOMENTS[moment], KINDS=kinds)


def file_notes(store: Store, notes: Sequence[Note]) -> list[FiledNote]:
    """Store each note privately, and say what came of each.

    One that is refused leaves the others filed, since an agent may not try a second time.
    """
    if len(notes) > MOST_NOTES:
        raise InvalidError(
            f"There are {len(notes)} notes, and at most {MOST_NOTES} are taken.",
            "Nothing was written. Send those that would save a later agent the most time.",
        )
    store.require_readable()
    origin, kinds = find_origin(store, ()), _kinds_wanted(Options.read(store.repo.config()))
    filed = []
    for note in notes:
        try:
            _check(note, kinds)
            result = _store(store, note, origin)
        except GitmemError as error:
            filed.append(FiledNote("refused", error=str(error)))
        else:
            opposed = tuple(each.id for each in result.likely_contradictions)
            filed.append(FiledNote(result.outcome, result.memory.id, may_contradict=opposed))
    return filed


def _kinds_wanted(options: Options) -> list[str]:
    return [kind for kind in KINDS if options.with_rules or kind != "convention"]


def _check(note: Note, kinds: Sequence[str]) -> None:
    """Raise unless the note is one to keep."""
    if note.type not in kinds:
        raise InvalidError(f"This clone keeps no note of the type {note.type!r}.", "Leave it out.")
    if not note.text.strip() or len(note.text) > _MOST_LENGTH or "\0" in note.text:
        raise InvalidError(
            f"A note is plain text of 1 to {_MOST_LENGTH} characters.",
            "Say it in one to three sentences.",
        )
    if not note.cite:
        raise InvalidError(
            "It cites no code.", "Cite the file that it most applies to, as PATH or PATH::symbol."
        )
    rows = note.text.splitlines()
    for row, following in zip(rows, [*rows[1:], ""], strict=True):
        for order in orders_in(row, following):
            raise InvalidError(f"It {order}.", "Leave it out.")


def _store(store: Store, note: Note, origin: Origin) -> Remembered:
    """Add the note as a private memory, or reinforce the memory that it restates."""
    citations = Citations(store)
    anchors = citations.anchor(note.cite)
    draft = Memory(
        id=new_id(Memory.prefix),
        text=note.text,
        type=note.type,
        tags=(MODEL_TAG,),
        cite=tuple(anchor.id for anchor in anchors),
        task=origin.task,
        confidence=_CONFIDENCE,
    )
    provenance = {"task": origin.task, "episode": origin.episode, "evidence": origin.evidence}

    def change(tx: Transaction) -> Remembered:
        tx.private = True
        rejections.refuse_if_rejected(tx, rejections.mark_of(Redactor().text(note.text)))
        statement = Statement(tx, draft, anchors, provenance, citations, shown=origin.shown)
        return statement.store(merge=True)

    return transact(store, "memory.note", change)
