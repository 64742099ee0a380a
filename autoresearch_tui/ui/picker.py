"""Chooses among a project's logs, or its tournaments."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList

from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.dialogs import CANCEL_HINT, clickable
from autoresearch_tui.ui.marks import local_time

if TYPE_CHECKING:
    from autoresearch_tui.workflows.autoreason.records import TournamentSummary


class Picker(ModalScreen[Path]):
    BINDINGS: ClassVar = [Binding("escape,q", "dismiss"), Binding("ctrl+c", "app.quit")]

    def __init__(
        self, title: str, rows: Mapping[Path, tuple[float | None, str]], current: Path | None
    ) -> None:
        """`rows` holds the time and the name of each path."""
        super().__init__()
        self._heading, self._rows, self._current = title, rows, current

    def compose(self) -> ComposeResult:
        options = OptionList(*map(self._describe, self._rows), classes="dialog")
        options.border_title = self._heading
        options.border_subtitle = clickable(("enter", "open", "focused.select"), CANCEL_HINT)
        options.highlighted = next((n for n, path in enumerate(self._rows) if path == self._current), 0)
        yield options

    def _describe(self, path: Path) -> Content:
        changed, name = self._rows[path]
        mark = "● " if path == self._current else "  "
        return Content.assemble(mark, (local_time(changed), "dim"), "  ", one_line(name))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._rows)[event.option_index])


def log_picker(logs: Sequence[Path], current: Source) -> Picker:
    rows = {log: (_changed(log), os.path.relpath(log, current.files.project)) for log in logs}
    return Picker("Logs, newest first", rows, current.log)


def tournament_picker(tournaments: Sequence["TournamentSummary"]) -> Picker:
    return Picker("Tournaments, newest first", {t.folder: (t.updated_at, t.name) for t in tournaments}, None)


def _changed(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except OSError:
        return None
