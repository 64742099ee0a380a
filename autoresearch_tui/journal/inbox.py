"""Requests to the loop from any process: one small file each."""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autoresearch_tui.files import write_atomically


@dataclass(frozen=True, slots=True)
class Request:
    kind: str
    data: dict[str, Any]
    path: Path

    @property
    def text(self) -> str:
        return str(self.data.get("text", ""))

    def number(self, name: str) -> float | None:
        value = self.data.get(name)
        return value if isinstance(value, int | float) and 0 <= value < 1e12 else None

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def send(inbox: Path, kind: str, **data: object) -> None:
    inbox.mkdir(exist_ok=True)
    write_atomically(inbox / f"{time.time_ns()}-{os.getpid()}.{kind}", json.dumps(data))


def waiting(inbox: Path, *kinds: str) -> list[Request]:
    """The requests of these kinds, oldest first. They stay until they are removed."""
    try:
        names = sorted(os.listdir(inbox))  # noqa: PTH208 - polled often, and nearly always empty
    except OSError:
        return []
    found = ((name.rpartition(".")[2], inbox / name) for name in names)
    return [Request(kind, _data(path), path) for kind, path in found if kind in kinds]


def _data(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return data if isinstance(data, dict) else {}
