"""Either part of an agent's set-up, its hooks or its MCP server, in a file of settings."""

from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.errors import InvalidError
from gitmem.installers import mcp_config, settings_file
from gitmem.installers.agent_list import HOOKS, SERVER

NAMES = {HOOKS: "hooks", SERVER: "MCP server"}


def content_of(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def has_part(file: Path, part: str) -> bool:
    """Return whether the file has the part as gitmem wrote it."""
    with suppress(OSError):
        data = file.read_bytes()
        return settings_file.has_ours(data) if part == HOOKS else mcp_config.has_ours(data)
    return False


def is_provided(agent: str, file: Path, part: str) -> bool:
    """Return whether the file has the part, or the user's own MCP entry called gitmem."""
    if has_part(file, part):
        return True
    if part == SERVER:
        with suppress(OSError, InvalidError):
            data = file.read_bytes()
            return mcp_config.with_server(agent, file, data)[0] == data
    return False


def with_part(agent: str, file: Path, part: str) -> tuple[bytes, list[list[str]]]:
    """Return a project's file with the part, and the paths in it that were there but empty."""
    add = settings_file.with_hooks if part == HOOKS else mcp_config.with_server
    return add(agent, file, content_of(file))


def without_part(agent: str, file: Path, part: str, vacant: list[list[str]]) -> bytes | None:
    """Return the content without the part, or None if nothing of the user's is left."""
    remove = settings_file.without_hooks if part == HOOKS else mcp_config.without_server
    return remove(agent, file, vacant)


def write_rest(file: Path, rest: bytes | None) -> None:
    """Leave the file with only `rest`. With None, delete it or, if it is a link, empty it."""
    if rest is not None:
        system.rewrite(file, rest)
    elif file.is_symlink():
        system.rewrite(file, b"{}\n" if file.suffix == ".json" else b"")
    else:
        file.unlink()
