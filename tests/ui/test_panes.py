"""What each pane leads with, and where the ten go on a smaller terminal."""

import json
import re

import pytest

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.reports.status import status_json
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio
TITLES = re.compile(r"╭─ (\d+) ")


def write_pi_log(project):
    """A slow first run, a lucky fourth, and a latest keep that cost memory."""
    runs = [(900, "keep"), (100, "keep"), (104, "discard"), (80, "keep"), (79, "discard"), (0, "crash")]
    runs += [(0, "checks_failed"), (95, "discard"), (90, "keep")]
    rows = [{"type": "config", "name": "parse", "metricName": "ms", "bestDirection": "lower"}]
    for number, (value, status) in enumerate(runs, 1):
        metrics = {"rss_mb": 25 * number, **{f"{part}_ms": 900 / number**2 for part in "abc"}}
        rows.append({"run": number, "metric": value, "status": status, "description": f"idea {number}"})
        rows[-1] |= {"metrics": metrics, "timestamp": 1.7e12 + number * 60_000, "iterationTokens": 1000}
    (project / "autoresearch.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


async def test_half_a_screen_holds_all_ten_and_each_tells_of_the_present_code(tmp_path):
    write_pi_log(tmp_path)
    facts = status_json(load_session(locate(tmp_path)))
    assert [facts[key] for key in ("best", "latest_kept", "headline_gain_pct", "tokens")] == [
        80,
        90,
        90,
        9000,
    ]
    async with dashboard(tmp_path, (100, 50)) as screen:
        await screen.shows("#2 +88.9% idea 2")
        assert sorted(map(int, TITLES.findall(screen.text))) == list(range(1, 11))
        assert not any(pane.max_scroll_y for pane in screen.app.dashboard.panes if pane.KEY != "6")
        for key, said in {
            "1": ["Momentum"],
            "2": ["↑ 800.0% rss_mb", "Latest keep  90 · run 9", "Best seen    80 · run 4", "90.0% better"],
            "4": ["◆"],
            "5": ["every 60s", "discards 50%", "9,000 · 44% on keeps"],
            "7": ["Why 5 were not kept", "2 worse"],
            "8": ["% side effects"],
        }.items():
            assert [words for words in said if words not in screen.pane(key)] == []
        await screen.press("z")
        await screen.until(lambda: "▲ 900" in screen.pane("4"))
        await screen.press("8")
        await screen.shows("Search the history")
        assert "Steer" not in screen.text
        await screen.press("7")
        await screen.until(lambda: "1 despite a gain" in screen.text and "1 failed the check" in screen.text)
        await screen.press("f")
        await screen.shows("Baseline 900 → now 90  90.0% better (estimate)  best seen 80")
        assert "Got worse rss_mb ↑ 800.0%" in screen.text


async def test_a_small_terminal_opens_on_chart_and_history_and_pages_through_the_rest(log):
    log.add(100, "baseline")
    log.add(90, "keep", cost_usd=1, phases={"agent": 30, "measuring": 10})
    log.add(95, cost_usd=3, phases={"agent": 30, "check": 30})
    async with dashboard(log.files.project, (80, 24)) as screen:
        for key, titles, said in (
            ("f", "4 6", "next page (1/3)"),
            (".", "2 1 5 7", "agent 60% · check 30%"),
            (".", "3 9 8 10", "next page (3/3)"),
            (".", "4 6", "next page (1/3)"),
        ):
            await screen.press(key)
            await screen.until(lambda titles=titles: {*TITLES.findall(screen.text)} == {*titles.split()})
            await screen.shows(said)
        await screen.press("5")
        await screen.shows("$4.00 · 25% on keeps")
