"""What a dry run says about the session to come."""

from autoresearch_tui.metric import format_duration, format_pct, format_value
from autoresearch_tui.referee.calibration import CALIBRATION_SECONDS, QUIETER, pairs_in
from autoresearch_tui.referee.verdict import BenchmarkKind
from autoresearch_tui.text import counted, listed
from autoresearch_tui.workflows.plan import remedies
from autoresearch_tui.workflows.plan.dry_run import Findings
from autoresearch_tui.workflows.plan.plan import Plan

# Typical numbers of benchmark runs: to calibrate, for one experiment, and for the audit at the end.
_RUNS = {BenchmarkKind.EXACT: (5, 1.5, 2), BenchmarkKind.NOISY: (29, 12, 32), BenchmarkKind.SLOW: (3, 2, 6)}
_UNPAIRED_RUNS = 5  # Of a noisy calibration.
_SLOW_SECONDS = 30


def measuring_seconds(findings: Findings, experiments: int, budget: float) -> float:
    """For a whole session, without the agent's own time."""
    run = findings.calibration.run_seconds
    calibrating, experiment, audit = (
        min(runs * run, max(budget, 3 * run)) for runs in _RUNS[findings.calibration.kind]
    )
    if findings.calibration.kind is BenchmarkKind.NOISY:
        calibrating = min(calibrating, (_UNPAIRED_RUNS + 2 * pairs_in(CALIBRATION_SECONDS, run)) * run)
    return calibrating + audit + experiments * (experiment + findings.check_seconds)


def baseline(plan: Plan, findings: Findings) -> str:
    value = format_value(findings.calibration.value, plan.measure.unit if plan.measure else "")
    return f"{findings.metric} = {value} ({plan.direction} is better)"


def figures(plan: Plan, findings: Findings, experiments: int, budget: float) -> dict[str, str]:
    calibration = findings.calibration
    runs = counted(len(calibration.samples), "run")
    if calibration.kind is BenchmarkKind.EXACT:
        noise = f"none in {runs}, so any gain can be confirmed"
    elif calibration.noise_pct is None:
        low, high = min(calibration.samples), max(calibration.samples)
        noise = f"from {format_value(low, among=[high])} to {format_value(high, among=[low])} in {runs}"
    else:
        size, smallest = (
            format_pct(pct, signed=False) for pct in (calibration.noise_pct, calibration.detectable_pct)
        )
        how = "side by side" if findings.side_by_side and not findings.machine_is_busy else f"in {runs}"
        noise = f"{size} {how}; gains from about {smallest} can be confirmed"
    checking = f", and {format_duration(findings.check_seconds)} for the check" if plan.check else ""
    length = format_duration(measuring_seconds(findings, experiments, budget))
    return {
        "Baseline": baseline(plan, findings),
        "Noise": noise,
        "One run": f"{format_duration(calibration.run_seconds)}{checking}",
        "Session": f"about {length} for {counted(experiments, 'experiment')}, plus the agent's time",
    }


def proved(plan: Plan, findings: Findings) -> list[str]:
    facts = ["The metric notices when the files in scope are broken."]
    if plan.check and not findings.check_is_blind:
        facts.append("The check passes now, and fails when they are broken.")
    return facts


def warnings(plan: Plan, findings: Findings) -> list[str]:
    calibration, recipe = findings.calibration, plan.measure and plan.measure.recipe
    found = []
    if recipe and calibration.value == recipe.kind.best and plan.direction is recipe.kind.direction:
        found.append(f"{findings.metric} is {calibration.value:g} already, so there is nothing to gain.")
    if findings.machine_is_busy:
        found.append("Other work holds up the benchmark, so it will be measured side by side if it can be.")
    elif calibration.too_noisy:
        found.append(f"{calibration.too_noisy} {QUIETER}")
    if calibration.run_seconds > _SLOW_SECONDS:
        found.append("A run is slow, so keeps will rest on few of them. A smaller workload would help.")
    if findings.metric_files:
        found.append(
            f"The scope holds code that computes the metric: {listed(findings.metric_files)}. An agent could "
            "improve the number and not the work. Keep that code in a file that is off limits."
        )
    if remedies.is_retried(plan.check):
        which = f" ({listed(plan.flaky_tests)})" * bool(plan.flaky_tests)
        found.append(
            f"The check is flaky{which}, so it gets {remedies.TRIES} tries. "
            "A change that fails it only at times may be kept."
        )
    if not plan.check:
        found.append("There is no check, so a change that improves the metric by breaking things is kept.")
    elif findings.check_is_blind:
        found.append("The check passes even when the files in scope are broken.")
    return found
