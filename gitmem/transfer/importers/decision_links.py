"""What decision records say of each other: which replaces which, wholly or in part."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os.path import normpath
from pathlib import Path
from urllib.parse import unquote

from gitmem.frozen import frozen
from gitmem.transfer.importers.decision_sections import HEAD, LINKS, OPTIONS, STATUS, Section
from gitmem.transfer.importers.decision_status import is_about_a_part, statements_in, without_struck
from gitmem.transfer.importers.notes import Note

_REPLACING = r"super[sc]ee?de|replace|obsolete|deprecate|reverse"
_CHANGING = r"amend|refine|extend|update|modifie|clarifie|revise|narrow|override|overridd?en"
_VERB = re.compile(
    rf"(?i)(?<!not )(?<!never )\b(?:(?P<replacing>{_REPLACING})|{_CHANGING})"
    r"(?:s\b|(?P<passive>e?d?\b(?P<limit>[^.;\[]{0,60}?)\b(?:by|in favou?r of)\b))"
)
_HEADER_KEY = re.compile(rf"(?:partially_?)?(?:{_REPLACING}|{_CHANGING})(?:s|e?d_?by)")
_ITSELF = r"this (?:adr|decision|record|document)"
_LABEL = rf"(?i:(?:\w+ly )?(?:{_REPLACING}|{_CHANGING})(?:s|e?d(?: in part)? by)\b:?)"
_SENTENCE_START = re.compile(rf"(?i){_ITSELF}\b")
_LINK_START = re.compile(rf"(?i){_ITSELF}\b|\W*{_LABEL}")
_SENTENCE_END = re.compile(r"(?<=[.;])\s+(?![^\[\]]{0,200}\])")
# After the records that a sentence names come their title or the reason.
_REMARK_START = re.compile(r"(?<=[\d)\]])(?::\s|\s[—–-]\s|,? (?:because|which)\b)(?![^\[\]]*\])")
# Words before the verb that leave the whole record as its subject.
_WHOLE_SUBJECT = re.compile(
    rf"(?i)(?:^|[.;,:—–(|~-]|\band\b)\W*"
    rf"(?:(?:{_ITSELF}|it|is|was|has|been|now|then|later|also|\w+ly) )*$"
)
_REFERENCE = re.compile(
    r"(?i)\[(?P<text>[^\[\]]*)\]\((?P<link>[^()]+)\)|\[\[(?P<wiki>[^\]|]+)[^\]]*\]\]"
    r"|\b(?P<file>\d[\w.-]*-[a-z][\w-]*(?:\.md)?)"
    r"|\b(?:adrs?[-_ #]*|(?:decision|dec|d)-)(?P<number>\d{1,5})\b"
    r"|(?:^[\s:]*|(?<=\d), *|(?<=\d) and )(?P<bare>\d{1,5})\b(?![-/]\w)"
)
# What may stand around the records that are replaced, without naming a part of them.
_FILLER = re.compile(
    r"(?i)\b(?:and|both|adrs?|the|earlier|previous|decisions?|records?|in|entirely|full|fully"
    r"|completely|its|entirety|as of|on)\b|\d{4}-\d\d-\d\d|\([^()]*\)|[\W_]"
)
NUMBER = re.compile(r"(?i)(?:(?:adr|decision)[-_ ]?)?0*([0-9]{1,5})(?![0-9]|-[0-9]{2}-[0-9]{2})")


@frozen
class Claim:
    """One record's statement that it changes others, or that others have changed it."""

    is_later: bool  # than those that it names
    is_whole: bool  # or the earlier one stays in force
    references: list[re.Match[str]]
    sentence: str


def claims_in(note: Note, sections: Iterable[Section]) -> Iterator[Claim]:
    """Yield what the record's header, status, links and sentences on itself say of others."""
    statements = note.words("status")
    for key in filter(_HEADER_KEY.fullmatch, note.header):
        verb = re.sub(r"(partially)_?|_?(by)$", r" \1\2 ", key)
        statements += [f"{verb} {value}" for value in note.words(key)]
    for section in sections:
        rows = [*_with_labels([section.name, *statements_in(section.blocks)])]
        if section.role in (HEAD, STATUS) or _VERB.fullmatch(section.name):
            statements += rows
        elif section.role != OPTIONS:
            start = _LINK_START if section.role == LINKS else _SENTENCE_START
            statements += filter(start.match, (s for row in rows for s in _SENTENCE_END.split(row)))
    for statement in statements:
        for sentence in _SENTENCE_END.split(without_struck(statement)):
            yield from _claims_of(sentence)


def _with_labels(rows: Iterable[str]) -> Iterator[str]:
    """Yield the rows, with a label such as "Amends:" before each record that is listed under it."""
    label = ""
    for row in rows:
        if re.fullmatch(_LABEL, row):
            label = row
        elif label and _REFERENCE.match(row):
            yield f"{label} {row}"
        else:
            label = ""
            yield row


def _claims_of(sentence: str) -> Iterator[Claim]:
    hidden = _REFERENCE.sub(lambda found: "x" * len(found[0]), sentence)  # a title has verbs too
    verbs = [*_VERB.finditer(hidden)]
    for verb, end in zip(verbs, [*(each.start() for each in verbs[1:]), None], strict=False):
        named, *remark = _REMARK_START.split(sentence[verb.end() : end], maxsplit=1)
        is_whole = _is_whole(sentence[: verb.start()], verb, named, "".join(remark))
        if is_whole:  # a record that is only mentioned in brackets is not replaced
            named = re.sub(r"(?<!\])\([^()\[]*\)", "", named)
        if is_whole or not re.match(r"(?i)\W*(?:$|n/?a\b|none\b)", named):
            yield Claim(not verb["passive"], is_whole, [*_REFERENCE.finditer(named)], sentence)


def _is_whole(before: str, verb: re.Match[str], named: str, remark: str) -> bool:
    """Return whether a verb, with these words around it, replaces all of the earlier record."""
    if not verb["replacing"] or not _WHOLE_SUBJECT.search(before):
        return False
    if is_about_a_part(f"{before.rpartition(',')[2]} {verb['limit'] or ''} {named}"):
        return False
    if verb["passive"]:
        return True
    # The later record's word withdraws another, so it must name that one and nothing narrower.
    is_narrowed = _FILLER.sub("", _REFERENCE.sub("", named))
    return not is_narrowed and not re.search(r"(?i)\b(?:only|part)", remark)


class Names:
    """Finds the record that a link, a file's name or a number stands for."""

    def __init__(self, records: Sequence[tuple[Path, str]]) -> None:
        """Take each record's file and its number."""
        self._places: dict[tuple[Path, str], list[int]] = defaultdict(list)
        for place, (path, number) in enumerate(records):
            for name in {path.stem.lower(), number} - {""}:
                self._places[path.parent, name].append(place)

    def find(self, reference: re.Match[str], folder: Path) -> int | None:
        """Return the record's place in the list, or None unless exactly one has that name."""
        target = unquote(reference["link"] or reference["wiki"] or reference["file"] or "")
        path = Path(normpath(folder / target.partition("#")[0].strip("<> ")))
        stem = path.name.lower().removesuffix(".md")
        names = [(path.parent, stem), (folder, stem)] if target else []
        number = NUMBER.match(
            reference["number"] or reference["bare"] or reference["text"] or target
        )
        if number and "://" not in target:
            names.append((folder, number[1]))
        return next((self._places[name][0] for name in names if len(self._places[name]) == 1), None)
