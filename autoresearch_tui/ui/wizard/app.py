"""The app that the plan command opens: only the wizard."""

from functools import partial
from typing import Any

from autoresearch_tui.ui.styles import STYLES
from autoresearch_tui.ui.termination import on_termination, surviving_hang_up
from autoresearch_tui.ui.themed_app import ThemedApp
from autoresearch_tui.ui.wizard.launch import Planned
from autoresearch_tui.ui.wizard.screen import WizardScreen
from autoresearch_tui.workflows.plan.planner import Planner


class WizardApp(ThemedApp[Planned | None]):
    TITLE = "plan"
    CSS_PATH = STYLES / "dashboard.tcss"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, planner: Planner, goal: str = "") -> None:
        super().__init__()
        self._wizard = WizardScreen(planner, goal)

    async def run_async(self, **options: Any) -> Planned | None:
        with surviving_hang_up():
            return await super().run_async(**options)

    def on_mount(self) -> None:
        if not self.is_headless:
            on_termination(partial(self.call_later, self.exit))
        self.push_screen(self._wizard, self.exit)
