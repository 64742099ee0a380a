"""Runs a threat's test against one copy of the project."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from autoresearch_tui.callbacks import never
from autoresearch_tui.errors import UserError
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.environment import environment_in
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workflows.security import harness
from autoresearch_tui.workflows.security.config import SecuritySettings

REPEATS = 3


class TestRun(BaseModel):
    kind: Literal["fails", "passes", "broken"]
    """`fails` is only ever an assertion in the test of the threat itself."""
    detail: str = ""
    line: int | None = None
    output: str = Field(default="", exclude=True)

    def agrees_with(self, other: "TestRun") -> bool:
        return (self.kind, self.line) == (other.kind, other.line)


@dataclass(frozen=True, slots=True)
class Tester:
    config: SecuritySettings
    cancelled: Callable[[], bool] = never
    owner: str = ""
    spec: SessionSpec | None = None

    def run(self, source: str, project: Path) -> TestRun:
        python, limit = self.config.python, self.config.test_timeout
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            test, verdict = Path(scratch, "test_threat.py"), Path(scratch, "verdict.json")
            test.write_text(source, encoding="utf-8", errors="replace")
            finished = process.run(
                [python, harness.__file__, str(test), str(verdict)],
                cwd=project,
                env={**environment_in(project, self.spec), "TMPDIR": scratch, "PYTHONDONTWRITEBYTECODE": "1"},
                timeout=limit,
                cancelled=self.cancelled,
                owner=self.owner,
            )
            if finished.lacks_program:
                raise UserError(finished.output, "Set `python` in .autoresearch/security/security.toml.")
            try:
                outcome = TestRun.model_validate_json(verdict.read_bytes())
            except (OSError, ValidationError):
                early = f"It exited early with code {finished.exit_code}: {tail(finished.output, lines=1)}"
                late = f"It gave no result in {limit:g} s"
                outcome = TestRun(kind="broken", detail=late if finished.timed_out else early.rstrip(": "))
        outcome.detail, outcome.output = one_line(outcome.detail, 400), finished.output
        return outcome

    def recheck(self, source: str, project: Path) -> TestRun:
        """A sealed test passes only if it does so every time."""
        for _ in range(REPEATS):
            if (outcome := self.run(source, project)).kind != "passes":
                break
        return outcome
