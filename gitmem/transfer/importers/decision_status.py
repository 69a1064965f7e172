"""What a decision record says of its own status, wherever it says it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from gitmem.frozen import frozen
from gitmem.text.markdown import Block
from gitmem.transfer.importers.decision_sections import HEAD, STATUS, STATUS_LABEL, Section
from gitmem.transfer.importers.notes import timestamp

PROPOSED, ACCEPTED, REJECTED, DEPRECATED, SUPERSEDED = (
    *("proposed", "accepted", "rejected", "deprecated", "superseded"),
)
UNKNOWN = "unknown-status"
# In the order of a record's life, which decides between statuses that have no dates.
_STATES = {
    PROPOSED: r"propos(?:ed|al|é|ée|t[oa])|propuest[oa]|draft|pending|(?:in |under )?review|wip|rfc"
    r"|(?:in|under) discussion|on hold|deferred|postponed|open|not yet \w+|提案中?|제안됨?",
    ACCEPTED: r"accept(?:ed|ée?)|approved|adopted|decided|agreed|implemented|active|final|done"
    r"|amended|aceptad[oa]|aceit[oa]|akzeptiert|angenommen|принято?|已接受|已采纳|承認|採用|승인됨?|채택",
    REJECTED: r"rejected|declined|abandoned|cancell?ed|not (?:accepted|adopted)|rejetée?"
    r"|rechazad[oa]|rejeitad[oa]|abgelehnt|已拒绝|却下|기각",
    DEPRECATED: r"deprecated|obsolete|withdrawn|retired|reverted|reversed|revoked|obsolet[oa]"
    r"|veraltet|已废弃|廃止|폐기됨?",
    SUPERSEDED: r"super[sc]ee?ded|replaced|reemplazad[oa]|substituíd[oa]"
    r"|remplacée?|ersetzt|已取代|대체됨",
}
_MOST_READ = 1500  # characters of one statement, which bounds the time that odd text can take
_ORDER = [*_STATES]
_MONTH = r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]{0,3}|\w+(?:ber|ary))\b\.?"
_DATE = rf"\d{{4}}[-/.]\d\d?(?:[-/.]\d\d?)?|(?:\d\d? )?{_MONTH} (?:\d\d?,? )?\d{{4}}"
_DATE_FORMS = ("%d %b %Y", "%b %d %Y", "%b %Y")
_CLAUSE_END = re.compile(r"[.;,:|)\]]\s|\s[—–-]\s|\s(?:and|but)\s")
_OPENING = (
    r"[\W\d_]*+(?i:(?:(?:this (?:adr|decision|record)|is|was|has been|now|then|later"
    r"|\w+ly) )*)"
)
_STATED = {state: re.compile(rf"{_OPENING}(?i:{words})\b") for state, words in _STATES.items()}
# What follows a status, as against a word that begins a sentence on something else.
_AFTER_STATUS = re.compile(
    r"\W*$|\s*[(\[]|\s*(?:(?:on|in|at) )?\d| (?:by|as of|since|in favou?r)\b"
)
_IN_PART = re.compile(
    r"(?i)\b(?:partial\w*|partly|mostly|largely|in part|parts? of|portions?|sections?|only)\b|§"
)
_FOR_A_PART = re.compile(r"(?i)\bfor (?!.*\b(?:reasons?|details|rationale|good|more)\b)")
_EMPTY_FIELD = re.compile(r"(?i)\w+[ -]by\W*(?:$|(?:n/?a|none|nothing|tbd|not|no|null)\b)")
_STRUCK = re.compile(r"~~+([^~]*)~~+|<(?:del|s|strike)>(.*?)</(?:del|s|strike)>")
_ARROW = re.compile(r"→|-+>|=>|⇒|➡")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_FIELD = re.compile(rf"(?i)(?:^\W*|[|·•.;,] +)(?:{STATUS_LABEL}) ?[:：] *(.*)")
_NEW_LINE = re.compile(
    r"\n(?=[*_~]*(?:[A-Z][a-z]+\b|\d{4}-\d\d-\d\d\W+[A-Z]|[\w -]{1,24}[*_]*:[*_]* ))"
)
_SUBJECT = re.compile(r"(?i)\b(?:by|with|and|of|the|see)[*_]*$")


@frozen
class Status:
    """A record's status as it is now."""

    state: str = ""  # one of `_STATES`, or UNKNOWN, or empty if it states none
    said: str = ""  # the words that it was read from
    is_choice: bool = False  # a template's list of statuses to pick from


