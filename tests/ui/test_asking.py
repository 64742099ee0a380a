"""Asking the history: sorting, numbers, notes, columns and the plot."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.metric import Direction
from autoresearch_tui.ui.columns import short_names
from autoresearch_tui.ui.history_rows import HistoryColumns, HistoryRows
from autoresearch_tui.ui.scatter import frontier
from autoresearch_tui.ui.search import Search
from tests.ui.screen import dashboard
from tests.ui.test_history import rows

pytestmark = pytest.mark.anyio


@pytest.fixture
def log(log):
    log.add(100, "baseline", metrics={"rss_mb": 40}, seconds=30)
    log.add(99, "keep", "set lr=0.1", metrics={"rss_mb": 40}, seconds=400)
    log.add(66, "keep", "cache it", metrics={"rss_mb": 100}, seconds=50)
    log.add(70, metrics={"rss_mb": 50}, seconds=60)
    log.add(None)
    log.add(120, metrics={"rss_mb": 110})
    return log


def found(path, text):
    session, search = load_session(locate(path)), Search()
    search.text = text
    listed = HistoryRows(session, search.places(session))
    return [listed[position].run.number for position in range(len(listed))]


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("delta>2", [3]),
        ("delta > 0 delta<=2%", [2]),
        ("delta=33.3", [3]),
        ("time<70ms", [3]),
        ("time<70s", []),
        ("rss>=100", [3, 6]),
        ("rss>100%", [3]),
        ("rss<-10%", [4]),
        ("duration>5m", [2]),
        ("lr=0.1", [2]),
        ("cache delta>", [3]),
        ("nothing>1", []),
    ],
)
def test_numbers_are_compared(log, text, runs):
    assert found(log.files.project, text) == runs


async def test_keys_say_which_change_mattered_and_what_it_cost(log):
    async with dashboard(log.files.project, (80, 30)) as screen:
        await screen.press("S", "enter", "%")
        await screen.until(lambda: rows(screen)[:4] == ["3", "2", "4", "6"])
        assert "+33.3% rss_mb ↑ 150.0%" in " ".join(screen.pane("6").splitlines()[1].split())
        log.add(6.6, "keep", metrics={"rss_mb": 120})
        await screen.until(lambda: rows(screen)[0] == "7")
        await screen.click("delta ▼  ")
        await screen.until(lambda: rows(screen)[0] == "6")

        await screen.press("escape", "P")
        await screen.shows("6 runs, 4 on the frontier")
        await screen.press("left", "enter")
        await screen.shows("Run 3")


async def test_notes_are_found_and_shown_but_not_their_labels(tmp_path):
    notes = {"hypothesis": "It helps.", "learning": "Scores need calibration first."}
    runs = [{"run": 1, "asi": notes}, {"run": 2, "asi": {"learning": "None."}}]
    lines = (json.dumps({"metric": 1, "status": "keep", "description": "Smooth", **run}) for run in runs)
    (tmp_path / "autoresearch.jsonl").write_text("\n".join(lines) + "\n")
    assert found(tmp_path, "learning") == []
    async with dashboard(tmp_path) as screen:
        await screen.press("/", *"calibrat", "enter")
        await screen.shows("calibration first.")
        assert rows(screen) == ["1"]
        await screen.press("enter")
        await screen.shows("Hypothesis: It helps.")


def test_a_real_log_is_searched_in_its_notes(shared):
    assert len(found(shared / "corpus" / "JPFrancoia__Feedoscope__1", "calibrat")) == 22


async def test_the_theme_and_the_columns_are_remembered(log, private_home):
    saved = private_home / "state" / "autoresearch-tui" / "preferences.json"
    saved.parent.mkdir(parents=True)
    saved.write_text('{"columns": 3, "theme": []')
    async with dashboard(log.files.project) as screen:
        assert "duration" not in screen.pane("6")
        await screen.press("T", "C", "down", "space", "escape")
    async with dashboard(log.files.project) as screen:
        assert screen.app.theme == "autoresearch-light"
        assert "6m 40s" in screen.pane("6")


def test_long_headers_keep_the_part_in_which_they_differ():
    names = ["pebble_writepack_100k_ms", "pebble_writepack_1k_ms", "sqlite_writepack_1k_ms", "rss"]
    short = short_names(names, "pebble_writepack_1m_ms")
    assert list(short.values()) == ["…100k_ms", "pebble…1k_ms", "sqlite…1k_ms", "rss"]


def test_no_value_shifts_its_row_and_no_reason_crushes_its_description(log):
    log.add(123456789, description="word " * 16 + "end", reason="why " * 90, metrics={"rss_mb": 9e10})
    log.add_many(40)
    session = load_session(locate(log.files.project))
    in_sight = [HistoryRows(session)[position] for position in (5, 6)]
    table = HistoryColumns.fitting(session.segment, 176, in_sight)
    lines = ["".join(text for text, _ in table.line(row, selected=False, deltas=True)) for row in in_sight]
    assert lines[0].index("change") == lines[1].index("word")
    assert "end · why" in lines[1]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5))), *[st.sampled_from(Direction)] * 2)
def test_the_frontier_is_what_nothing_beats_in_both(pairs, x_way, y_way):
    def beats(a, b):
        return a != b and not x_way.prefers(b[0], a[0]) and not y_way.prefers(b[1], a[1])

    unbeaten = sorted({pair for pair in pairs if not any(beats(other, pair) for other in pairs)})
    points = [(*pair, index) for index, pair in enumerate(pairs)]
    assert frontier(points, x_way, y_way) == [(*pair, pairs.index(pair)) for pair in unbeaten]
