"""The live pane, the search, the chart's keys and the controls, against a loop's files."""

import re
import time

import pytest
from textual.events import Paste

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.live import LiveState, Worker
from autoresearch_tui.ui.actions import ACTIONS
from autoresearch_tui.ui.controls import amount
from autoresearch_tui.ui.lines import width_of
from autoresearch_tui.ui.live_lines import worker_lines
from autoresearch_tui.ui.phrases import budget_left
from tests.ui.logs import Log
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio


def requests(log):
    return [request.data for request in inbox.waiting(log.files.inbox, "steer", "skip", "budget")]


def runs_listed(screen):
    return re.findall(r"^▌? *(\d+) ", screen.pane("6"), re.MULTILINE)


def workers(count):
    phases = ("measuring", "queued", "proposing")
    return tuple(Worker(10 + n, phases[min(n, 2)], f"idea {n}") for n in range(count))


async def test_the_live_pane_shows_evidence_a_countdown_and_workers_and_leaves_with_the_loop(log):
    log.add_many(9)
    evidence = {"pairs": 3, "gain_pct": 4.2, "evidence": 0.5, "pair_gains_pct": "3 5.5 -1"}
    LiveState(phase="measuring", run=10, detail="[b]cache", **evidence).write(log.files.live)
    async with dashboard(log.files.project, (80, 24)) as screen:
        assert "run 10 · ✓ propose › ✓ check › ▶ measuring" in screen.text
        assert (
            screen.pane("o").rstrip()
            == "[b]cache\nevidence ━━━━━━────── 4.2% better · 3 pairs  +3.0% +5.5% -1.0%"
        )

        LiveState(phase="waiting", run=10, waiting_until=time.time() + 600).write(log.files.live)
        await screen.shows("Rate limited: trying again in")
        first = screen.pane("o")
        await screen.until(lambda: screen.pane("o") != first)

        LiveState(phase="measuring", run=10, workers=workers(4), **evidence).write(log.files.live)
        await screen.shows("run 13 proposing  idea 3")
        assert "run 11 queued" in screen.pane("o")
        assert "run 10 evidence" in screen.pane("o")
        LiveState(phase="measuring", run=10, workers=workers(30)).write(log.files.live)
        await screen.shows("▶ 1 measuring   ≡ 1 queued   › 28 proposing")
        await screen.press("o")
        assert len(re.findall(r"\d+ (measuring|queued|proposing)", screen.pane("o"))) == 30

        await screen.press("o")
        assert screen.app.focused is screen.app.dashboard.history
        screen.app.dashboard.set_focus(screen.app.dashboard.live)
        log.files.live.unlink()
        await screen.until(
            lambda: "Live" not in screen.text and screen.app.focused is screen.app.dashboard.history
        )


@pytest.mark.parametrize("count", [1, 2, 4, 9, 30])
@pytest.mark.parametrize(("width", "height"), [(76, 2), (110, 4), (156, 28)])
def test_every_lane_shows_and_fits(count, width, height):
    lines = worker_lines(workers(count), width, height)
    assert len(lines) <= height
    assert max(map(width_of, lines)) <= width
    text = "\n".join("".join(piece for piece, _ in line) for line in lines)
    grid = text.partition("\n")[2] if text.startswith("▶ 1 ") else text
    assert len(re.findall("[▶≡›]", grid)) == count


@pytest.mark.parametrize(
    ("phase", "left"), [("proposing", "1m 00s"), ("paused", "2m 00s"), ("asking", "2m 00s")]
)
def test_the_clock_stands_still_when_the_loops_does(phase, left):
    assert budget_left(LiveState(phase=phase, seconds_left=120, updated_at=1000), 1060) == f"{left} left"


async def test_output_is_followed_across_experiments_and_holds_still_when_scrolled_back(log):
    LiveState(phase="proposing", run=2).write(log.files.live)
    output = log.files.live_output
    output.write_text("".join(f"agent\tthought {n}.\n" for n in range(60)))
    async with dashboard(log.files.project, (80, 24)) as screen:
        assert screen.pane("o") == "agent  │ thought 58.\nagent  │ thought 59."
        await screen.press("o")
        await screen.shows("thought 59.")
        await screen.press("home")
        await screen.shows("thought 0.")
        output.unlink()
        output.write_text("benchmark-candidate\t" + "long " * 30 + "[/end]\n")
        await screen.until(lambda: len(screen.app.dashboard.view.output) == 61)
        await screen.pilot.pause(0.3)
        assert "thought 0." in screen.text
        await screen.click("end follow")
        await screen.shows("[/end]")
        assert "thought 59. │\n│ change │ long" in re.sub(" +[▁-█]? *", " ", screen.text)


async def test_search_and_filter_narrow_the_history_and_take_in_new_runs(log):
    log.add(100, "baseline")
    log.add(90, "keep", "Cache the parser")
    log.add(95, description="cache the lexer")
    log.add(None, description="inline it", error="KeyError: cache")
    log.add(99, description="unroll", commit="cafe1234")
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.press("/", *"CACHE")
        await screen.shows("“CACHE” · 3 of 5")
        assert runs_listed(screen) == ["4", "3", "2"]
        await screen.press("enter", "h")
        assert runs_listed(screen) == ["2"]
        log.add(80, "keep", "a larger cache")
        await screen.until(lambda: runs_listed(screen) == ["6", "2"])
        await screen.press("/", *"q[", "enter")
        assert "No run matches." in screen.text
        await screen.click("esc show all")
        await screen.until(lambda: runs_listed(screen)[:3] == ["6", "5", "4"])
        await screen.press("/", *"cafe1")
        await screen.until(lambda: runs_listed(screen) == ["5"])


