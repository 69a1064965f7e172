"""The part of a prompt that is its user's own words, rather than pasted, quoted or generated."""

import re
from collections.abc import Iterator
from functools import cache

from gitmem.resources import read_resource

_MOST_LENGTH = 4000  # a longer prompt is mostly a document
_TEMPLATES = ("plan", "step", "reflect", "learn")
_PASTED = re.compile(
    r"(?s)(`{3,}|~{3,}|\"{3}).*?(?:\1|\Z)|<([a-z][\w-]*)[^<>]{0,200}>.*?</\2>"
    r"|(?m:^-{3,}[ \t]*$.*?(?:^-{3,}[ \t]*$|\Z))"
)
_QUOTATION = re.compile(
    r"[\"“][^\"“”\n]* [^\"“”\n]* [^\"“”\n]*[\"”]|(?<!\w)'[^'\n]* [^'\n]* [^'\n]*'(?!\w)"
)
_NOT_PROSE = re.compile(r"\s*(?:>|#|//|\$ |\||[{}\[\]])| {4}|\t|.*\[m-\w+ \|")
_SOURCES = (
    r"say|says|said|saying|wrote|writes|reads|states|claims|told me|tells me|prints|printed|pasted?"
    r"|according to|output|logs?|error|message|e-?mail|comment|ticket|issue|readme|docs?|text|draft"
    r"|translate|proofread|summari[sz]e|reword|rewrite|notes|post|page|snippet|excerpt|copy"
)
# What follows such a colon is somebody else's.
_INTRODUCES = re.compile(rf"(?i)\b(?:{_SOURCES})\b[^:.\n]{{0,60}}:(?:\s|$)")
_REPORTS = re.compile(
    r"(?i)\b(?:says?|said|wrote|claims?|told (?:me|us)|tells (?:me|us)|according to|thinks?)\b"
)
_SENTENCE = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\betc\.)(?<=[.!?])\s+")


def sentences_of(prompt: str) -> Iterator[str]:
    if len(prompt) > _MOST_LENGTH or prompt.lstrip().startswith(_openings()):
        return
    text = _PASTED.sub("\n", prompt.replace("’", "'").replace("\r\n", "\n"))
    if handed_over := _INTRODUCES.search(text):
        text = text[: handed_over.start()]
    for paragraph in re.split(r"\n\s*\n|\n(?=\s*(?:[-*•]|[0-9]+[.)]) )", text):
        rows = (row for row in paragraph.split("\n") if not _NOT_PROSE.match(row))
        # A line that ends without a stop is a sentence of its own, unless it was wrapped.
        said = "".join(row.strip() + (" " if len(row) > 60 else "\n") for row in rows)
        for row in _QUOTATION.sub("\0", said).split("\n"):
            for sentence in _SENTENCE.split(re.sub(r"^(?:[-*•]|[0-9]+[.)]) +", "", row.strip())):
                if sentence and "\0" not in sentence and not _REPORTS.search(sentence):
                    yield sentence.replace("**", "")


@cache
def _openings() -> tuple[str, ...]:
    """Of the prompts that gitmem itself sends to agents."""
    texts = (read_resource(f"templates/prompts/{name}.md") for name in _TEMPLATES)
    return tuple(text.partition("@")[0][:40] for text in texts)
