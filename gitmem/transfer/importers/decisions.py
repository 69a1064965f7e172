"""Recognising and reading decision records, as Nygard, adr-tools, MADR and others write them."""

import re
from dataclasses import replace
from pathlib import Path

from gitmem.frozen import frozen
from gitmem.transfer.importers import decision_sections
from gitmem.transfer.importers.batch import Batch
from gitmem.transfer.importers.decision_links import NUMBER, Claim, claims_in
from gitmem.transfer.importers.decision_logs import split_log
from gitmem.transfer.importers.decision_sections import HEAD, STATUS, Part, Section
from gitmem.transfer.importers.decision_status import (
    PROPOSED,
    UNKNOWN,
    Status,
    is_bare_status,
    read_date,
    read_status,
    statements_in,
)
from gitmem.transfer.importers.facts import without_comments
from gitmem.transfer.importers.notes import Note
from gitmem.transfer.importers.rewording import decision_id

_FOLDER = re.compile(r"(?i)adrs?|decisions?|(?:architecture[-_ ])?decision[-_ ]?(?:records|log)")
_FILE = re.compile(r"(?i)adr[-_]|adr ?[0-9]|[a-z]+-adr-(?:[a-z]+-)?[0-9]")
_TEMPLATE = re.compile(
    r"(?i)[\d_.-]*(?:(?:[a-z]+-)?m?adr|decision)?[\d_.-]*template(?:-(?:bare|minimal))*"
)
_NUMBER_IN_TITLE = re.compile(r"(?i)^(?:(?:adr|dec|d)[-_ ]?[0-9]+[.:]?|[0-9]+[.:])[ —–-]+")
_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=]+")
_DATE = re.compile(r"(?i)\W*date: *(.*)")


@frozen
class Decision:
    """A decision record, as its file states it."""

    note: Note
    external_id: str
    number: str  # by which others name it
    title: str
    status: Status
    created: str
    parts: list[Part]
    claims: list[Claim]
    is_in_log: bool = False  # a file that it shares with others

    @property
    def key(self) -> str:
        return f"{self.note.key}#{self.number}" if self.is_in_log else self.note.key

    @property
    def id(self) -> str:
        return decision_id(self.key)

    @property
    def name(self) -> str:
        """Return what a report calls it."""
        return f"{self.note.path.name}#{self.number}" if self.is_in_log else self.note.path.name

    @property
    def label(self) -> str:
        """Return the title, with the status unless that is a settled one."""
        if self.status.state == UNKNOWN:
            return f"{self.title} (status unclear)"
        return f"{self.title} (proposed)" if self.status.state == PROPOSED else self.title

    @property
    def is_template(self) -> bool:
        is_unfilled = self.status.is_choice and self.number in ("", "0")
        return is_unfilled or bool(_TEMPLATE.fullmatch(self.note.path.stem))


def is_filed(path: Path) -> bool:
    """Return whether a file's name or its folder's is one that decision records have."""
    is_in_subfolder = _FOLDER.fullmatch(path.parent.parent.name) and NUMBER.match(path.name)
    return bool(_FOLDER.fullmatch(path.parent.name) or is_in_subfolder or _FILE.match(path.name))


def decisions_in(note: Note, batch: Batch) -> tuple[list[Decision], Note | None]:
    """Return the decision records in a file, and what is left of it, which may be all or none."""
    entries, rest = split_log(note)
    found = []
    for number, entry in entries.items():
        if decision := read_decision(entry, batch, note.key):
            decision = replace(decision, number=number, is_in_log=True)
            found.append(replace(decision, external_id=f"{note.key}#{decision.id[2:]}"))
    if found:
        return found, rest
    decision = read_decision(note, batch)
    return ([decision], None) if decision else ([], note)


def read_decision(note: Note, batch: Batch, external_id: str = "") -> Decision | None:
    """Read the note as a decision record, or return None unless it looks like one.

    With an `external_id`, it is known to be one.
    """
    filed = is_filed(note.path)
    if not (external_id or filed or re.search(r"(?i)decision", note.body)):
        return None
    text, pictures = _PICTURE.subn("data:image", without_comments(note.body))
    heading, sections = decision_sections.title_and_sections(text)
    status = read_status(_statuses_in_header(note), sections)
    has_decision = any(
        re.fullmatch(r"(?i)[\d. ]*(?:decisions?(?: outcome| drivers)?|considered options)", s.name)
        for s in sections
    )
    is_named = re.search(r"[0-9]", note.path.name[:20]) or _TEMPLATE.fullmatch(note.path.stem)
    signs = (filed, bool(status.state), has_decision)
    if not (external_id or sum(signs) > 1 or (filed and is_named and text.strip())):
        return None
    if pictures:
        batch.notes["pictures within decision records were left out"] += pictures
    title = _NUMBER_IN_TITLE.sub("", note.word("title") or heading) or note.path.stem
    number = NUMBER.match(note.path.name)
    dates = (_DATE.fullmatch(row) for row in statements_in(sections[0].blocks))
    date = next((read_date(found[1]) for found in dates if found), "")
    return Decision(
        note,
        external_id or note.key,
        number[1] if number else "",
        title,
        status,
        note.time(batch, "date", "created") or date,
        decision_sections.parts_of([*filter(None, map(_without_bare_fields, sections))]),
        [*claims_in(note, sections)],
    )


def _statuses_in_header(note: Note) -> list[str]:
    """Return the header's status, and that of a folder such as `adr/rejected/`."""
    folder = note.path.parent.name
    said = [note.word("status")] if note.word("status") else note.words("status")
    return [*said, folder] if is_bare_status(folder) else said


def _without_bare_fields(section: Section) -> Section | None:
    """Return the section without a plain status or date, which the memory has as fields."""
    if section.role not in (HEAD, STATUS):
        return section
    kept = [
        block
        for block in section.blocks
        if not is_bare_status(block.text) and not re.fullmatch(r"Date: \d{4}-\d\d-\d\d", block.text)
    ]
    return replace(section, blocks=kept) if kept or not section.blocks else None
