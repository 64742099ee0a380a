"""Time for each experiment, beside a bare shell loop of edit, commit, run and reset.

The agent and the benchmark are instant and every edit is discarded, so all of the time is overhead.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import threading
import time

from benchmarks.workbench import scratch_project

BARE = """
for run in $(seq {first} {last}); do
    AUTORESEARCH_RUN=$run {agent} >/dev/null
    git commit -qam "run $run"
    sh bench.sh >/dev/null
    git reset -q --hard HEAD~1
done
"""


def median_gap(ticks, action):
    """Milliseconds between starts of the agent, which writes one byte to a pipe each time."""
    pipe, moments = os.open(ticks, os.O_RDWR), []

    def listen():
        while os.read(pipe, 1) != b"q":
            moments.append(time.perf_counter())

    listener = threading.Thread(target=listen)
    listener.start()
    try:
        action()
    finally:
        os.write(pipe, b"q")
        listener.join()
        os.close(pipe)
    return statistics.median(after - before for before, after in itertools.pairwise(moments)) * 1000


def compare(files, runs, rounds):
    with scratch_project(files) as project:
        ticks = project.root.parent / "ticks"
        os.mkfifo(ticks)
        agent = project.script(f"echo > {ticks}; echo $((100 + AUTORESEARCH_RUN)) > value.txt; echo edit")
        project.new("--off-limits", "bench.sh", "--agent-cmd", agent)
        bare_loop = ["sh", "-c", BARE.format(first=2, last=runs + 1, agent=agent)]
        start = ("start", str(runs), "--max-discards", "0", "--plateau", "0")
        bare, ours = [], []
        for _ in range(rounds):
            bare.append(median_gap(ticks, lambda: subprocess.run(bare_loop, cwd=project.folder, check=True)))
            ours.append(median_gap(ticks, lambda: project.run(*start, stdin=subprocess.DEVNULL)))
        assert set(project.outcomes()[1:]) == {"worse"}, "every experiment must have been measured"
        return statistics.median(bare), statistics.median(ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--files", type=int, nargs="+", default=[0, 20_000])
    args = parser.parse_args()
    print("| Files | Bare loop | autoresearch-tui | Ratio |\n|---|---|---|---|")
    for files in args.files:
        bare, ours = compare(files, args.runs, args.rounds)
        print(f"| {files + 3:,} | {bare:.0f} ms | {ours:.0f} ms | {ours / bare:.1f}x |")


if __name__ == "__main__":
    main()
