"""CPU time to load a log of ours and a results.tsv, as METRIC lines: a benchmark for a session on this project."""

import random
import tempfile
import time
from pathlib import Path

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from tests.ui.logs import Log

RUNS = 200
# Many short rounds, taken in turn: the least of them is steady even on a machine whose pace jumps.
ROUNDS = 100


def write_table(path):
    chance = random.Random(1)
    rows = (
        f"{chance.getrandbits(28):07x}\t{chance.uniform(0.9, 1.1):.6f}\t44.{n % 10}\t"
        f"{chance.choice(('keep', 'discard', 'discard', 'crash'))}\ttry idea number {n}\n"
        for n in range(RUNS)
    )
    path.write_text("commit\tval_bpb\tmemory_gb\tstatus\tdescription\n" + "".join(rows))
    return path


def milliseconds(path):
    began = time.process_time()
    session = load_session(locate(path))
    taken = time.process_time() - began
    assert session.total_runs == RUNS
    return taken * 1000


def main():
    with tempfile.TemporaryDirectory() as name:
        log = Log(Path(name) / "ours")
        log.add_many(RUNS)
        paths = {"jsonl_ms": log.files.log, "tsv_ms": write_table(Path(name) / "results.tsv")}
        rounds = [{metric: milliseconds(path) for metric, path in paths.items()} for _ in range(ROUNDS)]
    times = {metric: min(taken[metric] for taken in rounds) for metric in paths}
    for metric, value in {"load_ms": sum(times.values()), **times}.items():
        print(f"METRIC {metric}={value:.4f}")


if __name__ == "__main__":
    main()
