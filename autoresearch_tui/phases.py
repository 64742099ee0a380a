"""What a job can be busy with. The values are stored in live.json and in the log."""

from enum import StrEnum


class Phase(StrEnum):
    PREPARING = "preparing"
    CALIBRATING = "calibrating"
    AUDITING = "auditing"
    PROFILING = "profiling"
    PAUSED = "paused"
    RESTING = "resting"
    IDLE = "idle"
    PROPOSING = "proposing"
    WAITING = "waiting"
    QUEUED = "queued"
    CHECKING = "checking"
    MEASURING = "measuring"
    EXAMINING = "examining"
    HOLDOUT = "holdout"
    ASKING = "asking"


EXPERIMENT_PHASES: tuple[str, ...] = tuple(Phase)[tuple(Phase).index(Phase.PROPOSING) :]
"""In their order."""
