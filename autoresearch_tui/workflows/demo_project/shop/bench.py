"""Times one import of the sample data."""

import tempfile
import time
from pathlib import Path

from .importer import import_orders


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        import_orders(Path("data"), Path(scratch, "orders.db"))
        seconds = time.perf_counter() - start
    print(f"METRIC import_ms={seconds * 1000:.2f} direction=lower")


if __name__ == "__main__":
    main()
