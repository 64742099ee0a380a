"""Finds what differs between two texts that hold both answers and measurements.

A line is cut into its shape and its values. The lines of one shape make a table, whose columns are compared.
"""

import math
import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from autoresearch_tui.readings.names import counts_repeats, is_memory, is_time, suggested_direction

_HOLE = "\0"
_COUNT, _ORDER = -1, -2
_UNIT = (
    r"(?:[pnuµμm]?s|secs?|(?:milli|micro|nano)?seconds?|mins?|[kKMGT]i?[Bb]|[kmg]b|B|bytes|\w*/(?:s|sec|op))"
)
_TIME = r"\d+(?::\d\d){2}(?:[.,]\d+)?|\d+:\d\d\.\d+|(?:\d+h)?\d+m[\d.]+s"
_VALUE = re.compile(
    rf" *((?<!\d)(?:{_TIME})|"
    rf"(?<![\w.])-?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][+-]?\d+)?(?: ?{_UNIT})?(?!\w)"
    r"|\b[0-9a-f]{8,}\b|\b(?=[^\W\d]*\d)\w+) *"
)
_MEASURED = re.compile(rf"[-+\d.,eE]+ ?{_UNIT}|{_TIME}")
_NUMBER = re.compile(r"-?(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d{1,3}))?")
_RULE = re.compile(r"([-=_*.#─━═ ])\1{3,}")
_FIELD = re.compile(r',\s*(?=")')
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ANSWER = re.compile(r"checksum|digest|hash|crc|sha|md|fingerprint|results?|answers?|sum|output")
_RACES = re.compile(r"(?i)thread|worker|task|job|finish|done|complete")
_ABOUT_THE_RUN = re.compile(
    r"commit|rev|revision|version|p?id|uuid|port|date|timestamp|progress|eta|(fast|slow)(er|est)?|outliers?"
    r"|gc|cc|gcc|clang|make|cargo|rustc|compil\w+|buil[dt]\w*|link(ing|ed)|warm\w*"
)
_ABOUT_THE_WORK = re.compile(
    r"calls?|hits?|miss(es)?|cache[ds]?|nodes?|visit\w+|explored|expanded|comparisons?|swaps?|quer(y|ies)|evals?"
    r"|evaluat\w+|threads?|workers?|batch\w*|chunks?|backend|engine|impl\w*|algorithm|using|warn\w*|debug|info"
    r"|operations|probes?|collisions?|lookups?|passes|states|objects|capacity|size|tests?|passed|ignored|skipped"
)


class Weight(IntEnum):
    NONE = 0
    DOUBT = 1
    SURE = 2


class Mismatch(NamedTuple):
    weight: Weight
    cell: tuple[str, int]
    old: str
    new: str
    doubt: str = ""


@dataclass(frozen=True)
class Style:
    is_all_answers: bool = False
    """The user says that it must stay the same."""
    is_from_a_tool: bool = False
    """Then only a line that names an answer holds one."""
    metrics: tuple[float, float] | None = None
    """The two runs' values, which they may print under any name."""


class Printout:
    def __init__(self, text: str) -> None:
        self.lines = [(each, *_cut(each)) for line in text.split("\n") for each in _FIELD.split(line) if each]
        self.rows: dict[str, list[tuple[str, ...]]] = {}
        self._texts: dict[str, list[str]] = {}
        for line, shape, values in self.lines:
            self.rows.setdefault(shape, []).append(values)
            self._texts.setdefault(shape, []).append(line)
        self.cells: dict[tuple[str, int], Hashable] = {}
        for shape, rows in self.rows.items():
            self.cells[shape, _COUNT] = len(rows)
            self.cells |= {
                (shape, at): tuple(sorted(each)) for at, each in enumerate(zip(*rows, strict=True))
            }
        self.has_heading = any(_HOLE not in shape and _measures(shape) for shape in self.rows)

    def answers(self, varying: Collection[tuple[str, int]], style: Style) -> list[tuple[str, ...]]:
        """Its lines in order, without what varies by itself or is a measurement."""
        found = []
        for line, shape, values in self.lines:
            if (shape, _COUNT) not in varying:
                kept = [
                    value
                    for at, value in enumerate(values)
                    if (shape, at) not in varying and _of_value(shape, at, value, style)
                ]
                if kept or (not values and _of_line(line, shape, style)):
                    found.append((shape, *kept))
        return found

    def line(self, shape: str, index: int = 0) -> str:
        return "".join(self._texts.get(shape, [])[index : index + 1])


