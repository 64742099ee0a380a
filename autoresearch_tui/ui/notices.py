"""Tells the user: in the footer, in a box, by the bell and by the terminal's own notification."""

import os
import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial

from textual.app import App
from textual.timer import Timer

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.text import one_line, printable
from autoresearch_tui.ui.dialogs import Dialog
from autoresearch_tui.ui.lines import Line, cell, hanging, space, width_of, wrap
from autoresearch_tui.ui.milestones import Notice, NoticeKind
from autoresearch_tui.ui.theme import Tone

FLASH_SECONDS = 5
WARNING_SECONDS = 10
QUIET_SECONDS = 30
"""After a ring, good news and stalls stay silent for this long."""
_URGENT = (NoticeKind.QUESTION, NoticeKind.HALT, NoticeKind.STOP)


class Notices:
    def __init__(
        self, app: App[None], on_change: Callable[[], object], files: Callable[[], SessionFiles]
    ) -> None:
        """`files` gives those of the session on screen."""
        self._app, self._on_change, self._files = app, on_change, files
        self._past: deque[Notice] = deque(maxlen=200)
        self._timer: Timer | None = None
        self._quiet_until = 0.0
        self._switched_to: bool | None = None
        self.flash: Line = []
        """What the footer says for a moment."""
        self.can_review: Callable[[], bool] = bool
        self.unread = 0
        """Warnings that have not been seen in the list."""

    @property
    def rings(self) -> bool:
        """The key overrides the variable, and that the setting."""
        if self._switched_to is not None:
            return self._switched_to
        if variable := os.environ.get("AUTORESEARCH_BELL"):
            return variable.lower() not in ("0", "off", "no", "false")
        return _notify_setting(self._files())

    def post(self, notice: Notice, *, silently: bool = False) -> None:
        """A notice is kept for the list."""
        self._past.append(notice)
        self.unread += notice.kind is NoticeKind.WARNING
        self._on_change()
        if silently:
            return
        title, tone = notice.kind.value
        if notice.kind is NoticeKind.HALT:
            self.tell("The loop halted", notice.text)
        elif notice.kind is NoticeKind.WARNING:
            self.warn(notice.text)
        elif notice.kind is NoticeKind.STOP and self.can_review():
            self._toast(f"{notice.text.strip()}\nPress v to review the keeps.", title)
        elif notice.kind in (NoticeKind.STOP, NoticeKind.TIP) or len(self._app.screen_stack) > 1:
            self._toast(notice.text, title)
        else:
            self._flash([(title, tone), space(2), (one_line(notice.text), Tone.PLAIN)])
        if notice.kind not in (NoticeKind.WARNING, NoticeKind.TIP, NoticeKind.UNDONE):
            self._ring(notice)

    def say(self, message: str, title: str = "") -> None:
        """The answer to a key. It covers nothing, unless it is too long for the footer."""
        line: Line = [(title, Tone.STRONG), space(2 if title else 0), (one_line(message), Tone.ACCENT)]
        if width_of(line) <= self._app.size.width - 4:
            self._flash(line)
        else:
            self._toast(message, title)

    def warn(self, message: str, title: str = "") -> None:
        self._app.clear_notifications()
        text = printable(message)
        self._app.notify(text, title=title, severity="warning", timeout=WARNING_SECONDS, markup=False)

    def tell(self, title: str, text: str) -> None:
        self._app.push_screen(Dialog(title, partial(wrap, text.strip())))

    def switch_bell(self) -> None:
        self._switched_to = not self.rings
        self.say("Notices ring the bell." if self.rings else "Notices are silent.")

    def show_all(self) -> None:
        self.unread = 0
        self._app.clear_notifications()
        self._on_change()
        self._app.push_screen(Dialog("Notices, newest first", partial(listing, list(self._past)[::-1])))

    def _toast(self, message: str, title: str) -> None:
        self._app.clear_notifications()
        self._app.notify(printable(message), title=title, markup=False)

    def _flash(self, line: Line) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self._app.set_timer(FLASH_SECONDS, partial(self._flash, [])) if line else None
        self.flash = line
        self._on_change()

    def _ring(self, notice: Notice) -> None:
        if (notice.kind not in _URGENT and time.monotonic() < self._quiet_until) or not self.rings:
            return
        self._quiet_until = time.monotonic() + QUIET_SECONDS
        self._app.bell()
        # Textual has no public way to send a sequence of one's own.
        if driver := self._app._driver:
            driver.write(notification(f"{notice.kind.value[0][2:]}: {notice.text}", os.environ))


def _notify_setting(files: SessionFiles) -> bool:
    if not os.path.lexists(files.settings):
        return True
    from autoresearch_tui.contract.settings import load_settings

    try:
        return load_settings(files).notify
    except UserError:  # A start names the mistake. Until then, a ring too many does the least harm.
        return True


def notification(text: str, environment: Mapping[str, str]) -> str:
    """The sequence for a desktop notification. A terminal that does not know it ignores it."""
    text = one_line(text, 200).replace(";", ",")
    if environment.get("TERM", "").startswith(("foot", "rxvt")) or environment.get("VTE_VERSION"):
        sequence = f"\x1b]777;notify;autoresearch;{text}\x07"
    else:
        sequence = f"\x1b]9;autoresearch · {text}\x07"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if environment.get("TMUX") else sequence


def listing(notices: list[Notice], width: int) -> list[Line]:
    lines: list[Line] = []
    for notice in notices:
        title, tone = notice.kind.value
        clock = time.strftime("%H:%M  ", time.localtime(notice.moment))
        lines += hanging([(clock, Tone.MUTED), (cell(title, 13), tone)], one_line(notice.text, 2000), width)
    return lines or [[("Nothing yet. New bests, stalls, stops and warnings collect here.", Tone.MUTED)]]
