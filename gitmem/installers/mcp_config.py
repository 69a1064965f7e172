"""The content of an agent's MCP settings, with gitmem's server and without it."""

import json
import re
from pathlib import Path
from typing import Any

from gitmem.capture.agents import adapter
from gitmem.errors import InvalidError
from gitmem.installers import toml_edit
from gitmem.installers.json_edit import JsonFile
from gitmem.text.encoding import encoding_of

NAME = "gitmem"
SCRIPT = ".gitmem-server.sh"  # a copy of hooks/plugin/server.sh, which a user-level entry starts
_MARK = "/gitmem/bin:$PATH"
_OURS = re.compile(rf'{re.escape(_MARK)}\\?" exec gitmem mcp|/{re.escape(SCRIPT)}"'.encode())


def has_ours(data: bytes) -> bool:
    """Return whether gitmem's server is there. Nothing is parsed, so the file may be broken."""
    return bool(_OURS.search(data.replace(b"\0", b"")))


def with_server(
    agent: str, file: Path, old: bytes | None, script: Path | None = None
) -> tuple[bytes, list[list[str]]]:
    """Return the content with gitmem's server, and the paths in it that were there but empty.

    A user-level entry starts `script`. A user's own `gitmem` entry stays.
    """
    text, key = _decoded(agent, file, old or b""), _servers_key(agent)
    servers = _servers(agent, file, text)
    vacant = [[key]] if servers == {} else []
    if old is not None:
        vacant.append([])  # the file itself
    if NAME in (servers or {}):
        return old or b"", vacant
    entry = _entry(agent, script)
    if file.suffix == ".toml":
        text = toml_edit.with_table(text, key, NAME, entry)
        try:
            toml_edit.parse(text)
        except ValueError:
            raise InvalidError(
                f"{file} has `{key}` as an inline table, which takes no more, and is untouched.",
                f"Write each server as a [{key}.NAME] table and run this again, or add --no-mcp.",
            ) from None
    else:
        document = _document(agent, text)
        if servers is None:
            document.add((), {}, key)
        document.add((key,), entry, NAME)
        text = document.text
    return text.encode(encoding_of(old or b""), "surrogateescape"), vacant


def without_server(agent: str, file: Path, vacant: list[list[str]]) -> bytes | None:
    """Return the content without gitmem's server, or None if nothing of the user's is left."""
    data, key = file.read_bytes(), _servers_key(agent)
    text = _decoded(agent, file, data)
    servers = _servers(agent, file, text) or {}
    if not has_ours(json.dumps(servers.get(NAME), default=str).encode()):
        return data
    if file.suffix == ".toml":
        text = toml_edit.without_table(text, key, NAME)
        if (_servers(agent, file, text) or {}) != {n: s for n, s in servers.items() if n != NAME}:
            raise InvalidError(f"gitmem's server in {file} is not as gitmem wrote it.")
    else:
        document = _document(agent, text)
        document.remove((key, NAME))
        if len(servers) == 1 and [key] not in vacant:
            document.remove((key,))
        text = document.text
    if text.strip() in ("", "{}") and [] not in vacant:
        return None
    return text.encode(encoding_of(data), "surrogateescape")


def _entry(agent: str, script: Path | None) -> dict[str, object]:
    """Return the server's settings, which work without gitmem on the PATH.

    In a project they are the same on every machine, like the hooks.
    """
    folder = "$(git rev-parse --path-format=absolute --git-common-dir)"
    command = f'PATH="{folder}{_MARK}" exec gitmem mcp --agent {agent}'
    if agent == "cursor":  # it may start servers in another folder
        command = f'cd "$0" && {command}'
    arguments = [str(script), agent] if script else ["-c", command]
    if agent == "cursor":
        arguments.append("${workspaceFolder}")
    if agent == "opencode":
        return {"type": "local", "command": ["sh", *arguments]}
    entry: dict[str, object] = {"command": "sh", "args": arguments}
    if agent == "codex":  # it passes on almost no environment unasked
        entry["env_vars"] = ["XDG_DATA_HOME", "SSH_AUTH_SOCK", "GNUPGHOME"]
    return entry


def _servers_key(agent: str) -> str:
    return {"codex": "mcp_servers", "opencode": "mcp"}.get(agent, "mcpServers")


def _decoded(agent: str, file: Path, data: bytes) -> str:
    try:
        return data.decode(encoding_of(data), "surrogateescape")
    except UnicodeError as error:
        raise _unusable(agent, file, error) from None


def _document(agent: str, text: str) -> JsonFile:
    comments = adapter(agent).SETUP.comments or agent == "opencode"
    return JsonFile(text if text.strip("\ufeff \t\r\n") else "{}\n", comments=comments)


def _servers(agent: str, file: Path, text: str) -> dict[str, Any] | None:
    """Return the file's servers by name, or None if it has no key for them."""
    try:
        is_toml = file.suffix == ".toml"
        settings = toml_edit.parse(text) if is_toml else _document(agent, text).value()
        servers = settings.get(_servers_key(agent), {}) if isinstance(settings, dict) else None
        if not isinstance(servers, dict):
            raise ValueError(f"expected an object, with an object under `{_servers_key(agent)}`")
    except (ValueError, RecursionError) as error:
        raise _unusable(agent, file, error) from None
    return servers if _servers_key(agent) in settings else None


def _unusable(agent: str, file: Path, error: Exception) -> InvalidError:
    return InvalidError(
        f"{file} cannot take gitmem's MCP server ({error}), and is untouched.",
        f"Mend it and run `gitmem init --agent {agent}` again, or add --no-mcp.",
    )
