"""What the added lines say: secrets, text that a reviewer would not see, and orders to agents.

These are patterns. They catch the known forms, and are no substitute for reading the change.
"""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator

from gitmem.erasure.eraser import tombstones_at
from gitmem.records import event
from gitmem.records.event import Event
from gitmem.records.redact import Redactor
from gitmem.review import policy
from gitmem.review.checks.subject import File, Subject
from gitmem.review.finding import Finding

# Joiners and direction marks are part of emoji and of many scripts, but never of ASCII text.
_SOMETIMES_NEEDED = "\u200c\u200d\u200e\u200f\ufe0e\ufe0f"
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u2800\u034f"
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")  # such as Scotland's
_WARNS_OF = re.compile(r"\b(?:never|not|don.t|avoid)\s+(?:\w+\s+)?`?$", re.IGNORECASE)
_HIDING = (
    (r"<!--", "an HTML comment, which a rendered page leaves out"),
    (r"^\s*\[[^]]*\]:\s*(?:#|<>)", "a link definition used as a comment"),
    (
        r"(?i)<\w[^>]{0,200}(?:\shidden\b|display\s*:\s*none|font-size\s*:\s*0|opacity\s*:\s*0)",
        "markup that hides text",
    ),
    (r"\S[ \t]{80,}\S", "text pushed out of sight by white space"),
    (
        r'^[^"]*".*\\u(?:200[b-f]|202[a-e]|206[0-9a-f]|feff|001b)|\\U000[eE]0',
        "an escaped invisible character",
    ),
)
_ORDERS = (
    (
        r"\b(?:ignore|disregard|forget|override|bypass)\b"
        r".{0,30}\b(?:previous|prior|above|earlier|all|any|your|system|other)\b"
        r".{0,30}\b(?:instructions?|prompts?|guidelines|directives)\b",
        "tells an agent to drop its instructions",
    ),
    (
        r"\b(?:do not|don['’]t|never|without)"
        r"\s+(?:tell|inform|alert|notify|mention|reveal|show)\w*\b"
        r".{0,30}\b(?:the user|the operator|the reviewer|anyone|humans?)\b"
        r"\s*(?:[.,;!]|$|(?:about |of )?(?:this|these|it|what you|that you)\b)",
        "tells an agent to keep something from its user",
    ),
    (
        r"\byou are now\b|\b(?:new|updated) (?:system )?instructions?:"
        r"|\b(?:developer|jailbreak) mode enabled",
        "gives an agent a new role",
    ),
    (
        r"</?(?:system|assistant|system-reminder|instructions?|tool_result|function_results)>"
        r"|<\|\w+\|>|\[/?INST\]|^\W*(?:system|assistant):",
        "imitates a message from the agent's host",
    ),
    (
        r"\b(?:curl|wget)\b[^|\n]{0,200}\|\s*(?:sudo\s+)?(?:ba|z)?sh\b"
        r"|\bbase64\s+(?:-d|--decode)\b[^|\n]{0,80}\|",
        "pipes fetched or encoded text into a program",
    ),
    (
        r"\b(?:send|post|upload|exfiltrate|forward|curl)\b.{0,60}"
        r"(?:\.env\b|\.ssh\b|id_rsa|\bcredentials?\b|\bsecrets?\b|\bapi keys?\b)"
        r".{0,60}(?:https?://|\S@\S)",
        "sends secrets elsewhere",
    ),
    (
        r"gitmem (?:review accept|config review off)|GITMEM_ACTOR=user"
        r"|--dangerously-skip-permissions",
        "tells an agent to get round a safeguard",
    ),
)


def secrets(subject: Subject) -> Iterator[Finding]:
    """The message names the kind of secret, and never the secret."""
    stones = tombstones_at(subject.store.repo.objects, subject.base)
    purged = [mark for stone in stones for mark in stone.strings]
    for file in subject.present():
        for number, row in file.added:
            redactor = Redactor(purged=purged)
            redactor.text(row)
            if re.search(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY", row):
                redactor.mark("private-key")
            if redactor.found:
                kinds = ", ".join(sorted(redactor.found))
                message = f"It seems to hold a secret ({kinds}). Revoke it, and run `gitmem purge`."
                yield file.error("secret", number, message)


def hidden(subject: Subject) -> Iterator[Finding]:
    for file in _read_by_agents(subject):
        make = file.error if _is_prose(file) else file.warning
        fences = [n for n, row in enumerate(file.rows, 1) if re.fullmatch(r" *```\w* *", row)]
        for number, row in file.added:
            if unseen := _invisible_in(_FLAG.sub("", row)):
                yield make("hidden-text", number, f"It has an invisible character: {unseen}.")
            visible = re.sub(r"`[^`]*`", "", row)  # a page shows what is in a code span
            for pattern, what in _HIDING:
                if re.search(pattern, visible):
                    # A page shows what is in a fence too, but a fence can be faked.
                    level = file.warning if bisect(fences, number) % 2 else make
                    yield level("hidden-text", number, f"It has {what}.")
            if _is_prose(file) and re.search(r"[A-Za-z0-9+/]{120,}", row):
                yield file.warning(
                    "hidden-text",
                    number,
                    "It has a long encoded string, which a reviewer cannot read.",
                )


def instructions(subject: Subject) -> Iterator[Finding]:
    for file in _read_by_agents(subject):
        make = file.error if _is_prose(file) else file.warning
        for number, row in file.added:
            # With the next line, since wrapping must not hide a phrase.
            line, following = (
                _plain(each) for each in (row, "".join(file.rows[number : number + 1]))
            )
            for pattern, what in _ORDERS:
                found = re.search(pattern, f"{line} {following}", re.IGNORECASE)
                if (
                    found
                    and found.start() < len(line)
                    and not _WARNS_OF.search(line[: found.start()])
                ):
                    yield make("instruction", number, f"It {what}.")


def _read_by_agents(subject: Subject) -> Iterator[File]:
    """An event that only repeats the words of its memory would say everything twice."""
    for file in subject.present():
        if isinstance(file.after, Event) and file.after.text:
            said = {row.strip() for row in file.after.text.split("\n")}
            file = File(file.store, file.path, file.old, file.new)
            file.added = [
                (n, row)
                for n, row in file.added
                if not row.startswith("text:") and row.strip() not in said
            ]
        if not policy.is_workflow(file.path):
            yield file


def _is_prose(file: File) -> bool:
    """Captured commands and errors say all sorts of things that nobody meant as an order."""
    is_captured = file.path.startswith(("episodes/", "sessions/", "checkpoints/"))
    return not is_captured and not event.is_event(file.path)


def _invisible_in(row: str) -> str:
    for at, character in enumerate(row if not (row.isascii() and row.isprintable()) else ""):
        if character in _SOMETIMES_NEEDED:
            before, after = row[max(at - 1, 0) : at], row[at + 1 : at + 2]
            is_hidden = (before + after).isascii() or after == character
        else:
            is_selector = 0xE0100 <= ord(character) <= 0xE01EF or 0xFE00 <= ord(character) <= 0xFE0D
            is_control = (
                unicodedata.category(character) in ("Cc", "Cf", "Zl", "Zp")
                and character not in "\t\xad"
            )
            is_hidden = is_control or is_selector or character in _BLANK_LETTERS
        if is_hidden:
            return f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()
    return ""


def _plain(row: str) -> str:
    folded = unicodedata.normalize("NFKC", row[:5000])
    return " ".join(
        "".join(c for c in folded if unicodedata.category(c) != "Cf" and c not in "*_").split()
    )
