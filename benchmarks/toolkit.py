"""What Textual's and Rich's own pieces cost in CPU, beside ours, for the jobs that we do ourselves.

python -m benchmarks.toolkit [--rows 100000]
"""

import argparse
import asyncio
import tempfile
import time
import timeit
from pathlib import Path

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.app import App
from textual.content import Content
from textual.style import Style as TextualStyle
from textual.widgets import DataTable, OptionList

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.ui.lines import fit
from autoresearch_tui.ui.panes.history import History
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View
from tests.ui.logs import Log

SIZE = (160, 48)


def cells(session):
    return [(str(run.number), run.status, str(run.value), run.description) for run in session.segment.runs]


def history(session):
    return History(View(session, 1, None, 1, ()))


def data_table(session):
    table = DataTable()
    for width in (7, 9, 20, 60):  # Fixed, which is its quickest way.
        table.add_column("", width=width)
    table.add_rows(cells(session))
    return table


def option_list(session):
    return OptionList(*map("  ".join, cells(session)), markup=False)


async def seconds_to_show(make, session):
    """From a session in memory to its first rows on screen."""
    app = App()
    async with app.run_test(size=SIZE) as pilot:
        began = time.process_time()
        await app.mount(make(session))
        await pilot.pause(0.05)
        return time.process_time() - began


def line_makers():
    """Each cuts a row of eight styled parts to a width, and gives segments to paint."""
    style, red, console = Style(color="red"), TextualStyle.parse("red"), Console()
    parts = ["a cell of a row  "] * 8
    return {
        "ours": lambda: [Segment(text, style) for text, _ in fit([(p, Tone.BAD) for p in parts], 100)],
        "Rich's Text": lambda: _cut(Text.assemble(*((part, style) for part in parts)), console),
        "Textual's Content": lambda: (
            Content.assemble(*((part, red) for part in parts))
            .truncate(100, ellipsis=True, pad=True)
            .render_segments()
        ),
    }


def _cut(text, console):
    text.truncate(100, overflow="ellipsis", pad=True)
    return list(text.render(console))


def report(title, seconds):
    print(title)
    for name, used in seconds.items():
        print(f"  {name:20}{used * 1000:9.1f} ms {used / seconds['ours']:7.1f}x", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    timers = {name: timeit.Timer(make, timer=time.process_time) for name, make in line_makers().items()}
    report("1,000 lines, best of 3", {name: min(timer.repeat(3, 1000)) for name, timer in timers.items()})
    lists = {"ours": history, "DataTable": data_table, "OptionList": option_list}
    for count in (100, rows):
        with tempfile.TemporaryDirectory() as scratch:
            Log(Path(scratch)).add_many(count)
            session = load_session(locate(Path(scratch)))
            used = {name: asyncio.run(seconds_to_show(make, session)) for name, make in lists.items()}
            report(f"A list of {count:,} runs", used)


if __name__ == "__main__":
    main()
