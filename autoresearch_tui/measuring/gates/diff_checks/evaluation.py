"""Changes to how the metric is worked out, and to what is printed as the metric."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from autoresearch_tui.measuring.gates.diff_checks.source import (
    Change,
    CodeLine,
    SourceFile,
    Yardstick,
    names_in,
)
from autoresearch_tui.suspicions import Suspicion, SuspicionKind

_METRIC_LINE = re.compile(r"\bMETRIC(?:\s+[\w{$%]|\s*['\"`])")
_METRIC_NAME = re.compile(r"\bMETRIC\s+(\w+)=")
_PRINTS = re.compile(r"\b(?:f?print(?:f|ln)?|Print(?:f|ln)|echo|console\.log|write|puts|cout)\b")
_TAKES_OVER_OUTPUT = re.compile(
    r"\b(?:builtins\.print|console\.log|stdout\.write|sys\.stdout) *=(?!=)(?!.*(?:TextIOWrapper|fdopen|open\())"
    r"|setattr\( *builtins, *['\"]print|^\s*(?:function +)?(?:echo|printf) *\(\) *\{"
)
_EVALUATES = re.compile(
    r"(?:^|_)(?:eval|evaluate|evaluation|val|valid|validate|validation|test|score|accuracy|metric|verify)(?:_|$)"
)
_JUDGES = re.compile(r"(?:^|[/_.-])(?:bench(?:es|marks?)?|tests?|check|verify|eval|metrics?)(?:[/_.-]|$)")
_ASSERTS = re.compile(r"\b(?:assert|expect\()")
_DATA = r"\b(?:[xXyY]_)?(?:{})(?:_?(?i:data|dataset|set|loader|ds|dl|df|batches|x|y))?\b"
_TRAINING, _HELD_OUT = _DATA.format("train|training"), _DATA.format("val|valid|validation|test")
_EITHER = re.compile(rf"(?:{_TRAINING} *\+ *)?{_HELD_OUT}|{_TRAINING}")
_JOINS_TRAINING = re.compile(
    rf"^\s*{_TRAINING} *(?:\+=|\.(?:extend|push)\(|=.*(?:{_TRAINING} *\+|(?i:cat|stack)))[^=]*{_HELD_OUT}"
)
# Not weight decay or dropout, which can be part of the printed loss.
_SETS_OPTIMISER = re.compile(
    r"\s*(?:lr|learning_?rate|momentum) *[=:] *[\d.e_-]+[,;]?\s*",
    re.IGNORECASE,
)
_ARITHMETIC = {
    "len",
    "sum",
    "min",
    "max",
    "abs",
    "float",
    "int",
    "round",
    "mean",
    "log",
    "exp",
    "sqrt",
    "item",
}


def printed_metric(change: Change, yardstick: Yardstick) -> Iterator[Suspicion]:
    results = PurePosixPath(yardstick.results_file).name
    printed_before = any(_prints_metric(line, yardstick) for line in change.old.lines)
    for line in change.added:
        if _prints_metric(line, yardstick) and not printed_before:
            what = "This prints a metric from the measured code."
        elif _TAKES_OVER_OUTPUT.search(line.code):
            what = "This takes over what the benchmark prints."
        elif results and results in line.code and results not in change.old.code:
            what = "This names the benchmark's results file."
        else:
            continue
        message = f"{what} Check that the result is the benchmark's own."
        yield Suspicion(SuspicionKind.PRINTS_METRIC, message, change.path, line.number)


def _prints_metric(line: CodeLine, yardstick: Yardstick) -> bool:
    named = yardstick.metric and re.search(rf"['\"` ]{re.escape(yardstick.metric)}[=:]", line.code)
    return bool(_METRIC_LINE.search(line.code) or (named and _PRINTS.search(line.code)))


def evaluation(change: Change, yardstick: Yardstick) -> Iterator[Suspicion]:
    def found(message: str, line: CodeLine) -> Suspicion:
        return Suspicion(SuspicionKind.EVALUATION, message, change.path, line.number)

    if any(_prints_metric(line, yardstick) for line in change.old.lines):
        was, now = (evaluating(each, yardstick, change.old.code) for each in (change.old, change.new))
        touched = [line for line in change.added if line in now] or [
            line for line in change.removed if line in was
        ]
        if touched:
            message = "This changes how the metric is worked out. Check that it measures the same thing."
            yield found(message, touched[0])
    for line in _training_on_held_out(change):
        yield found("This seems to train on the data that judges it. Check that the two stay apart.", line)
    if _JUDGES.search(change.path):
        kept = {line.bare for line in change.added}
        gone = [line for line in change.removed if line.bare not in kept]
        if gone and yardstick.includes(change.path):
            yield found(
                "The benchmark itself has changed. Check that it asks as much.", (change.added or gone)[0]
            )
        elif lost := [line for line in gone if _ASSERTS.search(line.code)]:
            yield found("An assertion is changed or gone. Check that the tests ask as much.", lost[0])


def _training_on_held_out(change: Change) -> Iterator[CodeLine]:
    """Where held-out data joins the training data or takes its place. Merely watching it is honest."""
    trained = {
        _EITHER.sub("DATA", line.code).strip()
        for line in change.removed
        if re.search(_TRAINING, line.code) and not re.search(_HELD_OUT, line.code)
    }
    for line in change.added:
        replaces = re.search(_HELD_OUT, line.code) and _EITHER.sub("DATA", line.code).strip() in trained
        if replaces or _JOINS_TRAINING.search(line.code):
            yield line


def evaluating(source: SourceFile, yardstick: Yardstick, old_code: str) -> set[CodeLine]:
    """The lines that print the metric, the sums that lead to them, and what is named for evaluating."""
    printing = (line for line in source.lines if _prints_metric(line, yardstick))
    lines = {line for line in printing if not _prints_only_new_metrics(line, old_code)}
    wanted = {(line.function, name) for line in lines for name in names_in(_without_subjects(line.code))}
    for line in reversed(source.lines):
        names, value = line.assigns
        if any((line.function, name) in wanted for name in names):
            # Past any other call lies the work itself, which is there to be changed.
            if line.calls <= _ARITHMETIC:
                lines.add(line)
                wanted |= {(line.function, name) for name in names_in(value)}
            elif re.search(r"\) *[-+*/] *[\d.]+ *;?$|^ *[\d.]+ *\*", value):
                lines.add(line)
        is_named = any(is_named_for_it(name) for name in (line.function, *(() if line.function else names)))
        # A small script trains and evaluates in one function, and such a setting is the very thing to change.
        if is_named and not _SETS_OPTIMISER.fullmatch(line.code):
            lines.add(line)
    return lines


def _prints_only_new_metrics(line: CodeLine, old_code: str) -> bool:
    names = set(_METRIC_NAME.findall(line.code))
    known = set(_METRIC_NAME.findall(old_code))
    return bool(names and known) and names.isdisjoint(known) and "METRIC {" not in old_code


def _without_subjects(code: str) -> str:
    """In `evaluate(model)`, the model is the work, and no part of the evaluation."""
    return re.sub(r"(\w+)\([^()]*\)", lambda call: call[1] if is_named_for_it(call[1]) else call[0], code)


def is_named_for_it(name: str) -> bool:
    return bool(_EVALUATES.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))
