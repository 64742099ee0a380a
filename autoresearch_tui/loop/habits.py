"""What the unchanged code does, which every later run is held to. Kept between starts."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.pipelines import StageFailure
from autoresearch_tui.referee.metrics import Form


class Habits(BaseModel):
    seal: str
    forms: dict[str, Form] = {}
    """How the benchmark prints each metric."""
    failures: dict[str, set[StageFailure]] = {}
    """By command. One that is missing has not been seen to run."""

    @classmethod
    def recall(cls, brief: Brief) -> "Habits":
        try:
            saved = cls.model_validate_json(_path(brief).read_bytes())
        except (OSError, ValidationError):
            return cls(seal=brief.seal)
        return saved if saved.seal == brief.seal else cls(seal=brief.seal)

    def save(self, brief: Brief) -> None:
        write_atomically(_path(brief), self.model_dump_json())

    def learn_forms(self, printed: dict[str, Form]) -> None:
        """A unit stays as long as it can, so that a log holds each metric in one."""
        known = self.forms
        self.forms = {
            name: replace(form, unit=known[name].unit) if name in known and form.fits(known[name]) else form
            for name, form in printed.items()
        }

    def unusual(self, command: str, failures: set[StageFailure]) -> list[StageFailure]:
        usual = self.failures.get(command, ())
        return sorted(failure for failure in failures if not any(map(failure.is_within, usual)))


def _path(brief: Brief) -> Path:
    return brief.repository.private_folder / "habits.json"
