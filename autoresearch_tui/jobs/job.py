"""A job is a long piece of work that tells of its progress and can be interrupted."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from autoresearch_tui.jobs.events import Advised, JobEvent, Listener, Progressed, Warned

Answer = TypeVar("Answer")


class Job(ABC, Generic[Answer]):
    """Making one only reads, and refuses what cannot work. Then `run` does the work, in any thread."""

    _listener: Listener | None = None

    def run(self, listener: Listener | None = None) -> Answer:
        self._listener = listener
        return self.work()

    @abstractmethod
    def work(self) -> Answer: ...

    @abstractmethod
    def interrupt(self, how: str = "asked for in the dashboard") -> None:
        """Safe from any thread, and from a signal handler."""

    def emit(self, event: JobEvent) -> None:
        if self._listener:
            self._listener(event)

    def say(self, text: str) -> None:
        self.emit(Progressed(text))

    def advise(self, text: str) -> None:
        self.emit(Advised(text))

    def warn(self, text: str) -> None:
        self.emit(Warned(text))
