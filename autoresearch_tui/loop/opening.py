"""Before the first experiment: ready the trees, learn the noise, prove the benchmark, take the baseline."""

import random

from autoresearch_tui.errors import UserError
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.memory import recall_memory
from autoresearch_tui.loop.proof import BLIND_CHECK, blind_check_marker, is_check_blind, prove_benchmark
from autoresearch_tui.loop.recovery import reconcile
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.loop.stops import Stopped, halt
from autoresearch_tui.loop.surroundings import PYTHON_RECIPE
from autoresearch_tui.metric import Direction, format_value
from autoresearch_tui.referee.metrics import MetricError
from autoresearch_tui.referee.referee import Calibration, Referee, Rules
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.repository import Revision, digest


def open_experiments(lab: Lab, *, from_memory: bool = False) -> Experiments:
    session = lab.recorder.session
    start = reconcile(lab.brief, lab.recorder, lab.say)
    lab.pulse.live.run = session.next_run if start.needs_baseline else session.next_run - 1
    lab.workspace.open(start.revision, lab.bench.set_up)
    lab.pulse.start_clock()
    lab.pulse.enter("calibrating", "measuring the unchanged code")
    if not start.needs_baseline:
        lab.bench.metric, lab.bench.direction = session.segment.metric, session.segment.direction
        if from_memory and lab.bench.direction and (memory := recall_memory(lab.brief, start.revision)):
            referee = Referee(_rules(lab, lab.bench.direction), random.Random())
            referee.memory = memory
            return Experiments(lab, referee, start.revision)
    try:
        referee, calibration, direction, unit = _calibrate(lab, start.needs_baseline)
    except (Rejected, MetricError) as failure:
        raise _broken_start(lab, failure) from failure
    lab.workspace.learn_by_products()
    _prove(lab, start.revision, calibration)
    if is_check_blind(lab.brief):
        lab.say(
            f"Warning: {BLIND_CHECK} An editable install may lead it to your own checkout; if so, use {PYTHON_RECIPE}."
        )
    if start.needs_baseline:
        metric = lab.bench.metric or ""
        lab.recorder.outputs(session.next_run, lab.bench.outputs)
        lab.recorder.baseline(start.revision, calibration, metric, direction, unit)
        lab.say(f"Baseline: {metric} = {format_value(calibration.value, unit)}.")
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
    return Experiments(lab, referee, start.revision)


def _calibrate(lab: Lab, is_baseline: bool) -> tuple[Referee, Calibration, Direction, str]:
    bench, contract, settings = lab.bench, lab.brief.contract, lab.brief.settings
    rng = random.Random()
    bench.check_first()
    first = bench.take(Side.BEST, rng.randrange(1 << 31))
    printed = bench.last_reading
    assert printed is not None
    bench.metric = bench.metric or printed.metric or ("seconds" if settings.wall_time else "metric")
    logged = None if is_baseline else lab.recorder.session.segment.direction
    direction = contract.direction or logged or printed.direction
    if direction is None:
        direction = Direction.LOWER
        lab.say(
            "No direction is given, so lower counts as better. The contract's Metrics section can change that."
        )
    unit = contract.unit or printed.unit or ("s" if settings.wall_time else "")
    bench.direction = direction
    referee = Referee(_rules(lab, direction), rng)
    return referee, referee.calibrate(bench, lab.pulse.progress, first), direction, unit


def _rules(lab: Lab, direction: Direction) -> Rules:
    settings = lab.brief.settings
    return Rules(
        direction, settings.min_effect, settings.measuring_budget, settings.guardrails, settings.noise_floor
    )


def _prove(lab: Lab, best: Revision, calibration: Calibration) -> None:
    brief, settings = lab.brief, lab.brief.settings
    # Breaking the sources can cost a full rebuild, so a proof stands until what it rests on changes.
    proved = brief.repository.private_folder / "proved"
    claim = digest(brief.seal, brief.contract.scope, settings.setup, settings.link, settings.check)
    if settings.in_place or settings.skip_proof or (proved.exists() and proved.read_text() == claim):
        return
    lab.pulse.enter("calibrating", "proving that the benchmark runs the code in scope")
    paths = brief.files_in_scope(best)
    if not paths:
        raise UserError(
            "The scope matches no committed file.",
            "Correct Files in Scope in the contract, or pass `--skip-proof` if the agent is to create the files.",
        )
    check_noticed = prove_benchmark(lab.bench, lab.workspace, best, paths, calibration)
    blind_check_marker(brief).write_text("" if check_noticed else settings.check or "")
    proved.write_text(claim)


def _broken_start(lab: Lab, failure: Rejected | MetricError) -> UserError:
    output = f"\n{failure.error}\n" if isinstance(failure, Rejected) else ""
    hint = (
        ""
        if lab.brief.settings.in_place
        else " Commands run in a private worktree that holds only committed files: share ignored ones with "
        "`--link PATH`, install with `--setup CMD`, or use `--in-place`."
    )
    return UserError(
        f"The unchanged code gives no baseline. {failure}{output}", f"Mend that, then start again.{hint}"
    )
