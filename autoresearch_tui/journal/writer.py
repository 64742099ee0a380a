"""Appends to the log and to events.jsonl: whole lines, on disk before the next step."""

import json
import math
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autoresearch_tui.journal.limits import MAX_TEXT_CHARS
from autoresearch_tui.redaction import redact_data


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def append(path: Path, *records: dict[str, Any], durable: bool = True) -> None:
    """Adds all the records or none of them. Keys whose value is None are left out."""
    readable = (_readable(redact_data(record)).items() for record in records)
    lines = (json.dumps({k: v for k, v in items if v is not None}, ensure_ascii=False) for items in readable)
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


def _readable(raw: Any) -> Any:
    """JSON has no infinity, and a line has a limit. A text keeps its end, where an error's cause is."""
    if isinstance(raw, float):
        return raw if math.isfinite(raw) else None
    if isinstance(raw, str) and len(raw) > MAX_TEXT_CHARS:
        return f"{raw[: MAX_TEXT_CHARS // 2]}…{raw[-MAX_TEXT_CHARS // 2 :]}"
    if isinstance(raw, dict):
        return {key: _readable(item) for key, item in raw.items()}
    return [_readable(item) for item in raw] if isinstance(raw, list | tuple) else raw
