"""The dashboard of a past session, as it stood after any run. The loop's keys are not bound here."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.containers import Vertical
from textual.screen import Screen
from textual.widget import Widget

from autoresearch_tui.analysis.replay import Replay
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.actions import PANE_BINDINGS
from autoresearch_tui.ui.browser.keys import REPLAY_KEYS
from autoresearch_tui.ui.dashboard import Dashboard
from autoresearch_tui.ui.detail.scrubber import Scrubber
from autoresearch_tui.ui.key_bar import Hint
from autoresearch_tui.ui.keys import bindings
from autoresearch_tui.ui.lines import Line
from autoresearch_tui.ui.security import security_lines
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View

SECONDS_A_STEP = 0.25
MOST_STEPS_PLAYED = 120
"""A longer session is played several runs at a time."""
_BADGE = "↺ replay   "


class ReplayScreen(Dashboard, inherit_bindings=False):
    GROUPS: ClassVar = {"The replay": REPLAY_KEYS}
    ACTIONS = REPLAY_KEYS
    BINDINGS: ClassVar = [
        *Screen.BINDINGS,
        *ActionScreen.BINDINGS,
        *bindings(ACTIONS, priority=True),
        *PANE_BINDINGS,
    ]

    def __init__(self, replay: Replay, position: int, commands: Sequence[tuple[str, str]]) -> None:
        self._replay, self._shown, self._usages = replay, position, commands
        super().__init__(self._view_at(position), fullscreen=False)
        self._scrubber = Scrubber(replay.runs, position, self._on_move)
        self._playing = False

    def bottom(self) -> Widget:
        return Vertical(self._scrubber, self.key_bar, id="transport")

    def heading(self, width: int) -> Line:
        return [(_BADGE, Tone.WARNING), *super().heading(width - len(_BADGE))]

    def hints(self) -> list[Hint]:
        return ActionScreen.hints(self)

    def labels(self) -> dict[str, str]:
        return {"play": "stop"} if self._playing else {}

    def on_mount(self) -> None:
        self._player = self.set_interval(SECONDS_A_STEP, self._play_on, pause=True)

    def on_screen_suspend(self) -> None:
        self._set_playing(False)

    def _view_at(self, position: int) -> View:
        # A security session's findings are known only as they stand at its end.
        at_end = position >= len(self._replay.runs) - 1
        security = security_lines(self._replay.source) if at_end else None
        return View(self._replay.at(position), commands=self._usages, security=security or (), is_past=True)

    def _on_move(self) -> None:
        self._set_playing(False)
        self.call_later(self._catch_up)

    def _catch_up(self) -> None:
        """Once for all the steps that have piled up."""
        if self._shown != self._scrubber.position:
            self._shown = self._scrubber.position
            self.history.action_follow()
            self.show(self._view_at(self._shown))

    def _set_playing(self, playing: bool) -> None:
        self._playing = playing
        (self._player.resume if playing else self._player.pause)()
        self.key_bar.redraw()

    def _play_on(self) -> None:
        if self._playing:
            runs = len(self._replay.runs)
            self.action_travel(runs // MOST_STEPS_PLAYED + 1)
            self._set_playing(self._scrubber.position < runs - 1)

    def action_play(self) -> None:
        playing = not self._playing
        if self._scrubber.position >= len(self._replay.runs) - 1:
            self._scrubber.go_to(0)
        self._set_playing(playing)

    def action_travel(self, step: int) -> None:
        self._scrubber.go_to(self._scrubber.position + step)

    def action_to_keep(self, step: int) -> None:
        self._scrubber.go_to_keep(step)

    def action_to_start(self) -> None:
        self._scrubber.go_to(self._replay.first_of_segment_at(self._scrubber.position - 1))

    def action_to_end(self) -> None:
        self._scrubber.go_to(len(self._replay.runs))

    def action_review(self) -> None:
        from autoresearch_tui.ui.review.screen import ReviewScreen

        if self.is_active:
            segment = len(self.view.session.segments) - 1
            self.app.push_screen(ReviewScreen(partial(load_session, self._replay.source), segment))

    def action_back(self) -> None:
        if self.maximized or self.history.search.is_on:
            super().action_back()
        else:
            self.action_close()
