import json

import pytest

from autoresearch_tui.workflows.autoreason.scoring import borda, has_converged, has_quorum, verdict

TEXTS = {"A": "a", "B": "b", "AB": "ab"}


def test_the_recorded_passes_and_stops_are_reproduced(shared):
    runs = json.loads((shared / "data" / "autoreason_recorded.json").read_text())["runs"]
    ranked = 0
    for run in runs:
        winners = []
        for played in run["passes"]:
            winner = played["winner"]
            if "rankings" in played:
                scores = borda(played["rankings"])
                winner, _ = verdict(scores, TEXTS, [])
                assert (scores, winner) == (played["scores"], played["winner"]), (run["id"], played["n"])
                ranked += 1
            winners.append(winner)
        stops = (played["n"] for at, played in enumerate(run["passes"], 1) if has_converged(winners[:at]))
        assert next(stops, None) == run["converged_at"], run["id"]
    assert (ranked, len(runs)) == (375, 71)


@pytest.mark.parametrize(
    ("points", "too_long", "winner"),
    [
        ((6, 6, 6), [], "A"),
        ((7, 4, 7), [], "A"),
        ((4, 7, 7), [], "B"),
        ((5, 5, 8), [], "AB"),
        ((3, 6, 9), ["AB"], "B"),
        ((9, 3, 6), ["A"], "AB"),
        ((3, 6, 9), ["A", "B", "AB"], "AB"),
    ],
)
def test_ties_and_the_length_limit(points, too_long, winner):
    assert verdict(dict(zip(TEXTS, points, strict=True)), TEXTS, too_long)[0] == winner


def test_a_challenger_that_changes_nothing_is_a_win_for_the_incumbent():
    assert verdict({"A": 6, "B": 9, "AB": 3}, TEXTS | {"B": "a\n"}, [])[0] == "A"


def test_half_of_the_ballots_is_no_majority():
    cases = [(0, 1), (1, 1), (1, 2), (1, 3), (2, 3), (2, 4), (4, 7)]
    assert [case for case in cases if has_quorum(*case)] == [(1, 1), (2, 3), (4, 7)]
