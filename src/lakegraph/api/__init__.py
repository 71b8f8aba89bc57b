"""The Python API. The command line, the routes and the MCP tools ask the same `Graph`."""
