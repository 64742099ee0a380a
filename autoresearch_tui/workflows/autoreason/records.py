"""What a tournament writes down, and reading it back. The screen and the session list know only this."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, write_atomically
from autoresearch_tui.journal.live import LiveState
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import one_line

FORMAT = 1
RECORD = "tournament.json"
ORIGINAL = "original.md"
FINAL = "final.md"
CALLS = "calls"
PAUSED = ".paused"
QUIT = ".quit"

StopReason = Literal["converged", "max_passes", "cost_budget", "interrupted", "no_quorum", "failed"]
Redacted = Annotated[str, AfterValidator(lambda text: redact(text.encode(errors="replace").decode()))]


class StoredModel(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=2) + "\n")


class Terms(StoredModel):
    """What the document must be. Every role is told the same."""

    task: Redacted = ""
    kind: Redacted = ""
    boundaries: Redacted = ""
    shape: Redacted = ""
    criteria: list[Redacted] = []
    max_words: int | None = None
    max_chars: int | None = None
    mode: Literal["artifact", "source"] = "artifact"


class Call(StoredModel):
    step: str
    role: str
    prompt: str
    reply: str = ""
    problem: Redacted = ""
    """Why the reply is of no use."""
    halts: int = 0
    """How often the tournament had halted before."""
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Ballot(StoredModel):
    judge: int
    labels: dict[str, str]
    """The version behind each label, in the order shown."""
    ranking: list[str] | None = None
    """Versions, best first. None if the ballot could not be read."""
    reply: Redacted = ""
    problem: Redacted = ""


class Vote(StoredModel):
    ballots: list[Ballot] = []
    scores: dict[str, int] = {}
    winner: str | None = None
    """None until the vote is counted."""

    @property
    def rankings(self) -> list[list[str]]:
        return [ballot.ranking for ballot in self.ballots if ballot.ranking]

    @property
    def votes(self) -> dict[str, int]:
        """How many judges put each version first."""
        return {version: sum(ranking[0] == version for ranking in self.rankings) for version in self.scores}


class Pass(Vote):
    number: int
    merge_labels: dict[str, str] = {}
    """The version behind each label that the synthesizer saw."""
    words: dict[str, int] = {}
    findings: dict[str, list[Redacted]] = {}
    """What code found wrong with each version. The judges are told."""
    ruling: str = ""
    """Why the winner is not simply the version with the most points."""
    cost_usd: float | None = None


class Ending(StoredModel):
    reason: StopReason
    message: Redacted
    cure: Redacted = ""

    @property
    def finished(self) -> bool:
        return self.reason in ("converged", "max_passes")

    @property
    def halted(self) -> bool:
        return self.reason in ("no_quorum", "failed")


class Live(StoredModel):
    pid: int
    pid_started: float
    phase: str = "starting"
    waiting_until: float | None = None
    """When a rate limit is expected to lift."""


class Tournament(StoredModel):
    format: int = FORMAT
    name: Redacted
    key: str
    """A digest of the input and of the terms as typed, by which the same command finds this again."""
    seed: int
    created_at: str
    terms: Terms
    judges: int = Field(ge=1)
    max_passes: int = 5
    final_judges: int = 0
    writer: Redacted = ""
    judge: Redacted = ""
    passes: list[Pass] = []
    comparison: Vote | None = None
    """Between `original` and `result`; the winner may be `tie`."""
    calls: int = 0
    halts: int = 0
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    warnings: list[Redacted] = []
    """What code found wrong with the result."""
    stop: Ending | None = None
    live: Live | None = None

    @property
    def winners(self) -> list[str]:
        return [played.winner for played in self.passes if played.winner]

    @property
    def running(self) -> bool:
        return self.live is not None and LiveState(self.live.pid, self.live.pid_started).is_alive()

    @property
    def stop_reason(self) -> StopReason | None:
        """None while it runs. A killed process leaves no word of its own."""
        return self.stop.reason if self.stop else None if self.running else "interrupted"


@dataclass(frozen=True, slots=True)
class TournamentSummary:
    folder: Path
    name: str
    passes: int
    stop_reason: str | None
    """None while it runs, and `unreadable` for a damaged record."""
    updated_at: float


def list_tournaments(files: SessionFiles) -> list[TournamentSummary]:
    """Newest first."""
    found = []
    for path in files.tournaments.glob(f"*/{RECORD}"):
        with suppress(OSError):
            found.append(_summary(path.parent, path.stat().st_mtime))
    return sorted(found, key=lambda summary: summary.updated_at, reverse=True)


def _summary(folder: Path, updated_at: float) -> TournamentSummary:
    try:
        record = read_tournament(folder)
    except UserError:
        return TournamentSummary(folder, one_line(folder.name), 0, "unreadable", updated_at)
    return TournamentSummary(
        folder, one_line(record.name), len(record.winners), record.stop_reason, updated_at
    )


def read_tournament(folder: Path) -> Tournament:
    path = folder / RECORD
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer version.", "Upgrade autoresearch-tui.")
        return Tournament.model_validate(data)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.", "Check the path and its rights.") from error
    except (ValidationError, ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged.", "The texts beside it can still be read.") from error


def pass_folder(folder: Path, number: int) -> Path:
    return folder / f"pass-{number:02}"


def read_text(path: Path) -> str:
    """Empty if it is not written yet."""
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def write_text(path: Path, text: str) -> None:
    """Whole and on the disk before the next step, because what it holds was paid for."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode(errors="replace"))  # The user's document is never redacted.
    with path.open("rb+") as file:
        os.fsync(file.fileno())
