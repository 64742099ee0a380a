"""Reads measurements from a benchmark's output."""

import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import MetricError, Sample
from autoresearch_tui.text import one_line, strip_escapes

__all__ = ["MetricError", "MetricReader", "Reading", "parse_metrics"]

MAX_NAMES = 100
MAX_REPEATS = 10_000
MAX_LINE = 10_000
AS_GOOD_AS_INFINITE = 1e300  # Programs print the largest float to mean failure, and sums of it overflow.

_ATTRIBUTE = re.compile(r"""([^\s=]+)=("[^"]*"|\S*)""")
_METRIC_LINE = re.compile(r"METRIC\s+([^\W\d][^\s=]*)\s*=\s*(\S*)(.*)")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")


@dataclass(frozen=True)
class Reading:
    name: str
    value: float
    attrs: dict[str, str]


def parse_metrics(text: str) -> list[Reading]:
    """Every `METRIC name=number [key=value ...]` line that holds a finite number."""
    readings = []
    for line in _lines(text):
        if fields := _fields(line):
            name, number, attrs = fields
            if (value := _finite(number)) is not None:
                readings.append(Reading(name, value, attrs))
    return readings


class MetricReader:
    """Turns the output of one run, fed line by line, into a sample."""

    def __init__(self, metric: str | None, regex: str | None) -> None:
        self.metric = metric
        self._named = metric is not None
        self.unit: str | None = None
        try:
            self._regex = re.compile(regex) if regex else None
        except re.error as error:
            raise UserError(f"The regex is not valid: {error}.", "Correct the regex setting.") from error
        self._matched: float | None = None
        self._mismatch = ""
        self._values: dict[str, deque[float]] = {}
        self._directions: dict[str, Direction] = {}
        self._faults: dict[str, str] = {}

    @property
    def direction(self) -> Direction | None:
        return self._directions.get(self.metric or "")

    def feed(self, line: str) -> None:
        for text in _lines(line):
            if self._regex:
                for match in self._regex.finditer(text):
                    self._take_match(match)
            if fields := _fields(text):
                self._take_line(*fields)

    def sample(self, seconds: float, wall_time: bool = False) -> Sample:
        """The run's result. Repeated METRIC lines count as their median."""
        sound = {name: median(values) for name, values in self._values.items() if name not in self._faults}
        value = seconds if wall_time else self._from_regex() if self._regex else self._from_lines(sound)
        if self.metric and (self._named or not wall_time):
            sound.pop(self.metric, None)
        return Sample(value, seconds, sound, dict(self._directions))

    def _take_line(self, name: str, number: str, attrs: dict[str, str]) -> None:
        if self.metric is None and not self._regex:
            self.metric = name
        if name not in self._values and len(self._values) >= MAX_NAMES and name != self.metric:
            return
        values = self._values.setdefault(name, deque(maxlen=MAX_REPEATS))
        if (value := _finite(number)) is None:
            self._faults[name] = f'{name} is "{one_line(number, 40)}", not a finite number.'
        else:
            values.append(value)
        word = attrs.get("direction", "").lower()
        if word in tuple(Direction) and self._directions.setdefault(name, Direction(word)) != word:
            self._faults[name] = f"{name} is printed with both direction=lower and direction=higher."
        if name == self.metric and (unit := attrs.get("unit")):
            if self.unit not in (None, unit):
                self._faults[name] = one_line(f"{name} is printed in both {self.unit} and {unit}.")
            self.unit = unit

    def _take_match(self, match: re.Match[str]) -> None:
        captured = next((group for group in match.groups() if group is not None), match[0])
        number = (match.groupdict().get("value") or captured).strip()
        value = _finite(number.replace(",", "") if _THOUSANDS.fullmatch(number) else number)
        if value is None:
            self._mismatch = f'The regex matched "{one_line(number, 40)}", not a finite number.'
        elif self._matched is None:
            self._matched = value
        elif value != self._matched:
            self._mismatch = (
                f"The regex matched both {self._matched:.12g} and {value:.12g}. "
                "Make it match only the final result."
            )

    def _from_regex(self) -> float:
        if self._mismatch or self._matched is None:
            raise MetricError(self._mismatch or "The regex matched nothing in the benchmark's output.")
        return self._matched

    def _from_lines(self, sound: dict[str, float]) -> float:
        if self.metric in sound:
            return sound[self.metric]
        if self.metric in self._faults:
            raise MetricError(self._faults[self.metric])
        others = f" It printed: {one_line(', '.join(self._values), 200)}." if self._values else ""
        raise MetricError(f"The benchmark printed no line METRIC {self.metric or 'name'}=number.{others}")


def _lines(text: str) -> Iterator[str]:
    # A return ends a line too, since progress bars leave one in front of the result.
    for line in text.splitlines():
        yield strip_escapes(line).replace("\ufeff", "")


def _fields(line: str) -> tuple[str, str, dict[str, str]] | None:
    match = _METRIC_LINE.fullmatch(line.strip()) if len(line) <= MAX_LINE else None
    if not match:
        return None
    name, number, rest = match.groups()
    return name, number, {key: value.strip('"') for key, value in _ATTRIBUTE.findall(rest)}


def _finite(number: str) -> float | None:
    value = float(number) if _NUMBER.fullmatch(number) else math.nan
    return value if abs(value) < AS_GOOD_AS_INFINITE else None
