"""The tools' terminal output."""

import json
import re
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from typing import NamedTuple

from autoresearch_tui.readings.benchmark_tools.timing import ALLOCS, BYTES, Timing, failed, unreadable

_LONGEST_LINE = 1000
_NAME = r"(?P<name>\S(?:.*?\S)??)"
_VALUE = r"(?P<value>\d[\d,]*+(?:\.\d+)?(?:e[+-]?\d+)?)"
_TIME_UNIT = r"[pnuµμm]?s"
_TIME = rf"{_VALUE} (?P<unit>{_TIME_UNIT})"
_OTHER_TIME = rf"[\d.e+-]+ {_TIME_UNIT}"
_RUST_FAILURE = r"thread '.*' (?:\(\d+\) )?panicked at|error: bench failed|test .* \.\.\. FAILED"
_DOTNET_SIZES = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}
_VITEST_STEP = 0.0001  # It prints milliseconds to four decimals.

AGENT_VARIABLES = (
    "AI_AGENT",
    "AUGMENT_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
)
"""By these a tool tells that a coding agent runs it. Vitest then prints no results."""

TimingsReader = Callable[[list[str]], Iterator[Timing]]


def _number(text: str) -> float:
    return float(text.replace(",", ""))


def _rows(
    *patterns: str, unit: str = "", name: str = "", may_repeat: bool = False, result: str = ""
) -> TimingsReader:
    """The first pattern that fits a line sets the fields that it names. A value ends a result.

    `name` is for a result that has none. A line that holds `result` must give one.
    """

    def read(lines: list[str]) -> Iterator[Timing]:
        compiled, fields = [re.compile(pattern) for pattern in patterns], {"unit": unit, "group": ""}
        for line in lines:
            if match := next(filter(None, (pattern.match(line) for pattern in compiled)), None):
                fields |= {key: text for key, text in match.groupdict().items() if text}
            if (value := fields.pop("value", None)) and (own := fields.pop("name", name)):
                yield Timing(own, _number(value), fields["unit"], fields["group"], may_repeat and own != name)
            elif result and re.search(result, line):
                raise unreadable(line)

    return read


def _go(lines: list[str]) -> Iterator[Timing]:
    """What a benchmark prints may stand before its name, or push its figures to a later line."""
    timings: list[Timing] = []
    name = package = stray = ""
    for line in lines:
        if line.startswith("pkg: "):
            package = line.removeprefix("pkg: ")
        elif skipped := re.match(r" *--- SKIP: (Benchmark\S*)", line):
            timings.append(Timing(skipped[1], 0, "", package))
        elif named := re.search(r"(Benchmark(?![a-z])\S*+)(?: *\t| +\d+ |$)", line):
            name, line = named[1], line[named.end(1) :]
        if row := re.search(rf"\d(?:\t\s*{_VALUE} \S|\s+[\d.]+ ns/op).*", line):
            figures = {unit: _number(value) for value, unit in re.findall(rf"\s{_VALUE} (\S+)", row[0])}
            sizes = {
                key: figures[at] for key, at in ((BYTES, "B/op"), (ALLOCS, "allocs/op")) if at in figures
            }
            unit = "ns" if "ns/op" in figures else ""
            if name:
                timings.append(Timing(name, figures.get("ns/op", 0), unit, package, True, sizes))
            elif unit:
                stray = line
            name = name if not (unit or line.startswith((" ", "\t"))) else ""
    if stray and timings:
        raise unreadable(stray, "It has no name. Stop the benchmark from printing.")
    cores = _go_cores([each.name for each in timings if each.unit])
    return (each._replace(name=each.name.removesuffix(cores)) for each in timings)


def _go_cores(names: list[str]) -> str:
    """Each name ends in the number of cores, unless that is one. It differs when a run is pinned."""
    endings = {name.rpartition("-")[2] for name in names}
    if len(endings) != 1 or not re.fullmatch(r"\d{1,3}", ending := endings.pop()):
        return ""
    # Only a sub-benchmark's own name can end so too, as in `Sort/size-100`.
    is_sure = any("/" not in name for name in names)
    return f"-{ending}" if is_sure or 1 < int(ending) <= 64 or int(ending) % 8 == 0 else ""


