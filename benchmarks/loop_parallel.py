"""One worker beside four: experiments a minute, the final result, and changes kept that do nothing.

The metric is the sum of the files in parts/, with 2% of noise. Every fourth experiment lowers one part
until all are low, and the others only add a file that the benchmark ignores.
"""

import argparse
import subprocess
from datetime import datetime

from benchmarks.workbench import scratch_project

PARTS = 6
BENCH = """awk -v seed=$RANDOM$RANDOM 'BEGIN { srand(seed % 2147483647) } { total += $1 }
END { print "METRIC cost=" total * (1 + 0.02 * sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand())) }' parts/*"""
AGENT = """sleep {seconds}
part=parts/$((AUTORESEARCH_RUN / 4))
if test $((AUTORESEARCH_RUN % 4)) = 0 -a -e $part; then echo 10 > $part; echo gain
else mkdir -p notes; echo > notes/$AUTORESEARCH_RUN; echo no-op; fi
"""


def session(workers, runs, agent_seconds):
    """Experiments a minute, the true final value, no-ops kept, and no-ops tried."""
    with scratch_project() as project:
        project.commit({f"parts/{number + 1}": "100\n" for number in range(PARTS)})
        project.new("--scope", "notes/", bench=BENCH, scope="parts/")
        agent = project.script(AGENT.format(seconds=agent_seconds))
        limits = (str(runs), "600", "--max-discards", "0", "--plateau", "0")
        project.run(
            "start", *limits, "--parallel", str(workers), "--agent-cmd", agent, stdin=subprocess.DEVNULL
        )
        moments = [datetime.fromisoformat(result["timestamp"]) for result in project.records("result")]
        no_ops = [run for run in project.status()["history"] if run["description"] == "no-op"]
        return (
            60 * runs / (moments[-1] - moments[0]).total_seconds(),
            sum(int(project.best(f"parts/{number + 1}")) for number in range(PARTS)),
            sum(run["status"] == "keep" for run in no_ops),
            len(no_ops),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="experiments with an agent that takes 2 s")
    parser.add_argument("--quick-runs", type=int, default=1000, help="experiments with an instant agent")
    args = parser.parse_args()
    print(
        "| Agent | Workers | Experiments a minute | Ratio | Final value | No-ops kept |\n|---|---|---|---|---|---|"
    )
    for seconds, runs in ((2, args.runs), (0, args.quick_runs)):
        results = {workers: session(workers, runs, seconds) for workers in (1, 4) if runs}
        for workers, (pace, value, kept, tried) in results.items():
            ratio = pace / results[1][0]
            print(
                f"| {seconds} s | {workers} | {pace:.0f} | {ratio:.1f}x | {value} | {kept} of {tried} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
