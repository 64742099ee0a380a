from dataclasses import asdict

import pytest

from autoresearch_tui.analysis.figures import Figures, Periods
from autoresearch_tui.reports.facts import result_facts
from autoresearch_tui.reports.story import Story
from tests.journal.logs import config, decision, lines, load, native, pi, result

RUNS = [
    (100, "baseline"),
    *[(90, "keep"), (80, "keep"), (82, "discard"), (0, "crash"), (100, "discard")],
    *[(79, "discard"), (76, "keep"), (78, "discard"), (0, "crash"), (77, "discard")],
]


def figures(folder, runs, direction="lower"):
    return Figures.of(load(folder, native(runs, direction)))


@pytest.mark.parametrize(("direction", "sign"), [("lower", 1), ("higher", -1)])
def test_a_session_worked_out_by_hand(tmp_path, direction, sign):
    found = figures(tmp_path, [(sign * value, action) for value, action in RUNS], direction)
    assert found.momentum == "slowing"
    assert (found.success_rate, found.improvement_rate, found.trend) == (3 / 10, 4 / 8, "improving")
    assert (found.keep_streak, found.longest_keep_streak, found.discard_streak, found.since_best) == (
        0,
        2,
        2,
        3,
    )
    assert (found.consistency, found.volatility_pct) == (5 / 8, pytest.approx((200 / 76 + 5) / 2))
    assert (found.average_5, found.average_10) == (sign * 82, None)
    assert (found.total_improvement, found.total_improvement_pct, found.improvement_per_run) == (24, 24, 2.4)
    assert found.periods == Periods(4, sign * 77.5, sign * 88, pytest.approx(1050 / 88), "better")
    assert (found.health.score, found.health.reasons) == (92, ("2 of the last 10 experiments crashed.",))


def test_a_discard_that_stands_in_for_the_baseline_is_counted(tmp_path):
    session = load(tmp_path, pi([(90, "discard"), (0, "crash"), (80, "keep"), (70, "keep")]))
    facts = dict(result_facts(session))
    assert facts["Runs"] == "4: 2 kept, 1 discarded, 1 crashed"
    assert facts["Baseline"] == "90 (run 1, a discard, but the first measurement)"
    assert (Figures.of(session).success_rate, Story.of(session).failures) == (2 / 4, [0, 1])


def test_a_discard_before_the_marked_baseline_is_counted(tmp_path):
    session = load(tmp_path, "loss\tstatus\n9\tdiscard\n8\tbaseline\n7\tkeep\n")
    assert sum(segment.verdicts.discarded for segment in session.segments) == 1
    assert session.segment.baseline.value == 8


def test_a_lone_baseline_has_no_rates(tmp_path):
    known = {name for name, value in asdict(figures(tmp_path, RUNS[:1])).items() if value}
    assert known == {"health"}
    assert figures(tmp_path, []).health.score is None


@pytest.mark.parametrize(
    ("earlier", "recent", "label"),
    [(1, 3, "steady"), (2, 2, "steady"), (3, 1, "slowing"), (3, 0, "stalled")],
)
def test_momentum_from_a_baseline_of_zero(tmp_path, earlier, recent, label):
    idle = [(-1, "discard")] * 4
    runs = [(0, "baseline"), (earlier, "keep"), *idle, (earlier + recent, "keep"), *idle]
    found = figures(tmp_path, runs, "higher")
    assert found.momentum == label
    since_the_first_keep = (recent, pytest.approx(100 * recent / earlier)) if recent else (earlier, None)
    assert (found.total_improvement, found.total_improvement_pct) == since_the_first_keep


def test_no_change_is_neither_better_nor_worse(tmp_path):
    found = figures(tmp_path, [(0, "baseline"), *[(0, "discard")] * 30])
    assert (found.trend, found.periods.label, found.consistency, found.volatility_pct) == (
        "flat",
        "same",
        1,
        0,
    )
    assert (found.health.score, found.health.reasons) == (0, ("No gain in the last 30 experiments.",))


@pytest.mark.parametrize(("crashes", "score"), [(2, 96), (3, 40), (4, 20), (6, 0)])
def test_earlier_keeps_do_not_hide_crashes_in_a_row(tmp_path, crashes, score):
    runs = [(100, "baseline"), *[(99 - n, "keep") for n in range(20)], *[(0, "crash")] * crashes]
    health = figures(tmp_path, runs).health
    assert health.score == score
    assert (health.reasons[0] == f"The last {crashes} experiments crashed.") == (crashes >= 3)
    assert figures(tmp_path, [*runs, (50, "keep")]).health.score >= 88


def test_health_is_a_rate_and_forgets_old_crashes(tmp_path):
    runs = [(1000, "baseline"), *[(0, "crash")] * 30, *[(999 - n, "keep") for n in range(200)]]
    assert figures(tmp_path, runs).health.score == 100
    health = Figures.of(load(tmp_path, native(runs) + "broken\n")).health
    assert (health.score, health.reasons) == (99, ("The log has 1 problem.",))


def test_a_delta_is_against_the_best_of_its_time_unless_the_referee_gave_one(tmp_path):
    segment = load(tmp_path, native(RUNS)).segment
    assert [segment.delta_pct(index) for index in (0, 1, 3, 4)] == [None, 10, -2.5, None]
    log = lines(config(), result(1, 10), decision(1, "baseline"), result(2, 11))
    assert load(tmp_path, log + lines(decision(2, "keep", improvement_pct=3))).segment.delta_pct(1) == 3


def test_a_loop_accelerates_only_while_its_attempts_improve(tmp_path):
    found = figures(tmp_path, [(100, "baseline"), *((100 - step**2 / 2, "keep") for step in range(1, 11))])
    assert (found.momentum, found.trend, found.periods.label) == ("accelerating", "improving", "better")
    # The order improves, and the mean does not.
    found = figures(tmp_path, [(100, "baseline"), *((99 - n, "keep") for n in range(8)), (300, "discard")])
    assert (found.trend, found.periods.label) == ("flat", "worse")


def test_there_is_no_health_before_an_experiment(tmp_path):
    assert figures(tmp_path, [(100, "baseline")]).health.score is None
