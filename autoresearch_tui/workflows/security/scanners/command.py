"""What every scanner shares: how it is started, and how it fails."""

from collections.abc import Callable, Sequence

from autoresearch_tui.redaction import redact
from autoresearch_tui.system.process import Finished
from autoresearch_tui.text import one_line, tail

RunScanner = Callable[[str | Sequence[str]], Finished]


class ScannerFailed(Exception):
    """Says why, as the rest of a sentence that starts with the scanner."""


def failure(finished: Finished) -> str:
    if finished.timed_out:
        return "did not finish in time (scanner_timeout)"
    if finished.cancelled:
        return "was interrupted"
    said = one_line(tail(redact(finished.output), lines=3), 300).removesuffix(".")
    return f"exited with code {finished.exit_code}" + (f": {said}" if said else "")
