"""A run's evidence, drawn along one axis: the samples of both sides, and the interval of the gain."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from autoresearch_tui.metric import Direction
from autoresearch_tui.ui.chart.canvas import ticked
from autoresearch_tui.ui.chart.scale import Scale, span_without_outliers
from autoresearch_tui.ui.lines import Line, Span, cell, shortened, space
from autoresearch_tui.ui.theme import Tone

LABEL_WIDTH = 10
_WON: Span = ("▲", Tone.GOOD)
_LOST: Span = ("▽", Tone.WARNING)
_TIED: Span = ("=", Tone.MUTED)
SideSamples = tuple[str, Span, Sequence[float]]
"""A name, a mark and the samples."""


def dot_plot(
    sides: Sequence[SideSamples], width: int, tallest: int, show: Callable[[float], str]
) -> list[Line]:
    """A dot for each sample, piled up where they share a column. A full pile ends in its count."""
    medians = [median(samples) for _, _, samples in sides]
    captions = [show(value) for value in medians]
    caption_width = max(map(len, captions)) + 2
    cells = width - LABEL_WIDTH - caption_width
    if cells < 8:
        return [
            [(cell(name, LABEL_WIDTH), Tone.MUTED), (text, Tone.PLAIN)]
            for (name, _, _), text in zip(sides, captions, strict=True)
        ]
    spans = [span_without_outliers([], samples) for _, _, samples in sides]
    scale = Scale.spanning(min(low for low, _ in spans), max(high for _, high in spans), cells)
    lines: list[Line] = []
    for (name, mark, samples), caption in zip(sides, captions, strict=True):
        piles = Counter(round(scale.height(value)) for value in samples if not scale.beyond(value))
        beyond = {scale.beyond(value) for value in samples}
        for level in range(min(tallest, max(piles.values(), default=0) + 1), 0, -1):
            row = [_dot(piles[x], level, tallest, mark) for x in range(cells)]
            if level > 1:
                lines.append([space(LABEL_WIDTH), *row])
                continue
            left: Span = ("◀" if -1 in beyond else " ", Tone.WARNING)
            right: Span = ("▶" if 1 in beyond else " ", Tone.WARNING)
            label: Span = (cell(name, LABEL_WIDTH - 1), Tone.MUTED)
            lines.append([label, left, *row, right, (caption.rjust(caption_width - 1), Tone.PLAIN)])
    axis, numbers = _axis(scale.labels, cells)
    median_head: Span = ("median".rjust(caption_width), Tone.MUTED)
    return [
        *lines,
        [space(LABEL_WIDTH), (axis, Tone.FAINT)],
        [
            space(LABEL_WIDTH),
            (numbers.ljust(cells), Tone.MUTED),
            median_head if caption_width > 6 else space(0),
        ],
    ]


def _dot(pile: int, level: int, tallest: int, mark: Span) -> Span:
    if pile < level:
        return ("·" if level == 1 else " "), Tone.FAINT
    return (str(pile) if pile < 10 else "+", mark[1]) if level == tallest < pile else mark


def _axis(labels: dict[int, str], cells: int) -> tuple[str, str]:
    """The axis with its ticks, and as many evenly spaced labels as fit below it."""
    ticks = sorted(labels)
    gap = ticks[1] - ticks[0] if len(ticks) > 1 else cells
    spaced = ticks[:: (max(map(len, labels.values()), default=0) + 3) // gap + 1]
    axis, numbers = ticked({x: labels[x] for x in spaced}, cells, overhang=0)
    return "".join(axis), numbers


def pair_marks(samples: Sequence[float], rivals: Sequence[float], direction: Direction, width: int) -> Line:
    """Who won each pair, in the order measured."""
    marks = [
        _WON if direction.prefers(ours, theirs) else _TIED if ours == theirs else _LOST
        for ours, theirs in zip(samples, rivals, strict=True)
    ]
    score: Span = (f"won {marks.count(_WON)} of {len(marks)}  ", Tone.PLAIN)
    return [score, *shortened(marks, width - len(score[0]))]


def interval_plot(low: float, gain: float, high: float, width: int) -> Line:
    """The likely gain beside zero, so that it shows at a glance whether no change is ruled out."""
    cells = width - len("worse  better")
    reach = max(abs(low), abs(high), abs(gain))
    if cells < 9 or not reach:
        return []
    zero = (cells - 1) // 2
    start, middle, end = (zero + round(value / reach * zero) for value in (low, gain, high))
    tone = Tone.GOOD if low > 0 else Tone.WARNING if high < 0 else Tone.PLAIN
    track: Line = [("━", tone) if start <= x <= end else ("─", Tone.FAINT) for x in range(cells)]
    track[start], track[end], track[middle] = ("┣", tone), ("┫", tone), ("●", tone)
    if middle != zero:
        track[zero] = "0", Tone.STRONG
    return [("worse ", Tone.MUTED), *track, (" better", Tone.MUTED)]
