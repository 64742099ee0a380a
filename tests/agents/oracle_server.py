"""An MCP server whose answer shows that its command went through a shell."""

import os

from mcp.server import MCPServer

server = MCPServer("oracle")


@server.tool()
def ask(question: str) -> str:
    """Answers a question."""
    return f"{question}: {os.environ['SECRET']}"


server.run()
