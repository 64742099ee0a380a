"""How fast short lines of output are read, beside a bare Python loop over the lines of the same pipe.

Megabytes for each second of the reader's own CPU time, so that other load on the machine counts little.
"""

import argparse
import os
import subprocess
import time
from functools import partial

from autoresearch_tui.agents.adapters.claude import Claude
from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.program import ProgramAgent
from autoresearch_tui.agents.shell import ShellAgent
from autoresearch_tui.loop.audit_job import AuditJob
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.loop.session import JobListener
from autoresearch_tui.measuring.benchmark import Benchmark
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.repository import Revision
from benchmarks.workbench import scratch_project

DONE = '{"type": "result", "subtype": "success", "is_error": false, "result": "done"}'


def bare(command):
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, text=True) as child:
        for _ in child.stdout:
            pass


def cpu_seconds(action):
    began = time.process_time()
    action()
    return time.process_time() - began


def readers(project, flood):
    project.new(bench=f"{flood}; echo METRIC cost=1; echo took 1 ms")
    job = AuditJob(project.files, {})

    def benchmark(**settings):
        benchmark = Benchmark(read_spec(project.files, settings), None, JobListener(job))
        benchmark.metric, code = MetricSpec("cost"), Revision("", "")

        def measure():
            with benchmark.curves.comparing(code, code, {}):  # As in a verdict.
                run = benchmark.prepare(project.folder, Side.CANDIDATE, 1, "benchmark", is_followed=True)
                benchmark.read(run, benchmark.runner.run(run.command))

        return measure

    def show(line):
        job.status.relay("agent", line, 1)
        job.status.tell(line, 1)

    stand_in = project.root.parent / "bin" / Claude.name
    stand_in.parent.mkdir()
    stand_in.write_text(f"#!/bin/sh\n{flood}\necho '{DONE}'\n")
    stand_in.chmod(0o755)
    os.environ["PATH"] = f"{stand_in.parent}{os.pathsep}{os.environ['PATH']}"
    task = Task("", project.folder, 1, cancelled=job.cancelled, on_activity=show)
    return {
        "Bare loop": partial(bare, flood),
        "Benchmark": benchmark(),
        "Benchmark with `--regex`": benchmark(regex=r"took (\d+)"),
        "Agent command": partial(ShellAgent(flood).propose, task),
        "Named agent": partial(ProgramAgent(Claude, read_spec(project.files, {}).settings).propose, task),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    megabytes = sum(len(str(number)) + 1 for number in range(1, args.lines + 1)) / 1e6
    with scratch_project() as project:
        speeds = {
            name: megabytes / min(cpu_seconds(read) for _ in range(args.rounds))
            for name, read in readers(project, f"seq 1 {args.lines}").items()
        }
    print(f"| Reader of {megabytes:.0f} MB | MB/s | Against the bare loop |\n|---|---|---|")
    for name, speed in speeds.items():
        print(f"| {name} | {speed:.1f} | {speed / speeds['Bare loop']:.2f}x |")


if __name__ == "__main__":
    main()
