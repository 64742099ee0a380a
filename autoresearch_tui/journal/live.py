"""What the running loop is doing this moment (live.json), and what it prints (live.log)."""

import json
import os
from collections import deque
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from autoresearch_tui.files import write_atomically
from autoresearch_tui.phases import EXPERIMENT_PHASES, Phase
from autoresearch_tui.text import printable

_MAX_BYTES = 256_000
_LINES_A_FLUSH = 200
_LINE_CHARS = 500


def start_time(pid: int) -> float | None:
    """Tells a process from a later one that was given its id. None once it is gone."""
    import psutil

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except (psutil.Error, ValueError, OverflowError):
        return None


class Mode(StrEnum):
    """What kind of job is running."""

    ASSISTED = "assisted"
    RALPH = "ralph"
    CHAT = "chat"
    AUDIT = "audit"
    PROFILE = "profile"
    FINALIZE = "finalize"


class Worker(NamedTuple):
    """What one of several parallel workers is doing."""

    run: int = 0
    phase: str = Phase.IDLE
    detail: str = ""


@dataclass(slots=True)
class LiveState:
    pid: int = field(default_factory=os.getpid)
    pid_started: float = field(default_factory=lambda: start_time(os.getpid()) or 0.0)
    mode: str = Mode.ASSISTED
    agent: str = ""
    phase: str = Phase.PREPARING
    """A Phase, unless a later release wrote it."""
    run: int = 0
    detail: str = ""
    """The change under test, or the last thing that the agent said."""
    pairs: int = 0
    gain_pct: float | None = None
    evidence: float = 0.0
    """From 0 to 1: how far the measurements have come towards a keep."""
    pair_gains_pct: str = ""
    """The gain of each pair so far, separated by spaces."""
    curves: str = ""
    """`Curves`, as JSON, while the run `curves_run` is measured."""
    curves_run: int = 0
    waiting_until: float | None = None
    """When a rate limit is expected to lift, or a night's rest ends."""
    course: str = ""
    """What a night has told the agent to try, during a stall."""
    max_minutes: float | None = None
    max_cost: float | None = None
    asks_before_keep: bool = False
    runs_done: int = 0
    max_runs: int | None = None
    seconds_left: float | None = None
    """As of `updated_at`. The clock stands still while the phase is `paused`."""
    cost_usd: float | None = None
    updated_at: float = 0.0
    workers: tuple[Worker, ...] = ()
    """Empty unless workers run in parallel. The fields above then describe the one nearest a verdict."""

    @property
    def in_experiment(self) -> bool:
        return self.phase in EXPERIMENT_PHASES

    def write(self, path: Path) -> None:
        stored = asdict(self)
        stored["lanes"] = stored.pop("workers")
        write_atomically(path, json.dumps(stored))

    def is_alive(self) -> bool:
        started = start_time(self.pid)
        # The system derives start times from its clock, which can be adjusted a little.
        return started is not None and abs(started - self.pid_started) < 5


def read_live(path: Path) -> LiveState | None:
    """The state of the running loop. None if there is no loop, or only a dead one's file."""
    try:
        with path.open("rb") as file:
            data = json.loads(file.read(1 << 20))
        state = LiveState(**{name: data[name] for name in _TYPES if name in data})
        state.workers = tuple(
            Worker(int(run), str(phase), str(said)) for run, phase, said in data.get("lanes", ())
        )
    except (OSError, ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
    well_typed = all(_fits(getattr(state, name), kind) for name, kind in _TYPES.items())
    return state if well_typed and "pid" in data and state.is_alive() else None


# Checked by hand, because importing pydantic would delay the first frame of every dashboard.
_TYPES = {name: kind for name, kind in get_type_hints(LiveState).items() if name != "workers"}


def _fits(value: object, kind: Any) -> bool:
    if isinstance(value, int | float):
        return abs(value) < 1e15 and (isinstance(value, kind) or isinstance(0.0, kind))
    return isinstance(value, kind)


class LiveOutput:
    """Lines can be added from any thread. A flood loses its oldest lines, and never slows its source."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pending: deque[tuple[str, str]] = deque(maxlen=_LINES_A_FLUSH)
        self._size = _MAX_BYTES

    def add(self, source: str, line: str) -> None:
        self._pending.append((source, line))

    def start_over(self) -> None:
        self._pending.clear()
        self._size = _MAX_BYTES

    def flush(self) -> None:
        lines = [self._pending.popleft() for _ in range(len(self._pending))]
        if not lines:
            return
        # A progress bar redraws its line with returns; only its last drawing is worth showing.
        drawn = (f"{source}\t{line.rstrip().rpartition(chr(13))[2]}" for source, line in lines)
        text = "".join(f"{line[:_LINE_CHARS]}\n" for line in printable("\n".join(drawn)).split("\n"))
        if self._size >= _MAX_BYTES:
            self._path.unlink(missing_ok=True)  # A new file, so that readers can tell.
            self._size = 0
        with self._path.open("ab") as file:
            self._size += file.write(text.encode())
