"""Passes a running job, with what is left of its budget, to a detached process."""

import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically
from autoresearch_tui.jobs.budget import Budget, Counts, Limits
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.system.process import start_detached


class Handover(BaseModel):
    options: dict[str, Any]
    """Whatever the successor's command needs."""
    limits: Limits
    counts: Counts
    seconds_used: float

    def budget(self) -> Budget:
        return Budget(self.limits, self.counts, self.seconds_used)


def hand_over(job: SessionJob[Any], command: str, options: dict[str, Any], note: Path) -> None:
    """Starts the successor, which waits for our lock."""
    budget = job.budget
    left = Handover(
        options=options, limits=budget.limits, counts=budget.counts, seconds_used=budget.seconds_used
    )
    write_atomically(note, left.model_dump_json().encode())
    words = [sys.executable, "-P", "-m", "autoresearch_tui", command, "--take-over", str(note)]
    job.status.pass_to(start_detached(words, job.files.project, job.files.background_output))


def read_handover(note: Path) -> Handover:
    try:
        handover = Handover.model_validate_json(note.read_bytes())
    except (OSError, ValidationError) as error:
        raise UserError("There is no loop to take over.", "Run `autoresearch-tui start`.") from error
    note.unlink()
    return handover
