"""A tool's result: a short text for the model, and the commands' JSON for a program."""

import json
from dataclasses import asdict, is_dataclass
from typing import Any

from mcp.types import CallToolResult, TextContent

from gitmem.frozen import frozen
from gitmem.records.packet_frame import inert, without_request_tag
from gitmem.records.schema import Data, is_empty

# Bookkeeping that no caller needs. `show` on the command line has it.
_LEFT_OUT = frozenset(
    ("patch_ids", "changes", "anchors", "clone", "fence", "identity", "fingerprint")
)
_KEPT_IF_EMPTY = (
    "results",
    "text",
    "memories",
    "tasks",
    "filed",
)  # such an empty one is the answer


@frozen
class Reply:
    """What a tool has to say, both ways."""

    fields: object  # a record, a dataclass or a dictionary
    text: str


def as_result(reply: Reply, notices: list[str], form: str) -> CallToolResult:
    """Return a reply and its notices as `text` alone, `both` that and the fields, or as `json`."""
    notes = [f"Note: {inert(notice)}".replace("\n", "\n  ") for notice in notices]
    text = "\n".join([reply.text, *notes]).encode(errors="replace").decode()
    if form == "text":
        return CallToolResult(content=[TextContent(text=text)])
    fields = _as_json(_plain(reply.fields) | ({"notices": notices} if notices else {}))
    if form == "json":
        return CallToolResult(content=[TextContent(text=fields)])
    return CallToolResult(content=[TextContent(text=text)], structured_content=json.loads(fields))


def _as_json(data: Data) -> str:
    text = without_request_tag(json.dumps(data, ensure_ascii=False))
    # Escaped, so that stored text cannot close a tag that the host has put around the result.
    return text.replace("</", "<\\/").encode(errors="replace").decode()


def _plain(value: Any) -> Any:
    """Return `value` as plain JSON data, without bookkeeping and empty fields."""
    if hasattr(value, "to_json"):
        value = value.to_json()
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        pairs = ((key, _plain(member)) for key, member in value.items() if key not in _LEFT_OUT)
        return {
            key: member for key, member in pairs if key in _KEPT_IF_EMPTY or not is_empty(member)
        }
    return [_plain(member) for member in value] if isinstance(value, list | tuple) else value
