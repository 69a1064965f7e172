"""The MCP server: gitmem for agents, as tools and resources."""
