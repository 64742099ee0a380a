"""What the agent is told before each experiment. Its size does not grow with the session."""

import re
from collections.abc import Sequence

from autoresearch_tui.agents.excerpts import fenced
from autoresearch_tui.analysis.gain import kept_text, value_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.contract.agent_names import PROGRAMS
from autoresearch_tui.files import read_end
from autoresearch_tui.jobs.budget import DEFAULT_DISCARDS, Budget
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.journal.inbox import Request
from autoresearch_tui.journal.live import Mode, Worker
from autoresearch_tui.loop.agent.misses import diff_of, nearest_misses
from autoresearch_tui.loop.agent.notebook import backlog, worklog_notes
from autoresearch_tui.loop.agent.sections import PromptSection, fitted, joined
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.metric import format_duration, format_money, format_pct, format_value
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.readings.names import keeps_answers
from autoresearch_tui.reports.facts import gain_facts
from autoresearch_tui.suspicions import SuspicionKind
from autoresearch_tui.text import counted, one_line, printable, tail

_CONTRACT_CHARS = 12_000
_COMMAND_CHARS = 1_500
_OUTPUT_LINES, _OUTPUT_CHARS = 20, 1_500
_DIFF_CHARS = 1_500
_RECENT = 10
_ERRORS = 3
_KEEPS = 15
_FAILURES = 40
_LOOK_BACK = 400
_IN_THE_LOOP = (
    "Edit only the files in scope. Touching a file that is off limits, or anything in .autoresearch/, "
    "halts the session.",
    "Do not commit, revert or run the benchmark yourself. The loop commits your change, checks it, "
    "measures it against the best so far, and keeps it only if the gain is real.",
    "To leave something for later turns, put it on a line that begins with `IDEA:` or `LESSON:`.",
    "End your reply with one line that says what you changed.",
)
_IN_A_CHAT = (
    "Edit only the files in scope, and nothing in .autoresearch/ but the ideas backlog and the worklog.",
    'Then call the autoresearch_experiment tool, or run `autoresearch-tui experiment -m "what you changed"`. '
    "It checks and measures the change, and commits it or puts the files back. Do none of that yourself.",
)


def build_prompt(
    spec: SessionSpec,
    history: Session,
    budget: Budget,
    notes: Sequence[Request],
    run: int | None = None,
    limit: int | None = None,
) -> str:
    """`limit` is in bytes."""
    segment = history.segment
    runs = segment.runs[-_LOOK_BACK:]
    sections = {
        PromptSection.TASK: _task(spec, segment, budget),
        PromptSection.NOTES: _bullets([one_line(n.text, 1000) for n in notes]),
        PromptSection.CONTRACT: _contract(spec, segment),
        PromptSection.COMMANDS: _commands(spec, segment),
        PromptSection.STANDING: _standing(spec, history, run or history.next_run, budget),
        PromptSection.PROFILE: _profile(segment),
        PromptSection.RECENT: _recent(spec, segment),
        PromptSection.MISSES: _misses(spec, segment),
        PromptSection.WORKED: _bullets(
            [_brief_run(run) for run in runs if run.status is Status.KEEP][-_KEEPS:]
        ),
        PromptSection.FAILED: _failed(runs[:-_RECENT]),
        PromptSection.BACKLOG: backlog(spec.files),
        PromptSection.LESSONS: worklog_notes(spec.files),
    }
    return fitted(sections, limit) if limit else joined(sections)


def other_workers(workers: Sequence[Worker], own: int) -> str:
    """The last section of a prompt, where several agents work at once."""
    if not workers:
        return ""
    text = (
        f"You are worker {own + 1} of {len(workers)}, and all get this prompt. So that you differ, think of the "
        f"{len(workers)} most promising unrelated changes and make number {own + 1}."
    )
    if others := [one_line(worker.detail, 200) for worker in workers if worker.detail]:
        text += f" Stay clear of what the others are trying:\n\n{_bullets(others[:_FAILURES])}"
    return f"\n# Other workers\n\n{text}\n"


