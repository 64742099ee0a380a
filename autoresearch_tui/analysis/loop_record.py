"""What events.jsonl says: starts, stops, calibrations and audits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from autoresearch_tui.journal.events import SideEvent
from autoresearch_tui.journal.fields import label, text
from autoresearch_tui.journal.numbers import number, whole_number
from autoresearch_tui.readings.hot_spots import MAX_HOT_SPOTS, HotSpot, Profile
from autoresearch_tui.text import one_line


@dataclass(frozen=True, slots=True)
class AuditRecord:
    improvement_pct: float | None
    low_pct: float | None
    high_pct: float | None
    pairs: int
    baseline: float | None
    best: float | None
    best_run: int | None
    answers: str = ""
    at: float | None = None


@dataclass(frozen=True, slots=True)
class CalibrationRecord:
    kind: str
    noise_pct: float | None
    detectable_pct: float | None
    run_seconds: float | None
    summary: str


@dataclass(frozen=True, slots=True)
class CarryRecord:
    """Where `start --onto` put the keeps."""

    base: str
    commits: list[tuple[int, str]]
    """Each run that was carried over, with its new commit."""


class LoopRecord:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.audits: dict[int, AuditRecord] = {}
        self.differences: dict[int | None, str] = {}
        """How an audit found the best to answer unlike the baseline, by that run."""
        self.calibrations: dict[int, CalibrationRecord] = {}
        self.profiles: dict[int, list[Profile]] = {}
        self.retested: set[int | None] = set()
        self.last_start_or_stop: SideEvent | None = None
        self.branch: str | None = None
        self.base_branch: str | None = None
        """The branch that the session began on, or was last carried over to."""
        self.carries: dict[str, CarryRecord] = {}
        """By the commit that became the baseline."""
        self.chat_began: float | None = None
        """When an agent first called `experiment`, since a loop last started."""

    def add(self, event: SideEvent) -> None:
        get = event.data.get
        segment = whole_number(get("segment")) or 0
        self.base_branch = text(get("base_branch")) or self.base_branch
        if event.kind == "start":
            # A security scan starts without a branch, and the fixes stay where they were.
            self.last_start_or_stop, self.branch = event, label(get("branch")) or self.branch
            self.chat_began = None
        elif event.kind == "chat":
            self.last_start_or_stop, self.branch = None, label(get("branch")) or None
            self.chat_began = event.timestamp
        elif event.kind == "stop":
            self.last_start_or_stop = event
        elif event.kind == "carry" and isinstance(commits := get("commits"), dict):
            links = [(whole_number(run) or 0, text(commit)) for run, commit in commits.items()]
            self.carries[text(get("tip"))] = CarryRecord(text(get("base")), links)
        elif event.kind == "retest":
            self.retested.add(whole_number(get("run")))
        elif event.kind in ("calibration", "noise"):
            self.calibrations[segment] = CalibrationRecord(
                label(get("kind")),
                number(get("noise_pct")),
                number(get("detectable_pct")),
                number(get("run_seconds")),
                text(get("summary")),
            )
        elif event.kind == "profile":
            self.profiles.setdefault(segment, []).append(stored_profile(event.data))
        elif event.kind == "audit":
            self.audits[segment] = AuditRecord(
                number(get("improvement_pct")),
                number(get("low_pct")),
                number(get("high_pct")),
                whole_number(get("pairs")) or 0,
                number(get("baseline")),
                number(get("best")),
                whole_number(get("best_run")),
                text(get("answers")),
                event.timestamp,
            )
            self.differences.pop(whole_number(get("best_run")), None)
        elif event.kind == "difference":
            self.audits.pop(segment, None)
            self.differences[whole_number(get("best_run"))] = text(get("message"))


def stored_profile(data: Mapping[str, Any]) -> Profile:
    spots = tuple(_hot_spot(spot) for spot in _items(data.get("hot_spots")) if isinstance(spot, dict))
    seconds, run = max(number(data.get("seconds")) or 0, 0), whole_number(data.get("run"))
    return Profile(spots, seconds, text(data.get("output")), one_line(text(data.get("note")), 300), run)


def _hot_spot(data: Mapping[str, Any]) -> HotSpot:
    lines = (line for line in map(_items, _items(data.get("lines"))) if len(line) == 2)
    return HotSpot(
        text(data.get("function")),
        text(data.get("file")),
        whole_number(data.get("line")) or 0,
        _share(data.get("share")),
        tuple(map(text, _items(data.get("callers")))),
        text(data.get("mostly_in")),
        tuple((whole_number(line) or 0, _share(share)) for line, share in lines),
    )


def _share(value: object) -> float:
    return min(max(number(value) or 0, 0), 1)


def _items(value: object) -> list[Any]:
    return list(value[:MAX_HOT_SPOTS]) if isinstance(value, list | tuple) else []
