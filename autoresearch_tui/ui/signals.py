"""Lets the app close in good order when it is told to end, or when its terminal goes away."""

import asyncio
import contextlib
import signal
from collections.abc import Callable


def on_termination(leave: Callable[[], object]) -> None:
    loop = asyncio.get_running_loop()
    # Windows has neither SIGHUP nor these handlers.
    with contextlib.suppress(AttributeError, NotImplementedError):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, leave)
