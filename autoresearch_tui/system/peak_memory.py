"""Takes the peak memory of a command's largest process.

A child's `ru_maxrss` starts from its parent's size, and we are large. So a bare Python starts the command, and
also times it, which keeps its own start out of the figures.
"""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from autoresearch_tui.system.process import Finished

_STARTER = """
import _signal as signal, posix as os, sys, time
began = time.monotonic()
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
_, status, usage = os.wait4(child, 0)
seconds, code = time.monotonic() - began, os.waitstatus_to_exitcode(status)
try:
    with open(sys.argv[1], "wb") as report:
        report.write(b"%d %f %f %d" % (code, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
finally:
    os._exit(code if code >= 0 else 128 - code)
"""
_BYTES_IN_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Report:
    path: Path

    def around(self, command: Sequence[str]) -> list[str]:
        return [sys.executable, "-ISc", _STARTER, str(self.path), *command]

    def added_to(self, finished: Finished) -> Finished:
        try:
            code, seconds, cpu_seconds, peak = map(float, self.path.read_bytes().split())
        except (OSError, ValueError):  # It was ended.
            return finished
        return replace(
            finished,
            exit_code=int(code),
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            peak_bytes=int(peak) * _BYTES_IN_UNIT,
        )


@contextmanager
def memory_report() -> Iterator[Report]:
    path = Path(tempfile.gettempdir(), f"autoresearch-memory-{os.urandom(8).hex()}")
    try:
        yield Report(path)
    finally:
        path.unlink(missing_ok=True)