def _task(spec: SessionSpec, segment: Segment, budget: Budget) -> str:
    lines = [
        "Make one tiny, naive change: the simplest thing that might improve the metric. No rewrites, "
        "dependencies, configuration or lock files."
        if spec.mode == Mode.RALPH
        else "Make one focused change that you expect to improve the metric.",
        *(_IN_A_CHAT if spec.mode == Mode.CHAT else (*_how_to_try(spec), *_IN_THE_LOOP)),
    ]
    lines[1:1] = _same_answers(spec, segment)
    if limit := spec.limits.max_changed_lines:
        lines.insert(1, f"Change at most {counted(limit, 'line')}, added and deleted lines counted together.")
    stall = f"The last {budget.counts.without_gain} experiments brought no gain. Change strategy"
    if budget.course:
        lines[0] = f"{stall}. {budget.course.instruction}"
    elif budget.counts.without_gain >= DEFAULT_DISCARDS:
        lines.insert(
            1, f"{stall}: read the code again, combine near misses, or try something of a different kind."
        )
    return _bullets(lines)


def _same_answers(spec: SessionSpec, segment: Segment) -> list[str]:
    settings = spec.settings
    is_due = settings.answers or settings.wall_time or keeps_answers(segment.metric or "", segment.unit)
    if not is_due or SuspicionKind.BEHAVIOUR in settings.allow:
        return []
    rule = "Keep every result, error and output as it is: a gain that answers differently is discarded."
    if spec.mode == Mode.CHAT or not spec.has_fresh_trees or not _how_to_try(spec):
        return [rule]
    how = "`autoresearch-tui try --answers`" if settings.agent_cmd else "The tool `answers`"
    return [
        f"{rule} {how} makes that comparison and says what it covered, so use it before you write a fuzzer."
    ]


def _how_to_try(spec: SessionSpec) -> list[str]:
    if spec.settings.agent_cmd:
        how = (
            "run `autoresearch-tui try`, which checks your present files and measures them against the best "
            "(`autoresearch-tui profile` profiles them)"
        )
    elif spec.settings.agent in PROGRAMS:
        how = (
            "try your present files with the tools check, measure and profile of the MCP server `experiment`"
        )
    else:
        return []
    return [
        f"Before you finish, {how}. Mend what fails. A try costs no experiment, and decides nothing.",
        "If no change is left that is worth a try, make none, and end with the line `NOTHING LEFT: why`.",
    ]


def _contract(spec: SessionSpec, segment: Segment) -> str:
    text = re.sub(r"(?s)<!--.*?-->\n?", "", for_the_agent(spec, spec.contract.text)).strip()
    text = re.sub(r"(?m)^- \*\*Primary\*\*: \(.*\)\n", "", text)  # What `new` writes without a name.
    metrics = _metrics(spec, segment)
    text, found = re.subn(r"(?im)^#+ *Metrics? *$", lambda heading: f"{heading[0]}\n{metrics}", text, count=1)
    if not found:
        text += f"\n\n## Metrics\n{metrics}"
    if len(text) > _CONTRACT_CHARS:
        text = f"{text[:_CONTRACT_CHARS]}\n\n(The rest is in .autoresearch/autoresearch.md.)"
    return "\n".join(f"#{line}" if line.startswith("#") else line for line in text.splitlines())


def _metrics(spec: SessionSpec, segment: Segment) -> str:
    """A contract may leave the metric to the benchmark's first run."""
    settings, known = spec.settings, segment if segment.baseline else spec.contract
    unnamed = (
        "the benchmark's duration" if settings.wall_time else "the first metric that the benchmark gives"
    )
    name = one_line(known.metric or unnamed, 100) + (f" ({one_line(known.unit, 20)})" if known.unit else "")
    better = f"; {known.direction} is better" if known.direction else ""
    lines = [f"Each change is judged by {name}{better}."]
    lines += [
        f"{one_line(other, 100)} may worsen by at most {pct:g}%."
        for other, pct in list(settings.guardrails.items())[:_RECENT]
    ]
    if settings.holdout:
        lines.append("A gain must also hold on a second benchmark, which you are not shown.")
    return _bullets(lines)


def _commands(spec: SessionSpec, segment: Segment) -> str:
    commands = dict(spec.commands())
    if spec.files.benchmark.name in commands.get("holdout", ""):  # Then it holds the holdout's code too.
        del commands["benchmark"]
    labels = {"check": "The check, which must pass:", "benchmark": "The benchmark:"}
    parts = []
    for name, label in labels.items():
        if command := for_the_agent(spec, commands.get(name, "")):
            cut = "\n(cut short)" * (len(command) > _COMMAND_CHARS)
            parts += [label, fenced(command[:_COMMAND_CHARS] + cut)]
    if best := segment.best:
        log = "benchmark-best.log" if best is segment.baseline else "benchmark-candidate.log"
        output = read_end(spec.files.runs / str(best.number) / log)
        if end := tail(for_the_agent(spec, re.sub(r"\A\$ .*\n", "", output)), _OUTPUT_LINES, _OUTPUT_CHARS):
            parts += ["The end of its output, on the best code:", fenced(end)]
    return "\n\n".join(parts)


