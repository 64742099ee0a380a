"""Brings a sample into the units of earlier ones, or refuses it."""

from collections.abc import Container
from dataclasses import replace

from autoresearch_tui.metric import Direction
from autoresearch_tui.readings import units
from autoresearch_tui.readings.benchmark_tools.suite import GEOMEAN
from autoresearch_tui.readings.metrics import AS_GOOD_AS_INFINITE, MAX_NAMES, MetricFormat, MetricReader
from autoresearch_tui.referee.sampling import MetricError, Sample
from autoresearch_tui.text import listed, one_line


def unit_of(reader: MetricReader, usual: dict[str, MetricFormat]) -> str:
    return usual[reader.key].unit if reader.key in usual else reader.unit


def comparable(
    sample: Sample,
    reader: MetricReader,
    usual: dict[str, MetricFormat],
    metric: MetricFormat | None,
    required: Container[str],
) -> Sample:
    """`usual` gains the names that are new. `metric` is how the session logs it; None if it is not printed.

    A secondary metric that cannot be compared is left out, unless it is required.
    """
    printed, value, secondary = reader.forms, sample.value, {}
    if metric:
        form = printed[reader.key]
        first = usual.setdefault(reader.key, form)
        _check_benchmarks(form.benchmarks, first.benchmarks, reader.metric == GEOMEAN)
        if form.in_passing != first.in_passing:
            now, before = (
                "ordinary output" if each.in_passing else "a METRIC line" for each in (form, first)
            )
            raise MetricError(f"The metric is printed in {now}, but was measured in {before}. Keep to one.")
        unit = metric.unit if metric.fits(first) else first.unit
        expected = MetricFormat(unit, first.direction or metric.direction)
        value = _converted(reader.metric or "The metric", value, form, expected)
    for name, amount in sample.secondary.items():
        form = printed[name]
        first = usual.setdefault(name, form) if len(usual) < 2 * MAX_NAMES else usual.get(name, form)
        try:
            secondary[name] = _converted(
                name, amount, form, MetricFormat(first.unit, first.direction or Direction.LOWER)
            )
        except MetricError:
            if name in required:
                raise
    return replace(sample, value=value, secondary=secondary)


def _check_benchmarks(now: tuple[str, ...], before: tuple[str, ...], is_mean: bool) -> None:
    """A mean is moved by dropping a slow benchmark, and as well by adding a quick one."""
    if gone := sorted({*before} - {*now}):
        raise MetricError(f"A benchmark has disappeared: {listed(gone)}. Every one must run.")
    if is_mean and (new := sorted({*now} - {*before})):
        raise MetricError(f"A benchmark has appeared: {listed(new)}. A mean of others cannot be compared.")


def _converted(name: str, value: float, form: MetricFormat, expected: MetricFormat) -> float:
    name = one_line(name, 60)
    if form.direction and expected.direction and form.direction != expected.direction:
        raise MetricError(
            f"{name} is printed with direction={form.direction}, but was measured as {expected.direction} "
            "is better. Keep to one direction."
        )
    converted = units.convert(value, form.unit, expected.unit)
    if converted is None or abs(converted) >= AS_GOOD_AS_INFINITE:
        now, before = (
            f"in {one_line(each.unit, 20)}" if each.unit else "with no unit" for each in (form, expected)
        )
        raise MetricError(f"{name} is printed {now}, but was measured {before}. Keep to one unit.")
    return converted
