"""Runs a command in bounded time and memory, leaving nothing of it behind; or starts one, detached."""

import fcntl
import math
import os
import platform
import select
import selectors
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.callbacks import ignore, never
from autoresearch_tui.redaction import NOTIFY_VARIABLE
from autoresearch_tui.system.process_family import Family, end_orphans
from autoresearch_tui.system.process_output import (
    OUTPUT_HEAD,
    OUTPUT_TAIL,
    STDOUT_TAIL,
    Excerpt,
    Listener,
    NewestLines,
    Stream,
)

__all__ = ["Finished", "end_orphans", "run"]

_CANCEL_POLL_SECONDS = 0.05
_EXIT_POLL_SECONDS = 0.001  # Only where the system cannot tell us of an exit.
_LINGER_SECONDS = 0.2  # For a filter such as `> >(tee log)`, which passes output on after the command's exit.
_THOROUGH_AFTER_SECONDS = 1.0  # From here on, a look at every process costs little beside the command.
_CHUNK = 1 << 16
_WIDE_PIPE = 1 << 20
_READS_BEFORE_WIDENING = 32
_GATHER_SECONDS = 0.001  # Too short for a writer to fill a wide pipe.


@dataclass(frozen=True, slots=True)
class Finished:
    exit_code: int
    """The signal's number, negated, if one ended it. As in a shell, 127 is not found and 126 not allowed."""
    output: str
    """Both streams; the head and tail if there was too much."""
    stdout: str
    seconds: float
    timed_out: bool = False
    cancelled: bool = False
    cpu_seconds: float = 0.0
    """With that of the offspring that it waited for."""
    lacks_program: bool = False
    """Whether the program could not be started. `output` then says why."""
    peak_bytes: int | None = None
    """See `peak_memory`."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out and not self.cancelled


def run(
    command: str | Sequence[str],
    *,
    cwd: Path | str,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float | None = None,
    cancelled: Callable[[], bool] | None = None,
    on_text: Listener | None = None,
    on_line: Listener | None = None,
    on_start: Callable[[int], object] = ignore,
    owner: str = "",
) -> Finished:
    """Runs a list of arguments, or a string through the shell, with `env` added to our environment.

    `on_text` gets all of the output, in blocks of whole lines without the last ending. `on_line` is for display:
    it gets single lines, and of a flood only the newest. `on_start` gets the process's id.
    If we are killed meanwhile, `end_orphans(owner)` ends what is left.
    """
    family = Family(owner)
    with ExitStack() as cleanup:
        try:
            child, started = _start(command, cwd, {**(env or {}), **family.environment}, stdin)
        except (OSError, ValueError) as error:
            return _not_started(error, cwd)
        family.leader = child.pid
        try:
            on_start(child.pid)
            watch = _ChildMonitor(child, on_text, on_line, cleanup)
            deadline = math.inf if timeout is None else started + timeout
            timed_out, was_cancelled = watch.until_exit(deadline, cancelled or never)
            seconds = (watch.exited_at or time.perf_counter()) - started
            if watch.exited_at:
                watch.read_for(_LINGER_SECONDS)
            family.end(thorough=seconds > _THOROUGH_AFTER_SECONDS or watch.open_pipes > 0, wait=watch.idle)
            watch.finish()
        except BaseException:
            family.end(thorough=True)
            child.poll()
            raise
    exit_code = child.poll()
    return Finished(
        -1 if exit_code is None else exit_code,
        str(watch.output),
        str(watch.stdout),
        seconds,
        timed_out,
        was_cancelled,
        watch.cpu_seconds,
    )


def _start(
    command: str | Sequence[str], cwd: Path | str, env: Mapping[str, str], stdin: str
) -> tuple["subprocess.Popen[bytes]", float]:
    environment = {**os.environ, "PWD": str(Path(cwd).absolute()), **env}
    environment.pop(NOTIFY_VARIABLE, None)  # No agent or benchmark needs this secret.
    # A file, unlike a pipe, never blocks us when the command does not read it.
    with tempfile.TemporaryFile() if stdin else Path(os.devnull).open("rb") as source:
        if stdin:
            source.write(stdin.encode(errors="replace"))
            source.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(
            command if isinstance(command, str) else list(command),
            shell=isinstance(command, str),
            cwd=cwd,
            env=environment,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    return child, started


def _not_started(error: OSError | ValueError, cwd: Path | str) -> Finished:
    lacks_program = False
    if not isinstance(error, OSError) or error.filename is None:
        cause = f"Cannot start the command: {error}."
    elif str(error.filename) == str(cwd):
        cause = f"Cannot enter the folder {cwd}: {error.strerror}."
    else:
        cause, lacks_program = f"Cannot start {error.filename}: {error.strerror}.", True
    return Finished(
        126 if isinstance(error, PermissionError) else 127, cause, "", 0.0, lacks_program=lacks_program
    )


class _ChildMonitor:
    """Reads a child's two pipes and notes the moment of its exit, in one thread."""

    def __init__(
        self,
        child: "subprocess.Popen[bytes]",
        on_text: Listener | None,
        on_line: Listener | None,
        cleanup: ExitStack,
    ) -> None:
        self.output = Excerpt(OUTPUT_HEAD, OUTPUT_TAIL)
        self.stdout = Excerpt(0, STDOUT_TAIL)
        self.exited_at: float | None = None
        self.cpu_seconds = 0.0
        self.open_pipes = 2
        self._child = child
        self._newest = NewestLines(on_line) if on_line else None
        listeners = [each for each in (on_text, self._newest.add if self._newest else None) if each]
        self._reads = 0
        self._chunks: dict[int, int] = {}
        self._is_trickling = False
        self._streams = (
            Stream([self.output, self.stdout], listeners, is_stderr=False),
            Stream([self.output], listeners, is_stderr=True),
        )
        self._selector = cleanup.enter_context(selectors.DefaultSelector())
        for pipe, stream in zip((child.stdout, child.stderr), self._streams, strict=True):
            assert pipe is not None
            self._selector.register(cleanup.enter_context(pipe), selectors.EVENT_READ, stream)
        self._exit_signal = _exit_signal(child.pid, cleanup)
        if self._exit_signal is not None:
            self._selector.register(self._exit_signal, selectors.EVENT_READ)

    def until_exit(self, deadline: float, cancelled: Callable[[], bool]) -> tuple[bool, bool]:
        """Returns whether the deadline came first, and whether cancellation did."""
        ask_at = time.perf_counter() + _CANCEL_POLL_SECONDS
        while True:
            self._gather()
            wait = min(deadline, ask_at) - time.perf_counter()
            self._read(wait if self._exit_signal is not None else min(wait, _EXIT_POLL_SECONDS))
            if self.exited_at is not None:
                return False, False
            now = time.perf_counter()
            if now >= deadline and self._child.poll() is None:
                return True, False
            if now >= ask_at:
                if self._newest:
                    self._newest.flush()
                if cancelled():
                    return False, True
                ask_at = now + _CANCEL_POLL_SECONDS

    def read_for(self, seconds: float) -> None:
        """Reads until the pipes are closed, but for no longer than this."""
        until = time.perf_counter() + seconds
        while self.open_pipes and (left := until - time.perf_counter()) > 0:
            self._read(left)

    def idle(self, seconds: float) -> None:
        """Waits without blocking a process that has last words to write."""
        if self.open_pipes:
            self.read_for(seconds)
        else:
            time.sleep(seconds)

    def finish(self) -> None:
        # Bounded by count, not time: a slow listener must not lose what the pipes still hold.
        for _ in range(32):
            if not self.open_pipes or not self._read(0):
                break
        for stream in self._streams:
            stream.feed(b"", final=True)
        if self._newest:
            self._newest.flush(final=True)

    def _has_exited(self) -> bool:
        """`poll` would throw away the CPU time."""
        if self._child.returncode is None:
            with suppress(ChildProcessError):
                pid, status, usage = os.wait4(self._child.pid, os.WNOHANG)
                if not pid:
                    return False
                self._child.returncode = os.waitstatus_to_exitcode(status)
                self.cpu_seconds = usage.ru_utime + usage.ru_stime
        return self._child.poll() is not None

    def _gather(self) -> None:
        """Lets many small writes add up to one read, without missing the moment of the exit."""
        if self._is_trickling and self._exit_signal is not None:
            exit_only = select.poll()
            exit_only.register(self._exit_signal, select.POLLIN)
            exit_only.poll(_GATHER_SECONDS * 1000)
        self._is_trickling = False

    def _pace(self, pipe: int, size: int) -> None:
        """A pipe that is much used is widened, so that its writer does not wait while we are busy."""
        self._reads += 1
        if pipe not in self._chunks and (size >= _CHUNK // 16 or self._reads > _READS_BEFORE_WIDENING):
            self._chunks[pipe] = _CHUNK
            if sys.platform == "linux":
                with suppress(OSError):  # The user's share of pipe memory is used up.
                    self._chunks[pipe] = fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _WIDE_PIPE)
        self._is_trickling = size < _CHUNK // 16 and self._chunks.get(pipe, _CHUNK) > _CHUNK

    def _read(self, wait: float) -> bool:
        ready = [key for key, _ in self._selector.select(max(wait, 0))]
        now = time.perf_counter()
        if self.exited_at is None and self._has_exited():
            self.exited_at = now
        for key in ready:
            if key.data is None:
                self._selector.unregister(key.fileobj)
                self._exit_signal = None
            elif data := os.read(key.fd, self._chunks.get(key.fd, _CHUNK)):
                self._pace(key.fd, len(data))
                key.data.feed(data)
            else:
                self._selector.unregister(key.fileobj)
                self.open_pipes -= 1
        return bool(ready)


