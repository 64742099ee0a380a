"""Fails unless the database holds exactly the export's orders, and its indexes."""

import csv
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import date
from itertools import zip_longest
from pathlib import Path

from .importer import Order, import_orders

DATA = Path("data")


def expected_orders() -> list[Order]:
    catalogue = set((DATA / "catalogue.txt").read_text().split())
    with (DATA / "orders.csv").open(newline="") as file:
        _, *rows = csv.reader(file)
    orders = []
    for number, placed, customer, product, quantity, price in rows:
        if product in catalogue:
            day, cents = placed[:10], int(quantity) * int(price.replace(".", ""))
            orders.append((int(number), day, date.fromisoformat(day).weekday(), customer, product, cents))
    return orders


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "orders.db")
        import_orders(DATA, database)
        with closing(sqlite3.connect(database)) as connection:
            stored = connection.execute("SELECT * FROM orders ORDER BY id").fetchall()
            indexes = {row[1] for row in connection.execute("PRAGMA index_list(orders)")}
    if wrong := [(found, right) for found, right in zip_longest(stored, expected_orders()) if found != right]:
        sys.exit(f"{len(wrong)} orders are wrong. The first is {wrong[0][0]} and should be {wrong[0][1]}.")
    if missing := {"by_day", "by_customer", "by_product"} - indexes:
        sys.exit(f"Indexes are missing: {', '.join(sorted(missing))}.")
    print(f"All {len(stored)} orders are right.")


if __name__ == "__main__":
    main()
