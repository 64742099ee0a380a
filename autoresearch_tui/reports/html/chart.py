"""The runs and the best so far, as SVG."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from autoresearch_tui.analysis.session import Segment
from autoresearch_tui.journal.events import KEPT, Status
from autoresearch_tui.reports.html.markup import Markup, element
from autoresearch_tui.text import one_line

_WIDTH, _HEIGHT = 920, 330
_LEFT, _RIGHT, _TOP, _BOTTOM = 76, 904, 14, 286
_CRASH_ROW = _BOTTOM + 11
_MOST_LABELLED = 600
_FAR = 3  # A value this many times the kept range away from it would flatten the rest.
_DRIFT = (
    "Values move with the machine’s load, so a verdict rests on runs side by side, not on a dot’s height."
)


@dataclass(frozen=True, slots=True)
class _Frame:
    runs: int
    low: float
    high: float

    def x(self, index: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / self.runs, 1)

    def y(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(_BOTTOM - (_BOTTOM - _TOP) * share, 1)


def chart(segment: Segment, linked: Collection[int]) -> Markup | None:
    """The runs at the `linked` indices lead to their place on the page. None if nothing was measured."""
    if segment.lowest is None or segment.highest is None:
        return None
    frame = _Frame(len(segment.runs), *_range(segment, segment.lowest, segment.highest))
    legend = {"keep": "kept", "discard": "not kept", "best": "best so far"}
    if segment.crashed:
        legend["crash"] = "crashed"
    if segment.lowest < frame.low or segment.highest > frame.high:
        legend["beyond"] = "off the scale"
    picture = element(
        "svg",
        *_axes(segment, frame),
        element("path", d=_best_path(segment, frame), class_="best"),
        *_dots(segment, frame, linked),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=f"{one_line(segment.metric or 'The metric', 80)} by run",
    )
    keys = (element("span", label, class_=f"key {kind}") for kind, label in legend.items())
    axis = one_line(segment.metric or "value", 80) + (
        f" ({one_line(segment.unit, 20)})" if segment.unit else ""
    )
    caption = element("figcaption", element("b", f"{axis} by run"), *keys)
    is_paired = segment.calibration is not None and segment.calibration.kind != "exact"
    note = element("p", _DRIFT, class_="muted") if is_paired else ""
    return element("figure", caption, picture, note)


def _range(segment: Segment, low: float, high: float) -> tuple[float, float]:
    kept = [run.value for run in segment.runs if run.status in KEPT and run.value is not None]
    if kept and (reach := _FAR * (max(kept) - min(kept))):
        floor, ceiling = min(kept) - reach, max(kept) + reach
        near = [run.value for run in segment.runs if run.value is not None and floor <= run.value <= ceiling]
        low, high = min(near), max(near)
    margin = max((high - low) * 0.06, abs(high) * 1e-9, 1e-300) if high > low else abs(high) * 0.1 + 1e-9
    return low - margin, high + margin


def _round_step(span: float, most: int) -> float:
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if span / (power * factor) <= most)


def _axes(segment: Segment, frame: _Frame) -> Iterator[Markup]:
    step = _round_step(frame.high - frame.low, 7)
    size = max(abs(frame.low), abs(frame.high))
    digits = math.floor(math.log10(size)) - math.floor(math.log10(step)) + 1
    decimals = max(0, -math.floor(math.log10(step)))
    for multiple in range(math.ceil(frame.low / step), math.floor(frame.high / step) + 1):
        value, y = multiple * step, frame.y(multiple * step)
        label = f"{value:,.{decimals}f}" if size < 1e8 and decimals < 7 else f"{value:.{digits}g}"
        yield element("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y, class_="grid")
        yield element("text", label, x=_LEFT - 10, y=y + 4, text_anchor="end")
    stride = max(1, round(_round_step(frame.runs, 12)))
    numbers: Sequence[int] = [run.number for run in segment.runs]
    if any(earlier >= later for earlier, later in pairwise(numbers)):  # Some tools' numbers start over.
        numbers = range(1, frame.runs + 1)
    for index in range(-numbers[0] % stride, frame.runs, stride):
        yield element("text", f"{numbers[index]:,}", x=frame.x(index), y=_HEIGHT - 8, text_anchor="middle")


def _best_path(segment: Segment, frame: _Frame) -> str:
    corners: dict[float, float] = {}
    best = None
    for index in range(frame.runs):
        if (value := segment.best_before(index + 1)) is not None and value != best:
            corners[round(frame.x(index))], best = frame.y(value), value
    moves = [f"H{x}V{y}" if place else f"M{x} {y}" for place, (x, y) in enumerate(corners.items())]
    return f"{''.join(moves)}H{_RIGHT}"


def _dots(segment: Segment, frame: _Frame, linked: Collection[int]) -> Iterator[Markup]:
    """In a long log, one dot of a kind stands for all that it would cover."""
    crowded = frame.runs > _MOST_LABELLED
    dots: dict[object, tuple[bool, int, str, float]] = {}
    for index, run in enumerate(segment.runs):
        if run.status is Status.CRASH:
            kind, y = "crash", float(_CRASH_ROW)
        elif run.value is None:
            continue
        else:
            inside = frame.low <= run.value <= frame.high
            kind, y = "keep" if run.status in KEPT else "discard" if inside else "beyond", frame.y(run.value)
        cell = (kind, frame.x(index) // 6, y // 6) if crowded else index
        dots.setdefault(cell, (kind == "keep", index, kind, y))
    for is_kept, index, kind, y in sorted(dots.values()):
        run = segment.runs[index]
        label = (
            f"Run {run.number}, {run.status}, {segment.format(run.value)}: {one_line(run.description, 160)}"
        )
        radius = (3.5 if frame.runs <= 150 else 2.2) + 1.5 * (is_kept and not crowded)
        tip = [] if crowded and index not in linked else [element("title", label)]
        dot = element("circle", *tip, cx=frame.x(index), cy=y, r=radius, class_=kind)
        yield element("a", dot, href=f"#run-{index}") if index in linked else dot
