"""Installing the CI templates: one on the memory branch, and one beside the code."""

import re

from gitmem import system
from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.resources import read_resource
from gitmem.review import branches
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact

# Where the memory check goes on gitmem/main, and where the code check goes in the working tree.
_PLACES = {
    "github": (".github/workflows/gitmem-review.yml", ".github/workflows/gitmem-citations.yml"),
    "gitlab": (".gitlab-ci.yml", ".gitlab/gitmem-citations.yml"),
}
FORGES = tuple(_PLACES)
_MARK = "# Written by `gitmem review install`."
# It goes into YAML, a shell line and a workflow, so it must mean nothing to any of them.
_URL = re.compile(
    r"(?:git\+ssh://(?:git@)?|(?:git\+)?https://)[A-Za-z0-9][\w.:-]*/[\w./@+%=#~-]+", re.ASCII
)


@frozen
class Installed:
    """A template's file, and whether installing it changed anything."""

    path: str
    place: str  # gitmem/main, a proposal, or the working tree
    changed: bool


def install(store: Store, forge: str, source: str, *, memory: bool, code: bool) -> list[Installed]:
    """Install the forge's check of memories, its check of citations in the code, or both."""
    if forge not in _PLACES:
        raise InvalidError(f"{forge!r} has no templates.", f"Use {' or '.join(FORGES)}.")
    if not _URL.fullmatch(source):
        raise InvalidError(
            "gitmem must be installed from a plain https or git URL, with no password in it. "
            "The package named gitmem on PyPI is someone else's.",
            "Give the URL of a wheel, or one such as git+https://HOST/OWNER/gitmem@COMMIT.",
        )
    on_branch, in_code = _PLACES[forge]
    texts = {
        name: read_resource(f"templates/ci/{forge}-{name}.yml", SOURCE=source).encode()
        for name in ("review", "citations")
    }
    file = store.repo.require_worktree() / in_code if code else None
    if file and file.exists():
        _refuse_unless_ours(str(file), file.read_bytes())

    def change(tx: Transaction) -> bool:
        old = tx.read(on_branch)
        if old:
            _refuse_unless_ours(on_branch, old)
        if old != texts["review"]:
            tx.summary = on_branch
            tx.changes[on_branch] = texts["review"]
        return bool(tx.changes)

    done = []
    if memory:
        changed = transact(store, "ci.install", change)
        is_there = branches.file_at(store, store.tip(), on_branch) == texts["review"]
        done.append(Installed(on_branch, "gitmem/main" if is_there else "a proposal", changed))
    if file:
        changed = not file.exists() or file.read_bytes() != texts["citations"]
        done.append(Installed(in_code, "the working tree", changed))
        system.rewrite(file, texts["citations"])
    return done


def _refuse_unless_ours(name: str, content: bytes) -> None:
    """Raise unless gitmem wrote this file."""
    if _MARK.encode() not in content[:200]:
        raise InvalidError(
            f"{name} exists, and gitmem did not write it.",
            "Rename or remove it. Nothing was written.",
        )
