"""The MCP server. Each tool imports its code when first called, so that the server starts quickly."""

import asyncio
import itertools
import json
import signal
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import TYPE_CHECKING, Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from autoresearch_tui import __version__
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.hosts.place import is_inside_loop, session_here
from autoresearch_tui.metric import Direction, format_duration
from autoresearch_tui.redaction import redact, redact_data
from autoresearch_tui.referee.decide import decide
from autoresearch_tui.text import one_line

if TYPE_CHECKING:
    from autoresearch_tui.loop.checkout import CheckoutExperiment


_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 10  # Hosts restart their time limit at each progress message.

OnProgress = Callable[[int, str], Awaitable[object]]
_INSTRUCTIONS = (
    "Improves one metric of this project by experiment. Make one small change in scope, then call "
    "autoresearch_experiment: it measures, decides, and commits or reverts. Do none of that yourself."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_Number = Annotated[float, Field(allow_inf_nan=False)]


class BackgroundExperiments:
    """One at a time: there is only one checkout."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._running: CheckoutExperiment | None = None

    async def run(self, files: SessionFiles, description: str, report: OnProgress) -> dict[str, Any]:
        from autoresearch_tui.loop.checkout import CheckoutExperiment

        if is_inside_loop():
            raise UserError("The loop measures this change itself.", "Finish your edit and end your turn.")
        if self._running:
            raise UserError("An experiment is still running.", "Wait for its result, then try again.")
        experiment = self._running = CheckoutExperiment(files, description)
        lines: SimpleQueue[str] = SimpleQueue()
        job = self._worker.submit(self._judge, experiment, lines.put)
        steps = itertools.count(1)
        started = reported = time.monotonic()
        try:
            while not (job.done() and lines.empty()):
                if not lines.empty():
                    await report(next(steps), one_line(lines.get()))
                    reported = time.monotonic()
                elif time.monotonic() - reported > _HEARTBEAT_SECONDS:
                    lines.put(f"Still at work after {format_duration(time.monotonic() - started)}.")
                else:
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            if not job.done():
                experiment.interrupt("the agent's host cancelled the call")
        return job.result()

    def close(self) -> None:
        """Returns once an experiment under way has saved its work."""
        if experiment := self._running:
            experiment.interrupt("the agent's host has gone")
        self._worker.shutdown()

    def _judge(self, experiment: "CheckoutExperiment", say: Callable[[str], object]) -> dict[str, Any]:
        try:
            return dict(experiment.run(lambda event: say(event.text)))
        finally:
            self._running = None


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
    sendable = json.loads(
        json.dumps(redact_data([text, details]), ensure_ascii=False).encode(errors="replace")
    )
    return CallToolResult(
        content=[TextContent(type="text", text=sendable[0])], structured_content=sendable[1]
    )


@contextmanager
def _errors_as_text() -> Iterator[None]:
    """The SDK hides the message of every other exception from the caller."""
    try:
        yield
    except (UserError, OSError) as error:
        raise ToolError(redact(str(error))) from error
