"""The file that the benchmark writes its results to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.files import decode_typed
from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import numbered
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.users_tree import save_copies

MAX_BYTES = 256 << 20  # pytest-benchmark stores every round.


class ResultsFile:
    """For one run of the benchmark in `folder`. Without a name there is nothing to do."""

    def __init__(self, folder: Path, name: str | None) -> None:
        self._name = name
        self._path = folder / name if name else None
        self._data: bytes | None = None
        self._fault = "was not written. Have the benchmark write it, or correct `results` in the settings"

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """Around the run. A file that was there before is set aside, so it cannot count, and is put back."""
        if not (path := self._path):
            yield
            return
        asides = (path.with_name(name) for name in numbered(_aside(path)))
        earlier = next(aside for aside in asides if not os.path.lexists(aside))
        try:
            if path.is_file():
                path.replace(earlier)
        except OSError as error:
            self._fault = f"is left from an earlier run, and cannot be moved: {error.strerror}"
            yield
            return
        try:
            yield
            self._take(path)
        finally:
            with suppress(OSError):
                if path.is_file():
                    path.unlink()
                earlier.replace(path)

    @property
    def is_written(self) -> bool:
        return self._data is not None

    def text(self) -> str:
        if self._data is None:
            raise MetricError(f"The results file {self._name} {self._fault}.")
        return decode_typed(self._data)

    def _take(self, path: Path) -> None:
        try:
            if path.is_dir():
                self._fault = "is a folder. Name the file in it"
            elif path.is_file() and path.stat().st_size > MAX_BYTES:
                self._fault = f"is larger than {MAX_BYTES >> 20} MB. Have the tool write less"
            elif path.is_file():
                self._data = path.read_bytes()
        except OSError as error:
            self._fault = f"cannot be read: {error.strerror}"


def put_back_after_a_kill(repository: Repository, name: str | None, say: Say) -> None:
    """The user's own results file is the one set aside, in place or behind a link."""
    if not name or not (earlier := (path := repository.project / name).with_name(_aside(path))).is_file():
        return
    notice = f"{name}, which a killed loop had set aside, is back."
    if path.is_file():  # The killed run's, or one that the user has made since.
        why = f"{notice} The file that was in its place is saved"
        notice = save_copies(repository, path.parent, [path.name], why)
    earlier.replace(path)
    say(notice)


def _aside(path: Path) -> str:
    return f".{path.name}.earlier"
