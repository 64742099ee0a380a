"""Values that differ are printed differently, wherever they stand together."""

import random

import pytest

from autoresearch_tui import metric
from autoresearch_tui.reports.export import render
from autoresearch_tui.reports.html.chart import Chart
from autoresearch_tui.reports.status import status_text
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.chart.series import Series, columns
from tests.project import Project, setting
from tests.reports.logs import Log


def test_close_values_and_small_costs_in_every_report(tmp_path):
    log = Log(tmp_path).add("baseline", 1.00004).add("keep", 1.00001, cost_usd=0.004).add("discard", 1.00002)
    session = log.session
    for text in (status_text(session), *("".join(render(session, kind)) for kind in ("md", "html"))):
        assert all(shown in text for shown in ("1.00004", "1.00001", "1.00002", "$0.004")), text
    shown = [phrases.value_of(session.segment, run) for run in session.segment.runs]
    assert shown == ["1.00004 s", "1.00001 s", "1.00002 s"]


def test_close_values_in_progress_lines_the_prompt_and_the_audit(tmp_path):
    project = Project(tmp_path / "project")
    project.commit({"value.txt": "1.00004\n", "bench.sh": 'echo "METRIC cost=$(cat value.txt)"\n'})
    said = project.new().start(setting(1.00001, 1.00002), 2).stderr
    assert all(text in said for text in ("cost = 1.00004", "keep 1.00001", "discard 1.00002")), said
    assert "Baseline 1.00004; best so far 1.00001" in project.prompt(3)
    assert "Baseline 1.00004, best 1.00001" in project.run("audit").stdout


def test_any_values_keep_their_order_in_print():
    rng = random.Random(1)
    for _ in range(2000):
        value = rng.choice((-1, 1)) * rng.choice((1, rng.uniform(1, 10))) * 10.0 ** rng.randint(-15, 15)
        values = sorted({value * (1 + rng.uniform(-1, 1) / 10 ** rng.randint(1, 9)) for _ in range(3)})
        read = [float(metric.format_value(each, among=values).replace(",", "")) for each in values]
        assert read == sorted(set(read))
        assert read == pytest.approx(values, rel=1e-3)


def test_percentages_and_money():
    pcts = {99.996: "+99.996%", 100: "+100.0%", -250: "-250.0%", -1900: "-20×", 4e115: "+4e+113×"}
    assert {pct: metric.format_pct(pct) for pct in pcts} == pcts
    assert metric.format_range(10.01, 10.04) == "+10.01% to +10.04%"
    costs = {
        0: "$0.00",
        0.004: "$0.004",
        0.05: "$0.05",
        0.01234: "$0.0123",
        4e-5: "$0.00004",
        1234.5: "$1,234.50",
    }
    assert {cost: metric.format_money(cost) for cost in costs} == costs


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (2.366e-8, "s", "23.66 ns"),
        (0.00003537, "s", "35.37 µs"),
        (-7e-6, "s", "-7 µs"),
        (0.001, "s", "0.001000 s"),
        (0, "s", "0 s"),
        (2.366e-8, "ms", "2.366e-08 ms"),
    ],
)
def test_a_tiny_number_of_seconds_gets_the_unit_that_people_say(value, unit, shown):
    assert metric.format_value(value, unit) == shown


def test_a_segment_has_one_unit_for_all_its_values(tmp_path):
    segment = (
        Log(tmp_path, unit="s").add("baseline", 2e-6).add("keep", 5e-7).add("discard", 0.002).session.segment
    )
    assert [segment.format(run.value) for run in segment.runs] == ["2 µs", "0.5000 µs", "2,000 µs"]
    assert segment.format(2e-6, unit=False) == "2"
    assert [column.marks[0].value for column in columns(Series(segment), range(3), 3)] == [2, 0.5, 2000]
    assert all(float(label.replace(",", "")) > 0.1 for _, label in list(Chart.of(segment).value_ticks())[1:])
