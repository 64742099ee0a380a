"""Runs the real app without a terminal, and reads what it draws."""

import asyncio
import contextlib
import re
import time

from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.ui.app import DashboardApp

COMMANDS = [("status [PATH]", "Print the session's figures."), ("steer TEXT", "Leave a note for the agent.")]


class Screen:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    def pane(self, key):
        """The text inside a pane's border."""
        panes = (*self.app.dashboard.panes, self.app.dashboard.live)
        region = next(pane for pane in panes if key == pane.KEY).content_region
        strips = self.app.screen._compositor.render_strips()[region.y : region.bottom]
        return "\n".join(strip.crop(region.x, region.right).text.rstrip() for strip in strips)

    @property
    def prose(self):
        """The screen's words without borders or line breaks."""
        return " ".join(re.sub("[│▌▁-█]", " ", self.text).split())

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def click(self, text, times=1):
        """On the first place that shows the text."""
        await self.shows(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.text}"
            await asyncio.sleep(0.03)

    async def shows(self, text):
        await self.until(lambda: text in self.text)


@contextlib.asynccontextmanager
async def dashboard(path, size=(160, 48), **options):
    app = DashboardApp(locate(path), commands=COMMANDS, **options)
    async with app.run_test(size=size, notifications=True) as pilot:
        screen = Screen(app, pilot)
        await screen.until(lambda: app.dashboard.chart.ready)
        yield screen
