"""What the review screen shows: the keeps, their gain against their size, and the choice."""

from collections.abc import Callable

from autoresearch_tui.analysis.loop_record import AuditRecord
from autoresearch_tui.metric import format_pct, format_range, format_value
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.suspicions import SuspicionKind, is_flagged_for
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui.chart.canvas import draw_canvas, framed, load_plotext, margins, staircase, ticked
from autoresearch_tui.ui.line_view import RowList
from autoresearch_tui.ui.lines import Line, cell, fields, hanging, wrap
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.review import Keep, Selection

LABEL_WIDTH = 11
_MARKS = {"●": Tone.GOOD, "○": Tone.MUTED, "★": Tone.WARNING, "◉": Tone.KEY}
_COLUMNS = {"run": 3, "gain": 8, "lines": 7, "Σ gain": 9, "Σ lines": 9}


class KeepList(RowList):
    DEFAULT_CLASSES = "box"

    def __init__(self, moved: Callable[[], object]) -> None:
        super().__init__()
        self.selection: Selection | None = None
        self.when_empty, self._cursor, self._moved = "Reading the keeps…", 0, moved

    @property
    def selected_row(self) -> int | None:
        return self._cursor if self.keep else None

    @property
    def keep(self) -> Keep | None:
        keeps = self.selection.night.keeps if self.selection else []
        return keeps[min(self._cursor, len(keeps) - 1)] if keeps else None

    def pick(self, row: int) -> None:
        self._cursor = max(0, min(row, len(self.selection.night.keeps) - 1 if self.selection else 0))
        self.scroll_to(y=self.top_showing(self._cursor), animate=False, immediate=True)
        self.refresh()
        self._moved()

    def move(self, step: int) -> None:
        self.pick(self._cursor + step)

    def draw(self, width: int, height: int) -> list[Line]:
        if not ((selection := self.selection) and selection.night.keeps):
            return wrap(self.when_empty, width, Tone.MUTED)
        keeps, taken = selection.night.keeps, set(selection.taken)
        groups = {step.run: str(n) for n, group in enumerate(selection.groups, 1) for step in group.steps}
        sizes = _COLUMNS | {
            "group": 7 * bool(selection.groups[1:]),
            "answers": 12 * any(_answers(keep) for keep in keeps),
        }

        def figures(*texts: str) -> str:
            return "".join(cell(*each, right=True) for each in zip(texts, sizes.values(), strict=True)) + "  "

        lines: list[Line] = [[(f"  {figures(*sizes)}change", Tone.MUTED)]]
        for keep in keeps:
            tone, total = Tone.PLAIN if keep in taken else Tone.MUTED, selection.totals.get(keep)
            gain = keep.segment.gain_between(*keep.move) if keep.move else None
            own = str(keep.run.number), format_pct(gain), f"{keep.lines:,}" * bool(keep.after)
            so_far = (format_pct(total[1]), f"{total[0]:,}") if total else ("", "")
            mark = "●" if keep in taken else "○" if keep.after else " "
            state = keep.absent or ("" if total else "left out")
            lines.append(
                [
                    (f"{mark} ", _MARKS.get(mark, tone)),
                    (figures(*own, *so_far, groups.get(keep.run.number, ""), _answers(keep)), tone),
                    ("★ " * bool(selection.suggestion and selection.suggestion[0] is keep), Tone.WARNING),
                    ("⚑ " * bool(keep.flag), Tone.WARNING),
                    (state and f"{state}: ", Tone.BAD if state == "conflicts" else Tone.ACCENT),
                    (_description(keep), tone),
                ]
            )
        return lines


def _description(keep: Keep) -> str:
    return keep.step.description if keep.step else one_line(keep.run.description)


def _answers(keep: Keep) -> str:
    if is_flagged_for(SuspicionKind.BEHAVIOUR, keep.flag):
        return "in doubt"
    return f"{inputs:,} same" if (inputs := keep.record.inputs_compared) else ""


