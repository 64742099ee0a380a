"""The body of a pull request, for a maintainer who knows nothing of the session."""

import re
import shlex

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.requests import FreshGain
from autoresearch_tui.metric import format_pct, format_value
from autoresearch_tui.referee.total_gain import Audit
from autoresearch_tui.reports.escape import markdown_table, markdown_text
from autoresearch_tui.reports.facts import fresh_gain_text
from autoresearch_tui.suspicions import SuspicionKind
from autoresearch_tui.text import counted, listed, printable
from autoresearch_tui.workflows.finalize.groups import Group, headline
from autoresearch_tui.workflows.finalize.outcome import Branch, Finalized

_MOST_CHANGES = 8
_MOST_FLAGS = 5
_MOST_OTHERS = 4
_LONGEST_COMMAND = 1000


def pull_request_body(branch: Branch, outcome: Finalized, spec: SessionSpec | None) -> str:
    """`spec` is None if nothing was run."""
    assert outcome.plan
    finding, segment, base = branch.finding, outcome.session.segment, outcome.plan.base.commit
    blocks = [_summary(finding.alone, segment, base)]
    blocks += [f"The goal was: {markdown_text(spec.contract.goal)}"] if spec else []
    if finding.alone:
        blocks.append(_table(finding.alone, segment))
    size = f"{counted(branch.lines, 'changed line')} in {listed(sorted(finding.group.paths), 3)}"
    blocks += ["### Changes", f"There are {markdown_text(size)}.", _changes(finding.group, segment)]
    blocks += ["### Checks", "\n".join(_checks(branch, outcome, spec))]
    if spec:
        blocks += _repeating(spec, segment, f"{base[:12]}..{branch.commit[:12]}")
    blocks.append("An automated loop wrote these changes, and autoresearch-tui made this description.")
    return "\n\n".join(blocks)


def _summary(audit: Audit | None, segment: Segment, base: str) -> str:
    if audit is None:
        return f"This branch was not measured against {base[:12]}."
    metric = markdown_text(segment.metric or "the metric", 60)
    shown = segment.direction and audit.is_gain(segment.direction)
    return (
        f"**{'Gain' if shown else 'No gain is shown'} in {metric}: {fresh_gain_text(audit)}**, "
        f"from {counted(audit.pairs, 'pair')} of runs of this branch and {base[:12]}."
    )


def _table(audit: Audit, segment: Segment) -> str:
    values = audit.baseline, audit.best
    name = f"{segment.metric or 'the metric'}" + f" ({segment.direction} is better)" * bool(segment.direction)
    rows = [(name, *(segment.format(value, among=values) for value in values))]
    others = audit.others if isinstance(audit, FreshGain) else ()
    for other in sorted(others, key=lambda each: -each.factor)[:_MOST_OTHERS]:
        rows.append((other.name, *(format_value(value, other.unit) for value in (other.before, other.after))))
    return "\n".join(markdown_table(("Metric", "Before", "After"), rows, 80))


def _changes(group: Group, segment: Segment) -> str:
    """The largest, in the order of their commits."""
    largest = sorted(group.steps, key=lambda step: -(step.gain_pct or 0))[:_MOST_CHANGES]
    lines = []
    for step in (step for step in group.steps if step in largest):
        is_comparable = len(group.steps) > 1 and step.gain_pct is not None and step.metric == segment.metric
        gain = f" ({format_pct(step.gain_pct)} when it was made)" if is_comparable else ""
        lines.append(f"- {markdown_text(step.description)}{gain}")
        if step.keep and step.keep.reason and not step.metric:  # A security fix names its findings there.
            lines.append(f"  - Shown: {markdown_text(step.keep.reason, 500)}")
    rest = len(group.steps) - len(largest)
    return "\n".join(lines + [f"- and {counted(rest, 'smaller change')}"] * bool(rest))


def _checks(branch: Branch, outcome: Finalized, spec: SessionSpec | None) -> list[str]:
    finding, audit = branch.finding, branch.finding.alone
    rows = [("Tests", "Nothing was run on this branch as it stands.")]
    if spec:
        check = spec.settings.check
        rows = [("Tests", f"Passed: {check}" if check else "None were run.")]
        rows.append(
            (
                "Also passed",
                ", ".join(each for each in outcome.passed if each not in ("the check", "the benchmark")),
            )
        )
    if audit:
        # Without the advice on settings, which a maintainer does not have.
        rows.append(("Answers", re.sub(r"(?<=\.) (?:Set )?`(?:allow|answers).*", "", audit.answers)))
    flags = [
        f"{headline(s.description, 40)}: {s.keep.flag}" for s in finding.group.steps if s.keep and s.keep.flag
    ]
    if isinstance(audit, FreshGain):
        flags += [flag for flag in audit.flags if not any(flag in known for known in flags)]
        if spec and SuspicionKind.COST not in spec.settings.allow and audit.others and not flags:
            rows.append(
                ("Other costs", f"No loss is flagged in {listed(each.name for each in audit.others)}.")
            )
    rows += [("To review", flag) for flag in flags[:_MOST_FLAGS]]
    if rest := flags[_MOST_FLAGS:]:
        rows.append(("To review", f"{len(rest)} more; see the commit messages."))
    rows += [("Note", finding.remark), ("Note", outcome.doubt)]
    return [f"- **{label}:** {markdown_text(text, 600)}" for label, text in rows if text]


def _repeating(spec: SessionSpec, segment: Segment, commits: str) -> list[str]:
    settings, bench = spec.settings, dict(spec.commands())["benchmark"]
    options = [
        *[("--bench", bench), ("--metric", segment.metric), ("--direction", segment.direction)],
        *[("--regex", settings.regex), ("--results", settings.results), ("--wall-time", settings.wall_time)],
        *[("--check", settings.check), ("--answers", settings.answers), ("--setup", settings.setup)],
        *[("--link", link) for link in settings.link],
        *[("--side-by-side", settings.side_by_side), ("--skip-proof", settings.skip_proof)],
    ]
    words = [
        flag if value is True else f"{flag}={shlex.quote(str(value))}" for flag, value in options if value
    ]
    short = f"autoresearch-tui audit {commits}"
    command = " \\\n  ".join([short, *words])
    where = "" if spec.repository.prefix == "." else f", in {markdown_text(spec.repository.prefix)}"
    if SESSION_FOLDER in command or len(command) > _LONGEST_COMMAND or printable(command) != command:
        command, where = short, ", the author can run this; the benchmark is not part of the repository"
    fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", command)))
    return [f"To repeat the measurement{where}:", f"{fence}sh\n{command}\n{fence}"]
