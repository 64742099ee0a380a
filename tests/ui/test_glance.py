"""Is it alive, is it winning, does it need me?"""

import subprocess
import sys
from pathlib import Path

import pytest

from autoresearch_tui.journal.live import LiveState
from tests.terminal import Terminal
from tests.ui.screen import dashboard
from tests.ui.test_in_a_terminal import PROGRAM

pytestmark = pytest.mark.anyio
CORPUS = Path(__file__).parents[3] / "shared/corpus"


def crashing(log):
    log.add(100, "baseline")
    log.add(10, "keep", flag="Ten times faster.")
    log.add(11, description="a long story " * 9, reason="slower on big files")
    for _ in range(6):
        log.add(None, reason="Out of memory.")


async def test_what_needs_the_user_stays_in_the_header_at_every_size(log):
    crashing(log)
    LiveState(phase="asking", run=10, detail="[b]cache: 8.0% better").write(log.files.live)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.shows("7 runs since best")
        assert "Health 0%" in screen.text
        await screen.press("6")
        await screen.shows("… · slower on big files")
        for size in ((40, 15), (160, 48)):
            await screen.pilot.resize_terminal(*size)
            await screen.until(lambda size=size: len(screen.lines) == size[1] and "flagged" in screen.text)
            header = " ".join(" ".join(screen.lines[:6]).split())
            for need in ("waiting for you", "Run 10 waits", "6 crashes in a row", "Kept run 2 is flagged"):
                assert need in header
        log.files.live.unlink()
        log.add(9, "keep")
        await screen.until(lambda: "crashes in a row" not in screen.text and "waits" not in screen.text)
        assert "▶ active" in screen.lines[0]


async def test_the_history_says_where_an_audit_puts_the_best(log):
    log.add(100, "baseline")
    log.add(45, "keep", gain=10)
    async with dashboard(log.files.project, (80, 24)) as screen:
        assert "the audit" not in screen.text
        log.event("audit", improvement_pct=8, best_run=2, low_pct=6, high_pct=10, pairs=9)
        await screen.shows("the audit puts run 2 at ≈92 ms")


@pytest.mark.slow
def test_a_real_terminal_gets_the_title_and_a_quickly_mended_budget(log, taken):
    crashing(log)
    LiveState(phase="proposing", run=10, max_runs=20).write(log.files.live)
    with Terminal([PROGRAM], cwd=log.files.project, size=(80, 24)) as terminal:
        terminal.wait_until(
            lambda: terminal.screen.title.startswith("! 6 crashes in a row"), what="the title"
        )
        terminal.process.send("b")
        terminal.wait_for("Change the budget")
        terminal.process.send("\r")
        terminal.wait_for("The budget is unchanged")
        terminal.process.send("abc\r")
        terminal.wait_for("is no budget")
        terminal.process.send("\x7f\x7f\x7f60\r")
        terminal.wait_for("The budget is now 60 experiments")
        assert [request["max_runs"] for request in taken] == [60]
        log.files.live.unlink()
        terminal.wait_for("s start  e sessions")
        terminal.process.send("q")
        terminal.wait_for_exit()
        assert terminal.screen.title == ""


async def test_the_notify_setting_silences_the_bell_until_the_key_is_pressed(log, monkeypatch):
    monkeypatch.delenv("AUTORESEARCH_BELL", raising=False)
    log.add(100, "baseline")
    log.files.settings.write_text("notify = false\n")
    async with dashboard(log.files.project, (80, 24)) as screen:
        rings = []
        screen.app.bell = lambda: rings.append(True)
        log.add(90, "keep")
        await screen.shows("New best  run 2")
        assert not rings
        await screen.press("B")
        log.add(80, "keep")
        await screen.until(lambda: rings)


@pytest.mark.slow
async def test_a_scan_without_a_loop_shows_its_findings(tmp_path):
    (tmp_path / "tool.py").write_text("import os\nos.system(input())\n")
    subprocess.run([PROGRAM, "security", "0"], cwd=tmp_path, check=True, capture_output=True)
    async with dashboard(tmp_path, (80, 24)) as screen:
        assert "1 open finding" in screen.text
        assert "tool.py:2" in screen.text


@pytest.mark.slow
@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus of real logs")
@pytest.mark.parametrize("folder", sorted(CORPUS.glob("*/"))[::14], ids=lambda folder: folder.name)
@pytest.mark.parametrize("size", [(140, 45), (100, 50)], ids=str)
async def test_no_pane_scrolls_its_figures_where_all_ten_open(folder, size):
    async with dashboard(folder, size) as screen:
        await screen.pilot.pause()
        panes = [pane for pane in screen.app.dashboard.panes if pane.KEY not in ("6", "8")]
        assert [pane.KEY for pane in panes if len(pane.lines) > pane.size.height] == []


@pytest.mark.slow
def test_the_proof_keeps_its_deliberate_errors_out_of_the_live_output(tmp_path):
    (tmp_path / "steps.py").write_text("print('METRIC steps=5')\n")
    new = [PROGRAM, "new", "Fewer", "--bench", f"{sys.executable} steps.py", "--scope", "steps.py"]
    commit = ["git", "commit", "-qm", "start"]
    start = [PROGRAM, "start", "0", "--headless", "--agent-cmd", "true"]
    for command in (["git", "init", "-q"], ["git", "add", "."], commit, new, start):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    output = (tmp_path / ".autoresearch/live.log").read_text()
    assert "METRIC steps=5" in output
    assert "SyntaxError" not in output
