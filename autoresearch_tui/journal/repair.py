"""Checks a log from end to end, and mends a damaged one. Whatever is taken out stays in a file beside it."""

import itertools
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.decoding import MARK, is_wide
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import decode_typed, last_bytes, write_atomically
from autoresearch_tui.journal.dialects.native import NATIVE, NativeReader
from autoresearch_tui.journal.events import FORMAT_VERSION, Config, Decision, Problem, Run
from autoresearch_tui.journal.follower import FileChangedError
from autoresearch_tui.journal.json_lines import BadLineError
from autoresearch_tui.journal.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_LINES
from autoresearch_tui.journal.reading import LogStream
from autoresearch_tui.journal.writer import timestamp
from autoresearch_tui.metric import Direction
from autoresearch_tui.text import counted

_RECORD_START = '{"type"'
_MOST_GLUED = 20


def set_torn_line_aside(log: Path) -> Path | None:
    """Cuts off a last line that its writer never finished, and returns where it went."""
    if not log.exists():
        return None
    last = last_bytes(log, MAX_LINE_BYTES).rpartition(b"\n")[2]
    if not last.strip() or _record(decode_typed(last)) is not None:
        return None
    aside = log.with_name(f"{log.name}.torn")
    with aside.open("ab") as torn:
        torn.write(last + b"\n")
    os.truncate(log, log.stat().st_size - len(last))
    return aside


def is_appendable(log: Path) -> bool:
    """Whether lines of UTF-8 may be added to it."""
    with log.open("rb") as file:
        return not is_wide(file.read(4))


def repair_log(log: Path, direction: Direction | None, spare: Path | None = None) -> str:
    """Rewrites the log with its sound records alone, or from a spare copy that has them all. Says which."""
    original = next(path for n in itertools.count(1) if not (path := Path(f"{log}.original-{n}")).exists())
    if log.stat().st_size > MAX_FILE_BYTES or (data := log.read_bytes()).count(b"\n") > MAX_LINES:
        log.rename(original)
        if spare and _holds_all_of(spare, []):
            write_atomically(log, spare.read_bytes())
            return f"The log is too large to read, so it was moved to {original} and restored from the spare copy."
        return (
            f"The log is too large to read, so it was moved to {original}. The next start begins a new one."
        )
    lines = [line.removeprefix(MARK) for line in decode_typed(data).split("\n") if line.strip()]
    report = validate_log(log)
    if report.runs and report.dialect != NATIVE:
        raise UserError(
            f"{log} belongs to another tool ({report.dialect}).",
            "Edit the lines that `validate` names by hand.",
        )
    if spare and _holds_all_of(spare, lines):
        shutil.copyfile(log, original)
        write_atomically(log, spare.read_bytes())
        return f"Repaired from the loop's spare copy, with nothing lost. The original is {original}."
    sound, dropped = _sound_lines(lines, direction)
    shutil.copyfile(log, original)
    if sound:
        write_atomically(log, "".join(f"{line}\n" for line in sound).encode(errors="replace"))
    else:
        log.unlink()
    return f"Repaired: {counted(dropped, 'damaged line')} left out. The original is {original}."


def _holds_all_of(spare: Path, lines: list[str]) -> bool:
    if not spare.is_file() or validate_log(spare).problems:
        return False
    copied = set(spare.read_text(encoding="utf-8").split("\n"))
    reader = NativeReader()
    for line in lines:
        found = _salvaged(line.strip())
        events = _events(reader, found[1]) if found else []
        if found and events and found[0] not in copied and not any(isinstance(e, Problem) for e in events):
            return False
    return True


def _sound_lines(lines: list[str], direction: Direction | None) -> tuple[list[str], int]:
    reader, sound, dropped = NativeReader(), list[str](), 0
    has_config = False
    for line in lines:
        found = _salvaged(line.strip())
        events = _events(reader, found[1]) if found else []
        if not found or not events or any(isinstance(event, Problem) for event in events):
            dropped += 1
            # A run that is left out must not vouch for its decision.
            reader = reader if not any(isinstance(e, Run) for e in events) else _reader_after(sound)
            continue
        if not has_config and not isinstance(events[0], Config | Decision):
            sound.append(_config_for(found[1], direction))
        has_config = True
        sound.append(found[0])
    return sound, dropped


def _events(reader: NativeReader, record: dict[str, object]) -> list[object]:
    version = record.get("format")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UserError("This log was written by a later version.", "Upgrade autoresearch-tui.")
    try:
        return list(reader.read(record, 0, 0))
    except BadLineError:
        return []


def _reader_after(lines: list[str]) -> NativeReader:
    reader = NativeReader()
    for line in lines:
        reader.read(json.loads(line), 0, 0)
    return reader


def _salvaged(line: str) -> tuple[str, dict[str, object]] | None:
    """The line's record, or else the whole one that was glued on to a torn one."""
    start = 0
    for _ in range(_MOST_GLUED):
        if (record := _record(line[start:])) is not None:
            return line[start:], record
        if (start := line.find(_RECORD_START, start + 1)) < 0:
            break
    return None


def _record(text: str) -> dict[str, object] | None:
    try:
        record = json.loads(text) if len(text) <= MAX_LINE_BYTES else None
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _config_for(result: dict[str, object], direction: Direction | None) -> str:
    if direction is None:
        raise UserError(
            "The log has lost its config line, and nothing says which direction is better.",
            "State it in the contract's Metrics section, then repair again.",
        )
    config = {"type": "config", "schema_version": 1, "name": "repaired", "metric": result["metric"]}
    return json.dumps({**config, "direction": direction, "created_at": timestamp()})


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
