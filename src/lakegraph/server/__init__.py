"""A running server: its state, its HTTP routes and its MCP tools."""
