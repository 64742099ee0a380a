"""Lets the app close in good order when it is told to end, or when its terminal goes away."""

import asyncio
import contextlib
import errno
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any


def on_termination(leave: Callable[[], object], hung_up: Callable[[], object] | None = None) -> None:
    if sys.platform != "win32":
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, leave)
        loop.add_signal_handler(signal.SIGHUP, hung_up or leave)


class _Terminal(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            # The terminal is gone, for what is printed after the app too.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            for descriptor in (1, 2):
                os.dup2(nowhere, descriptor)
            os.close(nowhere)
            return super().write(data)


@contextlib.contextmanager
def surviving_hang_up() -> Iterator[None]:
    """Textual draws on `sys.__stderr__` from a thread. If a write fails there, the app blocks for ever."""
    original = sys.__stderr__
    if sys.platform == "win32" or original is None:
        yield
        return
    raw = _Terminal(original.fileno(), "w", closefd=False)
    with io.TextIOWrapper(io.BufferedWriter(raw), encoding=original.encoding, errors="replace") as terminal:
        sys.__stderr__ = terminal  # type: ignore[misc]
        try:
            yield
        finally:
            sys.__stderr__ = original  # type: ignore[misc]
