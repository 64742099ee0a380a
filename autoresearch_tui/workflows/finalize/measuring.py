"""Tries out mixes of groups on fresh checkouts."""

from collections.abc import Sequence

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal.live import Mode, Phase
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.measure.measurer import Measurer, MetricSpec
from autoresearch_tui.loop.measure.pool import open_measurer
from autoresearch_tui.loop.session import OpenSession, open_session
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.audit import Audit
from autoresearch_tui.workflows.finalize.composer import Composer
from autoresearch_tui.workflows.finalize.evaluation import Cheat, GroupResult, evaluate, join_dependent
from autoresearch_tui.workflows.finalize.groups import Group, join
from autoresearch_tui.workspace.repository import Revision

_COMMANDS = ("set-up", "check", "benchmark", "holdout")
_IN_PLACE = (
    "They ran in your checkout, where old builds and other ignored files stay, so a fresh clone may still fail. "
    "`finalize --no-in-place` tries one."
)


class Measuring(SessionJob[list[GroupResult] | None]):
    """Gives None if it was interrupted."""

    def __init__(
        self, files: SessionFiles, overrides: dict[str, object], composer: Composer, groups: list[Group]
    ) -> None:
        self._composer, self._groups = composer, groups
        self._spec = spec = spec_as_started(files, overrides)
        preflight.check_commands(spec)
        preflight.check_clean(spec, strict=False)
        super().__init__(files, spec.limits, Mode.FINALIZE)
        self.in_place = spec.settings.in_place
        self.links = [] if self.in_place else spec.settings.link
        self.commands = {label: command for label, command in spec.commands() if label in _COMMANDS}
        self.passed: list[str] = []
        """What the groups passed all together."""
        self.doubt = _IN_PLACE if self.in_place else ""
        """Why that is no proof, if it is none."""

    def work(self) -> list[GroupResult] | None:
        composer, groups = self._composer, self._groups
        with open_session(self._spec, self, agents=0) as session:
            try:
                evaluator = _FreshEvaluator(session, open_measurer(session, composer.of(groups)), composer)
                if why := evaluator.failure(groups):
                    raise self._refusal(why)
                self._note_what_passed(evaluator.base_failure)
                return evaluate(join_dependent(groups, evaluator), evaluator)
            except Stopped:
                return None

    def _refusal(self, why: str) -> UserError:
        where, cure = "", "Mend that, or `undo` the keep that is at fault."
        if not self.in_place:
            where = ", on a fresh checkout"
            cure += " If the checkout lacks something, give `--setup CMD` or `--link PATH`."
        return UserError(f"The keeps fail even all together{where}. {why}", cure)

    def _note_what_passed(self, base_failure: str) -> None:
        settings = self._spec.settings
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
        revision = self._composer.of(groups)
        if revision.tree not in self._failures:
            self._announce(f"Checking {_named(groups)}")
            try:
                self._measurer.try_out(revision, self._metric)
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
            return self._measurer.audit(*sides, self._metric, budget, self._exact, fresh=True)
        except Rejected as failure:
            return Cheat(failure.reason) if failure.outcome is Outcome.SUSPECT else failure.reason

    def _check_limits(self, revision: Revision) -> None:
        settings = self._session.spec.settings
        if (settings.guardrails or settings.holdout) and not self.base_failure:
            try:
                self._measurer.check_limits(self._composer.of([]), revision, self._metric)
            except Rejected as failure:
                if failure.outcome is not Outcome.BASE_FAILED:
                    raise
                self.base_failure = failure.reason

    def _announce(self, what: str) -> None:
        self._session.status.enter(Phase.AUDITING, what)
        self._session.job.say(f"{what}.")


def _named(groups: Sequence[Group]) -> str:
    return join(groups).label if groups else "the base"
