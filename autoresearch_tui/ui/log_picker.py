"""Chooses among a project's logs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList

from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.marks import local_time


class LogPicker(ModalScreen[Path]):
    BINDINGS: ClassVar = [Binding("escape,q,l", "dismiss"), Binding("ctrl+c", "app.quit")]

    def __init__(self, logs: Sequence[Path], current: Source) -> None:
        super().__init__()
        self._logs, self._current = logs, current

    def compose(self) -> ComposeResult:
        options = OptionList(*map(self._describe, self._logs), classes="dialog")
        options.border_title = "Logs, newest first"
        options.border_subtitle = "enter: open · esc: cancel"
        options.highlighted = self._logs.index(self._current.log) if self._current.log in self._logs else 0
        yield options

    def _describe(self, log: Path) -> Content:
        try:
            changed = log.stat().st_mtime
        except OSError:
            changed = None
        name = one_line(os.path.relpath(log, self._current.files.project))
        return Content.assemble(
            "● " if log == self._current.log else "  ", (local_time(changed), "dim"), "  ", name
        )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._logs[event.option_index])