def keep_facts(keep: Keep, width: int) -> list[Line]:
    answers = one_line(keep.record.answers, 600) or "Not compared."
    flag = hanging(
        [(cell("⚑ Review", LABEL_WIDTH), Tone.WARNING)], one_line(keep.flag, 600), width, Tone.WARNING
    )
    return [
        *fields({"Change": _description(keep)}, width, LABEL_WIDTH),
        *(flag if keep.flag else []),
        *fields({"Answers": answers}, width, LABEL_WIDTH),
    ]


def choice_facts(selection: Selection, fresh: str, width: int) -> list[Line]:
    """`fresh` is what this screen has measured of the choice."""
    night, taken, rows = selection.night, selection.taken, {"Taking": "Nothing."}
    segment = night.segment
    if taken:
        lines, gain = selection.totals[taken[-1]]
        rows["Taking"] = (
            f"{len(taken):,} of {counted(len(night.keeps), 'keep')}, {counted(lines, 'changed line')}"
        )
        rows["Estimate" if segment.config.ours else "Claimed"] = f"{format_pct(gain)}, by the log"
        if selection.is_whole and not fresh:
            audited = measured(segment.audit, segment.metric, segment.unit) if segment.audit else ""
            fresh = f"Failed. {one_line(segment.difference)}" if segment.difference else audited
        rows["Measured"] = fresh or "Not yet. Press a to audit."
    if suggestion := selection.suggestion:
        keep, of_gain, of_lines = suggestion
        rows["Suggested"] = (
            f"★ Stop at run {keep.run.number}: {of_gain:.0%} of the gain in {of_lines:.0%} of the lines."
        )
    notices = (line for notice in night.notices for line in wrap(notice, width, Tone.MUTED))
    return [*fields(rows, width, LABEL_WIDTH), *notices]


def measured(gain: Audit | AuditRecord, metric: str | None, unit: str) -> str:
    both = gain.baseline, gain.best
    before, after = (format_value(value, one_line(unit, 20), among=both) for value in both)
    likely = "" if gain.low_pct == gain.high_pct else f" ({format_range(gain.low_pct, gain.high_pct)})"
    return f"{format_pct(gain.improvement_pct)}{likely}, {one_line(metric or 'from')} {before} → {after}"


def gain_against_size(selection: Selection, cursor: Keep | None, width: int, height: int) -> list[Line]:
    points = {keep: (lines, gain) for keep, (lines, gain) in selection.totals.items() if gain is not None}
    most, rows = max((lines for lines, _ in points.values()), default=0), height - 2
    gains = [0, *(gain for _, gain in points.values())]
    low, high = min(gains), max(gains)
    labels = {0: format_pct(low) if low else "0", rows - 1: format_pct(high)}
    margin, cells = margins(labels, width)
    if not (most and 0 < high - low < 1e100 and rows > 1 and cells > 8 and (plotext := load_plotext())):
        return wrap("There is no gain to draw.", width, Tone.MUTED)

    def placed(lines: int, gain: float) -> tuple[int, int]:
        return round(lines / most * (cells - 1)), round((gain - low) / (high - low) * (rows - 1))

    taken = set(selection.taken)
    marks = {placed(*point): "●" if keep in taken else "○" for keep, point in points.items()}
    for keep, mark in ((cursor, "◉"), (selection.suggestion and selection.suggestion[0], "★")):
        marks |= {placed(*points[keep]): mark} if keep and keep in points else {}
    line = staircase(placed(*point) for point in [(0, 0), *points.values()])
    canvas = [
        [(each, _MARKS.get(each, Tone.FAINT)) for each in row.ljust(cells)[:cells]]
        for row in draw_canvas(plotext, cells, rows, line, dict(marks.items()))
    ]
    axis, numbers = ticked({0: "0", cells - 1: counted(most, "line")}, cells)
    return framed(canvas, labels, margin, [("".join(axis), Tone.FAINT)], numbers)