async def test_the_chart_zooms_changes_its_subject_and_shares_the_selection(log):
    log.add_many(60)

    def numbers():
        return [int(word) for word in screen.pane("4").splitlines()[-1].split()]

    async with dashboard(log.files.project) as screen:
        await screen.press("+", "+", "+")
        assert numbers() == list(range(51, 61))
        await screen.press("end")
        await screen.shows("run 1: 1,000 ms")
        assert numbers() == list(range(1, 11))
        assert "┊" in screen.pane("4")

        chart = screen.app.dashboard.chart.content_region
        await screen.pilot.click(
            offset=(screen.lines[chart.bottom - 1].index(" 7 ", chart.x) + 1, chart.y + 2)
        )
        await screen.until(lambda: re.search("▌ *7 ", screen.pane("6")))
        await screen.press("right")
        await screen.shows("run 8: ")

        await screen.press("escape", "-", "-", "-")
        assert "◆" in screen.pane("4")
        assert numbers()[-1] == 60
        await screen.click("L log  m metric")
        await screen.press("m")
        await screen.shows("Chart · rss_mb · log scale")
        assert all(40 <= float(label) <= 50 for label in re.findall(r"(\S+) ┤", screen.pane("4")))


async def test_a_form_keeps_what_was_typed_until_it_is_right(log, taken):
    LiveState(phase="proposing", run=2, max_runs=5, max_minutes=30).write(log.files.live)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.click("b budget")
        await screen.shows("Change the budget")
        await screen.press(*"50", "tab", *"8h", "enter")
        await screen.shows("“8h” is no budget")
        assert taken == []
        await screen.press("backspace", "0")
        await screen.click("enter send")
        await screen.until(lambda: "The budget is now" in screen.text)
        assert (taken[0]["max_runs"], taken[0]["max_minutes"]) == (50, 80)

        await screen.press("t", "enter")
        await screen.shows("The note is empty")
        screen.app.post_message(Paste("first line\nsecond line"))
        await screen.shows("second line")
        await screen.press("enter")
        assert requests(log)[-1]["text"] == "first line second line"


@pytest.mark.parametrize(("typed", "value"), [(" ", None), ("1,000", 1000), ("$2.50", 2.5), ("2,5", 2.5)])
def test_a_budget_is_read_as_people_type_it(typed, value):
    assert amount(typed) == value


@pytest.mark.parametrize("typed", ["nan", "1e999", "ten", "8 hours", "1e300"])
def test_a_budget_that_is_no_plain_number_is_refused(typed):
    with pytest.raises(UserError, match="plain number"):
        amount(typed)


async def test_a_skip_hits_only_the_run_that_was_named(log, taken):
    LiveState(phase="proposing", run=2).write(log.files.live)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.press("x")
        await screen.shows("Skip run 2?")
        LiveState(phase="proposing", run=3).write(log.files.live)
        await screen.press("y")
        await screen.shows("Run 2 is not under way")
        assert taken == []

        LiveState(phase="measuring", run=10, workers=workers(4)).write(log.files.live)
        await screen.press("x", *"12", "enter")
        await screen.until(lambda: taken)
        assert [request["run"] for request in taken] == [12]


async def test_a_past_log_cannot_direct_the_present_session(log):
    past = Log(log.files.project / "experiments/archive/old")
    for each in (log, past):
        each.add(100, "baseline")
        each.add(90, "keep")
    path = past.files.log.rename(past.files.project / "autoresearch.jsonl")
    past.files.folder.rmdir()
    async with dashboard(path) as screen:
        for key in "utw":
            screen.app.notices.flash = []
            await screen.press(key)
            await screen.shows("it can only be watched")
            assert screen.app.screen is screen.app.dashboard


async def test_a_security_session_shows_its_findings_and_is_paused_in_its_own_folder(tmp_path):
    log = Log(tmp_path, metric="open_findings", unit="")
    log.add(3, "baseline", metrics={"high": 2, "low": 1})
    folder = log.files.security / "session"
    folder.mkdir(parents=True)
    async with dashboard(log.files.log.rename(folder / log.files.log.name), (80, 24)) as screen:
        await screen.shows("Open findings 2 high, 1 low")
        await screen.press("p")
        await screen.shows("‖ paused")
        assert (folder / log.files.pause_sentinel.name).exists()
        assert not log.files.pause_sentinel.exists()


@pytest.mark.slow
async def test_every_action_is_in_the_palette_and_answers_on_an_empty_project(tmp_path):
    async with dashboard(tmp_path, (80, 24)) as screen:
        app = screen.app
        commands = {command.title: command.callback for command in app.get_system_commands(app.dashboard)}
        for action in ACTIONS:
            if action.label not in ("palette", "quit", "pause"):
                owner, _, name = action.name.partition("(")[0].rpartition(".")
                assert hasattr(app if owner else app.dashboard, f"action_{name}")
                await commands[action.purpose]()
                await screen.pilot.pause()
                await screen.until(
                    lambda: (
                        all(w.group not in ("dialog", "loop") for w in app.workers) or app.screen_stack[1:]
                    )
                )
                while app.screen is not app.dashboard:
                    await app.screen.dismiss()  # Unlike a pop, it answers the worker that waits for it.
        assert app.theme == "autoresearch-light"
    assert list(tmp_path.iterdir()) == []
