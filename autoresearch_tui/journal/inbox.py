"""Requests to the loop from any process, and its replies: one small file each."""

import json
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically

PATIENCE_SECONDS = 10
_POLL_SECONDS = 0.01
_LONGEST_POLL_SECONDS = 0.2  # A try is waited for while its pairs are measured.
_MAX_BYTES = 4 << 20
_WARY = os.O_NOFOLLOW | os.O_NONBLOCK if os.name == "posix" else 0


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

    def carry_out(self, handle: Callable[["Request"], str]) -> None:
        """Tells a sender who waits what `handle` returns, or the UserError with which it refuses."""
        if not _remove_first(self.path):  # Its sender has withdrawn it.
            return
        try:
            reply = {"done": handle(self)}
        except UserError as refusal:
            reply = {"problem": refusal.problem, "cure": refusal.cure}
        if self.data.get("waits"):
            with suppress(IsADirectoryError, PermissionError):  # The sender has spoilt its own place.
                write_atomically(self.path.with_suffix(".reply"), json.dumps(reply))


def send(inbox: Path, kind: str, **data: object) -> Path:
    inbox.mkdir(exist_ok=True)
    path = inbox / f"{time.time_ns()}-{os.getpid()}.{kind}"
    write_atomically(path, json.dumps(data))
    return path


def ask(
    inbox: Path, kind: str, is_running: Callable[[], object], patience: float | None = None, /, **data: object
) -> str:
    """Sends a request and returns what the loop did. Raises UserError if it refused, or never took it."""
    path = send(inbox, kind, waits=True, **data)
    reply, deadline = path.with_suffix(".reply"), time.monotonic() + (patience or PATIENCE_SECONDS)
    pause = _POLL_SECONDS
    try:
        # A request that the loop has taken is past withdrawing, so it is waited for however long.
        while not reply.exists() and is_running():
            if time.monotonic() > deadline and _remove_first(path):
                raise UserError(
                    "The loop is too busy to take this now, so nothing has changed.", "Try again."
                )
            time.sleep(pause)
            pause = min(1.05 * pause, _LONGEST_POLL_SECONDS)
    finally:
        untaken = _remove_first(path)
    said = _data(reply)
    reply.unlink(missing_ok=True)
    if "done" in said:
        return str(said["done"])
    if said:
        raise UserError(str(said.get("problem")), str(said.get("cure")))
    if untaken:
        raise UserError("The loop ended before it took this, so nothing has changed.")
    raise UserError(
        "The loop ended while it was carrying this out.", "`autoresearch-tui status` shows the result."
    )


def _remove_first(path: Path) -> bool:
    """Whoever removes a request's file first, sender or loop, decides its fate."""
    try:
        path.unlink()
    except (FileNotFoundError, PermissionError):
        return False
    return True


def waiting(inbox: Path, *kinds: str) -> list[Request]:
    """The requests of these kinds, oldest first. They stay until they are removed."""
    try:
        names = sorted(os.listdir(inbox))  # noqa: PTH208 - polled often, and nearly always empty
    except OSError:
        return []
    found = ((name.rpartition(".")[2], inbox / name) for name in names)
    return [Request(kind, _data(path), path) for kind, path in found if kind in kinds and _is_plain(path)]


def _is_plain(path: Path) -> bool:
    try:
        return stat.S_ISREG(path.lstat().st_mode)
    except OSError:
        return False


def _data(path: Path) -> dict[str, Any]:
    """An agent can write here, so this follows no link, waits on no pipe and reads only so much."""
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | _WARY), "rb") as file:
            data = json.loads(file.read(_MAX_BYTES) or b"")
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
