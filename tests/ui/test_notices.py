import os

import pytest

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.jobs.job import Advised, Progressed, Warned, notice_line
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.live import LiveState, start_time
from autoresearch_tui.reports.facts import latest_runs, result_facts
from autoresearch_tui.reports.gains import FOUND_METRIC
from autoresearch_tui.ui.milestones import NoticeKind, Standing, milestones
from autoresearch_tui.ui.notices import notification
from autoresearch_tui.ui.phrases import total_gain
from autoresearch_tui.workflows.sessions import list_sessions
from tests.ui.screen import dashboard


class Listener:
    def __init__(self, log):
        self.source = locate(log.files.project)
        self.standing = Standing.of(load_session(self.source))

    def hear(self):
        session = load_session(self.source)
        before, self.standing = self.standing, Standing.of(session)
        return [(notice.kind, notice.text) for notice in milestones(before, self.standing, session)]


def test_a_new_best_is_told_once_and_an_undo_is_none(log):
    log.add(100, "baseline")
    log.add(90, "keep", gain=10)
    listener = Listener(log)
    log.add(80, "keep", "cache it", gain=12)
    assert listener.hear() == [(NoticeKind.BEST, "run 3: ≈79.20 ms, 12.0% better · cache it")]
    assert listener.hear() == []
    log.write('{"type": "decision", "run": 3, "action": "discard", "outcome": "undone"}\n')
    assert listener.hear() == []


@pytest.mark.parametrize("baseline", [0, 5])
def test_a_keep_with_no_gain_to_state_is_told_without_one(log, baseline):
    log.add(baseline, "baseline")
    listener = Listener(log)
    log.add(baseline, "keep", "simpler")
    assert listener.hear() == [(NoticeKind.BEST, f"run 2: {baseline} ms · simpler")]


def test_a_slower_workers_keep_is_told_although_its_number_is_lower(log):
    log.add(100, "baseline")
    log.runs = 8
    log.add(90, "keep", gain=10)
    listener = Listener(log)
    log.runs = 1
    log.add(80, "keep", "late", gain=11)
    assert listener.hear() == [(NoticeKind.BEST, "run 2: ≈80.10 ms, 11.0% better · late")]
    log.runs = 9
    log.add(85)
    assert listener.hear() == []


def test_a_confirmed_flaw_is_no_gain(log):
    log.open_segment(metric=FOUND_METRIC, direction="higher", unit="")
    log.add(3, "baseline")
    listener = Listener(log)
    log.add(3, "keep", "draft the threat model")
    for _ in range(5):
        log.add(3)
        assert listener.hear() == []
    log.add(4, "keep", reason="Confirmed. High, at app.py:3")
    assert listener.hear() == [(NoticeKind.FLAW, "run 8: Confirmed. High, at app.py:3")]
    session = load_session(listener.source)
    assert total_gain(session.segment)[0][0] == "1 new flaw found"
    assert list_sessions(log.files.project)[0].gain_pct is None
    assert "33.3%" not in str(result_facts(session) + latest_runs(session.segment, 5))


def test_a_stall_is_told_ever_more_rarely(log):
    log.add(100, "baseline")
    listener, told = Listener(log), []
    for _ in range(21):
        log.add(110)
        told += listener.hear()
    assert told == [(NoticeKind.STALL, f"no gain in {runs} runs") for runs in (5, 10, 20)]


@pytest.mark.parametrize(
    ("halted", "kind"), [(True, NoticeKind.HALT), (False, NoticeKind.STOP), (None, NoticeKind.HALT)]
)
def test_a_stop_a_halt_and_a_killed_loop_are_told(log, halted, kind):
    log.event("start")
    LiveState().write(log.files.live)
    listener = Listener(log)
    if halted is not None:
        log.event("stop", reason="Enough.", halted=halted)
    log.files.live.unlink()
    assert [kind for kind, _ in listener.hear()] == [kind]
    assert listener.hear() == []


@pytest.mark.parametrize(
    ("environment", "sequence"),
    [
        ({}, "\x1b]9;autoresearch · a,b\ufffdc\x07"),
        ({"TERM": "foot"}, "\x1b]777;notify;autoresearch;a,b\ufffdc\x07"),
        ({"TMUX": "on"}, "\x1bPtmux;\x1b\x1b]9;autoresearch · a,b\ufffdc\x07\x1b\\"),
    ],
)
def test_text_cannot_break_out_of_a_notification(environment, sequence):
    assert notification("a;b\x07\x1b[2Jc", environment) == sequence


@pytest.mark.anyio
async def test_a_background_loops_warnings_wait_in_the_list_and_its_halt_is_shown(log):
    log.add(100, "baseline")
    events = (Progressed("[█░░] 1/5 run 2 keep: x\n    because"), Warned("The hook `[/x]` failed."))
    log.files.notices.write_text("".join(map(notice_line, (*events, Advised("Try it side by side.")))))
    LiveState(pid=os.getppid(), pid_started=start_time(os.getppid())).write(log.files.live)
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.click("! 1 warning")
        await screen.shows("The hook `[/x]` failed.")
        assert "Tip Try it side by side." in screen.prose
        assert "because" not in screen.text
        await screen.press("escape")
        assert "warning" not in screen.text
        log.event("stop", reason="Three crashes.", cure="Mend the benchmark.", halted=True)
        log.files.live.unlink()
        await screen.shows("The loop halted")
        assert "Three crashes. Mend the benchmark." in screen.prose