def _misses(spec: SessionSpec, segment: Segment) -> str:
    return "\n\n".join(
        f"Run {run.number}: {_brief_run(run)}\n\n{fenced(for_the_agent(spec, diff))}"
        for run in nearest_misses(segment)
        if (diff := diff_of(spec.repository, run.commit, _DIFF_CHARS))
    )


def for_the_agent(spec: SessionSpec, text: str) -> str:
    """Without secrets, the holdout's command, or the measuring tree's path, which the agent must not edit."""
    trees, prefix = re.escape(str(spec.repository.trees_folder)), re.escape(spec.repository.prefix)
    text = re.sub(rf"(?:file://)?{trees}/[\w-]+/(?:{prefix}/)?", "", text)
    text, holdout = printable(text), printable(spec.settings.holdout or "").strip()
    return text.replace(holdout, "(withheld)") if holdout else text


def _standing(spec: SessionSpec, history: Session, run: int, budget: Budget) -> str:
    segment = history.segment
    lines = []
    if segment.baseline and segment.latest_keep:
        lines += [
            f"This is run {run}. Metric: {segment.metric}; {segment.direction} is better.",
            f"Baseline {segment.format(segment.baseline.value)}; best so far "
            f"{kept_text(segment)} (run {segment.latest_keep.number}), which your files hold.",
            *(f"{label}: {text}." for label, text in gain_facts(segment)),
        ]
    if segment.calibration:
        lines.append(one_line(segment.calibration.summary))
    detectable = (segment.calibration and segment.calibration.detectable_pct) or 0
    if (least := spec.settings.min_effect) and least >= detectable:
        lines.append(f"A gain under {format_pct(least, signed=False)} is discarded, even if it is real.")
    elif detectable:
        lines.append(
            f"A real gain of {format_pct(detectable, signed=False)} is kept about three times in four, and a "
            "smaller one less often. Send each idea by itself: a bundle hides which part helped."
        )
    if budget.limits.target is not None:
        lines.append(f"The session ends once the best reaches {budget.limits.target:,.12g}.")
    left = [
        "" if budget.runs_left is None else counted(budget.runs_left, "experiment"),
        "" if budget.seconds_left is None else format_duration(budget.seconds_left),
        "" if budget.cost_left_usd is None else format_money(budget.cost_left_usd),
    ]
    lines.append(f"Budget left: {', '.join(part for part in left if part) or 'no limit'}.")
    return _bullets(lines)


def _profile(segment: Segment) -> str:
    profile = segment.profile
    if profile.is_empty:
        return ""
    how = "A function's share includes the code outside the scope that it calls." if profile.hot_spots else ""
    return (
        f"The benchmark, profiled on the code of run {profile.run}. {how}".strip()
        + f"\n\n{profile.as_text()}"
    )


def _recent(spec: SessionSpec, segment: Segment) -> str:
    lines = []
    of_best = (segment.best and segment.best.metrics) or {}
    for age, index in enumerate(range(len(segment.runs))[::-1][:_RECENT]):
        run = segment.runs[index]
        value = f", {value_text(segment, index)}" if run.value is not None else ""
        metrics = list((run.metrics or {}).items())[:6]
        others = "".join(f", {one_line(k, 40)} {format_value(v, among=[of_best.get(k)])}" for k, v in metrics)
        lines.append(
            f"- Run {run.number}, {run.status}{value}{others}: {one_line(run.description, 200)}\n"
            f"  {one_line(for_the_agent(spec, run.reason), 300)}"
        )
        if run.error and age < _ERRORS:
            lines += [f"      {line}" for line in tail(for_the_agent(spec, run.error), 12, 1200).splitlines()]
    return "\n".join(lines)


def _failed(runs: Sequence[Run]) -> str:
    no_idea = (Outcome.EMPTY, Outcome.AGENT_FAILED)
    failures = (
        run for run in runs if run.status in (Status.DISCARD, Status.CRASH) and run.outcome not in no_idea
    )
    distinct = {run.description: run for run in failures}
    return _bullets([_brief_run(run) for run in list(distinct.values())[-_FAILURES:]])


def _brief_run(run: Run) -> str:
    gain = f" {format_pct(run.gain_pct)}" if run.gain_pct is not None else ""
    return f"{one_line(run.description, 100)} ({(run.outcome or run.status).replace('_', ' ')}{gain})"


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
