"""A check that fails only at times on the unchanged code would discard good changes at random."""

import shlex
from dataclasses import replace

from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.remedies import MISSING_PACKAGE, failing_tests, leaving_out

TRIES = 3
_RETRYING = f"for try in {' '.join(map(str, range(1, TRIES + 1)))}; do "


class FlakyCheck(Exception):
    """It failed with this output, and then passed."""

    def __init__(self, output: str) -> None:
        super().__init__()
        self.output = output


def is_retried(check: str) -> bool:
    return check.startswith(_RETRYING)


def retries(check: str, output: str) -> int:
    """How many more runs a check that failed so is worth."""
    return 0 if is_retried(check) or MISSING_PACKAGE.search(output) else TRIES - 1


def with_retries(plan: Plan, output: str) -> Plan:
    """The check keeps every test. A benchmark cannot retry, so one that runs the tests leaves the flaky ones out."""
    assert plan.measure is not None
    tests = failing_tests(output)
    command = plan.check
    if set(command) & set(";&|#\n"):
        command = f"bash -o pipefail -c {shlex.quote(command)}"
    return replace(
        plan,
        check=f"{_RETRYING}{command} && exit; done; exit 1",
        measure=replace(plan.measure, script=leaving_out(tests, plan.measure.script)),
        flaky_tests=tuple(tests),
    )
