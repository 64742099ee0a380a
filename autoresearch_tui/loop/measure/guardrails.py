"""A guardrail limits each keep's loss. This watches what the losses add up to."""

import math
from collections.abc import Mapping
from pathlib import Path

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.run_record import read_run_record
from autoresearch_tui.metric import format_pct
from autoresearch_tui.referee.verdict import Verdict


def total_loss_flag(log: Path, segment: Segment, verdict: Verdict, limits: Mapping[str, float]) -> str:
    """From each keep's own pairs, so that a change in the machine's pace is no loss."""
    if not limits:
        return ""
    keeps = [read_run_record(log, run).guardrails for run in segment.runs if run.status is Status.KEEP]
    own = verdict.evidence.get("guardrails", {})
    for name, limit in limits.items():
        changes = [each[name] for each in (*keeps, own) if name in each]
        sign = -1 if own.get(name, {}).get("higher_is_better") else 1
        total = sign * 100 * (math.prod(1 + sign * change["loss_pct"] / 100 for change in changes) - 1)
        margin = math.hypot(*(change["margin_pct"] for change in changes))
        if name in own and own[name]["loss_pct"] > 0 and total > max(limit, margin) + 1e-9:
            size = format_pct(total, signed=False, against=limit)
            return f"With this keep, {name} is {size} worse in all; its guardrail allows {limit:g}%."
    return ""
