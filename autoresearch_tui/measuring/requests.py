"""What a measurer can be asked to do, and what it answers."""

import random
import time
from dataclasses import asdict, dataclass, field, replace

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.measuring.answers.output import check_answers
from autoresearch_tui.measuring.benchmark import Benchmark, Reading, raise_if_skipped
from autoresearch_tui.measuring.gates.case import Case, Measured
from autoresearch_tui.measuring.gates.costs import Cost, others
from autoresearch_tui.measuring.gates.order import Occasion, examine
from autoresearch_tui.measuring.gates.same_answers import same_answers
from autoresearch_tui.measuring.gates.stored_state import meet_unchanged_code
from autoresearch_tui.measuring.measurer import Answer, LocalMeasurer, Request
from autoresearch_tui.measuring.memory import Observations
from autoresearch_tui.measuring.methods import Method, SideBySide
from autoresearch_tui.measuring.profile.folder import profile_side, profile_unchecked
from autoresearch_tui.measuring.proof import is_check_blind, prove_once
from autoresearch_tui.measuring.rig import Listener, MetricSpec
from autoresearch_tui.measuring.trees import Trees, blaming
from autoresearch_tui.metric import Direction, format_duration
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.readings.hot_spots import Profile
from autoresearch_tui.readings.names import suggested_direction
from autoresearch_tui.readings.units import ratio
from autoresearch_tui.referee.calibration import Calibration, inexact_kind
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import MetricError, OnProgress, Progress, Sample, Side
from autoresearch_tui.referee.side_by_side import QuickGain, Unfit, audit_side_by_side, is_busy, quick_gain
from autoresearch_tui.referee.total_gain import Audit, as_timed, audit
from autoresearch_tui.referee.verdict import BenchmarkKind, Rules, Verdict
from autoresearch_tui.referee.wager import Retest
from autoresearch_tui.suspicions import Suspicion, flag_text
from autoresearch_tui.workspace.repository import Revision

_LONGEST_SILENCE = 15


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


@dataclass(frozen=True)
class Calibrate(Request[Baseline]):
    """Both sides are the best."""

    may_recall: bool = False
    """Whether the noise that an earlier start learnt of this code will do."""

    def carry_out(self, measurer: LocalMeasurer) -> Baseline:
        benchmark, metric = measurer.benchmark, self.metric
        workspace, wall_time = benchmark.workspace, benchmark.rig.settings.wall_time
        benchmark.listener.enter(Phase.CALIBRATING, "measuring the unchanged code")
        benchmark.outputs = {}
        trees = measurer.holding(replace(self, metric=replace(metric, direction=benchmark.metric.direction)))
        try:
            check_unchanged_code(benchmark)
            with benchmark.curves.comparing(self.best, None, benchmark.outputs):
                first = benchmark.take(Side.BEST, random.randrange(1 << 31))
            check_answers(benchmark)
            workspace.after_first_run()
            found = metric_of(benchmark, metric, first)
            name, direction = found.name, found.direction
            assert name
            assert direction
            benchmark.read_as(MetricSpec(name, direction))
            method, calibration = measurer.method(trees), self._recalled(measurer, first)
            if not calibration:
                referee = measurer.new_referee(direction)
                calibration = referee.calibrate(method, _calibrating(benchmark.listener), first)
                measurer.referee, measurer.knows = referee, self.best
        except (Rejected, MetricError) as failure:
            raise _broken_start(benchmark, failure) from failure
        workspace.learn_by_products()
        meet_unchanged_code(benchmark, self.best, [first, *method.samples[Side.BEST]])
        prove_once(benchmark, self.best, calibration)
        unit, is_assumed = found.unit, not (metric.direction or first.printed.direction or wall_time)
        is_blind, seen = is_check_blind(benchmark), workspace.by_products.paths
        return Baseline(calibration, name, direction, is_assumed, unit, is_blind, seen, benchmark.outputs)

    def _recalled(self, measurer: LocalMeasurer, first: Reading) -> Calibration | None:
        referee = self.may_recall and measurer.recall(self.metric, self.best) and measurer.referee
        known = referee.noise_now(first.seconds) if referee else None
        if not known or known.too_noisy:
            return None
        return known if known.side_by_side or not measurer.benchmark.rig.settings.side_by_side else None


def metric_of(benchmark: Benchmark, given: MetricSpec, first: Reading) -> MetricSpec:
    """What was not given is as the first run printed it, or as its name suggests."""
    wall_time, printed = benchmark.rig.settings.wall_time, first.printed
    name, unit = (
        given.name or printed.name or ("seconds" if wall_time else "metric"),
        given.unit or printed.unit,
    )
    direction = (
        given.direction or printed.direction or (None if wall_time else suggested_direction(name, unit))
    )
    return MetricSpec(name, direction or Direction.LOWER, unit or ("s" if wall_time else ""))


