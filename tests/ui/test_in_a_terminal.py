"""The installed program, a real loop and a real terminal."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from tests.terminal import Terminal

PROGRAM = Path(sys.executable).with_name("autoresearch-tui")


class Project:
    """Its agent makes the number smaller, and then waits for the test to let that run go on."""

    def __init__(self, folder):
        self.root, self.preflight = folder / "project", folder / "gates"
        self.root.mkdir()
        self.preflight.mkdir()
        (self.root / "number").write_text("100\n")
        for command in ("init -q", "add number", "commit -qm start"):
            self.git(*command.split())
        gate = f"{self.preflight}/$AUTORESEARCH_RUN"
        agent = (
            "echo thinking about $AUTORESEARCH_RUN; "
            f"echo $((100 - AUTORESEARCH_RUN)) > number; touch {gate}.waiting; "
            f"until [ -e {gate} ]; do sleep 0.05; done; echo idea $AUTORESEARCH_RUN"
        )
        options = ["--bench", "echo METRIC size=$(cat number)", "--metric", "size", "--direction", "lower"]
        self.run(PROGRAM, "new", "Smaller", *options, "--scope", "number", "--agent-cmd", agent)

    def run(self, *command):
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def git(self, *arguments):
        return self.run("git", *arguments)

    def await_agent(self, terminal, run):
        terminal.wait_until((self.preflight / f"{run}.waiting").exists, what=f"the agent of run {run}")

    def release(self, run):
        (self.preflight / str(run)).touch()

    @property
    def session(self):
        return load_session(locate(self.root))

    def end_loop(self):
        """A test that fails must not leave one in the background."""
        if live := self.session.live:
            os.kill(live.pid, signal.SIGTERM)

    def assert_stopped_with_work_saved(self, number):
        session = self.session
        assert session.state == "stopped"
        assert "killed" not in session.stop_reason
        assert f"+{number}\n" in self.git("log", "-p", "--glob=refs/autoresearch")


@pytest.fixture
def project(tmp_path):
    yield (project := Project(tmp_path))
    project.end_loop()


@pytest.mark.slow
def test_start_pause_resume_and_quit(project):
    # A command that the user has not typed must be shown before it runs.
    with (project.root / ".autoresearch/autoresearch.sh").open("a") as script:
        script.write(f"touch {project.preflight}/measured\n")
    with Terminal([PROGRAM], cwd=project.root) as terminal:
        terminal.wait_for("to measure the baseline")
        terminal.press("s")
        for text in (
            "Run these commands?",
            "METRIC size=$(cat number)",
            "5 experiments",
            "What the agent is told",
        ):
            terminal.wait_for(text)
        terminal.press("n")
        terminal.wait_until_gone("Run these commands?")
        assert list(project.preflight.iterdir()) == []
        terminal.press("s")
        terminal.wait_for("Run these commands?")
        terminal.press("y")

        project.await_agent(terminal, 2)
        terminal.wait_for("proposing run 2")
        terminal.press("p")
        terminal.wait_for("pausing")
        project.release(2)
        terminal.wait_for("idea 2")
        terminal.wait_for("‖ paused")
        assert not (project.preflight / "3.waiting").exists()
        terminal.press("p")
        project.await_agent(terminal, 3)
        terminal.wait_for("▶ running")

        terminal.press("q")
        terminal.wait_for("Stop the loop and quit?")
        terminal.press("y")
        assert terminal.wait_for_exit() == 0
    project.assert_stopped_with_work_saved(97)


@pytest.mark.slow
def test_sigterm_saves_the_work_without_asking(project):
    with Terminal([PROGRAM, "start"], cwd=project.root, size=(80, 24)) as terminal:
        project.await_agent(terminal, 2)
        terminal.process.kill(signal.SIGTERM)
        assert terminal.wait_for_exit() == 0
    project.assert_stopped_with_work_saved(98)


@pytest.mark.slow
def test_a_dropped_connection_leaves_the_loop_running_and_loses_no_experiment(project):
    with Terminal([PROGRAM, "start", "2"], cwd=project.root, size=(80, 24)) as terminal:
        project.await_agent(terminal, 2)
        terminal.hang_up()
        project.release(2)
        assert terminal.wait_for_exit() == 0
    with Terminal([PROGRAM], cwd=project.root, size=(80, 24)) as terminal:
        terminal.wait_for("run 3 · ▶ proposing")
        terminal.wait_for("1 experiment,")
        project.release(3)
        terminal.wait_for("■ stopped")
    assert [run.value for run in project.session.segment.runs] == [100, 98, 97]
