import shutil
from contextlib import asynccontextmanager

import pytest

from autoresearch_tui.ui.browser.overlay import Axis, heights, overlay, shared_axes
from autoresearch_tui.ui.browser.reading import read_entry
from autoresearch_tui.ui.chart.canvas import load_plotext
from autoresearch_tui.ui.lines import width_of
from autoresearch_tui.workflows.autoreason.records import Pass, Terms, Tournament
from autoresearch_tui.workflows.sessions import list_sessions
from tests.ui.logs import Log
from tests.ui.screen import dashboard
from tests.ui.test_detail import HOSTILE, click_on

pytestmark = pytest.mark.anyio


def improving(folder, values, day=1, **config):
    log = Log(folder, **config)
    for index, value in enumerate(values):
        log.add(value, "keep" if index else "baseline", timestamp=f"2026-03-{day:02}T12:00:00Z")
    return log


@pytest.fixture
def history(tmp_path):
    """Newest first: a tournament, the present session, its first segment, an archive and a security loop."""
    root = tmp_path / "project"
    log = improving(root, [200, 150, 100], day=8, name="First go")
    log.open_segment(name="Second go")
    for value, action in ((100, "baseline"), (120, "discard"), (80, "keep")):
        log.add(value, action, timestamp="2026-03-09T12:00:00Z")
    old = improving(tmp_path / "a", [10, 15], day=7, name=HOSTILE, metric="rate", direction="higher")
    shutil.move(old.files.folder, log.files.archive / "20260307-120000")
    audit = improving(tmp_path / "b", [3, 0], day=6, name="Audit", metric="open_findings")
    shutil.move(audit.files.folder, log.files.security / "20260306-120000")
    record = Tournament(
        name="The memo", key="", seed=1, created_at="", terms=Terms(task="Be brief"), judges=3
    )
    record.passes = [Pass(number=1, winner="B")]
    record.save(log.files.tournaments / "memo" / "tournament.json")
    return root


@asynccontextmanager
async def browser(root, size):
    async with dashboard(root, size) as screen:
        await screen.press("e")
        yield screen


def snapshot(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


@pytest.mark.slow
async def test_every_kind_is_listed_and_opens_and_nothing_is_written(history):
    before = snapshot(history)
    async with browser(history, (80, 24)) as screen:
        await screen.shows("Be brief")
        for row in ("Second go current 3 1 +20.0%", "First go segment 1 3 2 +50.0%", "Audit security 2 1"):
            assert row in screen.prose
        assert "[/tmp/x] [@click" in screen.text
        await screen.press("enter")
        await screen.shows("B wins")
        await screen.press("escape", "down", "down", "enter")
        await screen.shows("replay   First go")
        assert "Baseline 200 ms → best 100 ms" in screen.text
        await screen.press(*"spuixtb")  # The loop's keys.
        await screen.press("left")
        await screen.shows("Baseline 200 ms → best 150 ms")
        await screen.press("enter")
        await screen.shows("25.0% better than run 1")
        await screen.press("escape", "right", "right")
        await screen.shows("replay   Second go")
        await screen.press("escape", "end", "enter")
        await screen.shows("Open findings")
        await screen.press("q", "q")
        await screen.until(lambda: screen.app.screen is screen.app.dashboard)
    assert snapshot(history) == before


@pytest.mark.slow
async def test_comparing_by_mouse_and_palette(history):
    async with browser(history, (160, 48)) as screen:
        await screen.shows("Be brief")
        await click_on(screen, "Second go")
        await screen.shows("What worked")
        await click_on(screen, "c compare")
        await screen.shows("Comparison · best value so far")
        assert "Best 80 ms 100 ms" in screen.prose
        await click_on(screen, "archived")
        await screen.shows("Comparison · gain over its own baseline")
        await screen.press("ctrl+p", *"shares")
        await screen.until(lambda: "Key: m" in screen.text and "Key: enter" not in screen.text)
        await screen.press("enter")
        await screen.shows("Comparison · share of its own whole gain")
        await screen.press("/", *"segm", "enter")
        await screen.until(lambda: "1 of 5 sessions" in screen.text and "● First go" in screen.text)
        await screen.press("escape", "escape", "enter")
        await screen.shows("10 System Health Status")
        await click_on(screen, "space play")
        await screen.shows("6 of 6")
        await click_on(screen, "◆─")
        await screen.until(lambda: "1 of 6" in screen.text and "Best 200 ms" in screen.prose)


@pytest.mark.slow
async def test_no_session_and_then_an_unreadable_one_at_any_size(tmp_path):
    async with browser(tmp_path, (80, 24)) as screen:
        await screen.shows("No session yet")
        await screen.press("enter", "c", "m", "i", "i", "down")
        (tmp_path / "experiments/archive/broken/autoresearch.jsonl").mkdir(parents=True)
        Log(tmp_path, name="Not begun")
        await screen.press("r")
        await screen.until(lambda: "unreadable" in screen.text and "Not begun" in screen.text)
        for size in ((10, 5), (80, 24)):
            await screen.pilot.resize_terminal(*size)
        await screen.press("/", *"begun", "enter", "enter")
        await screen.shows("replay")
        await screen.press("left", "space", "]", "<", ">", "enter", "escape")
        await screen.shows("1 of 2 sessions")


def past(folder, values, **config):
    improving(folder, values, **config)
    return read_entry(list_sessions(folder)[0])


@pytest.mark.parametrize(
    ("values", "config", "axis", "ends"),
    [
        ([50, 40], {}, Axis.VALUE, [150, 40]),
        ([50, 40], {"unit": "s"}, Axis.GAIN, [25, 20]),
        ([50, 80], {"direction": "higher"}, Axis.GAIN, [25, 60]),
        ([-50, -25], {"direction": "higher"}, Axis.GAIN, [25, 50]),
        ([0, 3, 4], {"metric": "found", "direction": "higher"}, Axis.SHARE, [100, 100]),
        ([7], {"metric": "other"}, Axis.GAIN, [25, 0]),
    ],
)
def test_two_sessions_share_only_a_scale_that_means_the_same_for_both(tmp_path, values, config, axis, ends):
    pair = [past(tmp_path / "a", [200, 180, 150]), past(tmp_path / "b", values, **config)]
    assert shared_axes(pair)[0] is axis
    assert [list(heights(each, axis).values())[-1] for each in pair] == pytest.approx(ends)
    for width, height in ((30, 5), (76, 12)):
        lines = overlay(load_plotext(), pair, axis, width, height)
        assert len(lines) == height
        assert max(map(width_of, lines)) <= width
    rows = ["".join(text for text, _ in line) for line in lines]
    last = max(range(len(rows)), key=lambda y: max(rows[y].rfind("■"), rows[y].rfind("◈")))
    first = min(
        (y for y, row in enumerate(rows) if "┤" in row or "│" in row), key=lambda y: leftmost(rows[y])
    )
    assert (last > first) is (axis is Axis.VALUE)  # Lower is better, and only a gain is drawn upwards.


def leftmost(row):
    return min((row.index(mark) for mark in "■◈" if mark in row), default=len(row))
