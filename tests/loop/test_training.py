import json

import pytest

from autoresearch_tui.curves import Curves
from autoresearch_tui.journal.live import read_live
from tests.project import setting, wait_until

# A run that is far behind never ends by itself.
TRAIN = """n=$(cat value.txt)
for step in 0 1 2 3 4 5 6 7 8; do
  case $n$step in 9005|nan2) sleep 600;; esac
  case $n in nan) loss=nan;; *) loss=$((n + 8 - step));; esac
  echo "%s"
done
"""
METRIC_LINES = TRAIN % "METRIC val_loss=$loss step=$step"


def curves_of(project, run):
    return Curves.from_json((project.files.runs / str(run) / "curves.json").read_text())


@pytest.mark.slow
def test_hopeless_runs_are_ended_and_a_gain_is_kept_with_its_curve(project):
    project.commit(
        {
            "bench.sh": METRIC_LINES,
            "holdout.sh": "echo METRIC val_loss=777 step=1; echo METRIC val_loss=776 step=2",
        }
    )
    project.new("--holdout", "sh holdout.sh", "--timeout", "60")
    project.start(setting(90, 900, "nan", 91), "--stop-early", 4)
    assert project.outcomes() == ["baseline", "gain", "stopped_early", "stopped_early", "worse"]
    behind, diverged = project.records("decision")[2:4]
    assert behind["action"] == diverged["action"] == "discard"
    assert "at step 4 it had 904, where the best had 94" in behind["reason"]
    assert "diverged" in diverged["reason"]
    assert curves_of(project, 1).candidate[-1] == (8, 100)
    assert curves_of(project, 2) == ([(n, 98 - n) for n in range(9)], [(n, 108 - n) for n in range(9)])
    assert curves_of(project, 3) == ([(n, 908 - n) for n in range(5)], curves_of(project, 2).candidate)


@pytest.mark.slow
def test_ordinary_output_is_followed_live_and_not_ended_unless_asked(project):
    project.commit({"bench.sh": TRAIN % "epoch $step val_loss: $loss best_val_loss: 1"})
    project.new("--metric", "val_loss")
    with project.spawn("start", "1", "--agent-cmd", project.script(setting(900))) as loop:
        try:
            wait_until(lambda: (live := read_live(project.files.live)) and "904" in live.curves)
            shown = Curves.from_json(json.loads(project.files.live.read_text())["curves"])
        finally:
            project.run("skip", code=None)
            loop.communicate()
    assert shown == ([(n, 908 - n) for n in range(5)], [(n, 108 - n) for n in range(9)])
    assert project.outcomes() == ["baseline", "skipped"]


def test_a_benchmark_without_a_curve_gets_a_warning(project):
    done = project.new().start(setting(90), "--stop-early", 1)
    assert "has no curve" in done.stdout + done.stderr
    assert not (project.files.runs / "2" / "curves.json").exists()
