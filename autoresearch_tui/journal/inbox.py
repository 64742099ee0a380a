"""Requests to the loop from any process: one small file each."""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.files import write_atomically


@dataclass(frozen=True, slots=True)
class Request:
    kind: str
    text: str
    path: Path

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def send(inbox: Path, kind: str, text: str = "") -> None:
    inbox.mkdir(exist_ok=True)
    write_atomically(inbox / f"{time.time_ns()}-{os.getpid()}.{kind}", json.dumps({"text": text}))


def waiting(inbox: Path, kind: str) -> list[Request]:
    """The requests of one kind, oldest first. They stay until they are removed."""
    try:
        names = sorted(name for name in os.listdir(inbox) if name.endswith(f".{kind}"))  # noqa: PTH208
    except OSError:
        return []
    return [Request(kind, _text(inbox / name), inbox / name) for name in names]


def _text(path: Path) -> str:
    try:
        return str(json.loads(path.read_bytes())["text"])
    except (OSError, ValueError, LookupError, TypeError):
        return ""
