"""What a run's own lines hold beyond its Run: samples, evidence and usage. Read on demand."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autoresearch_tui.decoding import open_narrowed
from autoresearch_tui.files import decode_typed
from autoresearch_tui.journal.events import Run
from autoresearch_tui.journal.fields import label, text
from autoresearch_tui.journal.json_lines import Record, object_in
from autoresearch_tui.journal.limits import MAX_LINE_BYTES
from autoresearch_tui.journal.numbers import number, whole_number

MAX_SAMPLES = 2000
_LINES_TO_DECISION = 8
_DEEPEST_INDENT = 3


@dataclass(frozen=True)
class RunRecord:
    """Whatever the log leaves out is empty or None."""

    text: str = ""
    """The lines themselves, with JSON indented."""
    samples: list[float] = field(default_factory=list)
    best_samples: list[float] = field(default_factory=list)
    strength: str = ""
    pairs: int | None = None
    low_pct: float | None = None
    high_pct: float | None = None
    wealth: float | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    guardrails: dict[str, dict[str, float]] = field(default_factory=dict)
    """Of a keep: each one's `loss_pct` and `margin_pct`."""
    secondary_gains: dict[str, float] = field(default_factory=dict)
    """In percent, from the pairs."""
    repair_costs: list[float | None] = field(default_factory=list)
    """In dollars, for each repair."""
    answers: str = ""
    """What a comparison of its answers with the best's has shown."""
    inputs_compared: int = 0


def read_run_record(log: Path, run: Run) -> RunRecord:
    """Empty if the log is gone, or holds another run there by now."""
    try:
        first, *following = _lines_from(log, run.offset)
    except OSError:
        return RunRecord()
    if (result := object_in(first)) is None:
        return RunRecord(first)
    if not run.final and whole_number(result.get("run")) not in (run.number, None):
        return RunRecord()
    decisions = [
        record
        for record in map(object_in, following)
        if record and record.get("type") == "decision" and record.get("run") == run.number
    ]
    evidence = _members(decisions[0].get("evidence")) if decisions else {}
    tokens = _members(result.get("tokens"))
    repairs = result.get("repairs")
    return RunRecord(
        "\n".join(map(_indented, (result, *decisions))),
        _numbers(result.get("samples")),
        _numbers(evidence.get("best_samples")),
        label(evidence.get("strength")),
        whole_number(evidence.get("pairs")),
        number(evidence.get("low_pct")),
        number(evidence.get("high_pct")),
        number(evidence.get("wealth")),
        number(result.get("seconds")),
        whole_number(tokens.get("input")),
        whole_number(tokens.get("output")),
        answers=text(evidence.get("answers_shown")),
        inputs_compared=whole_number(_members(evidence.get("answers")).get("inputs")) or 0,
        repair_costs=[number(_members(each).get("cost_usd")) for each in repairs]
        if isinstance(repairs, list)
        else [],
        secondary_gains={
            name: gain
            for name, logged in _members(evidence.get("secondary_gains_pct")).items()
            if (gain := number(logged)) is not None
        },
        guardrails={
            name: {key: number(_members(change).get(key)) or 0.0 for key in ("loss_pct", "margin_pct")}
            for name, change in _members(evidence.get("guardrails")).items()
        },
    )


def _lines_from(log: Path, offset: int) -> list[str]:
    if not log.is_file():  # Opening a pipe would wait for ever.
        raise FileNotFoundError(log)
    # Latin-1 keeps each byte, so that a line is read here just as it was for its Run.
    with io.TextIOWrapper(open_narrowed(log), "latin-1") as file:
        file.buffer.seek(offset)
        lines = [file.readline(MAX_LINE_BYTES) for _ in range(_LINES_TO_DECISION)]
    return [decode_typed(line.encode("latin-1")).strip("\n") for line in lines]


def _indented(raw: Any, depth: int = 1) -> str:
    """JSON with a line for each key. Lists stay on one line, since samples would take dozens."""
    if not (isinstance(raw, dict) and raw and depth <= _DEEPEST_INDENT):
        return json.dumps(raw, ensure_ascii=False)
    members = (f"{'  ' * depth}{_indented(key)}: {_indented(raw[key], depth + 1)}" for key in raw)
    return "{\n" + ",\n".join(members) + f"\n{'  ' * (depth - 1)}}}"


def _members(raw: Any) -> Record:
    return raw if isinstance(raw, dict) else {}


def _numbers(raw: Any) -> list[float]:
    values = map(number, raw[:MAX_SAMPLES]) if isinstance(raw, list) else ()
    return [value for value in values if value is not None]
