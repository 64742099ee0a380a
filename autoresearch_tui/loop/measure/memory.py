"""Carries a calibration from one process to the next, which spares a slow benchmark many runs."""

import time
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.referee.referee import Memory
from autoresearch_tui.workspace.repository import Revision, digest

_STALE_AFTER_SECONDS = 3600


class _Saved(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    claim: str
    saved_at: float
    best: Revision
    memory: Memory


def save_memory(spec: SessionSpec, best: Revision, memory: Memory) -> None:
    saved = _Saved(claim=_claim(spec), saved_at=time.time(), best=best, memory=memory)
    write_atomically(_path(spec), saved.model_dump_json())


def recall_memory(spec: SessionSpec) -> tuple[Revision, Memory] | None:
    """What the referee knew, and of which best."""
    try:
        saved = _Saved.model_validate_json(_path(spec).read_bytes())
    except (OSError, ValidationError):
        return None
    is_fresh = 0 <= time.time() - saved.saved_at < _STALE_AFTER_SECONDS
    return (saved.best, saved.memory) if is_fresh and saved.claim == _claim(spec) else None


def _claim(spec: SessionSpec) -> str:
    return digest(spec.terms, spec.settings.setup, spec.settings.in_place)


def _path(spec: SessionSpec) -> Path:
    return spec.repository.private_folder / "referee.json"
