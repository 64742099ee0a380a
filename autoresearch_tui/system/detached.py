"""Starts a process that is meant to outlive this one and its terminal."""

import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path


def start_detached(command: Sequence[str], cwd: Path, output: Path) -> int:
    with output.open("wb") as log:
        child = subprocess.Popen(
            command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    # Should it end first after all, it must not linger as a zombie that looks alive.
    threading.Thread(target=child.wait, daemon=True).start()
    return child.pid
