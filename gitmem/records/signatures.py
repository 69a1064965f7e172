"""The one line of a failure's output that says what went wrong, the same each time it happens."""

import re

from gitmem.records.base import shorten
from gitmem.system import with_tilde

_WIDTH = 160
# In order of preference, each with whether the last such line is the telling one.
_TELLING = (
    (re.compile(r"(?:E +)?[\w.]{0,80}(?:Error|Exception)\b(?::|$)"), True),
    (re.compile(r"(?i).{0,200}?\b(?:error|fatal|panic)(?:\[\w+\]| \w+[0-9])?:"), False),
    (
        re.compile(r"(?i).{0,200}?\b(?:fail(?:ed|ure)?|errors?|not found|denied|cannot|no such)\b"),
        False,
    ),
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_VARYING = (
    (_COLOUR, ""),
    (re.compile(r"0x[0-9a-f]{6,}"), "0x…"),
    (re.compile(r"/(?:tmp|var/folders)/[^\s'\":]*/"), "/tmp/…/"),
    (re.compile(r" in [0-9.]+m?s\b"), ""),
)


def signature(output: str) -> str:
    """Empty if no line looks like an error, so that other output never passes for one."""
    lines = [line.strip(" \t\r=")[:400] for line in output.split("\n")]
    for form, replacement in _VARYING:
        lines = [form.sub(replacement, line) for line in lines]
    for form, last in _TELLING:
        if found := [line for line in lines if form.match(line)]:
            line = " ".join(found[-1 if last else 0].removeprefix("E ").split())
            return shorten(with_tilde(line), _WIDTH)
    return ""


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text)
