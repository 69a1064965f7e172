"""Dividing a text into pieces of a size that is worth recalling: a rule or a fact each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from textwrap import dedent

from gitmem.importers.outline import Block, blocks_of, fenced_lines

MOST = 1500  # characters, past which a piece is divided if it can be; a code fence never is
_LISTS = ("bullet_list", "ordered_list")
_EXHIBITS = ("fence", "code_block", "table")
_MARKER = re.compile(r"\s*(?:[-*+]|[0-9]{1,9}[.)])(?:[ \t]+|$)")
_OF_RULES = re.compile(r"(?i)\b(?:rules?|conventions?|guidelines?|principles?|standards?|style)\b")
# Markup that says nothing: another file that is included, a picture, a link within the page.
_NO_PROSE = re.compile(
    r"(?m)^@\S+$|\[?!\[[^\]\n]{0,300}\]\([^)\n]{0,500}\)(?:\]\([^)\n]{0,500}\))?"
    r"|!\[\[[^\]\n]{0,300}\]\]|\[[^\]\n]{0,300}\]\(#[^)\n]{0,300}\)|</?[a-zA-Z][^<>\n]{0,500}>"
    r"|^#[^\s#]+(?: +#[^\s#]+)*$|^\s*[0-9]+[.)]"
)
_COMMENT = re.compile(r"(?s)`[^`\n]*`|(<!--.{0,20000}?-->|%%.{0,20000}?%%)")


@dataclass(frozen=True)
class Fact:
    line: int
    text: str
    headings: tuple[str, ...] = ()
    lead: str = ""  # the sentence that brings in its list, such as "Never:"
    form: str = "prose"  # or item, steps or exhibit


def facts_in(text: str) -> Iterator[Fact]:
    headings: list[Block] = []
    section: list[Block] = []
    for block in [*blocks_of(without_comments(text)), Block("heading", 0, 0, [], level=1)]:
        if not block.level:
            section.append(block)
            continue
        above = tuple(filter(None, (" ".join(each.inline.split()) for each in headings)))
        found = _in_section(section, are_rules=bool(above and _OF_RULES.search(above[-1])))
        yield from (replace(fact, headings=above) for fact in found if has_prose(fact.text))
        headings, section = [*(each for each in headings if each.level < block.level), block], []


def has_prose(text: str) -> bool:
    return bool(re.search(r"[^\W_]", _NO_PROSE.sub("", text)))


def without_comments(text: str) -> str:
    """HTML's and Obsidian's, outside code. The line numbers stay."""
    if "<!--" not in text and "%%" not in text:
        return text
    fenced, kept, at, line = fenced_lines(text), [], 0, 0
    for found in _COMMENT.finditer(text):
        line += text.count("\n", at, found.start())
        is_comment = found[1] and line not in fenced
        kept += [text[at : found.start()], "\n" * found[0].count("\n") if is_comment else found[0]]
        line, at = line + found[0].count("\n"), found.end()
    return "".join(kept) + text[at:]


def _in_section(blocks: list[Block], *, are_rules: bool) -> list[Fact]:
    facts: list[Fact] = []
    previous = ""
    for block in blocks:
        last = facts[-1] if facts and previous != "hr" else None
        leads = previous == "paragraph" and last is not None and _is_lead(last.text)
        if block.type in _LISTS:
            facts += _in_list(block, facts.pop() if leads else None, are_rules=are_rules)
        elif block.type == "table" and len(block.text) > MOST:
            lead = facts.pop().text if leads else ""
            head, rows = block.text.split("\n")[:2], block.text.split("\n")[2:]
            facts += (
                Fact(block.start + 3 + n, "\n".join([*head, row]), lead=lead, form="exhibit")
                for n, row in enumerate(rows)
            )
        elif last and (leads or (block.type in _EXHIBITS and _has_room(last, block, previous))):
            facts[-1] = replace(last, text=f"{last.text}\n\n{block.text}")
        elif block.type in _EXHIBITS or any(each.type == "fence" for each in block.walk()):
            facts.append(Fact(block.start + 1, block.text, form="exhibit"))
        elif block.type != "hr":
            facts += _in_prose(block)
        previous = block.type
    return facts


def _is_lead(text: str) -> bool:
    is_label = re.fullmatch(r"\*\*[^*.]+\*\*", text)
    return len(text) <= 300 and bool(is_label or text.rstrip("*_").endswith((":", "：")))


def _has_room(fact: Fact, block: Block, previous: str) -> bool:
    return previous == "paragraph" or len(fact.text) + len(block.text) <= MOST


def _in_list(block: Block, lead: Fact | None, *, are_rules: bool) -> Iterator[Fact]:
    said = lead.text if lead else ""
    items = [(item, _unmarked(item)) for item in block.children]
    are_steps = block.type == "ordered_list" and not are_rules and len(items) > 1
    are_names = len(items) > 1 and all(len(t.split()) < 3 and len(t) < 25 for _, t in items)
    are_names = are_names and block.text.isascii() and "[" not in block.text and not are_rules
    if (are_steps or are_names) and len(block.text) <= MOST:
        form = "steps" if are_steps else "exhibit"
        yield Fact(block.start + 1, block.text, lead=said, form=form)
        return
    for item, text in items:
        if len(text) <= MOST or not any(child.type in _LISTS for child in item.children):
            yield Fact(item.start + 1, text, lead=said, form="item")
            continue
        first, *rest = _in_section(blocks_of(text), are_rules=are_rules)
        yield replace(first, line=item.start + first.line, lead=f"{said} {first.lead}".strip())
        topic = f"{first.text.rstrip(':')}:" if len(first.text) <= 100 and not first.lead else ""
        for fact in rest:
            above = " ".join(filter(None, (said, topic, fact.lead)))
            yield replace(fact, line=item.start + fact.line, lead=above)


def _unmarked(item: Block) -> str:
    first, _, rest = item.text.partition("\n")
    return f"{_MARKER.sub('', first, count=1)}\n{dedent(rest)}".strip()


def _in_prose(block: Block) -> Iterator[Fact]:
    text = block.text.strip()
    lines = text.split("\n")
    # Rule files are often one sentence a line, with no bullets. Wrapped prose breaks mid-sentence.
    are_rules = len(lines) > 2 and all(re.fullmatch(r"[^a-z\s>].*[.!。]", row) for row in lines)
    if are_rules:
        yield from (Fact(block.start + 1 + n, row) for n, row in enumerate(lines))
        return
    piece, line = "", block.start + 1
    for sentence in re.split(r"(?<=[.!?]\s)|(?<=[。\n])", text) if len(text) > MOST else [text]:
        if piece and len(piece) + len(sentence) > MOST:
            yield Fact(line, piece.strip())
            piece, line = "", line + piece.count("\n")
        piece += sentence
    yield Fact(line, piece.strip())
