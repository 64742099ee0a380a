"""Before the first experiment: ready the trees, learn the noise, prove the benchmark, take the baseline."""

from functools import partial

from autoresearch_tui.jobs.stop_rules import Stopped, StopRule, halt
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.last_start import remember_start
from autoresearch_tui.loop.measure import side_by_side
from autoresearch_tui.loop.measure.environment import PYTHON_RECIPE
from autoresearch_tui.loop.measure.measurer import Baseline, LocalMeasurer, MetricSpec
from autoresearch_tui.loop.measure.pool import MeasurerPool, open_measurer
from autoresearch_tui.loop.measure.proof import BLIND_CHECK, is_check_blind
from autoresearch_tui.loop.night import quiet_baseline
from autoresearch_tui.loop.record.recovery import StartingPoint
from autoresearch_tui.loop.record.result import Count, Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.metric import FEWEST_DIGITS, format_value, own_digits
from autoresearch_tui.outcomes import Outcome


def open_experiments(session: OpenSession, start: StartingPoint, *, from_memory: bool = False) -> Experiments:
    history, contract = session.history, session.spec.contract
    session.status.live.run = history.next_run if start.needs_baseline else history.next_run - 1
    measurer = open_measurer(session, start.revision)
    session.budget.start_clock()
    known = contract if start.needs_baseline else history.segment
    metric = MetricSpec(known.metric, known.direction, known.unit)
    may_recall = from_memory and not start.needs_baseline
    if may_recall and isinstance(measurer, LocalMeasurer) and measurer.recall(metric, start.revision):
        check_is_blind = is_check_blind(session.spec)
    else:
        session.job.say("Calibrating: checking the unchanged code, and measuring it to learn the noise.")
        baseline = quiet_baseline(session, partial(measurer.take_baseline, start.revision, metric))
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
            "No direction is given, so lower counts as better. The contract's Metrics section can change that."
        )
    if baseline.check_is_blind:
        session.job.warn(
            f"Warning: {BLIND_CHECK} An editable install may lead it to your own checkout; if so, use {PYTHON_RECIPE}."
        )
    advice = side_by_side.check_and_advise(session.spec, calibration)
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
        finding, _, cure = calibration.too_noisy.partition(". ")
        raise Stopped(halt(StopRule.NOISE, f"Noisy benchmark. {finding}.", f"{cure} Then start again."))
