import os
import re
import time
from dataclasses import replace

import pytest

from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.metric import Direction
from autoresearch_tui.reports.facts import result_facts
from autoresearch_tui.ui.actions import LISTED_ACTIONS
from autoresearch_tui.ui.browser.replay_screen import ReplayScreen
from tests.ui.logs import Log
from tests.ui.screen import COMMANDS, dashboard

pytestmark = pytest.mark.anyio

TITLES = {
    "1": "Session Information",
    "2": "Performance Overview",
    "3": "Success Analytics",
    "4": "Performance Trend Chart",
    "5": "Time-Series Analysis",
    "6": "Results History",
    "7": "Decision Analysis",
    "8": "Command Reference",
    "9": "Statistics Summary",
    "10": "System Health Status",
}
TABLE = "commit\tval_bpb\tmemory_gb\tstatus\tdescription\n" + "".join(
    f"abc123{index}\t{value}\t44.0\t{status}\tidea {index}\n"
    for index, (value, status) in enumerate([(0.9979, "keep"), (0.9932, "keep"), (1.005, "discard")])
)


def titles_on(screen):
    return {key for key, title in TITLES.items() if f"{key} {title}" in screen.text}


def row(text, label):
    """What follows a label in a pane, without its bar."""
    return " ".join(re.sub("[━─]", "", re.search(f"{re.escape(label)} (.*)", text)[1]).split())


async def test_ten_panes_show_the_figures_of_a_higher_is_better_log(tmp_path):
    log = Log(tmp_path, name="Faster server", metric="throughput", direction="higher", unit="rps")
    log.add(100, "baseline")
    log.add(90, description="smaller pool", reason="10% fewer requests")
    log.add(None)
    log.add(150, "keep", flag="an implausibly large gain", metrics={"rss_mb": 61})
    log.add(160, "keep")
    log.write("not json\n")
    log.files.ideas.write_text("- one\n- two\n")
    log.event("calibration", kind="noisy", noise_pct=2.5, detectable_pct=1.5, summary="Quiet enough.")
    async with dashboard(tmp_path) as screen:
        assert titles_on(screen) == set(TITLES)
        expected = {
            "1": {
                "Name": "Faster server",
                "Direction": "↑ higher is better",
                "Unit": "rps",
                "State": "□ quiet",
            },
            "2": {"Kept": "2 50%", "Crashed": "1 25%", "Best": "160 rps · run 5", "Max": "90 · 160"},
            "3": {"Success": "50%", "Improvement": "67%", "Streak": "2 keeps · best 2 keeps"},
            "5": {"Total (est.)": "60.0% better · 60 rps", "Per run": "15.0% better · 15 rps"},
            "6": {
                "  2": "○ discard 90 rps -10.0% – smaller pool · 10% fewer requests",
                "  4": "● keep 150 rps +50.0% 61 ⚑ review change #4.",
            },
            "7": {
                "1 worse": "50%",
                "● 2": "keep ○ 1 discard ✕ 1 crash",
            },
            "9": {"Parse errors": "1", "Ideas file": "2 ideas", "Noise": "2.5%", "Detectable": "1.5%"},
            "10": {"Stability": "75%"},
        }
        found = {
            key: {label: row(screen.pane(key), label) for label in rows} for key, rows in expected.items()
        }
        assert found == expected
        assert [screen.pane("4").count(mark) for mark in "◆●○✕"] == [1, 2, 1, 1]

        assert row(screen.pane("2"), "Gain") == "60.0% better (estimate)"
        log.event("audit", improvement_pct=55, low_pct=52, high_pct=58, pairs=9, best_run=5)
        await screen.shows("55.0% better audited, ⚑ 83%")
        assert "+52.0% to +58.0%" in screen.pane("2")
        log.event("audit", improvement_pct=2, low_pct=-9, high_pct=7, pairs=9, best_run=5)
        await screen.shows("2.0% better (unproven)")
        log.add(200, "keep")
        await screen.shows("100.0% better (estimate)")
        log.event("audit", improvement_pct=99, low_pct=99, high_pct=99, pairs=2, best_run=6)
        await screen.shows("99.0% better audited, ⚑ 50%")
        assert "interval" not in screen.pane("2")
        assert dict(result_facts(screen.app.view.session))["Audited gain"].startswith("+99.0% (exact, ")

        await screen.press("9")
        assert "Line 12" in screen.text