@dataclass(slots=True)
class Measurement:
    verdict: Verdict | None = None
    noise: Calibration | None = None
    chose_again: bool = False
    rejection: Rejected | None = None
    outputs: dict[str, str] = field(default_factory=dict)
    suspicions: list[Suspicion] = field(default_factory=list)


@dataclass(frozen=True)
class Judge(Request[Measurement]):
    """The check, the referee's verdict and, for a would-be keep, the gates."""

    retest: Retest | None = None

    def carry_out(self, measurer: LocalMeasurer) -> Measurement:
        found = Measurement()
        if measurer.referee is None:
            measurer.serve(Calibrate(self.metric, self.best, self.best))
        elif measurer.referee.should_choose_again:
            self._choose_again(measurer, measurer.referee)
            found.chose_again = True
        benchmark, trees = measurer.benchmark, measurer.holding(self)
        benchmark.outputs = found.outputs
        try:
            with benchmark.curves.comparing(self.best, self.candidate, found.outputs):
                self._judge(measurer, trees, found)
        except MetricError as problem:
            found.rejection = Rejected(Outcome.BENCHMARK_FAILED, str(problem))
        except Rejected as rejection:
            found.rejection = rejection
        except (UserError, OSError):
            found.rejection = _damage(benchmark)
            if not found.rejection:
                raise
        found.rejection = (
            _damage(benchmark, found.rejection.error if found.rejection else "") or found.rejection
        )
        benchmark.memory.note_verdict()
        if found.verdict and found.verdict.keep and not found.rejection:
            measurer.last_gain = self.candidate.tree, found.verdict
        return found

    def _choose_again(self, measurer: LocalMeasurer, referee: Referee) -> None:
        listener, before = measurer.benchmark.listener, bool(referee.memory.at_once)
        listener.enter(Phase.CALIBRATING, "the machine's load has changed")
        method = measurer.method(measurer.holding(replace(self, candidate=self.best)))
        new = measurer.new_referee(referee.rules.direction)
        referee.memory.conditions.verdicts_otherwise = 0
        try:
            now = new.calibrate(method, listener.progress)
        except (Rejected, MetricError) as failure:  # No fault of the change.
            raise_if_skipped(failure)
        else:
            measurer.referee, measurer.knows, measurer.last_gain = new, self.best, None
            if now.side_by_side != before:
                how = "side by side" if now.side_by_side else "in turn"
                listener.say(f"The machine's load has changed, so pairs now run {how}. {now.summary}")

    def _judge(self, measurer: LocalMeasurer, trees: Trees, found: Measurement) -> None:
        benchmark, listener, referee = measurer.benchmark, measurer.benchmark.listener, measurer.referee
        assert referee
        if log := measurer.checked.pop(self.candidate.tree, ""):
            found.outputs["check.log"] = log
        elif benchmark.rig.settings.check:
            listener.enter(Phase.CHECKING)
            benchmark.check(Side.CANDIDATE)
        listener.enter(Phase.MEASURING)
        if not measurer.adopt(self.best):
            referee.meet_best(Method(trees))
            measurer.knows = self.best
        method = measurer.chosen_method(trees)
        found.verdict = verdict = referee.judge(method, listener.progress, self.retest)
        found.noise = referee.noise_now(verdict.evidence["run_seconds"])
        if verdict.keep:
            listener.enter(Phase.EXAMINING)
            gain = Measured(method.samples, referee.kind, verdict.evidence["reference"], verdict.value)
            case = Case(
                benchmark.rig, benchmark.metric, self.best.tree, self.candidate.tree, verdict, gain, trees
            )
            found.suspicions = examine(case, Occasion.KEEP)


@dataclass(slots=True)
class Tried:
    check_passed: bool = False
    sample: Sample | None = None
    gain: QuickGain | None = None
    output: str = ""
    profile: Profile | None = None
    answers: str = ""
    failure: Rejected | None = None


