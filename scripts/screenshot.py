"""Runs the demo, then photographs the dashboard on the log that it wrote."""

import argparse
import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import resvg_py

from autoresearch_tui.cli.commands import COMMANDS
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.ui.app import DashboardApp

PROGRAM = Path(sys.executable).with_name("autoresearch-tui")
SHOTS = {
    "dashboard": ((160, 48), []),
    "standard-view": ((80, 24), []),
}


def to_png(svg):
    # With the fonts that the SVG names, resvg joins letters into ligatures and drops the title.
    svg = re.sub(r"@font-face\s*\{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", "DejaVu Sans Mono").replace("arial", "DejaVu Sans")
    # A slightly larger type closes the gaps between the pieces of vertical borders.
    svg = svg.replace("font-size: 20px", "font-size: 20.26px")
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=1.5))


async def photograph(project, size, keys, theme=None):
    app = DashboardApp(locate(project), commands=[(command.usage, command.summary) for command in COMMANDS])
    app.theme = theme or app.theme
    async with app.run_test(size=size, notifications=True) as pilot:
        while app.view.progress < 1 or not app.dashboard.chart.ready:
            await pilot.pause(0.05)
        await pilot.press(*keys)
        await pilot.pause(0.2)
        return to_png(app.export_screenshot(title="autoresearch-tui"))


def run_demo(project):
    # Its worktrees go into the scratch folder too, and so are removed with it.
    environment = {**os.environ, "XDG_CACHE_HOME": str(project.with_name("cache"))}
    subprocess.run([PROGRAM, "demo", "--headless", "--dir", project], check=True, env=environment)
    return project


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--project", type=Path, help="photograph this project instead of a fresh demo")
    parser.add_argument("--output", type=Path, default=Path(__file__).resolve().parents[1] / "screenshots")
    arguments = parser.parse_args()
    arguments.output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        project = arguments.project or run_demo(Path(scratch) / "demo")
        for name, shot in SHOTS.items():
            picture = arguments.output / f"{name}.png"
            picture.write_bytes(asyncio.run(photograph(project, *shot)))
            print(picture)


if __name__ == "__main__":
    main()
