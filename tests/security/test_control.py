import pytest

from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop import control
from tests.project import PROGRAM, wait_until
from tests.security.agent import MODEL, OWNER_TEST, put, scripted
from tests.terminal import Terminal


@pytest.mark.slow
def test_discovery_in_the_dashboard_is_paused_steered_and_left_running(app, tmp_path):
    session, gate = app.security.session, tmp_path / "gate"
    waiting = f"touch {gate}.reached; until test -e {gate}; do sleep 0.05; done; {put(MODEL)}"
    agent = scripted(app, waiting, put(OWNER_TEST), "sleep 600", "sleep 600")

    def phase():
        return (live := read_live(session.live)) and live.phase

    try:
        with Terminal([*PROGRAM, "security", "3", *agent], cwd=app.folder) as terminal:
            terminal.wait_for("2 high, 1 medium")
            terminal.wait_until(gate.with_suffix(".reached").exists)
            terminal.press("p")
            terminal.wait_until(session.pause_sentinel.exists)
            gate.touch()
            terminal.wait_until(lambda: phase() == "paused")
            app.run("steer", "mind the owner")
            app.run("resume")
            terminal.wait_for("1 critical, 2 high, 1 medium")
            terminal.wait_for("STRIDE tested 1 of 6")
            assert "mind the owner" in (session.runs / "3/prompt.md").read_text()
            terminal.wait_until(lambda: phase() == "proposing")
            app.run("pause")
            app.run("skip")
            terminal.wait_until(lambda: phase() == "paused")
            terminal.hang_up()
            terminal.wait_for_exit()
        wait_until(lambda: phase() == "paused")
        assert read_live(session.live).max_runs == 1
    finally:
        app.run("quit")
    wait_until(lambda: "Stopped. Quit" in session.background_output.read_text())
    assert "Any user can read any note" in app.security.markdown.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("is_out_of_time", [False, True])
def test_a_hand_over_from_discovery_leaves_fixing_its_own_budget(app, tmp_path, is_out_of_time):
    session, gate, fixing = app.security.session, tmp_path / "gate", tmp_path / "fixing"
    turns = tmp_path / "turns"
    agent = app.script(
        f'if test -z "$AUTORESEARCH_DRAFT"; then touch {fixing}; sleep 600; fi\n'
        f"echo >> {turns}; until test -e {gate}; do sleep 0.05; done\n"
        f'case "$AUTORESEARCH_DRAFT" in *.md) {put(MODEL)};; *) {put(OWNER_TEST)};; esac'
    )
    command = [*PROGRAM, "security", "1", "--fix", "--check", "true", "--minutes", "9", "--agent-cmd", agent]
    try:
        with Terminal(command, cwd=app.folder) as terminal:
            terminal.wait_until(turns.exists)
            if is_out_of_time:
                control.set_budget(session, max_minutes=0.001)
            terminal.press("q")
            terminal.wait_for("background")
            terminal.press("b")
            terminal.wait_for("close the terminal")
            gate.touch()
            terminal.wait_for_exit()
        wait_until(fixing.exists)
        assert read_live(session.live).max_minutes == 9
        assert turns.read_text().count("\n") == (1 if is_out_of_time else 2)
    finally:
        app.run("quit")
    wait_until(lambda: "Stopped. Quit" in session.background_output.read_text())
