"""Loads the export of orders into a new SQLite database."""

import csv
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path

BATCH_SIZE = 20  # tune: 20, 200, 2000
MONEY_TYPE = "decimal"  # tune: decimal, float
SYNCHRONOUS = "OFF"  # tune: OFF, FULL
DATE_PARSER = "strptime"  # tune: strptime, fromisoformat
READ_BUFFER = 8192  # tune: 8192, 65536
PAGE_SIZE = 4096  # tune: 512, 4096
BUILD_INDEXES = "before"  # tune: before, after
JOURNAL_MODE = "DELETE"  # tune: DELETE, WAL
CATALOGUE_TYPE = "list"  # tune: list, tuple, set
TEXT_ENCODING = "UTF-8"  # tune: UTF-8, UTF-16
CSV_READER = "dict"  # tune: dict, plain
USE_EXECUTEMANY = False  # tune: False, True

COLUMNS = ("id", "placed", "customer", "product", "quantity", "price")
TABLE = """CREATE TABLE orders (
    id INTEGER PRIMARY KEY, day TEXT, weekday INTEGER, customer TEXT, product TEXT, cents INTEGER
)"""
INDEXES = (
    "CREATE INDEX by_day ON orders (day)",
    "CREATE INDEX by_customer ON orders (customer, day)",
    "CREATE INDEX by_product ON orders (product, day)",
)
INSERT = "INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?)"

Order = tuple[int, str, int, str, str, int]


def import_orders(data: Path, database: Path) -> None:
    connection = sqlite3.connect(database)
    connection.execute(f"PRAGMA synchronous = {SYNCHRONOUS}")
    connection.execute(f"PRAGMA page_size = {PAGE_SIZE}")
    connection.execute(f"PRAGMA encoding = '{TEXT_ENCODING}'")
    connection.execute(f"PRAGMA journal_mode = {JOURNAL_MODE}")
    connection.execute(TABLE)
    if BUILD_INDEXES == "before":
        build_indexes(connection)
    orders = read_orders(data)
    while batch := list(islice(orders, BATCH_SIZE)):
        with connection:
            if USE_EXECUTEMANY:
                connection.executemany(INSERT, batch)
            else:
                for order in batch:
                    connection.execute(INSERT, order)
    if BUILD_INDEXES == "after":
        build_indexes(connection)
    connection.close()


def build_indexes(connection: sqlite3.Connection) -> None:
    for index in INDEXES:
        connection.execute(index)


def read_orders(data: Path) -> Iterator[Order]:
    """The orders of products that are in the catalogue."""
    container = {"list": list, "tuple": tuple, "set": set}[CATALOGUE_TYPE]
    catalogue = container((data / "catalogue.txt").read_text().split())
    for number, placed, customer, product, quantity, price in read_rows(data / "orders.csv"):
        if product in catalogue:
            time = parse_time(placed)
            yield int(number), placed[:10], time.weekday(), customer, product, int(quantity) * cents(price)


def read_rows(path: Path) -> Iterator[list[str]]:
    with path.open(newline="", buffering=READ_BUFFER) as file:
        if CSV_READER == "dict":
            for row in csv.DictReader(file):
                yield [row[column] for column in COLUMNS]
        else:
            yield from islice(csv.reader(file), 1, None)


def parse_time(text: str) -> datetime:
    if DATE_PARSER == "strptime":
        return datetime.strptime(text, "%Y-%m-%d %H:%M:%S")
    return datetime.fromisoformat(text)


def cents(price: str) -> int:
    return int(Decimal(price) * 100) if MONEY_TYPE == "decimal" else int(float(price) * 100)
