import json
import os
import time

import pytest

from autoresearch_tui.analysis.activity import DAY, Activity
from autoresearch_tui.analysis.attention import attention
from autoresearch_tui.analysis.watch import Watch, load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.reports.status import status_json, status_text
from tests.ui.logs import Log

HEADER = "commit\tval_bpb\tmemory_gb\tstatus\tdescription\n"


def timed_log(folder, age, pace, statuses=("keep", "keep", "discard", "discard")):
    config = {"type": "config", "name": "x", "metricName": "ms", "bestDirection": "lower"}
    last = time.time() - age
    rows = [
        {"run": n + 1, "metric": 100 - n, "status": status, "description": "a change"}
        | {"timestamp": int(1000 * (last - pace * (len(statuses) - 1 - n)))}
        for n, status in enumerate(statuses)
    ]
    path = folder / "autoresearch.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in (config, *rows)))
    return path


def status(path):
    return status_json(load_session(locate(path)))


def kinds(path):
    return [need["kind"] for need in status(path)["attention"]]


@pytest.mark.parametrize(
    ("age", "pace", "level", "needs"),
    [
        (20, 1, "active", []),
        (300, 60, "late", ["silent"]),
        (300, 600, "active", []),
        (7200, 60, "quiet", ["silent"]),
        (270 * DAY, 60, "quiet", []),
        (-DAY, 60, "active", []),
    ],
)
def test_the_age_of_the_last_run_is_judged_by_the_pace(tmp_path, age, pace, level, needs):
    path = timed_log(tmp_path, age, pace)
    assert (status(path)["activity"], status(path)["state"], kinds(path)) == (level, "idle", needs)


def test_rows_without_times_go_by_the_file_and_their_pace_is_learnt_by_watching(tmp_path):
    path, then = tmp_path / "results.tsv", time.time() - 270 * DAY
    path.write_text(HEADER + "a1b2c3d\t0.99\t44\tkeep\tbaseline\n")
    os.utime(path, (then, then))
    assert "quiet — last run 9 months ago" in status_text(load_session(locate(path)))
    watch = Watch(locate(path))
    watch.poll()
    for step in range(1, 4):
        with path.open("a") as file:
            file.write(f"b1b2c3{step}\t1.0\t44\tdiscard\tmore\n")
        os.utime(path, (then + 40 * step, then + 40 * step))
        watch.poll()
    assert Activity.of(watch.session, then + 320) == Activity("late", pytest.approx(200), pytest.approx(40))


def test_crashes_and_a_stall_last_until_a_run_ends_them(tmp_path):
    def needs(*statuses):
        return [need["message"] for need in status(timed_log(tmp_path, 1, 60, statuses))["attention"]]

    assert needs("keep", "crash", "crash") == []
    assert needs("keep", *["crash"] * 6) == ["6 crashes in a row"]
    assert needs("keep", *["crash"] * 6, "discard") == ["Stalled: no gain in 7 runs"]
    assert needs("keep", *["crash"] * 6, "discard", "keep") == []


def test_a_flagged_keep_lasts_until_it_is_undone(tmp_path):
    log = Log(tmp_path)
    log.add(100, "baseline")
    log.add(1, "keep", flag="It is 100 times faster.")
    log.add(0.9, "keep")
    assert status(tmp_path)["attention"] == [
        {"kind": "flagged", "message": "Kept run 2 is flagged: It is 100 times faster."}
    ]
    log.write(json.dumps({"type": "decision", "run": 2, "action": "discard", "outcome": "undone"}) + "\n")
    assert kinds(tmp_path) == []


def test_a_halt_or_a_kill_needs_the_user_and_a_spent_budget_does_not(tmp_path):
    log = Log(tmp_path)
    log.add(100, "baseline")
    for _ in range(6):
        log.add(101)
    log.event("start")
    assert kinds(tmp_path) == ["halt"]
    log.event("stop", rule="run_budget", reason="Done.", halted=False)
    assert kinds(tmp_path) == []
    log.event("stop", rule="plateau", reason="Plateau.", halted=False)
    assert kinds(tmp_path) == ["stall"]
    log.event("stop", rule="disk", reason="The disk is full.", cure="Free some.", halted=True)
    assert status(tmp_path)["attention"] == [
        {"kind": "halt", "message": "Halted: The disk is full. Free some."}
    ]


@pytest.mark.parametrize(
    ("state", "needs"),
    [
        ({"phase": "asking"}, ["question"]),
        ({"phase": "waiting", "waiting_until": 2e9}, ["rate_limit"]),
        ({"phase": "proposing"}, ["silent"]),
    ],
)
def test_a_loop_that_stands_still_for_a_day_says_why(tmp_path, state, needs):
    log, now = Log(tmp_path), time.time()
    log.add(100, "baseline")
    LiveState(run=2, updated_at=now, **state).write(log.files.live)
    session = load_session(locate(tmp_path))
    assert [need.kind for need in attention(session, Activity.of(session, now + DAY), now + DAY)] == needs
    assert "silent" not in kinds(tmp_path)
