"""Runs a chatting agent's experiment beside the server's event loop, with progress and cancellation."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.hosts.place import is_inside_loop
from autoresearch_tui.metric import format_duration
from autoresearch_tui.text import one_line

if TYPE_CHECKING:
    from autoresearch_tui.loop.checkout import CheckoutExperiment

_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 10  # Hosts restart their time limit at each progress message.

OnProgress = Callable[[int, str], Awaitable[object]]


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
