"""Sends word of the log on screen to a user who is away, whichever tool writes it."""

import asyncio
import os
import re
from collections.abc import Callable
from functools import partial

from textual.app import App

from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, read_end
from autoresearch_tui.redaction import NOTIFY_VARIABLE
from autoresearch_tui.text import visible
from autoresearch_tui.ui.dialogs import Choice, Dialog
from autoresearch_tui.ui.lines import wrap
from autoresearch_tui.ui.milestones import Notice, NoticeKind

_LOOK_SECONDS = 0.5
_RUN, _NOT_NOW = Choice(("y",), "run it"), Choice(("escape", "n"), "not now")


async def send_word(app: App[None], watch: Watch, post: Callable[[Notice], object], *, asks: bool) -> None:
    """Runs until cancelled. With `asks`, a hook that no loop here has run is put to the user."""
    files = watch.source.files

    def warn(text: str) -> None:
        app.call_later(post, Notice(NoticeKind.WARNING, text))

    command = await asyncio.to_thread(_after_hook, files, warn)
    if not (command or os.environ.get(NOTIFY_VARIABLE)):
        return
    from autoresearch_tui.jobs.notifier import Hook, Notifier

    hook = Hook(command, files.project) if command else None
    if hook and asks and not hook.is_trusted and not watch.session.live:
        text = f"The settings name a command to run when this log needs you:\n\n{visible(hook.command)}"
        question = Dialog("Run this hook?", partial(wrap, text), (_RUN, _NOT_NOW))
        app.push_screen(question, lambda choice: hook.trust() if choice is _RUN else None)
    notifier = Notifier(warn, hook)
    try:
        while True:
            if watch.progress >= 1:
                notifier.look(watch.session)
            await asyncio.sleep(_LOOK_SECONDS)  # By the clock, since silence changes no file.
    finally:
        notifier.close(wait=False)


def _after_hook(files: SessionFiles, warn: Callable[[str], object]) -> str | None:
    if not re.search(r"^[^#\n]*after_hook", read_end(files.settings), re.MULTILINE):
        return None  # Spares most dashboards a slow import.
    from autoresearch_tui.contract.settings import load_settings

    try:
        return load_settings(files).after_hook
    except UserError as error:
        warn(f"`after_hook` is not run. {error}")
        return None
