"""One line for each finished experiment."""

from autoresearch_tui.loop.result import Result
from autoresearch_tui.metric import format_value

_BAR_CELLS = 10


def progress_line(result: Result, done: int, total: int | None, unit: str) -> str:
    if total:
        filled = _BAR_CELLS * done // total
        count = f"[{'█' * filled}{'░' * (_BAR_CELLS - filled)}] {done:>{len(str(total))}}/{total}"
    else:
        count = f"[{done}]"
    value = ""
    if verdict := result.verdict:
        value = f" {format_value(verdict.value, unit, among=[verdict.evidence.get('reference')])}"
    flag = f" Review this: {result.flag}" if result.flag else ""
    return f"{count} run {result.run} {result.status}{value}: {result.description}\n    {result.reason}{flag}"
