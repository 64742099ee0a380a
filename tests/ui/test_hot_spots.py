import json

import pytest

from autoresearch_tui.readings.hot_spots import HotSpot, Profile
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio


async def test_the_hot_spots_and_what_a_keep_did_to_them(log):
    log.add(100, "baseline")
    log.add(50, "keep", "Cache the dates")
    profiles = [
        Profile((HotSpot("dates", "a.py", 3, 0.6), HotSpot("[b]rows", "b.py", 9, 0.3)), run=1),
        Profile((HotSpot("[b]rows", "b.py", 9, 0.8, ("load",), "re.split"),), run=2),
    ]
    log.files.events.write_text(
        "".join(json.dumps({"type": "profile", **p.as_json()}) + "\n" for p in profiles)
    )
    async with dashboard(log.files.project, (80, 24)) as screen:
        await screen.shows("H hot spots · [b]rows 80%")
        await screen.press("H")
        await screen.shows("mostly in re.split; called by load")
        assert "Run 2 Cache the dates 60% → – dates 30% → 80% [b]rows" in screen.prose
        await screen.press("escape")
        await screen.shows("H hot spots")
