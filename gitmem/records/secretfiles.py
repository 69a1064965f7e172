"""Files whose contents are taken for secrets, whatever those look like."""

import re

_SECRET_FILE = (
    r"(?i)\.env(?:[._-].*|rc)?|(?!(?:process|import\.meta|os|self|this)\.env$).+\.env|\.dev\.vars"
    r"|[._]netrc|\.(?:npmrc|pypirc|pgpass|git-credentials|flaskenv)|id_(?:rsa|ecdsa|ed25519)"
    r"|.+\.(?:pem|tfvars|key)|(?:secrets?|credentials)\.(?:json|ya?ml|toml|ini)"
)
_SAMPLES = (".example", ".sample", ".template", ".dist")


def holds_secrets(path: str) -> bool:
    """Whether the file is of a kind, like `.env`, whose every line may be a secret."""
    name = path.rpartition("/")[2]
    if path.endswith(".aws/credentials"):
        return True
    return (
        len(name) < 256 and not name.endswith(_SAMPLES) and bool(re.fullmatch(_SECRET_FILE, name))
    )
