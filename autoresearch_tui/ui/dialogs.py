"""Questions and longer texts, over the dashboard."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen

from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.text import visible
from autoresearch_tui.ui.line_view import TextBlock
from autoresearch_tui.ui.lines import Line, cell, field, hanging, wrap
from autoresearch_tui.ui.live_lines import evidence
from autoresearch_tui.ui.theme import Tone

if TYPE_CHECKING:
    from autoresearch_tui.ui.detail.diff_rows import DiffRow


Body = Callable[[int], list[Line]]
"""Makes a dialog's lines for a width."""


@dataclass(frozen=True)
class Choice:
    keys: tuple[str, ...]
    label: str


CLOSE = Choice(("escape", "enter", "q", "question_mark"), "close")
CANCEL = Choice(("escape", "n"), "cancel")
CANCEL_HINT = ("esc", "cancel", "screen.dismiss")


def clickable(*hints: tuple[str, str, str]) -> Content:
    """Each hint is a key, its label, and the action that a click runs."""
    return Content("   ").join(
        Content.assemble((key, "bold $primary"), " ", label).stylize(f"@click={action}")
        for key, label, action in hints
    )


class DialogBody(TextBlock, can_focus=True):
    """Has the focus, so that the arrows scroll it."""


class Dialog(ModalScreen[Choice]):
    """Ends with the choice that was pressed or clicked."""

    BINDINGS: ClassVar = [Binding("ctrl+c", "app.quit")]

    def __init__(self, title: str, body: Body, choices: Sequence[Choice] = (CLOSE,)) -> None:
        super().__init__()
        self._heading, self._body, self._choices = title, body, choices

    def compose(self) -> ComposeResult:
        body = DialogBody(self._body).add_class("dialog")
        body.border_title = Content(self._heading)
        body.border_subtitle = clickable(
            *(
                (choice.keys[0].replace("escape", "esc"), choice.label, f"screen.choose({index})")
                for index, choice in enumerate(self._choices)
            )
        )
        yield body

    def action_choose(self, index: int) -> None:
        if self.is_active:
            self.dismiss(self._choices[index])

    def on_key(self, event: events.Key) -> None:
        for index, choice in enumerate(self._choices):
            if event.key in choice.keys:
                event.stop()
                self.action_choose(index)


def explanation(figures: Mapping[str, str], width: int) -> list[Line]:
    column = max(map(len, figures)) + 2
    lines: list[Line] = []
    for name, meaning in figures.items():
        lines += [*hanging([(cell(name, column), Tone.ACCENT)], meaning, width), []]
    return lines[:-1]


def plan(budget: str, commands: Sequence[tuple[str, str]], context: str, width: int) -> list[Line]:
    """Commands are shown whole, never cut: the user is asked to trust them."""
    lines = [*hanging(field("Budget"), budget, width), []]
    for label, command in commands:
        lines += hanging(field(label.capitalize()), visible(command), width, Tone.ACCENT)
    told = [[("What the agent is told", Tone.STRONG)], *wrap(context, width, Tone.MUTED)]
    return [*lines, [], *told] if commands else lines + told


def waiting_keep(live: LiveState, change: Sequence["DiffRow"], width: int) -> list[Line]:
    whole = (line for row in change for line in row.lines(width))
    return [*wrap(live.detail, width), *evidence(live, width), [], *whole]
