"""Reading values from an agent's JSON, in which any field may be absent or of another type."""

import json
import re
from typing import Any

from gitmem.capture.agents import Data
from gitmem.records.trace import Change, Trace

_PATH_KEYS = (
    *("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path"),
    *("paths", "file_paths", "file", "files", "filename", "relative_path"),
)
_MAX_DEPTH = 32
_TOO_DEEP = "[… nested too deeply …]"
_PATCH_ACTIONS = {"Add": "add", "Update": "modify", "Delete": "delete"}


def string(data: object, *keys: str) -> str:
    """The first of these fields that holds text."""
    values = map(mapping(data).get, keys)
    return next((value for value in values if value and isinstance(value, str)), "")


def integer(data: object, *keys: str) -> int | None:
    """Also where a tool that the file passed through made it `3.0` or `"3"`."""
    spelled = (str(value) for value in map(mapping(data).get, keys) if value is not None)
    numbers = (re.fullmatch(r"(-?[0-9]{1,15})(?:\.0)?", text) for text in spelled)
    return next((int(number[1]) for number in numbers if number), None)


def first_of(value: object) -> str:
    """The first item of a list of folders."""
    return value[0] if isinstance(value, list) and value and isinstance(value[0], str) else ""


def mapping(data: object, *path: str) -> Data:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def mappings(value: object) -> list[Data]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def unpacked(value: object) -> Any:
    """The value itself, where a platform sends JSON inside a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def text_of(value: object, depth: int = 0) -> str:
    """A result or a message as text. Images and the like are named, not kept."""
    if value is None or isinstance(value, str):
        return value or ""
    if depth > _MAX_DEPTH:
        return _TOO_DEEP
    if isinstance(value, list):
        return "\n".join(filter(None, (text_of(member, depth + 1) for member in value)))
    data = mapping(value)
    if data.get("type") in ("image", "input_image", "audio", "document") or "inlineData" in data:
        return f"[{data.get('type', 'image')}]"
    if isinstance(data.get("text"), str) or (data.get("type") == "text" and "file" not in data):
        return string(data, "text")
    if data.get("content") and isinstance(data["content"], str | list):
        return text_of(data["content"], depth + 1)
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return _TOO_DEEP


def call(base: Trace, tool: str, arguments: object, *, shell: bool, action: str = "") -> Trace:
    """A tool call, before its result. `action` is what it does to the file that it names."""
    given = (mapping(arguments).get(key) for key in _PATH_KEYS)
    named = (path for value in given for path in (value if isinstance(value, list) else [value]))
    paths = tuple(dict.fromkeys(path for path in named if path and isinstance(path, str)))
    return base._replace(
        kind="tool",
        tool=tool,
        input=arguments,
        status="unknown",
        command=string(arguments, "command", "cmd") if shell else "",
        paths=paths,
        changes=tuple(Change(path, action) for path in paths[:1] if action),
    )


def patching(trace: Trace, patch: str) -> Trace:
    """A call that applies a patch in the `*** Begin Patch` format."""
    changes: list[Change] = []
    headers = re.findall(r"(?m)^\*\*\* (?:(Add|Update|Delete) File|Move to): (.+)", patch)
    for verb, path in headers:
        if not verb and changes:
            changes[-1] = Change(changes[-1].path, "delete")
        changes.append(Change(path.strip(), _PATCH_ACTIONS.get(verb, "add")))
    return trace._replace(paths=tuple(change.path for change in changes), changes=tuple(changes))


def exited(trace: Trace, code: int | None, output: str) -> Trace:
    status = "unknown" if code is None else "error" if code else "ok"
    return trace._replace(exit_code=code, output=output, status=status)
