"""Keeps a Watch up to date without ever holding up the screen, and says when there is something new."""

import asyncio
import contextlib
import importlib
import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.job import JobEvent, read_notice
from autoresearch_tui.journal.follower import FileChangedError, FileFollower

CHUNK_BYTES = 256 << 10
POLL_SECONDS = 0.5
LOADING_FRAME_SECONDS = 0.25
KEPT_LINES = 2000
_PIECE_BYTES = 1 << 20
_CLOCK_SLACK = 2


class Follower:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self.preview: Session | None = None
        self._previewed: Session | None = None
        self._hint = asyncio.Event()
        beside = SessionFiles(watch.source.files.project, watch.source.log.parent)
        self.output = Tail(beside.live_output)
        self._notices = Tail(beside.notices)
        self.events: list[JobEvent] = []
        """What a loop in another process has said, until someone takes it from here."""
        self.read()

    def look_now(self) -> None:
        self._hint.set()

    async def follow(self, on_change: Callable[[], object]) -> None:
        """Runs until cancelled. File events are only hints: the timer covers those that are lost."""
        folders: dict[Path, int] = {}
        listener: asyncio.Task[None] | None = None
        try:
            while True:
                await self._catch_up(on_change)
                # A watch goes silent when its folder is replaced, and cannot be set on a missing one.
                if (present := self._folders()) != folders:
                    if listener:
                        listener.cancel()
                    folders, listener = present, asyncio.create_task(self._listen(list(present)))
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self._hint.wait()
                self._hint.clear()
        finally:
            if listener:
                listener.cancel()

    def read(self) -> bool:
        """One step. True if it found something new."""
        progress = self.watch.progress
        changed = self.watch.poll(CHUNK_BYTES)
        if self.watch.progress >= 1:
            self.preview = None
        elif self.watch.session is not self._previewed:
            self.preview = self.watch.preview()
        self._previewed = self.watch.session if self.watch.session.total_runs else None
        if live := self.watch.session.live:
            said = [] if live.pid == os.getpid() else self._notices.poll(live.pid_started)
            self.events += filter(None, map(read_notice, said))
            changed |= bool(self.output.poll(live.pid_started) or said)
        return changed or self.watch.progress != progress

    async def _catch_up(self, on_change: Callable[[], object]) -> None:
        clock = asyncio.get_running_loop().time
        shown_at = clock()
        changed = self.read()
        while self.watch.progress < 1:
            if clock() - shown_at > LOADING_FRAME_SECONDS:
                on_change()
                shown_at = clock()
            # Long enough for a key press or a repaint to pass through Textual's queues.
            await asyncio.sleep(0.002)
            changed |= self.read()
        if changed:
            on_change()

    def _folders(self) -> dict[Path, int]:
        source, inodes = self.watch.session.source, {}
        for folder in (source.log.parent, source.files.folder):
            with contextlib.suppress(OSError):
                inodes[folder] = os.stat(folder).st_ino  # noqa: PTH116
        return inodes

    async def _listen(self, folders: list[Path]) -> None:
        watchfiles = await asyncio.to_thread(importlib.import_module, "watchfiles")
        # Where the system has no watch to give, the timer alone does the job.
        with contextlib.suppress(OSError, RuntimeError):
            changes = watchfiles.awatch(*folders, watch_filter=None, recursive=False, debounce=50, step=20)
            async for _ in changes:
                self._hint.set()


class Tail:
    """The last lines of a file. They outlast the file, which its writer replaces from time to time."""

    def __init__(self, path: Path) -> None:
        self._file = FileFollower(path)
        self.lines: deque[str] = deque(maxlen=KEPT_LINES)

    def poll(self, since: float) -> list[str]:
        """The new lines, unless the file was last written before that time, by an earlier loop."""
        try:
            new = [text for _, _, text in self._file.read(_PIECE_BYTES) if text]
        except FileChangedError:
            self._file = FileFollower(self._file.path)
            return self.poll(since)
        except UserError:
            return []
        if self._file.modified < since - _CLOCK_SLACK:
            return []
        self.lines.extend(new)
        return new
