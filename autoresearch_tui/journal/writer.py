"""Appends to the log and to events.jsonl: whole lines, on disk before the next step."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def append(path: Path, *records: dict[str, Any], durable: bool = True) -> None:
    """Adds all the records or none of them. Keys whose value is None are left out."""
    lines = (
        json.dumps({k: v for k, v in record.items() if v is not None}, ensure_ascii=False, allow_nan=False)
        for record in records
    )
    data = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    with path.open("a+b", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            data = b"\n" + data
        try:
            while data:
                data = data[file.write(data) :]
            if durable:
                os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
