"""What the dashboard needs of a loop to run it, whether the ordinary one or a workflow built from its parts."""

from collections.abc import Callable
from typing import Protocol

from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.stops import Stop


class Job(Protocol):
    brief: Brief
    commands: list[tuple[str, str]]
    budget: str
    context: str

    def run(self, say: Callable[[str], object]) -> Stop: ...

    def interrupt(self, how: str = ...) -> None: ...

    def hand_over(self) -> None: ...
