"""Time, CPU and memory, with an instant model and benchmark and every edit discarded."""

import itertools
import resource
import statistics
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from benchmarks.compare.lab import Lab, ProbeError, Task, change
from benchmarks.compare.tools.base import Tool
from benchmarks.compare.values import Cost, Value

EXPERIMENTS = 10


def with_pi(kind: type[Tool]) -> dict[str, Value]:
    """Like for like: pi-autoresearch cannot run without pi, so the others get pi as their agent too."""
    return _measure(kind, pi_as_agent=True)


def with_script(kind: type[Tool]) -> dict[str, Value]:
    """The loop's own cost, for the tools that can take a shell script as their agent."""
    return {f"{name}, script as agent": cost for name, cost in _measure(kind, pi_as_agent=False).items()}


def _measure(kind: type[Tool], pi_as_agent: bool) -> dict[str, Value]:
    """Nothing else of ours may run meanwhile: the CPU time is that of all our children."""
    steps = [change(f"cost={1000 + step}") for step in range(EXPERIMENTS)]
    with kind.session(Task(steps, independent=True, pi_as_agent=pi_as_agent)) as tool:
        before, peak = _cpu_seconds(), 0
        with ThreadPoolExecutor(1) as pool:
            loop = pool.submit(tool.run, EXPERIMENTS)
            while not wait([loop], timeout=0.1).done:
                peak = max(peak, _memory(tool.lab))
            loop.result()
        cpu, turns = _cpu_seconds() - before, tool.lab.turns()
        if len(turns) != EXPERIMENTS or tool.lab.benchmark_runs() <= EXPERIMENTS or tool.kept():
            raise ProbeError("not every experiment was measured and discarded")
        gap = statistics.median(after - before for before, after in itertools.pairwise(turns))
        return {
            "ms an experiment": Cost(gap * 1000),
            "CPU ms an experiment": Cost(cpu * 1000 / EXPERIMENTS),
            "peak MB": Cost(peak / 1e6),
        }


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _memory(lab: Lab) -> int:
    """The largest process of each program, since one that has just forked shares its parent's pages."""
    largest: dict[tuple[str, ...], int] = {}
    for process in lab.processes():
        with suppress(psutil.Error):
            command = tuple(process.cmdline())
            largest[command] = max(largest.get(command, 0), process.memory_info().rss)
    return sum(largest.values())
