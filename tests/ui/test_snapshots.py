"""The main screens, cell for cell, at three sizes. After a change that is meant, run `make snapshots`."""

import asyncio
import os
import time
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import time_machine

from tests.ui.logs import Log
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio
FOLDER = Path(__file__).with_name("snapshots")
START = datetime(2026, 3, 1, 12, tzinfo=ZoneInfo("UTC"))
RUNS = [
    (200, "baseline", "baseline", "The starting point.", None),
    (160, "keep", "Insert rows in batches", "20.0% better.", 20),
    (168, "discard", "Use a larger page", "5.0% worse.", -5),
    (None, "discard", "Parse in threads", "The benchmark failed.", None),
    (120, "keep", "Build the indexes last", "25.0% better.", 25),
    (119, "discard", "Cache the dates", "Too small a gain.", 0.8),
    (108, "keep", "Look products up in a set", "10.0% better.", 10),
]


def write_session(project):
    log = Log(project)
    for minute, (value, action, description, reason, gain) in enumerate(RUNS):
        stamp = START + timedelta(minutes=minute)
        log.add(value, action, description, reason, gain=gain, timestamp=stamp.isoformat())
    os.utime(log.files.log, (stamp.timestamp(),) * 2)
    return stamp


async def assert_shows(screen, name):
    """Screens fill in steps, so the right one may take a moment. A new one is taken once it stands still."""

    def shown():
        return "".join(f"{line.rstrip()}\n" for line in screen.lines)

    path = FOLDER / f"{name}-{screen.app.size.width}x{screen.app.size.height}.txt"
    if os.environ.get("RENEW_SNAPSHOTS"):
        before = None
        while before != (before := shown()):
            await screen.pilot.pause(1.5)
        path.write_text(before, encoding="utf-8")
    expected, deadline = path.read_text(encoding="utf-8"), time.monotonic() + 20
    while shown() != expected and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    assert shown() == expected


@pytest.mark.parametrize("size", [(80, 24), (120, 35), (160, 48)], ids=str)
async def test_the_main_screens(tmp_path, size):
    last_run = write_session(tmp_path / "shop")
    with time_machine.travel(last_run + timedelta(seconds=30), tick=False):
        async with dashboard(tmp_path / "shop", size) as screen:
            await assert_shows(screen, "dashboard")
            await screen.press("enter")
            await screen.shows("7 Log")
            await assert_shows(screen, "run")
            await screen.press("escape", "e")
            await screen.shows("1 session")
            await assert_shows(screen, "sessions")
