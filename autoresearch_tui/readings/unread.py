"""Says what would make output readable, where no metric was found in it."""

import json
import re
import shlex
from collections.abc import Collection
from difflib import get_close_matches

from autoresearch_tui.readings.names import counts_repeats
from autoresearch_tui.text import listed, one_line

_LAST_CHARACTERS, _LAST_LINES, _LONGEST_LINE = 64 << 10, 200, 200
_NUMBER = re.compile(r"(?<![\w.,-])-?\d[\d,]*(?:\.\d+)?(?:[eE][+-]?\d+)?")
_LABEL = re.compile(r"[^\W\d][^\W\d]*(?:[ _-][^\W\d]+){0,2}[ \t:=]+$")
_MEASURED = re.compile(r" ?(?:[nuµμm]?s|[nuµm]?sec\w*|\w+/s\w*|[kKMG]i?B)\b")
_FILE = re.compile(r"(?<![\w./-])\w[\w./-]*\.json\b")
_NEAR_METRIC = re.compile(r"(?i)\bmetric\W+([^\W\d][\w.]*)[ \t:=]+(-?\d[\d.]*)")
_IDLE_TOOLS = (
    (r"^Test Files +\d+ passed", "Vitest printed no benchmark: use `vitest bench --run --reporter=json`."),
    (r"(?m)^ok\s+\S+\s+(?:[\d.]+s|\(cached\))", "Go ran no benchmark: use `go test -run '^$' -bench .`."),
    (r"test result: ok\..* 0 measured", "Cargo measured nothing: use `cargo bench`, and check its filter."),
    (
        r"\b\d+ (?:passed|skipped)\b.* in [\d.]+s",
        "pytest timed nothing: use pytest-benchmark, or `--wall-time`.",
    ),
)


def nearest_name(wanted: str, names: Collection[str]) -> str:
    """For a metric that is not among those that were read."""
    within = [name for name in names if wanted and wanted.lower() in name.lower()]
    close = within or get_close_matches(wanted, names, 1)
    cure = f"Did you mean `--metric {shlex.quote(one_line(close[0], 120))}`?" if close else ""
    return f"It printed: {listed(names, 8)}. {cure or 'Name one of them with `--metric`.'}"


def nearest_way(output: str, metric: str | None = None) -> str:
    """The likeliest line of the output, and how to have it read."""
    if re.match(r'\s*(?:\[\s*)?\{\s*"', output) and (fault := _json_fault(output)):
        return fault
    output = output[-_LAST_CHARACTERS:]
    lines = [
        one_line(line, _LONGEST_LINE) for line in output.strip().rsplit("\n", _LAST_LINES)[-_LAST_LINES:]
    ]
    lines = [line for line in reversed(lines) if line]
    if not lines:
        return "It printed nothing. Use `--results FILE` if it writes a file, or `--wall-time` to time it."
    for line in lines:
        if near := _NEAR_METRIC.search(line):
            return f'It printed "{line}". Print `METRIC {near[1]}={near[2]}`, alone on its line.'
    for line in lines:
        if file := _FILE.search(line):
            return f'It printed "{line}". If the results are in that file, use `--results {file[0]}`.'
    for pattern, cure in _IDLE_TOOLS:
        if line := next(filter(re.compile(pattern).search, lines), ""):
            return f'It printed "{line}". {cure}'
    numbers = [(line, number) for line in lines for number in _results_in(line)]
    numbers.sort(key=lambda each: (not metric or metric not in each[0], not _is_measured(each[1])))
    for line, number in numbers[:40]:
        if regex := _regex_for(number, output):
            return f'It printed "{line}". To read {number[0]} from that, use `--regex {shlex.quote(regex)}`.'
    return f'It ended with "{lines[0]}". Print `METRIC name=number`, or use `--wall-time` to time it.'


def _json_fault(output: str) -> str:
    try:
        json.JSONDecoder().raw_decode(output.lstrip())
    except json.JSONDecodeError as error:
        return f"Its JSON is cut short or damaged at line {error.lineno}: {error.msg}."
    except (ValueError, RecursionError):
        pass
    return ""


def _results_in(line: str) -> list[re.Match[str]]:
    """The numbers that could be one. A count of repeats is none, and may stand bare beside a measurement."""
    numbers = list(_NUMBER.finditer(line))
    if measured := [number for number in numbers if _is_measured(number)]:
        labelled = [each for each in numbers if line[: each.start()].rstrip().endswith((":", "="))]
        numbers = [each for each in numbers if each in measured or each in labelled]
    return [number for number in numbers if _is_measured(number) or not _counts_repeats(number)]


def _counts_repeats(number: re.Match[str]) -> bool:
    before = re.search(r"(\w+)[\"' \t:=]*$", number.string[: number.start()])
    after = re.match(r" ?(\w+)\b(?![:=])", number.string[number.end() :])
    return "." not in number[0] and any(
        word and counts_repeats(word[1].rpartition("_")[2]) for word in (before, after)
    )


def _is_measured(number: re.Match[str]) -> bool:
    return bool(_MEASURED.match(number.string, number.end()))


def _regex_for(number: re.Match[str], output: str) -> str:
    """One that matches only once, as the loop requires."""
    before, after = number.string[: number.start()], number.string[number.end() :]
    label, word = _LABEL.search(before.replace('"', "")), re.match(r" ?([^\W\d]+)", after)
    words = re.findall(r"\w+", label[0]) if label else []
    digits = r"(-?\d[\d,.]*)"
    candidates = [r"\W+".join(words[start:]) + r"\W+?" + digits for start in reversed(range(len(words)))]
    candidates += [rf"{digits} ?{word[1]}\b"] if word else [f"^ *{digits} *$"]
    lines = output.splitlines()
    for regex in candidates:
        found = [value for line in lines for value in re.findall(regex, line[:_LONGEST_LINE])]
        if len(found) == 1 and found[0].startswith(number[0].rstrip(",").lower().partition("e")[0]):
            return regex
    return ""
