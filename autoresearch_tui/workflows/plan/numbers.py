"""The numbers and the benchmark tool's results in a command's output, each with a way to find it again."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from autoresearch_tui.metric import format_value
from autoresearch_tui.readings.benchmark_tools.suite import GEOMEAN, Score, primary_of, read_suite
from autoresearch_tui.readings.metrics import parse_metrics, stated_direction
from autoresearch_tui.readings.names import counts_repeats, suggested_direction
from autoresearch_tui.readings.units import convert
from autoresearch_tui.referee.sampling import MetricError
from autoresearch_tui.text import one_line, strip_escapes
from autoresearch_tui.workflows.plan.plan import Measure, whole_script

_NUMBER = r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|[^\W\d]\w*|\s+|.")
_TIME_UNIT = r"\s*(ns|µs|us|ms|s)\b"
_TOOL_FAILED = r"command not found|No module named|No such file|^Traceback"
_LAST_LINES, _LONGEST_LINE, _MOST_NUMBERS = 80, 400, 40


@dataclass(frozen=True)
class Pick:
    before: str
    number: str
    after: str
    measure: Measure


def in_shell(command: str) -> str:
    return f"bash -o pipefail -c {shlex.quote(command)}"


def has_failed(output: str, exit_code: int) -> bool:
    """Linters and `grep -c` end with 1 when they have worked."""
    if exit_code != 1:
        return exit_code != 0
    return bool(re.search(_TOOL_FAILED, output, re.MULTILINE)) or not re.search(_NUMBER, output)


def read_by(command: str, pattern: str, options: str = "", *, name: str, exit_code: int = 0) -> str:
    if exit_code or re.search(r"\bgrep\b", command):
        options += f" --exits 0 1 --unless {shlex.quote(_TOOL_FAILED)}"
    return f"measure read {shlex.quote(name)} --pattern {shlex.quote(pattern)}{options} \\\n  -- {in_shell(command)}"


def picks(command: str, output: str, exit_code: int, preambles: list[str]) -> list[Pick]:
    """Its METRIC lines and benchmarks, or its other numbers from the end back, then what it costs to run."""
    found = []
    readings = {reading.name: reading for reading in parse_metrics(output) if not exit_code}
    for name, reading in readings.items():
        unit = reading.attrs.get("unit", "")
        direction = stated_direction(reading.attrs) or suggested_direction(name, unit)
        measure = Measure(whole_script(command, preambles), name, unit, direction)
        found.append(Pick(f"METRIC {name}=", format_value(reading.value), "", measure))
    for name, score in list(_scores_in(output).items())[: 0 if exit_code else _MOST_NUMBERS]:
        measure = Measure(whole_script(command, preambles), name, score.unit, score.direction)
        found.append(Pick(f"{name}: ", format_value(score.value), f" {score.unit}", measure))
    if not found:
        found = list(_numbers(command, strip_escapes(output), exit_code, preambles))[:_MOST_NUMBERS]
    for how, name, unit, label in (
        ("time", "run_seconds", "s", "The time that the command takes"),
        ("memory", "peak_mb", "MB", "Its peak memory"),
    ):
        if not exit_code:
            script = whole_script(f"measure {how} {name} -- {in_shell(command)}", preambles)
            found.append(Pick(label, "", "", Measure(script, name, unit)))
    return found


def _numbers(command: str, output: str, exit_code: int, preambles: list[str]) -> Iterator[Pick]:
    lines = [line for line in output.split("\n")[-_LAST_LINES:] if len(line) <= _LONGEST_LINE]
    end = len(text := "\n".join(lines))
    for line in reversed(lines):
        start, end = end - len(line), end - len(line) - 1
        tokens = list(_TOKEN.finditer(line))
        for index, token in enumerate(tokens):
            if not token["number"]:
                continue
            rest = line[token.end() :]
            unit = found[1] if (found := re.match(_TIME_UNIT, rest)) else ""
            # A time is read with its unit, since a faster run may print a smaller one.
            following = _TIME_UNIT if unit else _shape(_up_to_a_word(tokens[index + 1 :]))
            patterns = (f"{leading}({_NUMBER}){following}" for leading in _contexts(tokens[:index]))
            pattern = next(
                (each for each in patterns if _last_found(each, text) == start + token.start()), None
            )
            if pattern:
                before = line[: token.start()]
                name = _name(before, rest, unit)
                if not unit and counts_repeats(name.rpartition("_")[2]):
                    continue
                options = f" --times {convert(1, 's', unit):g}" if unit else ""
                body = read_by(command, pattern, options, name=name, exit_code=exit_code)
                direction = suggested_direction(name, unit or "".join(rest.split()[:1]))
                shown = one_line(f"{before}.", 200)[:-1], token[0], one_line(f".{rest}", 200)[1:]
                yield Pick(*shown, Measure(whole_script(body, preambles), name, unit, direction))


def _last_found(pattern: str, text: str) -> int | None:
    """Where the number starts that `measure read` would take."""
    return max((match.start(1) for match in re.finditer(pattern, text, re.MULTILINE)), default=None)


def _contexts(tokens: list[re.Match[str]]) -> Iterator[str]:
    """What may stand before the number: back to the nearest word, or else to the start of the line."""
    nearest = _up_to_a_word(tokens[::-1])[::-1]
    if nearest and nearest[0][0][0].isalpha():
        yield rf"\b{_shape(nearest)}"
    yield rf"^ *{_shape(tokens)}"


def _up_to_a_word(tokens: list[re.Match[str]]) -> list[re.Match[str]]:
    word = next((index for index, token in enumerate(tokens) if token[0][0].isalpha()), len(tokens))
    return tokens[: word + 1]


def _shape(tokens: list[re.Match[str]]) -> str:
    """Other numbers, and the padding, change from run to run."""
    return "".join(
        r"-?\d[\d.,e+-]*" if token["number"] else r"[ \t]*" if token[0].isspace() else re.escape(token[0])
        for token in tokens
    )


def _name(before: str, after: str, unit: str) -> str:
    label = re.findall(r"[a-z][a-z0-9]*", re.split(rf"{_NUMBER}\S*|[,;|(]", before.lower())[-1])[-2:]
    noun = [] if unit else re.findall(r"[a-z][a-z0-9]*", after.lower())[:1]
    is_labelled = before.rstrip().endswith((":", "="))
    return "_".join((label if is_labelled else noun or label) or ["time" if unit else "value"])[:40]


class TimesATool(Exception):
    """A tool fills the time that it is given, so its duration says nothing of the code's speed."""

    def __init__(self, instead: Measure) -> None:
        self.instead = instead


def check_not_timing_a_tool(measure: Measure, output: str) -> None:
    """`measure time` passes the output on behind a bar."""
    if not measure.untimed:
        return
    text = re.sub(r"(?m)^\| ", "", output)
    try:
        primary = primary_of(read_suite(text), None)
    except MetricError as error:  # The next dry run shows what is wrong with them.
        raise TimesATool(Measure(measure.untimed, "", recipe=measure.recipe)) from error
    if primary:
        score = primary[1]
        raise TimesATool(Measure(measure.untimed, "", score.unit, score.direction, measure.recipe))


def _scores_in(output: str) -> dict[str, Score]:
    """Each benchmark, after their mean if there are several. Empty if one has failed."""
    with suppress(MetricError):
        suite = read_suite(strip_escapes(output))
        mean = primary_of(suite, GEOMEAN) if len(suite.benchmarks) > 1 else None
        return {GEOMEAN: mean[1], **suite.scores} if mean else suite.scores
    return {}
