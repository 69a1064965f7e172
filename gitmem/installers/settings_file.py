"""The content of an agent's settings file, with gitmem's hooks and without them."""

import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.capture.agents import Data, adapter
from gitmem.capture.agents.fields import mapping, string
from gitmem.errors import InvalidError
from gitmem.installers import json_edit
from gitmem.installers.agent_list import HOOKS
from gitmem.installers.json_edit import JsonFile
from gitmem.resources import read_resource
from gitmem.text.encoding import encoding_of
from gitmem.text.stored_text import decode_stored

# The scopes of hooks that an agent runs in every project. See user_settings.py and plugins.py.
USER, LOCAL, PLUGIN = "user", "local", "plugin"
TEAM_SETTINGS = ".claude/settings.json"
# Without it, Claude Code would stop the turn to ask whether it may file its notes.
CLAUDE_RULE = "mcp__gitmem__file_notes"
_ALLOWED = ("permissions", "allow")
_PLUGIN_MARK = b"// Created by gitmem."


def hook_command(agent: str, scope: str = "") -> str:
    """Return the shell command of the agent's hooks, in a project unless another scope is given.

    It is the same on every machine, so it can be committed, and it succeeds even with gitmem gone.
    """
    # Claude Code runs its hooks in whichever folder the agent has changed to.
    git = 'git -C "$CLAUDE_PROJECT_DIR"' if agent == "claude-code" else "git"
    if agent == "cursor" and scope:  # those run in ~/.cursor
        git = 'git -C "$CURSOR_PROJECT_DIR"'
    if scope:  # a project's own files could pose as a git folder, with a launcher in it
        git += " -c safe.bareRepository=explicit"
    folder = f"$({git} rev-parse --path-format=absolute --git-common-dir 2>/dev/null)"
    arguments = f"{agent} {scope}".strip()  # the scope tells this copy of the hook from others
    command = f'PATH="{folder}/gitmem/bin:$PATH" gitmem hook {arguments} 2>/dev/null || true'
    if scope == LOCAL:
        switch = f"$({git} rev-parse --absolute-git-dir 2>/dev/null)/gitmem/{agent}-{HOOKS}"
        command = f'[ -e "{switch}" ] && {command}'
    elif scope:
        command = f'[ -e "{folder}/gitmem/clone-id" ] && {command}'
    # Cursor, which runs Claude Code's hooks too, appends the event as a here-document. Without
    # braces, `true` would get it. The others go without, since a changed command needs new trust.
    if agent in ("cursor", "claude-code"):
        return f"{{ {command}; }}"
    return command


def with_hooks(
    agent: str, file: Path, old: bytes | None, scope: str = ""
) -> tuple[bytes, list[list[str]]]:
    """Return the content with gitmem's hooks, and the paths in it that were there but empty."""
    command = json.dumps(hook_command(agent, scope))
    if file.suffix == ".js":
        if old is not None and not old.startswith(_PLUGIN_MARK):
            raise InvalidError(f"{file} is not gitmem's, and is untouched.", "Rename it.")
        return read_resource(f"hooks/agents/{agent}.js", COMMAND=command).encode(), []
    template = json.loads(read_resource(f"hooks/agents/{agent}.json", COMMAND=command[1:-1]))
    document = parse(agent, file, old or b"", template["hooks"])
    before = document.value()
    vacant = [["hooks", event] for event, groups in before.get("hooks", {}).items() if groups == []]
    if before.get("hooks") == {}:
        vacant.append(["hooks"])
    if old is not None:
        vacant.append([])  # the file itself
    wanted, present = template["hooks"], [*_our_groups(before)]
    if len(present) != len(wanted) or {event: [group] for event, group in present} != wanted:
        _remove_ours(document)
        for key, value in (template | {"hooks": {}}).items():
            if key not in before:
                document.add((), value, key)
            elif key != "hooks":
                vacant.append([key])
        for event, groups in wanted.items():
            if event in before.get("hooks", {}):
                document.add(("hooks", event), groups[0])
            else:
                document.add(("hooks",), groups, event)
    is_teams = not scope and file.match(TEAM_SETTINGS)  # what it allows is for the team to say
    if agent == "claude-code" and not is_teams:
        vacant += _add_rule(document)
    return document.text.encode(encoding_of(old or b""), "surrogateescape"), vacant


def without_hooks(agent: str, file: Path, vacant: list[list[str]]) -> bytes | None:
    """Return the content without gitmem's hooks, or None if nothing of the user's is left."""
    data = file.read_bytes()
    if file.suffix == ".js":
        return None if data.startswith(_PLUGIN_MARK) else data
    document = parse(agent, file, data)
    events = {event for event, _ in _our_groups(document.value())}
    _remove_ours(document)
    for path in (*(("hooks", event) for event in events), ("hooks",)):
        if events and not document.value(path) and [*path] not in vacant:
            document.remove(path)
    if agent == "claude-code":
        _remove_rule(document, vacant)
    keys = [*document.value()]  # a file that gitmem made needs its version while it has hooks
    if (
        agent in ("cursor", "copilot-cli")
        and "version" in keys
        and ["version"] not in vacant
        and (keys == ["version"] or [] in vacant)
    ):
        document.remove(("version",))
    if document.text.strip() == "{}" and [] not in vacant:
        return None
    return document.text.encode(encoding_of(data), "surrogateescape")


