"""Putting skills where agents look for them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.capture.agents import AGENTS
from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen
from gitmem.installers.agent_hooks import AgentHooks
from gitmem.learn.skills.copies import (
    CLAUDE_FOLDER,
    OTHERS_FOLDER,
    content_hash,
    copies_of,
    read_stamp,
)
from gitmem.records.document import new_document
from gitmem.records.skill import Skill
from gitmem.store.store import Store
from gitmem.text.error_lines import uncoloured

# Claude Code runs these itself, also where markdown sees no fence. A span ending in `!` is none.
_RUNS_ON_LOADING = re.compile(r"(?m)(?<!\S)!`|!`(?![.,]?(?:\s|$))|^\s*```!")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)
_FORCE = "Read it, then pass --force. Nothing was changed."


@frozen
class Installed:
    """What an install did to one file."""

    name: str
    path: str  # within the working tree
    action: str  # added, updated, unchanged or removed


def install(
    store: Store, chosen: Sequence[Skill], agents: Sequence[str], *, force: bool
) -> list[Installed]:
    """Write the chosen skills for these agents, or bring all up to date if none is chosen.

    Every file is checked before any is written.
    """
    root = store.repo.require_worktree()
    if unknown := sorted({*agents} - {*AGENTS}):
        raise InvalidError(f"{unknown[0]!r} is not an agent.", f"Use one of {', '.join(AGENTS)}.")
    if retired := [skill.name for skill in chosen if skill.status == "retired"]:
        raise GitmemError(f"{retired[0]} is retired.", "`gitmem skill promote` brings it back.")
    agents = agents or [*AgentHooks(store.repo).installed().values()] or AGENTS
    folders = sorted(
        {CLAUDE_FOLDER if agent == "claude-code" else OTHERS_FOLDER for agent in agents}
    )
    plan: list[tuple[Skill, Path, bytes | None]] = []
    for skill in chosen or store.index.select(Skill, order=["name"]):
        copies = copies_of(store, skill)
        if skill.status == "retired":
            plan += [(skill, file, None) for file in copies]
        else:  # a draft that was installed by name is kept up to date
            files = [root / folder / skill.name / "SKILL.md" for folder in folders]
            wanted = files if chosen or skill.status != "draft" else copies
            plan += [(skill, file, _skill_file(skill)) for file in wanted]
    if not chosen:
        plan += [(skill, file, None) for skill, file in _orphans(store, root)]
    if not force:
        for skill, file, content in plan:
            _check_safe(root, skill, file, content)
    return [
        Installed(skill.name, file.relative_to(root).as_posix(), _write(file, content))
        for skill, file, content in plan
    ]


def _orphans(store: Store, root: Path) -> Iterator[tuple[Skill, Path]]:
    """Yield the copies of skills that were deleted or purged, but not of those yet to be synced."""
    index = store.index
    purged = {name for stone in index.tombstones() for name in stone.records}
    for file in (
        each
        for folder in (CLAUDE_FOLDER, OTHERS_FOLDER)
        for each in root.glob(f"{folder}/*/SKILL.md")
    ):
        name = read_stamp(file)[0]
        is_there = index.ids(Skill, id=name) or index.problem_named(name)
        if name and not is_there and (name in purged or index.events(name)):
            yield Skill(id=name, name=file.parent.name), file


def _skill_file(skill: Skill) -> bytes:
    """Return the SKILL.md, with only the header keys that every agent takes.

    Others, such as `hooks`, could run commands.
    """
    description, text = (_INVISIBLE.sub("", uncoloured(s)) for s in (skill.description, skill.text))
    stamp = {"gitmem-id": skill.id, "gitmem-digest": content_hash(description, text, [])}
    return new_document({"name": skill.name, "description": description, "metadata": stamp}, text)


def _check_safe(root: Path, skill: Skill, file: Path, content: bytes | None) -> None:
    """Raise unless the file can be written, or removed, without the user's `--force`."""
    name = file.relative_to(root)
    if not file.resolve().is_relative_to(root):
        raise GitmemError(f"{name} leads out of the working tree, through a link.", _FORCE)
    if file.exists() and not read_stamp(file)[1]:
        raise GitmemError(f"{name} was written or changed by hand.", _FORCE)
    if not content or (file.exists() and file.read_bytes() == content):
        return
    if _RUNS_ON_LOADING.search(content.decode()):
        raise GitmemError(f"{skill.name} has a command that runs when an agent loads it.", _FORCE)


def _write(file: Path, content: bytes | None) -> str:
    """Write the file, or remove it if there is no content, and return the action."""
    if content is None:
        file.unlink(missing_ok=True)
        with suppress(OSError):
            file.parent.rmdir()
        return "removed"
    old = file.read_bytes() if file.exists() else None
    if old == content:
        return "unchanged"
    system.rewrite(file, content)
    return "added" if old is None else "updated"
