"""A check that fails only at times on the unchanged code would discard good changes at random."""

from dataclasses import replace

from autoresearch_tui.workflows.plan.numbers import in_shell
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.remedies import MISSING_PACKAGE, failing_tests, leaving_out

TRIES = 3
_RETRYING = f"for try in {' '.join(map(str, range(1, TRIES + 1)))}; do "


class FlakyTest(Exception):
    """The check or benchmark failed with this output, and then passed."""

    def __init__(self, output: str) -> None:
        super().__init__()
        self.output = output


def is_retried(check: str) -> bool:
    return check.startswith(_RETRYING)


def can_mend_check(plan: Plan, output: str) -> bool:
    return not (is_retried(plan.check) or MISSING_PACKAGE.search(output))


def can_mend_benchmark(plan: Plan, output: str) -> bool:
    """Whether it failed in tests that it can leave out."""
    new = set(failing_tests(output)).difference(plan.flaky_tests)
    return bool(new and plan.measure and "-m pytest -q" in plan.measure.script)


def with_retries(plan: Plan, output: str) -> Plan:
    """The check keeps every test. A benchmark cannot retry, so one that runs the tests leaves the flaky ones out."""
    assert plan.measure is not None
    tests = failing_tests(output)
    check = plan.check
    if check and not is_retried(check):
        command = in_shell(check) if set(check) & set(";&|#\n") else check
        check = f"{_RETRYING}{command} && exit; done; exit 1"
    return replace(
        plan,
        check=check,
        measure=replace(plan.measure, script=leaving_out(tests, plan.measure.script)),
        flaky_tests=tuple(dict.fromkeys((*plan.flaky_tests, *tests))),
    )
