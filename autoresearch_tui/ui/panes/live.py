from functools import lru_cache
from typing import ClassVar

from autoresearch_tui.curves import Curves
from autoresearch_tui.text import printable
from autoresearch_tui.ui import live_lines, phrases
from autoresearch_tui.ui.actions import LIVE_KEY
from autoresearch_tui.ui.chart.curve_plot import AXIS_ROWS, curve_legend, curve_plot
from autoresearch_tui.ui.follower import KEPT_LINES
from autoresearch_tui.ui.lines import Line, cell, fit, hint, leading, space, width_of, wrap
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View

SOURCES = {"benchmark-best": "best", "benchmark-candidate": "change"}
SOURCE_WIDTH = 6
TEXT_WIDTH = 50
PLOT_WIDTH, PLOT_ROWS = 24, 4


class LivePane(Pane):
    """The experiment under way. It takes room only while a loop runs."""

    KEY = LIVE_KEY
    TITLE = "Live"
    EXPLANATION: ClassVar = {
        "Steps": "The agent proposes a change, the check must pass, and the referee measures it against "
        "the best. With several workers, each has a worker.",
        "Evidence": "The bar fills as pairs of samples build the evidence that a keep needs. Beside it is "
        "the gain of each pair; plus is better.",
        "Curve": "A training run's metric, step by step, over the best's. Enlarge the pane for more.",
        "Output": "What the agent, the check and the benchmark print. `best` and `change` are the "
        "benchmark's two sides. The holdout's output is never shown.",
        "≡ queued": "That worker's change is ready, and waits for its turn to be measured.",
        "Below": "The budget left, and what the agent has spent since this start.",
        "Enlarged": "Scrolls back through the output. End follows it again.",
    }

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.output: list[str] = []
        """Stays as it is while the user has scrolled back."""

    def caption(self) -> Line:
        live = self.view.session.live
        return live_lines.steps(live) if live else [("no loop is running", Tone.MUTED)]

    def note(self) -> Line:
        view, live = self.view, self.view.session.live
        if not self._following:
            return hint("end", "follow")
        if not live:
            return []
        budget: Line = [(phrases.budget_left(live, view.now), Tone.PLAIN)]
        spent: Line = [(text, Tone.PLAIN)] if (text := phrases.spending(live)) else []
        asking = hint("w", "asks first") if live.asks_before_keep else []
        enlarge = [] if self.is_maximized else hint(self.KEY, "output")
        return leading([part for part in (budget, spent, asking, enlarge) if part], self.size.width - 2)

    @property
    def _following(self) -> bool:
        return self.scroll_target_y >= self.max_scroll_y

    def redraw(self) -> None:
        if following := self._following:
            self.output = list(self.view.output)
        super().redraw()
        if following and self.max_scroll_y:
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)

    def action_scroll_end(self) -> None:
        self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        live = self.view.session.live
        curves = Curves.from_json(live.curves) if live and live.curves_run == live.run else Curves()
        if self.is_maximized:
            return self._text(curves, width, height, curve_plot(curves, width, height // 2 - AXIS_ROWS))
        left = max(TEXT_WIDTH, width // 2)
        plot = (
            curve_plot(curves, width - left - 1, height)
            if width - left >= PLOT_WIDTH and height >= PLOT_ROWS
            else []
        )
        if not plot:
            return self._text(curves, width, height, [])
        text = self._text(curves, left, height, []) + [[]] * height
        return [[*fit(text[row], left), space(1), *plot[row]] for row in range(height)]

    def _text(self, curves: Curves, width: int, height: int, plot: list[Line]) -> list[Line]:
        live, output = self.view.session.live, self.output
        room = max(height * 2 // 3, 2) if self.is_maximized else height
        status = live_lines.status(live, self.view.now, width, room) if live else []
        if legend := curve_legend(curves):
            status = [*plot, *status, legend]
        if self.is_maximized:
            lines = [line for text in output for line in _output_lines(text, width)]
            lines = lines or [[("Nothing has been printed yet.", Tone.MUTED)]]
            gap: list[Line] = [[] for _ in range(max(height - len(lines) - len(status), bool(status)))]
            return [*lines, *gap, *status]
        shown = status[:height]
        latest = output[max(len(output) - height + len(shown), 0) :]
        return shown + [_output_line(text) for text in latest]


def _parts(line: str) -> tuple[Line, str, Tone]:
    source, _, text = " ".join(printable(line).splitlines()).partition("\t")
    label = cell(SOURCES.get(source, source).expandtabs(1), SOURCE_WIDTH)
    tone = Tone.PLAIN if source.startswith("agent") else Tone.MUTED
    return [(label, Tone.MUTED), (" │ ", Tone.FAINT)], text.expandtabs(4), tone


def _output_line(line: str) -> Line:
    head, text, tone = _parts(line)
    return [*head, (text, tone)]


@lru_cache(maxsize=2 * KEPT_LINES)
def _output_lines(line: str, width: int) -> list[Line]:
    head, text, tone = _parts(line)
    first, *rest = wrap(text, width - width_of(head), tone) or [[]]
    return [[*head, *first], *([space(SOURCE_WIDTH), head[1], *more] for more in rest)]
