"""Whatever the loop writes reads back, and reaches every report finite and right."""

import json
import math
import random
import re
from itertools import product

import pytest

from autoresearch_tui.journal.repair import validate_log
from autoresearch_tui.journal.writer import append
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.referee.verdict import Rules
from autoresearch_tui.reports.export import render
from autoresearch_tui.reports.status import status_text
from autoresearch_tui.ui.panes.base import Pane
from autoresearch_tui.ui.view import View
from tests.project import Project, setting
from tests.referee.samplers import Bench, calibrated, ignore, judge
from tests.reports.logs import HOSTILE, Log
from tests.ui.screen import dashboard

SIZES = (0, 5e-324, 1e-310, 1e-200, 1e-9, 1, 2.5, 1e15, 1e112, 1e200, 9e299)
TEXTS = (HOSTILE, "\u2028\x85\r\0", "\ud800", "日本語", '"\\')
NOT_FINITE = re.compile(r"\b(inf|nan|infinity)\b", re.IGNORECASE)


@pytest.fixture
def anyio_backend():
    return "asyncio"


def any_value(rng):
    return rng.choice(SIZES) * rng.choice((1, 1, -1))


class WildBench:
    def __init__(self, rng):
        self.rng, self.truth = rng, dict.fromkeys(Side, any_value(rng))
        self.noise, self.seconds = rng.choice((0, 0.01, 0.1)), rng.choice((1, 300))

    def take(self, side, seed):
        value = self.truth[side] * (1 - self.noise * self.rng.random())
        return Sample(value, self.seconds, {"memory": any_value(self.rng)})

    def exchange_trees(self):
        pass


def wild_log(folder, seed):
    """Real verdicts on absurd values. Returns the log and the value of each run."""
    rng = random.Random(seed)
    folder.mkdir()
    log, bench, referee = Log(folder), WildBench(rng), Referee(Rules(Direction.LOWER), rng)
    calibration = referee.calibrate(bench, ignore)
    log.add("baseline", calibration.value, reason=calibration.summary, samples=calibration.samples)
    log.event("calibration", noise_pct=calibration.noise_pct, summary=calibration.summary)
    values = [calibration.value]
    for _ in range(11):
        bench.truth[Side.CANDIDATE] = any_value(rng)
        verdict = referee.judge(bench, ignore)
        cost = rng.choice((abs(any_value(rng)), math.inf, math.nan))
        facts = {"samples": verdict.samples, "metrics": verdict.secondary, "cost_usd": cost}
        action = "keep" if verdict.keep else "discard"
        log.add(action, verdict.value, rng.choice(TEXTS), verdict.reason, evidence=verdict.evidence, **facts)
        values.append(verdict.value)
        if verdict.keep:
            referee.adopt(verdict)
            bench.truth[Side.BEST] = bench.truth[Side.CANDIDATE]
    return log, values


@pytest.mark.slow
def test_any_session_reads_back_into_every_report(tmp_path):
    for seed in range(40):
        log, values = wild_log(tmp_path / str(seed), seed)
        assert validate_log(log.files.log).problems == []
        session = log.session
        texts = {kind: "".join(render(session, kind)) for kind in ("tsv", "csv", "json", "md", "html")}
        assert [run["value"] for run in json.loads(texts["json"])["history"]] == values
        cells = [float(line.split("\t")[2]) for line in texts["tsv"].splitlines()[1:]]
        assert cells == pytest.approx(values, rel=1e-14, abs=0)
        for text in (*texts.values(), status_text(session)):
            assert not NOT_FINITE.search(text)
            assert not re.search(r"[\d,]{45}", text)


@pytest.mark.anyio
async def test_any_session_reaches_every_pane(tmp_path):
    logs = [wild_log(tmp_path / str(seed), seed)[0] for seed in range(20)]
    async with dashboard(logs[0].files.log) as screen:
        for index, log in enumerate(logs):
            screen.app.dashboard.chart.logarithmic = index % 2 == 0
            for pane in screen.app.dashboard.query(Pane).exclude("History"):
                pane.view = View(log.session)
                text = "\n".join("".join(span[0] for span in line) for line in pane.draw(100, 24))
                assert not NOT_FINITE.search(text), text


def test_text_of_any_length_reads_back(tmp_path):
    log = Log(tmp_path).add("baseline", 1).add("crash", 1, "\0" * 2_000_000, error="x" * 5_000_000 + "Boom")
    log.event("stop", reason="y" * 5_000_000)
    assert validate_log(log.files.log).problems == []
    run = log.session.segment.runs[1]
    assert run.error.endswith("Boom")
    assert log.session.stop_reason.startswith("y")


def test_a_session_goes_on_after_a_diverged_loss(tmp_path):
    project = Project(tmp_path / "project")
    project.commit({"bench.sh": 'echo "METRIC cost=$(cat value.txt)"; echo "METRIC norm=-3e250"\n'})
    agent = setting("1e112", "1.7976931348623157e308", "1e-200")
    project.new().start(agent, 2)
    project.run("validate")
    project.start(agent, 1)
    assert [run["value"] for run in project.status()["history"]] == [100, 1e112, None, 1e-200]
    cells = [line.split("\t")[2] for line in project.files.results.read_text().splitlines()[1:]]
    assert cells == ["100.0", "1e+112", "", "1e-200"]


def test_a_loss_in_too_few_samples_reads_back_from_its_evidence(tmp_path):
    log = Log(tmp_path).add("baseline", 100)
    for seed, (seconds, value) in enumerate(product((1, 300), (90, 99.5, 100.5, 104, 130))):
        bench = Bench(100, 1, seconds, seed)
        verdict = judge(calibrated(bench, seed=seed), bench, value)
        decision = {"outcome": verdict.outcome, "reason": verdict.reason, "evidence": verdict.evidence}
        log.add("discard", verdict.value)
        append(
            log.files.log,
            {"type": "decision", "run": log.runs, "action": "discard"} | decision,
            durable=False,
        )
    found = {(run.unsure_loss, "cannot rule out a hiccup" in run.reason) for run in log.session.segment.runs}
    assert found == {(True, True), (False, False)}
