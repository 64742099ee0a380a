from contextlib import asynccontextmanager

import pytest

from autoresearch_tui.ui.tournament.screen import TournamentScreen
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio
MARKUP = "[/tmp/x] [@click=app.quit]arr[i]"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def opened(stage, folder, size):
    async with dashboard(stage.project.folder, size) as screen:
        await screen.app.push_screen(TournamentScreen(folder))
        yield screen


@pytest.mark.slow
async def test_a_past_tournament(stage):
    stage.cast(critic=rf"printf '{MARKUP} \007\n'").play("--final-judges", 3)
    async with opened(stage, stage.folder, (160, 48)) as screen:
        await screen.shows("preferred by 3 of 3 final judges")
        assert "1 6 9 3 B wins ○○" in screen.prose
        assert "●● 2 of 2 wins for A" in screen.prose
        assert "the result against the original" in screen.text
        await screen.press("left", "left", "left")
        await screen.shows("B (won) against A")
        for expected in (MARKUP, "Judge 3 B > A > AB", "+ Ship the importer in May. Ops owns it."):
            assert expected in screen.prose
        await screen.click("v other challenger")
        await screen.shows("+ Ship the importer soon.")
        await screen.press("q")
        await screen.until(lambda: not isinstance(screen.app.screen, TournamentScreen))


@pytest.mark.slow
async def test_a_halted_one_on_a_small_screen_and_a_damaged_one(stage):
    stage.cast(judge="echo All are fine.").play(code=1)
    async with opened(stage, stage.folder, (80, 24)) as screen:
        await screen.shows("No verdict: 0 of 3 ballots")
        await screen.press("5")
        await screen.shows("not counted")
        await screen.press("q")
        (stage.folder / "tournament.json").write_text("{")
        await screen.app.push_screen(TournamentScreen(stage.folder))
        await screen.until(lambda: "is damaged" in screen.prose)