@pytest.mark.slow
async def test_small_terminals_get_the_standard_view_and_can_reach_every_pane(log):
    log.add_many(30)
    async with dashboard(log.files.project, (80, 24)) as screen:
        assert titles_on(screen) == {"4", "6"}
        assert "Baseline 1,000 ms → best" in screen.text
        assert "change #30." in screen.text
        for key in TITLES:
            await screen.press(key[-1])
            assert titles_on(screen) == {key}
        await screen.press("?")
        assert "two fifths each from stability and progress" in screen.prose
        await screen.press("escape", "escape")
        assert titles_on(screen) == {"4", "6"}


async def test_the_view_follows_the_size_until_one_is_chosen(log):
    log.add_many(40)
    async with dashboard(log.files.project) as screen:
        assert re.findall(r"#(\d+)\.", screen.pane("6")) == [str(run) for run in range(40, 25, -1)]
        assert "◆" in screen.pane("4")
        await screen.press("a")
        assert "◆" not in screen.pane("4")
        await screen.pilot.resize_terminal(100, 30)
        assert titles_on(screen) == {"4", "6"}
        await screen.pilot.resize_terminal(140, 45)
        assert titles_on(screen) == set(TITLES)
        await screen.pilot.click("#key-bar", offset=(screen.lines[-1].index("f view"), 0))
        await screen.pilot.resize_terminal(160, 48)
        assert titles_on(screen) == {"4", "6"}


async def test_the_reference_has_the_keys_that_work_and_the_palette_has_all(log):
    log.add_many(3)
    async with dashboard(log.files.project, fullscreen=True) as screen:
        await screen.press("8")
        listed = {action.key_label for action in LISTED_ACTIONS if action.purpose in screen.text}
        assert listed >= {"s", "t", "v", "/", "q"}
        assert not listed & {"x", "H", "l", "."}
        assert all(purpose in screen.text for _, purpose in COMMANDS)
        await screen.press("ctrl+p", *"pause a")
        await screen.until(lambda: "Key: p" in screen.text and "Key: s" not in screen.text)
        await screen.press("enter")
        await screen.shows("p resume")
        assert log.files.pause_sentinel.exists()


async def test_with_no_log_it_says_what_to_do_writes_nothing_and_finds_one_later(tmp_path, monkeypatch):
    monkeypatch.setattr("autoresearch_tui.ui.app.SEARCH_SECONDS", 0.05)
    async with dashboard(tmp_path, (80, 24)) as screen:
        assert "autoresearch-tui demo" in screen.text
        assert 'autoresearch-tui new "GOAL"' in screen.text
        assert list(tmp_path.iterdir()) == []
        (tmp_path / "results.tsv").write_text(TABLE)
        await screen.shows("idea 2")
        assert "lower is better (inferred)" in screen.lines[0]

        await screen.press("p")
        await screen.shows("pause requested")
        assert "Press I to install" in screen.prose
        assert (tmp_path / ".autoresearch/.autoresearch-off").exists()


async def test_it_opens_the_newest_log_and_switches_to_another(log):
    log.add_many(3)
    table = log.files.project / "results.tsv"
    table.write_text(TABLE)
    os.utime(table, (1e9, 1e9))
    async with dashboard(log.files.project, direction=Direction.HIGHER) as screen:
        await screen.shows("l logs (2)")
        assert "change #3." in screen.text
        await screen.press("l")
        await screen.shows("results.tsv")
        await screen.press("down", "enter")
        await screen.shows("idea 2")
        assert row(screen.pane("1"), "Direction") == "↑ higher is better"
        with table.open("a") as file:
            file.write("abc1239\t0.99\t44.0\tkeep\tadded later\n")
        await screen.shows("added later")