@dataclass(frozen=True)
class Try(Request[Tried]):
    """Runs an agent's unfinished change for its own eyes. The referee never hears of it, and no holdout runs."""

    measures: bool
    compares: bool
    profiles: bool
    answers: bool = False

    def carry_out(self, measurer: LocalMeasurer) -> Tried:
        benchmark, tried = measurer.benchmark, Tried()
        benchmark.read_as(self.metric)
        benchmark.outputs = {}
        measurer.fresh.held.clear()
        try:
            with benchmark.workspace.trying(self.best, self.candidate):
                self._run(measurer, tried)
        except Rejected as failure:
            raise_if_skipped(failure)
            tried.failure = failure
        except (UserError, OSError) as error:
            tried.failure = Rejected(Outcome.DAMAGED, str(error))
        if damage := _damage(benchmark):
            tried.sample, tried.failure = None, damage
        if tried.failure:
            measurer.checked, benchmark.tried_calls = {}, {}
        return tried

    def _run(self, measurer: LocalMeasurer, tried: Tried) -> None:
        benchmark = measurer.benchmark
        if self.profiles and (profile := profile_unchecked(benchmark, Side.CANDIDATE, self.candidate)):
            tried.profile = profile
            return
        if self.candidate.tree not in measurer.checked or not (self.measures or self.answers):
            self._check(measurer)
        tried.check_passed = True
        if self.profiles:
            tried.profile = profile_side(benchmark, Side.CANDIDATE, self.candidate)
        elif self.answers:
            case = Case(
                benchmark.rig, self.metric, self.best.tree, self.candidate.tree, trees=Trees(benchmark)
            )
            list(same_answers(case))
            tried.answers = case.evidence["answers_shown"]
        elif self.measures:
            method = measurer.chosen_method(Trees(benchmark))
            try:
                if self.compares and self.metric.direction:
                    tried.gain = quick_gain(method, self.metric.direction, random.Random())
            except Rejected as failure:  # It may be the best's. The change's own shows again below.
                raise_if_skipped(failure)
            alone, seed = method.samples[Side.CANDIDATE], random.randrange(1 << 31)
            reading = (
                alone[-1] if tried.gain else benchmark.measure(benchmark.ready(Side.CANDIDATE), seed, "try")
            )
            tried.sample, tried.output = reading, reading.ran.log

    def _check(self, measurer: LocalMeasurer) -> None:
        benchmark, measurer.checked = measurer.benchmark, {}
        benchmark.check(Side.CANDIDATE)  # It may also build what the benchmark runs.
        workspace, log = benchmark.workspace, benchmark.outputs.get("check.log")
        if (
            log
            and workspace.has_fresh_trees
            and not (benchmark.check_builds or workspace.written_while_measuring())
        ):
            measurer.checked[self.candidate.tree] = log


class TryOut(Request[None]):
    """Raises Rejected unless, on a fresh checkout, the candidate passes the check and gives a value."""

    def carry_out(self, measurer: LocalMeasurer) -> None:
        measurer.benchmark.read_as(self.metric)
        measurer.fresh.held.pop(Side.CANDIDATE, None)
        measurer.fresh.hold(Side.CANDIDATE, self.candidate)
        _meet_if_unknown(measurer, self.best)
        measurer.benchmark.check(Side.CANDIDATE)
        measurer.fresh.warm_up(Side.CANDIDATE)


class CheckLimits(Request[None]):
    """Raises Rejected if, on fresh checkouts, the candidate breaks a guardrail or does worse on the holdout."""

    def carry_out(self, measurer: LocalMeasurer) -> None:
        rig, trees = measurer.benchmark.rig, measurer.holding(self, fresh=True)
        examine(Case(rig, self.metric, self.best.tree, self.candidate.tree, trees=trees), Occasion.MIX)


@dataclass(frozen=True)
class FreshGain(Audit):
    flags: tuple[str, ...] = ()
    others: tuple[Cost, ...] = ()
    """The secondary metrics and peak memory, whether or not they got worse."""


@dataclass(frozen=True)
class Compare(Request[Audit]):
    """How much better the candidate is, on fresh checkouts. Raises Rejected if a gate rejects the gain."""

    seconds: float
    exact: bool

    def carry_out(self, measurer: LocalMeasurer) -> Audit:
        result, case = compare(measurer, self, self.seconds, self.exact)
        if found := examine(case, Occasion.GROUP if result.is_gain(case.direction) else Occasion.AUDIT):
            measurer.benchmark.listener.warn(f"Review this: {flag_text(found)}")
        result = replace(result, answers=case.evidence.get("answers_shown", ""))
        return FreshGain(
            **asdict(result), flags=tuple(flag_text([each]) for each in found), others=others(case)
        )


