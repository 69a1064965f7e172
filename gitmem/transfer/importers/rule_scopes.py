"""Which files are agents' rules, and which of the project's files each one's rules are for."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gitmem.transfer.importers.file_names import AGENTS_FOLDERS, RULE_DOTFILES
from gitmem.transfer.importers.notes import Note

PATTERN_KEYS = ("globs", "paths", "applyto", "filematchpattern")
MODE_KEYS = ("alwaysapply", "trigger", "inclusion")
_NAMES = re.compile(r"(?i)(?:claude|agents?|gemini|copilot-instructions)(?:\.\w+)?\.md")
_FOR_THEIR_FOLDER = ("CLAUDE.", "AGENTS.", "AGENT.", "GEMINI.", *RULE_DOTFILES)
_SETTINGS_FOLDERS = (*AGENTS_FOLDERS, ".codex", ".gemini", ".opencode")
_EVERYTHING = ("*", "**", "**/*", "**/**", "*.*", "**/*.*")


class Scope(NamedTuple):
    """The files that a rule is for. Without patterns it is for the whole project."""

    patterns: tuple[str, ...] = ()
    words: str = ""  # as a memory's text says it


def is_rule_file(path: Path) -> bool:
    is_named = path.name.endswith((".mdc", ".instructions.md")) or path.name in RULE_DOTFILES
    return is_named or bool(_NAMES.fullmatch(path.name)) or _rules_folder(path) is not None


def scope_of(note: Note) -> Scope:
    """Return the scope that a rule file has from its header and from where it is."""
    folder = "" if note.is_outside else _folder_ruled(PurePosixPath(note.name))
    modes = {note.word(key).lower() for key in MODE_KEYS}
    written = [] if modes & {"true", "always", "always_on"} else _patterns_in(note)
    wanted = [each for each in written if not each.startswith("!")]
    if not wanted or any(each in _EVERYTHING for each in wanted):
        exceptions = [each for each in written if each not in wanted]
        written = ["**", *exceptions] if exceptions else []
    if written:
        patterns = tuple(_within(folder, each) for each in written)
        words = [f"for {', '.join(patterns)}"]
    else:
        patterns = (f"{folder}/**",) if folder else ()
        words = [f"in {folder}/"] if folder else []
    if "manual" in modes:
        words.append("only on request")
    return Scope(patterns, ", ".join(words))


def _patterns_in(note: Note) -> list[str]:
    """Return the header's patterns. Where it is not YAML, they may have a comment after them."""
    found = (re.sub(r"\s#.*", "", each).rstrip().strip("\"'") for each in note.words(*PATTERN_KEYS))
    return [each for each in found if each not in ("", "null", "~")]


def _rules_folder(path: Path | PurePosixPath) -> int | None:
    """Return the place, among the path's parts, of the agent's folder whose rules it is in."""
    folders = path.parts[:-1]
    for at, (name, inner) in enumerate(zip(folders, [*folders[1:], ""], strict=False)):
        is_clines = name == ".clinerules" and inner not in ("workflows", "hooks", "skills")
        if is_clines or (name.startswith(".") and inner in ("rules", AGENTS_FOLDERS.get(name))):
            return at
    return None


def _folder_ruled(path: PurePosixPath) -> str:
    """Return the folder that a rule file is for, or "" for the whole project."""
    folders = path.parts[:-1]
    if (at := _rules_folder(path)) is not None:
        return "/".join(folders[:at])
    if path.name == "copilot-instructions.md" and path.parent.name == ".github":
        return "/".join(folders[:-1])
    if not path.name.startswith(_FOR_THEIR_FOLDER):  # docs/agents.md is not about docs/
        return ""
    is_in_settings = path.parent.name in _SETTINGS_FOLDERS and path.parent.name != ".github"
    return "/".join(folders[:-1] if is_in_settings else folders)


def _within(folder: str, pattern: str) -> str:
    """Return a pattern from the top of the working tree, given one from `folder`."""
    if pattern.startswith("!"):
        return f"!{_within(folder, pattern[1:])}"
    if not folder or pattern.startswith(f"{folder}/"):
        return pattern
    if "/" not in pattern.rstrip("/") and pattern != "**":
        return f"{folder}/**/{pattern}"
    return f"{folder}/{pattern.removeprefix('./').lstrip('/')}"
