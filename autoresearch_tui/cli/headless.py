"""Runs a job for a command."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from autoresearch_tui.cli.output import has_terminal, open_app, say
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.job import Answer, Job
from autoresearch_tui.jobs.stop_rules import Stop, Stopped
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.metric import format_duration, format_pct
from autoresearch_tui.text import counted, one_line

if TYPE_CHECKING:
    from autoresearch_tui.loop.job import LoopJob


def run_job(job: Job[Answer]) -> Answer:
    """Prints its events, and interrupts it on a signal."""
    with signals_handled_by(job.interrupt):
        try:
            return job.run(lambda event: say(event.text))
        except Stopped as stopped:
            raise UserError(f"It did not finish. {stopped}", "Run it again.") from stopped


def run_loop_job(job: "LoopJob", opening: str, *, headless: bool) -> Stop | None:
    """In the dashboard or without it. None if the user left the dashboard with no loop having ended."""
    if has_terminal() and not headless:
        return open_app(Source(job.files, job.files.log), launch=job)
    say(opening)
    with _status_line(job.status.live):
        return run_job(job)


@contextmanager
def signals_handled_by(interrupt: Callable[[str], object]) -> Iterator[None]:
    def handle(number: int, _frame: object) -> None:
        interrupt("Ctrl-C" if number == signal.SIGINT else signal.Signals(number).name)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup asks us to outlive the terminal.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _status_line(live: LiveState) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def line() -> Text:
        evidence = f" ({counted(live.pairs, 'pair')}, {format_pct(live.gain_pct)})" if live.pairs else ""
        if live.waiting_until:
            evidence = f" {format_duration(live.waiting_until - time.time())}"
        return Text(
            f"run {live.run} {live.phase}{evidence} {one_line(live.detail)}",
            "dim",
            no_wrap=True,
            overflow="ellipsis",
        )

    with Live(console=Console(stderr=True), get_renderable=line, transient=True, refresh_per_second=4):
        yield
