"""The MCP server. Each tool imports its code when first called, so that the server starts quickly."""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from autoresearch_tui import __version__
from autoresearch_tui.errors import UserError
from autoresearch_tui.hosts.experiments import BackgroundExperiments
from autoresearch_tui.hosts.place import session_here
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.decide import decide

_INSTRUCTIONS = (
    "Improves one metric of this project by experiment. Make one small change in scope, then call "
    "autoresearch_experiment: it measures, decides, and commits or reverts. Do none of that yourself."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_Number = Annotated[float, Field(allow_inf_nan=False)]


def serve() -> None:
    experiments = BackgroundExperiments()

    def end(number: int, _frame: object) -> None:
        experiments.close()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), end)
    try:
        build_server(experiments).run()
    finally:
        experiments.close()


def build_server(experiments: BackgroundExperiments) -> MCPServer:
    server = MCPServer("autoresearch", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    for tool in (autoresearch_state, autoresearch_metric, autoresearch_decide):
        server.add_tool(tool, annotations=_READS)
    server.add_tool(autoresearch_dashboard, annotations=_WRITES)

    @server.tool(annotations=ToolAnnotations(read_only_hint=False, open_world_hint=False))
    async def autoresearch_experiment(
        description: Annotated[str, Field(description="What you changed and why, in one line.")],
        context: Context,
    ) -> CallToolResult:
        """Judges your uncommitted in-scope edits as one run. It can take minutes; edit nothing meanwhile.
        `action` is baseline, keep (committed), discard or crash (saved to a ref, files put back to the best),
        wait (paused: end your turn) or stop (end your turn and tell the user the reason)."""
        with _errors_as_text():
            verdict = await experiments.run(
                session_here(), description, lambda step, line: context.report_progress(step, message=line)
            )
        return _result(json.dumps(verdict, ensure_ascii=False), verdict)

    return server


def autoresearch_state() -> CallToolResult:
    """The session's metric, counts, baseline, best and latest runs, and whether it is paused."""
    from autoresearch_tui.hosts import answers

    with _errors_as_text():
        return _result(*answers.state(session_here()))


def autoresearch_metric(
    output: Annotated[str, Field(description="Benchmark output with `METRIC name=value` lines.")],
    primary_metric: Annotated[str | None, Field(description="Default: the first one printed.")] = None,
) -> CallToolResult:
    """Reads METRIC lines: the median, the samples and how much they vary. It records nothing."""
    from autoresearch_tui.hosts import answers

    with _errors_as_text():
        return _result(*answers.metric(session_here(), output, primary_metric))


def autoresearch_decide(
    direction: Literal["lower", "higher"],
    candidate: _Number,
    best: _Number | None = None,
    min_effect_size_pct: _Number = 3,
    noise_floor_pct: _Number = 0,
    tests_passed: bool = True,
    noisy: bool = False,
) -> CallToolResult:
    """Compares two numbers by a fixed threshold. It records nothing: only autoresearch_experiment can keep."""
    decision = decide(
        Direction(direction), candidate, best, min_effect_size_pct, noise_floor_pct, not tests_passed, noisy
    )
    return _result(f"{decision['action']}: {decision['reason']}", decision)


def autoresearch_dashboard(
    write_file: Annotated[bool, Field(description="Also save it as autoresearch-dashboard.md.")] = False,
) -> CallToolResult:
    """The session's figures and last 15 runs, with the reason for each verdict, as Markdown."""
    from autoresearch_tui.hosts import answers

    with _errors_as_text():
        return _result(*answers.dashboard(session_here(), write_file))


def _result(text: str, details: dict[str, Any]) -> CallToolResult:
    # A log may hold half a surrogate pair, which cannot be sent.
    sendable = json.loads(json.dumps([text, details], ensure_ascii=False).encode(errors="replace"))
    return CallToolResult(
        content=[TextContent(type="text", text=sendable[0])], structured_content=sendable[1]
    )


@contextmanager
def _errors_as_text() -> Iterator[None]:
    """The SDK hides the message of every other exception from the caller."""
    try:
        yield
    except (UserError, OSError) as error:
        raise ToolError(str(error)) from error
