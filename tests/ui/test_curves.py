import math

import pytest

from autoresearch_tui.curves import Curves
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.phases import Phase
from autoresearch_tui.ui.chart.curve_plot import AXIS_ROWS, curve_legend, curve_plot
from autoresearch_tui.ui.detail.screen import RunScreen
from autoresearch_tui.ui.lines import width_of
from autoresearch_tui.ui.theme import Tone
from tests.project import setting
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio

BENCH = 'for s in 1 2 3; do echo "METRIC loss=$(($(cat value.txt) - s)) step=$s"; done'


async def test_the_live_pane_and_the_runs_page_show_the_curve_beside_the_bests(project):
    project.commit({"bench.sh": BENCH})
    project.new().start(setting(90), 1)
    curves = Curves([(1, 9), (2, 7)], [(1, 9), (2, 8), (3, 5)]).as_json()
    LiveState(phase=Phase.MEASURING, run=3, curves=curves, curves_run=3).write(project.files.live)
    async with dashboard(project.root, (160, 48)) as screen:
        await screen.shows("step 2 · ━ this run 7 · ━ best 8")
        await screen.app.push_screen(RunScreen(screen.app.view.session, 1))
        await screen.shows("step 3 · ━ this run 87 · ━ best 97")


@pytest.mark.parametrize(
    "curve", [[(0, 3), (5, 3)], [(0, 1e299), (1, -1e299)], [(0, 1), (1, math.nan)], [(-4, 0), (1e15, 1e-320)]]
)
def test_any_curve_fits_its_room(curve):
    curves = Curves(curve, [(0, 2), (9, 1)])
    plot = curve_plot(curves, 50, 6)
    assert curve_legend(curves)
    assert len(plot) == 6 + AXIS_ROWS
    assert max(map(width_of, plot)) <= 50


def test_the_lower_curve_is_drawn_lower_and_only_as_far_as_it_has_come():
    plot = curve_plot(Curves([(0, 1), (5, 1)], [(0, 2), (10, 2)]), 44, 4)[:-AXIS_ROWS]
    ours, best = (
        [
            (y, x)
            for y, row in enumerate(plot)
            for x, span in enumerate(row[2:])
            if span[1] is tone and span[0].strip(" \u2800")
        ]
        for tone in (Tone.ACCENT, Tone.MUTED)
    )
    assert min(ours)[0] > max(best)[0]
    assert len(ours) == pytest.approx(len(best) / 2, abs=1)
