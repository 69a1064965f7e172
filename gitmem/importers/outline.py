"""A markdown text as blocks, each with its own lines exactly as they were written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from textwrap import dedent

from markdown_it import MarkdownIt


@dataclass
class Block:
    type: str  # markdown-it's name, such as paragraph, bullet_list, list_item or fence
    start: int
    end: int
    lines: list[str] = field(repr=False)  # of the whole text
    level: int = 0  # of a heading
    inline: str = ""  # of a heading or a paragraph
    children: list["Block"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return dedent("\n".join(self.lines[self.start : self.end])).strip("\n")

    def walk(self) -> Iterator["Block"]:
        yield self
        for child in self.children:
            yield from child.walk()


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])


def blocks_of(text: str) -> list[Block]:
    lines = text.split("\n")
    stack = [Block("root", 0, len(lines), lines)]
    for token in _parser().parse(text):
        if token.nesting < 0:
            stack.pop()
        elif token.type == "inline":
            stack[-1].inline = token.content
        else:
            start, end = token.map or (stack[-1].start, stack[-1].end)
            level = int(token.tag[1]) if token.type == "heading_open" else 0
            block = Block(token.type.removesuffix("_open"), start, end, lines, level)
            stack[-1].children.append(block)
            stack += [block] * token.nesting
    return stack[0].children


def fenced_lines(text: str) -> set[int]:
    """Those of the code fences that are closed, counted from 0."""
    if "```" not in text and "~~~" not in text:
        return set()
    fences = (b for top in blocks_of(text) for b in top.walk() if b.type == "fence")
    closed = (b for b in fences if b.lines[b.end - 1].strip(" >\t").startswith(("```", "~~~")))
    return {number for block in closed for number in range(block.start, block.end)}


def sections_of(text: str, deepest: int = 2) -> list[tuple[Block | None, str]]:
    """Each heading down to that level with the text below it, after what precedes the first."""
    lines = text.split("\n")
    headings = [block for block in blocks_of(text) if 0 < block.level <= deepest]
    ends = [*(heading.start for heading in headings), len(lines)]
    return [
        (heading, "\n".join(lines[heading.end if heading else 0 : end]).strip("\n"))
        for heading, end in zip([None, *headings], ends, strict=True)
    ]
