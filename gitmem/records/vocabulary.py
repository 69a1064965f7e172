"""The words and values that the format itself is made of, which a purge must leave alone."""

import re
from collections.abc import Iterator
from functools import cache

from gitmem.git.ids import FULL_ID
from gitmem.records import curated, event, manifest, tombstone, values
from gitmem.records.kinds import KINDS
from gitmem.records.schema import Shape
from gitmem.records.trace import Trace
from gitmem.redaction.purged_strings import REPLACEMENT

_OTHER_WORDS = (
    "required manual compaction restore passed verifier transcript interrupted response subagent "
    "Gitmem-"
)
_ID_OR_TIME = re.compile(FULL_ID + r"|[a-z]{1,3}-[0-9a-z]{10,14}|[0-9-]{10}T[0-9:.]{12}Z")


def is_part_of_the_format(text: str) -> bool:
    """Return whether the text is within a key, a fixed value, a path or a line made of those."""
    key, _, value = text.removeprefix("- ").partition(": ")
    is_line = key in _words() and (value in _words() or value.isdigit())
    return is_line or any(text.rstrip(":/") in word for word in _words())


def is_made_by_gitmem(value: str) -> bool:
    """Return whether it is an id or a time, which can hold a short string by chance."""
    return bool(_ID_OR_TIME.fullmatch(value))


@cache
def _words() -> frozenset[str]:
    keys = (name for shape in _shapes(Shape) for name in shape.specs())
    kinds = (word for kind in KINDS.values() for word in (kind.kind, kind.folder))
    paths = (event.FOLDER, tombstone.FOLDER, manifest.PATH, *curated.FILES)
    return frozenset(
        (*keys, *kinds, *paths, *values.CHOICES, *Trace._fields, *_OTHER_WORDS.split(), REPLACEMENT)
    )


def _shapes(shape: type[Shape]) -> Iterator[type[Shape]]:
    for each in shape.__subclasses__():
        yield from (each, *_shapes(each))
