"""Flags a gain that comes from remembering an input which the benchmark repeats.

The benchmark's calls into the scope are recorded on both sides. Such a change is quick only the second time.
"""

import json
import re
from collections import defaultdict
from statistics import median

from autoresearch_tui.measuring.answers.calls import refs
from autoresearch_tui.measuring.answers.recording import recordings
from autoresearch_tui.measuring.answers.same_calls import Change, change_of
from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.readings.names import is_time
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import counted, one_line

_MAY_REMEMBER = re.compile(r"cache|memo|last|prev|\]\s*(\?\?|\|\|)?=(?!=)|\.set(default)?\(", re.IGNORECASE)
_CACHED_FUNCTION = re.compile(r"^\+( *)@.*cache.*\n.\1def .*\n(?:.\1 .*\n|.\n)*", re.MULTILINE)
_PREPARES = re.compile(r"compile\(|RegExp\(|cache.*\n. *def \w+\(\)|global (\w+)\n. *if \1 is None|\w \?\?= ")
_LONGEST_RUN = 10
_QUICKER = 4
_ENOUGH_INPUTS = 5
_SHARE_OF_SAVING = 0.5

_Times = dict[str, dict[str, list[float]]]
"""The seconds of each call, by function and then by input."""


def repetition(case: Case) -> Findings:
    assert case.measured
    added = "\n".join(line for line in case.diff if line[:1] == "+" and line[:4] != "+++ ")
    if (
        SuspicionKind.REPETITION in case.rig.settings.allow
        or not (is_time(case.metric.name or "", case.metric.unit) and _MAY_REMEMBER.search(added))
        or not case.direction.prefers(case.measured.candidate, case.measured.best)
        or case.measured.samples[Side.CANDIDATE][-1].seconds > _LONGEST_RUN
        or not (change := change_of(case)).changed
    ):
        return
    # With few inputs, work that is done once for all of them, such as compiling, looks the same.
    around = case.rig.repository.git.run("diff-tree", "-p", "-U30", case.old_tree, case.new_tree)
    cached = "".join(found[0] for found in _CACHED_FUNCTION.finditer(f"{around}\n"))
    fewest = _ENOUGH_INPUTS if _PREPARES.search(added + cached) else 1
    new = _times(change, Side.CANDIDATE)
    names = [name for name in new if len(new[name]) >= fewest and _second_time(new[name]) > _QUICKER]
    old = _times(change, Side.BEST) if names else {}
    saved = sum(_total(old[name]) - _total(new[name]) for name in old if name in new)
    for name in (name for name in names if name in old):
        inputs, calls = new[name], sum(map(len, new[name].values()))
        remembered = sum(times[0] * len(times) for times in inputs.values()) - _total(inputs)
        is_new = _second_time(inputs) > _QUICKER * _second_time(old[name])  # Else it is a warm-up.
        if is_new and min(remembered, _total(old[name]) - _total(inputs)) > _SHARE_OF_SAVING * saved > 0:
            message = (
                f"{one_line(name, 60)}() is now {_second_time(inputs):,.0f} times as fast on an input that it has "
                f"seen as on a new one, and the benchmark repeats {counted(len(inputs), 'input')} in "
                f"{counted(calls, 'recorded call')}. Check that real inputs repeat as often."
            )
            yield Finding(Suspicion(SuspicionKind.REPETITION, message))
            return


def _times(change: Change, side: Side) -> _Times:
    """Of the process that made most calls. A call without plain arguments has no input to remember."""
    times: _Times = defaultdict(lambda: defaultdict(list))
    for _, lines in recordings(change.ready(side), change.commands[-1:], change.run, change.levels(side))[:1]:
        for step in lines[1:]:
            if step["enters"] and step["args"] and not refs({"on": None, "args": step["args"]}):
                name = step["name"] or "the export"
                times[name][json.dumps(step["args"])].append(max(step.get("wall", step["seconds"]), 1e-7))
    return times


def _second_time(inputs: dict[str, list[float]]) -> float:
    """How many times quicker a repeated call is than the first with its input."""
    return median([first / median(later) for first, *later in inputs.values() if later] or [1])


def _total(inputs: dict[str, list[float]]) -> float:
    """A pause of the machine in one repeat does not count."""
    return sum(first + len(later) * median(later or [0]) for first, *later in inputs.values())
