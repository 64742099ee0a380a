"""The text of a new contract and of a new benchmark."""

from collections.abc import Sequence

from autoresearch_tui.contract.markdown import escape
from autoresearch_tui.metric import Direction
from autoresearch_tui.text import one_line

UNFILLED = "not configured yet"

_CONTRACT = """\
# Autoresearch: {title}

## Objective
{goal}

## Metrics
<!-- As in: - **Primary**: run_seconds (s, lower is better)
     What is left open is taken from the benchmark's first METRIC line. -->
{metric}
## How to Run
The loop runs `.autoresearch/autoresearch.sh` after each change, and keeps only what improves the metric.

## Files in Scope
<!-- What the agent may change: one path or gitignore-style glob on each line. `.` is everything. -->
{scope}
## Off Limits
<!-- What must stay as it is, even inside the scope: benchmarks, tests, reference data. -->
{off_limits}
## Constraints
<!-- Anything else that the agent must respect, in your own words. -->
- Improve the work that the benchmark measures. Do not special-case its inputs or weaken a check.
"""

_BENCHMARK = """\
#!/usr/bin/env bash
# The benchmark. It runs in the project's folder, inside a private worktree, so use relative paths.
# It prints one line for each metric, such as: METRIC run_seconds=1.23 direction=lower
{body}
"""

_BENCHMARK_TO_FILL_IN = f"""\
set -e

# Replace the last line with the commands that measure your project, for example:
#   make
#   echo "METRIC binary_bytes=$(wc -c < app) direction=lower"
echo "The benchmark is {UNFILLED}." >&2; exit 1"""


def contract_text(
    goal: str,
    metric: str | None,
    unit: str,
    direction: Direction | None,
    scope: Sequence[str],
    off_limits: Sequence[str],
) -> str:
    details = ", ".join(filter(None, (unit, direction and f"{direction} is better")))
    primary = " ".join(filter(None, (metric, details and f"({details})")))
    return _CONTRACT.format(
        title=escape(one_line(goal, 100)),
        goal=escape(goal),
        metric=f"- **Primary**: {primary}\n" if primary else "",
        scope="".join(f"- `{glob}`\n" for glob in scope),
        off_limits="".join(f"- `{glob}`\n" for glob in off_limits) or "- none\n",
    )


def benchmark_text(command: str | None) -> str:
    return _BENCHMARK.format(body=_BENCHMARK_TO_FILL_IN if command is None else command)
