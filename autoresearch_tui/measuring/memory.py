"""What is known of the unchanged code, kept between starts.

Each part has a file of its own, since measurers write at once, and is forgotten once what it rests on changes.
"""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from autoresearch_tui.files import write_atomically
from autoresearch_tui.measuring.pipelines import StageFailure
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.readings.metrics import MetricFormat
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee import referee
from autoresearch_tui.referee.sampling import PEAK_MEMORY, MetricLines, Sample
from autoresearch_tui.workspace.repository import Revision, digest

_PRINTOUTS_KEPT = 8
_VALUES_KEPT = 24
_SPANS_KEPT = 200
_NOISE_LASTS_SECONDS = 3600

Fact = Literal["check-builds", "blind-check", "proved"]


class _Record(BaseModel):
    FILE: ClassVar[str]
    seal: str


Record = TypeVar("Record", bound=_Record)


class Habits(_Record):
    """What every later run is held to."""

    FILE = "habits.json"
    forms: dict[str, MetricFormat] = {}
    """How the benchmark prints each metric."""
    failures: dict[str, set[StageFailure]] = {}
    """By command. One that is missing has not been seen to run."""
    setup_seconds: float = 0

    def learn_forms(self, printed: dict[str, MetricFormat]) -> None:
        """A unit stays as long as it can, so that a log holds each metric in one."""
        known = self.forms
        self.forms = {
            name: replace(form, unit=known[name].unit) if name in known and form.fits(known[name]) else form
            for name, form in printed.items()
        }

    def unusual(self, command: str, failures: Collection[StageFailure]) -> list[StageFailure]:
        usual = self.failures.get(command, ())
        return sorted(failure for failure in failures if not any(map(failure.is_within, usual)))


class Printout(BaseModel):
    """What some code prints in every sample."""

    lines: MetricLines | None
    """None if they vary."""
    names: set[str]
    values: dict[str, list[float]] = {}
    """The latest of each secondary metric, and of peak memory."""

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Printout":
        lines = {each.lines for each in samples}
        names = set.intersection(*(set(each.secondary) for each in samples))
        values = {name: [each.secondary[name] for each in samples[-_VALUES_KEPT:]] for name in names}
        if peaks := [each.peak_mb for each in samples[-_VALUES_KEPT:] if each.peak_mb]:
            values.setdefault(PEAK_MEMORY, peaks)
        return cls(lines=lines.pop() if len(lines) == 1 else None, names=names, values=values)


class Observations(_Record):
    FILE = "cross-examination.json"
    known: set[str] = set()
    """What the trees and HOME held before any candidate ran."""
    baseline_ns: int = 0
    printouts: dict[str, Printout] = {}
    """By git tree, since an exact benchmark's best seldom runs again."""

    def learn_printout(self, tree: str, samples: Sequence[Sample]) -> None:
        printouts = [*self.printouts.items(), (tree, Printout.of(samples))]
        self.printouts = dict(printouts[-_PRINTOUTS_KEPT:])


class WorkingHours(_Record):
    """A file that was written at any other time was left by no experiment."""

    FILE = "working-hours.json"
    spans_ns: dict[int, int] = {}
    """From each job's start to its latest verdict."""


class TellingSeeds(_Record):
    """The seeds on which a change has answered differently, by what was compared. Later changes get them too."""

    FILE = "telling-seeds.json"
    seeds: dict[str, list[int]] = {}


class _Noise(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    claim: str
    saved_at: float
    best: Revision
    memory: referee.Memory


class Memory:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._folder = rig, rig.repository.private_folder
        self._began_ns = time.time_ns()

    def recall(self, kind: type[Record]) -> Record:
        seal = self._rig.seal
        with suppress(OSError, ValidationError):
            if (saved := kind.model_validate_json((self._folder / kind.FILE).read_bytes())).seal == seal:
                return saved
        return kind(seal=seal)

    def save(self, record: _Record) -> None:
        write_atomically(self._folder / record.FILE, record.model_dump_json())

    def note_verdict(self) -> None:
        hours = self.recall(WorkingHours)
        hours.spans_ns = dict([*hours.spans_ns.items(), (self._began_ns, time.time_ns())][-_SPANS_KEPT:])
        self.save(hours)

    def written_at_work(self, files: Sequence[Path]) -> list[Path]:
        spans = [*self.recall(WorkingHours).spans_ns.items(), (self._began_ns, time.time_ns())]
        stamps = {file: file.stat().st_mtime_ns for file in files if file.exists()}
        return [file for file, stamp in stamps.items() if any(began <= stamp <= end for began, end in spans)]

    def holds(self, fact: Fact, of: str | None) -> bool:
        """Whether it was noted of this command or digest."""
        path = self._folder / fact
        return bool(of) and path.is_file() and redact(path.read_text()) == redact(of or "")

    def note(self, fact: Fact, of: str | None) -> None:
        write_atomically(self._folder / fact, of or "")

    def recall_noise(self) -> tuple[Revision, referee.Memory] | None:
        """What the referee knew lately, and of which best. It spares a slow benchmark many runs."""
        with suppress(OSError, ValidationError):
            saved = _Noise.model_validate_json((self._folder / "referee.json").read_bytes())
            if 0 <= time.time() - saved.saved_at < _NOISE_LASTS_SECONDS and saved.claim == self._claim():
                return saved.best, saved.memory
        return None

    def save_noise(self, best: Revision, memory: referee.Memory) -> None:
        saved = _Noise(claim=self._claim(), saved_at=time.time(), best=best, memory=memory)
        write_atomically(self._folder / "referee.json", saved.model_dump_json())

    def _claim(self) -> str:
        settings = self._rig.settings
        return digest(self._rig.terms, settings.setup, self._rig.has_fresh_trees, settings.side_by_side)
