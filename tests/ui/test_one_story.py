"""Header, history, chart, prompt, `status`, browser and reports agree, on any session."""

import html
import json
import math
import random
import re
from types import SimpleNamespace

import pytest
from textual.app import App

from autoresearch_tui.analysis.figures import Figures
from autoresearch_tui.analysis.watch import Watch, load_session
from autoresearch_tui.jobs.budget import Budget, Limits
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.loop.agent.prompt import _standing
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.metric import format_pct
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.verdict import Verdict
from autoresearch_tui.reports.html.chart import Chart
from autoresearch_tui.reports.html.page import _cards
from autoresearch_tui.reports.markdown import dashboard_markdown
from autoresearch_tui.reports.status import status_json, status_text
from autoresearch_tui.reports.story import Story
from autoresearch_tui.ui.browser.facts import figures
from autoresearch_tui.ui.browser.reading import PastSession
from autoresearch_tui.ui.history_rows import HistoryColumns, HistoryRow
from autoresearch_tui.ui.panes.decisions import Decisions
from autoresearch_tui.ui.panes.overview import Overview
from autoresearch_tui.ui.panes.summary import Summary
from autoresearch_tui.ui.panes.time_series import TimeSeries
from autoresearch_tui.ui.view import View
from autoresearch_tui.workflows.sessions import _entry, sessions_text
from tests.journal.test_inference import SHAPES
from tests.ui.logs import Log
from tests.ui.screen import dashboard

APP = App()
ANY_GAIN = SimpleNamespace(settings=SimpleNamespace(min_effect=0))
NO_LIMIT = Budget(Limits(*[None] * 6))


def words(lines):
    return "\n".join("".join(text for text, _ in line) for line in lines)


def found(pattern, text):
    match = re.search(pattern, text)
    assert match, f"{pattern} is not in:\n{text}"
    return match[1]


def check_agreement(session):
    """Reads each figure back from the text that people see. Returns the JSON that they all agree with."""
    segment, facts, view = session.segment, status_json(session), View(session)
    if not segment.runs:
        return facts
    entry = _entry("current", session, segment, None, 0)
    past = PastSession.of(entry, session)
    with APP._context():  # A pane cannot be made outside an app.
        panes = [kind(view).draw(200, 40) for kind in (Summary, Overview, TimeSeries, Decisions)]
    header, overview, series, decisions = map(words, panes)
    status, browser = status_text(session), words(figures([past], 200))
    markdown = html.unescape(dashboard_markdown(session)).replace("\\", "").replace(":**", "")
    cards = {card.label: card.figure for card in _cards(Story.of(session))}
    prompt = _standing(ANY_GAIN, session, 1, NO_LIMIT)

    kept = [found(r"([\d,]+) kept", text) for text in (header, status, markdown)]
    kept += [found(r"Kept +([\d,]+)", overview), found(r"([\d,]+) keep", decisions), cards["Kept"]]
    assert set(kept) == {f"{facts['kept_experiments']:,}"} == {f"{entry.kept_experiments:,}"}
    summed = Figures.of(session)
    if facts["experiments"]:
        assert summed.success_rate == facts["kept_experiments"] / facts["experiments"]
    if summed.momentum == "stalled" or any(need["kind"] == "stall" for need in facts["attention"]):
        assert summed.health.progress < 1
        assert summed.health.reasons

    gain = facts["headline_gain_pct"]
    if not gain or segment.best is segment.baseline:
        return facts
    size = format_pct(abs(gain), signed=False)
    for text in (header, overview, series, browser):
        assert found(r"(\S+ (?:better|worse))", text.replace("is better", "")) == (
            f"{size} {'better' if gain > 0 else 'worse'}"
        )
    signed = [found(r"ed gain:? +(\S+)", text) for text in (status, markdown, prompt)]
    signed.append(cards.get("Audited gain") or cards["Estimated gain"])
    assert set(signed) == {format_pct(gain)}
    assert format_pct(gain) in sessions_text([entry])

    start = segment.baseline.value or segment.tally.first_nonzero_best.value
    end = start + segment.direction.sign * abs(start) * gain / 100
    label = "Latest keep" if facts["latest_kept"] != facts["best"] else "Best"
    best = [found(label + r" +≈?(-?\d\S*)", text) for text in (overview, status, markdown, browser)]
    best += [
        found(r"→ (?:best|now) ≈?(\S+)", header),
        found(r"so far ≈?(\S+)", prompt),
        found(r"≈?(\S+)", cards[label]),
    ]
    if label == "Best" and not facts["audit"]:
        index = max(past.steps)
        row = HistoryColumns.fitting(segment, 200).line(
            HistoryRow(segment, index), selected=False, deltas=True
        )
        best.append(found(r"keep +≈?(\S+)", words([row])))
        assert past.steps[index] == pytest.approx(end, abs=abs(start) * 1e-9)
        chart = Chart.of(segment)
        assert float(found(r"([\d.]+)H\d+$", chart.best_path())) == pytest.approx(chart.y(end), abs=0.11)
    assert len(set(best)) == 1
    assert float(best[0].replace(",", "")) == pytest.approx(end, rel=1e-3, abs=abs(start) * 1e-9)
    return facts


