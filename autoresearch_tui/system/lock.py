"""A lock on a file. The system releases it when its holder dies, however that happens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock


@contextmanager
def locked(path: Path, if_busy: Callable[[], Exception], patience: float = 0.5) -> Iterator[None]:
    lock = filelock.FileLock(path)
    try:
        lock.acquire(timeout=patience)
    except filelock.Timeout:
        raise if_busy() from None
    try:
        yield
    finally:
        lock.release()
