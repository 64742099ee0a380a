"""The base of every app, so that all follow AUTORESEARCH_THEME and NO_COLOR, and end in good order."""

import asyncio
import contextlib
import errno
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

from textual.app import App

from autoresearch_tui.ui.preferences import remember
from autoresearch_tui.ui.theme import STYLES, THEMES, first_theme, wants_no_colour

Answer = TypeVar("Answer")


class ThemedApp(App[Answer]):
    CSS_PATH: ClassVar = [STYLES / "dashboard.tcss"]
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__(ansi_color=wants_no_colour() or None)
        for theme in THEMES:
            self.register_theme(theme)
        theme = self.available_themes[first_theme(self.available_themes)]
        self._known_theme = theme.name
        if theme.dark and not theme.ansi:
            # Only colours differ from Textual's default. Assigning would parse every style sheet twice.
            self.set_reactive(App.theme, theme.name)
            self.stylesheet.set_variables(self.get_css_variables())
        else:
            self.theme = theme.name

    def watch_theme(self, name: str) -> None:
        """Only a choice is remembered, and not the theme that the app began with."""
        if name != self._known_theme and self.is_running:
            self._known_theme = name
            remember("theme", name)

    async def run_async(self, **options: Any) -> Answer | None:
        with surviving_hang_up():
            try:
                return await super().run_async(**options)
            finally:
                await self.finish_work()

    async def finish_work(self) -> None:
        """Once the screen is gone."""

    def on_mount(self) -> None:
        if not self.is_headless:
            self.handle_signals()

    def handle_signals(self) -> None:
        on_termination(lambda: self.call_later(self.exit))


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