def compare(
    measurer: LocalMeasurer, request: Request[Answer], seconds: float, exact: bool
) -> tuple[Audit, Case]:
    benchmark, listener, direction = measurer.benchmark, measurer.benchmark.listener, request.metric.direction
    assert direction
    is_asked = benchmark.rig.settings.side_by_side
    trees, rules = measurer.holding(request, fresh=True), Rules(direction, budget_seconds=seconds)
    _meet_if_unknown(measurer, request.best)
    method, result = measurer.method(trees, in_turn=exact), None
    if isinstance(method, SideBySide) and not (is_asked or _is_better_at_once(measurer, rules)):
        method = Method(trees)
    samples = method.samples
    if isinstance(method, SideBySide):
        try:
            result = audit_side_by_side(method, rules, random.Random(), listener.progress)
        except Unfit as unfit:
            (listener.warn if is_asked else listener.say)(f"Measuring in turn, because {unfit}.")
            method = Method(trees)
            method.samples = samples
    result = result or audit(method, direction, random.Random(), seconds, listener.progress, exact)
    if ratio(request.metric.unit, "s"):
        result = as_timed(result, direction)
    kind = BenchmarkKind.EXACT if exact else inexact_kind(samples[Side.BEST][-1].seconds, rules)
    measured = Measured(samples, kind, result.baseline, result.best)
    old, new = request.best.tree, request.candidate.tree
    return result, Case(benchmark.rig, benchmark.metric, old, new, None, measured, trees)


def _meet_if_unknown(measurer: LocalMeasurer, base: Revision) -> None:
    """In a new clone, no baseline has shown whether the check builds, or what the unchanged code leaves."""
    benchmark = measurer.benchmark
    if benchmark.memory.recall(Observations).printouts:
        return
    try:
        measurer.fresh.hold(Side.BEST, base)
        check_unchanged_code(benchmark)
        first = measurer.fresh.warm_up(Side.BEST)
    except Rejected as failure:  # What the base cannot do shows where it is needed.
        raise_if_skipped(failure)
        return
    benchmark.workspace.after_first_run()
    benchmark.workspace.learn_by_products()
    meet_unchanged_code(benchmark, base, [first])


def _is_better_at_once(measurer: LocalMeasurer, rules: Rules) -> bool:
    """As the loop has chosen or, without one, as the uncounted first runs suggest."""
    if measurer.referee:
        return bool(measurer.referee.memory.at_once)
    runs = []
    for side in Side:
        with blaming(side):
            runs.append(measurer.fresh.warm_up(side))
    return is_busy(runs) and inexact_kind(min(run.seconds for run in runs), rules) is BenchmarkKind.NOISY


def _damage(benchmark: Benchmark, error: str = "") -> Rejected | None:
    """Damage to a tree is the cause of whatever else went wrong."""
    damage = benchmark.workspace.mend_after_measuring()
    return Rejected(Outcome.DAMAGED, f"The check or benchmark {damage}.", error=error) if damage else None


def check_unchanged_code(benchmark: Benchmark) -> None:
    """A second try, so that one flaky test does not cost a night. A change never gets one."""
    try:
        benchmark.check_first()
    except Rejected as failure:
        if failure.outcome is not Outcome.FAILED_CHECK:
            raise
        benchmark.check_first()
        benchmark.listener.warn(
            f"Warning: the check is flaky, so it will discard some good changes. {failure} "
            "It passed on a second try. Leave that test out of `check` in the settings."
        )


def _calibrating(listener: Listener) -> OnProgress:
    """Also says now and then that it goes on, for those who see only the printed lines."""
    began = spoke = time.monotonic()

    def report(progress: Progress) -> None:
        nonlocal spoke
        listener.progress(progress)
        if (now := time.monotonic()) - spoke >= _LONGEST_SILENCE:
            spoke = now
            listener.say(f"Still calibrating, after {format_duration(now - began)}.")

    return report


def _broken_start(benchmark: Benchmark, failure: Rejected | MetricError) -> UserError:
    output = f"\n{failure.error}\n" if isinstance(failure, Rejected) else ""
    cure = "Mend that, then start again."
    if benchmark.workspace.has_fresh_trees:
        cure += (
            " Commands run in a private worktree that holds only committed files, and nothing that an "
            "earlier run left: share ignored files with `--link PATH`, or install with `--setup CMD`."
        )
        if benchmark.rig.files.folder.name == SESSION_FOLDER:  # A security session never works in place.
            cure += " Or use `--in-place`."
        if ".cache" in benchmark.rig.repository.trees_folder.parts and "no test" in output.lower():
            cure = "Some test runners skip all below a folder named `.cache`. Unset XDG_CACHE_HOME, or change it."
    return UserError(f"The unchanged code gives no baseline. {failure}{output}", cure)
