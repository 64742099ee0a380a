"""Finds and ends every process that a command started, wherever it went.

Process groups are not enough: agents start their shells in new sessions, and daemons lose their parents.
The environment goes along with both, so each command gets a mark in it.
"""

import hashlib
import os
import signal
import time
from collections.abc import Callable, Collection
from contextlib import suppress

import psutil

MARKS_VARIABLE = "AUTORESEARCH_MARKS"
GRACE_SECONDS = 1.0
_KILL_SECONDS = 2.0  # A process stuck in the kernel ignores even SIGKILL; do not wait for it for ever.
_RECHECK_SECONDS = 0.01
_MOST_ROUNDS = 5
_LOOKS_AT_A_START = 20


class _MayBeStarting(Exception):
    """In the middle of starting a program a process shows no environment. On macOS, many never show one."""


def _owner_prefix(owner: str) -> str:
    return hashlib.sha256(os.fsencode(owner)).hexdigest()[:16] + ":"


def is_started_by(owner: str) -> bool:
    """Whether this process descends from one of the owner's commands."""
    return _owner_prefix(owner) in os.environ.get(MARKS_VARIABLE, "")


class Family:
    """One command and its offspring. Make it before the command starts, then set `leader`."""

    def __init__(self, owner: str) -> None:
        self.leader: int | None = None
        self._mark = _owner_prefix(owner) + os.urandom(8).hex()
        self._older = set(psutil.pids())
        self._known: set[psutil.Process] = set()

    @property
    def environment(self) -> dict[str, str]:
        """Marks add up, so that a loop also finds what a loop inside it started."""
        return {MARKS_VARIABLE: " ".join([*os.environ.get(MARKS_VARIABLE, "").split(), self._mark])}

    def end(self, *, thorough: bool, wait: Callable[[float], object] = time.sleep) -> None:
        """Ends those still alive.

        Reading every process's environment is slow, so unless `thorough` only ids that were free at the
        start are examined. That misses a member only if it took over the id of a process that has died since.
        """
        skipped = () if thorough else self._older
        _end(lambda: self._members(skipped), wait)

    def _members(self, skipped: Collection[int]) -> set[psutil.Process]:
        self._known |= _find(self._belongs, skipped)
        self._known = {process for process in self._known if _is_alive(process)}
        # Only its parent gives away a child that left the session and also cleared its environment.
        self._known |= _descendants(self._known, skipped)
        return self._known

    def _belongs(self, process: psutil.Process) -> bool:
        if os.getsid(process.pid) == self.leader:
            return True
        try:
            return self._mark in _marks(process)
        except _MayBeStarting:
            if process.pid in self._older:
                return False
            raise


def end_orphans(owner: str) -> int:
    """Ends the processes with this owner's mark, except the caller and its ancestors. Returns how many."""
    if not owner:
        return 0
    prefix = _owner_prefix(owner)
    spared = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}

    def is_orphan(process: psutil.Process) -> bool:
        return any(mark.startswith(prefix) for mark in _marks(process))

    return _end(lambda: _find(is_orphan, spared), time.sleep)


def _marks(process: psutil.Process) -> list[str]:
    environment = process.environ()
    if not environment and process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
        raise _MayBeStarting
    return (environment or process.environ()).get(MARKS_VARIABLE, "").split()


def _find(matches: Callable[[psutil.Process], bool], skipped: Collection[int]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    seen = set(skipped)
    # A daemon may fork and exit between the listing and the look at it, so list again until nothing is new.
    for _ in range(_MOST_ROUNDS):
        fresh = set(psutil.pids()) - seen
        if not fresh:
            break
        seen |= fresh
        found |= _matching(matches, fresh)
    return found


def _matching(matches: Callable[[psutil.Process], bool], pids: set[int]) -> set[psutil.Process]:
    """Those that may be starting are waited for together."""
    found, undecided = set(), set(pids)
    for _ in range(_LOOKS_AT_A_START):
        for pid in list(undecided):
            with suppress(_MayBeStarting):
                with suppress(psutil.Error, OSError):
                    process = psutil.Process(pid)
                    if matches(process) and _is_alive(process):
                        found.add(process)
                undecided.remove(pid)
        if not undecided:
            break
        time.sleep(0.001)
    return found


def _descendants(parents: set[psutil.Process], skipped: Collection[int]) -> set[psutil.Process]:
    family = {parent.pid for parent in parents}
    found: set[psutil.Process] = set()
    while family and (children := _find(lambda process: process.ppid() in family, {*skipped, *family})):
        found |= children
        family.update(child.pid for child in children)
        if len(found) > 1000:  # They multiply faster than they are found: start ending them.
            break
    return found


def _is_alive(process: psutil.Process) -> bool:
    try:
        # A process whose first thread has left shows as a zombie while its other threads go on.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def _birth_order(process: psutil.Process) -> tuple[float, int]:
    try:
        return process.create_time(), process.pid
    except psutil.Error:
        return 0, process.pid


def _end(find: Callable[[], set[psutil.Process]], wait: Callable[[float], object]) -> int:
    """Asks with SIGTERM, then insists with SIGKILL, until `find` finds nobody. Returns how many it found."""
    asked: set[psutil.Process] = set()
    beyond_reach: set[psutil.Process] = set()
    insist_at = time.monotonic() + GRACE_SECONDS
    while alive := find() - beyond_reach:
        overdue = time.monotonic() - insist_at
        # Parents first: a script that saw its child end would go on to its next line.
        for process in sorted(alive if overdue > 0 else alive - asked, key=_birth_order):
            try:
                process.send_signal(signal.SIGKILL if overdue > 0 else signal.SIGTERM)
            except psutil.AccessDenied:
                beyond_reach.add(process)
            except psutil.NoSuchProcess:
                pass
        asked |= alive
        if overdue > _KILL_SECONDS:
            break
        wait(_RECHECK_SECONDS)
    return len(asked - beyond_reach)
