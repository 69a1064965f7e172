"""Files whose contents are taken for secrets, whatever those look like."""

import re

_SECRET_FILE = (
    r"(?i)\.env(?:[._-].*|rc)?|(?!(?:process|import\.meta|os|self|this)\.env$).+\.env|\.dev\.vars"
    r"|[._]netrc|\.(?:npmrc|pypirc|pgpass|git-credentials|flaskenv)|id_(?:rsa|ecdsa|ed25519)"
    r"|.+\.(?:pem|tfvars|key)|(?:secrets?|credentials)\.(?:json|ya?ml|toml|ini)"
)
_SAMPLE = r"(?i)(?:^|[._-])(?:example|sample|template|dist)(?:\.|$)"
# One of these is in each such name. Text without any names no such file.
NAME_CLUES = (
    *(".env", ".dev.vars", "netrc", ".npmrc", ".pypirc", ".pgpass", ".flaskenv", "id_rsa", "id_e"),
    *(".pem", ".tfvars", ".key", "secret", "credentials"),
)
# Files of those names that are often committed, and the lines in them that do give a secret away.
_SECRET_LINES = {
    ".npmrc": r"(?i)(?:_auth\w*+|_password) *+= *+(?![\"']?\$)\S",
    ".envrc": r"^(?:export )?\w++=(?![\"']?\$)\S",
    ".pem": r"PRIVATE KEY",
}
_HARMLESS_LINE = r"#.*|\W*+|(?:export )?[\w.-]{1,40}+ ?[=:] ?(?:\"\"|''|REDACTED-BY-PURGE)?"


def holds_secrets(path: str) -> bool:
    """Return whether the file is of a kind, like `.env`, whose every line may be a secret."""
    name = path.rpartition("/")[2]
    if path.lower().endswith(".aws/credentials"):
        return True
    if len(name) >= 256 or not re.fullmatch(_SECRET_FILE, name):
        return False
    return not re.search(_SAMPLE, name)


def secret_lines(path: str, text: str) -> list[str]:
    """Return the lines of such a file that may be secrets: not comments, or bare names."""
    if not holds_secrets(path):
        return []
    rows = [row.strip() for row in text.split("\n")]
    for ending, pattern in _SECRET_LINES.items():
        if path.lower().endswith(ending):
            return [row for row in rows if re.search(pattern, row)]
    return [row for row in rows if not re.fullmatch(_HARMLESS_LINE, row)]