@pytest.mark.parametrize("shape", SHAPES)
def test_an_odd_log_tells_one_story(tmp_path, shape):
    path = tmp_path / "log.txt"
    path.write_text(SHAPES[shape][0])
    check_agreement(load_session(locate(path)))


def test_every_real_log_tells_one_story(shared):
    names = json.loads((shared / "corpus" / "expected.json").read_text())
    gains = {name: check_agreement(load_session(locate(shared / "corpus" / name))) for name in names}
    assert sum(bool(facts["headline_gain_pct"]) for facts in gains.values()) > len(names) / 2
    liquid = gains["Shopify__liquid/autoresearch.jsonl"]
    assert (liquid["best"], liquid["latest_kept"], round(liquid["headline_gain_pct"], 1)) == (3314, 3496, 8.4)
    placeholder = gains["JPFrancoia__Feedoscope__2/autoresearch.jsonl"]
    assert (placeholder["gain_since_run"], round(placeholder["headline_gain_pct"], 2)) == (3, 1.76)


@pytest.mark.parametrize("seed", range(30))
def test_a_session_on_a_drifting_machine_tells_its_true_gain(tmp_path, seed):
    rng = random.Random(seed)
    direction, sign = rng.choice([("lower", -1), ("higher", 1)])
    log = Log(tmp_path, direction=direction)
    start, speed, keeps = 10 ** rng.uniform(-2, 5), 1, []
    log.add(start, "baseline")
    watch = Watch(locate(tmp_path))
    for _ in range(rng.randrange(30)):
        speed *= rng.choice([1, 1, 0.5, 2, rng.uniform(0.9, 1.1)])
        luck, gain = rng.random(), rng.uniform(1, 20)
        best = start * speed * math.prod(factor for _, factor in keeps)
        if luck < 0.3:
            log.add(best * (1 + sign * gain / 100), "keep", gain=gain)
            keeps.append((log.runs, 1 + sign * gain / 100))
        elif luck < 0.4 and keeps:
            undo = {"type": "decision", "run": keeps.pop()[0], "action": "discard", "outcome": "undone"}
            log.write(json.dumps(undo) + "\n")
        elif luck < 0.6:
            log.add(rng.choice([None, best]), measured=False)
        else:
            log.add(best * (1 - sign * gain / 100), gain=-gain)
        watch.poll()
    true_gain = sign * (math.prod(factor for _, factor in keeps) - 1) * 100
    if keeps and seed % 3 == 0:
        true_gain *= 0.8
        interval = {"low_pct": true_gain / 2, "high_pct": true_gain * 2, "pairs": 9}
        log.event("audit", improvement_pct=true_gain, best_run=keeps[-1][0], **interval)
    watch.poll()
    for session in (watch.session, load_session(locate(tmp_path))):
        facts = check_agreement(session)
        assert (facts["headline_gain_pct"], facts["kept_experiments"]) == (
            pytest.approx(true_gain),
            len(keeps),
        )


@pytest.mark.anyio
async def test_a_machine_that_gets_twice_as_fast_adds_nothing_to_the_gain(log):
    log.add(100, "baseline")
    log.add(45, "keep", gain=10)
    facts = status_json(load_session(locate(log.files.project)))
    assert (facts["best"], facts["estimated_gain_pct"], facts["kept"]) == (45, pytest.approx(55), 2)
    kept = Result(2, Outcome.GAIN, verdict=Verdict(True, Outcome.GAIN, "", 45, [45], {}, 10))
    assert "run 2 keep ≈90 ms" in kept.line(1, None, load_session(locate(log.files.project)).segment)
    async with dashboard(log.files.project, size=(80, 24)) as screen:
        await screen.shows("Baseline 100 ms → best ≈90 ms  10.0% better (estimate)")
        assert "≈90 ms" in screen.pane("6")
        await screen.press("r")
        await screen.until(lambda: "45 ms" in screen.pane("6"))


def test_health_falls_with_each_experiment_that_gains_nothing_and_says_why(log):
    log.add(100, "baseline")
    for value in range(99, 91, -1):
        log.add(value, "keep")
    scores = []
    for _ in range(8):
        log.add(100)
        health = Figures.of(load_session(locate(log.files.project))).health
        scores.append(health.score)
    assert scores == [100, 100, 100, 100, 75, 70, 65, 60]
    assert health.reasons == ("No gain in the last 8 experiments.",)
