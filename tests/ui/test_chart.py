import random
import re
import sys

import pytest

from autoresearch_tui.analysis.watch import Watch, load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.ui.chart.canvas import load_plotext
from autoresearch_tui.ui.chart.plot import plot
from autoresearch_tui.ui.chart.scale import LogScale, Scale, span_without_outliers
from autoresearch_tui.ui.chart.series import PairedGainSeries, Series
from tests.ui.screen import dashboard


def chart(log, width=100, height=16, kind=Series, **options):
    segment = load_session(locate(log.files.project)).segment
    series = kind(segment)
    series.update()
    lines = plot(load_plotext(), series, range(len(segment.runs)), width, height, **options).lines
    return ["".join(text for text, _ in line) for line in lines]


def rows_with(mark, lines):
    return [index for index, line in enumerate(lines) if mark in line]


@pytest.mark.parametrize(("outlier", "mark", "action"), [(1e9, "▲", "discard"), (-1e9, "▼", "keep")])
def test_one_outlier_does_not_flatten_the_rest(log, outlier, mark, action):
    log.add(100, "baseline")
    for value in range(101, 113):
        log.add(value)
    log.add(outlier, action)
    lines = chart(log)
    assert len(rows_with("○", lines)) >= 10
    assert "1,000,000,000" in lines[rows_with(mark, lines)[0]]


def test_the_baseline_stays_on_the_scale_unless_it_is_a_placeholder(log):
    for baseline, mark in ((5000.5, "◆"), (0, "▼")):
        log.open_segment(direction="lower" if baseline else "higher")
        log.write(log.lines(baseline, "baseline"))
        for step in range(8):
            log.add(10.5 + step / 100, "discard" if step else "keep")
        assert [each for each in "◆▲▼" if rows_with(each, chart(log))] == [mark]


def test_a_discard_that_was_not_measured_does_not_look_like_the_lowest_value(log):
    log.add(100, "baseline")
    log.add(100, measured=False)
    lines = chart(log)
    assert (rows_with("○", lines), rows_with("⊘", lines)) == ([], [len(lines) - 2])


def test_real_progress_is_no_outlier():
    assert span_without_outliers([100, 50, 25], [50.1, 49.9, 50.2, 50.3]) == (25, 100)


def test_a_few_bad_ideas_leave_room_for_small_gains():
    kept, discarded = [0.9904, 0.9902, 0.9895, 0.9894], [1.02, 1.01, 1.011, 0.9906, 0.9897]
    assert span_without_outliers(kept, discarded) == (0.9894, 0.9906)


def test_close_values_get_rows_and_labels_of_their_own(log):
    for value, action in ((0.997903, "baseline"), (0.997902, "discard"), (0.997901, "keep")):
        log.add(value, action)
    lines = chart(log)
    assert rows_with("◆", lines) < rows_with("○", lines) < rows_with("●", lines)
    assert len(set(re.findall(r"(0\.99790\d+) ┤", "\n".join(lines)))) >= 3


def test_the_best_line_runs_level_through_discards_and_steps_at_a_keep(log):
    for value, action in ((10, "baseline"), (12, "discard"), (5, "keep"), (8, "discard")):
        log.add(value, action)
    lines = chart(log)
    (top,), (bottom,) = rows_with("◆", lines), rows_with("●", lines)
    step = lines[bottom].index("●")
    assert re.search(r"◆[⠁-⣿]+ ", lines[top]).end() == step + 2
    assert re.search(r" ●[⠁-⣿]{10,}", lines[bottom])
    assert all("⠁" <= line[step] <= "⣿" for line in lines[top:bottom])


def test_a_lone_crash_and_a_lone_keep_show_among_a_thousand_runs(log):
    log.add(100, "baseline")
    odd = {333: (None, "discard"), 777: (90, "keep")}
    log.write("".join(log.lines(*odd.get(run, (101 + run % 7, "discard"))) for run in range(2, 1001)))
    text = "\n".join(chart(log))
    assert [text.count(mark) for mark in "◆●✕"] == [1, 1, 1]
    assert text.split()[-1] == "1000"


def test_a_keep_measured_on_a_busier_machine_still_steps_the_right_way(log):
    log.add(100, "baseline")
    log.add(180, "keep", gain=10)
    log.add(60, gain=-5)
    log.add(40, "keep", gain=50)
    series = PairedGainSeries(load_session(locate(log.files.project)).segment)
    series.update()
    assert series.values(0, 4) == pytest.approx([100, 90, 94.5, 45])
    assert [series.best_before(index) for index in range(1, 5)] == pytest.approx([100, 90, 90, 45])
    assert rows_with("◆", chart(log, kind=PairedGainSeries)) < rows_with(
        "●", chart(log, kind=PairedGainSeries)
    )
    assert rows_with("◆", chart(log)) > rows_with("●", chart(log))


def test_an_undone_keep_leaves_the_chain(log):
    log.add(100, "baseline")
    log.add(80, "keep", gain=20)
    log.add(85, gain=-6)
    watch = Watch(locate(log.files.project))
    watch.poll()
    series = PairedGainSeries(watch.session.segment)
    series.update()
    log.write('{"type": "decision", "run": 2, "action": "discard", "outcome": "undone"}\n')
    log.add(95, "keep", gain=10)
    watch.poll()
    series.update()
    assert [series.best_before(index) for index in (3, 4)] == [100, 90]


@pytest.mark.parametrize("height", [7, 16, 40])
def test_a_count_that_reaches_zero_stands_on_zero_with_whole_labels(log, height):
    log.add(12, "baseline")
    for value, action in ((1, "keep"), *[(1, "discard")] * 8, (0, "keep")):
        log.add(value, action)
    lines = chart(log, height=height)
    labels = re.findall(r"(\S+) ┤", "\n".join(lines))
    assert all(label.isdigit() for label in labels)
    assert re.match(r" *0 ┤.*●", lines[-3])
    assert len(rows_with("◆", lines)) == 1


def test_a_log_scale_gives_equal_ratios_equal_room_and_names_a_zero(log):
    scale = LogScale.spanning(1, 1000, 13)
    assert [scale.height(value) for value in (1, 10, 100, 1000)] == pytest.approx([0, 4, 8, 12])
    assert {row: scale.labels[row] for row in (0, 4, 8, 12)} == {0: "1", 4: "10", 8: "100", 12: "1,000"}
    for value, action in ((1000, "baseline"), (10, "keep"), (0, "keep")):
        log.add(value, action)
    assert "▼ 0" in chart(log, logarithmic=True)[-3]


def test_every_scale_holds_its_span_and_labels_its_rows_truly():
    rng = random.Random(1)
    for _ in range(3000):
        low = rng.choice((-1, 0, 1, 1)) * 10 ** rng.uniform(-30, 30)
        high = low + (abs(low) or 1) * 10 ** rng.uniform(-9, 3)
        scale = Scale.spanning(low, high, rng.randint(3, 60))
        assert scale.beyond(low) == scale.beyond(high) == 0
        assert scale.height(high) - scale.height(low) >= (scale.rows - 2) / 2.1
        assert len(scale.labels) >= 2
        for row, label in scale.labels.items():
            assert scale.height(float(label.replace(",", ""))) == pytest.approx(row, abs=0.01)


@pytest.mark.anyio
async def test_without_plotext_there_is_a_sparkline(log, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotext", None)
    for value, action in ((8, "baseline"), (None, "discard"), (1, "keep")):
        log.add(value, action)
    async with dashboard(log.files.project, (80, 24)) as screen:
        assert screen.pane("4").splitlines()[:2] == ["█ ▁", "◆✕●"]
