"""Samples the stacks of each Python process that the benchmark starts.

It runs in the user's interpreter, which may be old, and which lacks this package.
"""

import _thread
import atexit
import os
import sys
import time

_INTERVAL = 0.002
_SAVE_EVERY = 0.05  # A pool's worker, like a process that is killed, runs no exit handler.
_DEPTH = 200
_sleep, _clock, _cpu = time.sleep, time.perf_counter, time.process_time  # A test may replace these.
_own_cpu = getattr(time, "thread_time", float)


class _StackSampler:
    def __init__(self, folder: str) -> None:
        self._path = f"{folder}/{os.getpid()}.stacks"
        self._start = os.getcwd()  # noqa: PTH109 - importing pathlib would add to the profile
        self._seconds: dict[tuple[tuple[str, str, int, int], ...], float] = {}
        self._is_over = False
        self._main = _thread.get_ident()
        _thread.start_new_thread(self._run, ())
        atexit.register(self._end)

    def _run(self) -> None:
        saved = now = _clock()
        used = _cpu() - _own_cpu()
        while not self._is_over:
            _sleep(_INTERVAL)
            last, now, before, used = now, _clock(), used, _cpu() - _own_cpu()
            computed = min(now - last, max(used - before, 0))
            for thread, stack in self._stacks():
                # Sleep and input count. A wait for a core, behind other programs, does not.
                waits = computed < _INTERVAL and not (thread == self._main and _is_runnable())
                self._seconds[stack] = self._seconds.get(stack, 0) + (1.1 * _INTERVAL if waits else computed)
            if now - saved > _SAVE_EVERY:
                self._save()
                saved = now

    def _stacks(self) -> "list[tuple[int, tuple[tuple[str, str, int, int], ...]]]":
        stacks = []
        for thread, leaf in sys._current_frames().items():
            if thread == _thread.get_ident():
                continue
            # A thread gives way on entering a function, which has then taken no time yet.
            has_just_begun = leaf.f_back and leaf.f_lineno == leaf.f_code.co_firstlineno
            frame = leaf.f_back if has_just_begun and leaf.f_lasti <= 4 else leaf
            stack: list[tuple[str, str, int, int]] = []
            while frame and len(stack) < _DEPTH:
                code = frame.f_code
                name = getattr(code, "co_qualname", code.co_name)
                stack.append((name, code.co_filename, code.co_firstlineno, frame.f_lineno or 0))
                frame = frame.f_back
            stacks.append((thread, tuple(stack)))
        return stacks

    def _save(self) -> None:
        taken, self._seconds = self._seconds, {}
        lines = []
        for stack, seconds in list(taken.items()):
            frames = (
                f"{name}\x1f{os.path.join(self._start, file)}\x1f{line}\x1f{at}"  # noqa: PTH118
                for name, file, line, at in stack
            )
            lines.append("\x1e".join([str(seconds), *frames]) + "\n")
        try:
            file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            os.write(file, "".join(lines).encode(errors="replace"))
            os.close(file)
        except OSError:
            self._is_over = True

    def _end(self) -> None:
        self._is_over = True
        if self._path.endswith(f"/{os.getpid()}.stacks"):  # A fork inherits its parent's handler.
            self._save()


def _is_runnable() -> bool:
    """Whether the main thread runs or could. Only Linux tells."""
    try:
        file = os.open("/proc/self/stat", os.O_RDONLY)
        try:
            return os.read(file, 100).rpartition(b") ")[2].startswith(b"R")
        finally:
            os.close(file)
    except OSError:
        return False


def _install() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120
    sys.path[:] = [place for place in sys.path if place != here]
    # Or a sample would wait for the next input or output, and blame that.
    sys.setswitchinterval(0.0002)
    _StackSampler(here)
    os.register_at_fork(after_in_child=lambda: _StackSampler(here))
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # The one that this file hides.
    except ImportError:
        sys.modules[__name__] = ours


if __name__ == "sitecustomize":
    _install()
