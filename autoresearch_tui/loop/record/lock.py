"""Lets several workers share one log and one branch: each holds this lock except while it waits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class RecordLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        self._acquire()
        try:
            yield
        finally:
            self._release()

    @contextmanager
    def released(self) -> Iterator[None]:
        """For waiting on an agent, a measurement or the user. Does nothing outside the loop."""
        if self._holder != threading.get_ident():
            yield
            return
        self._release()
        try:
            yield
        finally:
            self._acquire()

    @contextmanager
    def held_if_free(self) -> Iterator[bool]:
        if self._holder == threading.get_ident():
            yield True
        elif self._lock.acquire(blocking=False):
            try:
                yield True
            finally:
                self._lock.release()
        else:
            yield False

    def _acquire(self) -> None:
        self._lock.acquire()
        self._holder = threading.get_ident()

    def _release(self) -> None:
        self._holder = None
        self._lock.release()
