"""Reads what a training script prints: `val_loss: 1.23` among other text, and the steps of a curve."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from autoresearch_tui.curves import MAX_POINTS, Curve
from autoresearch_tui.metric import MAX_VALUE
from autoresearch_tui.readings.units import caught
from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import one_line, strip_escapes

_DIGITS = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_VALUE = rf"[+-]?[1-9]\d{{0,2}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|{_DIGITS}|[+-]?(?i:nan|inf(?:inity)?)\b"
_WRAPPER = r"""(?:["']|[\w.]{1,20}\(\[?|\[(?=[^\s,]+\]))?"""  # As in '1.23', tensor(1.23) and [1.23].
_RECORD = re.compile(r"(?i)\b(?:best|min|max|lowest|highest) $")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_STEP_ATTRIBUTE = re.compile(rf'\sstep="?({_DIGITS})"?(?:/\d+)?(?!\S)')
_COUNTERS = [
    re.compile(rf"""(?i)(?<![\w/])(?:{words})["']?[ :=#\[]*(\d+(?:,\d{{3}})*(?:\.\d+)?)""")
    for words in ("epoch", "(?:global_)?step|iter(?:ation)?")
]
_METRIC_NAME = re.compile(r"^\s*METRIC\s+([^\W\d][^\s=]*)\s*=", re.MULTILINE)
_LONGEST_LINE = 2000
_LINES_OF_A_BLOCK = 64


def step_in(attributes: str) -> float | None:
    """Of the end of a METRIC line."""
    found = _STEP_ATTRIBUTE.search(attributes) if "step=" in attributes else None
    return step if found and abs(step := float(found[1])) < MAX_VALUE else None


@lru_cache(maxsize=8)
def _mention(name: str) -> re.Pattern[str]:
    """Group 1 is the number, if there is one.

    The name comes first, and is then looked behind, since a search for a literal is quick.
    """
    name = re.escape(name)
    alone = rf"(?<![\w-]{name})(?<!\w[./]{name})"
    return re.compile(rf"""{name}{alone}["']?[ \t]*[:=](?![:=])[ \t]*(?:{_WRAPPER}((?>{_VALUE}))(?!#))?""")


def _is_record(match: re.Match[str]) -> bool:
    """Whether it reads like `best val_loss: 1.2`."""
    return bool(_RECORD.search(match.string, max(0, match.start() - 10), match.start()))


def _number(text: str) -> float:
    value = float(text.replace(",", ""))
    return value if abs(value) < MAX_VALUE else math.nan


def no_number(name: str, rest: str) -> MetricError:
    said = one_line(re.split(r"[\r\n]", rest)[0], 40)
    return MetricError(
        f'The last {name} is "{said}", not a finite number. If that is no result, reword it or print a METRIC line.'
    )


class LastMention:
    """The last `name: value` or `name=value`, number or not. A `best name: value` counts only if alone."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._last: dict[bool, re.Match[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._last)

    def feed(self, text: str) -> None:
        """From the end back, so that a flood of progress bars costs little."""
        pattern, end, record = _mention(self._name), len(text), None
        while (end := text.rfind(self._name, 0, end)) >= 0:
            if match := pattern.match(text, end):
                if not _is_record(match):
                    self._last[False] = match
                    return
                self._last[True] = record = record or match

    def read(self) -> tuple[float, str]:
        """The value and its unit."""
        match = self._last.get(False) or self._last[True]
        if match[1] is None:
            raise no_number(self._name, match.string[match.end() : match.end() + _LONGEST_LINE])
        comma = _DECIMAL_COMMA.match(match.string, match.start(1))
        if comma and comma.end() > match.end():
            raise MetricError(f'The last {self._name} is "{one_line(comma[0], 40)}". Print a decimal point.')
        if math.isnan(value := _number(match[1])):
            raise MetricError(f'The last {self._name} is "{one_line(match[1], 40)}", not a finite number.')
        return caught(match, 1, value)


class CurveReader:
    """The metric's curve, from METRIC lines with a step, or else from lines that name a step or an epoch."""

    def __init__(self, name: str | None) -> None:
        self._name = name
        self._has_metric_lines = False
        self._start_over()
        self.restarted = False
        """The steps went back, as with several folds or seeds in one run. The curve is then the last one."""

    def _start_over(self) -> None:
        self._points: list[tuple[float, float]] = []
        self._stride, self._count = 1, 0

    @property
    def curve(self) -> Curve:
        return self._points[:]

    def feed(self, text: str) -> None:
        if self._name is None and "METRIC" in text and (first := _METRIC_NAME.search(strip_escapes(text))):
            self._name = first[1]
        if self._name and self._name in text:
            for line in _lines_with(self._name, text):
                self._take(self._name, strip_escapes(line) if "\x1b" in line else line)

    def _take(self, name: str, line: str) -> None:
        match = next(
            (each for each in _mention(name).finditer(line) if each[1] and not _is_record(each)), None
        )
        if match is None:
            return
        if line[: match.start()].strip() == "METRIC":
            step = step_in(line)
            if step is not None and not self._has_metric_lines:
                self._has_metric_lines, self.restarted = True, False
                self._start_over()
        elif self._has_metric_lines or line.startswith("METRIC"):
            return
        else:
            counter = next(filter(None, (each.search(line) for each in _COUNTERS)), None)
            step = _number(counter[1]) if counter else None
        if step is not None and not math.isnan(step):
            self._add(step, _number(match[1]))

    def _add(self, step: float, value: float) -> None:
        """Keeps every n-th point, and the latest."""
        if self._points and step < self._points[-1][0]:
            self.restarted = True
            self._start_over()
        points = self._points
        if points and step == points[-1][0]:
            points[-1] = step, value
            return
        if points and (self._count - 1) % self._stride:
            points.pop()
        if len(points) >= MAX_POINTS:
            del points[1::2]
            self._stride *= 2
        points.append((step, value))
        self._count += 1


def _lines_with(name: str, text: str) -> Iterator[str]:
    """Of a flood, lines at even distances, and the last."""
    leap = len(text) // _LINES_OF_A_BLOCK if len(text) > 1 << 14 else 0
    at, last = text.find(name), text.rfind(name)
    while True:
        near = max(0, at - _LONGEST_LINE)
        start = max(near, text.rfind("\n", near, at) + 1)
        end = found if (found := text.find("\n", at)) >= 0 else len(text)
        yield text[start : min(end, at + _LONGEST_LINE)]
        if end > last:
            return
        at = text.find(name, min(max(end, at + leap), last))
