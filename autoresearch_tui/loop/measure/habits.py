"""What the unchanged code does, which every later run is held to. Kept between starts."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.measure.pipelines import StageFailure
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.referee.metrics import MetricFormat


class Habits(BaseModel):
    seal: str
    forms: dict[str, MetricFormat] = {}
    """How the benchmark prints each metric."""
    failures: dict[str, set[StageFailure]] = {}
    """By command. One that is missing has not been seen to run."""

    @classmethod
    def recall(cls, spec: SessionSpec) -> "Habits":
        try:
            saved = cls.model_validate_json(_path(spec).read_bytes())
        except (OSError, ValidationError):
            return cls(seal=spec.seal)
        return saved if saved.seal == spec.seal else cls(seal=spec.seal)

    def save(self, spec: SessionSpec) -> None:
        write_atomically(_path(spec), self.model_dump_json())

    def learn_forms(self, printed: dict[str, MetricFormat]) -> None:
        """A unit stays as long as it can, so that a log holds each metric in one."""
        known = self.forms
        self.forms = {
            name: replace(form, unit=known[name].unit) if name in known and form.fits(known[name]) else form
            for name, form in printed.items()
        }

    def unusual(self, command: str, failures: set[StageFailure]) -> list[StageFailure]:
        usual = self.failures.get(command, ())
        return sorted(failure for failure in failures if not any(map(failure.is_within, usual)))


def _path(spec: SessionSpec) -> Path:
    return spec.repository.private_folder / "habits.json"
