"""The stale-write check."""

import re

from gitmem.errors import InvalidError, StaleError
from gitmem.git.ids import SHORT_ID
from gitmem.records.base import Record


def check_version(record: Record, expected: int | str | None) -> None:
    """Raise StaleError unless the record is as the caller last read it.

    `expected` is a version number, or an etag (7 characters or more), which also sees hand edits.
    None checks nothing.
    """
    if expected is None:
        return
    given = str(expected).strip().lower()
    if re.fullmatch(r"[0-9]{1,6}", given) or isinstance(expected, int):
        matches = int(given) == record.version
    elif re.fullmatch(SHORT_ID, given):
        matches = record.etag.startswith(given)
    else:
        raise InvalidError(
            f"{expected!r} is neither a version nor an etag.",
            f"`gitmem show {record.id}` prints both.",
        )
    if not matches:
        raise StaleError(
            f"{record.id} has changed: it is at version {record.version}, "
            f"etag {record.etag[:12]}, not {given}.",
            f"Read it again with `gitmem show {record.id}`, then retry. Nothing was written.",
        )
