"""The base of every app, so that all follow AUTORESEARCH_THEME and NO_COLOR."""

from typing import TypeVar

from textual.app import App

from autoresearch_tui.ui.theme import THEMES, first_theme, wants_no_colour

Answer = TypeVar("Answer")


class ThemedApp(App[Answer]):
    def __init__(self) -> None:
        super().__init__(ansi_color=wants_no_colour() or None)
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = first_theme(self.available_themes)
