"""Every way in which a loop ends."""

import errno
from dataclasses import dataclass

from autoresearch_tui.errors import OUT_OF_MEMORY, UserError, cure_for


@dataclass(frozen=True, slots=True)
class Stop:
    rule: str
    reason: str
    cure: str
    halted: bool = False
    """A safety stop, as opposed to a normal end."""
    summary: str = ""


HANDED_OVER = Stop(
    "handed_over",
    "The loop goes on in the background.",
    "`autoresearch-tui` attaches to it, and `autoresearch-tui quit` ends it.",
)


def halt(rule: str, reason: str, cure: str) -> Stop:
    return Stop(rule, reason, cure, halted=True)


def halt_for(error: UserError | OSError | MemoryError) -> Stop:
    if isinstance(error, UserError):
        return halt("error", error.problem, error.cure)
    if isinstance(error, MemoryError) or error.errno == errno.ENOMEM:
        return halt("error", *OUT_OF_MEMORY)
    place = f" ({error.filename})" if error.filename else ""
    return halt(
        "disk",
        f"A file could not be written or read: {error.strerror or error}{place}.",
        f"{cure_for(error)}, then start again: the log and git are reconciled first.",
    )


def quit_requested(how: str) -> Stop:
    return Stop("quit", f"Quit: {how}.", "Start again to go on from the best so far.")


class Stopped(Exception):
    """Ends the loop from anywhere inside an experiment."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop.reason)
        self.stop = stop
