"""The MCP server, through which AI agents ask what people ask."""
