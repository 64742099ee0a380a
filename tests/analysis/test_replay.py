import json
import random
from dataclasses import asdict

import pytest

from autoresearch_tui.analysis.figures import Figures
from autoresearch_tui.analysis.replay import Replay
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from tests.journal.test_inference import SHAPES
from tests.ui.logs import TIME, Log


def facts(session):
    segments = [
        (each.config, [asdict(run) for run in each.runs], each.best, each.kept, each.direction, each.cost_usd)
        for each in session.segments
    ]
    deltas = [session.segment.delta_pct(index) for index in range(len(session.segment.runs))]
    return repr((segments, deltas, session.recent_decisions, session.total_runs, Figures.of(session)))


@pytest.mark.parametrize("seed", range(3))
def test_any_step_in_any_order_is_the_session_as_it_was_then(tmp_path, seed):
    rng, log, then = random.Random(seed), Log(tmp_path), []
    for _ in range(70):
        if log.runs and rng.random() < 0.05:
            log.open_segment(metric=f"other{log.runs}", direction="higher")
        log.add_many(1)
        if rng.random() < 0.15:
            undo = {
                "type": "decision",
                "run": rng.randint(1, log.runs),
                "action": "discard",
                "reason": "undone",
            }
            log.write(json.dumps(undo | {"timestamp": TIME}) + "\n")
        then.append(facts(load_session(locate(tmp_path))))
    replay = Replay(locate(tmp_path))
    for position in rng.sample(range(70), 70):
        assert facts(replay.at(position)) == then[position]


def test_an_audit_and_a_stop_show_only_once_they_have_happened(log_with_audit):
    replay = Replay(locate(log_with_audit))
    states = [(session.state, bool(session.segment.audit)) for session in map(replay.at, (1, 0, 2))]
    assert [state for state, _ in states] == ["stopped", "idle", "idle"]
    assert [audited for _, audited in states] == [True, False, True]


@pytest.fixture
def log_with_audit(tmp_path):
    log = Log(tmp_path)
    log.event("start", timestamp="2026-03-01T10:00:00Z")
    log.add(100, "baseline", timestamp="2026-03-01T10:01:00Z")
    log.add(90, "keep", timestamp="2026-03-01T10:02:00Z")
    log.event("audit", timestamp="2026-03-01T10:03:00Z", best_run=2, improvement_pct=9)
    log.event("stop", timestamp="2026-03-01T10:04:00Z", reason="The budget is spent.")
    log.add(95, timestamp="2026-03-01T11:00:00Z")
    return tmp_path


def test_a_log_without_runs(tmp_path):
    Log(tmp_path, name="Not begun")
    replay = Replay(locate(tmp_path))
    assert replay.at(replay.last_of(None)).name == "Not begun"


@pytest.mark.parametrize("shape", SHAPES)
def test_odd_logs_end_as_the_dashboard_shows_them(tmp_path, shape):
    path = tmp_path / "log.txt"
    path.write_text(SHAPES[shape][0])
    replay = Replay(locate(path))
    assert facts(replay.at(replay.last_of(None))) == facts(load_session(locate(path)))


def test_real_logs_end_as_the_dashboard_shows_them(shared):
    for folder in sorted(path for path in (shared / "corpus").iterdir() if path.is_dir()):
        source = locate(folder)
        replay = Replay(source)
        middle = len(replay.runs) // 2
        assert replay.at(middle).total_runs == min(middle + 1, len(replay.runs))
        assert facts(replay.at(replay.last_of(None))) == facts(load_session(source))
