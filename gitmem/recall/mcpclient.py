"""Calling another MCP server's search tool."""

import os
import time
from pathlib import Path
from typing import Any

from gitmem.errors import NotFoundError
from gitmem.git.program import clean_environment

_QUERY_NAMES = ("query", "q", "text", "search", "question", "keyword", "keywords")


def call_search(
    command: list[str], tool: str, text: str, seconds: float, env: dict[str, str]
) -> Any:
    """The tool's structured result, or else its texts. `command` may be one URL."""
    deadline = time.monotonic() + seconds  # the import takes a good part of it
    import anyio
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client import stdio

    # The SDK gives a server two seconds to leave, by when this process would have left it behind.
    stdio.PROCESS_TERMINATION_TIMEOUT = 0.2

    async def call(server: Any) -> Any:
        with anyio.fail_after(deadline - time.monotonic()):
            async with Client(server) as client:
                tools = {each.name: each for each in (await client.list_tools()).tools}
                if tool not in tools:
                    raise NotFoundError(f"It has no tool {tool!r}, only {', '.join(tools)}.")
                return await client.call_tool(tool, {_query_name(tools[tool].input_schema): text})

    with Path(os.devnull).open("w") as nowhere:
        started = StdioServerParameters(
            command=command[0], args=command[1:], env=clean_environment() | env
        )
        is_url = command[0].startswith(("http://", "https://"))
        result = anyio.run(call, command[0] if is_url else stdio_client(started, nowhere))
    texts = [block.text for block in result.content if block.type == "text"]
    if result.is_error:
        raise NotFoundError(f"Its tool failed: {' '.join(texts)[:200]}")
    return texts or result.structured_content


def _query_name(schema: dict[str, Any]) -> str:
    """The parameter that takes the query: by its name, else the first that is required."""
    names = schema.get("properties") or {}
    likely = (
        *(name for name in _QUERY_NAMES if name in names),
        *schema.get("required", ()),
        *names,
    )
    return str(next(iter(likely), "query"))
