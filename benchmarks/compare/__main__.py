"""Runs every probe on autoresearch-tui, pi-autoresearch and piloop, and prints the comparison."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from benchmarks.compare import faults, logs, noise, overhead, pi_agent, report
from benchmarks.compare.lab import PEERS, ProbeError
from benchmarks.compare.tools.base import Tool
from benchmarks.compare.tools.ours import Ours
from benchmarks.compare.tools.pi_autoresearch import PiAutoresearch
from benchmarks.compare.tools.piloop import Piloop
from benchmarks.compare.values import Results, Value

TOOLS: tuple[type[Tool], ...] = (Ours, PiAutoresearch, Piloop)
Session = Callable[[type[Tool]], Mapping[str, Value]]


def main() -> int:
    parser = argparse.ArgumentParser(prog="make compare", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the noise and the order of the edits")
    parser.add_argument("--jobs", type=int, default=5, help="untimed sessions to run at once")
    args = parser.parse_args()
    if not (PEERS / "pinned").exists() or not pi_agent.PI.exists():
        parser.error("the peers are not installed: run `make compare`")

    results: Results = {kind.name: {} for kind in TOOLS}
    skipped: list[str] = []
    broken: list[str] = []

    def attempt(session: Session, kind: type[Tool]) -> None:
        name, began = f"{session.__name__} on {kind.name}", time.monotonic()
        try:
            found = session(kind)
        except (ProbeError, subprocess.TimeoutExpired) as error:
            broken.append(f"{name}: {error}")
            print(broken[-1], file=sys.stderr)
        else:
            results[kind.name].update(found)
            print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)

    def noisy_session(kind: type[Tool]) -> Mapping[str, Value]:
        return noise.noisy_session(kind, args.seed)

    untimed: list[Session] = [noisy_session, *faults.SESSIONS]
    if logs.CORPUS.is_dir():
        untimed.insert(1, logs.real_logs)
    else:
        skipped.append("logs.real_logs: needs the folder ../shared/corpus beside the checkout")
    with ThreadPoolExecutor(args.jobs) as pool:
        for job in [pool.submit(attempt, session, kind) for session in untimed for kind in TOOLS]:
            job.result()
    for kind in TOOLS:
        attempt(overhead.with_pi, kind)
    for kind in (Ours, Piloop):
        attempt(overhead.with_script, kind)

    print(report.render(results, skipped + broken))
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
