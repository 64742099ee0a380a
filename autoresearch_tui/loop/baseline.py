"""Before the first experiment: ready the trees, learn the noise, prove the benchmark, take the baseline."""

from functools import partial

from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.stop_rules import Stopped, StopRule, halt
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.last_start import remember_start
from autoresearch_tui.loop.measurers import MeasurerPool, open_measurer
from autoresearch_tui.loop.night import quiet_baseline
from autoresearch_tui.loop.record.recovery import StartingPoint
from autoresearch_tui.loop.record.result import Count, Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.measuring.environment import PYTHON_RECIPE
from autoresearch_tui.measuring.measurer import LocalMeasurer
from autoresearch_tui.measuring.methods import is_worth_trying, may_go_side_by_side, obstacle
from autoresearch_tui.measuring.proof import BLIND_CHECK, is_check_blind
from autoresearch_tui.measuring.requests import Baseline, Calibrate
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import FEWEST_DIGITS, format_value, own_digits
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.calibration import QUIETER
from autoresearch_tui.referee.verdict import BenchmarkKind

_RECOMMENDATION = (
    "If the metric is a time or a rate, `start --side-by-side` cancels most of a busy machine's noise."
)


def open_experiments(session: OpenSession, start: StartingPoint, *, from_memory: bool = False) -> Experiments:
    history, contract = session.history, session.spec.contract
    session.status.live.run = history.next_run if start.needs_baseline else history.next_run - 1
    measurer = open_measurer(session, start.revision)
    session.budget.start_clock()
    known = contract if start.needs_baseline else history.segment
    metric = MetricSpec(known.metric, known.direction, known.unit)
    may_recall = from_memory and not start.needs_baseline
    if may_recall and isinstance(measurer, LocalMeasurer) and measurer.recall(metric, start.revision):
        check_is_blind = is_check_blind(session.benchmark)
    else:
        session.job.say("Calibrating: checking the unchanged code, and measuring it to learn the noise.")
        request = Calibrate(metric, start.revision, start.revision, may_recall=not start.needs_baseline)
        baseline = quiet_baseline(session, partial(measurer.serve, request))
        _record(session, start, baseline)
        metric, check_is_blind = (
            MetricSpec(baseline.metric, baseline.direction, baseline.unit),
            baseline.check_is_blind,
        )
    if session.spec.mode != Mode.CHAT:
        remember_start(session.spec)
    measurers = MeasurerPool(session, measurer)
    measurers.add_more(start.revision)
    session.recorder.go_on_from(start.revision)
    return Experiments(session, measurers, metric, check_is_blind)


def _record(session: OpenSession, start: StartingPoint, baseline: Baseline) -> None:
    calibration = baseline.calibration
    session.workspace.by_products.learn(baseline.by_products)
    if baseline.direction_is_assumed:
        session.job.warn(
            f"No direction is given, so {baseline.direction} counts as better. "
            "The contract's Metrics section can change that."
        )
    if baseline.check_is_blind:
        session.job.warn(
            f"Warning: {BLIND_CHECK} An editable install may lead it to your own checkout; if so, use {PYTHON_RECIPE}."
        )
    advice = _advice_on_method(session, baseline)
    if start.needs_baseline:
        result = Result(session.history.next_run, Outcome.BASELINE, calibration.summary, "baseline")
        result.count, result.outputs = (
            Count(start.revision, calibration.value, calibration.secondary),
            baseline.outputs,
        )
        session.recorder.baseline(
            result, baseline.metric, baseline.direction, baseline.unit, calibration.samples
        )
        # Nothing shows yet how close the runs to come will be.
        digits = own_digits(calibration.value) if calibration.kind == "exact" else FEWEST_DIGITS
        session.job.say(
            f"Baseline: {baseline.metric} = {format_value(calibration.value, baseline.unit, digits)}."
        )
    session.recorder.calibration(calibration)
    session.job.say(calibration.summary)
    if advice:  # It is a warning only if the user asked for what cannot be done.
        (session.job.warn if session.spec.settings.side_by_side else session.job.advise)(advice)
    if calibration.too_noisy:
        finding = f"Noisy benchmark. {calibration.too_noisy}"
        raise Stopped(halt(StopRule.NOISE, finding, f"{QUIETER} Then start again."))


def _advice_on_method(session: OpenSession, baseline: Baseline) -> str:
    """What to tell the user after a calibration.

    A flag that cannot be followed is an error. A setting gives way, since a keep may have ended what made it fit.
    So does a night, which a busy moment must not end.
    """
    spec, calibration = session.spec, baseline.calibration
    if not spec.settings.side_by_side:
        if spec.settings.side_by_side is False or not is_worth_trying(session.workspace, calibration):
            return ""
        if not may_go_side_by_side(spec.settings, MetricSpec(baseline.metric, unit=baseline.unit)):
            return _RECOMMENDATION
        return (why := calibration.not_side_by_side) and f"Pairs run in turn, because {why}."
    if calibration.kind is BenchmarkKind.EXACT:
        return "An exact metric has no noise to cancel, so it is not measured side by side."
    if not (why := obstacle(session.workspace) or calibration.not_side_by_side):
        return ""
    if spec.limits.is_night or load_settings(spec.files).side_by_side:
        return f"Cannot measure side by side: {why}. Measuring in turn."
    raise UserError(
        f"Cannot measure side by side: {why}.", "Start without `--side-by-side`, to measure in turn."
    )
