"""What the screens for review are made of: boxes, bars that can be clicked, and one table of keys each."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.screen import Screen

from autoresearch_tui.ui import texts
from autoresearch_tui.ui.dialogs import Dialog
from autoresearch_tui.ui.keys import PALETTE, Action, bindings
from autoresearch_tui.ui.line_view import Drawn, LineView
from autoresearch_tui.ui.lines import Line, hint, space, width_of

GAP = 3
Button = tuple[Line, str]
"""What it shows, and the screen's action that a click on it runs."""


def bindings_of(keys: Sequence[Action]) -> list[BindingType]:
    return [*bindings(keys, priority=True), Binding("ctrl+c", "app.quit")]


def explain(screen: Screen[Any], title: str, figures: Mapping[str, str], keys: Sequence[Action]) -> None:
    meanings = {**figures, **{key.key_label: key.purpose for key in keys}}
    screen.app.push_screen(Dialog(title, partial(texts.explanation, meanings)))


class KeyCommands(Provider):
    """Offers the KEYS of its screen in the command palette."""

    def _commands(self) -> list[tuple[Action, Callable[[], Any]]]:
        keys: Sequence[Action] = getattr(self.screen, "KEYS", ())
        return [(key, partial(self.screen.run_action, key.name)) for key in keys if key is not PALETTE]

    async def discover(self) -> Hits:
        for key, run in self._commands():
            yield DiscoveryHit(key.purpose, run, help=f"Key: {key.key_label}")

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for key, run in self._commands():
            if score := matcher.match(key.purpose):
                yield Hit(score, matcher.highlight(key.purpose), run, help=f"Key: {key.key_label}")


class Box(Drawn):
    DEFAULT_CLASSES = "box"

    def __init__(self, title: str, lines: Callable[[int], list[Line]], *, id: str) -> None:
        super().__init__(lines, id=id)
        self.border_title = title


def toned(view: LineView, line: Line) -> Text | None:
    """The line for a border, where a plain string would be read as markup."""
    return Text.assemble(*((text, view.palette.tones[tone]) for text, tone in line)) if line else None


class Buttons(LineView, can_focus=False):
    """One line of things to click."""

    def __init__(self, buttons: Callable[[int], list[Button]], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._buttons = buttons
        self._ends: list[tuple[int, str]] = []

    def draw(self, width: int, height: int) -> list[Line]:
        buttons = self._buttons(width)
        spare = width - sum(width_of(line) for line, _ in buttons)
        gap = max(1, min(GAP, spare // max(len(buttons) - 1, 1)))
        line: Line = []
        self._ends = []
        for shown, action in buttons:
            line += [space(gap), *shown] if line else shown
            self._ends.append((width_of(line) + 1, action))
        return [line]

    def on_click(self, event: events.Click) -> None:
        x = event.x - self.gutter.left
        if action := next((action for end, action in self._ends if x < end), ""):
            # In the screen's own turn, since the action may close it and this widget with it.
            self.screen.call_later(self.screen.run_action, action)


def footer(keys: Sequence[Action], width: int, **labels: str) -> list[Button]:
    """As many as fit. The last two, the palette with all the others and the way out, give way last.

    `labels` replace those of the actions that they name.
    """
    buttons = [
        (hint(key.key_label, label), key.name) for key in keys if (label := labels.get(key.name, key.label))
    ]
    while len(buttons) > 1 and sum(width_of(line) + 2 for line, _ in buttons) - 2 > width:
        del buttons[max(len(buttons) - 3, 0)]
    return buttons
