"""The tools' terminal output."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autoresearch_tui.referee.benchmark_tools.timing import Timing, failed

_LONGEST_LINE = 1000
_NAME = r"(?P<name>\S(?:.*?\S)??)"
_VALUE = r"(?P<value>\d[\d,]*+(?:\.\d+)?(?:e[+-]?\d+)?)"
_TIME_UNIT = r"[pnuµμm]?s"
_TIME = rf"{_VALUE} (?P<unit>{_TIME_UNIT})"
_OTHER_TIME = rf"[\d.e+-]+ {_TIME_UNIT}"
_RUST_FAILURE = r"thread '.*' (?:\(\d+\) )?panicked at|error: bench failed|test .* \.\.\. FAILED"

TimingsReader = Callable[[list[str]], Iterator[Timing]]


def _rows(*patterns: str, unit: str = "", may_repeat: bool = False) -> TimingsReader:
    """The first pattern that fits a line sets the fields that it names. A value ends a result."""

    def read(lines: list[str]) -> Iterator[Timing]:
        compiled, fields = [re.compile(pattern) for pattern in patterns], {"unit": unit, "group": ""}
        for line in lines:
            if match := next(filter(None, (pattern.match(line) for pattern in compiled)), None):
                fields |= {key: text for key, text in match.groupdict().items() if text}
                if (value := fields.pop("value", None)) and (name := fields.pop("name", None)):
                    number = float(value.replace(",", ""))
                    yield Timing(name, number, fields["unit"], fields["group"], may_repeat)

    return read


def _go(lines: list[str]) -> Iterator[Timing]:
    """A benchmark that prints something pushes its figures to a later line."""
    name = r"(?P<name>Benchmark[^\sa-z]\S*|Benchmark(?=[\s-])\S*)"
    row = rf"{name}?\s+\d+\s+{_VALUE} (?P<unit>ns)/op"
    timings = list(_rows(row, name, r"pkg: (?P<group>\S+)", may_repeat=True)(lines))
    # Each name ends in the number of cores, which differs between machines and when a run is pinned.
    endings = {each.name.rpartition("-")[2] for each in timings}
    cores = f"-{min(endings)}" if len(endings) == 1 and re.fullmatch(r"\d{1,3}", min(endings)) else ""
    return (each._replace(name=each.name.removesuffix(cores)) for each in timings)


def _google(lines: list[str]) -> Iterator[Timing]:
    """Of the rows that sum repetitions up, only the median counts."""
    timings = list(_rows(rf"{_NAME} +{_TIME} +{_OTHER_TIME} +\d+(?: |$)", may_repeat=True)(lines))
    repeated = {each.name.removesuffix("_stddev") for each in timings if each.name.endswith("_stddev")}
    for each in timings:
        name, _, statistic = each.name.rpartition("_")
        if name not in repeated:
            yield each
        elif statistic == "median":
            yield each._replace(name=name)


def _jmh(lines: list[str]) -> Iterator[Timing]:
    """It writes a decimal comma where the locale does. A name with a colon is a profiler's figure."""
    row = (
        rf"(?P<name>[^\s:]+(?: +\S+)*?) +(?P<group>thrpt|avgt|sample|ss) +(?:\d+ +)?{_VALUE} +"
        r"(?:\S+ +\S+ +)?(?P<unit>ops/\w+|\w+/op)$"
    )
    return _rows(row)([re.sub(r"(?<=\d),(?=\d{3} )", ".", line) for line in lines if "op" in line])


def _pytest(lines: list[str]) -> Iterator[Timing]:
    """The user chooses the columns. A name with a run's number after it is from a saved run."""
    columns: list[str] = []
    unit = ""
    for line in lines:
        cells = re.split(r" {2,}", re.sub(r"(?<=\d) \((?:[\d.>]+|inf)\)", " ", line).strip())
        if header := re.fullmatch(rf"Name \(time in ({_TIME_UNIT})\)", cells[0]):
            columns, unit = cells, header[1]
        elif not line:
            columns = []
        elif len(cells) == len(columns) and not re.search(r" \(\d{4}_\S*\)$", cells[0]):
            row = dict(zip(columns, cells, strict=True))
            if value := re.fullmatch(_VALUE, row.get("Median") or row.get("Mean") or row.get("Min", "")):
                yield Timing(cells[0].removesuffix(" (NOW)"), float(value[0].replace(",", "")), unit)


class PrintedFormat(NamedTuple):
    tool: str
    sign: str
    """Text that comes with its first result, or before. Output without it is not looked at."""
    read: TimingsReader
    failure: str = ""
    """How a line begins that reports a failed benchmark."""


FORMATS = (
    PrintedFormat("go test", " ns/op", _go, r".*--- FAIL: |FAIL\s|panic: "),
    PrintedFormat(
        "cargo bench",
        "... bench:",
        _rows(rf"test {_NAME} +\.\.\. bench: +{_TIME}/iter"),
        _RUST_FAILURE,
    ),
    PrintedFormat(
        "Criterion",
        "time:   [",
        # A long name has a line to itself.
        _rows(rf"{_NAME}? +time: +\[{_OTHER_TIME} {_TIME} ", r"(?!Benchmarking )(?P<name>\S.*)"),
        _RUST_FAILURE,
    ),
    PrintedFormat("pytest-benchmark", "Name (time in ", _pytest, r"(?:FAILED|ERROR) \S+\.py\b"),
    PrintedFormat(
        "hyperfine",
        "  Time (",
        _rows(r"Benchmark #?\d+: (?P<name>.+)", rf" +Time \((?:mean|abs) .*?\): +{_TIME}"),
        r" +Warning: Ignoring non-zero exit code|Error: Command terminated",
    ),
    PrintedFormat("Google Benchmark", " Iterations", _google, r".* ERROR OCCURRED: "),
    PrintedFormat(
        "Catch2",
        "benchmark name ",
        _rows(rf"{_NAME} +\d+ +\d+ +{_OTHER_TIME}$", rf"(?:\S.*?)? +{_TIME} +{_OTHER_TIME} +{_OTHER_TIME}$"),
        r".*Benchmark failed \(|\S.*: FAILED:$",
    ),
    PrintedFormat("JMH", "  Score ", _jmh, r"<failure>|<forked VM failed"),
    PrintedFormat(
        "BenchmarkDotNet",
        " Mean ",
        _rows(rf"\|(?P<name>.+?)\| *{_TIME} \|"),
        r"Benchmarks with issues:|\|.*\| +NA \| +NA \|",
    ),
    PrintedFormat(
        "benchmark.js", " ops/sec ", _rows(rf" *{_NAME} +x +{_VALUE} ops/sec +(?:±|\+)", unit="ops/s")
    ),
    PrintedFormat(
        "Vitest",
        "  hz  ",
        _rows(
            rf" +(?:[·✓] )?{_NAME} +{_VALUE}(?: +[\d,.]+){{7}} +±",
            r" *✓ (?P<group>.+?)(?: \(\d+\))?(?: \d+ms)?$",
            unit="ops/s",
        ),
        r" *FAIL ",
    ),
)


def read_printed(text: str) -> list[Timing]:
    """Of every tool that is in the text."""
    present = [each for each in FORMATS if each.sign in text]
    lines = [line[:_LONGEST_LINE].rstrip() for line in text.splitlines()] if present else []
    timings = []
    for each in present:
        found = list(each.read(lines))
        if found and each.failure and (line := next(filter(re.compile(each.failure).match, lines), None)):
            raise failed(each.tool, line)
        timings += found
    return timings
