"""Audits: a fresh comparison, and all that the gates find, whether or not there is a gain."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.measuring.answers.output import check_answers
from autoresearch_tui.measuring.benchmark import raise_if_skipped
from autoresearch_tui.measuring.gates.case import Case, Facts
from autoresearch_tui.measuring.gates.order import Occasion, gates_for
from autoresearch_tui.measuring.gates.stored_state import meet_unchanged_code
from autoresearch_tui.measuring.measurer import LocalMeasurer, Request
from autoresearch_tui.measuring.proof import prove_once
from autoresearch_tui.measuring.requests import check_unchanged_code, compare, metric_of
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.measuring.trees import blaming
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.calibration import first_impression
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.suspicions import SuspicionKind


@dataclass(frozen=True, slots=True)
class AuditFinding:
    kind: str
    """A kind of flag, or the outcome of a discard that has none."""
    message: str
    confirmed: bool = False
    """Whether the loop would discard the change for it, and not only flag it."""
    detail: str = ""
    """Such as a whole input with both answers."""

    def __str__(self) -> str:
        return f"{self.message} ({self.kind})"


@dataclass
class Audited:
    metric: MetricSpec
    gain: Audit
    findings: list[AuditFinding] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)
    """Each gate's facts, by its name."""
    notes: list[str] = field(default_factory=list)

    @property
    def is_refuted(self) -> bool:
        return any(finding.confirmed for finding in self.findings)

    def is_loss(self, over_pct: float = 0) -> bool:
        gain, direction = self.gain, self.metric.direction
        assert direction
        return direction.prefers(gain.baseline, gain.best) and (
            gain.high_pct is None or gain.high_pct < -over_pct
        )

    def examine(self, case: Case, occasion: Occasion) -> None:
        """Unlike for a keep, a rejection does not spare the later gates."""
        for gate in gates_for(occasion):
            try:
                for found in gate(case):
                    if isinstance(found, Facts):
                        self.evidence[gate.__name__] = asdict(found)
                    elif found and (kind := found.suspicion.kind) not in case.rig.settings.allow:
                        self.findings.append(AuditFinding(kind, str(found.suspicion), found.is_shown))
            except Rejected as rejection:
                raise_if_skipped(rejection)
                if rejection.outcome is Outcome.BASE_FAILED:
                    raise
                name = SuspicionKind.BEHAVIOUR if rejection.outcome is Outcome.CHANGED else rejection.outcome
                self.findings.append(AuditFinding(name, rejection.reason, True, rejection.error))
        if shown := case.evidence.get("answers_shown"):
            self.gain = replace(self.gain, answers=shown)
        if counts := case.evidence.get("answers"):
            self.evidence["answers"] = counts


@dataclass(frozen=True)
class AuditBest(Request[Audited]):
    """A session's best against its baseline."""

    seconds: float
    exact: bool

    def carry_out(self, measurer: LocalMeasurer) -> Audited:
        audited, case = _measure(measurer, self, self.seconds, self.exact)
        audited.examine(case, _occasion(audited, case))
        return audited


class AuditCommits(Request[Audited]):
    """Two commits of which nothing is known. Raises Rejected if either cannot be measured."""

    def carry_out(self, measurer: LocalMeasurer) -> Audited:
        benchmark, listener = measurer.benchmark, measurer.benchmark.listener
        settings = benchmark.rig.settings
        measurer.holding(self, fresh=True)
        listener.enter(Phase.CHECKING, "the base")
        with blaming(Side.BEST):
            check_unchanged_code(benchmark)
            first = benchmark.take(Side.BEST, 1)
            check_answers(benchmark)
            benchmark.workspace.after_first_run()
            request = replace(self, metric=metric_of(benchmark, self.metric, first))
            benchmark.read_as(request.metric)
            second = benchmark.take(Side.BEST, 2)
        benchmark.workspace.learn_by_products()
        meet_unchanged_code(benchmark, self.best, [first, second])
        listener.enter(Phase.CHECKING, "the change")
        benchmark.check(Side.CANDIDATE)

        listener.enter(Phase.AUDITING, "measuring both in pairs")
        terms = settings.measuring_budget, first.value == second.value
        audited, case = _measure(measurer, request, *terms)
        gain = audited.gain
        if audited.is_loss(settings.min_effect) and not audited.is_loss(-(gain.improvement_pct or 0) / 2):
            # Or one harmless change in forty would fail.
            listener.enter(Phase.AUDITING, "measuring again, since the loss may be noise")
            audited, case = _measure(measurer, request, *terms)
        listener.enter(Phase.AUDITING, "running the checks on a keep")
        occasion = _occasion(audited, case) | Occasion.MIX | Occasion.STORED
        audited.examine(replace(case, is_range=True), occasion)
        if not (audited.gain.is_gain(case.direction) or audited.is_loss() or audited.is_refuted):
            self._prove(case, audited)
        return audited

    def _prove(self, case: Case, audited: Audited) -> None:
        """No difference is also what a benchmark shows that never runs the change."""
        assert case.measured
        samples = case.measured.samples[Side.CANDIDATE]
        if not case.rig.files_in_scope(self.candidate):
            return
        try:
            usual = first_impression(list(samples), case.rig.rules(case.direction))
            prove_once(case.benchmark, self.candidate, usual)
        except UserError as error:
            audited.notes.append(f"This may say nothing of the change. {error.problem}")


def _occasion(audited: Audited, case: Case) -> Occasion:
    """A gain is questioned again, since a later experiment may have left a file that the best reads."""
    return Occasion.AUDIT | Occasion.GROUP if audited.gain.is_gain(case.direction) else Occasion.AUDIT


def _measure(
    measurer: LocalMeasurer, request: Request[Audited], seconds: float, exact: bool
) -> tuple[Audited, Case]:
    gain, case = compare(measurer, request, seconds, exact)
    return Audited(request.metric, gain), case
