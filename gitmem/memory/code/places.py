"""The three ways to name code: `PATH`, `PATH:A-B` and `PATH::symbol`."""

import os
import re
from pathlib import Path
from typing import NamedTuple, Self

from gitmem import system
from gitmem.records.event import Anchor


class Lines(NamedTuple):
    """A range of lines that includes both its ends."""

    first: int  # from 1
    last: int

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"

    def meets(self, other: "Lines") -> bool:
        return self.first <= other.last and other.first <= self.last


class Place(NamedTuple):
    """A file, some lines of it, or a symbol in it."""

    path: str
    lines: Lines | None = None
    symbol: str = ""

    def __str__(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        return f"{self.path}:{self.lines}" if self.lines else self.path

    def meets(self, other: "Place") -> bool:
        """Return whether the two places overlap. A place without lines is its whole file."""
        return self.path == other.path and (
            not self.lines or not other.lines or self.lines.meets(other.lines)
        )

    @classmethod
    def of(cls, anchor: Anchor) -> Self:
        """Return where an anchor's code was when it was cited, with the lines even of a symbol."""
        place = cls.parse(anchor.id)
        return place._replace(lines=place.lines or cls.parse(f"_:{anchor.lines}").lines)

    @classmethod
    def parse(cls, text: str) -> Self:
        path, _, symbol = text.partition("::")
        if path and symbol.strip():
            return cls(path, symbol=symbol.strip().removesuffix("()"))
        # `#L3-L9` is how a forge's links name lines.
        if span := re.fullmatch(r"(.+)(?::|#L)([0-9]{1,9})(?:-L?([0-9]{1,9}))?", text):
            return cls(span[1], Lines(int(span[2]), int(span[3] or span[2])))
        return cls(text)


def from_root(root: Path, name: str) -> list[str]:
    """Return what a typed path may mean, from the repository's root.

    Its meaning from the current folder comes first.
    """
    candidates = (Path(os.path.normpath(folder / name)) for folder in (Path.cwd(), root))
    paths = (Path(os.path.realpath(path)) for path in candidates)  # a commit has only the link
    inside = (path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root))
    return [system.spelt_as_on_disk(root, path) for path in inside]
