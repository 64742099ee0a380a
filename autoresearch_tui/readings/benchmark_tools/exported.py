"""The tools' JSON."""

import json
import math
import re
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any, NamedTuple

from autoresearch_tui.readings.benchmark_tools.timing import ALLOCS, BYTES, Timing, failed
from autoresearch_tui.referee.sampling import MetricError

_START = re.compile(r'^[ \t]*+(?=\{\s*"|\[\s*\{)', re.MULTILINE)
_MOST_FALSE_STARTS = 200  # Each costs a pass over the text.


def _pytest(document: Any) -> Iterator[Timing]:
    for each in document["benchmarks"]:
        yield Timing(each["name"], each["stats"]["median"], "s", each.get("fullname", "").rpartition("::")[0])


def _hyperfine(document: Any) -> Iterator[Timing]:
    for each in document["results"]:
        if any(code != 0 for code in each.get("exit_codes", ())):
            raise failed("hyperfine", f"{each['command']} ended with an exit code other than 0.")
        yield Timing(each["command"], each.get("median", each["mean"]), "s")


def _google(document: Any) -> Iterator[Timing]:
    for each in document["benchmarks"]:
        name = each.get("run_name", each["name"])
        if each.get("error_occurred"):
            raise failed("Google Benchmark", f"{name}: {each.get('error_message')}")
        if each.get("skipped"):
            yield Timing(name, 0, "")
        elif each.get("aggregate_name", "median") == "median":
            allocations = {ALLOCS: each["allocs_per_iter"]} if "allocs_per_iter" in each else {}
            yield Timing(name, each["real_time"], each["time_unit"], may_repeat=True, allocations=allocations)


def _jmh(document: Any) -> Iterator[Timing]:
    for each in document:
        name = " ".join([*each["benchmark"].split(".")[-2:], *each.get("params", {}).values()])
        score = each["primaryMetric"]
        others = each.get("secondaryMetrics", {}).items()
        # Less than a byte is the harness's own.
        sizes = [round(one["score"]) for key, one in others if key.endswith("gc.alloc.rate.norm")]
        allocations = {BYTES: sizes[0]} if sizes else {}
        yield Timing(
            name.replace(" ", ".", 1),
            score["score"],
            score["scoreUnit"],
            each["mode"],
            allocations=allocations,
        )


def _dotnet(document: Any) -> Iterator[Timing]:
    for each in document["Benchmarks"]:
        if not each.get("Statistics"):
            raise failed("BenchmarkDotNet", f"{each['FullName']} has no statistics.")
        size = (each.get("Memory") or {}).get("BytesAllocatedPerOperation")
        allocations = {} if size is None else {BYTES: size}
        yield Timing(each["FullName"], each["Statistics"]["Mean"], "ns", allocations=allocations)


def _vitest(document: Any) -> Iterator[Timing]:
    for group in (group for file in document["files"] for group in file["groups"]):
        for each in group["benchmarks"]:
            if not each.get("hz"):
                raise failed("Vitest", f"{each['name']} has no result.")
            yield Timing(each["name"], each["hz"], "ops/s", group["fullName"])


def _vitest_report(document: Any) -> Iterator[Timing]:
    """From version 5 on. A result `fromStore` is an earlier run's."""
    tests = [test for file in document["testResults"] for test in file["assertionResults"]]
    for test, table in [(one, table) for one in tests for table in one.get("benchmarks", ())]:
        if not document["success"]:
            raise failed("Vitest", "a test did not pass.")
        for each in (each for each in table["tasks"] if not each.get("fromStore")):
            mean = each["latency"]["mean"]
            yield Timing(each["name"], mean and 1000 / mean, "ops/s", test["fullName"])


def _pyperf(document: Any) -> Iterator[Timing]:
    for each in document["benchmarks"]:
        about = document.get("metadata", {}) | each.get("metadata", {})
        mean = fmean(value for run in each["runs"] for value in run.get("values", ()))
        yield Timing(about["name"], mean, about.get("unit", "second"))


class JsonFormat(NamedTuple):
    tool: str
    key: str
    """Of its list of results. Empty where that is the whole document."""
    mark: str
    """A key of each result."""
    read: Callable[[Any], Iterator[Timing]]

    @property
    def sign(self) -> str:
        return f'"{self.mark}"'

    def fits(self, document: object) -> bool:
        results = document.get(self.key) if isinstance(document, dict) else not self.key and document
        return isinstance(results, list) and any(
            isinstance(one, dict) and self.mark in one for one in results
        )


FORMATS = (
    JsonFormat("pytest-benchmark", "benchmarks", "stats", _pytest),
    JsonFormat("hyperfine", "results", "command", _hyperfine),
    JsonFormat("Google Benchmark", "benchmarks", "real_time", _google),
    JsonFormat("JMH", "", "primaryMetric", _jmh),
    JsonFormat("BenchmarkDotNet", "Benchmarks", "FullName", _dotnet),
    JsonFormat("Vitest", "files", "groups", _vitest),
    JsonFormat("Vitest", "testResults", "assertionResults", _vitest_report),
    JsonFormat("pyperf", "benchmarks", "runs", _pyperf),
)


def read_exported(text: str) -> dict[str, list[Timing]]:
    """By tool, of every document that starts a line of the text."""
    present = [each for each in FORMATS if each.sign in text]
    timings: dict[str, list[Timing]] = {}
    for document in _documents(text) if present else ():
        for each in (each for each in present if each.fits(document)):
            try:
                for name, value, unit, group, may_repeat, allocations in each.read(document):
                    sizes = {key: float(size) for key, size in allocations.items()}
                    timing = Timing(str(name), float(value), str(unit), str(group), may_repeat, sizes)
                    timings.setdefault(each.tool, []).append(timing)
            except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
                why = f"has no {error}" if isinstance(error, KeyError) else "holds a value of the wrong type"
                raise MetricError(f"The JSON looks like {each.tool}'s, but a result {why}.") from error
    return timings


def plain_numbers(text: str) -> dict[str, float]:
    """The numbers at the top of a JSON object that is the whole text."""
    try:
        document = json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return {}
    members = document.items() if isinstance(document, dict) else ()
    return {name: value for name, value in members if isinstance(value, float) and math.isfinite(value)}


def _documents(text: str) -> Iterator[object]:
    decoder, end, false_starts = json.JSONDecoder(), 0, 0
    while false_starts < _MOST_FALSE_STARTS and (start := _START.search(text, end)):
        try:
            document, end = decoder.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            end, false_starts = start.end() + 1, false_starts + 1
        else:
            yield document
