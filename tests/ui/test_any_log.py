"""No text or value in a log may break a pane, at any size."""

import random
import re
import unicodedata
from dataclasses import replace

import pytest
from rich.cells import cell_len

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.live import LiveState, Worker
from autoresearch_tui.phases import EXPERIMENT_PHASES
from autoresearch_tui.ui import dialogs
from autoresearch_tui.ui.bars import top_line
from autoresearch_tui.ui.history_rows import HistoryColumns, HistoryRows, secondary_metrics
from autoresearch_tui.ui.lines import fit, width_of, wrap
from autoresearch_tui.ui.panes.base import Pane, SessionWidget
from autoresearch_tui.ui.panes.history import History
from autoresearch_tui.ui.panes.live import LivePane
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View
from tests.journal.test_inference import SHAPES
from tests.ui.logs import Log
from tests.ui.screen import dashboard

PIECES = [
    *(
        "[/tmp/x]",
        "[@click=app.quit]arr[i]",
        ":fire:",
        "\x1b]0;title\x07",
        "\x1b[2J",
        "\x9b31m",
        "\x00",
        "\x08",
    ),
    *(
        "\r\n",
        "\t",
        " ",
        "  ",
        "日本語",
        "e\u0301\u0301",
        "👩‍👩‍👧",
        "\u202e",
        "\u2028",
        "\ud800",
        "word",
        "x" * 300,
    ),
]
VALUES = [
    0,
    -0.0,
    1,
    -1,
    5e-324,
    -5e-324,
    1e-310,
    1e-12,
    1e99,
    -1e99,
    1e308,
    float("nan"),
    float("inf"),
    None,
]


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 5)))


def phase(rng):
    return rng.choice((*EXPERIMENT_PHASES, "paused", text(rng)))


def wild_log(project, rng):
    usual = rng.choice([value for value in VALUES if value is not None] + [100, 0.9979, 1e15])
    spread, wildness = rng.choice((0, 1e-15, 1e-11, 1e-3, 1)), rng.choice((0, 0.1, 1))

    def value():
        return rng.choice(VALUES) if rng.random() < wildness else usual * (1 + spread * rng.gauss())

    def config():
        return {
            "name": text(rng),
            "metric": text(rng),
            "unit": text(rng),
            "direction": rng.choice(("lower", "higher", "")),
        }

    log = Log(project, **config())
    for _ in range(rng.choice((0, 1, 2, 6, 30, 130))):
        action = rng.choice(("baseline", "keep", "keep", "discard", "discard", "stop", text(rng)))
        more = {
            "metrics": {text(rng): value()},
            "error": text(rng),
            "cost_usd": value(),
            "timestamp": value(),
        }
        log.add(value(), action, text(rng), text(rng), text(rng), **more)
        if rng.random() < 0.02:
            log.open_segment(**config())
    log.event("calibration", kind=text(rng), noise_pct=value(), detectable_pct=value(), summary=text(rng))
    log.event("audit", improvement_pct=value(), low_pct=value(), high_pct=value(), best_run=log.runs)
    log.event("stop", reason=text(rng), cure=text(rng))
    if rng.random() < 0.5:
        workers = tuple(
            Worker(rng.choice((0, 7, -1, 10**14)), phase(rng), text(rng))
            for _ in range(rng.choice((0, 2, 40)))
        )
        gains = " ".join(str(value()) for _ in range(9)) + text(rng)
        wait = rng.choice((None, 0, 1e14))
        live = LiveState(phase=phase(rng), detail=text(rng), pairs=3, evidence=rng.uniform(-9, 9))
        replace(live, workers=workers, pair_gains_pct=gains, waiting_until=wait).write(log.files.live)
    return log


def assert_harmless(lines, width):
    for line in lines:
        assert width_of(fit(line, width)) == width
        characters = set("".join(piece for piece, _ in line))
        assert not {c for c in characters if unicodedata.category(c) in ("Cc", "Cs", "Zl") or c == "\u202e"}


