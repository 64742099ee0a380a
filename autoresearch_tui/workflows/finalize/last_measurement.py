"""Keeps what finalize last measured, so that `--pr --no-measure` can publish it and run no project code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.requests import FreshGain
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.workflows.finalize.evaluation import GroupResult
from autoresearch_tui.workflows.finalize.groups import Group, join
from autoresearch_tui.workflows.finalize.outcome import Finalized
from autoresearch_tui.workflows.finalize.plan import BranchPlan, dropped_if_secret
from autoresearch_tui.workspace.repository import digest

_Gain = FreshGain | Audit | None


@dataclass(frozen=True, slots=True)
class _Result:
    runs: list[int]
    why_joined: tuple[str, ...]
    alone: _Gain
    with_the_rest: _Gain
    drop: bool
    remark: str
    answers_differ: bool


@dataclass(frozen=True, slots=True)
class Measurement:
    of: str
    """Its `subject`."""
    failing: list[int]
    results: list[_Result]
    passed: list[str]
    doubt: str
    total: _Gain

    def findings(self, groups: Sequence[Group]) -> list[GroupResult]:
        findings = []
        for each in self.results:
            group = join(group for group in groups if group.steps[0].run in each.runs)
            facts = each.alone, each.with_the_rest, each.drop, each.remark, each.answers_differ
            findings.append(GroupResult(replace(group, why_joined=each.why_joined), True, *facts))
        return [*map(dropped_if_secret, findings)]


_FILE = TypeAdapter(Measurement)


def subject(plan: BranchPlan, spec: SessionSpec) -> str:
    """The code, and how it is measured. A measurement holds only while both stay the same."""
    steps = [[(step.run, step.tree) for step in group.steps] for group in plan.groups]
    settings = spec.settings.model_dump(mode="json", include={"guardrails", "regex", "results", "wall_time"})
    return digest(plan.base.commit, steps, [*spec.commands()], settings, spec.contract.metric)


def save(
    spec: SessionSpec, of: str, failing: Sequence[int], findings: list[GroupResult], outcome: Finalized
) -> None:
    results = [
        _Result(
            [step.run for step in each.group.steps],
            each.group.why_joined,
            each.alone,
            each.with_the_rest,
            each.drop,
            each.remark,
            each.answers_differ,
        )
        for each in findings
    ]
    measurement = Measurement(of, [*failing], results, outcome.passed, outcome.doubt, outcome.total)
    write_atomically(_path(spec), _FILE.dump_json(measurement))


def read(plan: BranchPlan, spec: SessionSpec) -> Measurement | None:
    try:
        measurement = _FILE.validate_json(_path(spec).read_bytes())
    except (OSError, ValidationError):
        return None
    return measurement if measurement.of == subject(plan, spec) else None


def _path(spec: SessionSpec) -> Path:
    return spec.repository.private_folder / "finalized.json"
