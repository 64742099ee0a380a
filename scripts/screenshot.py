"""Runs the demo, films the dashboard during it, and photographs it then and afterwards."""

import argparse
import asyncio
import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import resvg_py
from PIL import Image

from autoresearch_tui.cli.commands import COMMANDS
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.ui.app import DashboardApp
from autoresearch_tui.ui.history_rows import HistoryRow
from autoresearch_tui.ui.wizard.screen import WizardApp
from autoresearch_tui.workflows.plan.planner import Planner

PROGRAM = Path(sys.executable).with_name("autoresearch-tui")
LARGE, SMALL = (160, 48), (80, 24)
FILM_SIZE, FILM_FRAMES, FILM_RUNS, FILM_BYTES = (96, 28), 48, 9, 1_000_000


def to_png(svg, zoom=1.5):
    # With the fonts that the SVG names, resvg joins letters into ligatures and drops the title.
    svg = re.sub(r"@font-face\s*\{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", "DejaVu Sans Mono").replace("arial", "DejaVu Sans")
    # A slightly larger type closes the gaps between the pieces of vertical borders.
    svg = svg.replace("font-size: 20px", "font-size: 20.26px")
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom))


def save_film(svgs, path):
    """Evenly spaced frames on one palette, so that the file holds only what changes."""
    places = sorted({round(n * (len(svgs) - 1) / (FILM_FRAMES - 1)) for n in range(FILM_FRAMES)})
    frames = [Image.open(io.BytesIO(to_png(svgs[place], 0.75))).convert("RGB") for place in places]
    samples, (width, height) = frames[::-6], frames[0].size
    sheet = Image.new("RGB", (width, height * len(samples)))
    for row, frame in enumerate(samples):
        sheet.paste(frame, (0, row * height))
    palette = sheet.quantize(96, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=[350] * len(rest) + [2500], loop=0)
    if path.stat().st_size > FILM_BYTES:
        raise SystemExit(f"{path} is larger than {FILM_BYTES:,} bytes. Lower FILM_FRAMES.")
    print(path)


class Camera:
    def __init__(self, project, output):
        self.project, self.output = project, output

    @contextlib.asynccontextmanager
    async def dashboard(self, size):
        commands = [(command.usage, command.summary) for command in COMMANDS]
        app = DashboardApp(locate(self.project), commands=commands)
        async with app.run_test(size=size, notifications=True) as pilot:
            while app.view.progress < 1 or not app.dashboard.chart.ready:
                await pilot.pause(0.05)
            yield pilot

    def snap(self, pilot, name):
        picture = self.output / f"{name}.png"
        picture.write_bytes(to_png(pilot.app.export_screenshot(title="autoresearch-tui")))
        print(picture)

    async def while_running(self, name, size, loop, runs):
        """Once the loop has made that many runs, and a promising change is being measured."""
        async with self.dashboard(size) as pilot:
            while loop.poll() is None:
                session = pilot.app.dashboard.view.session
                live = session.live
                promising = live and live.phase == "measuring" and live.pairs >= 3 and live.evidence > 0.2
                if promising and session.total_runs >= runs and not pilot.app.notices.flash:
                    await pilot.pause(0.3)
                    return self.snap(pilot, name)
                await asyncio.sleep(0.1)
        raise SystemExit(f"The demo ended before there was a moment for {name}.png. Run this again.")

    async def film(self, loop):
        """A frame for each step of the first runs, however long it takes."""
        frames, filmed = [], None
        async with self.dashboard(FILM_SIZE) as pilot:
            while loop.poll() is None and (not filmed or filmed[0] < FILM_RUNS):
                session = pilot.app.dashboard.view.session
                step = session.live and (session.total_runs, session.live.phase, session.live.pairs)
                if step and session.total_runs and step != filmed:
                    await pilot.pause()
                    frames.append(pilot.app.export_screenshot(title="autoresearch-tui demo, sped up"))
                    filmed = step
                await asyncio.sleep(0.1)
        return frames

    async def afterwards(self):
        async with self.dashboard(LARGE) as pilot:
            self.snap(pilot, "dashboard")
            segment = pilot.app.view.session.segment
            keeps = [index for index, run in enumerate(segment.runs) if run.outcome == "gain"]
            pilot.app.dashboard.history.select(
                HistoryRow(segment, max(keeps[1:] or keeps, key=segment.delta_pct))
            )
            await self.after_keys(pilot, "run", "enter")
        async with self.dashboard(LARGE) as pilot:
            await self.after_keys(pilot, "review", "v")

    async def browser(self):
        """After a second, shorter session on the same project, with the two on one chart."""
        async with self.dashboard(LARGE) as pilot:
            await self.after_keys(pilot, "sessions", "e", "c", "down")

    async def wizard(self):
        """At its choice of metric."""
        app = WizardApp(Planner(SessionFiles(self.project)), "make the import faster")
        async with app.run_test(size=(100, 32)) as pilot:
            await self.after_keys(pilot, "wizard", "enter", "enter", "enter")

    async def after_keys(self, pilot, name, *keys):
        for key in keys:
            await pilot.press(key)
            await pilot.pause(2)
        self.snap(pilot, name)


async def photograph_demo(camera):
    with subprocess.Popen([PROGRAM, "demo", "--headless", "--dir", camera.project]) as loop:
        while loop.poll() is None and not SessionFiles(camera.project).log.exists():
            await asyncio.sleep(0.5)
        filming = asyncio.create_task(camera.film(loop))
        await camera.while_running("standard-view", SMALL, loop, runs=5)
        await camera.while_running("live", LARGE, loop, runs=9)
        frames = await filming
    save_film(frames, camera.output / "live.gif")
    await camera.afterwards()
    run_second_session(camera.project)
    await camera.browser()


def run_second_session(project):
    python = f"{sys.executable} -B -E -S -m"
    measuring = "--bench", f"{python} shop.bench", "--check", f"{python} shop.check", "--unit", "ms"
    for arguments in (
        ("finalize", "--archive", "--no-measure", "--yes"),
        ("new", "A shorter second try", "--scope", "shop/importer.py", *measuring),
        ("start", "8", "--headless"),
    ):
        subprocess.run([PROGRAM, "-C", project, *arguments], check=True)


def unplanned_copy(project):
    copy = project.parent / "copy" / project.name
    subprocess.run(["git", "clone", "-q", project, copy], check=True)
    return copy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).resolve().parents[1] / "screenshots")
    output = parser.parse_args().output
    output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        # The worktrees go into the scratch folder too, and so are removed with it.
        os.environ["XDG_CACHE_HOME"] = str(Path(scratch) / "cache")
        os.environ["XDG_STATE_HOME"] = str(Path(scratch) / "state")
        asyncio.run(photograph_demo(Camera(Path(scratch) / "shop", output)))
        asyncio.run(Camera(unplanned_copy(Path(scratch) / "shop"), output).wizard())


if __name__ == "__main__":
    main()
