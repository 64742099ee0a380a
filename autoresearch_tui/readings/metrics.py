"""Reads measurements from a benchmark's output."""

import math
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from statistics import median
from zlib import crc32

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction
from autoresearch_tui.readings import units
from autoresearch_tui.readings.benchmark_tools.exported import plain_numbers
from autoresearch_tui.readings.benchmark_tools.suite import GEOMEAN, ToolOutput, primary_of, read_suite
from autoresearch_tui.readings.names import suggested_direction
from autoresearch_tui.readings.training_output import LastMention, no_number, step_in
from autoresearch_tui.readings.units import SPREAD, WORD, caught, duration_at
from autoresearch_tui.readings.unread import nearest_name, nearest_way
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.sampling import MetricError, MetricLines, Sample
from autoresearch_tui.text import one_line, strip_escapes

__all__ = ["MetricError", "MetricFormat", "MetricReader", "Reading", "parse_metrics"]

MAX_NAMES = 100
MAX_SCORES = 1000
MAX_REPEATS = 10_000
MAX_LINE = 10_000
AS_GOOD_AS_INFINITE = 1e300  # Programs print the largest float to mean failure, and sums of it overflow.

_ATTRIBUTE = re.compile(r"""([^\s=]+)=("[^"]*"|\S*)""")
_METRIC_LINE = re.compile(r"METRIC\s+([^\W\d][^\s=]*)\s*=\s*(\S*)(.*)")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_LABEL = re.compile(r"[^\W\d].*[:=]")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_BARE_UNIT = re.compile(rf"{SPREAD}\s+[(\[]?(?!min:\s*\d)({WORD})[)\]]?(?=[\s,;:]|\.?$|\.\s)(?!\s*=)")


@dataclass(frozen=True)
class MetricFormat:
    """How a metric is printed."""

    unit: str = ""
    direction: Direction | None = None
    in_passing: bool = False
    """In ordinary output, with no METRIC line."""
    benchmarks: tuple[str, ...] = ()
    """All that a benchmark tool reported, where the metric comes from one."""

    def fits(self, other: "MetricFormat") -> bool:
        return units.ratio(self.unit, other.unit) is not None


@dataclass(frozen=True)
class Reading:
    name: str
    value: float
    attrs: dict[str, str]


def parse_metrics(text: str) -> list[Reading]:
    """Every `METRIC name=number [key=value ...]` line that holds a finite number."""
    # A return ends a line too, since progress bars leave one in front of the result.
    lines = filter(None, (_fields(_plain(line)) for line in text.splitlines()))
    return [
        Reading(name, value, _attributes(rest))
        for name, number, rest in lines
        if (value := _finite(number)) is not None
    ]


def parse_any(text: str, metric: str | None = None, warn: Callable[[str], object] = ignore) -> list[Reading]:
    """METRIC lines and then tools' results, or the one named. Raises MetricError rather than find nothing."""
    lines = parse_metrics(text)
    if named := [each for each in lines if each.name == metric]:
        return named
    text = _plain(text)
    suite = read_suite(text)
    if suite.notice:
        warn(suite.notice)
    primary = primary_of(suite, metric) if metric else None
    scores = {metric: primary[1]} if metric and primary else suite.scores
    found = lines + [
        Reading(name, score.value, {"unit": score.unit, "direction": score.direction})
        for name, score in scores.items()
    ]
    found = found or [Reading(name, value, {}) for name, value in plain_numbers(text).items()]
    if wanted := [each for each in found if metric in (None, each.name)]:
        return wanted
    names = [each.name for each in found]
    hint = nearest_name(metric, names) if metric and names else nearest_way(text, metric)
    raise MetricError(f"Found no {metric or 'metric'}. {hint}")


