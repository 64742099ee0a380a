"""Times one import of the sample data. CPU time comes first, because other programs disturb it less."""

import tempfile
import time
from pathlib import Path

from .importer import import_orders


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        import_orders(Path("data"), Path(scratch, "orders.db"))
        cpu, wall = time.process_time() - cpu_start, time.perf_counter() - wall_start
    print(f"METRIC import_cpu_ms={cpu * 1000:.2f} direction=lower")
    print(f"METRIC import_wall_ms={wall * 1000:.2f} direction=lower")


if __name__ == "__main__":
    main()
