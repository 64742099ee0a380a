"""The MCP server through which a named agent tries its files, with no shell."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from autoresearch_tui.errors import UserError
from autoresearch_tui.loop.agent.try_channel import Want, ask

server = MCPServer("experiment", log_level="WARNING")


@server.tool(structured_output=False)
def check() -> str:
    """Runs the project's check on your present files, and shows the error if it fails."""
    return _answer(Want.CHECK)


@server.tool(structured_output=False)
def measure() -> str:
    """Checks your present files, then measures them against the best. A hint for you, and no verdict."""
    return _answer(Want.MEASURE)


@server.tool(structured_output=False)
def profile() -> str:
    """Checks your present files, then shows the functions in which the benchmark spends its time on them."""
    return _answer(Want.PROFILE)


@server.tool(structured_output=False)
def answers() -> str:
    """Checks your present files, then compares their answers with the best's, and shows an input that differs."""
    return _answer(Want.ANSWERS)


def _answer(want: Want) -> str:
    try:
        return str(ask(want)["summary"])
    except UserError as refusal:
        raise ToolError(f"{refusal.problem} {refusal.cure}") from refusal


if __name__ == "__main__":
    server.run()
