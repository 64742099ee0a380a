"""Textual's footer, showing the keys that matter now and that fit, and a passing notice."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding
from textual.widgets import Footer

from autoresearch_tui.ui.keys import key_named
from autoresearch_tui.ui.line_view import TextBlock
from autoresearch_tui.ui.lines import Line, width_of

Hint = tuple[str, str]
"""A key's label, and what it does."""
_PADDING = 3
"""Around a key and after its words."""


def fitting(hints: Sequence[Hint], width: int) -> list[Hint]:
    """The last two, the palette with all the others and the way out, give way last."""
    shown = [*hints]
    while shown and sum(cell_len(key + words) + _PADDING for key, words in shown) > width:
        del shown[max(len(shown) - 3, 0)]
    return shown


class KeyBar(Footer):
    def __init__(self, hints: Callable[[], Sequence[Hint]], notice: Callable[[], Line]) -> None:
        super().__init__(id="key-bar", show_command_palette=False)
        self._hints, self._notice = hints, notice
        self._shown: list[Hint] = []
        self._said: Line = []

    @property
    def shown_bindings(self) -> dict[str, ActiveBinding]:
        """The footer asks its screen for these. A click on one presses its key."""
        keys = (Binding(key_named(key), key, words, key_display=key) for key, words in self._shown)
        return {binding.key: ActiveBinding(self.screen, binding, True) for binding in keys}

    def compose(self) -> ComposeResult:
        yield from super().compose()
        if self._said:
            notice = TextBlock(lambda _: [self._said])
            notice.styles.width = min(width_of(self._said), self.size.width)
            yield notice

    async def recompose(self) -> None:
        await super().recompose()
        # Every key watches this, and Textual lets go of the removed ones only when it changes.
        self.mutate_reactive(Footer.compact)

    def bindings_changed(self, screen: object) -> None:
        """`redraw` decides, since Footer would wait until the terminal is the focused window."""

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        said = self._notice()
        shown = fitting(self._hints(), self.size.width - width_of(said))
        if (shown, said) != (self._shown, self._said):
            self._shown, self._said, self._bindings_ready = shown, said, True
            self.call_after_refresh(self.refresh, recompose=True)
