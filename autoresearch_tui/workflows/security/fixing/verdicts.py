"""What one commit amounts to: its open findings, and any reason not to believe the count."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from autoresearch_tui.files import write_atomically
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.findings import closed_figures, severity_figures
from autoresearch_tui.workflows.security.fixing.case import CommitScan, FixBaseline, measure
from autoresearch_tui.workflows.security.fixing.cheats import (
    edits_since,
    refusals_on_sight,
    refusals_once_measured,
)
from autoresearch_tui.workflows.security.testing import Tester


class FixVerdict(BaseModel):
    refusals: list[str]
    figures: dict[str, int]
    measurement: CommitScan

    @classmethod
    def on(cls, measurement: CommitScan, case: FixBaseline, reasons: list[str]) -> "FixVerdict":
        figures = severity_figures(measurement.open) | case.coverage
        figures |= closed_figures(measurement.since(case.before)[0])
        return cls(refusals=list(map(one_line, reasons)), figures=figures, measurement=measurement)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, self.model_dump_json())


def judge_worktree(case_data: dict[str, Any], project: Path, save_as: Path | None) -> dict[str, Any]:
    case = FixBaseline.model_validate(case_data)
    edits = edits_since(case.commit, project)
    after, reasons = case.before, refusals_on_sight(case.before, edits)
    if not reasons:
        after = measure(project, Tester(case.config), case.tests)
        reasons = refusals_once_measured(case.before, after, edits)
    verdict = FixVerdict.on(after, case, reasons)
    if save_as and not after.scan.failures:  # A scanner may work the next time.
        verdict.save(save_as)
    return verdict.model_dump()
