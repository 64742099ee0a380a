"""What docs/reference/architecture.md tells a contributor to add needs no edit that it does not name."""

from pathlib import Path

import pytest

from autoresearch_tui.cli.headless import run_job
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.budget import Limits
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.stop_rules import StopRule, ralph_halt
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.outcomes import Outcome


def test_formats_lists_every_stored_outcome_and_stop_rule():
    page = (Path(__file__).parents[2] / "docs/reference/formats.md").read_text(encoding="utf-8")
    logged = set(Outcome) - {Outcome.SETUP_FAILED, Outcome.BASE_FAILED}
    for heading, names in (("| `outcome` |", logged), ("| A stop's `rule` |", StopRule)):
        table = page.partition(heading)[2].partition("\n\n")[0]
        assert [name for name in names if f"`{name}`" not in table] == []


@pytest.mark.parametrize(("outcome", "rule"), [("too_large", "too_large"), ("brand_new", "breach")])
def test_any_breach_halts_ralph_mode(outcome, rule):
    stop = ralph_halt(outcome, "Why.")
    assert (stop.rule, stop.halted) == (rule, True)


def test_a_job_that_is_interrupted_ends_with_a_message(tmp_path):
    class Interrupted(SessionJob):
        def work(self):
            self.interrupt("Ctrl-C")
            self.raise_if_cancelled()

    job = Interrupted(SessionFiles(tmp_path), Limits.of(Settings(), Mode.AUDIT, None, None), Mode.AUDIT)
    with pytest.raises(UserError, match=r"did not finish\. Quit: Ctrl-C"):
        run_job(job)
