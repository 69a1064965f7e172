"""A server that refuses a call it does not wholly understand, and says what to send instead."""

from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, Tool
from pydantic import ValidationError

from gitmem.mcp.arguments import as_meant, describe_fault, quoted

_ADDED_BY_CLIENTS = ("wait_for_previous",)  # Gemini CLI adds it to every tool


class StrictServer(MCPServer[Any]):
    """A server that refuses unknown arguments.

    The SDK drops them, so a misspelt `cite` would store an uncited memory.
    """

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        return [t.model_copy(update={"input_schema": _trimmed(t.input_schema)}) for t in tools]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        if name not in schemas:
            raise ToolError(f"There is no tool {quoted(name)}. Use one of {', '.join(schemas)}.")
        schema = schemas[name]
        known = schema["properties"]
        advice = f"Nothing was done. {name} takes {', '.join(known)}."
        if unknown := [
            key for key in arguments if key not in known and key not in _ADDED_BY_CLIENTS
        ]:
            raise ToolError(f"{quoted(unknown[0])} is not an argument. {advice}")
        try:
            return await super().call_tool(name, as_meant(arguments, schema), context)
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise
            faults = (describe_fault(each, schema) for each in error.__cause__.errors())
            raise ToolError(" ".join([*dict.fromkeys(faults), advice])) from None


def _trimmed(schema: dict[str, Any]) -> dict[str, Any]:
    """Return a schema without its titles and empty defaults, which every request would carry."""
    kept = {key: value for key, value in schema.items() if key != "title" and value not in ("", [])}
    if "items" in kept:
        kept["items"] = _trimmed(kept["items"])
    if "properties" in kept:
        kept["properties"] = {name: _trimmed(each) for name, each in kept["properties"].items()}
    return kept
