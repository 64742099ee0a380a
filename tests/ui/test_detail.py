import json

import pytest

from autoresearch_tui.ui.detail.screen import RunScreen
from tests.project import by_run
from tests.ui.logs import Log
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio

HOSTILE = "[/tmp/x] [@click=app.quit]arr[i] \x1b]0;title\x07\x1b[2J\u202e日本語"


async def open_run(screen, index):
    closed = []
    await screen.app.push_screen(RunScreen(screen.app.view.session, index), closed.append)
    await screen.shows("Verdict")
    return closed


async def click_on(screen, text):
    await screen.shows(text)
    y, line = next((y, line) for y, line in enumerate(screen.lines) if text in line)
    await screen.pilot.click(offset=(line.index(text), y))


def judged(log, samples, best_samples, **more):
    """A keep with the referee's evidence."""
    result, decision = log.lines(samples[0], "keep", samples=samples, **more).splitlines()
    evidence = {"strength": "strong", "pairs": len(samples), "best_samples": best_samples}
    evidence |= {"low_pct": 4, "high_pct": 16, "wealth": 10}
    decision = json.loads(decision) | {"evidence": evidence, "improvement_pct": 10}
    log.write(f"{result}\n{json.dumps(decision)}\n")


@pytest.mark.slow
async def test_every_tab_of_a_real_run_and_nothing_is_written(project):
    agent = by_run("echo 90 > value.txt; echo thinking aloud; echo set ninety", "echo oops > value.txt")
    project.new("--check", "echo all is well").start(agent, 2)
    files = {path: path.stat().st_mtime_ns for path in project.root.rglob("*")}
    async with dashboard(project.root, (80, 24)) as screen:
        closed = await open_run(screen, 1)
        await screen.shows("10.0% better than run 1")
        for text in ("1 - 100", "Your task", "thinking aloud", "all is well", "METRIC cost=90", '"run": 2'):
            await screen.press("tab")
            await screen.shows(text)
        await screen.press("1", "right")
        await screen.shows("✕ crash")
        await screen.press("2")
        await screen.shows("1 + oops")
        await screen.press("[", "[")
        await screen.shows("The baseline measures the code as it was")
        await screen.press("]", "escape")
        await screen.until(lambda: closed == [1])
    assert {path: path.stat().st_mtime_ns for path in project.root.rglob("*")} == files


async def test_the_evidence_the_samples_and_the_cost_fit_a_small_terminal(log):
    log.add(100, "baseline", metrics={"rss": 40})
    judged(log, [90, 90, 104], [100, 101, 102], metrics={"rss": 50}, cost_usd=0.0123)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await open_run(screen, -1)
        await screen.shows("median")
        for text in (
            "the best run · cost $0.0123",
            "10.0% better than run 1 · likely +4.0% to +16.0%",
            "won 2 of 3 ▲▲▽",
            "50% of what a keep needs",
        ):
            assert text in screen.prose
        best, ours = (
            next(line for line in screen.lines if f"│ {side} " in line) for side in ("best", "this run")
        )
        assert (best.count("○"), ours.count("2"), ours.count("●")) == (3, 1, 1)
        assert ours.index("2") < best.index("○") < best.rindex("○") < ours.index("●")
        await screen.press("end")
        await screen.until(lambda: "rss 50 40 ↑ 25.0%" in screen.prose)


async def test_the_mouse_and_the_palette_do_what_the_keys_do(log):
    log.add_many(12)
    async with dashboard(log.files.project) as screen:
        closed = await open_run(screen, 5)
        await click_on(screen, "→ next")
        await screen.shows("Run 7 ")
        await click_on(screen, "7 Log")
        await screen.shows("The run as it was logged")
        await click_on(screen, "Change  ")
        await screen.until(lambda: screen.app.screen.query_one("Tabs").active == "Summary")
        assert '"run": 7' in screen.text
        await click_on(screen, "◆─")
        await screen.shows(" 1 of 12")
        await screen.press("ctrl+p", *"next run")
        await screen.until(
            lambda: "Show the next run" in screen.text and "Show the next tab" not in screen.text
        )
        await screen.press("enter")
        await screen.shows(" 2 of 12")
        await screen.press("y")
        assert screen.app.clipboard == f"{2:040x}"
        await click_on(screen, "esc back")
        await screen.until(lambda: closed == [1])


async def test_runs_that_arrive_meanwhile_can_be_reached(log):
    log.add(100, "baseline")
    result, decision = log.lines(90, "keep").splitlines(keepends=True)
    log.write(result)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await open_run(screen, 1)
        await screen.shows("pending")
        log.write(decision)
        log.add(95, description="the newest idea")
        await screen.until(lambda: "● keep" in screen.text and "2 of 3" in screen.text)
        await screen.press("right")
        await screen.shows("the newest idea")


async def test_another_tools_runs_show_their_commit_or_why_not(project):
    project.commit({"a.py": "x = 1\n" * 100, "b.bin": "\0", "c.py": "the_last = 3\n"})
    commit = project.git("rev-parse", "--short", "HEAD")
    rows = [("0000000", 9, "keep"), (commit, 8, "keep"), (commit, 9, "discard"), ("abcdef1", 9, "discard")]
    table = "".join(f"{hash}\t{value}\t{status}\tidea\n" for hash, value, status in rows)
    project.write({"results.tsv": "commit\tval_bpb\tstatus\tdescription\n" + table})
    async with dashboard(project.root, (80, 24)) as screen:
        await open_run(screen, 1)
        await screen.shows("not logged")
        await screen.press("2")
        await screen.shows("a.py  +100  new")
        await screen.press("n", "n")
        await screen.until(lambda: "b.bin  binary" in screen.text and "the_last = 3" in screen.text)
        await screen.press("right")
        await screen.shows("the commit of run 2")
        await screen.press("right")
        await screen.shows("Commit abcdef1 is not in this repository")
        await screen.press("3")
        await screen.shows("Only autoresearch-tui's own loop saves this")


@pytest.mark.slow
async def test_hostile_text_stays_text_at_any_size(project, tmp_path):
    project.commit({HOSTILE[9:]: f"{HOSTILE}\r{'日' * 9000}\n"})
    log = Log(project.root, name=HOSTILE, metric=HOSTILE, unit=HOSTILE)
    log.add(0, "baseline", metrics={HOSTILE: 0})
    texts = {"description": HOSTILE * 500, "reason": HOSTILE, "flag": HOSTILE, "error": HOSTILE}
    commit = project.git("rev-parse", "HEAD")
    judged(log, [1e-9, 1e90, -1e90], [0, 0, 0], commit=commit, metrics={HOSTILE: 1e90}, **texts)
    (folder := log.files.runs / "2").mkdir(parents=True)
    (folder / "agent.log").write_bytes(b"\xff" * 300_000 + HOSTILE.encode())
    (secret := tmp_path / "secret").write_text("private")
    (folder / "prompt.md").symlink_to(secret)
    async with dashboard(project.root) as screen:
        await open_run(screen, 1)
        await screen.shows("1 + [/tmp/x] [@click=app.quit]arr[i] �]0;title")
        await screen.press("3")
        await screen.shows("Nothing was saved")
        for size in ((80, 24), (12, 6)):
            await screen.pilot.resize_terminal(*size)
            for tab in "1247":
                await screen.press(tab)
                assert not {"\x1b", "\x07", "\r", "\u202e"} & set(screen.text)
        await screen.pilot.resize_terminal(80, 24)
        await screen.press("4", "G")
        await screen.until(lambda: "arr[i]" in screen.lines[-3] + screen.lines[-4])