class MetricReader:
    """Turns the output of one run, fed in whole lines, into a sample."""

    def __init__(self, metric: str | None, regex: str | None, folder: str = "") -> None:
        self.metric = metric
        self._named = metric is not None
        try:
            self._regex = re.compile(regex) if regex else None
        except re.error as error:
            raise UserError(f"The regex is not valid: {error}.", "Correct the regex setting.") from error
        self._needle = _needed_text(self._regex) if self._regex else ""
        self._matched: float | None = None
        self._matched_unit = ""
        self._mismatch = ""
        self._label = ""
        """Such as `loss:`, if the regex has matched that before its number."""
        self._label_alone: str | None = None
        """What follows the last such label, if that is no number."""
        self._values: dict[str, deque[float]] = {}
        self._forms: dict[str, MetricFormat] = {}
        self._faults: dict[str, str] = {}
        self._last_steps: dict[str, float] = {}
        self._overruled: set[str] = set()
        self._mention = LastMention(metric) if metric and not regex else None
        self._folder = folder
        self._output = ToolOutput()
        self._results: str | None = None
        self.notice = ""
        """Of the benchmarks that a mean leaves out."""

    @property
    def direction(self) -> Direction | None:
        return self._forms.get(self.metric or "", MetricFormat()).direction

    @property
    def unit(self) -> str:
        return self.forms.get(self.key, MetricFormat()).unit

    @property
    def values(self) -> list[float]:
        """The metric's repeats, in one unit."""
        return list(self._values.get(self.metric or "", ()))

    @property
    def forms(self) -> dict[str, MetricFormat]:
        """By name. What the regex finds is under the empty name."""
        return self._forms | ({"": MetricFormat(self._matched_unit)} if self._regex else {})

    @property
    def key(self) -> str:
        """Of the metric, in `forms`."""
        return "" if self._regex else self.metric or ""

    def feed(self, text: str) -> None:
        text = _plain(text)
        if self._regex and self._needle in text:
            for line in filter(self._regex.search, text.splitlines()):
                for match in self._regex.finditer(line):
                    self._take_match(match)
        if self._label and self._label in text:
            for found in re.finditer(rf"(?<![\w./-]){re.escape(self._label)}[ \t]*(?=(.{{0,40}}))", text):
                self._label_alone = None if _NUMBER.match(found[1].lstrip("\"'[(")) else found[1]
        if "METRIC" in text:
            for line in text.splitlines():
                if "METRIC" in line and (fields := _fields(line)):
                    self._take_line(*fields)
        if self._mention is not None and self.metric not in self._values:
            self._mention.feed(text)
        if self._regex or not self.has_metric_line:
            self._output.feed(text, is_wanted=not self._regex)
        else:
            self._output = ToolOutput()

    def feed_results(self, text: str) -> None:
        """The whole of the results file. Of the output, only METRIC lines and the regex still count."""
        self._results = text = _plain(text)
        if not text.strip():
            raise MetricError("The results file is empty. Check that the tool ran a benchmark.")
        if self._mention is not None:
            self._mention = LastMention(self.metric or "")
        self.feed(text)
        numbers = {} if read_suite(text) else plain_numbers(text)
        if len(numbers) > 1 and self.metric is None and not self._regex:
            raise MetricError(f"The results file holds several numbers. {nearest_name('', numbers)}")
        for name in [name for name in numbers if name not in self._values]:
            self._take_line(name, str(numbers[name]), "")

    @property
    def has_metric_line(self) -> bool:
        return self.metric in self._values

    def sample(self, seconds: float, wall_time: bool = False) -> Sample:
        """The run's result. Repeated METRIC lines count as their median."""
        if not (wall_time or self._regex or self.has_metric_line):
            self._take_suite()
        sound = {name: median(values) for name, values in self._values.items() if name not in self._faults}
        value = seconds if wall_time else self._from_regex() if self._regex else self._from_lines(sound)
        if self.metric and (self._named or not wall_time):
            sound.pop(self.metric, None)
        directions = {
            name: direction
            for name, form in self._forms.items()
            if (
                direction := form.direction
                or (suggested_direction(name, form.unit) if name in sound else None)
            )
        }
        values = self.values
        lines = MetricLines(len(values), self.metric in self._overruled) if values else None
        return Sample(
            value,
            seconds,
            sound,
            directions,
            metric=self.metric,
            lines=lines,
            lines_differ=len({*values}) > 1,
        )

    @property
    def _text(self) -> str:
        return self._output.text if self._results is None else self._results

    def _take_suite(self) -> None:
        suite = read_suite(self._text, self._folder)
        if suite and self._results is None:
            self._output.check_whole()
        if not (primary := primary_of(suite, self.metric)):
            if suite and self.metric and not self._mention:
                names = [*suite.scores, *self._values]
                raise MetricError(f"No benchmark is named {self.metric}. {nearest_name(self.metric, names)}")
            return
        own, self.metric = primary[0], self.metric or primary[0]
        self.notice = suite.notice if own == GEOMEAN or len(suite.benchmarks) == 1 else ""
        others = [each for each in suite.scores.items() if each[0] != own and each[0] not in self._values]
        for name, score in [(self.metric, primary[1]), *others[:MAX_SCORES]]:
            self._values[name] = deque([score.value])
            benchmarks = tuple(sorted(suite.benchmarks)) if name == self.metric else ()
            self._forms[name] = MetricFormat(score.unit, score.direction, benchmarks=benchmarks)

    def _take_line(self, name: str, number: str, rest: str) -> None:
        if self.metric is None and not self._regex:
            self.metric = name
        if name not in self._values and len(self._values) >= MAX_NAMES and name != self.metric:
            return
        values = self._values.setdefault(name, deque(maxlen=MAX_REPEATS))
        if (rest or self._last_steps) and not self._is_latest(name, step_in(rest)):
            return
        if rest and (duration := duration_at(number + rest, 0)):
            number, rest = str(duration[0]), f" {duration[1]}{rest}"
        form = _form(rest)
        first = self._forms.setdefault(name, form)
        if (value := _finite(number)) is None:
            self._faults[name] = f'{name} is "{one_line(number, 40)}", not a finite number.'
        elif (value := units.convert(value, form.unit or first.unit, first.unit or form.unit)) is None:
            self._faults[name] = one_line(f"{name} is printed in both {first.unit} and {form.unit}.")
        else:
            values.append(value)
        if form != first:
            self._forms[name] = MetricFormat(first.unit or form.unit, first.direction or form.direction)
            if form.direction not in (None, self._forms[name].direction):
                self._faults[name] = f"{name} is printed with both direction=lower and direction=higher."

    def _is_latest(self, name: str, step: float | None) -> bool:
        """A later step replaces what came before it, and so does a line without a step after a curve."""
        last = self._last_steps.get(name)
        if step is not None and last is not None and step < last:
            return False
        if step != last:
            if last is None and self._values[name]:
                self._overruled.add(name)
            self._values[name].clear()
            self._faults.pop(name, None)
            if step is None:
                del self._last_steps[name]
            else:
                self._last_steps[name] = step
        return True

    def _take_match(self, match: re.Match[str]) -> None:
        unit_group = match.re.groupindex.get("unit")
        groups = (match.re.groupindex.get("value"), *range(1, match.re.groups + 1))
        group = next((each for each in groups if each and each != unit_group and match[each] is not None), 0)
        number = match[group].strip()
        value = _finite(number.replace(",", "") if _THOUSANDS.fullmatch(number) else number)
        value, unit = (None, "") if value is None else caught(match, group, value)
        if unit_group and not duration_at(match.string, match.start(group)):
            unit = (match["unit"] or "").strip()
        if value is None or abs(value) >= AS_GOOD_AS_INFINITE:
            self._mismatch = f'The regex matched "{one_line(number, 40)}", not a finite number.'
        elif self._matched is None:
            self._matched, self._matched_unit = value, unit
            label = match.string[match.start() : match.start(group)].strip()
            self._label = label if _LABEL.fullmatch(label) else ""
        elif units.convert(value, unit or self._matched_unit, self._matched_unit or unit) != self._matched:
            self._mismatch = (
                f"The regex matched both {self._matched:.12g}{self._matched_unit} and {value:.12g}{unit}. "
                "Make it match only the final result."
            )

    def _from_regex(self) -> float:
        if self._mismatch or self._matched is None:
            nothing = "The regex matched nothing in the benchmark's output."
            raise MetricError(self._mismatch or f"{nothing} {nearest_way(self._text, self.metric)}")
        if self._label_alone is not None:
            raise no_number(self._label[:-1].strip(), self._label_alone)
        return self._matched

    def _from_lines(self, sound: dict[str, float]) -> float:
        if self.metric in sound:
            return sound[self.metric]
        if self.metric in self._faults:
            raise MetricError(self._faults[self.metric])
        if self.metric and self._mention:
            value, unit = self._mention.read()
            self._values[self.metric] = deque([value])
            self._forms[self.metric] = MetricFormat(unit, in_passing=True)
            return value
        metric = "" if self.metric == GEOMEAN else self.metric or ""
        hint = nearest_name(metric, self._values) if self._values else nearest_way(self._text, metric)
        source = "The benchmark printed" if self._results is None else "The results file holds"
        raise MetricError(f"{source} no line METRIC {metric or 'name'}=number, and no tool's results. {hint}")


