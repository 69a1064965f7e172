"""Redaction for traces. Tool output is rawer than a record, so it gets more rules."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gitmem.capture.paths import holds_secrets
from gitmem.records.redact import NAME_CLUES, SECRET_NAME, Redactor, is_placeholder, is_secret_name

_MAX_DEPTH = 32
_MAX_ITEMS = 500
_MAX_KNOWN = 200
_HEADERS = ("authorization", "cookie", "set-cookie", "auth", "pwd")
_QUOTE = r"\\{0,7}[\"']"
# (lower-case clues, pattern). Each has a `value` group, and is anchored or bounded.
_RULES = (
    (  # a quoted key's whole string, spaces and all
        NAME_CLUES,
        rf"(?i)(?=[pstca]){SECRET_NAME}{_QUOTE} ?: ?(?P<quote>{_QUOTE})"
        r"(?P<value>(?:(?!(?P=quote))(?:\\.|[^\\\n])){4,512}+)(?=(?P=quote))",
    ),
    (
        ("--",),
        rf"(?i)--(?<![a-z-]--)[a-z-]{{0,24}}{SECRET_NAME}[ =](?:{_QUOTE})?"
        r"(?P<value>(?=[^\s\"']{0,64}[0-9])[^\s\"'\\-][^\s\"'\\]{3,}+)",
    ),
    (("curl",), rf" (?:-u|--user)[ =](?:{_QUOTE})?[^\s:\"']{{1,64}}+:(?P<value>[^\s\"'\\]{{4,}}+)"),
    (("cookie: ",), r"(?i)cookie: (?P<value>[\w.-]{1,64}+=[^\n\"'\\]{8,}+)"),
)


class TraceRedactor(Redactor):
    def __init__(self, patterns: Sequence[str], known: Sequence[str]) -> None:
        """`known` holds values that are secret wherever they turn up."""
        super().__init__(patterns)
        self._known = known
        self.cut = 0

    def within_lines(self, text: str) -> str:
        text = super().within_lines(text)
        lowered = text.lower()
        for clues, pattern in _RULES:
            if any(clue in lowered for clue in clues):
                text = re.sub(pattern, self._value, text)
        for value in self._known:
            if value in text:
                text = text.replace(value, self.mark("env-file"))
        return text

    def bounded(self, text: str, limit: int) -> str:
        """Redacted, and then cut in the middle. In that order, no cut can halve a secret."""
        if not text.isascii() or "\0" in text:
            text = re.sub("[\0\ud800-\udfff]", "\ufffd", text)
        text = self.across_lines(text)
        half, skipped = limit // 2, 0
        head_end, tail_start = text.find("\n", half), text.rfind("\n", 0, max(len(text) - half, 0))
        if 0 < head_end < tail_start:  # lines that will not be kept need no redacting
            head, tail = self.within_lines(text[:head_end]), self.within_lines(text[tail_start:])
            skipped = tail_start - head_end
        else:
            text = self.within_lines(text)
            head, tail = text[: len(text) // 2], text[len(text) // 2 :]
        skipped += max(len(head) - half, 0) + max(len(tail) - half, 0)
        self.cut += skipped
        mark = f"\n[… {skipped:,} characters cut …]\n" if skipped else ""
        return head[:half] + mark + tail[-half:]

    def arguments(self, value: Any, limit: int, secret: bool = False, depth: int = 0) -> Any:
        """A tool's input. All that lies under a sensitive key is secret, at any depth."""
        if isinstance(value, dict | list):
            if depth >= _MAX_DEPTH:
                return "[… nested too deeply …]"
            share = max(limit // max(len(value) // 4, 1), 200)
            pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
            kept = {
                self.bounded(str(key), 200): self.arguments(
                    member, share, secret or _is_sensitive(key), depth + 1
                )
                for key, member in pairs[:_MAX_ITEMS]
            }
            if len(pairs) > _MAX_ITEMS:
                kept["…"] = f"[… {len(pairs) - _MAX_ITEMS:,} items cut …]"
            return kept if isinstance(value, dict) else list(kept.values())
        if value is None or isinstance(value, bool) or value == "":
            return value
        if secret and not (isinstance(value, str) and value.startswith(("$", "[REDACTED:"))):
            return self.mark("secret")
        if isinstance(value, str):
            return self.bounded(value, limit)
        return value if abs(value) < 2**63 else str(float("inf"))  # NaN and its like are not JSON

    def _value(self, match: re.Match[str]) -> str:
        if is_placeholder(match["value"]):
            return match[0]
        return match[0][: match.start("value") - match.start()] + self.mark("secret")


def known_secrets(*folders: str) -> list[str]:
    """The values in these folders' `.env` files that look like secrets rather than settings."""
    values: set[str] = set()
    for folder in set(folders):
        with suppress(OSError, ValueError):
            for name in os.listdir(folder):
                if name.startswith(".env") and holds_secrets(name):
                    values.update(_values_in(os.path.join(folder, name)))
    return sorted(values, key=lambda value: (-len(value), value))[:_MAX_KNOWN]


def _values_in(path: str) -> list[str]:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return []
    from gitmem.records.encoding import decode

    with open(path, "rb") as file:
        rows = decode(file.read(256 * 1024)).splitlines()
    found = []
    for name, _, value in (row.partition("=") for row in rows):
        value = value.partition(" #")[0].strip().strip("\"'")
        mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
        random = mixed and len(value) >= 12 and not any(mark in value for mark in ".:/ ")
        named = is_secret_name(name.strip()) and len(value) >= (6 if mixed else 12)
        if (random or named) and not is_placeholder(value):
            found.append(value)
    return found


def _is_sensitive(key: object) -> bool:
    return isinstance(key, str) and (key.lower() in _HEADERS or is_secret_name(key))
