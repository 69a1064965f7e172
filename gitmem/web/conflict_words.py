"""A conflict's values as a person reads them, and the control that takes a third."""

from typing import Any

from gitmem.editing.conflict_authors import Written
from gitmem.editing.conflicts import OpenConflict
from gitmem.frozen import frozen
from gitmem.records import values

_UNSAID = ("id", "token")  # keys that tell a reader nothing
_LABELS = {"verify": "Checked by", "at": "When", "by": "Added by", "expires": "Ends"}


@frozen
class ConflictCard:
    """One conflict, ready to show."""

    conflict: OpenConflict
    etag: str  # of its record, if it is in one
    sides: tuple[Written, Written]

    @property
    def subject(self) -> str:
        """Return what the two disagree on, such as `next action`."""
        names = {"file": "file", "key": "contradiction"}
        return names.get(self.conflict.type) or self.conflict.field.replace("_", " ")

    @property
    def draft(self) -> str | None:
        """Return the text from which to write a third value, or None if it cannot take one."""
        value = self.sides[0].value
        if value is None:
            value = self.sides[1].value
        if isinstance(value, dict):
            value = value.get("title", value.get("text")) if "id" in value else None
        if self.conflict.type in ("file", "cycle") or not isinstance(value, str | int | float):
            return None
        return str(value)

    def text(self, side: Written) -> str:
        """Return a value in words. Of one with parts, that is its title."""
        if isinstance(side.value, dict):
            return str(side.value.get("title") or side.value.get("text") or "")
        if self.conflict.field == "priority" and side.value is not None:
            return f"P{side.value}"
        return in_words(side.value) or "(nothing)"

    def details(self, side: Written) -> dict[str, str]:
        """Return those parts of a value in which the two sides differ, by their labels."""
        if not isinstance(side.value, dict):
            return {}
        one, other = (values.anything(each.value) for each in self.sides)
        parts = [each if isinstance(each, dict) else {} for each in (one, other)]
        return {
            _label(key): in_words(side.value.get(key)) or "(nothing)"
            for key in parts[0] | parts[1]
            if key not in (*_UNSAID, "title", "text") and parts[0].get(key) != parts[1].get(key)
        }


def in_words(value: Any) -> str:
    """Return any stored value without brackets or quotes."""
    if isinstance(value, dict):
        parts = ((key, each) for key, each in value.items() if key not in _UNSAID)
        return ", ".join(f"{_label(key).lower()}: {in_words(each)}" for key, each in parts)
    if isinstance(value, list | tuple):
        between = "\n" if any(isinstance(each, dict) for each in value) else ", "
        return between.join(map(in_words, value))
    return "" if value is None else str(value)


def _label(key: str) -> str:
    return _LABELS.get(key) or key.replace("_", " ").capitalize()