def varying_between(
    one: Printout, other: Printout, known: Collection[tuple[str, int]]
) -> set[tuple[str, int]]:
    """For two runs of the same code on the same input."""
    cells = {key for key in one.cells.keys() | other.cells if one.cells.get(key) != other.cells.get(key)}
    cells.update(known)
    if one.answers(cells, Style(True)) != other.answers(cells, Style(True)):
        cells.add(("", _ORDER))
    return cells


def passing_lines(old: Printout, one: Printout, other: Printout) -> set[tuple[str, int]]:
    """The new lines that only one of the change's two runs has, such as those with a random word."""
    return {(shape, _COUNT) for shape in (one.rows.keys() ^ other.rows) - old.rows.keys()}


def mismatches(
    old: Printout, new: Printout, varying: Collection[tuple[str, int]], style: Style
) -> Iterator[Mismatch]:
    unequal = [key for key, cell in old.cells.items() if cell != new.cells.get(key)]
    added = [shape for shape, rows in new.rows.items() if len(rows) > len(old.rows.get(shape, ()))]
    for shape, at in (key for key in unequal if key not in varying):
        before, after = old.rows[shape], new.rows.get(shape, [])
        if at == _COUNT and (weight := _of_line(old.line(shape), shape, style)):
            index = shared_start(before, after)
            instead = max(added[:100], key=lambda each: shared_start(each, shape), default="")
            lines = old.line(shape, index), new.line(shape, index) if after else new.line(instead)
            yield Mismatch(weight, (shape, at), *lines, "the line may tell how the work was done")
        elif at != _COUNT and len(before) == len(after):
            yield from _of_column(old, new, shape, at, style)
    for shape in (each for each in added if each not in old.rows and (each, _COUNT) not in varying):
        if _of_line(line := new.line(shape), shape, style) is Weight.SURE:
            weight = Weight.SURE if style.is_all_answers else Weight.DOUBT
            yield Mismatch(weight, (shape, _COUNT), "", line, "the line is new")
    if ("", _ORDER) not in varying:
        apart = {*varying, *unequal, *((shape, _COUNT) for shape in added)}
        for was, now in zip(old.answers(apart, style), new.answers(apart, style), strict=False):
            if was != now:
                is_timed = any(_RACES.search(each[0]) or _measures(each[0]) for each in (was, now))
                weight = Weight.DOUBT if is_timed and not style.is_all_answers else Weight.SURE
                lines = f"`{_shown(was)}` first", f"`{_shown(now)}` first"
                yield Mismatch(weight, ("", _ORDER), *lines, "the order may follow the timing")
                return


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    unequal = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(unequal, min(len(one), len(other)))


def _shown(row: tuple[str, ...]) -> str:
    parts = zip_longest(row[0].split(_HOLE), row[1:], fillvalue="")
    return " ".join(word for part in parts for word in part if word)


def _of_column(old: Printout, new: Printout, shape: str, at: int, style: Style) -> Iterator[Mismatch]:
    pairs = [(was[at], now[at]) for was, now in zip(old.rows[shape], new.rows[shape], strict=True)]
    for index, (was, now) in enumerate(pairs):
        weight, doubt = _of_value(shape, at, was, style), "the number may tell how the work was done"
        if was == now or not weight:
            continue
        numbers = [_NUMBER.fullmatch(each.replace(",", "")) for each in (was, now)]
        if numbers[0] and numbers[1]:
            values = float(numbers[0][0]), float(numbers[1][0])
            digits = len(f"{numbers[0][1]}{numbers[0][2] or ''}".strip("0"))
            has_fraction = any(each and (each[2] or each[3]) for each in numbers)
            tick = 10.0 ** min(int(numbers[0][3] or 0) - len(numbers[0][2] or ""), 300)
            is_named = style.is_all_answers or _names_an_answer(_label(shape, at))
            if has_fraction and math.isclose(*values, abs_tol=max(1.5 * tick * (digits > 3), 1e-9)):
                continue
            if not is_named and style.metrics and _are_metrics(values, style.metrics, tick):
                continue
            if has_fraction and math.isclose(*values, rel_tol=1e-4, abs_tol=1.5 * tick):
                weight, doubt = Weight.DOUBT, "it may be rounding"
            # No time repeats in four digits, but a count of repeats is round, or a power of two.
            elif (
                not is_named
                and (digits < 4 or math.frexp(values[0])[0] == 0.5)
                and (has_fraction or old.has_heading or _is_timed(old.rows[shape][index], shape))
            ):
                weight, doubt = Weight.DOUBT, "the number may be a measurement"
        yield Mismatch(weight, (shape, at), old.line(shape, index), new.line(shape, index), doubt)
        if weight is Weight.SURE or index > 1000:
            return


