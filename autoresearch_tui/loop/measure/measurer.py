"""A place to measure: two trees, and a referee that knows their noise. Both sides always run on one measurer."""

import random
import time
from dataclasses import dataclass, field
from typing import Protocol

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.journal.live import Phase
from autoresearch_tui.loop.agent.try_channel import Want
from autoresearch_tui.loop.measure.benchmark import Holdout
from autoresearch_tui.loop.measure.cheats.examiner import Examiner
from autoresearch_tui.loop.measure.cheats.witness import Witness
from autoresearch_tui.loop.measure.fresh import FreshSideBySide, FreshTrees
from autoresearch_tui.loop.measure.memory import recall_memory, save_memory
from autoresearch_tui.loop.measure.proof import is_check_blind, prove_once
from autoresearch_tui.loop.measure.side_by_side import SideBySide, obstacle
from autoresearch_tui.loop.measure.tries import Tried, try_change
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.metric import Direction, format_duration
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.audit import Audit, audit
from autoresearch_tui.referee.calibration import Calibration, inexact_kind
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.retest import Retest
from autoresearch_tui.referee.sampling import MetricError, OnProgress, Progress, Side
from autoresearch_tui.referee.side_by_side import SideBySideReferee, Unfit, audit_side_by_side
from autoresearch_tui.referee.verdict import BenchmarkKind, Rules, Verdict
from autoresearch_tui.suspicions import Suspicion, flag_text
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import Revision

_LONGEST_SILENCE = 15


@dataclass(frozen=True, slots=True)
class MetricSpec:
    """What is measured. The first run of the benchmark may have to say."""

    name: str | None
    direction: Direction | None
    unit: str = ""


@dataclass(frozen=True, slots=True)
class Baseline:
    """What the unchanged code showed."""

    calibration: Calibration
    metric: str
    direction: Direction
    direction_is_assumed: bool
    unit: str
    check_is_blind: bool
    by_products: list[str]
    outputs: dict[str, str]


@dataclass(slots=True)
class Measurement:
    verdict: Verdict | None = None
    noise: Calibration | None = None
    rejection: Rejected | None = None
    outputs: dict[str, str] = field(default_factory=dict)
    suspicions: list[Suspicion] = field(default_factory=list)

    @property
    def is_gain(self) -> bool:
        return self.rejection is None and self.verdict is not None and self.verdict.keep


class Measurer(Protocol):
    def take_baseline(self, best: Revision, metric: MetricSpec) -> Baseline: ...

    def measure(
        self, best: Revision, attempt: Revision, metric: MetricSpec, retest: Retest | None = None
    ) -> Measurement: ...

    def try_change(self, best: Revision, change: Revision, metric: MetricSpec, want: Want) -> Tried:
        """For the agent's eyes, and never evidence."""

    def try_out(self, revision: Revision, metric: MetricSpec) -> None:
        """Raises Rejected unless, on a fresh checkout, the check passes and the benchmark gives a value."""

    def check_limits(self, base: Revision, revision: Revision, metric: MetricSpec) -> None:
        """Raises Rejected if, on fresh checkouts, it breaks a guardrail or does worse on the holdout."""

    def audit(
        self,
        baseline: Revision,
        best: Revision,
        metric: MetricSpec,
        seconds: float,
        exact: bool,
        fresh: bool = False,
    ) -> Audit: ...


