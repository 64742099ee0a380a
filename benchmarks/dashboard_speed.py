"""How fast the dashboard opens and follows a log, in a real terminal, beside a bare Textual app and toolong.

    python -m benchmarks.dashboard_speed [--toolong PATH/TO/tl] [--rounds 9]

toolong needs an older Textual, so install it in a virtual environment of its own.
"""

import argparse
import compileall
import random
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import pexpect
import psutil

import autoresearch_tui
from tests.terminal import Terminal
from tests.ui.logs import Log

PROGRAM = Path(sys.executable).with_name("autoresearch-tui")
SMALL, LARGE = 300, 100_000
NEWEST = "NEWESTROW"
BARE_APP = f"""
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("{NEWEST}")

Bare().run()
"""
# Reads the same log in the same steps with no screen: what the data alone costs.
DATA_ALONE = """
import sys
from pathlib import Path
from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.journal.discovery import locate

watch = Watch(locate(Path(sys.argv[1])))
for _ in sys.stdin:
    watch.poll()
    print("caught up", flush=True)
"""


def make_log(folder, runs):
    log = Log(folder / str(runs))
    log.add_many(runs - 1)
    log.add(log.best * 1.01, description=NEWEST, reason=NEWEST)
    return log


def await_output(terminal, text):
    """Looks at the raw bytes, because emulating the screen would take longer than what is measured."""
    terminal.process.expect_exact(text.encode(), timeout=120)


def drain(terminal, seconds):
    terminal.process.expect_exact(pexpect.TIMEOUT, timeout=seconds)


def cpu_seconds(terminal):
    times = psutil.Process(terminal.pid).cpu_times()
    return times.user + times.system


def megabytes(terminal):
    return psutil.Process(terminal.pid).memory_info().rss / 1e6


def opened(command):
    terminal = Terminal(command)
    terminal.process.maxread, terminal.process.delayafterread = 1 << 16, None
    return terminal


def start_up(commands, rounds):
    """The programs take turns, so that a change of load falls on all alike."""
    wall, cpu = {name: [] for name in commands}, {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            began = time.perf_counter()
            with opened(command) as terminal:
                await_output(terminal, NEWEST)
                wall[name].append(time.perf_counter() - began)
                cpu[name].append(cpu_seconds(terminal))
    print(f"From exec to the newest row, median of {rounds}")
    bare_wall, bare_cpu = (statistics.median(next(iter(each.values()))) for each in (wall, cpu))
    for name in commands:
        seconds, used = statistics.median(wall[name]), statistics.median(cpu[name])
        print(
            f"  {name:24}{seconds * 1000:6.0f} ms {seconds / bare_wall:5.2f}x"
            f"    CPU {used * 1000:5.0f} ms {used / bare_cpu:5.2f}x"
        )


def append_and_wait(terminal, log):
    mark = f"APPENDED{log.runs}X"
    lines = log.lines(log.best * random.uniform(1, 1.1), description=mark)
    began = time.perf_counter()
    log.write(lines)
    await_output(terminal, mark)
    return time.perf_counter() - began


def load_fully(terminal, log):
    await_output(terminal, NEWEST)
    drain(terminal, 2)
    append_and_wait(terminal, log)


def following(small, large, appends, idle_seconds):
    with opened([PROGRAM, small.files.project]) as first:
        load_fully(first, small)
        began = time.perf_counter()
        with opened([PROGRAM, large.files.project]) as second:
            await_output(second, f"{large.runs:,}")
            print(f"All totals of {LARGE:,} runs: {time.perf_counter() - began:.1f} s after exec")
            drain(second, 2)
            cases = {f"{SMALL:,} runs": (first, small), f"{LARGE:,} runs": (second, large)}
            latency(cases, appends)
            idleness(cases, idle_seconds)


def latency(cases, appends):
    delays = {name: [] for name in cases}
    used = {name: -cpu_seconds(terminal) for name, (terminal, _) in cases.items()}
    for _ in range(appends):
        for name, (terminal, log) in cases.items():
            delays[name].append(append_and_wait(terminal, log) * 1000)
            drain(terminal, random.uniform(0.08, 0.15))
    print(f"From append to screen, {appends} appends each")
    p95 = {name: statistics.quantiles(values, n=20)[-1] for name, values in delays.items()}
    for name, (terminal, _) in cases.items():
        print(
            f"  {name:24}median {statistics.median(delays[name]):4.0f} ms    p95 {p95[name]:4.0f} ms"
            f" {p95[name] / next(iter(p95.values())):5.2f}x"
            f"    CPU {(used[name] + cpu_seconds(terminal)) / appends * 1000:3.0f} ms each"
        )


def idleness(cases, seconds):
    before = {name: cpu_seconds(terminal) for name, (terminal, _) in cases.items()}
    for terminal, _ in cases.values():
        drain(terminal, seconds / len(cases))
    print(f"Idle for {seconds} s")
    for name, (terminal, _) in cases.items():
        share = (cpu_seconds(terminal) - before[name]) / seconds
        print(f"  {name:24}{share:6.2%} of a core    {megabytes(terminal):4.0f} MB")


def growth(log, appends):
    """Each batch is drawn before the next is written. The first round fills Textual's and Rich's caches."""
    project, batch = log.files.project, 10
    with opened([PROGRAM, project]) as terminal, opened([sys.executable, "-c", DATA_ALONE, project]) as data:
        load_fully(terminal, log)
        sizes = []
        for _ in range(3):
            data.press("enter")
            await_output(data, "caught up")
            sizes.append((megabytes(terminal), megabytes(data)))
            if len(sizes) < 3:
                for _ in range(appends // batch):
                    for _ in range(batch - 1):
                        log.add_many(1)
                    append_and_wait(terminal, log)
    print(f"Growth over {appends:,} live appends")
    for name, (before, after) in zip(("first round", "second round"), pairwise(sizes), strict=True):
        whole, data_alone = after[0] - before[0], after[1] - before[1]
        print(f"  {name:24}dashboard {whole:+5.1f} MB    data alone {data_alone:+5.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--toolong", type=Path, help="toolong's `tl` program; left out if not given")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", choices=("start-up", "following", "growth"))
    arguments = parser.parse_args()
    compileall.compile_dir(Path(autoresearch_tui.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        small, large = make_log(Path(scratch), SMALL), make_log(Path(scratch), LARGE)
        print(
            f"Logs of {SMALL:,} and {LARGE:,} runs ({large.files.log.stat().st_size / 1e6:.0f} MB), at 160x48"
        )
        commands = {"bare Textual app": [sys.executable, "-c", BARE_APP]}
        for log in (small, large):
            commands[f"dashboard, {log.runs:,} runs"] = [PROGRAM, log.files.project]
            if arguments.toolong:
                commands[f"toolong, {log.runs:,} runs"] = [arguments.toolong, log.files.log]
        if arguments.only in (None, "start-up"):
            start_up(commands, arguments.rounds)
        if arguments.only in (None, "following"):
            following(small, large, appends=100, idle_seconds=20)
        if arguments.only in (None, "growth"):
            growth(make_log(Path(scratch) / "growing", SMALL), appends=10_000)


if __name__ == "__main__":
    main()