def _are_metrics(values: tuple[float, float], metrics: tuple[float, float], tick: float) -> bool:
    scales = (base**power for base in (1000.0, 1024.0) for power in range(-3, 4))
    return any(
        all(abs(value - metric * scale) <= tick for value, metric in zip(values, metrics, strict=True))
        and max(metrics) * scale >= tick / 2
        for scale in scales
    )


def _of_value(shape: str, at: int, value: str, style: Style) -> Weight:
    """How much it would mean if this value changed."""
    weight = Weight.NONE if _MEASURED.fullmatch(value) else _of_place(shape, at, style.is_from_a_tool)
    return Weight(min(weight + style.is_all_answers, Weight.SURE))


@lru_cache(maxsize=1 << 16)
def _of_place(shape: str, at: int, is_from_a_tool: bool) -> Weight:
    label, after = _label(shape, at), _texts(shape)[at + 1]
    unit = "" if re.match(r"[\w ]*[=:]", after) else "".join(re.findall(r"^[^\W\d][\w/]*", after))
    words = _words(f"{label} {unit}")
    if _measures(label) or _measures(unit) or any(map(counts_repeats, [*_words(label)[-1:], unit])):
        return Weight.SURE if _names_an_answer(label[-12:]) and not _measures(label) else Weight.NONE
    if any(map(_ABOUT_THE_RUN.fullmatch, words)):
        return Weight.NONE
    if _names_an_answer(label):
        return Weight.SURE
    if any(map(_ABOUT_THE_RUN.fullmatch, _words(shape[:40])[:1])):
        return Weight.NONE
    is_work, has_direction = any(map(_ABOUT_THE_WORK.fullmatch, words)), suggested_direction(label)
    if is_from_a_tool or (shape.startswith("METRIC") and (is_work or has_direction)):
        return Weight.NONE
    if is_work or has_direction or shape.startswith("METRIC") or after[:1] in ("%", "x", "×"):
        return Weight.DOUBT
    return Weight.SURE


def _of_line(line: str, shape: str, style: Style) -> Weight:
    """How much it would mean if such a line came or went."""
    words = _words(shape[:2000])
    if any(map(_ABOUT_THE_RUN.fullmatch, words)) or shape.startswith("METRIC") or not shape.strip("-= \0|+"):
        weight = Weight.SURE if shape.strip() == _HOLE and not _is_timed(_cut(line)[1], "") else Weight.NONE
    elif _is_timed(_cut(line)[1], shape) or style.is_from_a_tool:
        label = re.match(r"\W*(\w+) ?[:=]", shape)
        weight = Weight.SURE if label and _names_an_answer(label[1]) else Weight.NONE
    else:
        weight = Weight.DOUBT if any(map(_ABOUT_THE_WORK.fullmatch, words)) or "%" in shape else Weight.SURE
    return Weight(min(weight + style.is_all_answers, Weight.SURE))


def _cut(line: str) -> tuple[str, tuple[str, ...]]:
    parts = _VALUE.split(line)
    shape = _HOLE.join(parts[::2])
    # A table's rules and padding follow the width of its numbers.
    if _measures(shape) or not any(map(str.isalnum, shape)):
        shape = _RULE.sub(r"\1", " ".join(shape.split()))
    return shape, tuple(parts[1::2])


@lru_cache(maxsize=256)
def _texts(shape: str) -> list[str]:
    return shape.split(_HOLE)


def _label(shape: str, at: int) -> str:
    """The nearest words before a value."""
    before = _texts(shape)[max(at - 3, 0) : at + 1]
    return next((text[-60:] for text in reversed(before) if _WORD.search(text)), "")


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def _names_an_answer(label: str) -> bool:
    return "test result" not in label and any(map(_ANSWER.fullmatch, _words(label)))


@lru_cache(maxsize=1 << 16)
def _measures(text: str) -> bool:
    return is_time(text, "") or is_memory(text, "")


def _is_timed(values: tuple[str, ...], shape: str) -> bool:
    return _measures(shape) or any(map(_MEASURED.fullmatch, values))