async def test_it_survives_the_log_being_torn_truncated_replaced_and_deleted(log):
    log.add_many(3)
    path = log.files.log
    async with dashboard(log.files.project) as screen:
        lines = log.lines(5, description="written slowly")
        log.write(lines[:40])
        screen.app.follower.look_now()
        await screen.pilot.pause()
        assert row(screen.pane("9"), "Parse errors") == "0"
        log.write(lines[40:])
        await screen.shows("written slowly")

        whole = path.read_text()
        path.write_text("".join(whole.splitlines(keepends=True)[:3]))
        await screen.until(lambda: row(screen.pane("2"), "Experiments") == "0")
        path.with_name("draft").write_text(whole.replace("written slowly", "replaced"))
        path.with_name("draft").replace(path)
        await screen.shows("replaced")
        log.files.archive.mkdir(parents=True)
        path.unlink()
        path.parent.rmdir()
        await screen.shows("No log here yet")
        assert "Press e for the archived sessions." in screen.text
        Log(log.files.project).add(1, "baseline", "made anew")
        await screen.shows("made anew")


async def test_a_big_log_shows_its_newest_run_before_its_totals(log, monkeypatch):
    monkeypatch.setattr("autoresearch_tui.ui.follower.CHUNK_BYTES", 2000)
    log.add_many(2000)
    async with dashboard(log.files.project) as screen:
        assert "reading" in screen.lines[0]
        assert "change #2000." in screen.text
        await screen.press("down", "down")
        monkeypatch.undo()
        await screen.until(lambda: row(screen.pane("2"), "Experiments") == "1,999")
        assert "reading" not in screen.lines[0]
        assert re.search("▌ *1999 ", screen.pane("6"))


@pytest.mark.slow
async def test_a_loop_in_another_process_shows_its_phase_and_can_be_left_or_stopped(log):
    log.add_many(2)
    (log.files.runs / "2").mkdir(parents=True)
    (log.files.runs / "2/prompt.md").write_text("Make [bold]it[/bold] faster")
    live = LiveState(phase="measuring", run=3, detail="bigger batches", pairs=4, runs_done=1, max_runs=5)
    live.write(log.files.live)
    async with dashboard(log.files.project) as screen:
        assert row(screen.pane("1"), "Phase") == "measuring run 3"
        assert row(screen.pane("1"), "Budget") == "4 experiments left"
        assert re.match("bigger batches\nevidence ─+ 4 pairs", screen.pane("o"))
        replace(live, phase="holdout", seconds_left=601, updated_at=time.time()).write(log.files.live)
        await screen.shows("holdout run 3")
        first = row(screen.pane("1"), "Budget")
        await screen.until(lambda: row(screen.pane("1"), "Budget") != first)
        await screen.press("c")
        await screen.shows("Make [bold]it[/bold] faster")
        await screen.press("escape", "q")
        await screen.shows("leave it running")
        await screen.press("escape")
        assert not log.files.inbox.exists()
        await screen.press("q", "s")
        await screen.until(lambda: screen.app.return_code == 0)
    assert [path.name for path in log.files.inbox.iterdir() if "quit" in path.name]


async def test_a_start_that_is_refused_says_why(log):
    log.add_many(1)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.press("s")
        await screen.shows("The loop cannot start")
        assert "autoresearch-tui new" in screen.prose


async def test_every_theme_draws(log):
    log.add_many(5)
    async with dashboard(log.files.project, (80, 24)) as screen:
        for theme, colour in (("autoresearch-light", "#17753f"), ("nord", "#a3be8c"), ("ansi-dark", "")):
            screen.app.theme = theme
            await screen.until(lambda colour=colour: colour in screen.app.export_screenshot())
            await screen.press("down")
            assert "change #5." in screen.text


async def test_a_dialog_leaves_the_dashboard_in_sight_without_colour(log, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    log.add(100, "baseline")
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.press("!")
        assert "Nothing yet." in screen.text
        assert "Baseline 100 ms" in screen.text


async def test_a_replay_that_closes_before_its_next_frame_does_not_crash(tmp_path):
    Log(tmp_path).add(100, "baseline")
    async with dashboard(tmp_path) as screen:
        await screen.press("e")
        await screen.shows("current")
        await screen.press("enter")
        await screen.until(lambda: isinstance(screen.app.screen, ReplayScreen))
        replay = screen.app.screen
        await screen.app.pop_screen()
        replay._keep_focus_in_sight()  # As Textual may, for what was queued before.
        assert replay.focused is None
