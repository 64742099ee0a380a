"""Tries out mixes of groups on fresh checkouts."""

from collections.abc import Sequence

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.measurers import open_measurer
from autoresearch_tui.loop.record.keeps import Chain, first_failing
from autoresearch_tui.loop.session import OpenSession, open_session
from autoresearch_tui.measuring.measurer import Measurer
from autoresearch_tui.measuring.requests import CheckLimits, Compare, TryOut
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.workflows.finalize.composer import Composer
from autoresearch_tui.workflows.finalize.evaluation import (
    Changed,
    Cheat,
    GroupResult,
    evaluate,
    join_dependent,
)
from autoresearch_tui.workflows.finalize.groups import Group, join
from autoresearch_tui.workflows.finalize.plan import BranchPlan, dropped_if_secret
from autoresearch_tui.workspace.repository import Revision

_COMMANDS = ("set-up", "check", "benchmark", "answers", "holdout")
_IN_PLACE = (
    "They ran in your checkout, where old builds and other ignored files stay, so a fresh clone may still fail. "
    "`finalize --no-in-place` tries one."
)


class NeedsConflicting(Exception):
    """A keep applies, but fails on a base that lacks the earlier keeps that conflict."""

    def __init__(self, run: int) -> None:
        self.run = run


class Measuring(SessionJob[list[GroupResult] | None]):
    """Gives None if it was interrupted."""

    def __init__(
        self, files: SessionFiles, overrides: dict[str, object], composer: Composer, plan: BranchPlan
    ) -> None:
        self._composer, self._groups = composer, plan.groups
        self._chain = Chain(plan.base, [*join(plan.groups).steps], conflicts=[*plan.conflicts])
        self.spec = spec = spec_as_started(files, overrides)
        preflight.check_commands(spec)
        preflight.check_clean(spec, strict=False)
        super().__init__(files, spec.limits, Mode.FINALIZE)
        self.links = spec.settings.link if spec.has_fresh_trees else []
        self.commands = {label: command for label, command in spec.commands() if label in _COMMANDS}
        self.passed: list[str] = []
        """What the groups passed all together."""
        self.total: Audit | None = None
        self.doubt = "" if spec.has_fresh_trees else _IN_PLACE
        """Why that is no proof, if it is none."""

    def work(self) -> list[GroupResult] | None:
        composer, groups = self._composer, self._groups
        with open_session(self.spec, self, agents=0) as session:
            try:
                evaluator = _FreshEvaluator(session, open_measurer(session, composer.of(groups)), composer)
                if why := evaluator.failure(groups):
                    run = first_failing(
                        self._chain, lambda tree, name: evaluator.failure_of(composer.on_base(tree), name)
                    )
                    raise NeedsConflicting(run) if run else self._refusal(why)
                self._note_what_passed(evaluator.base_failure)
                findings = [*map(dropped_if_secret, evaluate(join_dependent(groups, evaluator), evaluator))]
                if offered := [finding for finding in findings if not finding.drop]:
                    total = (
                        evaluator.gain([], [each.group for each in offered])
                        if offered[1:]
                        else offered[0].alone
                    )
                    self.total = total if isinstance(total, Audit) else None
                return findings
            except Stopped:
                return None

    def _refusal(self, why: str) -> UserError:
        where, cure = (
            "",
            "Mend that, or leave out the keep that is at fault with `undo`, `--upto` or `--without`.",
        )
        if self.spec.has_fresh_trees:
            where = ", on a fresh checkout"
            cure += " If the checkout lacks something, give `--setup CMD` or `--link PATH`."
        return UserError(f"The keeps fail even all together{where}. {why}", cure)

    def _note_what_passed(self, base_failure: str) -> None:
        settings = self.spec.settings
        self.passed = ["the check"] * bool(settings.check) + ["the benchmark"]
        limits = ["the guardrails"] * bool(settings.guardrails) + ["the holdout"] * bool(settings.holdout)
        if base_failure:
            missed = f"The base gives nothing to compare with for {' and '.join(limits)}. {base_failure}"
            self.doubt = f"{missed} {self.doubt}".strip()
        else:
            self.passed += limits


class _FreshEvaluator:
    def __init__(self, session: OpenSession, measurer: Measurer, composer: Composer) -> None:
        segment = session.history.segment
        self.metric = segment.metric
        self.direction = segment.direction or Direction.LOWER
        self._exact = segment.calibration is not None and segment.calibration.kind == "exact"
        self._session = session
        self._composer = composer
        self._measurer = measurer
        self._metric = MetricSpec(self.metric, self.direction, segment.unit)
        self._failures: dict[str, str | None] = {}
        self.base_failure = ""
        """Why the guardrails and the holdout cannot be held against the base, if they cannot."""

    def failure(self, groups: Sequence[Group]) -> str | None:
        return self.failure_of(self._composer.of(groups), _named(groups))

    def failure_of(self, revision: Revision, name: str) -> str | None:
        if revision.tree not in self._failures:
            self._announce(f"Checking {name}")
            try:
                self._measurer.serve(TryOut(self._metric, self._composer.of([]), revision))
                self._check_limits(revision)
                self._failures[revision.tree] = None
            except Rejected as failure:
                self._failures[revision.tree] = failure.reason
        return self._failures[revision.tree]

    def gain(self, before: Sequence[Group], after: Sequence[Group]) -> Audit | str:
        self._announce(f"Measuring {_named(after)} against {_named(before)}")
        sides = self._composer.of(before), self._composer.of(after)
        budget = self._session.spec.settings.measuring_budget
        try:
            return self._measurer.serve(Compare(self._metric, *sides, budget, self._exact))
        except Rejected as failure:
            kinds: dict[Outcome, type[str]] = {Outcome.SUSPECT: Cheat, Outcome.CHANGED: Changed}
            return kinds.get(failure.outcome, str)(failure.reason)

    def _check_limits(self, revision: Revision) -> None:
        settings = self._session.spec.settings
        if (settings.guardrails or settings.holdout) and not self.base_failure:
            try:
                self._measurer.serve(CheckLimits(self._metric, self._composer.of([]), revision))
            except Rejected as failure:
                if failure.outcome is not Outcome.BASE_FAILED:
                    raise
                self.base_failure = failure.reason

    def _announce(self, what: str) -> None:
        self._session.status.enter(Phase.AUDITING, what)
        self._session.job.say(f"{what}.")


def _named(groups: Sequence[Group]) -> str:
    return join(groups).label if groups else "the base"
