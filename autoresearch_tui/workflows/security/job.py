"""Discovery and then fixing, as one job that the dashboard can run, pause and end."""

from dataclasses import dataclass, replace

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.loop import gates
from autoresearch_tui.loop.launch import agent_for
from autoresearch_tui.loop.limits import Tally
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.stops import HANDED_OVER, Stop, quit_requested
from autoresearch_tui.text import counted
from autoresearch_tui.workflows.security.audit import Audit
from autoresearch_tui.workflows.security.discovery.rounds import Rounds
from autoresearch_tui.workflows.security.fixing.fixer import Fixer
from autoresearch_tui.workflows.security.session import write_session, write_tests
from autoresearch_tui.workflows.security.testing import Tester
from autoresearch_tui.workflows.security.workbench import Workbench, reworded
from autoresearch_tui.workspace.base import Say
from autoresearch_tui.workspace.refs import BRANCH_PREFIX
from autoresearch_tui.workspace.repository import digest

MEASURED = Stop("scanned", "The scanners and the sealed tests have run.", "")
_TO_THE_BACKGROUND = replace(HANDED_OVER)
"""A copy, so that the loop does not start a successor of its own, which would know nothing of findings."""
_GOES_ON_TO_FIX = ("run_budget", "time_budget", "exhausted", MEASURED.rule)
_NEW_SEGMENT = "The metric has changed"
"""The loop's warning, though fixing always follows discovery in a segment of its own."""


@dataclass(frozen=True, slots=True)
class Request:
    runs: int
    fix: bool
    fix_runs: int | None
    settings: Settings
    """The agent, and the budgets of time and money."""
    takes_over: bool = False
    """From a dashboard that has closed, perhaps on a paused loop."""


