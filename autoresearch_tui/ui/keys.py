"""A screen lists its keys once, as actions. Its bindings, footer, palette and help all come from that list."""

from collections.abc import Iterable
from dataclasses import dataclass

from textual.binding import Binding, BindingType

_KEY_LABELS = {
    "escape": "esc",
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


@dataclass(frozen=True)
class Action:
    name: str
    """The `action_` method of the screen, or of the app with the prefix `app.`."""
    keys: str
    label: str
    """For the footer. Without one, the key is left to the palette and the help."""
    purpose: str
    takes_text: bool = False
    """Handled before the next key is, so that fast typing goes into its box and is not taken for keys."""

    @property
    def key_label(self) -> str:
        key = self.keys.split(",")[0]
        return _KEY_LABELS.get(key, key.replace("ctrl+", "^"))


PALETTE = Action("app.command_palette", "ctrl+p", "palette", "Search every action, and the themes")
THEME = Action("app.switch_theme", "T", "", "Switch between the light theme and the dark one")


def bindings(actions: Iterable[Action], *, priority: bool = False) -> list[BindingType]:
    """With priority they come before the focused widget's, which would take the arrows to scroll."""
    return [
        Binding(action.keys, action.name, action.purpose, priority=priority or action.takes_text)
        for action in actions
    ]
