"""Runs a Ray head and two workers on loopback until stdin closes, and prints where they are."""

import json
import os
import sys
from pathlib import Path

from ray.cluster_utils import Cluster


def main(folder):
    small = {"object_store_memory": 80_000_000, "include_dashboard": False, "include_log_monitor": False}
    cluster, workers = Cluster(), {}
    cluster.add_node(num_cpus=0, **small)
    for name in ("node-a", "node-b"):
        (folder / name).mkdir()
        os.chdir(folder / name)
        os.environ["XDG_CACHE_HOME"] = str(folder / name)
        workers[name] = cluster.add_node(num_cpus=1, **small).all_processes["raylet"][0].process.pid
    print(json.dumps([cluster.address, workers]), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
