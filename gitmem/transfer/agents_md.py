"""Keeping gitmem's block in AGENTS.md current, for agents that have no hooks."""

import re
from pathlib import Path

from gitmem import system
from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen
from gitmem.store.store import Store
from gitmem.text.encoding import MIB, decode, encoding_of, read_bytes
from gitmem.transfer import agents_md_markers, agents_md_text
from gitmem.transfer.importers.file_names import FileNames


@frozen
class AgentsFile:
    """The outcome of writing, checking or removing the block."""

    path: str
    action: str  # created, updated, unchanged or removed; for a check, current, outdated or missing
    changed: bool  # or, for a check, whether writing would change it
    text: str  # the block
    memories: list[str]
    tasks: list[str]
    omitted: int  # for space


def update_block(
    store: Store, path: Path | None, budget: int | None, *, check: bool, remove: bool
) -> AgentsFile:
    """Write gitmem's block into AGENTS.md, or with `check` or `remove`, only do that.

    `path` defaults to the file at the top of the working tree. `budget` is in tokens.
    """
    if check and remove:
        raise InvalidError("A block is either checked or removed.", "Ask for one of them.")
    if store.is_personal:
        raise InvalidError("The personal store is never put into AGENTS.md.", "Leave out --global.")
    if path is None and not store.repo.location.worktree:
        raise InvalidError("A bare repository has no AGENTS.md.", "Name a file.")
    path = path or Path(store.repo.location.worktree or "", "AGENTS.md")
    try:
        return _update_file(store, path, budget, check=check, remove=remove)
    except (OSError, RuntimeError) as error:  # the latter for a loop of links
        cause = getattr(error, "strerror", None) or error
        raise GitmemError(f"Cannot use {path}: {cause}.", "Nothing was written.") from None


def _update_file(
    store: Store, path: Path, budget: int | None, *, check: bool, remove: bool
) -> AgentsFile:
    exists = path.exists()
    if exists and not path.is_file():
        raise InvalidError(f"{path} is not a file.", f"Name one, such as {path / 'AGENTS.md'}.")
    data = read_bytes(path, 16 * MIB) if exists else b""
    encoding = encoding_of(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"  # no byte changes
    try:
        text = data.decode(encoding, errors)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InvalidError(
            f"{path} is not text.", "Name a markdown file, in UTF-8. Nothing was written."
        )
    try:
        span = agents_md_markers.find_block(text)
    except ValueError as error:
        raise InvalidError(
            f"The markers of gitmem's block in {path} are damaged: it has {error}.",
            f"Leave one `{agents_md_markers.begin_marker()}` line above one "
            f"`{agents_md_markers.END_MARKER}` line, or delete the "
            "block with its markers. Nothing was written.",
        ) from None
    if remove:
        if not span:
            return AgentsFile(str(path), "unchanged", False, "", [], [], 0)
        rest = agents_md_markers.without_block(text)
        if rest or path.is_symlink():
            system.rewrite(path, rest.encode(encoding, errors))
        else:
            path.unlink()
        return AgentsFile(str(path), "removed", True, "", [], [], 0)

    if budget is None:  # the block notes it, so that a check needs no option
        noted = span and re.match(r"[^>]*budget=([0-9]{1,7})", text[span[0] : span[1]])
        budget = int(noted[1]) if noted else agents_md_text.BUDGET
    block = agents_md_text.compose(store, budget, FileNames(store, "").key(path.resolve()))
    if not block.text.isascii():  # in another encoding's file, it would read as garbage
        decode(data, str(path))
    new = agents_md_markers.with_block(text, block.text)
    if not _has_block(new, block.text):
        raise InvalidError(
            f"{path} has a code fence that is never closed, which would hide the block's markers.",
            "Close it. Nothing was written.",
        )
    if new == text:
        action = "current" if check else "unchanged"
    elif check:
        action = "outdated" if span else "missing"
    else:
        action = "updated" if exists else "created"
        system.rewrite(path, new.encode(encoding, errors))
    return AgentsFile(
        str(path), action, new != text, block.text, block.memories, block.tasks, block.omitted
    )


def _has_block(text: str, block: str) -> bool:
    """Return whether the block can be found in the text again, exactly as it was written."""
    try:
        return (
            bool(agents_md_markers.find_block(text))
            and agents_md_markers.with_block(text, block) == text
        )
    except ValueError:
        return False
