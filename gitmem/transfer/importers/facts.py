"""Dividing a text into pieces of a size that is worth recalling: a rule or a fact each."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from gitmem.frozen import frozen
from gitmem.redaction.redactor import Redactor
from gitmem.text.markdown import LISTS, Block, blocks_of, fenced_lines
from gitmem.transfer.importers.dividers import with_dividers_as_headings
from gitmem.transfer.importers.list_intros import (
    GAP,
    Lead,
    Leads,
    Parents,
    abridged,
    ends_in_colon,
    item_text,
    points_back,
    points_forward,
)

_MOST_LENGTH = 1500  # characters, past which a piece is divided if it can be; a code fence never is
_WIDEST_HEADING = 200
_DEEPEST = 4  # lists within lists
_CODE_OR_TABLE = ("fence", "code_block", "table")
_OF_RULES = re.compile(r"(?i)\b(?:rules?|conventions?|guidelines?|principles?|standards?|style)\b")
_RULE = re.compile(r"(?i)\W*(?:always|never|do not|don.t|use|prefer|avoid|no|keep)\b")
_DEMANDS = re.compile(r"(?i)\b(?:always|never|must|only|do not|don.t)\b")
PREAMBLE = "This file provides guidance to"  # which Claude Code's /init writes
_TAG_LINE = re.compile(r"<(/?)([a-zA-Z][\w-]*)( [^<>]*)?>")
_LAYOUT_TAGS = ("a", "center", "details", "div", "p", "picture", "section", "summary", "ul", "ol")
_BULLET = re.compile(r"[^\w\x00-\x7f“„«‘¿¡「]")  # one that markdown does not know, such as • or ❌
# Markup that says nothing: another file that is included, a picture, a link within the page.
_NO_PROSE = re.compile(
    r"(?m)^@\S+$|\[?!\[[^\]\n]{0,300}\]\([^)\n]{0,500}\)(?:\]\([^)\n]{0,500}\))?"
    r"|!\[\[[^\]\n]{0,300}\]\]|\[[^\]\n]{0,300}\]\(#[^)\n]{0,300}\)|</?[a-zA-Z][^<>\n]{0,500}>"
    r"|^#[^\s#]+(?: +#[^\s#]+)*$|^\s*[0-9]+[.)]"
)
# Prose about format strings has `%%` too, so a comment of several lines must start one with it.
_COMMENT = re.compile(
    r"(?ms)`[^`\n]*`|<!--.*?(?:(-->)|\Z)|(?:^%%\s.*?|%%[^\n]{0,2000}?)(?:(%%)|\Z)"
    r"|^(</?[a-zA-Z][\w-]*>)$"
)


@frozen
class Fact:
    """A piece of a text that becomes one memory, with the words around it that it depends on."""

    line: int
    last: int  # its last line, or a blank one after that
    text: str
    headings: tuple[str, ...] = ()
    lead: str = ""  # what brings it in, such as "Never:"
    form: str = "prose"  # or item, steps or code_or_table
    closing: str = ""  # a sentence after its list that speaks of it


def facts_in(text: str) -> Iterator[Fact]:
    """Yield the facts, each with its headings and its lead, which are part of what it says."""
    text, wrappers = _without_wrappers(text)
    text, dividers = with_dividers_as_headings(without_comments(text))
    above: dict[int, list[str]] = {}  # by level: a heading, and what it says of its subsections
    blocks = [block for block in blocks_of(text) if not block.inline.startswith(PREAMBLE)]
    for heading, section, next_level in _sections(blocks):
        level = heading.level if heading else 0
        above = {n: names for n, names in above.items() if n < level}
        outer = _names(above)
        if heading:
            above[level] = [_plain_heading(heading.inline)]
        own = next((names[0] for names in reversed(above.values()) if names[0]), "")
        leads = Leads()
        found = _in_section(section, leads, are_rules=bool(_OF_RULES.search(own)))
        facts = [replace(fact, headings=_names(above)) for fact in found if _has_prose(fact.text)]
        if next_level > level:
            said = leads.of_subsections(is_title=level < 2)
            above.setdefault(level, [""]).append(" ".join(said.split()))
        if heading:
            is_bare = not facts and next_level <= level
            is_label = heading.start in dividers or any(each.type != "hr" for each in section)
            if _states_something(heading.inline, is_bare=is_bare, is_label=is_label):
                facts.insert(0, Fact(heading.start + 1, heading.end, heading.inline, outer))
        for fact in facts:
            yield replace(fact, headings=(*fact.headings, *wrappers.get(fact.line - 1, ())))


def _sections(blocks: list[Block]) -> Iterator[tuple[Block | None, list[Block], int]]:
    """Yield each heading with the blocks up to the next one, and that one's level."""
    heading: Block | None = None
    section: list[Block] = []
    for block in blocks:
        if block.level:
            yield heading, section, block.level
            heading, section = block, []
        else:
            section.append(block)
    yield heading, section, 0


