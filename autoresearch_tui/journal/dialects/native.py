"""Config, result and decision events: the log of this tool and of Pi Autoresearch."""

import json
from operator import sub
from sys import intern

from autoresearch_tui.journal.dialects.base import read_config
from autoresearch_tui.journal.events import FORMAT_VERSION, PHASES, Decision, Event, Problem, Run, Status
from autoresearch_tui.journal.fields import quoted, text, timestamp, verdict
from autoresearch_tui.journal.json_lines import BadLineError, Record
from autoresearch_tui.journal.numbers import number, numbers_in, tokens_in, what_a_value_must_be, whole_number
from autoresearch_tui.outcomes import Outcome

NATIVE = "native"
_ACTIONS = ("baseline", "keep", "discard", "stop")
_OWN_VERDICTS = frozenset({"decision", "action", "verdict", "keep", "kept"})
_NUMERIC = frozenset({float, int})


def is_native(record: Record) -> bool:
    kind = record.get("type")
    if kind == "config":
        if "metric" not in record and ("metricName" in record or "metric_name" in record):
            return False
        return "schema_version" in record or ("created_at" in record and "metric" in record)
    if kind == "result":
        has_value = "value" in record or "median" in record
        return has_value and type(record.get("metric")) is str and _OWN_VERDICTS.isdisjoint(record)
    return kind == "decision" and "action" in record and "run" in record


class _RunNumbers:
    """A set that takes no memory while its numbers come as 1, 2, 3."""

    def __init__(self) -> None:
        self._unbroken = 0
        self._others: set[int] = set()

    def __contains__(self, run: int) -> bool:
        return run <= self._unbroken or run in self._others

    def add(self, run: int) -> None:
        if run == self._unbroken + 1:
            self._unbroken = run
        else:
            self._others.add(run)


class NativeReader:
    """Reports each breach of the format, and still gives whatever the line does say."""

    dialect = NATIVE

    def __init__(self) -> None:
        self._numbers = _RunNumbers()
        self._latest = 0

    def read(self, entry: Record, line: int, offset: int) -> list[Event]:
        kind = entry.get("type")
        breaches: list[str] = []
        event: Event | None
        if kind == "result":
            event = self._result(entry, offset, breaches)
        elif kind == "decision":
            event = self._decision(entry, breaches)
        elif kind == "config":
            return [read_config(entry), *check_config(entry, line)]
        else:
            found = "is missing" if kind is None else f"is {quoted(kind)}"
            raise BadLineError(f"`type` {found}; it must be config, result or decision.")
        events: list[Event] = [event] if event else []
        if breaches:
            events.append(Problem(line, " ".join(breaches)))
        return events

    def _result(self, record: Record, offset: int, breaches: list[str]) -> Run:
        get = record.get
        run = _run_number(record, breaches) or self._latest + 1
        if run in self._numbers:
            breaches.append(f"Run {run} already has a result.")
        self._numbers.add(run)
        self._latest = run
        name = "value" if get("median") is None else "median"
        raw = get(name)
        value = number(raw)
        if value is None or type(raw) is str:
            breaches.append(_wrong(record, name, what_a_value_must_be(raw)))
        _require_text(record, ("metric", "timestamp"), breaches)
        samples = get("samples")
        if samples is not None and not _all_finite(samples):
            breaches.append("`samples` must be a list of one or more finite numbers.")
        written = get("metrics")
        metrics = numbers_in(written)
        if written and metrics != written:
            breaches.append("`metrics` must map names to finite numbers.")
        status = verdict(get("status"))
        phases = numbers_in(record["phases"]) if "phases" in record else None
        return Run(
            run,
            None if status is Status.CRASH or get("measured") is False else value,
            status,
            description=text(get("description")),
            commit=text(get("commit")),
            timestamp=timestamp(get("timestamp")),
            metrics=metrics,
            tree=text(get("tree")),
            error=text(get("error")),
            cost_usd=number(get("cost_usd")),
            offset=offset,
            tokens=tokens_in(record["tokens"]) if "tokens" in record else None,
            phases=tuple(phases.get(name, 0.0) for name in PHASES) if phases else (),
            seconds=number(get("seconds")),
            notes={"lesson": text(record["lesson"])} if "lesson" in record else None,
        )

    def _decision(self, record: Record, breaches: list[str]) -> Decision | None:
        get = record.get
        run = _run_number(record, breaches)
        if run and run not in self._numbers:
            breaches.append(f"There is no earlier result for run {run}.")
        action = get("action")
        if action not in _ACTIONS:
            breaches.append(_wrong(record, "action", "baseline, keep, discard or stop"))
            action = text(action).strip().lower()
        _require_text(record, ("reason", "timestamp"), breaches)
        if not run or run not in self._numbers or action not in _ACTIONS:
            return None
        return Decision(
            run,
            intern(action),
            text(get("reason")),
            timestamp(get("timestamp")),
            intern(text(get("outcome"))),
            number(get("improvement_pct")),
            text(get("flag")),
            unsure_loss=get("outcome") == Outcome.INCONCLUSIVE and _is_unbounded_loss(get("evidence")),
            difference=text(evidence.get("difference"))
            if isinstance(evidence := get("evidence"), dict)
            else "",
        )


def _is_unbounded_loss(evidence: object) -> bool:
    if not isinstance(evidence, dict):
        return False
    return (number(evidence.get("gain_pct")) or 0) < 0 and evidence.get("high_pct") is None


def check_config(record: Record, line: int) -> list[Problem]:
    breaches: list[str] = []
    if record.get("schema_version") != 1 or record["schema_version"] is True:
        breaches.append(_wrong(record, "schema_version", "1"))
    _require_text(record, ("name", "metric", "created_at"), breaches)
    if record.get("direction") not in ("lower", "higher"):
        breaches.append(_wrong(record, "direction", "lower or higher"))
    if (version := whole_number(record.get("format")) or 0) > FORMAT_VERSION:
        breaches.append(
            f"This log has format {version}, and this version reads format {FORMAT_VERSION}. "
            "Please upgrade autoresearch-tui."
        )
    return [Problem(line, " ".join(breaches))] if breaches else []


def _run_number(record: Record, breaches: list[str]) -> int | None:
    raw = record.get("run")
    if type(raw) is int and 0 < raw < 1e15:
        return raw
    run = whole_number(raw)
    if not run or type(raw) is not float:
        breaches.append(_wrong(record, "run", "a whole number above 0"))
    return run


def _require_text(record: Record, names: tuple[str, ...], breaches: list[str]) -> None:
    for name in names:
        value = record.get(name)
        if type(value) is not str or not value or value.isspace():
            breaches.append(_wrong(record, name, "text"))


def _all_finite(samples: object) -> bool:
    if type(samples) is not list or not samples:
        return False
    # Only a finite number, less itself, leaves nothing.
    return _NUMERIC.issuperset(map(type, samples)) and not any(map(sub, samples, samples))


def _wrong(record: Record, name: str, wanted: str) -> str:
    value = record.get(name)
    if value is None or not str(value).strip():
        return f"`{name}` is missing; it must be {wanted}."
    return f"`{name}` is {quoted(json.dumps(value, ensure_ascii=False))}; it must be {wanted}."
