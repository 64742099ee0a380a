"""Read-only MCP tools on the present folder, for an agent that otherwise reads files through a shell."""

from collections.abc import Iterable
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from autoresearch_tui.system import process

_ANSWER_CHARS = 30_000
_GIT_SECONDS = 60

server = MCPServer("project_files", log_level="WARNING")


@server.tool(structured_output=False)
def list_files(pattern: str = ".") -> str:
    """Lists the project's files under a folder, or those that match a glob such as *.py."""
    return _git("ls-files", "--cached", "--others", "--exclude-standard", "--", pattern)


@server.tool(structured_output=False)
def search_files(regex: str, pattern: str = ".") -> str:
    """Finds the lines that match an extended regular expression, under a folder or in files that match a glob."""
    return _git("grep", "--untracked", "--no-color", "-I", "-n", "-E", "-e", regex, "--", pattern)


@server.tool(structured_output=False)
def read_file(path: str, first_line: int = 1) -> str:
    """Reads a text file of the project, from a line onwards."""
    try:
        file = Path(path).resolve()
        if not (file.is_relative_to(Path.cwd()) and file.is_file()):
            raise ToolError(f"{path} is not a file in the project.")
        with file.open(encoding="utf-8", errors="replace") as lines:
            return _from_line(lines, first_line)
    except (OSError, ValueError) as error:
        raise ToolError(f"Cannot read {path}: {error}") from error


def _from_line(lines: Iterable[str], first: int) -> str:
    text = ""
    for number, line in enumerate(lines, 1):
        if number >= first:
            if text and len(text) + len(line) > _ANSWER_CHARS:
                return f"{text}[The file goes on: ask for first_line={number}.]"
            text += line[:_ANSWER_CHARS]
    return text


def _git(*arguments: str) -> str:
    done = process.run(
        ["git", "-c", "core.quotePath=false", *arguments], cwd=Path.cwd(), timeout=_GIT_SECONDS
    )
    if done.exit_code not in (0, 1):
        raise ToolError(done.output[:_ANSWER_CHARS])
    if len(done.output) > _ANSWER_CHARS:
        return f"{done.output[:_ANSWER_CHARS]}\n[There is more: narrow the pattern.]"
    return done.output or "Nothing matches."


if __name__ == "__main__":
    server.run()
