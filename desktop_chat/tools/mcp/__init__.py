"""The MCP client. Only `config` and what it imports are cheap: the rest loads the mcp library."""
