"""A file as a YAML header and a markdown body, split so that joining gives the same bytes."""

import re
from dataclasses import dataclass
from typing import Any, Self

import frontmatter
from frontmatter.default_handlers import BaseHandler

from gitmem.records.encoding import decode, encoding_of
from gitmem.records.schema import Data
from gitmem.records.yaml_read import read_mapping
from gitmem.records.yaml_write import write_mapping

_OPENING = re.compile(r"\ufeff*\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)


class ExactHandler(BaseHandler):
    """Unlike the default handler, it sees a header behind a BOM and strips nothing."""

    FM_BOUNDARY = _CLOSING

    def split(self, text: str) -> tuple[str, str]:
        """The header with its opening fence, and the rest from the closing fence on."""
        opening = _OPENING.match(text)
        if not opening:
            raise ValueError("line 1: the file must start with a `---` header")
        closing = _CLOSING.search(text, opening.end())
        if not closing:
            raise ValueError("the header has no closing `---` line")
        return text[: closing.start()], text[closing.start() :]

    def load(self, fm: str, **kwargs: object) -> Data:
        return read_mapping(fm)

    def export(self, metadata: dict[str, Any], **kwargs: object) -> str:
        return write_mapping(metadata)

    def format(self, post: frontmatter.Post, **kwargs: object) -> str:
        return f"---\n{self.export(post.metadata)}---\n{_lay_out(post.content)}"


_HANDLER = ExactHandler()


@dataclass(frozen=True)
class Document:
    header: str
    fence: str = ""  # empty for a file that is YAML throughout
    body: str = ""
    encoding: str = "utf-8"

    @classmethod
    def parse(cls, data: bytes, *, has_body: bool) -> Self:
        text = decode(data)
        if "\n" not in text:
            text = text.replace("\r", "\n")
        if not has_body:
            return cls(text, encoding=encoding_of(data))
        header, rest = _HANDLER.split(text)
        fence, newline, body = rest.partition("\n")
        return cls(header, fence + newline, body, encoding_of(data))

    def metadata(self) -> Data:
        return _HANDLER.load(self.header)

    def with_body(self, body: str) -> Self:
        newline = "\r\n" if "\r\n" in self.header else "\n"
        fence = self.fence if self.fence.endswith("\n") else self.fence + newline
        return type(self)(self.header, fence, _lay_out(body).replace("\n", newline), self.encoding)

    def to_bytes(self) -> bytes:
        return (self.header + self.fence + self.body).encode(self.encoding)


def new_document(metadata: Data, body: str) -> bytes:
    post = frontmatter.Post(body)
    post.metadata = metadata  # not as keywords: a key may be named `content` or `handler`
    return frontmatter.dumps(post, _HANDLER).encode()


def _lay_out(body: str) -> str:
    return f"\n{body}\n" if body else ""
