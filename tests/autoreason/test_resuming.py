"""Real processes: killed, paused, told to quit, and watched in a terminal."""

import psutil
import pytest

from autoresearch_tui.workflows.autoreason.records import list_tournaments
from tests.autoreason.stage import ROLES
from tests.project import PATIENCE, PROGRAM, wait_until
from tests.terminal import Terminal

HELD = 'until [ -e "$FLAG" ]; do sleep 0.02; done; '


@pytest.fixture
def spawn(stage):
    started = []
    yield lambda *options: started.append(stage.project.spawn(*stage.command(*options))) or started[-1]
    stage.flag.touch()
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.slow
def test_after_kill_9_no_finished_call_is_paid_for_twice(stage, spawn):
    hang = 'grep -q "Ship the importer in May.$" "$P" || ! mkdir "$FLAG" || { echo $$ > "$FLAG/pid"; sleep 600; }'
    stage.cast(judge=f"{hang}; prefer Ops May")
    process = spawn()
    pid = stage.flag / "pid"
    wait_until(lambda: pid.exists() and pid.read_text() and stage.record.calls == 11, "all but one judge")
    hanging = psutil.Process(int(pid.read_text()))
    assert "running already" in stage.play(code=1)["said"]
    process.kill()
    process.wait()
    assert [found.stop_reason for found in list_tournaments(stage.project.files)] == ["interrupted"]

    result = stage.play()
    assert (result["winners"], result["calls"]) == (["B", "A", "A"], 18)
    assert len(stage.prompts()) == 18 + 1, "only the call that never returned is made again"
    assert not hanging.is_running() or hanging.status() == psutil.STATUS_ZOMBIE
    assert len(list_tournaments(stage.project.files)) == 1


@pytest.mark.slow
def test_pause_resume_and_quit_from_another_terminal(stage, spawn):
    stage.cast(critic=HELD + ROLES["critic"], synthesizer="sleep 600")
    process = spawn()
    wait_until(stage.prompts, "the critic")
    assert "tournament on plan.md" in stage.project.run("pause").stderr
    stage.flag.touch()
    wait_until(lambda: stage.record.live.phase == "paused")
    assert (stage.record.calls, len(stage.prompts())) == (1, 1)

    assert "Resumed" in stage.project.run("resume").stderr
    wait_until(lambda: stage.prompts("synthesizer"))
    assert "to stop" in stage.project.run("quit").stderr
    assert process.wait(PATIENCE) == 0
    assert (stage.record.stop_reason, stage.record.calls) == ("interrupted", 2)
    assert stage.cast().play("--max-passes", 1)["calls"] == 6
    assert len(stage.prompts("critic")) == 1


def test_a_changed_document_or_fresh_starts_anew(stage):
    stage.cast(reviser="false")
    folders = [stage.play(code=1)["folder"], stage.play("--fresh", code=1)["folder"]]
    stage.document.write_text("Another plan.\n")
    assert len({*folders, stage.play(code=1)["folder"]}) == 3


def test_repeating_a_finished_tournament_points_to_its_result(stage):
    first, second = (stage.play("--max-passes", 1, "--judges", 1) for _ in range(2))
    assert first["final_path"] in second["said"]
    assert second["folder"] != first["folder"]


@pytest.mark.slow
def test_in_a_terminal_it_asks_first_and_then_shows_the_screen(stage):
    stage.cast(reviser=HELD + ROLES["reviser"])
    with Terminal([*PROGRAM, *stage.command()], cwd=stage.project.folder, size=(80, 24)) as terminal:
        for question, answer in (("draw on", ""), ("length or shape", "under 50 words"), ("Go ahead?", "y")):
            terminal.wait_for(question)
            assert not stage.prompts()
            terminal.press(answer, "enter")
        terminal.wait_for("● reviser")
        terminal.press("p")
        terminal.wait_for("pausing")
        stage.flag.touch()
        terminal.wait_for("‖ paused")
        assert not stage.project.files.pause_sentinel.exists(), "an optimisation loop goes on"
        terminal.press("p")
        terminal.wait_for("✓ converged")
        terminal.wait_for("+ Ship the importer in May. Ops owns it.")
        terminal.press("q")
        assert terminal.wait_for_exit() == 0
        assert b"Pass 1: the revision won" in terminal.output
    assert stage.record.terms.max_words == 50


@pytest.mark.slow
def test_without_consent_nothing_is_paid_or_written(stage):
    command = stage.command("--boundaries", "None", "--max-words", 50)
    with Terminal([*PROGRAM, *command], cwd=stage.project.folder) as terminal:
        terminal.wait_for("Go ahead?")
        assert "12 to 30" in terminal.text
        terminal.press("enter")
        assert terminal.wait_for_exit() == 1
    assert not stage.prompts()
    assert not stage.project.files.folder.exists()
