"""What the tools that run nothing answer. The names of the details are Pi Autoresearch's."""

import math
from statistics import fmean, median, stdev
from typing import Any, NamedTuple

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, write_atomically
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.loop.control import require_session
from autoresearch_tui.metric import Direction
from autoresearch_tui.readings.metrics import MetricReader, parse_metrics
from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.reports.markdown import dashboard_markdown
from autoresearch_tui.reports.status import status_text
from autoresearch_tui.system.git import Git

_NOISY_ABOVE_PCT = 5


class ToolAnswer(NamedTuple):
    text: str
    details: dict[str, Any]
    """Complete without the text, since some hosts show the model only this."""


def state(files: SessionFiles) -> ToolAnswer:
    session = _session(files)
    segment = session.segment
    config = {"name": session.name, "metric": segment.metric, "direction": segment.direction}
    text = status_text(session)
    return ToolAnswer(
        text,
        {
            **_headline(session),
            "config": {**config, "unit": segment.unit} if session.log_exists else None,
            "keptCount": segment.kept,
            "discardedCount": segment.discarded,
            "crashedCount": segment.crashed,
            "isPaused": session.paused,
            "state": session.state,
            "stopReason": session.stop_reason,
            "nextRun": session.next_run,
            "problemCount": session.problem_count,
            "summary": text,
        },
    )


def dashboard(files: SessionFiles, write_file: bool) -> ToolAnswer:
    session = _session(files)
    text = dashboard_markdown(session)
    if write_file:
        require_session(files)
        write_atomically(files.dashboard, text)
    return ToolAnswer(text, {**_headline(session), "wrote": write_file, "dashboard": text})


def metric(files: SessionFiles, output: str, primary: str | None) -> ToolAnswer:
    reader = MetricReader(primary or None, None)
    reader.feed(output)
    try:
        sample = reader.sample(seconds=0)
    except MetricError as error:
        raise UserError(str(error), "Pass the benchmark's whole output.") from error
    readings = parse_metrics(output)
    own = reader.values
    spread = _variation_pct(own)
    threshold = load_settings(files).noise_floor or _NOISY_ABOVE_PCT
    noisy = spread is None or spread > threshold
    direction = reader.direction or Direction.LOWER
    return ToolAnswer(
        f"{reader.metric} = {median(own):g} ({direction} is better), the median of {len(own)}."
        + f" The samples vary by more than {threshold:g}%." * noisy,
        {
            "primaryMetric": reader.metric,
            "primaryMedian": median(own),
            "primaryDirection": direction,
            "primarySamples": own,
            "primaryCV": spread,
            "noisy": noisy,
            "noiseThreshold": threshold,
            "allMetrics": [{"name": r.name, "value": r.value, "attrs": r.attrs} for r in readings],
            "secondaryMetrics": dict(sample.secondary),
            "commit": Git(files.project).ask("rev-parse", "--short", "HEAD"),
        },
    )


def _variation_pct(values: list[float]) -> float | None:
    """The sample's standard deviation against its mean; None where values that differ average zero."""
    if len(set(values)) == 1:
        return 0.0
    mean = abs(fmean(values))
    variation = 100 * stdev(values) / mean if mean else math.inf
    return variation if math.isfinite(variation) else None


def _session(files: SessionFiles) -> Session:
    source = locate(files.project)
    if not source.log.exists():
        require_session(files)
    return load_session(source)


def _headline(session: Session) -> dict[str, Any]:
    segment = session.segment
    return {
        "runCount": len(segment.runs),
        "bestMetric": segment.best and segment.best.value,
        "bestRun": segment.best and segment.best.number,
        "baselineMetric": segment.baseline and segment.baseline.value,
    }
