"""The dashboard of a past session, as it stood after any run. The loop's keys are not bound here."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen

from autoresearch_tui.analysis.replay import Replay
from autoresearch_tui.ui.actions import ENLARGING_ACTIONS, key_named
from autoresearch_tui.ui.bars import KeyBar, TopBar
from autoresearch_tui.ui.browser.keys import REPLAY_KEYS
from autoresearch_tui.ui.dashboard import Dashboard
from autoresearch_tui.ui.detail import frame
from autoresearch_tui.ui.detail.frame import Button, Buttons
from autoresearch_tui.ui.detail.scrubber import Scrubber, nearest_keep
from autoresearch_tui.ui.lines import Line, key_at
from autoresearch_tui.ui.panes.command_reference import CommandReference, described_keys
from autoresearch_tui.ui.security.summary import security_lines
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View

SECONDS_A_STEP = 0.25
MOST_STEPS_PLAYED = 120
"""A longer session is played several runs at a time."""
_BADGE = "↺ replay   "


class ReplayBar(TopBar):
    def draw(self, width: int, height: int) -> list[Line]:
        return [[(_BADGE, Tone.WARNING), *line] for line in super().draw(width - len(_BADGE), height)]


class ReplayReference(CommandReference):
    KEYS: ClassVar = REPLAY_KEYS

    def _described(self, width: int) -> list[Line]:
        return [*described_keys(REPLAY_KEYS, width), *self._commands(width)]

    def on_click(self, event: events.Click) -> None:
        """The dashboard's own hints are answered by every pane already."""
        shown = key_at(*self.line_under(event))
        for key in REPLAY_KEYS:
            if key.key_label == shown and not key_named(shown):
                self.screen.call_later(self.screen.run_action, key.name)


class ReplayScreen(Dashboard, inherit_bindings=False):
    KEYS: ClassVar = (*REPLAY_KEYS, *ENLARGING_ACTIONS)
    BINDINGS: ClassVar = [*Screen.BINDINGS, *frame.bindings_of(KEYS)]
    COMMANDS: ClassVar = {frame.KeyCommands}
    ALLOW_IN_MAXIMIZED_VIEW = "TopBar, #transport"

    def __init__(self, replay: Replay, position: int, commands: Sequence[tuple[str, str]]) -> None:
        self._replay, self._position, self._usages = replay, position, commands
        self._shown = position
        super().__init__(self._view_at(position), fullscreen=False)
        self.add_class("review")
        self._bars = ReplayBar(self.view), self._bars[1]
        reference = ReplayReference(self.view)
        for panes in (self._side, self.panes):
            panes[:] = [reference if isinstance(pane, CommandReference) else pane for pane in panes]
        self.chart.all_runs = True
        self._scrubber = Scrubber(replay.runs, position, self._go_to)
        self._keys = Buttons(self._footer)
        self._playing = False

    def compose(self) -> ComposeResult:
        yield from (widget for widget in super().compose() if not isinstance(widget, KeyBar))
        yield Vertical(self._scrubber, self._keys, id="transport")

    def on_mount(self) -> None:
        self._player = self.set_interval(SECONDS_A_STEP, self._play_on, pause=True)

    def on_screen_suspend(self) -> None:
        self._set_playing(False)

    def _view_at(self, position: int) -> View:
        # A security session's findings are known only as they stand at its end.
        at_end = position >= len(self._replay.runs) - 1
        security = security_lines(self._replay.source) if at_end else None
        return View(self._replay.at(position), commands=self._usages, security=security or ())

    def _footer(self, width: int) -> list[Button]:
        return frame.footer(REPLAY_KEYS, width, **({"play": "stop"} if self._playing else {}))

    def _go_to(self, position: int, *, playing: bool = False) -> None:
        self._set_playing(playing)
        if self._replay.runs:
            self._position = max(0, min(position, len(self._replay.runs) - 1))
            self._scrubber.point_at(self._position)
            self.call_later(self._catch_up)

    def _catch_up(self) -> None:
        """Once for all the steps that have piled up."""
        if self._shown != self._position:
            self._shown = self._position
            self.history.action_follow()
            self.show(self._view_at(self._position))

    def _set_playing(self, playing: bool) -> None:
        if playing != self._playing:
            self._playing = playing
            (self._player.resume if playing else self._player.pause)()
            self._keys.redraw()

    def _play_on(self) -> None:
        runs = len(self._replay.runs)
        following = self._position + runs // MOST_STEPS_PLAYED + 1
        if self._playing:
            self._go_to(following, playing=following < runs - 1)

    def action_play(self) -> None:
        at_end = self._position >= len(self._replay.runs) - 1
        self._go_to(0 if at_end else self._position, playing=not self._playing)

    def action_travel(self, step: int) -> None:
        self._go_to(self._position + step)

    def action_to_keep(self, step: int) -> None:
        self._go_to(nearest_keep(self._replay.runs, self._position, step))

    def action_to_start(self) -> None:
        self._go_to(self._replay.first_of_segment_at(self._position - 1))

    def action_to_end(self) -> None:
        self._go_to(len(self._replay.runs))

    def action_back(self) -> None:
        if self.maximized or self.history.search.is_on:
            super().action_back()
        else:
            self.action_close()

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()
