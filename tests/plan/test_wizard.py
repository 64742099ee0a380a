"""The wizard, by its keys."""

import contextlib

import pytest

from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.ui.wizard.screen import WizardApp
from autoresearch_tui.workflows.plan.planner import Planner, Preferences
from tests.project import PROGRAM
from tests.terminal import Terminal
from tests.ui.screen import Screen


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Wizard(Screen):
    async def says(self, text):
        await self.until(lambda: text in self.prose and not self.app.screen._turn.locked())

    async def enter(self, *answers):
        """Once for each text, which must then show."""
        for text in answers:
            await self.press("enter")
            await self.says(text)

    def fill(self, text):
        self.app.focused.value = text

    async def ends(self, key):
        await self.press(key)
        await self.until(lambda: self.app.return_code == 0)


@contextlib.asynccontextmanager
async def wizard(folder, goal="faster", **preferences):
    app = WizardApp(Planner(SessionFiles(folder), preferences=Preferences(**preferences)), goal)
    async with app.run_test(size=(80, 24)) as pilot:
        screen = Wizard(app, pilot)
        await screen.says("What do you want to improve?")
        yield screen


@pytest.mark.slow
@pytest.mark.anyio
async def test_each_gate_holds_and_a_failure_leads_back_until_the_session_is_saved(costly):
    async with wizard(costly.folder, "") as screen:
        await screen.enter("The goal is empty")
        screen.fill("faster")
        await screen.enter("bash bench.sh", "1 file in scope: cost.sh")
        await screen.press("space")
        await screen.enter("matches no committed file")
        await screen.press("space")
        await screen.enter("Which number", "No tests were found")
        screen.fill("git reset --hard")
        await screen.enter("The check is refused")
        screen.fill("printf %040d 0 | grep -o .; echo '[red]the roof[/] leaks'; false")
        await screen.enter("Which way is better for cost?", "The unchanged code fails the check")
        await screen.shows("[red]the roof[/] leaks")
        assert not costly.files.folder.exists()
        await screen.enter("Which command says that nothing broke?")
        screen.fill("sh -n cost.sh")
        await screen.enter("Which way")
        await screen.press("down")
        await screen.enter("cost = 100 (higher is better)")
        assert "The check passes now, and fails when they are broken" in screen.prose
        await screen.enter("Which agent")
        await screen.press("up")
        await screen.enter("The command is empty")
        screen.fill("true")
        await screen.enter("Save only")
        await screen.press("tab", "x")
        await screen.enter("whole numbers, from 1 up")
        await screen.press("up", "down", "tab", "x")
        await screen.enter("Hours are a number above 0")
        await screen.press("up", "end")
        await screen.ends("enter")
    assert screen.app.return_value.launch is None
    assert (read_contract(costly.files).direction, load_settings(costly.files).check) == (
        "higher",
        "sh -n cost.sh",
    )
    assert load_settings(costly.files).agent_cmd == "true"
    assert not costly.files.log.exists()


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_number_is_picked_from_a_command_and_leaving_leaves_nothing(costly):
    async with wizard(costly.folder) as screen:
        await screen.enter("Languages", "in scope", "Which number")
        await screen.press("down")
        await screen.enter("Which command does the work", "The command is empty")
        screen.fill("absent-program")
        await screen.enter("failed with exit code 127")
        screen.fill('. ./cost.sh; echo "score: $cost of 500"')
        await screen.enter(
            "score: 100 of 500", "nothing broke", "Which way", "score = 100 (higher is better)"
        )
        await screen.ends("ctrl+c")
    assert not costly.files.folder.exists()
    assert len(costly.git("worktree", "list").splitlines()) == 1


@pytest.mark.slow
@pytest.mark.anyio
async def test_escape_stops_a_dry_run_that_hangs(costly):
    async with wizard(costly.folder, check="echo begun; sleep 600") as screen:
        await screen.enter("Languages", "in scope", "Which number", "nothing broke", "Which way")
        await screen.press("enter")
        await screen.shows("begun")
        await screen.press("escape")
        await screen.says("The dry run was interrupted")


@pytest.mark.anyio
async def test_an_unpacked_release_is_committed_when_the_user_agrees_but_not_its_secrets(tmp_path):
    folder = tmp_path / "release"
    folder.mkdir()
    for name in ("tool.py", ".env"):
        (folder / name).write_text("KEY = 1\n")
    async with wizard(folder) as screen:
        await screen.enter("has no git history")
        assert not (folder / ".git").exists()
        await screen.enter("Python (1 source file)")
        assert "Not committed, so not measured: .env" in screen.prose


@pytest.mark.slow
def test_the_empty_dashboard_leads_through_the_wizard_to_a_kept_experiment(costly):
    steps = [
        ("to plan a session", "s"),
        ("What do you want to improve?", "faster\r"),
        ("Languages", "\r"),
        ("1 file in scope", "\r"),
        ("what your benchmark prints", "\r"),
        ("nothing broke", "\r"),
        ("Lower is better", "\r"),
        ("cost = 100", "\r"),
        ("Choose later", "up"),
        ("gets the prompt on stdin", "echo cost=90 > cost.sh\r"),
        ("Experiments", "\r"),
    ]
    with Terminal(PROGRAM, cwd=costly.folder, size=(80, 24)) as terminal:
        for text, keys in steps:
            terminal.wait_for(text)
            terminal.press(keys)
        terminal.wait_for("best 90")
    assert costly.git("show", "autoresearch/faster:cost.sh") == "cost=90"


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_direction_that_nothing_tells_must_be_chosen(costly):
    async with wizard(costly.folder) as screen:
        await screen.enter("Languages", "in scope", "Which number")
        await screen.press("down")
        await screen.enter("Which command does the work")
        screen.fill('. ./cost.sh; echo "drops: $cost"')
        await screen.enter("drops: 100", "nothing broke", "Which way", "does not tell")
        await screen.press("down", "down")
        await screen.enter("drops = 100 (higher is better)")
        await screen.ends("ctrl+c")