def _exit_signal(pid: int, cleanup: ExitStack) -> int | None:
    """A descriptor that becomes readable when the process exits, if the system has such a thing."""
    try:
        if sys.platform == "linux":
            descriptor = os.pidfd_open(pid)
            cleanup.callback(os.close, descriptor)
            return descriptor
        else:  # noqa: RET505 - type checkers pick the platform's branch by this shape
            queue = select.kqueue()
            cleanup.callback(queue.close)
            queue.control([select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 0)
            return queue.fileno()
    except (OSError, AttributeError):
        return None


def start_detached(command: Sequence[str], cwd: Path, output: Path) -> int:
    """It outlives this process and its terminal."""
    with output.open("wb") as log:
        child = subprocess.Popen(
            command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    # Should it end first after all, it must not linger as a zombie that looks alive.
    threading.Thread(target=child.wait, daemon=True).start()
    return child.pid


@contextmanager
def kept_awake() -> Iterator[None]:
    """A Mac sleeps once its user leaves, however busy it is. Should we be killed, `-w` lets it sleep again."""
    with ExitStack() as cleanup:
        if platform.system() == "Darwin":
            with suppress(OSError):
                command, nothing = ["caffeinate", "-i", "-w", str(os.getpid())], subprocess.DEVNULL
                child = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)
                cleanup.callback(child.wait)
                cleanup.callback(child.kill)
        yield