def parse(agent: str, file: Path, data: bytes, events: Container[str] = ()) -> JsonFile:
    """Return the settings for editing, and raise unless they have the shape that hooks need.

    `events` are those that hooks are about to be added to.
    """
    try:
        text = data.decode(encoding_of(data), "surrogateescape")
        text = text if text.strip("\ufeff \t\r\n") else "{}\n"
        document = JsonFile(text, comments=adapter(agent).SETUP.comments)
        settings = document.value()
        hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not isinstance(hooks, dict):
            raise ValueError("expected an object, with an object under `hooks`")
        for key, value in hooks.items():  # a switch, such as `enabled`, may lie among the events
            is_switch = isinstance(value, int | float) and key not in events
            if not isinstance(value, list) and not is_switch:
                raise ValueError(f"expected a list under hooks.{key}")
    except (ValueError, RecursionError) as error:
        raise InvalidError(
            f"{file} cannot be read ({error}), and is untouched.",
            f"Mend it, then run `gitmem init --agent {agent}` again.",
        ) from None
    return document


def read_settings(file: Path) -> Data:
    """Return an agent's JSON settings, or none if they cannot be read."""
    with suppress(OSError, ValueError, RecursionError):
        return mapping(JsonFile(decode_stored(file.read_bytes()), comments=True).value())
    return {}


def _add_rule(document: JsonFile) -> list[list[str]]:
    """Allow the tool that files notes, and return the paths to it that were there already.

    Permissions of a shape that Claude Code does not read are left alone.
    """
    permissions = document.value().get("permissions")
    if "permissions" not in document.value():
        document.add((), {"allow": [CLAUDE_RULE]}, "permissions")
        return []
    if isinstance(permissions, dict) and "allow" not in permissions:
        document.add(("permissions",), [CLAUDE_RULE], "allow")
        return [["permissions"]]
    allowed = mapping(permissions).get("allow")
    if isinstance(allowed, list) and CLAUDE_RULE not in allowed:
        document.add(_ALLOWED, CLAUDE_RULE)
        return [[*_ALLOWED]]
    return [[*_ALLOWED, CLAUDE_RULE]]


def _remove_rule(document: JsonFile, vacant: list[list[str]]) -> None:
    """Take out what `_add_rule` added, and keep a rule that the user had before."""
    allowed = mapping(document.value(), "permissions").get("allow")
    is_there = isinstance(allowed, list) and CLAUDE_RULE in allowed
    if not allowed or not is_there or [*_ALLOWED, CLAUDE_RULE] in vacant:
        return
    document.remove((*_ALLOWED, allowed.index(CLAUDE_RULE)))
    for path in (_ALLOWED, _ALLOWED[:1]):
        if not document.value(path) and [*path] not in vacant:
            document.remove(path)


def _our_groups(settings: Any) -> Iterator[tuple[str, Any]]:
    for event, groups in settings.get("hooks", {}).items():
        for group in groups if isinstance(groups, list) else ():
            if _paths_of_ours(group):
                yield event, group


def _paths_of_ours(group: object) -> list[json_edit.Path]:
    """Return the paths of gitmem's handlers in a group, or `[()]` if it has no others."""

    def is_ours(handler: object) -> bool:
        return _is_our_command(string(handler, "command", "bash"))

    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(handlers, list):
        return [()] if is_ours(group) else []
    ours: list[json_edit.Path] = [("hooks", n) for n, each in enumerate(handlers) if is_ours(each)]
    return [()] if ours and len(ours) == len(handlers) else ours


def _remove_ours(document: JsonFile) -> None:
    for event, groups in document.value().get("hooks", {}).items():
        for number, group in reversed([*enumerate(groups if isinstance(groups, list) else ())]):
            for path in reversed(_paths_of_ours(group)):
                document.remove(("hooks", event, number, *path))


def _is_our_command(command: str) -> bool:
    """Return whether gitmem wrote the command. A user's own line may also call gitmem."""
    line = r'(?:\[ -e "\$\(git [^;&]*" \] && )?'
    line += r'PATH="\$\(git [^;]*/gitmem/bin:\$PATH" gitmem hook [\w-]+ [^;&]*'
    return bool(re.fullmatch(rf"{line}|\{{ {line}; \}}", command))


def has_ours(data: bytes) -> bool:
    """Return whether gitmem's hooks are there. Nothing is parsed, so the file may be broken."""
    return rb"/gitmem/bin:$PATH\" gitmem hook" in data.replace(b"\0", b"")


def has_local_ones(data: bytes) -> bool:
    """Return whether those are local mode's, which act only where they are switched on."""
    return bool(re.search(rb"gitmem hook [\w-]+ %b " % LOCAL.encode(), data.replace(b"\0", b"")))
