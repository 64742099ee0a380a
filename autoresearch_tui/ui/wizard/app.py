"""The app that the plan command opens: only the wizard."""

from autoresearch_tui.ui.themed_app import ThemedApp
from autoresearch_tui.ui.wizard.launch import Planned
from autoresearch_tui.ui.wizard.screen import WizardScreen
from autoresearch_tui.workflows.plan.planner import Planner


class WizardApp(ThemedApp[Planned | None]):
    TITLE = "plan"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, planner: Planner, goal: str = "") -> None:
        super().__init__()
        self._wizard = WizardScreen(planner, goal)

    def on_mount(self) -> None:
        self.push_screen(self._wizard, self.exit)
