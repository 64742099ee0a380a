"""The comparison's scoring, and that its probes can fail. No peer is needed."""

import pytest

from benchmarks.compare import faults, report
from benchmarks.compare.criteria import CRITERIA, Criterion
from benchmarks.compare.readings import DROID, UNPROBED
from benchmarks.compare.scoring import marks, possible, scores, total
from benchmarks.compare.tools.base import Tool
from benchmarks.compare.values import Cost, Count

OURS, PEER = "autoresearch-tui", "piloop"


class Credulous(Tool):
    """Commits whatever the agent does."""

    def set_up(self):
        self.lab.git("checkout", "-qb", "best")

    def run(self, experiments):
        for _ in range(experiments):
            self.lab.run("sh", "-c", self.agent)
            self.lab.commit()

    def best_commit(self):
        return "best"

    recorded_best = record_file = viewer = count_runs = None


class Timid(Credulous):
    """Keeps nothing."""

    def best_commit(self):
        return "main"


@pytest.mark.parametrize("kind", [Credulous, Timid])
def test_neither_keeping_all_nor_keeping_nothing_passes_a_guard(kind):
    assert set(faults.unruly_agent(kind).values()) == {False}


def test_there_are_fifteen_criteria_and_the_unprobed_ones_are_read():
    assert (len(CRITERIA), sum(criterion.weight for criterion in CRITERIA)) == (15, 104)
    assert set(UNPROBED) == {criterion.name for criterion in CRITERIA if not criterion.probes}
    assert set(DROID) <= {criterion.name for criterion in CRITERIA}


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (True, False, (1, 0)),
        (Cost(200), Cost(50), (0.25, 1)),
        (Cost(0), Cost(50), (1, 0)),
        (Count(3, 4), Count(0, 4), (0.75, 0)),
        (Count(3, 4, wanted=False), Count(0, 4, wanted=False), (0.25, 1)),
    ],
)
def test_a_mark_does_not_depend_on_whose_it_is(ours, theirs, expected):
    assert tuple(marks({OURS: {"p": ours}, PEER: {"p": theirs}}, "p").values()) == expected
    assert tuple(marks({OURS: {"p": theirs}, PEER: {"p": ours}}, "p").values()) == expected[::-1]


def test_what_did_not_run_for_every_tool_counts_for_none():
    criteria = [Criterion("Mixed", 8, ("a", "b", "c")), Criterion("Unrun", 4, ("c",)), Criterion("Read", 5)]
    results = {OURS: {"a": True, "b": False, "c": True}, PEER: {"a": True, "b": True}}
    scored = scores(results, criteria)
    assert (total(scored, OURS), total(scored, PEER), possible(scored)) == (4, 8, 8)


def test_the_report_tells_of_losses_ties_and_what_was_skipped():
    results = {
        OURS: {"keeps gains": True, "peak MB": Cost(200), "false keeps": Count(0, 10, wanted=False)},
        PEER: {"keeps gains": True, "peak MB": Cost(50), "false keeps": Count(1, 10, wanted=False)},
    }
    lines = report.render(results, ["logs opened: no corpus"]).splitlines()
    assert {
        "- Ahead of piloop: Confidence scoring (+0.7)",
        "- Tied with piloop: Experiment loop",
        "- Behind piloop: Resource efficiency (-4.5)",
        "  - peak MB: 200 against 50",
        "- logs opened: no corpus",
        "- autoresearch-tui, if these matter most: Confidence scoring (measured)",
        "METRIC autoresearch_tui_overall_score=18.5",
        "METRIC score_difference=-3.8",
    } <= set(lines)
