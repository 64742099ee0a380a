"""The base of every app, so that all follow AUTORESEARCH_THEME and NO_COLOR, and end in good order."""

from typing import Any, ClassVar, TypeVar

from textual.app import App

from autoresearch_tui.ui.styles import STYLES
from autoresearch_tui.ui.termination import on_termination, surviving_hang_up
from autoresearch_tui.ui.theme import THEMES, first_theme, wants_no_colour

Answer = TypeVar("Answer")


class ThemedApp(App[Answer]):
    CSS_PATH: ClassVar = [STYLES / "dashboard.tcss"]
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__(ansi_color=wants_no_colour() or None)
        for theme in THEMES:
            self.register_theme(theme)
        theme = self.available_themes[first_theme(self.available_themes)]
        if theme.dark and not theme.ansi:
            # Only colours differ from Textual's default. Assigning would parse every style sheet twice.
            self.set_reactive(App.theme, theme.name)
            self.stylesheet.set_variables(self.get_css_variables())
        else:
            self.theme = theme.name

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
