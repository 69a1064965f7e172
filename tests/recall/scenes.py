"""Small stores, and hooks that answer."""

import json

from tests.events import Run

CART = "def total(items):\n    return sum(items)\n\n\ndef tax(amount):\n    return amount * 19\n"
FIVE = (
    "Prices are stored as integer cents, never as floats.",
    "Run the tests with `make check`; plain pytest skips the database fixtures.",
    "Deploys to staging happen on every merge; production needs a signed tag.",
    "The payment webhook arrives more than once, so its handler must be idempotent.",
    "Timestamps are UTC everywhere except in templates.",
)


def load(repo, *rows):
    """Import memories, each a text or a line's fields. Returns their ids in order."""
    lines = [
        {"kind": "memory", "external_id": f"x{n}"} | ({"text": row} if type(row) is str else row)
        for n, row in enumerate(rows)
    ]
    repo.api.import_records("jsonl", "\n".join(map(json.dumps, lines)).encode())
    return [repo.api.get(line["external_id"]).id for line in lines]


def remember(repo, text, *options, **keywords):
    return repo.json("remember", text, *options, **keywords)["id"]


def shown(repo, *args, **keywords):
    return [memory["id"] for memory in repo.json("context", *args, **keywords)["memories"]]


def context_in(reply):
    said = json.loads(reply or "{}")
    return said.get("additional_context") or said.get("hookSpecificOutput", {}).get(
        "additionalContext", ""
    )


class Listener(Run):
    """`heard` is the context that the latest event brought."""

    heard = ""

    def deliver(self, event):
        self.heard = context_in(super().deliver(event))

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def read(self, path):
        return self.tool("Read", {"file_path": str(self.repo.path / path)})
