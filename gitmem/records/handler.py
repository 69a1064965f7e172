"""Finding the header of a file as editors really save one."""

import re
from typing import Any

from frontmatter import Post
from frontmatter.default_handlers import BaseHandler

from gitmem.records.document import new_document
from gitmem.records.schema import Data
from gitmem.records.yaml_read import read_mapping
from gitmem.records.yaml_write import write_mapping

_OPENING = re.compile(r"\ufeff*\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)


class ExactHandler(BaseHandler):
    """Unlike the default handler, it sees a header behind a BOM and strips nothing."""

    FM_BOUNDARY = _CLOSING

    def split(self, text: str) -> tuple[str, str]:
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

    def format(self, post: Post, **kwargs: object) -> str:
        return new_document(post.metadata, post.content).decode()
