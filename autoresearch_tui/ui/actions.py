"""Everything that a key can do. The bindings, the footer, the palette and pane 8 all come from here."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Action:
    name: str
    """The `action_` method of the dashboard screen, or of the app with the prefix `app.`."""
    keys: str
    label: str
    purpose: str
    in_footer: bool = True

    @property
    def key_label(self) -> str:
        return self.keys.split(",")[0].replace("ctrl+", "^").replace("escape", "esc")


ACTIONS = (
    Action("app.start", "s", "start", "Start the experiment loop"),
    Action("app.pause", "p", "pause", "Pause after this experiment, or resume"),
    Action("switch_view", "f", "view", "Switch between the standard view and all ten panes"),
    Action("switch_range", "a", "range", "Chart all runs, or the last 25", in_footer=False),
    Action("app.choose_log", "l", "logs", "Switch to another log of this project"),
    Action("app.show_context", "c", "context", "Show the agent's context and the budget", in_footer=False),
    Action("open_run", "enter", "open", "Show the selected run in full", in_footer=False),
    Action("back", "escape", "back", "Shrink the pane, or return to the newest run", in_footer=False),
    Action("explain", "?", "explain", "Explain the focused pane's figures"),
    Action("app.command_palette", "ctrl+p", "palette", "Search every action, and the themes"),
    Action("app.quit", "q,ctrl+c,ctrl+q", "quit", "Quit, asking first if a loop is running"),
)
PANE_KEYS = "1234567890"
ENLARGE = Action("enlarge", "1-0", "enlarge", "Enlarge pane 1 to 10, or shrink it again")
LISTED_ACTIONS = (*ACTIONS[:3], ENLARGE, *ACTIONS[3:])


def bindings() -> list[BindingType]:
    return [
        *(Binding(action.keys, action.name, action.label) for action in ACTIONS),
        *(Binding(key, f"{ENLARGE.name}('{key}')", ENLARGE.label) for key in PANE_KEYS),
    ]