def _without_go_events(text: str) -> str:
    """`go test -json` wraps each piece of the output, and mixes those of several packages."""
    plain, packages = [], dict[str, list[str]]()
    for line in text.splitlines():
        if line.startswith("{") and '"Action":' in line:
            with suppress(ValueError, RecursionError):
                event = json.loads(line)
                packages.setdefault(str(event.get("Package")), []).append(str(event.get("Output", "")))
                continue
        plain.append(line)
    return "\n".join([*plain, *map("".join, packages.values())])


def _google(lines: list[str]) -> Iterator[Timing]:
    """Of the rows that sum repetitions up, only the median counts."""
    timings = list(_rows(rf"{_NAME} +{_TIME} +{_OTHER_TIME} +\d+(?: |$)", may_repeat=True)(lines))
    yield from (Timing(row[1], 0, "") for line in lines if (row := re.match(r"(\S+) +SKIPPED: ", line)))
    repeated = {each.name.removesuffix("_stddev") for each in timings if each.name.endswith("_stddev")}
    for each in timings:
        name, _, statistic = each.name.rpartition("_")
        if name not in repeated:
            yield each
        elif statistic == "median":
            yield each._replace(name=name)


def _jmh(lines: list[str]) -> Iterator[Timing]:
    """It writes a decimal comma where the locale does. A name with a colon is a profiler's figure."""
    timings: dict[tuple[str, str], Timing] = {}
    row = re.compile(r"([^\s:]+)(:\S+)?((?: +\S+)*?) +(thrpt|avgt|sample|ss) +(.*) (ops/\w+|\w+/op)$")
    for found in filter(None, (row.match(line) for line in lines if "op" in line)):
        method, profiler, parameters, mode, figures, unit = found.groups()
        key = " ".join((method + parameters).split()), mode
        score = re.match(r"(?:\d+ +)?(\d+[.,]\d+)(?: |$)", figures)
        value = float(score[1].replace(",", ".")) if score else 0
        if not profiler:
            if not score:  # As in `≈ 10⁻⁴`.
                raise unreadable(
                    found[0], "Use `-rf json` with `--results FILE`, or another unit with `-tu`."
                )
            if key in timings:  # Another run of the tool.
                yield timings.pop(key)
            timings[key] = Timing(key[0], value, unit, mode)
        elif profiler.endswith("gc.alloc.rate.norm") and key in timings:
            timings[key] = timings[key]._replace(allocations={BYTES: round(value)})
    yield from timings.values()


def _catch2(lines: list[str]) -> Iterator[Timing]:
    """A long name wraps, before its figures or among them. Its lines are padded, unlike what a test prints."""
    parts: list[str] = []
    is_analysed, awaits_mean = True, False
    for line in lines:
        text = line.rstrip()
        if text.startswith("benchmark name "):
            parts, is_analysed = [], not text.endswith(" mean")
        elif awaits_mean:
            if row := re.fullmatch(rf"{_NAME}? +{_TIME} +{_OTHER_TIME} +{_OTHER_TIME}", text):
                yield Timing(" ".join([*parts, row["name"] or ""]), _number(row["value"]), row["unit"])
                parts, awaits_mean = [], False
        elif row := re.fullmatch(rf"{_NAME}? +\d+ +\d+ +{_VALUE} (?P<unit>{_TIME_UNIT}|m)", text):
            parts.append(row["name"] or "")
            awaits_mean = is_analysed
            if not is_analysed:
                yield Timing(" ".join(parts), _number(row["value"]), row["unit"])
                parts = []
        else:
            is_name = text[:1].strip() and line.endswith("   ")
            parts = [*parts, text] if is_name else []
    if awaits_mean:
        raise unreadable(" ".join(parts))


