"""A screen lists its keys once, as actions. Its bindings, footer, palette and help all come from that list."""

from collections.abc import Iterable
from dataclasses import dataclass

from textual.binding import Binding, BindingType

_KEY_LABELS = {"escape": "esc", "left": "←", "right": "→", "up": "↑", "down": "↓", "ctrl+p": "^p"}
_KEY_LABELS |= {"pageup": "pgup", "pagedown": "pgdn"}
_KEYS_BY_LABEL = {label: key for key, label in _KEY_LABELS.items()} | {"1-0": "4"}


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
        return _KEY_LABELS.get(key, key)


PALETTE = Action("app.command_palette", "ctrl+p", "palette", "Search every action, and the themes")
THEME = Action("app.switch_theme", "T", "", "Switch between the light theme and the dark one")


def bindings(actions: Iterable[Action], *, priority: bool = False) -> list[BindingType]:
    """With priority they come before the focused widget's, which would take the arrows to scroll."""
    return [
        Binding(action.keys, action.name, action.purpose, priority=priority or action.takes_text)
        for action in actions
    ]


def key_named(label: str) -> str:
    """Textual's name for the key in a hint."""
    if label in _KEYS_BY_LABEL or len(label) > 1:
        return _KEYS_BY_LABEL.get(label, label)
    return next(iter(Binding.make_bindings([(label, "")]))).key
