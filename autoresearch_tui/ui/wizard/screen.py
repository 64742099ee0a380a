"""The frame of the wizard, and the app that `plan` opens it in: phases, one page at a time, refusals, keys."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Log, OptionList, Static

from autoresearch_tui.errors import UserError, cure_for
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.ui.theme import STYLES
from autoresearch_tui.ui.themed_app import ThemedApp
from autoresearch_tui.ui.wizard.opening import first_page
from autoresearch_tui.ui.wizard.page import MUTED, Note, Page, Planned
from autoresearch_tui.workflows.plan.dry_run import Watcher
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase

_T = TypeVar("_T")

_TALL = 32
_FRAME_SECONDS = 0.25  # Few frames, because the dry run is being timed.


class WizardScreen(Screen[Planned | None]):
    """Takes the user from a goal to a saved session. Any app can push it: `WizardScreen(files)`.

    It dismisses with None if the user left, and otherwise with `Planned`. If `Planned.launch` is set, the user
    chose to start: that loop has passed its checks and has consent, and the app is to run it. If it is None,
    the session is only saved.
    """

    CSS_PATH = STYLES / "wizard.tcss"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar = [
        Binding("enter", "submit"),  # With priority it would overtake text that is typed fast.
        Binding("escape", "back", priority=True),
        Binding("ctrl+c", "leave", priority=True),
        Binding("up", "app.focus_previous"),
        Binding("down", "app.focus_next"),
    ]

    def __init__(self, project: SessionFiles | Planner, goal: str = "") -> None:
        super().__init__()
        self.planner = project if isinstance(project, Planner) else Planner(project)
        self._goal = goal
        self._pages: list[Page] = []
        self._thread = ThreadPoolExecutor(1)
        self._cancelled = threading.Event()
        self._turn = asyncio.Lock()
        self._lines: deque[str] = deque(maxlen=400)
        self._doing, self._since = "", 0.0
        self._phases, self._keys = Static(id="wizard-phases"), Static(id="wizard-keys")
        self._keys.auto_links = False  # Or the hints that can be clicked lose their colours.
        self._page_area = Container(id="wizard-pages")
        self._so_far = Static(id="wizard-so-far")
        self._status, self._refusal = Note(classes="status"), Note(classes="refusal")

    def compose(self) -> ComposeResult:
        yield self._phases
        yield Container(self._page_area, self._status, self._refusal, self._so_far, id="wizard-body")
        yield self._keys

    def on_mount(self) -> None:
        self._frames = self.set_interval(_FRAME_SECONDS, self._show_progress, pause=True)
        self._run_in_turn(lambda: self.go_to(first_page(self.planner, self._goal)))

    def on_unmount(self) -> None:
        self._cancelled.set()
        self._thread.submit(self.planner.close)
        self._thread.shutdown(wait=False)  # Python waits for it before it exits.

    def on_resize(self, _: events.Resize) -> None:
        self.show_frame()

    async def go_to(self, page: Page) -> None:
        for earlier in self._pages:
            earlier.display = False
        self._pages.append(page)
        await self._page_area.mount(page)
        self._turn_to(page)
        await page.begin()

    async def back_to(self, name: str) -> None:
        while name != self._pages[-1].NAME:
            await self._pages.pop().remove()
        self._turn_to(self._pages[-1])

    async def work(self, job: Callable[[], _T], doing: str = "") -> _T:
        """In the one thread that uses the planner. Meanwhile esc stops it."""
        self._doing, self._since = doing, time.monotonic()
        self._lines.clear()
        self._frames.resume()
        try:
            return await asyncio.wrap_future(self._thread.submit(job))
        finally:
            self._doing = ""
            self._frames.pause()
            if self.is_attached:
                self._show_progress()

    @property
    def watcher(self) -> Watcher:
        return Watcher(self._begin_step, self._lines.append, self._cancelled.is_set)

    def _begin_step(self, step: str) -> None:
        self._doing = step
        self._lines.append(f"── {step}")

    def action_submit(self) -> None:
        """A press that comes early waits its turn, but never answers what the user has not seen."""
        if self._doing or not self._pages:
            return
        page, meaning = self._pages[-1], self._pages[-1].enter_does

        async def submit() -> None:
            if page is self._pages[-1] and meaning == page.enter_does:
                await page.submit()

        self._run_in_turn(submit)

    def on_option_list_option_selected(self, _: OptionList.OptionSelected) -> None:
        self.action_submit()

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_back(self) -> None:
        if self._doing:
            self._cancelled.set()
        else:
            self._run_in_turn(self._back)

    def action_leave(self) -> None:
        self._cancelled.set()
        self._run_in_turn(self._leave)

    def show_frame(self) -> None:
        if not self._pages:
            return
        page = self._pages[-1]
        names = []
        for phase in WizardPhase:
            name = f"{'✓' if phase < page.PHASE else phase.value} {phase.name.title()}"
            style = "bold $primary" if phase is page.PHASE else "$success" if phase < page.PHASE else MUTED
            names.append(
                Content.styled(name if self.size.width >= 76 or phase is page.PHASE else name[0], style)
            )
        self._phases.update(Content("  ").join(names))
        self._so_far.update(so_far(self.planner.plan, page.PHASE))
        self._so_far.display = (
            self.size.height >= _TALL and WizardPhase.GOAL < page.PHASE < WizardPhase.LAUNCH
        )
        back = {"esc": "back"} if len(self._pages) > 1 else {}
        keys = {"esc": "stop"} if self._doing else {"enter": page.enter_does, **page.KEYS, **back}
        self._keys.update(Content("   ").join(_hint(*key) for key in (keys | {"ctrl+c": "leave"}).items()))

    async def _back(self) -> None:
        if len(self._pages) == 1:
            await self._leave()
        else:
            await self._pages.pop().remove()
            self._turn_to(self._pages[-1])

    async def _leave(self) -> None:
        await self.work(self.planner.close, "Tidying up")
        self.finish(None)

    def finish(self, planned: Planned | None) -> None:
        if self.is_active:
            self.dismiss(planned)

    def _run_in_turn(self, action: Callable[[], Awaitable[None]]) -> None:
        async def guarded() -> None:
            async with self._turn:
                self._refusal.say()
                self._cancelled.clear()
                try:
                    await action()
                except UserError as error:
                    self._refusal.say(f"{error.problem.strip()} {error.cure}")
                except OSError as error:
                    self._refusal.say(f"{error}. {cure_for(error)}.")
                self.show_frame()

        self.run_worker(guarded, group="wizard")  # type: ignore[arg-type]

    def _turn_to(self, page: Page) -> None:
        page.display = True
        page.refill()
        self.set_focus(
            next((each for each in page.query("Input, OptionList") if each in self.focus_chain), None)
        )
        self.show_frame()

    def _show_progress(self) -> None:
        self._status.say(self._doing and f"{self._doing}… {time.monotonic() - self._since:.0f}s")
        if lines := [self._lines.popleft() for _ in range(len(self._lines))]:
            for log in self._pages[-1].query(Log):
                log.display = True
                log.write_lines(lines)
        self.show_frame()


def _hint(key: str, label: str) -> Content:
    hint = Content.assemble((key, "bold $primary"), " ", (label, MUTED))
    action = {"enter": "submit", "esc": "back", "ctrl+c": "leave"}.get(key)
    return hint.stylize(f"@click=screen.{action}") if action else hint


def so_far(plan: Plan, phase: WizardPhase) -> Content:
    rows = (
        (WizardPhase.GOAL, "Goal", plan.goal),
        (WizardPhase.SCOPE, "Scope", listed(plan.scope.globs)),
        (WizardPhase.SCOPE, "Off limits", listed(plan.scope.off_limits)),
        (WizardPhase.METRIC, "Metric", plan.measure and plan.measure.metric),
        (WizardPhase.METRIC, "Check", plan.check),
        (WizardPhase.DIRECTION, "Direction", f"{plan.direction} is better"),
    )
    return Content("\n").join(
        Content.assemble((f"{label:<13}", MUTED), one_line(text, 200))
        for decided_in, label, text in rows
        if text and decided_in < phase
    )


class WizardApp(ThemedApp[Planned | None]):
    TITLE = "plan"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, planner: Planner, goal: str = "") -> None:
        super().__init__()
        self._wizard = WizardScreen(planner, goal)

    def on_mount(self) -> None:
        self.push_screen(self._wizard, self.exit)
