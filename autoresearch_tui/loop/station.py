"""A place to measure: two trees, and a referee that knows their noise. Both sides always run at one station."""

import random
from dataclasses import dataclass, field
from typing import Protocol

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.loop.bench import HoldoutBench
from autoresearch_tui.loop.fresh import FreshTrees
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.memory import recall_memory, save_memory
from autoresearch_tui.loop.proof import is_check_blind, prove_once
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.audit import Audit, audit
from autoresearch_tui.referee.metrics import MetricError
from autoresearch_tui.referee.referee import Calibration, Referee, Rules, Verdict
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import Revision


@dataclass(frozen=True, slots=True)
class Gauge:
    """What is measured. The first run of the benchmark may have to say."""

    metric: str | None
    direction: Direction | None
    unit: str = ""


@dataclass(frozen=True, slots=True)
class Survey:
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
    rejection: Rejected | None = None
    outputs: dict[str, str] = field(default_factory=dict)

    @property
    def is_gain(self) -> bool:
        return self.rejection is None and self.verdict is not None and self.verdict.keep


class Station(Protocol):
    def survey(self, best: Revision, gauge: Gauge) -> Survey: ...

    def measure(self, best: Revision, attempt: Revision, gauge: Gauge) -> Measurement: ...

    def try_out(self, revision: Revision, gauge: Gauge) -> None:
        """Raises Rejected unless, on a fresh checkout, the check passes and the benchmark gives a value."""

    def check_limits(self, base: Revision, revision: Revision, gauge: Gauge) -> None:
        """Raises Rejected if, on fresh checkouts, it breaks a guardrail or does worse on the holdout."""

    def audit(
        self,
        baseline: Revision,
        best: Revision,
        gauge: Gauge,
        seconds: float,
        exact: bool,
        fresh: bool = False,
    ) -> Audit: ...


