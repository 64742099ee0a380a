"""An evening at the dashboard: the installed program, a real loop and a real terminal."""

import re

import pytest

from tests.terminal import Terminal
from tests.ui.test_in_a_terminal import PROGRAM, project

__all__ = ["project"]

COLOUR = re.compile(rb"\x1b\[(?:\d+;)*(?:[34][0-8]|9[0-7]|10[0-7])(?:;\d+)*m")


def click(terminal, text):
    terminal.wait_for(text)
    y, line = next((y, line) for y, line in enumerate(terminal.text.splitlines(), 1) if text in line)
    x = line.index(text) + 1
    terminal.press(f"\x1b[<0;{x};{y}M\x1b[<0;{x};{y}m")


def answer(terminal, key, question, *keys):
    terminal.press(key)
    terminal.wait_for(question)
    terminal.press(*keys)
    terminal.wait_until_gone(question)


def steer_the_first_runs(terminal, project):
    project.await_agent(terminal, 2)
    terminal.wait_for("agent  │ thinking about 2")
    # Typed in one burst, in which every letter is some key of the dashboard.
    terminal.press("tsqueeze it\r")
    terminal.wait_for("Noted for the next experiment")
    answer(terminal, "i", "Add an idea", "halve it", "enter")
    answer(terminal, "b", "Change the budget", "9", "enter")
    terminal.wait_for("9 experiments,")
    project.release(2)
    terminal.wait_until(lambda: b"\x07\x1b]9;autoresearch \xc2\xb7 New best: run 2: 98" in terminal.output)

    project.await_agent(terminal, 3)
    terminal.wait_for("run 3 · ▶ proposing")
    click(terminal, "x skip")
    click(terminal, "y skip")
    project.await_agent(terminal, 4)
    prompt = (project.root / ".autoresearch/runs/3/prompt.md").read_text()
    assert "squeeze it" in prompt
    assert "halve it" in prompt


def judge_keeps_by_hand(terminal, project):
    answer(terminal, "ctrl+p", "Search for commands", "ask before")
    terminal.wait_until(lambda: "Key: w" in terminal.text and "Key: i" not in terminal.text)
    terminal.press("enter")
    terminal.wait_for("w asks first")
    for run, key in ((4, "n"), (5, "y")):
        project.release(run)
        terminal.wait_for(f"Keep run {run}?")
        answer(terminal, "v", f"+ {100 - run}", key)
        project.await_agent(terminal, run + 1)
    terminal.press("w")
    terminal.wait_until_gone("w asks first")


def look_back(terminal):
    terminal.press("/declined")
    terminal.wait_for("“declined” · 1 of 5")
    terminal.press("enter")
    terminal.wait_until_gone("enter done")
    terminal.press("down", "L")
    terminal.wait_for("log scale · run 4: 96")
    answer(terminal, "enter", "Declined by the user", "escape")
    terminal.wait_for("esc show all")
    terminal.press("escape")
    terminal.wait_until_gone("esc show all")


def replay_the_night(terminal):
    terminal.press("e")
    terminal.wait_for("current")
    terminal.press("enter")
    terminal.wait_for("Results History")
    terminal.press("<")
    terminal.wait_until_gone("idea 2")
    terminal.press("escape")
    terminal.wait_for("c compare")
    terminal.press("escape")
    terminal.wait_for("e sessions")


@pytest.mark.slow
def test_an_evening(project):
    plain = {"TMUX": "", "VTE_VERSION": "", "AUTORESEARCH_BELL": ""}
    with Terminal([PROGRAM, "start"], cwd=project.root, size=(80, 24), env=plain) as terminal:
        steer_the_first_runs(terminal, project)
        judge_keeps_by_hand(terminal, project)
        look_back(terminal)
        answer(terminal, "q", "go on in the background", "b")
        terminal.wait_for("going to the background")
        project.release(6)
        assert terminal.wait_for_exit() == 0, terminal.text
        assert "The loop goes on in the background." in terminal.output.decode()
        assert COLOUR.search(terminal.output)

    with Terminal([PROGRAM], cwd=project.root, env={"NO_COLOR": "1", "AUTORESEARCH_BELL": "off"}) as terminal:
        terminal.wait_for("agent  │ thinking about 7")
        terminal.wait_for("4 experiments,")
        answer(terminal, "x", "Skip run 7?", "y")
        terminal.wait_for("thinking about 8")
        answer(terminal, "q", "stop it too", "escape")
        answer(terminal, "b", "Change the budget", "1", "enter")
        answer(terminal, "x", "Skip run 8?", "y")
        terminal.wait_for("■ Stopped")
        answer(terminal, "u", "Undo run 6?", "y")
        terminal.wait_for("run 5 is the best again")
        replay_the_night(terminal)
        terminal.press("q")
        assert terminal.wait_for_exit() == 0, terminal.text
        assert not COLOUR.search(terminal.output)
        assert b"]9;" not in terminal.output

    outcomes = [run.outcome for run in project.session.segment.runs]
    assert outcomes == ["baseline", "gain", "skipped", "declined", "gain", "undone", "skipped", "skipped"]
    assert project.git("show", "autoresearch/smaller:number") == "95\n"
    finalize = [PROGRAM, "finalize", "--archive"]
    with Terminal(finalize, cwd=project.root) as terminal:
        terminal.wait_for("[y/N]")
        terminal.press("y", "enter")
        assert terminal.wait_for_exit() == 0, terminal.text
        assert "git merge autoresearch-review/" in terminal.text
