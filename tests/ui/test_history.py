import re

import pytest

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.ui.history_rows import HistoryColumns, HistoryRow
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio


def rows(screen):
    """Each run in view, with a mark before the selected one."""
    return [mark + run for mark, run in re.findall(r"^(▌?) *(\d+) ", screen.pane("6"), re.MULTILINE)]


async def test_new_runs_move_neither_selection_nor_scroll_position(log):
    log.add_many(60)
    async with dashboard(log.files.project) as screen:
        await screen.press("pagedown", "pagedown", "up")
        before = rows(screen)
        assert "▌31" in before
        log.add_many(7)
        await screen.shows("7 new runs")
        assert rows(screen) == before

        draft = log.files.log.with_name("draft")
        draft.write_text(log.files.log.read_text() + log.lines(1))
        draft.replace(log.files.log)
        await screen.shows("8 new runs")
        assert rows(screen) == before

        await screen.press("end")
        assert rows(screen)[-1] == "▌1"
        await screen.press("home")
        log.add(1)
        await screen.until(lambda: rows(screen)[0] == "69")
        assert "new run" not in screen.text


async def test_scrolling_without_a_selection_holds_still_too(log):
    log.add_many(60)
    async with dashboard(log.files.project) as screen:
        screen.app.dashboard.history.scroll_relative(y=10, animate=False, immediate=True)
        await screen.until(lambda: rows(screen)[0] == "50")
        log.add(1)
        log.open_segment(metric="size")
        log.add(1, "baseline")
        await screen.until(lambda: "size" in screen.lines[0])
        assert rows(screen)[0] == "50"
        await screen.press("escape")
        assert "earlier segment: 61 runs of time" in screen.pane("6").splitlines()[2]


async def test_an_undone_keep_says_so_even_where_its_description_is_cut(log):
    log.add(100, "baseline")
    log.add(60, "keep", "word " * 40)
    log.write('{"type": "decision", "run": 2, "action": "discard", "outcome": "undone", "reason": "x"}\n')
    segment = load_session(locate(log.files.project)).segment
    line = HistoryColumns.fitting(segment, 76).line(HistoryRow(segment, 1), selected=False, deltas=True)
    assert "↺ undone" in "".join(text for text, _ in line)


async def test_a_selection_in_a_short_list_stays_put_and_opens_in_full(log):
    log.add(10, "baseline")
    log.add(None, description="word " * 40 + "last", reason="the benchmark failed", error="KeyError: [/x]")
    log.add(11)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.pilot.click("History", offset=(10, 3))
        log.add(12)
        await screen.shows("1 new run")
        assert rows(screen) == ["3", "▌2", "1"]
        await screen.press("enter")
        for text in ("Run 2", "word last", "the benchmark failed", "KeyError: [/x]"):
            await screen.until(lambda text=text: text in screen.prose)
        await screen.press("right")
        await screen.shows("Run 3")
        await screen.click("esc back")
        await screen.until(lambda: rows(screen) == ["▌3", "2", "1"])