class LocalStation:
    """Its lab's workspace must be open."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._fresh = FreshTrees(lab)
        self._referee: Referee | None = None
        self._knows: Revision | None = None
        self._last_gain: tuple[str, Verdict] | None = None

    def survey(self, best: Revision, gauge: Gauge) -> Survey:
        lab, bench, settings = self._lab, self._lab.bench, self._lab.brief.settings
        lab.pulse.enter("calibrating", "measuring the unchanged code")
        bench.metric, bench.unit, bench.outputs = gauge.metric, gauge.unit or bench.unit, {}
        for side in Side:
            lab.workspace.assign(side, best)
        try:
            bench.check_first()
            first = bench.take(Side.BEST, random.randrange(1 << 31))
            printed = bench.last_reading
            assert printed is not None
            metric = bench.metric = (
                gauge.metric or printed.metric or ("seconds" if settings.wall_time else "metric")
            )
            stated = gauge.direction or printed.direction
            direction = bench.direction = stated or Direction.LOWER
            referee = self._new_referee(direction)
            calibration = referee.calibrate(bench, lab.pulse.progress, first)
        except (Rejected, MetricError) as failure:
            raise _broken_start(lab, failure) from failure
        self._referee, self._knows = referee, best
        lab.workspace.learn_by_products()
        prove_once(lab, best, calibration)
        unit = gauge.unit or printed.unit or ("s" if settings.wall_time else "")
        seen = lab.workspace.by_products.paths
        return Survey(
            calibration, metric, direction, not stated, unit, is_check_blind(lab.brief), seen, bench.outputs
        )

    def recall(self, gauge: Gauge, best: Revision | None = None) -> bool:
        """Takes up a recent calibration of these trees, if there is one; with `best`, only one of that code."""
        saved = recall_memory(self._lab.brief)
        if saved is None or gauge.direction is None or (best and saved[0].tree != best.tree):
            return False
        self._referee = self._new_referee(gauge.direction)
        self._knows, self._referee.memory = saved
        return True

    def remember(self, best: Revision) -> None:
        self._adopt(best)
        if self._referee and self._knows:
            save_memory(self._lab.brief, self._knows, self._referee.memory)

    def measure(self, best: Revision, attempt: Revision, gauge: Gauge) -> Measurement:
        if self._referee is None:
            self.survey(best, gauge)
        lab, measurement = self._lab, Measurement()
        self._read_as(gauge)
        lab.bench.outputs = measurement.outputs
        lab.workspace.assign(Side.BEST, best)
        lab.workspace.assign(Side.CANDIDATE, attempt)
        try:
            self._judge(best, measurement)
        except MetricError as problem:
            measurement.rejection = Rejected("benchmark_failed", str(problem))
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
        if damage := self._lab.workspace.mend_after_measuring():
            error = measurement.rejection.error if measurement.rejection else ""
            measurement.rejection = Rejected("damaged", f"The check or benchmark {damage}.", error=error)
        return bool(damage)

    def try_out(self, revision: Revision, gauge: Gauge) -> None:
        self._read_as(gauge)
        self._fresh.try_out(revision)

    def check_limits(self, base: Revision, revision: Revision, gauge: Gauge) -> None:
        assert gauge.direction
        self._read_as(gauge)
        self._fresh.check_limits(base, revision, self._new_referee(gauge.direction).rules)

    def audit(
        self,
        baseline: Revision,
        best: Revision,
        gauge: Gauge,
        seconds: float,
        exact: bool,
        fresh: bool = False,
    ) -> Audit:
        lab = self._lab
        assert gauge.direction
        self._read_as(gauge)
        hold = self._fresh.hold if fresh else lab.workspace.assign
        hold(Side.BEST, baseline)
        hold(Side.CANDIDATE, best)
        sampler = self._fresh if fresh else lab.bench
        return audit(sampler, gauge.direction, random.Random(), seconds, lab.pulse.progress, exact)

    def _read_as(self, gauge: Gauge) -> None:
        bench = self._lab.bench
        bench.metric, bench.direction, bench.unit = gauge.metric, gauge.direction, gauge.unit or bench.unit

    def _judge(self, best: Revision, measurement: Measurement) -> None:
        lab, referee = self._lab, self._referee
        assert referee is not None
        lab.pulse.enter("checking")
        lab.bench.check(Side.CANDIDATE)
        lab.pulse.enter("measuring")
        if not self._adopt(best):
            referee.meet_best(lab.bench)
            self._knows = best
        measurement.verdict = referee.judge(lab.bench, lab.pulse.progress)
        if not measurement.verdict.keep:
            return
        if lab.brief.settings.holdout:
            lab.pulse.enter("holdout")
            holdout = referee.judge_holdout(HoldoutBench(lab.bench), lab.pulse.progress)
            if not holdout.keep:
                raise Rejected("holdout", holdout.reason)
        if written := lab.workspace.written_while_measuring():
            raise Rejected(
                "altered", f"The commit is not what was measured: {listed(written)} changed while it ran."
            )

    def _adopt(self, best: Revision) -> bool:
        """Whether the referee knows this best. It does not after an undo, or a keep at another station."""
        if self._referee and self._last_gain and self._last_gain[0] == best.tree:
            self._referee.adopt(self._last_gain[1])
            self._knows, self._last_gain = best, None
        return self._knows is not None and self._knows.tree == best.tree

    def _new_referee(self, direction: Direction) -> Referee:
        settings = self._lab.brief.settings
        rules = Rules(
            direction,
            settings.min_effect,
            settings.measuring_budget,
            settings.guardrails,
            settings.noise_floor,
        )
        return Referee(rules, random.Random())


def _broken_start(lab: Lab, failure: Rejected | MetricError) -> UserError:
    output = f"\n{failure.error}\n" if isinstance(failure, Rejected) else ""
    hint = (
        ""
        if lab.brief.settings.in_place
        else " Commands run in a private worktree that holds only committed files: share ignored ones with "
        "`--link PATH`, or install with `--setup CMD`."
    )
    if hint and lab.brief.files.folder.name == SESSION_FOLDER:  # A security session never works in place.
        hint += " Or use `--in-place`."
    return UserError(
        f"The unchanged code gives no baseline. {failure}{output}", f"Mend that, then start again.{hint}"
    )
