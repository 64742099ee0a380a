"""Side by side against in turn: real processes and their own wall clocks, while every core is busy in bursts.

The loop's own measurer judges one true 4% gain, and one change of a comment, again and again. Needs `cc` and pip.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from statistics import median

from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.measurers import open_measurer
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.loop.session import open_session
from autoresearch_tui.measuring.requests import Calibrate, Judge
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import Direction
from benchmarks.workbench import scratch_project

# Each does ROUNDS equal rounds of work, so that 24 for 25 is a gain of exactly 4%.
TIMED = """import time
{prepare}
began = time.perf_counter()
for _ in range(ROUNDS):
    {work}
print(f"METRIC ms={{(time.perf_counter() - began) * 1000}}")
"""
MISTUNE = """import sys
sys.path.insert(0, "library")
import mistune
text = "# Title\\n\\nSome *words*, `code` and a [link](there).\\n\\n- one\\n- **two**\\n\\n> quoted\\n\\n" * 16
mistune.html(text)"""
SORT = r"""#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static int numbers[26000];
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
int main(void) {
    double began = now();
    for (int round = 0; round < ROUNDS; round++) {
        srand(1);
        for (int i = 0; i < 26000; i++) numbers[i] = rand() % 1000000;
        qsort(numbers, 26000, sizeof *numbers, compare);
    }
    printf("METRIC ms=%f\n", now() - began);
}
"""
PYTHON = f"{sys.executable} -S work.py"
INSTALL = f"{sys.executable} -m pip install -q --target library mistune==3.1.3"
WORKLOADS = {
    "python": ("work.py", TIMED.format(prepare="", work="sum(n * n for n in range(60_000))"), PYTHON, ()),
    "mistune": (
        "work.py",
        TIMED.format(prepare=MISTUNE, work="mistune.html(text)"),
        PYTHON,
        ("--link", "library"),
    ),
    "c": ("work.c", SORT, "./work", ("--check", "cc -O2 -o work work.c")),
}
NEIGHBOUR = """import random, time
while True:
    until = time.monotonic() + random.expovariate(1 / 0.3)
    while time.monotonic() < until:
        bytearray(1 << 22)
    time.sleep(random.expovariate(1 / 0.3))
"""


class Judging(SessionJob):
    """Gives each candidate's verdicts, with the seconds that each took."""

    def __init__(self, files, side_by_side, best, candidates, deadline):
        self._spec = read_spec(files, {"side_by_side": side_by_side, "skip_proof": True})
        self._best, self._candidates, self._deadline = best, candidates, deadline
        super().__init__(files, self._spec.limits, Mode.AUDIT)

    def work(self):
        find, metric = self._spec.repository.find, MetricSpec("ms", Direction.LOWER)
        with open_session(self._spec, self, agents=0) as session:
            measurer = open_measurer(session, best := find(self._best))
            calibration = measurer.serve(Calibrate(metric, best, best)).calibration
            print(f"  {calibration.summary} {calibration.not_side_by_side}", file=sys.stderr)

            def judge(commit):
                began = time.monotonic()
                measurement = measurer.serve(Judge(metric, best, find(commit)))
                assert not measurement.rejection, measurement.rejection
                return measurement.verdict, time.monotonic() - began

            judged = defaultdict(list)
            for commit in self._candidates:
                if time.time() < self._deadline:
                    judged[commit].append(judge(commit))
            return judged


def measure(workload, side_by_side, args):
    name, source, bench, options = WORKLOADS[workload]
    with scratch_project() as project:

        def commit(rounds, comment=""):
            text = source.replace("ROUNDS", str(rounds)) + comment
            project.commit({name: text, ".gitignore": "library\nwork\n"})
            return project.git("rev-parse", "HEAD")

        if workload == "mistune":
            subprocess.run(INSTALL.split(), cwd=project.folder, check=True)
        gain, no_op, best = commit(24), commit(25, "// x\n" if workload == "c" else "# x\n"), commit(25)
        project.new(*options, bench=bench, scope=name)
        candidates = [gain] * args.gains + [no_op] * (args.no_ops if side_by_side else 0)
        random.shuffle(candidates)
        judged = Judging(project.files, side_by_side, best, candidates, args.deadline).run()
        row = [workload, "side by side" if side_by_side else "in turn", *summary(judged[gain], judged[no_op])]
        print(f"| {' | '.join(row)} |", flush=True)


def summary(gains, no_ops):
    def kept(judged):
        return f"{sum(verdict.keep for verdict, _ in judged)} of {len(judged)}" if judged else "–"

    sizes = [verdict.gain_pct for verdict, _ in gains if verdict.keep]
    seconds = sum(seconds for _, seconds in gains)
    return [
        kept(gains),
        f"{median(sizes):.1f}%" if sizes else "–",
        kept(no_ops),
        str(sum("in_turn_because" in verdict.evidence for verdict, _ in gains + no_ops)),
        f"{seconds / len(gains):.1f}" if gains else "–",
        f"{seconds / len(sizes):.1f}" if sizes else "–",
        f"{os.getloadavg()[0]:.0f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), metavar="|".join(WORKLOADS))
    parser.add_argument("--gains", type=int, default=20)
    parser.add_argument("--no-ops", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=11, help="start no verdict after this long")
    parser.add_argument("--neighbours", type=int, default=len(os.sched_getaffinity(0)) + 1)
    args = parser.parse_args()
    args.deadline = time.time() + 60 * args.minutes
    print(
        "| Workload | Pairs | 4% gains kept | Median size | No-ops kept | Fell back | s a gain | s a keep | Load |"
    )
    print("|---" * 9 + "|")
    neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(args.neighbours)]
    try:
        cases = [(workload, way, args) for workload in args.workloads for way in (True, False)]
        with ProcessPoolExecutor(len(cases)) as pool:  # At once, so that all meet the same load.
            list(pool.map(measure, *zip(*cases, strict=True)))
    finally:
        for neighbour in neighbours:
            neighbour.kill()


if __name__ == "__main__":
    main()
