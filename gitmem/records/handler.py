"""Finding the header of a file as editors really save one."""

import re

from frontmatter.default_handlers import BaseHandler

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
