"""The files of instructions that each agent loads by itself when a session starts.

A file that it loads only sometimes, such as a rule for certain paths, does not count.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.records.kinds import MAX_RECORD_BYTES
from gitmem.text.markdown import fenced_lines
from gitmem.text.stored_text import decode_stored

_MOST_HOPS = 4  # of one `@path` to the next
_CODEX_BYTES = 32 * 1024  # of all its files together, unless a setting says otherwise
_INCLUDE = re.compile(r"`[^`\n]*`|(?<!\S)@((?:\\ |[^\s`#])+)")
_HEADER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)


def loaded_by(agent: str, root: Path, folder: Path) -> dict[Path, str]:
    """Return the text of each file that the agent loads if it starts in `folder`, by real path."""
    if agent not in _LOADERS:
        return {}
    folders = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
    return _LOADERS[agent](folders[::-1] or [root])


def with_includes(files: Iterable[Path]) -> dict[Path, str]:
    """Return the text of these files, and of those that their `@path`s name, by real path."""
    found = latest = _texts(files)
    for _ in range(_MOST_HOPS):
        named = [other for file, text in latest.items() for other in _includes(file, text)]
        latest = {file: text for file, text in _texts(named).items() if file not in found}
        found = found | latest
    return found


def _claude_code(folders: list[Path]) -> dict[Path, str]:
    files = _within(folders, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    files = files or _within(folders, "AGENTS.md", ".claude/AGENTS.md")  # since version 2.1.277
    home = _home("CLAUDE_CONFIG_DIR", ".claude")
    for parent in (home, *(folder / ".claude" for folder in folders)):
        rules = _texts(parent.glob("rules/**/*.md"))
        files += (file for file, text in rules.items() if not _header_has(text, "paths:"))
    return with_includes([home / "CLAUDE.md", *files])


def _codex(folders: list[Path]) -> dict[Path, str]:
    home = _home("CODEX_HOME", ".codex")
    settings: dict[str, Any] = {}
    for text in _texts([home / "config.toml", folders[0] / ".codex/config.toml"]).values():
        if "project_doc_" in text:
            import tomllib  # only here, to spare the prompt hook

            with suppress(ValueError):
                settings |= tomllib.loads(text)
    names = ("AGENTS.override.md", "AGENTS.md")
    fallbacks = _strings(settings.get("project_doc_fallback_filenames"))
    room = settings.get("project_doc_max_bytes")
    room = room if isinstance(room, int) else _CODEX_BYTES
    found = _texts(_within([home], *names)[:1])
    for folder in folders:
        for file, text in _texts(_within([folder], *names, *fallbacks)[:1]).items():
            data = text.encode(errors="replace")[: max(room, 0)]
            found[file] = data.decode(errors="ignore")
            room -= len(data)
    return found


def _gemini_cli(folders: list[Path]) -> dict[Path, str]:
    home = _home("GEMINI_CLI_HOME", "") / ".gemini"
    names = ["GEMINI.md"]
    for parent in (home, folders[-1] / ".gemini"):
        names = _strings(_setting(parent / "settings.json", "context", "fileName")) or names
    return with_includes(_within([home, *folders], *names))


def _opencode(folders: list[Path]) -> dict[Path, str]:
    files = _within(folders, "AGENTS.md") or _within(folders, "CLAUDE.md")
    for settings in _within(folders, "opencode.json", "opencode.jsonc"):
        for pattern in _strings(_setting(settings, "instructions")):
            with suppress(ValueError, NotImplementedError):  # not a pattern from that folder
                files += settings.parent.glob(pattern)
    return _texts([_home("XDG_CONFIG_HOME", ".config") / "opencode/AGENTS.md", *files])


def _cursor(folders: list[Path]) -> dict[Path, str]:
    rules = _texts(folders[0].glob(".cursor/rules/**/*.mdc"))
    always = {file: text for file, text in rules.items() if _header_has(text, "alwaysApply: *true")}
    return always | _texts(_within(folders[:1], "AGENTS.md", "CLAUDE.md", ".cursorrules"))


def _copilot_cli(folders: list[Path]) -> dict[Path, str]:
    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    users = _home("COPILOT_HOME", ".copilot") / "copilot-instructions.md"
    return _texts([users, *_within([folders[0], folders[-1]], *names)])


_LOADERS: dict[str, Callable[[list[Path]], dict[Path, str]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini-cli": _gemini_cli,
    "opencode": _opencode,
    "cursor": _cursor,
    "copilot-cli": _copilot_cli,
}


def _includes(file: Path, text: str) -> Iterator[Path]:
    """Yield the files that a text includes. A name within code is only an example."""
    for found in _INCLUDE.finditer(text) if "@" in text else ():
        name = os.path.expanduser((found[1] or "").replace("\\ ", " ").rstrip(".,;:!?)"))  # noqa: PTH111
        if not name or not os.path.isfile(file.parent / name):  # noqa: PTH113  (a long name would raise)
            continue
        before = text[: found.start()]
        may_be_fenced = "```" in before or "~~~" in before  # asked first, as the parser is slow
        if not may_be_fenced or before.count("\n") not in fenced_lines(text):
            yield file.parent / name


def _texts(files: Iterable[Path]) -> dict[Path, str]:
    """Return the text of those that can be read, by real path."""
    found = {}
    for file in files:
        with suppress(OSError, ValueError):
            if file.is_file():
                with file.open("rb") as opened:
                    found[file.resolve()] = decode_stored(opened.read(MAX_RECORD_BYTES))
    return found


def _within(folders: Iterable[Path], *names: str) -> list[Path]:
    """Return the files of these names that the folders have."""
    return [*filter(os.path.isfile, (folder / name for folder in folders for name in names))]


def _header_has(text: str, entry: str) -> bool:
    header = _HEADER.match(text.removeprefix("\ufeff"))
    return bool(header and re.search(f"(?m)^{entry}", header[1]))


def _setting(file: Path, *keys: str) -> object:
    """Return a value from a JSON file, or None if it has none or cannot be read."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        text = "".join(_texts([file]).values()).removeprefix("\ufeff")
        value = json.loads(re.sub(r"(?m)^\s*//.*", "", text))
        for key in keys:
            value = value[key]
        return value
    return None


def _strings(value: object) -> list[str]:
    members = value if isinstance(value, list) else [value]
    return [member for member in members if isinstance(member, str)]


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)