def statements_in(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield each paragraph, line of a list of fields and row of a table, on one line."""
    for block in (each for top in blocks for each in top.walk()):
        if block.type == "table":
            yield from _rows_of(block)
        elif block.type == "paragraph" and not block.inline.startswith("[ ]"):
            pending = ""
            for row in _NEW_LINE.split(re.sub(r"<br ?/?>", "\n", block.inline)):
                pending += f" {row}"
                if not _SUBJECT.search(row):  # or the line was only wrapped
                    yield _plain(pending)
                    pending = ""
            if pending:
                yield _plain(pending)


def _plain(text: str) -> str:
    text = text[:_MOST_READ]
    return " ".join(re.sub(r"(?i)^\s*\[(?:x|!\w+)\]|[*`]|(?<!\w)_+|_+(?!\w)", "", text).split())


def _rows_of(table: Block) -> Iterator[str]:
    """Yield a table's rows as `key: value`, whether its keys run down or across."""
    header, *rows = (
        [_plain(cell.inline).rstrip(":") for cell in row.children]
        for row in table.walk()
        if row.type == "tr"
    )
    is_across = any(re.fullmatch(STATUS_LABEL, cell.lower()) for cell in header)
    if is_across and not any(map(_state_of, header)):
        for row in rows:
            cells = dict(zip(header, row, strict=True))
            date = next((f" ({cell})" for cell in row if re.fullmatch(_DATE, cell)), "")
            yield from (f"{key}: {cell}{date}" for key, cell in cells.items() if cell)
    else:
        yield from (f"{row[0]}: {'. '.join(row[1:])}" for row in (header, *rows))


def read_status(in_header: Iterable[str], sections: Iterable[Section]) -> Status:
    """Return the status that all the record's statements add up to.

    Of those with dates the latest counts, and otherwise the one furthest on in a record's life.
    """
    labelled, others = [*map(_plain, in_header)], []
    for section in (each for each in sections if each.role in (HEAD, STATUS)):
        rows = [_plain(section.name), *statements_in(section.blocks)]
        fields = [field[1] for row in rows if (field := _FIELD.search(row)) and field[1]]
        rest = [row for row in rows[1:] if not _FIELD.search(row)]
        if section.role == STATUS and not fields:
            fields, rest = rest[:1], rest[1:]
        labelled += fields
        others += rest
    if choice := next(filter(_is_choice, labelled), ""):
        return Status(UNKNOWN, choice, is_choice=True)
    found = [(row, state) for row in labelled for state in _states_in(row, is_labelled=True)]
    found += [(row, state) for row in others for state in _states_in(row, is_labelled=False)]
    dated = [each for each in found if _date_in(each[0])]
    latest = sorted(dated, key=lambda each: (_date_in(each[0]), _ORDER.index(each[1])))[-1:]
    if current := [*latest, *(each for each in found if each not in dated)]:
        said, state = max(current, key=lambda each: _ORDER.index(each[1]))
        return Status(state, said)
    said = next((row for row in labelled if row.strip(" :-")), "")
    return Status(UNKNOWN if said else "", said)


def without_struck(text: str) -> str:
    return _STRUCK.sub("", text)


def is_about_a_part(sentence: str) -> bool:
    """Return whether a sentence that replaces a decision limits that to some of it."""
    words = _LINK.sub("ADR", sentence)
    return bool(_IN_PART.search(words) or _FOR_A_PART.search(words))


def is_bare_status(text: str) -> bool:
    """Return whether the text is only the name of a status, with or without its label."""
    return len(text) < 80 and re.sub(r"^\W*status\W*|\W+$", "", _plain(text).lower()) in _STATES


def _states_in(statement: str, *, is_labelled: bool) -> Iterator[str]:
    """Yield the statuses that a statement gives the whole record."""
    text = _EMPTY_FIELD.sub("", _LINK.sub("[ADR]", without_struck(statement)))
    text = re.sub(_DATE, "0", text)  # whose words and commas are no clauses
    if _STRUCK.search(statement) and not re.search(r"\w", text):
        if _state_of(statement) == ACCEPTED:  # struck out, with nothing in its place
            yield DEPRECATED
        return
    steps = _ARROW.split(text)
    last = max((n for n, step in enumerate(steps) if _state_of(step)), default=0)
    text = re.sub(
        r"(?i)\((?:was|previously|formerly|originally)\b[^)]*\)", "", " ".join(steps[last:])
    )
    for number, sentence in enumerate(re.split(r"(?<=[.;])\s", text)):
        clauses = _CLAUSE_END.split(sentence)
        for place, clause in enumerate(clauses):
            is_first = is_labelled and number == place == 0
            state = _state_of(clause, is_sure=is_first)
            if state in (SUPERSEDED, DEPRECATED) and is_about_a_part(_scope_of(sentence, clause)):
                if is_first:
                    yield ACCEPTED
            elif state:
                yield state
            elif not is_labelled and re.search(r"[^\W\d]", clause):
                return  # what follows is about something else


def _scope_of(sentence: str, clause: str) -> str:
    """Return the words that may limit a clause: its own, up to the reason that is given for it."""
    return re.split(r":\s|\s[—–-]\s|\bbecause\b", sentence[sentence.index(clause) :])[0]


def _state_of(clause: str, *, is_sure: bool = True) -> str:
    """Return the status that a clause starts with. `is_sure` says that one is expected there."""
    for state, pattern in _STATED.items():
        found = pattern.match(clause)
        if found and (is_sure or _AFTER_STATUS.match(clause, found.end())):
            return state
    return ""


def _is_choice(statement: str) -> bool:
    states = {_state_of(each) for each in re.split(r"[|/]", statement)}
    return len(states - {""}) > 2 or bool(re.fullmatch(r"\{\{.*\}\}", statement))


def _date_in(statement: str) -> str:
    """Return the latest date that the statement has, as a timestamp, or ""."""
    return max(map(read_date, re.findall(_DATE, _LINK.sub("", statement))), default="")


def read_date(written: str) -> str:
    """Return a date as a timestamp, or "" unless its year comes first or its month is a name."""
    short = re.sub(r"([A-Za-z]{3})[a-z]*\.?", r"\1", written.replace(",", ""))
    for form in _DATE_FORMS:
        with suppress(ValueError):
            return timestamp(datetime.strptime(short, form).isoformat())
    return timestamp(written) or timestamp(f"{written}-01")
