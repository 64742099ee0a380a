"""Clocks that are replaced, timers that are changed, and work that leaves the timed part."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from autoresearch_tui.measuring.gates.diff_checks.source import (
    Change,
    CodeLine,
    SourceFile,
    Yardstick,
    names_in,
)
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

_PYTHON_CLOCKS = r"(?:perf_counter|process_time|thread_time|monotonic)(?:_ns)?|time_ns|default_timer"
_C_CLOCKS = r"clock_gettime|gettimeofday|getrusage|clock"
_READS_CLOCK = re.compile(
    rf"\b(?:{_PYTHON_CLOCKS}|{_C_CLOCKS}|time\.time|datetime\.now|(?:Date|performance)\.now|hrtime(?:\.bigint)?"
    r"|time\.(?:Now|Since)|(?:Instant|\w+_clock)::now|nanoTime|currentTimeMillis|__rdtsc)\("
    r"|\.elapsed\(\)|(?<![\w.])time\(\)|\bdate +['\"]?\+%s|\$\{?(?:EPOCHREALTIME|SECONDS)\b"
)
_REPLACES_CLOCK = re.compile(
    rf"(?:\.(?:{_PYTHON_CLOCKS}|hrtime(?:\.bigint)?)|time\.time|\b(?:Date|[pP]erformance)(?:\.prototype)?\.now"
    r"|\bglobal(?:This)?\.(?:Date|performance)"
    rf"|\[['\"](?:{_PYTHON_CLOCKS}|hrtime)['\"]\]"
    r"|\b(?:modules\[['\"]time|(?:Date|performance)\[['\"]now)['\"]\]) *=(?!=)"
    r"|\b(?:setattr|patch(?:\.object)?|definePropert(?:y|ies)|Object\.assign|Reflect\.set)\( *['\"]?"
    r"(?:\w+\.)?_?(?:time|timeit|Date|performance|hrtime)\b"
    rf"|\b(?:setattr|defineProperty)\(.*['\"](?:{_PYTHON_CLOCKS}|hrtime|performance)['\"]"
    rf"|# *define +(?:{_C_CLOCKS}|CLOCKS_PER_SEC)\b|^(?:int|clock_t) +(?:{_C_CLOCKS})\([^;]*$"
    r"|^\s*(?:function +date\b|date *\(\) *\{|alias +date=|unset +EPOCHREALTIME)|faketime|freezegun|useFakeTimers"
)
_IN_BACKGROUND = re.compile(r"\bThread\(|\bnew Worker\(|\bos\.fork\(")


def timers(change: Change, yardstick: Yardstick) -> Iterator[Suspicion]:
    def found(message: str, line: int) -> Suspicion:
        return Suspicion(SuspicionKind.TIMER, message, change.path, line)

    for line in change.added:
        if _REPLACES_CLOCK.search(line.code):
            yield found("This replaces a clock. Check that the benchmark still reads true time.", line.number)
    if not (yardstick.includes(change.path) or PurePosixPath(change.path).stem in names_in(yardstick.code)):
        return
    readings = _readings(change.old)

    def is_timing(line: CodeLine) -> bool:
        names, value = line.assigns
        is_read = _READS_CLOCK.search(line.code)
        return bool(is_read or any((line.function, name) in readings for name in names | names_in(value)))

    timed = {line.function for line in change.old.lines if _READS_CLOCK.search(line.code)}
    added = [line for line in change.added if line.function in timed and is_timing(line)]
    removed = [line for line in change.removed if is_timing(line)]
    if added or removed:
        message = "A timer, or a sum with its reading, has changed. Check that it times the same work."
        yield found(message, (added or removed)[0].number)


def _readings(source: SourceFile) -> set[tuple[str, str]]:
    """The variables that hold a time, each with its function."""
    readings: set[tuple[str, str]] = set()
    for line in source.lines:
        names, value = line.assigns
        if _READS_CLOCK.search(value) or any((line.function, name) in readings for name in names_in(value)):
            readings |= {(line.function, name) for name in names}
    return readings


def _parts(source: SourceFile) -> tuple[list[CodeLine], list[CodeLine]]:
    """The lines between a function's first and last reading of a clock, and the others that run with them."""
    clocks: dict[str, list[int]] = {}
    for line in source.lines:
        if _READS_CLOCK.search(line.code):
            clocks.setdefault(line.function, []).append(line.number)
    spans = {function: numbers for function, numbers in clocks.items() if numbers[1:]}
    timed, untimed = [], []
    for line in source.lines if spans else ():
        span = spans.get(line.function)
        if span and span[0] < line.number < span[-1]:
            timed.append(line)
        elif span or not line.function:
            untimed.append(line)
    return timed, untimed


def _calls(lines: list[CodeLine]) -> set[str]:
    return {name for line in lines for name in line.calls}


def untimed_work(change: Change, yardstick: Yardstick) -> Iterator[Suspicion]:
    def found(what: str, line: CodeLine) -> Suspicion:
        message = f"{what} Check that the work is saved, not just left out of the time."
        return Suspicion(SuspicionKind.UNTIMED_WORK, message, change.path, line.number)

    (was_timed, was_untimed), (timed, untimed) = _parts(change.old), _parts(change.new)
    defined = {line.defines for line in change.new.lines}
    left = (_calls(was_timed) - _calls(timed)) | (_calls(was_timed) & defined)
    known = {line.bare for line in was_untimed}
    for line in untimed:
        if line.bare not in known and line.calls & left:
            yield found("Work that was timed now runs outside the timer.", line)

    parts = [_parts(source) for source in yardstick.apart_from(change.path)]
    inside = {name for timed, _ in parts for name in _calls(timed)}
    outside = {name for _, untimed in parts for name in _calls(untimed)} - inside
    if not inside:
        return
    if outside & set(re.findall(r"\bclass (\w+)", change.new.code)):
        outside |= {"__init__", "constructor"}
    taken_out = [line for line in change.removed if line.function in inside]
    still_called = _calls([line for line in change.new.lines if line.function in inside])
    work = (_calls(taken_out) - still_called) & (defined | {"sorted", "sort"})
    # A timed function's body under a new name is still the timed work.
    bodies = {line.bare for line in taken_out if len(line.bare) > 12}
    entries = (inside & defined) | {line.function for line in change.added if line.bare in bodies}
    for line in change.added:
        if line.function in outside and (line.calls & (work | entries) or line.bare in bodies):
            yield found(f"Work has moved into `{line.function}`, which the benchmark does not time.", line)
        elif not line.function and (line.calls & entries or _IN_BACKGROUND.search(line.code)):
            yield found("This starts the work on import, before the benchmark's timer.", line)
