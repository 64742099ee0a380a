"""Calls one tool of an MCP server named in the settings, for a benchmark or a check."""

import asyncio
import json
import os
import tempfile
from typing import Any, TextIO

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import CallToolResult, TextContent

from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.text import listed, one_line, tail


def call(
    files: SessionFiles, server: str, tool: str, arguments: dict[str, Any], timeout: float
) -> CallToolResult:
    """The server starts in the present folder, so inside the loop it sees the code being measured."""
    servers = load_settings(files).mcp_servers
    if server not in servers:
        known = f"These are: {listed(servers, 20)}." if servers else 'Add mcp_servers = { NAME = "COMMAND" }.'
        raise UserError(f"No MCP server named `{one_line(server, 60)}` is in {files.settings}.", known)
    with tempfile.TemporaryFile("w+", errors="replace") as said:
        try:
            result, tools = asyncio.run(
                asyncio.wait_for(_call(servers[server], tool, arguments, said), timeout)
            )
        except TimeoutError as error:
            raise UserError(
                f"The MCP server `{server}` gave no answer in {timeout:g} seconds.", "Raise --timeout."
            ) from error
        except Exception as error:  # A broken server surfaces as any of several, often in a group.
            said.seek(0)
            raise UserError(
                f"The MCP server `{server}` failed: {one_line(str(_cause(error)))}\n{tail(said.read())}",
                f"Check its command in {files.settings}.",
            ) from error
    if result is None:
        raise UserError(
            f"The MCP server `{server}` has no tool `{one_line(tool, 60)}`.", f"It has: {listed(tools, 30)}."
        )
    if result.is_error:
        raise UserError(f"`{one_line(tool, 60)}` failed: {text_of(result)}")
    return result


def text_of(result: CallToolResult) -> str:
    texts = [block.text for block in result.content if isinstance(block, TextContent)]
    if not texts and result.structured_content is not None:
        return json.dumps(result.structured_content)
    return "\n".join(texts)


async def _call(
    command: str, tool: str, arguments: dict[str, Any], said: TextIO
) -> tuple[CallToolResult | None, list[str]]:
    """The result, or else the tools that there are."""
    process = StdioServerParameters(command="/bin/sh", args=["-c", command], env=dict(os.environ))
    async with Client(stdio_client(process, said)) as client:
        page = await client.list_tools()
        names = [offered.name for offered in page.tools]
        while page.next_cursor and tool not in names:
            page = await client.list_tools(cursor=page.next_cursor)
            names += [offered.name for offered in page.tools]
        return (await client.call_tool(tool, arguments) if tool in names else None), names


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
