"""The title of the terminal's window or tab, which can be read while the dashboard is out of sight."""

from textual.app import App

from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.bars import state_of
from autoresearch_tui.ui.view import View

_SAVE, _RESTORE = "\x1b[22;2t", "\x1b[23;2t"


class TerminalTitle:
    def __init__(self, app: App[None]) -> None:
        self._app, self._text = app, ""

    def show(self, view: View) -> None:
        needs = ", ".join(need.headline for need in view.attention)
        state = f"! {needs}" if needs else state_of(view)[0]
        text = one_line(f"{state} · {phrases.session_name(view.session)} · autoresearch", 200)
        if text != self._text:
            self._write(f"{'' if self._text else _SAVE}\x1b]2;{text}\x07")
            self._text = text

    def restore(self) -> None:
        if self._text:  # Emptied first, for a terminal that keeps no earlier titles.
            self._write(f"\x1b]2;\x07{_RESTORE}")
            self._text = ""

    def _write(self, sequence: str) -> None:
        # Textual's own title never reaches the terminal.
        if driver := self._app._driver:
            driver.write(sequence)