def _names(above: dict[int, list[str]]) -> tuple[str, ...]:
    return tuple(name for names in above.values() for name in names if name)


def _states_something(heading: str, *, is_bare: bool, is_label: bool) -> bool:
    """Return whether a heading has to be a fact itself, because no other fact keeps its words.

    One that `is_bare` has no fact under it. One that `is_label` is a divider, or is above what was
    left out, such as a table of contents: it counts only if it is worded as a rule.
    """
    plain = _plain_heading(heading)
    if len(heading) > _WIDEST_HEADING and GAP in plain:
        return True
    words = len(re.findall(r"[\u2e80-\u9fff]{2}|[^\W\d\u2e80-\u9fff][^\s\u2e80-\u9fff]*", plain))
    is_rule = words > 1 and bool(_RULE.match(plain) or _DEMANDS.search(plain))
    return is_bare and (is_rule or (words > 2 and not is_label))


def _has_prose(text: str) -> bool:
    return bool(
        re.search(r"[^\W_]", _NO_PROSE.sub("", text) if len(text) < 4 * _MOST_LENGTH else text)
    )


def without_comments(text: str) -> str:
    """Return the text without HTML's and Obsidian's comments, and lines such as `<rules>`.

    Code is left alone, and the line numbers stay the same.
    """
    if "<" not in text and "%%" not in text:
        return text

    def blank(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found[1] or found[2] or found[3] else found[0]

    fenced = fenced_lines(text)
    runs = groupby(enumerate(text.split("\n")), lambda row: row[0] in fenced)
    parts = ((is_code, "\n".join(line for _, line in rows)) for is_code, rows in runs)
    return "\n".join(part if is_code else _COMMENT.sub(blank, part) for is_code, part in parts)


def _without_wrappers(text: str) -> tuple[str, dict[int, list[str]]]:
    """Find tags such as `<forbidden>`, which serve as headings, and return them by line.

    A rule stands in place of each closing tag, so that no list or lead runs on past it.
    """
    lines, fenced = text.split("\n"), fenced_lines(text)
    opened: dict[str, tuple[int, str]] = {}
    wrappers: dict[int, list[str]] = {}
    for number, line in enumerate(lines):
        if number in fenced or not (tag := _TAG_LINE.fullmatch(line)):
            continue
        if not tag[1]:
            opened[tag[2]] = number, _plain_heading(tag[2] + (tag[3] or ""))
        elif tag[2] in opened:
            start, name = opened.pop(tag[2])
            lines[number] = "***"
            if tag[2].lower() not in _LAYOUT_TAGS:
                lines[start] = ""
                for inside in range(start, number):
                    wrappers.setdefault(inside, []).insert(0, name)
    return "\n".join(lines), wrappers


def _plain_heading(heading: str) -> str:
    """Return a heading's words, without pictures and the addresses of links."""
    said = re.sub(r"<img\b[^<>]*>|!\[[^\[\]]*\]\([^()]*\)|(?<=\])\([^()]*\)", "", heading)
    return abridged(Redactor().text(" ".join(said.split())), _WIDEST_HEADING)


def _in_section(
    blocks: list[Block], leads: Leads, depth: int = 0, *, are_rules: bool
) -> list[Fact]:
    """Return the facts in the blocks under one heading, or in one long list item."""
    facts: list[Fact] = []
    previous = ""
    parents = Parents()
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        last = facts[-1] if facts and previous != "hr" else None
        is_led = previous == "paragraph" and last is not None and _is_lead(last.text)
        is_code_or_table = block.type in _CODE_OR_TABLE
        is_listing = block.type in LISTS or (
            block.type == "table" and len(block.text) > _MOST_LENGTH
        )
        if is_listing:
            if is_led:
                facts.pop()  # it says nothing by itself
            if block.type == "table":
                found = _in_table(block, leads.start_list())
            else:
                lead = leads.start_list(
                    continues_numbering=block.children[0].info not in ("", "0", "1")
                )
                found = _in_list(block, lead, parents.of_items(block), depth, are_rules=are_rules)
            closing = following.text if following and points_back(following.inline) else ""
            facts += (replace(fact, closing=closing) for fact in found)
        elif block.type == "hr":
            leads.end()
        else:
            if is_code_or_table or any(each.type == "fence" for each in block.walk()):
                whole = Fact(block.start + 1, block.end, block.text, form="code_or_table")
                pieces = [replace(whole, lead=leads.of_list())]
                leads.add_code_or_table()
            else:
                pieces = _in_prose(block, leads)
            if last and (is_led or (is_code_or_table and _has_room(last, block, previous))):
                facts[-1] = replace(last, last=block.end, text=f"{last.text}\n\n{block.text}")
            else:
                facts += pieces
        if block.type not in LISTS:
            parents = Parents()
        previous = block.type
    return facts


def _is_lead(text: str) -> bool:
    is_label = re.fullmatch(r"\*\*[^*.]+\*\*", text)
    return len(text) <= 300 and bool(is_label or ends_in_colon(text))


def _has_room(fact: Fact, block: Block, previous: str) -> bool:
    """Return whether code or a table can join the fact before it."""
    if previous in LISTS:  # whose order may change
        return fact.text.endswith(":")
    return previous == "paragraph" or len(fact.text) + len(block.text) <= _MOST_LENGTH


def _in_list(
    block: Block, lead: str, parents: list[str], depth: int, *, are_rules: bool
) -> Iterator[Fact]:
    """Yield a fact for each item, or a single one for a short list of steps."""
    items = [(item, item_text(item)) for item in block.children]
    are_steps = block.type == "ordered_list" and not are_rules and len(items) > 1
    are_steps = are_steps and 2 * sum(bool(_RULE.match(text)) for _, text in items) <= len(items)
    if are_steps and len(block.text) <= _MOST_LENGTH:
        said = _join_leads(lead, parents[0])
        yield Fact(block.start + 1, block.end, block.text, lead=said, form="steps")
        return
    for (item, text), parent in zip(items, parents, strict=True):
        said = _join_leads(lead, parent)
        inner = blocks_of(text) if len(text) > _MOST_LENGTH and depth < _DEEPEST else []
        parts = _in_section(inner, Leads(), depth + 1, are_rules=are_rules)
        if len(parts) < 2:
            yield Fact(item.start + 1, item.end, text, lead=said, form="item")
            continue
        topic = inner[0].inline
        for fact in parts:
            has_topic = topic in f"{fact.lead} {fact.text}" or fact.line == 1
            above = _join_leads(said, "" if has_topic else abridged(topic, 300), fact.lead)
            yield replace(
                fact, line=item.start + fact.line, last=item.start + fact.last, lead=above
            )


def _in_table(block: Block, lead: str) -> Iterator[Fact]:
    """Yield a fact for each row.

    Each keeps the header, and the row above that names its group or fills its first cell.
    """
    header, rows = block.text.split("\n")[:2], block.text.split("\n")[2:]
    group = filled = ""
    for number, row in enumerate(rows):
        first, *others = (cell.strip() for cell in row.strip().removeprefix("|").split("|"))
        if first and not any(others):
            group, filled = row, ""
        elif first:
            filled = row
        above = [each for each in (group, filled) if each != row]
        text = "\n".join([*header, row])
        line = block.start + 3 + number
        yield Fact(line, line, text, lead=_join_leads(lead, *above), form="code_or_table")


def _join_leads(*leads: str) -> str:
    return " ".join(filter(None, leads))


def _in_prose(block: Block, leads: Leads) -> list[Fact]:
    """Return a paragraph's or a quotation's facts, and tell `leads` of it."""
    text = block.text.strip()
    line = block.start + 1
    rows = text.split("\n")
    # Rule files are often one sentence a line, with no bullets. Wrapped prose breaks mid-sentence.
    are_rules = len(rows) > 2 and all(re.fullmatch(r"[^a-z\s>].*[.!。]", row) for row in rows)
    is_listing = are_rules or (len(rows) > 1 and all(map(_BULLET.match, rows))) or text[:1] == "•"
    as_list = leads.of_list()
    if block.type == "blockquote":
        lead = leads.of_prose()
        leads.add_aside(" ".join(each.inline for each in block.walk() if each.inline))
    elif _NO_PROSE.sub("", text[: 4 * _MOST_LENGTH]).strip():
        lead = leads.add(text)
    else:
        lead = ""
    if is_listing:
        lead = as_list
    pieces = [f"{row}\n" for row in rows] if are_rules else _split_long_text(text)
    facts = []
    opener = ""
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        said = piece.strip()
        rows = said.split("\n")
        is_opener = points_forward(said) or (
            bool(_BULLET.match(following)) and not _BULLET.match(said)
        )
        above = _join_leads(lead, "" if is_opener and are_rules else opener)
        facts.append(Fact(line, line + piece.rstrip().count("\n"), said, lead=above))
        if openers := [row for row in rows if points_forward(row)]:
            opener = abridged(Lead.of(openers[-1]).forward_part, 300)
        elif not opener and (is_opener or block.type == "blockquote"):
            opener = abridged(rows[0], 300)
        line += piece.count("\n")
    return facts


def _split_long_text(text: str) -> list[str]:
    """Divide a long text between sentences or lines."""
    if len(text) <= _MOST_LENGTH:
        return [text]
    pieces = [""]
    for sentence in re.split(r"(?<=[.!?]\s)|(?<=[。\n])", text):
        if pieces[-1] and len(pieces[-1]) + len(sentence) > _MOST_LENGTH:
            pieces.append("")
        pieces[-1] += sentence
    return pieces
