"""What all screens with a table of keys share: their help, their footer, and the way out."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar, TypeVar

from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

from autoresearch_tui.ui import dialogs
from autoresearch_tui.ui.dialogs import Dialog
from autoresearch_tui.ui.key_bar import Hint, KeyBar
from autoresearch_tui.ui.keys import Action
from autoresearch_tui.ui.line_view import TextBlock
from autoresearch_tui.ui.lines import Line

Answer = TypeVar("Answer")


class ActionScreen(Screen[Answer]):
    BINDINGS: ClassVar = [Binding("ctrl+c", "app.quit")]
    ACTIONS: ClassVar[Sequence[Action]]
    """The palette offers them all."""
    EXPLANATION: ClassVar[Mapping[str, str]]

    def __init__(self) -> None:
        super().__init__()
        self.top_bar = TextBlock(lambda width: [self.heading(width)], id="top-bar")
        self.key_bar = KeyBar(self.hints, self.notice)

    def heading(self, width: int) -> Line:
        raise NotImplementedError

    def labels(self) -> Mapping[str, str]:
        """Those that differ from the table's just now, by the action's name."""
        return {}

    def hints(self) -> list[Hint]:
        """For the footer, the most useful first."""
        labels = self.labels()
        shown = ((action.key_label, labels.get(action.name, action.label)) for action in self.ACTIONS)
        return [(key, label) for key, label in shown if label]

    def notice(self) -> Line:
        return []

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """What the footer shows. Keys are looked up in BINDINGS, not here."""
        return self.key_bar.shown_bindings

    def redraw_bars(self) -> None:
        self.top_bar.redraw()
        self.key_bar.redraw()

    def action_explain(self) -> None:
        meanings = {**self.EXPLANATION, **{action.key_label: action.purpose for action in self.ACTIONS}}
        self.app.push_screen(Dialog(self.title or "", partial(dialogs.explanation, meanings)))

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()
