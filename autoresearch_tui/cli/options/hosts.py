"""Arguments of the commands that connect agents and MCP servers."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from autoresearch_tui.cli.options.common import positive

HOSTS = ("pi", "claude", "codex", "opencode", "gemini")


def mcp(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("verb", metavar="call", nargs="?", choices=["call"], help="call a tool instead of serving ours")
    add("server", metavar="SERVER", nargs="?", help="a name under `mcp_servers` in the settings")
    add("tool", metavar="TOOL", nargs="?", help="one of that server's tools")
    add("--args", metavar="JSON", type=_json_object, default={}, help="the tool's arguments")
    add("--json", action="store_true", help="print the whole result as JSON, not only its text")
    add("--timeout", metavar="SECONDS", type=positive, default=600, help="the call's limit (default: 600)")
    parser.set_defaults(wrong_usage=parser.error)


def install(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("host", metavar="HOST", choices=HOSTS, help=", ".join(HOSTS))
    add("--global", dest="everywhere", action="store_true", help="for all your projects, not only this one")
    add("--undo", action="store_true", help="take out what `install` put in")
    add("--dry-run", action="store_true", help="only show the changes")
    add("-y", "--yes", action="store_true", help="do not ask")


def _json_object(text: str) -> dict[str, Any]:
    example = """as in '{"query": "parser"}'"""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"it is not JSON ({error}); write it {example}") from error
    if not isinstance(value, dict):
        raise ArgumentTypeError(f"it must be a JSON object, {example}")
    return value
