"""A long session: memory, file handles and time for each experiment, from its first part to its last."""

import argparse
import itertools
import json
import statistics
import subprocess
import time
from datetime import datetime

import psutil

from benchmarks.loop_kills import AGENT, disagreements
from benchmarks.workbench import scratch_project
from tests.project import PROGRAM

PARTS = 5


def watch(project, loop):
    """Samples of (experiments done, megabytes, file handles)."""
    process, samples = psutil.Process(loop.pid), []
    while loop.poll() is None:
        try:
            done = json.loads(project.files.live.read_text())["runs_done"]
            samples.append((done, process.memory_info().rss / 1e6, process.num_fds()))
        except (OSError, psutil.Error):
            pass
        time.sleep(0.25)
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    runs = parser.parse_args().runs
    with scratch_project() as project:
        project.commit({"value.txt": "1000000\n"})
        project.new("--check", "! grep -qx 0 value.txt", "--agent-cmd", project.script(AGENT))
        command = [*PROGRAM, "start", str(runs), "--unbounded", "--headless"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=project.folder, **quiet) as loop:
            samples = watch(project, loop)
        moments = [datetime.fromisoformat(r["timestamp"]).timestamp() for r in project.records("result")]
        gaps = [after - before for before, after in itertools.pairwise(moments)]
        assert (len(gaps), disagreements(project)) == (runs, [])
    print("| Experiments | Memory | File handles | Time each |\n|---|---|---|---|")
    for low, high in itertools.pairwise(range(0, runs + 1, runs // PARTS)):
        memory, handles = (statistics.median(s[i] for s in samples if low < s[0] <= high) for i in (1, 2))
        each = statistics.mean(gaps[low:high]) * 1000
        print(f"| {low + 1:,}–{high:,} | {memory:.1f} MB | {handles:.0f} | {each:.0f} ms |")


if __name__ == "__main__":
    main()
