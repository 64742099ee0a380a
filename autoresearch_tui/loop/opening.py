"""Before the first experiment: ready the trees, learn the noise, prove the benchmark, take the baseline."""

from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.last_start import remember_start
from autoresearch_tui.loop.proof import BLIND_CHECK, is_check_blind
from autoresearch_tui.loop.recovery import StartingPoint
from autoresearch_tui.loop.station import Gauge, LocalStation, Survey
from autoresearch_tui.loop.stations import Stations, open_station
from autoresearch_tui.loop.stops import Stopped, halt
from autoresearch_tui.loop.surroundings import PYTHON_RECIPE
from autoresearch_tui.metric import FEWEST_DIGITS, format_value, own_digits


def open_experiments(lab: Lab, start: StartingPoint, *, from_memory: bool = False) -> Experiments:
    session, contract = lab.recorder.session, lab.brief.contract
    lab.pulse.live.run = session.next_run if start.needs_baseline else session.next_run - 1
    station = open_station(lab, start.revision)
    lab.pulse.start_clock()
    known = contract if start.needs_baseline else session.segment
    gauge = Gauge(known.metric, known.direction, known.unit)
    may_recall = from_memory and not start.needs_baseline
    if may_recall and isinstance(station, LocalStation) and station.recall(gauge, start.revision):
        check_is_blind = is_check_blind(lab.brief)
    else:
        survey = station.survey(start.revision, gauge)
        _record(lab, start, survey)
        gauge, check_is_blind = Gauge(survey.metric, survey.direction, survey.unit), survey.check_is_blind
    if lab.brief.mode != "chat":
        remember_start(lab.brief)
    stations = Stations(lab, station)
    stations.add_more(start.revision)
    return Experiments(lab, stations, gauge, start.revision, check_is_blind)


def _record(lab: Lab, start: StartingPoint, survey: Survey) -> None:
    calibration = survey.calibration
    lab.workspace.by_products.learn(survey.by_products)
    if survey.direction_is_assumed:
        lab.say(
            "No direction is given, so lower counts as better. The contract's Metrics section can change that."
        )
    if survey.check_is_blind:
        lab.say(
            f"Warning: {BLIND_CHECK} An editable install may lead it to your own checkout; if so, use {PYTHON_RECIPE}."
        )
    if start.needs_baseline:
        lab.recorder.outputs(lab.recorder.session.next_run, survey.outputs)
        lab.recorder.baseline(start.revision, calibration, survey.metric, survey.direction, survey.unit)
        # Nothing shows yet how close the runs to come will be.
        digits = own_digits(calibration.value) if calibration.kind == "exact" else FEWEST_DIGITS
        lab.say(f"Baseline: {survey.metric} = {format_value(calibration.value, survey.unit, digits)}.")
    lab.recorder.event(
        "calibration",
        kind=calibration.kind,
        noise_pct=calibration.noise_pct,
        detectable_pct=calibration.detectable_pct,
        run_seconds=calibration.run_seconds,
        summary=calibration.summary,
    )
    lab.say(calibration.summary)
    if calibration.too_noisy:
        finding, _, advice = calibration.too_noisy.partition(". ")
        raise Stopped(halt("noise", f"Noisy benchmark. {finding}.", f"{advice} Then start again."))