def _plain(text: str) -> str:
    return (strip_escapes(text) if "\x1b" in text else text).replace("\ufeff", "")


def _fields(line: str) -> tuple[str, str, str] | None:
    """The name, the number and the rest. The name is stored and looked up again, so it is redacted here."""
    match = _METRIC_LINE.fullmatch(line.strip()) if len(line) <= MAX_LINE else None
    if not match:
        return None
    if (name := redact(match[1])) != match[1]:  # Two names must not become one.
        name += f"_{crc32(match[1].encode(errors='replace')) % 4096:03x}"
    return name, match[2], match[3]


def _attributes(rest: str) -> dict[str, str]:
    return {key: value.strip('"') for key, value in _ATTRIBUTE.findall(rest)}


def stated_direction(attrs: dict[str, str]) -> Direction | None:
    word = attrs.get("direction", "").lower()
    return Direction(word) if word in tuple(Direction) else None


def _form(rest: str) -> MetricFormat:
    attrs, bare = _attributes(rest), _BARE_UNIT.match(rest)
    # The first word of a remark is no unit.
    is_unit = bare and (units.is_known(bare[1]) or not _ATTRIBUTE.sub("", rest[bare.end() :]).strip())
    unit = attrs.get("unit") or (bare[1] if bare and is_unit else "")
    return MetricFormat(unit, stated_direction(attrs))


@lru_cache(maxsize=4)
def _needed_text(regex: re.Pattern[str]) -> str:
    """Text that every match holds, so that output without it need not be split into lines."""
    if regex.flags & re.IGNORECASE:
        return ""
    parts = (chr(value) if kind is _parser.LITERAL else "\n" for kind, value in _parser.parse(regex.pattern))
    return max("".join(parts).split("\n"), key=len)


def _finite(number: str) -> float | None:
    value = float(number) if _NUMBER.fullmatch(number) else math.nan
    return value if abs(value) < AS_GOOD_AS_INFINITE else None