class SecurityJob:
    def __init__(self, audit: Audit, request: Request) -> None:
        self._audit, self._request = audit, request
        files, config = audit.files, audit.config
        gates.check_no_other_loop(files.session)
        if (request.runs or request.fix) and not request.takes_over:
            gates.check_not_paused(files.session)
        gates.check_log(load_session(Source(files.session, files.session.log)))
        self._settings = request.settings.overridden(
            setup=config.setup, link=config.link, unbounded=True, max_discards=0, plateau=0
        )
        branch = f"{BRANCH_PREFIX}discovery-{digest(files.project)}"
        settings = self._settings.overridden(branch=branch, check=config.check)
        write_session(files, "Find security flaws", settings)
        write_tests(files, audit.ledger.sealed_tests)
        files.case.unlink(missing_ok=True)
        self.brief = brief = gates.read_brief(
            files.session, {}, runs=request.runs, minutes=settings.max_minutes
        )
        gates.check_commands(brief)
        gates.check_project(brief, brief.repository.modes(brief.repository.head()))
        self._writer = agent_for(brief) if request.runs or request.fix else None
        self._pulse = Pulse(brief.files, brief.limits, brief.mode, self._writer.name if self._writer else "")
        self._tally = Tally()
        self._fixer: Fixer | None = None
        self._interruption: Stop | None = None
        self._handing_over = False
        self.left = request
        """What a successor in the background would still have to do."""
        self.context = ""
        self.commands = [(label, command) for label, command in brief.commands() if label != "benchmark"]
        self.commands += [("scanner", command) for command in config.scanners]
        steps = [f"test up to {counted(request.runs, 'threat')}"] * bool(request.runs)
        self.budget = (
            ", then ".join(steps + ["fix the open findings"] * request.fix) or "run the sealed tests"
        )

    def run(self, say: Say) -> Stop:
        if gates.check_clean(self.brief, strict=False):
            say("Uncommitted files are scanned, but tests and fixes start from the last commit.")
        if self._writer and self._settings.max_cost is not None and not self._writer.reports_cost:
            say(f"The {self._writer.name} agent reports no cost, so `--max-cost` cannot stop it.")
        try:
            stop = Workbench.use(
                self.brief, self._pulse, self._tally, say, lambda bench: self._find(bench, say)
            )
            self._note_what_is_left(runs=max(self._request.runs - self._tally.runs, 0))
            return self._fix(self._fixer, say) if self._fixer else stop
        finally:
            self._audit.save()

    def interrupt(self, how: str = "asked for in the dashboard") -> None:
        self._interruption = quit_requested(how)
        self._pulse.request_stop(self._interruption)

    def hand_over(self) -> None:
        self._handing_over = True
        if not self._fixer:
            self._pulse.handing_over = True

    def _find(self, bench: Workbench, say: Say) -> Stop:
        audit = self._audit
        tester = Tester(audit.config, self._pulse.cancelled, self.brief.owner)
        for trial, finding in audit.sealed():
            bench.enter("calibrating", f"running {finding.rule}.py")
            outcome = tester.recheck(trial.test, bench.fresh_tree().project)
            bench.raise_if_cancelled()
            trial.passes_now = outcome.kind == "passes"
            if outcome.kind == "broken" and finding.counts:
                say(f"{finding.rule}.py no longer runs, so its finding stays open. {outcome.detail}.")
        report = audit.save()
        bench.record_baseline(report.figures, report.headline)
        stop = (
            Rounds(audit, bench, tester, self._writer).run()
            if self._writer and self._request.runs
            else MEASURED
        )
        if self._request.fix and stop.rule in _GOES_ON_TO_FIX:
            self._pulse.takes = ()  # Fixing has a budget of its own.
            bench.enter("calibrating", "counting the findings to fix")
            fixer = Fixer(audit, self.brief.repository, bench, tester)
            if bench.wait_while_paused():  # The loop would refuse to start.
                return HANDED_OVER
            bench.raise_if_cancelled()
            self._fixer = fixer
        return stop

    def _fix(self, fixer: Fixer, say: Say) -> Stop:
        def finished() -> Stop:
            fixer.conclude()
            cure = f"Review the fixes with `git log -p ..{fixer.refs.branch}`." * bool(self._audit.fixed)
            out_of_reach = " The rest lie in files that a fix may not change." * bool(
                self._audit.report().open
            )
            return Stop("fixed", f"No finding is left to fix.{out_of_reach}", cure)

        def between_runs(message: str) -> None:
            if not message.startswith(_NEW_SEGMENT):
                say(message)
            fixer.tell_agent(findings := fixer.fixable())
            if not findings or self._handing_over:
                self._pulse.request_stop(_TO_THE_BACKGROUND if findings else finished())

        if not fixer.fixable():
            return finished()
        if not self._audit.config.check:
            say(
                "Warning: nothing checks that a fix leaves the project working. Name its tests with `--check CMD`."
            )
        launch = fixer.launch(
            self._settings.overridden(max_cost=self.left.settings.max_cost), self._request.fix_runs
        )
        self._pulse, self.context = launch.pulse, launch.context
        if self._interruption:
            return reworded(self._interruption)
        goal, live = f"Fixing {counted(len(fixer.fixable()), 'finding')}", launch.live
        say(f"{goal}: {launch.brief.mode} mode with the {live.agent} agent, on {fixer.refs.branch}.")
        say(f"Budget: {launch.budget}.")
        try:
            return reworded(launch.run(between_runs))
        finally:
            fixer.conclude()
            self._note_what_is_left(runs=0, fix_runs=max((live.max_runs or 0) - live.runs_done, 0))

    def _note_what_is_left(self, runs: int, fix_runs: int | None = None) -> None:
        settings, seconds = self.left.settings, self._pulse.seconds_left
        spent = self._pulse.live.cost_usd or 0
        cost = None if settings.max_cost is None else max(settings.max_cost - spent, 1e-6)
        settings = settings.overridden(max_cost=cost, max_minutes=seconds / 60 if seconds else None)
        self.left = Request(
            runs, self.left.fix, self.left.fix_runs if fix_runs is None else fix_runs, settings
        )
