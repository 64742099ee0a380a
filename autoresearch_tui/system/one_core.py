"""Runs commands at once on one core, so that whatever disturbs one disturbs the others. Linux only."""

import os
import random
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import filelock

from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.system.activity import ActivityWatch

# Each starts when both are ready. The first to end spins until the other has: left alone, the slower
# would speed up, and a wall clock would show only half of the difference.
_BARRIER = r"""
notes=$1 me=$2 other=$3 loop=$4; shift 4
meet() { until [ -e "$notes/$1-$other" ] || [ ! -d "/proc/$loop" ]; do :; done; }
: >"$notes/ready-$me"; meet ready
began=$EPOCHREALTIME
"$@"
code=$? ended=$EPOCHREALTIME
echo "${began//[!0-9]} ${ended//[!0-9]}" >"$notes/done-$me"; meet done
exit $code
"""
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Invocation:
    """The arguments of a `process.run`."""

    command: Sequence[str]
    options: dict[str, Any]
    watch: ActivityWatch

    def seeing(self, folder: Path, at: Path) -> "Invocation":
        """The same, with `folder` mounted at that empty folder for this command alone."""

        def moved(text: object) -> str:
            return str(text).replace(str(folder), str(at))

        cwd = moved(self.options["cwd"])
        env = {name: moved(value) for name, value in self.options["env"].items()} | {"PWD": cwd}
        command = bubblewrap.mounting(self.command, folder, at, moved, cwd)
        return replace(self, command=command, options=self.options | {"env": env})


@cache
def obstacle() -> str:
    """Why this machine cannot do it, if it cannot."""
    if not hasattr(os, "sched_setaffinity") or not Path("/proc/self/stat").exists():
        return "only Linux can hold a process to one core"
    if not process.run(["bash", "-c", '[ "$EPOCHREALTIME" ]'], cwd="/").ok:
        return "it needs bash 5 or later"
    return ""


@contextmanager
def free_core(locks: Path) -> Iterator[int]:
    """One that no other caller holds, in any process. If all are held, any."""
    locks.mkdir(parents=True, exist_ok=True)
    cores = list(os.sched_getaffinity(0))
    random.shuffle(cores)
    for core in cores:
        lock = filelock.FileLock(locks / f"{core}.lock")
        with suppress(filelock.Timeout):
            lock.acquire(timeout=0)
            break
    try:
        yield core
    finally:
        lock.release()


def run_together(
    calls: Sequence[Invocation], core: int, place: Callable[[int, Invocation], Invocation]
) -> list[process.Finished]:
    """Runs two. `place` may wrap each in what must come before the start, and so is not timed."""
    cores, stop = os.sched_getaffinity(0), threading.Event()
    callbacks = threading.Lock()  # They are written for one thread.

    def run(index: int, notes: Path) -> process.Finished:
        call, done = calls[index], notes / f"done-{index}"
        ready = [notes / f"ready-{each}" for each in range(2)]

        def started(pid: int) -> None:
            os.sched_setaffinity(0, cores)
            call.watch.follow(pid, lambda: all(map(Path.exists, ready)) and not done.exists())

        def hear(text: str, from_stderr: bool) -> None:
            with callbacks:
                call.options["on_text"](text, from_stderr)

        barrier = ["bash", "-c", _BARRIER, "barrier", *map(str, (notes, index, 1 - index, os.getpid()))]
        placed = place(index, replace(call, command=[*barrier, *call.command]))
        options: dict[str, Any] = placed.options | {
            "cancelled": stop.is_set,
            "on_start": started,
            "on_text": hear,
        }
        try:
            os.sched_setaffinity(0, {core})  # This thread's, which the command inherits.
            with call.watch:
                finished = process.run(placed.command, **options)
        finally:
            for note in (ready[index], done):  # The other must not wait for one that was killed.
                note.touch()
        times = done.read_text().split()
        return replace(finished, seconds=(int(times[1]) - int(times[0])) / 1e6) if times else finished

    with tempfile.TemporaryDirectory(prefix="autoresearch-pair-") as notes, ThreadPoolExecutor(2) as pool:
        running = [pool.submit(run, index, Path(notes)) for index in range(2)]
        try:
            # Asked from the caller's thread, by which a job knows which experiment is meant.
            while wait(running, _POLL_SECONDS).not_done:
                with callbacks:
                    if any(call.options["cancelled"]() for call in calls):
                        break
        finally:
            stop.set()
        return [each.result() for each in running]
