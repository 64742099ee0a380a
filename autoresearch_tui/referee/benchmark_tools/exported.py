"""The tools' JSON."""

import json
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from autoresearch_tui.referee.benchmark_tools.timing import Timing, failed
from autoresearch_tui.referee.sampling import MetricError

_START = re.compile(r'^[ \t]*+(?=\{\s*"|\[\s*\{)', re.MULTILINE)
_MOST_STARTS = 200  # Each that is no JSON costs a pass over the text.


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
        if not each.get("skipped") and each.get("aggregate_name", "median") == "median":
            yield Timing(name, each["real_time"], each["time_unit"], may_repeat=True)


def _jmh(document: Any) -> Iterator[Timing]:
    for each in document:
        name = " ".join([*each["benchmark"].split(".")[-2:], *each.get("params", {}).values()])
        score = each["primaryMetric"]
        yield Timing(name.replace(" ", ".", 1), score["score"], score["scoreUnit"], each["mode"])


def _dotnet(document: Any) -> Iterator[Timing]:
    for each in document["Benchmarks"]:
        if not each.get("Statistics"):
            raise failed("BenchmarkDotNet", f"{each['FullName']} has no statistics.")
        yield Timing(each["FullName"], each["Statistics"]["Mean"], "ns")


def _vitest(document: Any) -> Iterator[Timing]:
    for group in (group for file in document["files"] for group in file["groups"]):
        for each in group["benchmarks"]:
            if not each.get("hz"):
                raise failed("Vitest", f"{each['name']} has no result.")
            yield Timing(each["name"], each["hz"], "ops/s", group["fullName"])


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
)


def read_exported(text: str) -> list[Timing]:
    """Of every document that starts a line of the text."""
    present = [each for each in FORMATS if each.sign in text]
    timings = []
    for document in _documents(text) if present else ():
        for each in (each for each in present if each.fits(document)):
            try:
                timings += [
                    Timing(str(name), float(value), str(unit), str(group), may_repeat)
                    for name, value, unit, group, may_repeat in each.read(document)
                ]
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
    decoder, end = json.JSONDecoder(), 0
    searches = iter(lambda: _START.search(text, end), None)
    for start in islice(searches, _MOST_STARTS):
        try:
            document, end = decoder.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            end = start.end() + 1
        else:
            yield document
