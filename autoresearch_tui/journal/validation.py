"""Checks a log from end to end."""

from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import Problem, Run
from autoresearch_tui.journal.follower import FileChangedError
from autoresearch_tui.journal.reading import LogStream


@dataclass(frozen=True, slots=True)
class LogReport:
    events: int
    runs: int
    dialect: str
    problems: list[Problem]


def validate_log(path: Path) -> LogReport:
    """Every problem of a log, in order. Raises UserError if the file cannot be read at all."""
    stream = LogStream(path, once=True)
    events = runs = 0
    problems: list[Problem] = []
    while True:
        try:
            batch = stream.read()
        except FileChangedError:
            raise UserError(f"{path} was rewritten while it was being checked.", "Try again.") from None
        found = [event for event in batch if isinstance(event, Problem)]
        problems += found
        events += len(batch) - len(found)
        runs += sum(isinstance(event, Run) for event in batch)
        if stream.file.at_end:
            break
    if not stream.file.exists:
        raise UserError(f"There is no log at {path}.", "Check the path, or start a loop to write one.")
    problems += stream.open_problems
    if not events and not problems:
        problems.append(Problem(1, "The log has no events."))
    problems.sort(key=lambda problem: problem.line)
    return LogReport(events, runs, stream.parser.dialect, problems)
