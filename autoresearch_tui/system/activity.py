"""Watches whether a command computes in one thread, waits, or computes in several. Linux only.

CPU time against wall time cannot tell, because a busy machine lowers that ratio just as a sleep does, and hides
a second thread. So this counts the threads that are ready to run, whether or not they have a core.
"""

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

_GPUS = ("/dev/nvidia", "/dev/dri/", "/dev/kfd", "/dev/dxg", "/dev/accel")
_MAPPING = re.compile(r"vma|mmap_region|(dup|exit|vm)_mmap|free_pgtables")
_PAUSE_SECONDS = 0.003
_PAUSE_SHARE = 0.01  # Of the time so far, so that a long run is looked at less often.


class ActivityWatch:
    """For one command: enter it before the command starts, then call `follow`."""

    def __init__(self, *, notes_files: bool = False) -> None:
        self.written: set[Path] = set()
        """With `notes_files`, those that it was seen to hold open for writing."""
        self.shares = ""
        """With `notes_files`, a GPU or the network, if it was seen to hold one open."""
        self._notes_files = notes_files
        self._strangers = set(os.listdir("/proc"))  # noqa: PTH208 - paths would cost more than the look
        self._leader = ""
        self._own_ticks: dict[str, int] = {}
        self._ticks_with_children = 0
        self._seconds_with = [0.0, 0.0, 0.0]  # No thread ready, one, and several.
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        if self._leader:
            self._thread.join()

    def follow(self, pid: int, counts: Callable[[], bool] = lambda: True) -> None:
        """`counts` says whether this moment is part of the command's own work."""
        self._leader, self._counts = str(pid), counts
        self._own_ticks[self._leader] = 0
        self._thread.start()

    @property
    def cpu_seconds(self) -> float:
        """Roughly, and one tick at least.

        A child that ends between two looks shows only in its parent's time, and an orphan only in its own.
        """
        return max(1, sum(self._own_ticks.values()), self._ticks_with_children) / os.sysconf("SC_CLK_TCK")

    @property
    def waiting_seconds(self) -> float:
        return self._seconds_with[0]

    @property
    def parallel_share(self) -> float:
        """Of the time in which it computed."""
        return self._seconds_with[2] / (sum(self._seconds_with[1:]) or 1)

    def _watch(self) -> None:
        began = last = time.perf_counter()
        pause = _PAUSE_SECONDS
        while not self._is_over.wait(pause):
            if not self._counts():
                last = time.perf_counter()
                continue
            # A look can miss the moment at which one process hands over to another, so the odd ones are repeated.
            ready = self._count_ready()
            if ready != 1:
                ready = again if (again := self._count_ready()) == 1 else min(ready, again, 2)
            if _stat(self._leader).state == "Z" or not self._counts():
                return
            now = time.perf_counter()
            # If we were kept from looking, what we see now says little of all that time.
            self._seconds_with[ready] += min(now - last, 2 * pause)
            last, pause = now, max(_PAUSE_SECONDS, _PAUSE_SHARE * (now - began))

    def _count_ready(self) -> int:
        pids = set(os.listdir("/proc")) - self._strangers  # noqa: PTH208
        ready = all_ticks = 0
        for pid in sorted(filter(str.isdigit, pids), key=int):
            stat = _stat(pid)
            if (
                pid not in self._own_ticks
                and stat.parent not in self._own_ticks
                and stat.session != self._leader
            ):
                self._strangers.add(pid)
                continue
            self._own_ticks[pid] = max(stat.ticks, self._own_ticks.get(pid, 0))
            all_ticks += stat.ticks + stat.childrens_ticks
            with suppress(OSError):
                tasks = os.listdir(f"/proc/{pid}/task") if stat.threads > 1 else ()  # noqa: PTH208
                ready += ([_stat(f"{pid}/task/{task}").state for task in tasks] or [stat.state]).count("R")
                if self._notes_files:
                    links = Path(f"/proc/{pid}/fd").iterdir()
                    self._note(pid, {link.readlink() for link in links if link.lstat().st_mode & 0o200})
        self._ticks_with_children = max(self._ticks_with_children, all_ticks)
        return ready

    def _note(self, pid: str, files: set[Path]) -> None:
        """Neither shows as waiting: a GPU's driver spins, and a client and its server take turns."""
        new = [str(path) for path in files - self.written]
        self.written |= files
        if any(name.startswith(_GPUS) for name in new):
            self.shares = "a GPU"
        elif any(name.startswith("socket:") for name in new):
            with suppress(psutil.Error):
                if psutil.Process(int(pid)).net_connections("inet"):
                    self.shares = "the network"


class _Stat(NamedTuple):
    state: str
    parent: str = ""
    session: str = ""
    ticks: int = 0
    childrens_ticks: int = 0
    """The CPU time of those that have ended."""
    threads: int = 0


def _stat(task: str) -> _Stat:
    """One that is gone reads as a zombie."""
    try:
        with open(f"/proc/{task}/stat", "rb", buffering=0) as file:  # noqa: PTH123
            name, _, rest = file.read(1024).rpartition(b")")
        fields = rest.decode().split()
        # Mounting the sandbox is no wait of the benchmark's.
        if fields[0] == "D" and (name.endswith(b"(bwrap") or _is_mapping(task)):
            fields[0] = "R"
        own, childrens = int(fields[11]) + int(fields[12]), int(fields[13]) + int(fields[14])
        return _Stat(fields[0], fields[1], fields[3], own, childrens, int(fields[17]))
    except (OSError, IndexError):
        return _Stat("Z")


def _is_mapping(task: str) -> bool:
    """Processes take a lock to map a shared library, and on a busy machine its holder may be queueing for a core."""
    with suppress(OSError):
        return bool(_MAPPING.search(Path(f"/proc/{task}/wchan").read_text()))
    return False
