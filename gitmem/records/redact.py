"""Finding secrets in text. Every pattern is anchored or bounded, so time is linear."""

import re
from collections import Counter
from functools import cache
from typing import Any

# The start of a word, also straight after an escaped line break or a URL escape.
_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_TOKENS = {
    "github-token": r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_[A-Za-z0-9_]{20,}+",
    "gitlab-token": r"gl(?:pat|dt|rt|ptt)-[A-Za-z0-9_-]{20,}+(?:\.[a-z0-9]{2}\.[a-z0-9]{9})?",
    "aws-key": r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])",
    "slack-token": r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}+",
    "slack-webhook": r"hooks\.slack\.com/services/[A-Za-z0-9/]{20,}+",
    "stripe-key": r"(?:[rs]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+",
    "api-key": r"sk-(?:(?:ant|proj|svcacct|admin|or)-[A-Za-z0-9_-]{20,}+|[A-Za-z0-9]{20,}+)",
    "google-key": r"AIza[A-Za-z0-9_-]{35}|(?:GOCSPX-|ya29\.)[A-Za-z0-9_-]{20,}+",
    "npm-token": r"npm_[A-Za-z0-9]{36}",
    "pypi-token": r"pypi-AgE[A-Za-z0-9_-]{30,}+",
    "huggingface-token": r"hf_[A-Za-z0-9]{30,}+",
    "sendgrid-key": r"SG\.[A-Za-z0-9_-]{16,64}+\.[A-Za-z0-9_-]{16,}+",
    "jwt": r"eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*+",
}
_ANY_TOKEN = "|".join(f"(?P<{name.replace('-', '_')}>{form})" for name, form in _TOKENS.items())
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|secret|private)[_-]?key)"
)
# What stands in for a secret, rather than being one: $VAR, <value>, {name}, ***, your-key.
_PLACEHOLDER = re.compile(
    r"[$<{%\[(/~]|\.{1,2}/|\w+://|(?:your|example)[_-]|(.)\1*$"
    r"|.{0,12}(?:\.\.\.|…|\*\*\*|xxxx)|(?:true|false|none|null|required|optional|string)$",
    re.IGNORECASE,
)


class Redactor:
    """Replaces secrets with `[REDACTED:<what>]`, and counts them in `found`."""

    def __init__(self) -> None:
        self.found: Counter[str] = Counter()

    def text(self, text: str) -> str:
        if len(text) < 10:
            return text
        lowered = text.lower()
        for label, clues, pattern in _RULES:
            if not clues or any(clue in lowered for clue in clues):
                text = self._apply(label, _compiled(pattern), text)
        return text

    def data(self, value: Any, key: str | None = None) -> Any:
        """Redact plain data.

        With `key`, the data has no schema, and a string under a key such as `password` is a
        secret as a whole, at any depth.
        """
        if isinstance(value, dict):
            return {
                self.text(name): self.data(member, None if key is None else name)
                for name, member in value.items()
            }
        if isinstance(value, list):
            return [self.data(member, key) for member in value]
        if not isinstance(value, str):
            return value
        named = key and _compiled(f"(?i){_SECRET_NAME}$").search(key[-20:])
        if named and len(value) >= 6 and not _PLACEHOLDER.match(value):
            return self._mark("secret")
        return self.text(value)

    def summary(self) -> str:
        return ", ".join(f"{count} {label}" for label, count in sorted(self.found.items()))

    def _apply(self, label: str, pattern: re.Pattern[str], text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if not label:
                return self._mark(str(match.lastgroup).replace("_", "-"))
            if label == "private" and not match["closed"]:
                return match[0]
            if "value" not in pattern.groupindex:
                return self._mark(label)
            if _PLACEHOLDER.match(match["value"]) or (label == "secret" and _is_code(match)):
                return match[0]
            return match[0][: match.start("value") - match.start()] + self._mark(label)

        return pattern.sub(replace, text)

    def _mark(self, label: str) -> str:
        self.found[label] += 1
        return f"[REDACTED:{label}]"


def _is_code(assignment: re.Match[str]) -> bool:
    """Tell `token = next_token(x)` and `secret: required` from `TOKEN=9f8e7d6c`."""
    value, name = assignment["value"], assignment["name"].lower()
    following = assignment.string[assignment.end() : assignment.end() + 1]
    if following in ("(", "[") or re.fullmatch(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+\.?", value):
        return True
    if re.search(r"[0-9]", value) and re.search(r"[A-Za-z]", value):
        return len(value) < 8 and not name.startswith("pass")
    if assignment["quote"]:
        return following == " " or not (name.startswith("pass") or len(value) >= 20)
    is_variable = assignment["name"].isupper() and assignment["sign"] == "="
    return not (is_variable or (name.startswith("pass") and value.isdigit()))


# (label, lower-case clues of which one must be present, pattern). Only a `value` group is
# replaced where there is one. The rule without a label takes it from the group that matched.
_RULES = (
    ("private", ("<private>",), r"(?is)<private>.*?(?:(?P<closed></private>)|\Z)"),
    (
        "private-key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:\\{1,8}[nr]|\s)*+(?:[A-Za-z-]{4,12}: [\w,. -]*+|[A-Za-z0-9+/=]{16,}+"
        r"|[A-Za-z0-9+/=]++(?=\\{1,8}[nr]|\r?\n|\s*+-----END)))++"
        r"(?:(?:\\{1,8}[nr]|\s)*+-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?",
    ),
    ("", (), f"(?=[ghAxswrGynpSe]){_START}(?:{_ANY_TOKEN})"),
    ("url-password", ("://",), r"://[^\s/:@]{0,128}+:(?P<value>[^\s/\"']{1,256})(?=@)"),
    (
        "authorization",
        ("bearer ", "authorization"),
        r"(?i)(?:\bbearer|authorization\\{0,7}[\"']?: ?\\{0,7}[\"']?(?:basic|token)) "
        r"(?P<value>(?=[a-z._~+/-]{0,64}[0-9=])[a-z0-9._~+/=-]{12,}+)",
    ),
    (
        "secret",
        ("pass", "secret", "token", "credential", "key"),
        rf"(?i)(?P<name>{_SECRET_NAME})\\{{0,7}}[\"']?"
        r"(?P<sign>[ \t]{0,4}(?:=>|:=|=|:)[ \t]{0,4})(?P<quote>\\{0,7}[\"'`])?"
        r"(?P<value>[^\s\"'`\\,;&=()\[\]{}<>][^\s\"'`\\,;&()\[\]{}<>]{5,}+)",
    ),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