def draw_everything(screen, session, rng):
    for panel in screen.app.dashboard.query(SessionWidget).exclude(History.__name__):
        panel.view = View(session, security=[(text(rng), text(rng))])
        if isinstance(panel, LivePane):
            panel.output = [f"{text(rng)}\t{text(rng)}", text(rng)]
        width, height = rng.choice((1, 2, 7, 30, 31, 42, 110, 250)), rng.choice((1, 5, 6, 17, 60))
        assert_harmless(panel.draw(width, height), width)
        assert_harmless([panel.caption(), panel.note()] if isinstance(panel, Pane) else [], width)
    rows, width = HistoryRows(session), rng.randint(1, 200)
    assert_harmless([top_line(View(session), width)], width)
    table = HistoryColumns.fitting(session.segment, width)
    assert_harmless([table.header()], width)
    for row in (rows[position] for position in rng.sample(range(len(rows)), min(len(rows), 5))):
        assert_harmless([table.line(row, selected=True, deltas=True)], width)


@pytest.mark.anyio
async def test_wild_logs_draw_in_every_pane(tmp_path):
    rng = random.Random(4)
    async with dashboard(tmp_path) as screen:
        for case in range(60):
            if case % 5 == 0:
                screen.app.dashboard.action_enlarge(rng.choice("12789o"))
            session = load_session(locate(wild_log(tmp_path / "archive" / str(case), rng).files.log))
            chart = screen.app.dashboard.chart
            chart.all_runs, chart.logarithmic, chart.as_measured = (rng.random() < 0.5 for _ in range(3))
            chart.metric = rng.choice([None, *secondary_metrics(session.segment)])
            draw_everything(screen, session, rng)


@pytest.mark.anyio
async def test_odd_logs_draw_in_every_pane(tmp_path):
    async with dashboard(tmp_path) as screen:
        for shape in ("before and after", "a new baseline at the old level", "pass and fail"):
            path = tmp_path / f"{shape}.txt"
            path.write_text(SHAPES[shape][0])
            draw_everything(screen, load_session(locate(path)), random.Random(shape))


@pytest.mark.anyio
async def test_real_logs_draw_in_every_pane(tmp_path, shared):
    folders = sorted(folder for folder in (shared / "corpus").iterdir() if folder.is_dir())
    assert folders
    async with dashboard(tmp_path) as screen:
        for folder in folders:
            draw_everything(screen, load_session(locate(folder)), random.Random(folder.name))


@pytest.mark.anyio
async def test_markup_stays_text_and_wide_characters_keep_the_borders_straight(tmp_path):
    log = Log(tmp_path, name="[/tmp/x] :fire:", metric="[b]時間")
    log.add(1, "baseline", "arr[i] [@click=app.quit]x \x1b]0;title\x07日本語 e\u0301" + "語" * 5000)
    async with dashboard(tmp_path) as screen:
        assert "[/tmp/x] :fire:   [b]時間" in screen.lines[0]
        assert "arr[i] [@click=app.quit]x 日本語 e\u0301語" in screen.text
        for size in ((161, 49), (80, 24), (33, 12), (5, 3), (1, 1), (160, 48)):
            await screen.pilot.resize_terminal(*size)
            assert {cell_len(line) for line in screen.lines} == {size[0]}
        assert re.search("語 ?… +│", screen.text)


def test_wrapping_loses_nothing_and_fits():
    rng = random.Random(2)
    for _ in range(300):
        words, width = (
            " ".join(rng.choices(["a", "日本語", "e\u0301", "", "y" * 50], k=9)),
            rng.randint(2, 40),
        )
        lines = wrap(words, width, Tone.PLAIN)
        assert max(map(width_of, lines)) <= width
        assert "".join(piece for line in lines for piece, _ in line).replace(" ", "") == words.replace(
            " ", ""
        )


def test_a_command_to_be_trusted_cannot_hide_behind_an_escape_sequence():
    lines = dialogs.plan("5 runs", [("benchmark", "echo \x1b]0;$(touch x)\x07ok")], "", 80)
    assert r"echo \x1b]0;$(touch x)\x07ok" in "".join(piece for line in lines for piece, _ in line)
