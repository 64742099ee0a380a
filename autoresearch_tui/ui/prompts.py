"""The boxes that take typing."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.events import Click, Key, Paste
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import printable
from autoresearch_tui.ui.dialogs import CANCEL_HINT, clickable

_EDITING_KEYS = {
    binding.key: binding.action
    for binding in Binding.make_bindings(Input.BINDINGS)
    if binding.action.startswith(("delete", "cursor", "home", "end", "select", "submit"))
}


class PromptInput(Input):
    def on_mount(self) -> None:
        self.cursor_blink = False

    async def on_key(self, event: Key) -> None:
        """Textual runs an editing key only once it has bubbled up, by when quick typing has overtaken it."""
        if action := _EDITING_KEYS.get(event.key):
            event.stop().prevent_default()
            await self.run_action(action)

    def on_paste(self, event: Paste) -> None:
        """Textual would drop all but the first line."""
        event.text = " ".join(printable(event.text).split("\n"))


class FormDialog(ModalScreen[None]):
    """Stays open, with what was typed, for as long as `submit` refuses it."""

    BINDINGS: ClassVar = [
        Binding("escape,ctrl+c", "dismiss"),
        Binding("tab,down", "app.focus_next", priority=True),
        Binding("shift+tab,up", "app.focus_previous", priority=True),
    ]

    def __init__(
        self, title: str, about: str, fields: Mapping[str, str], submit: Callable[..., object]
    ) -> None:
        """`fields` holds each label and its first text. `submit` gets the texts in that order."""
        super().__init__()
        self._heading, self._submit = title, submit
        self._about = Static(Content(about), classes="about")
        self._fields = {label: PromptInput(text, compact=True) for label, text in fields.items()}

    def compose(self) -> ComposeResult:
        rows = (
            Horizontal(Static(Content(label), classes="label"), box) for label, box in self._fields.items()
        )
        form = Vertical(*rows, self._about, classes="dialog form").set_class(len(self._fields) > 1, "table")
        form.border_title = Content(self._heading)
        form.border_subtitle = clickable(("enter", "send", "screen.submit"), CANCEL_HINT)
        yield form

    def on_mount(self) -> None:
        self.set_focus(next(iter(self._fields.values())))

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        if not self.is_active:
            return
        try:
            self._submit(*(box.value for box in self._fields.values()))
        except UserError as error:
            self._about.update(Content(printable(f"! {error.problem}")))
            self._about.add_class("refused")
        else:
            self.dismiss()


class SearchBox(ModalScreen[None]):
    """Takes the footer's place, and leaves the history in sight as it narrows."""

    BINDINGS: ClassVar = [Binding("escape,ctrl+c", "clear"), Binding("down,up,tab", "dismiss")]

    def __init__(self, text: str, among: str, search: Callable[[str], object]) -> None:
        super().__init__()
        self._search = search
        self._box = PromptInput(text, placeholder=f"words in a {among}", compact=True)

    def compose(self) -> ComposeResult:
        hints = clickable(("enter", "done", "screen.dismiss"), ("esc", "clear", "screen.clear"))
        yield Horizontal(Static("/", classes="label"), self._box, Static(hints))

    def on_mount(self) -> None:
        self.set_focus(self._box)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.is_active:
            self._search(event.value)

    def on_input_submitted(self) -> None:
        self._close_with(self._box.value)

    def on_click(self, event: Click) -> None:
        if event.widget is self:
            self._close_with(self._box.value)

    def action_clear(self) -> None:
        self._close_with("")

    def _close_with(self, text: str) -> None:
        if self.is_active:
            self._search(text)
            self.dismiss()