class LocalMeasurer:
    """The session's workspace must be open."""

    def __init__(self, session: OpenSession) -> None:
        self._session = session
        self._fresh = FreshTrees(session)
        self._examiner = Examiner(session)
        self._side_by_side = None
        if session.spec.settings.side_by_side and not obstacle(session.spec):
            self._side_by_side = SideBySide(session.spec, session.workspace, session.benchmark)
        self._referee: Referee | None = None
        self._knows: Revision | None = None
        self._last_gain: tuple[str, Verdict] | None = None

    def take_baseline(self, best: Revision, metric: MetricSpec) -> Baseline:
        session, benchmark, settings = self._session, self._session.benchmark, self._session.spec.settings
        session.status.enter(Phase.CALIBRATING, "measuring the unchanged code")
        benchmark.metric, benchmark.unit, benchmark.outputs = metric.name, metric.unit or benchmark.unit, {}
        for side in Side:
            session.workspace.assign(side, best)
        try:
            self._check_unchanged_code()
            with benchmark.curves.comparing(best, None, benchmark.outputs):
                first = benchmark.take(Side.BEST, random.randrange(1 << 31))
            printed = benchmark.last_reading
            assert printed is not None
            name = benchmark.metric = (
                metric.name or printed.metric or ("seconds" if settings.wall_time else "metric")
            )
            stated = metric.direction or printed.direction
            direction = benchmark.direction = stated or Direction.LOWER
            referee = self._new_referee(direction)
            witness = Witness()
            witness.samples[Side.BEST].append(first)
            sampler = witness.watching(self._side_by_side or benchmark)
            calibration = referee.calibrate(sampler, _calibrating(session), first)
        except (Rejected, MetricError) as failure:
            raise _broken_start(session, failure) from failure
        self._referee, self._knows = referee, best
        session.workspace.learn_by_products()
        self._examiner.meet_unchanged_code(best, witness)
        prove_once(session, best, calibration)
        unit = metric.unit or printed.unit or ("s" if settings.wall_time else "")
        seen = session.workspace.by_products.paths
        return Baseline(
            calibration,
            name,
            direction,
            not (stated or settings.wall_time),
            unit,
            is_check_blind(session.spec),
            seen,
            benchmark.outputs,
        )

    def _check_unchanged_code(self) -> None:
        """A second try, so that one flaky test does not cost a night. A change never gets one."""
        try:
            self._session.benchmark.check_first()
        except Rejected as failure:
            if failure.outcome is not Outcome.FAILED_CHECK:
                raise
            self._session.benchmark.check_first()
            self._session.job.warn(
                f"Warning: the check is flaky, so it will discard some good changes. {failure} "
                "It passed on a second try. Leave that test out of `check` in the settings."
            )

    def recall(self, metric: MetricSpec, best: Revision | None = None) -> bool:
        """Takes up a recent calibration of these trees, if there is one; with `best`, only one of that code."""
        saved = recall_memory(self._session.spec)
        if saved is None or metric.direction is None or (best and saved[0].tree != best.tree):
            return False
        self._referee = self._new_referee(metric.direction)
        self._knows, self._referee.memory = saved
        return True

    def remember(self, best: Revision) -> None:
        self._adopt(best)
        if self._referee and self._knows:
            save_memory(self._session.spec, self._knows, self._referee.memory)

    def measure(
        self, best: Revision, attempt: Revision, metric: MetricSpec, retest: Retest | None = None
    ) -> Measurement:
        if self._referee is None:
            self.take_baseline(best, metric)
        session, measurement = self._session, Measurement()
        self._read_as(metric)
        session.benchmark.outputs = measurement.outputs
        session.workspace.assign(Side.BEST, best)
        session.workspace.assign(Side.CANDIDATE, attempt)
        try:
            with session.benchmark.curves.comparing(best, attempt, measurement.outputs):
                self._judge(best, attempt, measurement, retest)
        except MetricError as problem:
            measurement.rejection = Rejected(Outcome.BENCHMARK_FAILED, str(problem))
        except Rejected as rejection:
            measurement.rejection = rejection
        except (UserError, OSError):
            if not self._reject_damage(measurement):
                raise
        self._reject_damage(measurement)
        if measurement.is_gain and measurement.verdict:
            self._last_gain = attempt.tree, measurement.verdict
        return measurement

    def _reject_damage(self, measurement: Measurement) -> bool:
        """Damage to a tree is the cause of whatever else went wrong."""
        if damage := self._session.workspace.mend_after_measuring():
            error = measurement.rejection.error if measurement.rejection else ""
            measurement.rejection = Rejected(
                Outcome.DAMAGED, f"The check or benchmark {damage}.", error=error
            )
        return bool(damage)

    def try_change(self, best: Revision, change: Revision, metric: MetricSpec, want: Want) -> Tried:
        self._read_as(metric)
        return try_change(self._session, best, change, want)

    def try_out(self, revision: Revision, metric: MetricSpec) -> None:
        self._read_as(metric)
        self._fresh.try_out(revision)

    def check_limits(self, base: Revision, revision: Revision, metric: MetricSpec) -> None:
        assert metric.direction
        self._read_as(metric)
        self._fresh.check_limits(base, revision, self._new_referee(metric.direction).rules)

    def audit(
        self,
        baseline: Revision,
        best: Revision,
        metric: MetricSpec,
        seconds: float,
        exact: bool,
        fresh: bool = False,
    ) -> Audit:
        session = self._session
        assert metric.direction
        self._read_as(metric)
        hold = self._fresh.hold if fresh else session.workspace.assign
        hold(Side.BEST, baseline)
        hold(Side.CANDIDATE, best)
        rules, witness = Rules(metric.direction, budget_seconds=seconds), Witness()
        result = self._compare(witness, rules, exact, fresh)
        if fresh and metric.direction.prefers(result.best, result.baseline) and (result.low_pct or 0) >= 0:
            run_seconds = witness.samples[Side.BEST][-1].seconds
            kind = BenchmarkKind.EXACT if exact else inexact_kind(run_seconds, rules)
            if found := self._examiner.examine(baseline, best, witness, kind, (result.baseline, result.best)):
                session.job.warn(f"Review this: {flag_text(found)}")
        return result

    def _compare(self, witness: Witness, rules: Rules, exact: bool, fresh: bool) -> Audit:
        session, progress = self._session, self._session.status.progress
        if self._side_by_side and not exact:
            pairs = FreshSideBySide(session, self._fresh) if fresh else self._side_by_side
            try:
                return audit_side_by_side(witness.watching_pairs(pairs), rules, random.Random(), progress)
            except Unfit as unfit:
                session.job.warn(f"Measuring in turn, because {unfit}.")
        sampler = witness.watching(self._fresh if fresh else session.benchmark)
        return audit(sampler, rules.direction, random.Random(), rules.budget_seconds, progress, exact)

    def _read_as(self, metric: MetricSpec) -> None:
        benchmark = self._session.benchmark
        benchmark.metric, benchmark.direction = metric.name, metric.direction
        benchmark.unit = metric.unit or benchmark.unit

    def _judge(
        self, best: Revision, attempt: Revision, measurement: Measurement, retest: Retest | None
    ) -> None:
        session, referee = self._session, self._referee
        assert referee is not None
        if session.spec.settings.check:
            session.status.enter(Phase.CHECKING)
            session.benchmark.check(Side.CANDIDATE)
        session.status.enter(Phase.MEASURING)
        if not self._adopt(best):
            referee.meet_best(session.benchmark)
            self._knows = best
        witness = Witness()
        sampler = witness.watching((referee.memory.at_once and self._side_by_side) or session.benchmark)
        measurement.verdict = verdict = referee.judge(sampler, session.status.progress, retest)
        measurement.noise = referee.noise_now(verdict.evidence["run_seconds"])
        if not verdict.keep:
            return
        values = verdict.evidence["reference"], verdict.value
        measurement.suspicions = self._examiner.examine(best, attempt, witness, referee.kind, values)
        if session.spec.settings.holdout:
            session.status.enter(Phase.HOLDOUT)
            witness = Witness()
            holdout = referee.judge_holdout(
                witness.watching(Holdout(session.benchmark)), session.status.progress
            )
            if not holdout.keep:
                raise Rejected(Outcome.HOLDOUT, holdout.reason)
            measurement.suspicions += self._examiner.examine_holdout(witness, verdict.gain_pct)
        if written := session.workspace.written_while_measuring():
            raise Rejected(
                Outcome.ALTERED,
                f"The commit is not what was measured: {listed(written)} changed while it ran.",
            )

    def _adopt(self, best: Revision) -> bool:
        """Whether the referee knows this best. It does not after an undo, or a keep at another measurer."""
        if self._referee and self._last_gain and self._last_gain[0] == best.tree:
            self._referee.adopt(self._last_gain[1])
            self._knows, self._last_gain = best, None
        return self._knows is not None and self._knows.tree == best.tree

    def _new_referee(self, direction: Direction) -> Referee:
        settings = self._session.spec.settings
        rules = Rules(
            direction,
            settings.min_effect,
            settings.measuring_budget,
            settings.guardrails,
            settings.noise_floor,
        )
        return (SideBySideReferee if self._side_by_side else Referee)(rules, random.Random())


def _calibrating(session: OpenSession) -> OnProgress:
    """Also says now and then that it goes on, for those who see only the printed lines."""
    began = spoke = time.monotonic()

    def report(progress: Progress) -> None:
        nonlocal spoke
        session.status.progress(progress)
        if (now := time.monotonic()) - spoke >= _LONGEST_SILENCE:
            spoke = now
            session.job.say(f"Still calibrating, after {format_duration(now - began)}.")

    return report


def _broken_start(session: OpenSession, failure: Rejected | MetricError) -> UserError:
    output = f"\n{failure.error}\n" if isinstance(failure, Rejected) else ""
    hint = (
        ""
        if session.spec.settings.in_place
        else " Commands run in a private worktree that holds only committed files: share ignored ones with "
        "`--link PATH`, or install with `--setup CMD`."
    )
    if hint and session.spec.files.folder.name == SESSION_FOLDER:  # A security session never works in place.
        hint += " Or use `--in-place`."
    return UserError(
        f"The unchanged code gives no baseline. {failure}{output}", f"Mend that, then start again.{hint}"
    )
