"""What the agent is told before each experiment. Its size does not grow with the session."""

import re
from collections.abc import Sequence

from autoresearch_tui.analysis.session import Segment, Session
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.journal.inbox import Request
from autoresearch_tui.journal.live import Lane
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.limits import DEFAULT_DISCARDS, Limits, Tally
from autoresearch_tui.loop.notebook import backlog, worklog_notes
from autoresearch_tui.metric import format_duration, format_money, format_pct, format_value
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import counted, one_line, printable, tail

_CONTRACT_CHARS = 12_000
_RECENT = 10
_ERRORS = 3
_KEEPS = 15
_FAILURES = 40
_LOOK_BACK = 400
_IN_THE_LOOP = (
    "Edit only the files in scope. Touching a file that is off limits, or anything in .autoresearch/, "
    "halts the session.",
    "Do not commit, revert or benchmark. The loop commits your change, checks it, measures it against the "
    "best so far, and keeps it only if the gain is real.",
    "To leave something for later turns, put it on a line that begins with `IDEA:` or `LESSON:`.",
    "End your reply with one line that says what you changed.",
)
_IN_A_CHAT = (
    "Edit only the files in scope, and nothing in .autoresearch/ but the ideas backlog and the worklog.",
    'Then call the autoresearch_experiment tool, or run `autoresearch-tui experiment -m "what you changed"`. '
    "It checks and measures the change, and commits it or puts the files back. Do none of that yourself.",
)


def build_context(
    brief: Brief,
    session: Session,
    limits: Limits,
    tally: Tally,
    seconds_left: float | None,
    notes: Sequence[Request],
    run: int | None = None,
) -> str:
    segment = session.segment
    runs = segment.runs[-_LOOK_BACK:]
    sections = {
        "Your task": _task(brief, tally),
        "Notes from the user, which come first": _bullets([one_line(n.text, 1000) for n in notes]),
        "The contract": _contract(brief),
        "Where things stand": _standing(session, run or session.next_run, limits, tally, seconds_left),
        "Recent runs, newest first": _recent(segment, runs),
        "What worked": _bullets([_brief_run(run) for run in runs if run.status is Status.KEEP][-_KEEPS:]),
        "Earlier ideas that failed: do not repeat them": _failed(runs[:-_RECENT]),
        "Ideas backlog": backlog(brief.files),
        "Notes and lessons from the worklog": worklog_notes(brief.files),
    }
    return "\n\n".join(f"# {title}\n\n{body}" for title, body in sections.items() if body) + "\n"


def other_lanes(lanes: Sequence[Lane], own: int) -> str:
    """The last section of a prompt, where several agents work at once."""
    if not lanes:
        return ""
    text = (
        f"You are worker {own + 1} of {len(lanes)}, and all get this prompt. So that you differ, think of the "
        f"{len(lanes)} most promising unrelated changes and make number {own + 1}."
    )
    if others := [one_line(redact(lane.detail), 200) for lane in lanes if lane.detail]:
        text += f" Stay clear of what the others are trying:\n\n{_bullets(others[:_FAILURES])}"
    return f"\n# Other workers\n\n{text}\n"


def _task(brief: Brief, tally: Tally) -> str:
    lines = [
        "Make one tiny, naive change: the simplest thing that might improve the metric. No rewrites, "
        "dependencies, configuration or lock files."
        if brief.mode == "ralph"
        else "Make one focused change that you expect to improve the metric.",
        *(_IN_A_CHAT if brief.mode == "chat" else _IN_THE_LOOP),
    ]
    if limit := brief.limits.changed_lines:
        lines.insert(1, f"Change at most {counted(limit, 'line')}, added and deleted lines counted together.")
    if tally.without_gain >= DEFAULT_DISCARDS:
        lines.insert(
            1,
            f"The last {tally.without_gain} experiments brought no gain. Change strategy: read the code again, "
            "combine near misses, or try something of a different kind.",
        )
    return _bullets(lines)


def _contract(brief: Brief) -> str:
    text = re.sub(r"(?s)<!--.*?-->\n?", "", printable(brief.contract.text)).strip()
    if brief.settings.holdout:
        text = text.replace(brief.settings.holdout, "(withheld)")
    if len(text) > _CONTRACT_CHARS:
        text = f"{text[:_CONTRACT_CHARS]}\n\n(The rest is in .autoresearch/autoresearch.md.)"
    return "\n".join(f"#{line}" if line.startswith("#") else line for line in text.splitlines())


def _standing(session: Session, run: int, limits: Limits, tally: Tally, seconds_left: float | None) -> str:
    segment = session.segment
    lines = []
    if segment.baseline and segment.best:
        lines += [
            f"This is run {run}. Metric: {segment.metric}; {segment.direction} is better.",
            f"Baseline {segment.format(segment.baseline.value)}; best so far "
            f"{segment.format(segment.best.value)} (run {segment.best.number}), which your files hold.",
        ]
    if segment.calibration:
        lines.append(one_line(segment.calibration.summary))
    left = [
        counted(limits.runs - tally.runs, "experiment") if limits.runs is not None else "",
        format_duration(seconds_left) if seconds_left is not None else "",
        format_money(limits.cost_usd - (tally.cost_usd or 0)) if limits.cost_usd is not None else "",
    ]
    lines.append(f"Budget left: {', '.join(part for part in left if part) or 'no limit'}.")
    return _bullets(lines)


def _recent(segment: Segment, runs: Sequence[Run]) -> str:
    lines = []
    of_best = (segment.best and segment.best.metrics) or {}
    for age, run in enumerate(reversed(runs[-_RECENT:])):
        value = f", {segment.format(run.value)}" if run.value is not None else ""
        metrics = list((run.metrics or {}).items())[:6]
        others = "".join(f", {one_line(k, 40)} {format_value(v, among=[of_best.get(k)])}" for k, v in metrics)
        lines.append(
            f"- Run {run.number}, {run.status}{value}{others}: {one_line(run.description, 200)}\n"
            f"  {one_line(run.reason, 300)}"
        )
        if run.error and age < _ERRORS:
            lines += [f"      {line}" for line in tail(run.error, 12, 1200).splitlines()]
    return "\n".join(lines)


def _failed(runs: Sequence[Run]) -> str:
    failures = (
        run for run in runs if run.status in (Status.DISCARD, Status.CRASH) and run.outcome != "empty"
    )
    distinct = {run.description: run for run in failures}
    return _bullets([_brief_run(run) for run in list(distinct.values())[-_FAILURES:]])


def _brief_run(run: Run) -> str:
    gain = f" {format_pct(run.gain_pct)}" if run.gain_pct is not None else ""
    return f"{one_line(run.description, 100)} ({(run.outcome or run.status).replace('_', ' ')}{gain})"


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
