"""Passes a running loop, with what is left of its budget, to a detached process."""

import sys
from pathlib import Path

from pydantic import BaseModel, ValidationError

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Limits, Mode, Tally
from autoresearch_tui.system.detached import start_detached


class Handover(BaseModel):
    project: Path
    folder: Path
    mode: Mode
    overrides: dict[str, object]
    limits: Limits
    tally: Tally
    seconds_used: float


def hand_over(lab: Lab, overrides: dict[str, object], tally: Tally) -> int:
    """Starts the successor, which waits for our lock, and returns its process id."""
    files, pulse = lab.brief.files, lab.pulse
    note = lab.brief.repository.private_folder / "handover.json"
    handover = Handover(
        project=files.project,
        folder=files.folder,
        mode=lab.brief.mode,
        overrides={**overrides, "headless": True, "ask_before_keep": pulse.live.asks_before_keep},
        limits=pulse.limits,
        tally=tally,
        seconds_used=pulse.seconds_used,
    )
    write_atomically(note, handover.model_dump_json())
    command = [sys.executable, "-P", "-m", "autoresearch_tui", "start", "--take-over", str(note)]
    pid = start_detached(command, files.project, files.background_output)
    pulse.pass_to(pid)
    return pid


def read_handover(note: Path) -> Handover:
    try:
        handover = Handover.model_validate_json(note.read_bytes())
    except (OSError, ValidationError) as error:
        raise UserError("There is no loop to take over.", "Run `autoresearch-tui start`.") from error
    note.unlink()
    return handover
