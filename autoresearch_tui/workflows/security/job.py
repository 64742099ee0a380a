"""Discovery and then fixing, as one job that the dashboard can run, pause and end."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.jobs.budget import Budget
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.jobs.stop_rules import HANDED_OVER, Stop, StopRule
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.job import LoopJob
from autoresearch_tui.loop.optimise import agent_for, optimise
from autoresearch_tui.loop.runner import run_loop, wait_while_paused
from autoresearch_tui.loop.session import OpenSession, open_session
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import counted
from autoresearch_tui.workflows.security.assessment import SecurityAudit
from autoresearch_tui.workflows.security.discovery.rounds import Discovery
from autoresearch_tui.workflows.security.fixing.fixer import TRIES_FOR_EACH, Fixer
from autoresearch_tui.workflows.security.session import write_session, write_tests
from autoresearch_tui.workspace.refs import BRANCH_PREFIX
from autoresearch_tui.workspace.repository import digest

_SCANNED = Stop(StopRule.SCANNED, "The scanners and the sealed tests have run.", "")
_GOES_ON_TO_FIX = (StopRule.RUN_BUDGET, StopRule.TIME_BUDGET, StopRule.EXHAUSTED, StopRule.SCANNED)
_SPENT = (*_GOES_ON_TO_FIX[:2], StopRule.COST_BUDGET, StopRule.DISCARDS, StopRule.PLATEAU, StopRule.QUIT)
_CURES = dict.fromkeys(_SPENT, "Run `security` again to go on from here.") | {
    StopRule.CRASHES: "Read the output under .autoresearch/security/session/runs/, mend the agent, and run it again."
}


@dataclass(frozen=True, slots=True)
class SecurityOptions:
    runs: int
    fix: bool
    fix_runs: int | None
    fix_minutes: float | None
    settings: Settings
    """The agent, and the budgets of time and money."""
    arguments: dict[str, Any]
    """The command's own, for a successor in the background."""
    takes_over: bool


class SecurityJob(LoopJob):
    def __init__(self, audit: SecurityAudit, options: SecurityOptions) -> None:
        self._audit, self._options = audit, options
        files, config = audit.files, audit.config
        if not options.takes_over:
            check_no_other_loop(files.session)
            if options.runs or options.fix:
                preflight.check_not_paused(files.session)
        self._settings = options.settings.overridden(
            setup=config.setup, link=config.link, unbounded=True, max_discards=0, plateau=0
        ).model_copy(update={"target": None})  # That is a value of another metric.
        branch = f"{BRANCH_PREFIX}discovery-{digest(files.project)}"
        write_session(
            files, "Find security flaws", self._settings.overridden(branch=branch, check=config.check)
        )
        write_tests(files, audit.history.sealed_tests)
        files.case.unlink(missing_ok=True)
        spec = self._read_spec(options.runs, self._settings.max_minutes)
        self._agent = agent_for(spec) if options.runs or options.fix else None
        super().__init__(spec, self._agent.name if self._agent else "")
        if self._agent:
            self.count_cost_of(self._agent)
        self.is_taking_over = options.takes_over
        self._fixer: Fixer | None = None
        self._has_discovered = False
        self.commands = [(label, command) for label, command in self.commands if label != "benchmark"]
        self.commands += [("scanner", command) for command in config.scanners]
        steps = [f"test up to {counted(options.runs, 'threat')}"] * bool(options.runs)
        self.plan = ", then ".join(steps + ["fix the open findings"] * options.fix) or "run the sealed tests"

    def reword(self, stop: Stop) -> Stop:
        return replace(stop, cure=_CURES.get(stop.rule, stop.cure))

    def succession(self) -> tuple[str, dict[str, Any]]:
        runs, seconds = self.budget.runs_left, self.budget.seconds_left
        minutes = None if seconds is None else max(seconds / 60, 1e-6)
        left = {"runs": 0, "max_cost": self._cost_left(), "fix_minutes": self._options.fix_minutes}
        if self._fixer:
            left |= {"fix_runs": runs, "fix_minutes": minutes}
        elif not self._has_discovered:
            left |= {"runs": runs, "minutes": minutes}
        return "security", self._options.arguments | left

    def work(self) -> Stop:
        if preflight.check_clean(self.spec, strict=False):
            self.warn("Uncommitted files are scanned, but tests and fixes start from the last commit.")
        try:
            with open_session(self.spec, self) as session:
                stop = run_loop(self, session, partial(self._discover, session))
            return self._fix(self._fixer) if self._fixer else stop
        finally:
            self._audit.save()

    def _read_spec(self, runs: int, minutes: float | None) -> SessionSpec:
        spec = preflight.read_spec(self._audit.files.session, {}, runs=runs, minutes=minutes)
        preflight.check_ready(spec)
        return spec

    def _cost_left(self) -> float | None:
        return None if self.budget.cost_left_usd is None else max(self.budget.cost_left_usd, 1e-6)

    def _discover(self, session: OpenSession) -> Stop:
        self.takes = ("budget",)
        with Discovery.opened(self._audit, session) as discovery:
            stop = discovery.run(self._agent) if self._agent and self._options.runs else _SCANNED
            if self._options.fix and stop.rule in _GOES_ON_TO_FIX:
                self.takes = ()  # Fixing has a budget of its own.
                self._has_discovered = True
                self.status.enter(Phase.CALIBRATING, "counting the findings to fix")
                fixer = Fixer(self._audit, session, discovery)
                wait_while_paused(session)
                if self.is_handing_over:
                    return HANDED_OVER
                self.raise_if_cancelled()
                self._fixer = fixer
            return stop

    def _fix(self, fixer: Fixer) -> Stop:
        if stop := fixer.stop_if_done():
            return stop
        findings = fixer.fixable()
        if not self._audit.config.check:
            self.warn("No tests were found, so each fix will be unverified. Name them with `--check CMD`.")
        minutes = self._options.fix_minutes
        fixer.write_session(self._settings.overridden(max_cost=self._cost_left(), max_minutes=minutes))
        runs = self._options.fix_runs
        self.spec = spec = self._read_spec(TRIES_FOR_EACH * len(findings) if runs is None else runs, minutes)
        self.status.budget, self.is_taking_over = Budget(spec.limits), False
        agent, goal = self.status.live.agent, f"Fixing {counted(len(findings), 'finding')}"
        self.say(f"{goal}: {spec.mode} mode with the {agent} agent, on {spec.refs.branch}.")
        self.say(f"Budget: {spec.limits.describe()}.")
        try:
            with open_session(spec, self) as session:
                work = partial(optimise, session, lambda _: fixer.stop_if_done())
                return run_loop(self, session, work, branch=spec.refs.branch)
        finally:
            fixer.conclude()
