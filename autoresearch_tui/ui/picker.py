"""Lists to choose from: logs, tournaments and columns."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList

from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.columns import Column
from autoresearch_tui.ui.dialogs import CANCEL_HINT, clickable
from autoresearch_tui.ui.marks import local_time

if TYPE_CHECKING:
    from autoresearch_tui.workflows.autoreason.records import TournamentSummary


_T = TypeVar("_T")


class Picker(ModalScreen[_T]):
    BINDINGS: ClassVar = [
        Binding("escape,q", "dismiss"),
        Binding("ctrl+c", "app.quit"),
        Binding("j", "focused.cursor_down"),
        Binding("k", "focused.cursor_up"),
    ]

    def __init__(
        self, title: str, rows: Mapping[_T, Content], current: _T | None, verb: str = "open"
    ) -> None:
        super().__init__()
        self._heading, self._rows, self._current, self._verb = title, rows, current, verb

    def compose(self) -> ComposeResult:
        options = OptionList(*self._rows.values(), classes="dialog")
        options.border_title = self._heading
        options.border_subtitle = clickable(("enter", self._verb, "focused.select"), CANCEL_HINT)
        options.highlighted = next((n for n, each in enumerate(self._rows) if each == self._current), 0)
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(list(self._rows)[event.option_index])


class ColumnChooser(ModalScreen[None]):
    """Stands at the side, so that the history is seen to change."""

    BINDINGS: ClassVar = [Binding("escape,q,C", "dismiss"), Binding("ctrl+c", "app.quit")]

    def __init__(
        self, choices: Sequence[tuple[Column, bool]], choose: Callable[[dict[str, bool]], object]
    ) -> None:
        super().__init__(classes="columns")
        self._columns, self._choose = [column for column, _ in choices], choose
        self._shown = {column.key: is_shown for column, is_shown in choices}
        self._options = OptionList(*map(self._describe, self._columns), classes="dialog")

    def compose(self) -> ComposeResult:
        self._options.border_title = "Columns"
        hints = ("enter", "show or hide", "focused.select"), ("esc", "done", "screen.dismiss")
        self._options.border_subtitle = clickable(*hints)
        yield self._options

    def _describe(self, column: Column) -> Content:
        return Content(f"[{'✓' if self._shown[column.key] else ' '}] {column.name}")

    def key_space(self) -> None:
        self._options.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        column = self._columns[event.option_index]
        self._shown[column.key] ^= True
        self._options.replace_option_prompt_at_index(event.option_index, self._describe(column))
        self._choose(self._shown)


def column_picker(title: str, columns: Iterable[Column], current: str) -> Picker[str]:
    rows = {column.key: Content(column.name) for column in columns}
    return Picker(title, rows, current, "choose").add_class("columns")


def log_picker(logs: Sequence[Path], current: Source) -> Picker[Path]:
    project = current.files.project
    rows = {log: _dated(_changed(log), os.path.relpath(log, project), log == current.log) for log in logs}
    return Picker("Logs, newest first", rows, current.log)


def tournament_picker(tournaments: Sequence["TournamentSummary"]) -> Picker[Path]:
    rows = {each.folder: _dated(each.updated_at, each.name, False) for each in tournaments}
    return Picker("Tournaments, newest first", rows, None)


def _dated(changed: float | None, name: str, is_current: bool) -> Content:
    return Content.assemble("● " if is_current else "  ", (local_time(changed), "dim"), "  ", one_line(name))


def _changed(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except OSError:
        return None
