"""Runs a loop without the dashboard."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autoresearch_tui.cli.output import say
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.loop.launch import Launch
from autoresearch_tui.loop.stops import Stop
from autoresearch_tui.metric import format_duration, format_pct
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import counted, one_line


def run_headless(launch: Launch) -> Stop:
    brief = launch.brief
    say(
        f"{brief.contract.goal}: {brief.mode} mode with the {launch.live.agent} agent, on {brief.refs.branch}."
    )
    say(f"Budget: {launch.budget}.")
    if brief.mode == "assisted" and launch.context:
        say(f"The agent gets this context, brought up to date for each run:\n{_quoted(launch.context)}")
    with signals_handled_by(launch.interrupt), _status_line(launch.live):
        return launch.run(say)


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
            f"run {live.run} {live.phase}{evidence} {one_line(redact(live.detail))}",
            "dim",
            no_wrap=True,
            overflow="ellipsis",
        )

    with Live(console=Console(stderr=True), get_renderable=line, transient=True, refresh_per_second=4):
        yield


def _quoted(text: str) -> str:
    return "\n".join(f"  │ {line}".rstrip() for line in text.splitlines() if line.strip())