def _table(lines: list[str], rule: str, column: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row of the tables that have such a column, with the cells under their headings."""
    headings: list[str] = []
    for line in lines:
        cells = [cell.strip().strip("*'") for cell in re.split(rf"(?<!\\)[{rule}]", line.strip())[1:-1]]
        if any(re.fullmatch(column, cell) for cell in cells):
            headings = cells
        elif line.lstrip().startswith(("└", "#")) or not line:
            headings = []
        elif headings and any(cell.strip("-: ") for cell in cells):
            if len(cells) != len(headings):
                raise unreadable(line)
            yield line, dict(zip(headings, cells, strict=True))


def _dotnet(lines: list[str]) -> Iterator[Timing]:
    if not any(re.search(rf"\|[ *]*{_TIME}[ *]*\|", line) for line in lines):
        return  # Some other table of means.
    for line, row in _table(lines, "|", "Mean"):
        if row["Mean"] == "NA":
            raise failed("BenchmarkDotNet", line)
        if not (mean := re.fullmatch(rf"{_VALUE} ?(?P<unit>{_TIME_UNIT}|m|h)", row["Mean"])):
            raise unreadable(line, "Use `--exporters json` with `--results FILE`.")
        allocations = {BYTES: 0.0} if row.get("Allocated") == "-" else {}
        if size := re.fullmatch(rf"{_VALUE} ?([KMGT]?B)", row.get("Allocated", "")):
            allocations[BYTES] = _number(size[1]) * _DOTNET_SIZES[size[2]]
        name = " ".join(list(row.values())[: list(row).index("Mean")])
        unit = "min" if mean["unit"] == "m" else mean["unit"]
        yield Timing(name, _number(mean["value"]), unit, allocations=allocations)


def _tinybench(lines: list[str]) -> Iterator[Timing]:
    """The latency, since its throughput is a mean of rates, which hides a rare long call."""
    column = r"(?:Latency (?:avg|average)|Average Time) \(ns\)"
    for line, row in _table(lines, "│|", column):
        cell = next(row[heading] for heading in row if re.fullmatch(column, heading))
        if not (mean := re.match(_VALUE, cell)):
            raise failed("Tinybench", line)
        yield Timing(row.get("Task name") or row.get("Task Name", ""), _number(mean[0]), "ns")


def _vitest(lines: list[str]) -> Iterator[Timing]:
    """From version 5 on `hz` is a mean of rates, which hides a rare long call. Before, it is the finer figure."""
    group, is_mean_of_rates = "", False
    for line in lines:
        if version := re.match(r" *(?:RUN|DEV) +v(\d{1,3})\.", line):
            is_mean_of_rates = int(version[1]) >= 5
        elif row := re.match(rf" +(?:[·✓] )?{_NAME}((?: +\d[\d,]*+(?:\.\d+)?+){{8}}) +±", line):
            rate, _, _, mean, *_ = map(_number, row[2].split())
            if is_mean_of_rates or (rate and abs(1000 / rate - mean) > _VITEST_STEP + mean / 100):
                if mean < 10 * _VITEST_STEP:
                    raise unreadable(line, "Its mean has too few digits. Add `--reporter=json`.")
                rate = 1000 / mean
            yield Timing(row["name"], rate, "ops/s", group)
        elif title := re.match(r" *✓ (.+?)(?: \(\d+\))?(?: \d+ms)?$", line):
            group = title[1]
        elif re.search(r" ±\S+% +\d+(?: +\w+est)?$", line):
            raise unreadable(line)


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
        elif columns and len(cells) >= len(columns) and not re.search(r" \(\d{4}_\S*\)$", cells[0]):
            extra = len(cells) - len(columns) + 1  # A name may hold a wide gap.
            row = dict(zip(columns[1:], cells[extra:], strict=True))
            if value := re.fullmatch(_VALUE, row.get("Median") or row.get("Mean") or row.get("Min", "")):
                yield Timing(" ".join(cells[:extra]).removesuffix(" (NOW)"), _number(value[0]), unit)


class PrintedFormat(NamedTuple):
    tool: str
    sign: str
    """Text that comes with its first result, or before. Output without it is not looked at."""
    read: TimingsReader
    failure: str = ""
    """How a line begins that reports a failed benchmark."""
    reads_padding: bool = False


FORMATS = (
    PrintedFormat("go test", " ns/op", _go, r".*--- FAIL: |FAIL\s|panic: "),
    PrintedFormat(
        "cargo bench",
        "... bench:",
        _rows(rf"test {_NAME} +\.\.\. bench: +{_TIME}/iter", result=r"\.\.\. bench:"),
        _RUST_FAILURE,
    ),
    PrintedFormat(
        "Criterion",
        "time:   [",
        # A long name has a line to itself.
        _rows(
            rf"{_NAME}? +time: +\[{_OTHER_TIME} {_TIME} ",
            r"(?!Benchmarking )(?P<name>\S.*)",
            result=rf"time: +\[{_OTHER_TIME} ",
        ),
        _RUST_FAILURE,
    ),
    PrintedFormat("pytest-benchmark", "Name (time in ", _pytest, r"(?:FAILED|ERROR) \S+\.py\b"),
    PrintedFormat(
        "hyperfine",
        "  Time (",
        _rows(
            r"Benchmark #?\d+: (?P<name>.+)",
            rf" +Time \((?:mean|abs) .*?\): +{_TIME}",
            result=r"^ +Time \((?:mean|abs) ",
        ),
        r" +Warning: Ignoring non-zero exit code|Error: Command terminated",
    ),
    PrintedFormat("Google Benchmark", " Iterations", _google, r".* ERROR OCCURRED: "),
    PrintedFormat(
        "Catch2", "benchmark name ", _catch2, r".*Benchmark failed \(|\S.*: FAILED:$", reads_padding=True
    ),
    PrintedFormat("JMH", "  Score ", _jmh, r"<failure>|<forked VM failed"),
    PrintedFormat("BenchmarkDotNet", " Mean ", _dotnet, r"Benchmarks with issues:"),
    PrintedFormat(
        "benchmark.js", " ops/sec ", _rows(rf" *{_NAME} +x +{_VALUE} ops/sec +(?:±|\+)", unit="ops/s")
    ),
    PrintedFormat("Vitest", "  hz  ", _vitest, r" *FAIL "),
    PrintedFormat("Tinybench", " (ns) ", _tinybench),
    PrintedFormat(
        "mitata",
        "(min … max)",
        _rows(rf"(?!test .* bench:){_NAME} +{_TIME}/iter", r"• (?P<group>.+)", result=r"\d [mh]/iter"),
        r"\S.* error: ",
    ),
    PrintedFormat(
        "timeit",
        " per loop",
        _rows(
            rf"[\d,]+ loops?, best of \d+: {_VALUE} (?P<unit>[num]?sec) per loop",
            rf"{_TIME} (?:±|\+-) .* per loop \(mean ",
            name="timeit",
            result=r"loops?, best of \d+: | per loop \(mean ",
        ),
    ),
    PrintedFormat(
        "pyperf",
        "Mean +- std dev: ",
        _rows(
            rf"(?:(?P<name>.+): )?Mean \+- std dev: {_VALUE} (?P<unit>sec|[num]s) \+-",
            r"### (?P<name>.+) ###$",
            name="pyperf",
            may_repeat=True,
            result=r"Mean \+- std dev: ",
        ),
        r"ERROR: Benchmark \S+ failed",
    ),
)


def read_printed(text: str, but_for: Container[str]) -> list[Timing]:
    """Of every other tool that is in the text."""
    present = [each for each in FORMATS if each.sign in text and each.tool not in but_for]
    if present and '"Action":' in text:
        text = _without_go_events(text)
    padded = [line[:_LONGEST_LINE] for line in text.splitlines()] if present else []
    lines = [line.rstrip() for line in padded]
    timings = []
    for each in present:
        found = list(each.read(padded if each.reads_padding else lines))
        if found and each.failure and (line := next(filter(re.compile(each.failure).match, lines), None)):
            raise failed(each.tool, line)
        timings += found
    return timings
