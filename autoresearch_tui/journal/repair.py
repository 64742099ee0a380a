"""Mends a damaged log. Whatever is taken out stays in a file beside it."""

import itertools
import json
import os
import shutil
from pathlib import Path

from autoresearch_tui.decoding import MARK, decode, unicode_form
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import last_bytes, write_atomically
from autoresearch_tui.journal.dialects.native import NATIVE, NativeReader
from autoresearch_tui.journal.events import FORMAT_VERSION, Config, Decision, Problem, Run
from autoresearch_tui.journal.follower import split_aligned
from autoresearch_tui.journal.json_lines import BadLineError
from autoresearch_tui.journal.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_LINES
from autoresearch_tui.journal.validation import validate_log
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
    if not last.strip() or _record(decode(last, "utf-8").plain) is not None:
        return None
    aside = log.with_name(f"{log.name}.torn")
    with aside.open("ab") as torn:
        torn.write(last + b"\n")
    os.truncate(log, log.stat().st_size - len(last))
    return aside


def is_appendable(log: Path) -> bool:
    """Whether lines of UTF-8 may be added to it."""
    with log.open("rb") as file:
        return unicode_form(file.read(4)) == "utf-8"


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
    # Line by line, because the loop adds UTF-8 to a log that an editor saved as Windows-1252.
    form = unicode_form(data)
    texts = (decode(piece, form).text.removeprefix(MARK) for piece in split_aligned(data, "\n".encode(form)))
    lines = [line for line in texts if line.strip()]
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
        write_atomically(log, "".join(f"{line}\n" for line in sound))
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
