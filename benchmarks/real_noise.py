"""The promise on no-ops, end to end: real processes, a real timer, and another core that is busy in bursts."""

import argparse
import subprocess
import sys

from benchmarks.workbench import scratch_project

WORK = """import time
began = time.perf_counter()
total = sum(n * n for n in range({size}))
print(f"METRIC ms={{(time.perf_counter() - began) * 1000}}")
"""
NEIGHBOUR = """import random, time
while True:
    until = time.monotonic() + random.expovariate(1)
    while time.monotonic() < until:
        bytearray(1 << 24)
    time.sleep(random.expovariate(4))
"""
SIZE = 300_000


def session(agent, runs):
    with scratch_project() as project:
        project.commit({"work.py": WORK.format(size=SIZE)})
        project.new(bench=f"{sys.executable} -S work.py", scope="work.py")
        project.start(agent, runs, "--unbounded")
        decisions = project.records("decision")[1:]
        noise = project.records("calibration", project.files.events)[0]["noise_pct"]
        used = sum(decision["evidence"]["runs"] for decision in decisions) / len(decisions)
        return project.status(), noise, used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-ops", type=int, default=300)
    parser.add_argument("--gains", type=int, default=10)
    args = parser.parse_args()
    # Each edit takes a tenth off whatever size the best has.
    shrink = r"""n=$(sed -n 's/.*range(\([0-9]*\)).*/\1/p' work.py)
    sed "s/$n/$((n * 9 / 10))/" work.py > new && mv new work.py && echo "# $AUTORESEARCH_RUN" >> work.py"""
    cases = {
        "a comment": ('echo "# $AUTORESEARCH_RUN" >> work.py', args.no_ops),
        "10% less work": (shrink, args.gains),
    }
    print("| Each edit | Edits | Kept | Calibrated noise | Samples per experiment |\n|---|---|---|---|---|")
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) as neighbour:
        try:
            for name, (agent, runs) in cases.items():
                status, noise, used = session(agent, runs)
                print(f"| {name} | {status['runs'] - 1} | {status['kept'] - 1} | {noise:.1f}% | {used:.1f} |")
        finally:
            neighbour.kill()


if __name__ == "__main__":
    main()
