"""The job of `start` and `ralph`: experiments until a rule says stop, then an audit."""

import os
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.agents.choice import choose_agent
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.handover import read_handover
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.jobs.stop_rules import Stop, StopRule, halt_for
from autoresearch_tui.journal.live import Mode, Worker
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.agent.prompt import build_prompt
from autoresearch_tui.loop.audit_job import audit_if_time_allows
from autoresearch_tui.loop.baseline import open_experiments
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.guards.trust import came_from, is_trusted, settle_terms, terms_have_changed, trust
from autoresearch_tui.loop.job import LoopJob
from autoresearch_tui.loop.near_misses import NearMisses
from autoresearch_tui.loop.night import Night
from autoresearch_tui.loop.record.carrying import carried_over
from autoresearch_tui.loop.record.flags import settle_flags_as_asked
from autoresearch_tui.loop.record.keeps import named_base
from autoresearch_tui.loop.record.recovery import reconcile, tell_of_newer_commits
from autoresearch_tui.loop.record.undo import undo_as_asked
from autoresearch_tui.loop.runner import AfterRun, Scheduler, run_loop
from autoresearch_tui.loop.session import OpenSession, open_session
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.environment import with_uncommitted_programs


@dataclass(frozen=True, slots=True)
class Options:
    mode: Mode = Mode.ASSISTED
    runs: int | None = None
    minutes: float | None = None
    overrides: dict[str, object] = field(default_factory=dict)
    """Settings for this start alone."""
    allow_dirty: bool = False
    hours: float | None = None
    """Makes it a night."""
    onto: str | None = None


class Optimise(LoopJob):
    def __init__(self, spec: SessionSpec, overrides: dict[str, object]) -> None:
        self._agent = choose_agent(spec.settings)  # Only for the checks: `agent_for` gives those that work.
        super().__init__(spec, self._agent.name)
        self.count_cost_of(self._agent, takes_turns=spec.limits.max_runs != 0)
        self._overrides = overrides
        self._notices: list[str] = []
        self._onto: str | None = None
        if spec.settings.parallel > 1:
            self.status.live.workers = (Worker(),) * spec.settings.parallel
        self.trusted = is_trusted(spec)
        self.came_from = came_from(spec)
        if self.came_from:
            self.commands = _all_that_runs(spec)

    @classmethod
    def prepare(cls, files: SessionFiles, options: Options) -> "Optimise":
        """Passes every start-up check, and writes or runs nothing."""
        if os.name != "posix":
            raise UserError("The loop needs Linux or macOS.", "On Windows, run it in WSL.")
        spec = preflight.read_spec(files, options.overrides, options.mode, options.runs, options.minutes)
        if options.hours:
            given = Settings().overridden(**options.overrides)
            spec = replace(spec, limits=spec.limits.for_night(options.hours, options.runs, given))
        check_no_other_loop(files)
        preflight.check_not_paused(files)
        history = preflight.check_ready(spec)
        # A session under way goes on from its own branch, whatever the user is doing meanwhile.
        is_first_start = not history.segment.config.ours
        uncommitted = preflight.check_clean(spec, strict=is_first_start and not options.allow_dirty)
        job = cls(spec, options.overrides)
        job._onto = options.onto and named_base(spec.repository, options.onto)[0]
        if isinstance(job._agent, Tuner) and is_first_start and spec.limits.max_runs != 0:
            job._agent.check(files.project, spec.files_in_scope(spec.repository.head()))
        job._notices = [*spec.contract.notices, *([uncommitted] if uncommitted else [])]
        job.prompt = build_prompt(spec, history, job.budget, notes_for_turn(files))
        return job

    @classmethod
    def taking_over(cls, note: Path) -> "Optimise":
        """Its predecessor has passed the checks, and still holds the lock."""
        left = read_handover(note)
        project, folder, mode, overrides = (
            left.options[key] for key in ("project", "folder", "mode", "overrides")
        )
        spec = preflight.read_spec(SessionFiles(Path(project), Path(folder)), overrides, Mode(mode))
        preflight.check_commands(spec)
        job = cls(replace(spec, limits=left.limits), overrides)
        job.is_taking_over, job.status.budget = True, left.budget()
        return job

    def succession(self) -> tuple[str, dict[str, Any]]:
        now = {"headless": True, "ask_before_keep": self.status.live.asks_before_keep}
        place = {"project": self.files.project, "folder": self.files.folder}
        return "start", {**place, "mode": self.spec.mode, "overrides": self._overrides | now}

    def work(self) -> Stop:
        try:
            with open_session(self.spec, self) as session:
                _check_seal_after_a_kill(session)
                trust(self.spec)
                settle_terms(self.spec)
                for notice in self._notices:
                    self.warn(notice)
                work = partial(optimise, session, onto=self._onto)
                return run_loop(self, session, work, branch=self.spec.refs.branch)
        except OSError as error:
            return halt_for(error)


def optimise(session: OpenSession, after: AfterRun | None = None, onto: str | None = None) -> Stop:
    job, spec = session.job, session.spec
    job.takes = ("budget", "ask")
    start = reconcile(spec, session.recorder, job.warn)
    if not (onto or job.is_taking_over):
        tell_of_newer_commits(spec, session.history, start.revision, job.warn)
    with carried_over(session, start, onto) as start:
        experiments = open_experiments(session, start, from_memory=job.is_taking_over)
    job.amend_as_asked = partial(_amend_as_asked, session)
    near_misses = NearMisses(session, experiments)
    night = Night(session, experiments.measurers.first)
    scheduler = Scheduler(session, after or (lambda _: near_misses.retest_if_due()), night)
    workers = range(spec.settings.parallel)
    stop = scheduler.run([experiments.step_of(agent_for(spec), n, scheduler.running) for n in workers])
    if not stop.halted and stop.rule not in (StopRule.QUIT, StopRule.HANDED_OVER, StopRule.TARGET):
        stop = near_misses.retest() or stop
    job.takes, job.amend_as_asked = (), None
    calibration = session.history.segment.calibration
    if stop.rule is StopRule.HANDED_OVER or (not stop.halted and calibration and calibration.kind != "exact"):
        experiments.save_memory()
    if not stop.halted and stop.rule not in (StopRule.QUIT, StopRule.HANDED_OVER):
        experiments.profiler.refresh_if_time_allows()
        audit_if_time_allows(session, experiments.measurers.first)
    return stop


def _all_that_runs(spec: SessionSpec) -> list[tuple[str, str]]:
    """The benchmark is whole, since what looks like a comment in someone else's script may be none."""
    files, settings = spec.files, spec.settings
    helpers = spec.sealed.files.keys() - {files.contract.name, files.settings.name, files.benchmark.name}
    agent = settings.agent and settings.agent + ", with a shell" * settings.agent_shell
    more = {"benchmark": spec.script.strip(), "helpers": ", ".join(sorted(helpers)), "agent": agent}
    return list((dict(spec.commands()) | {label: text for label, text in more.items() if text}).items())


def _amend_as_asked(session: OpenSession) -> None:
    with session.lock.held_if_free() as held:
        if held:
            undo_as_asked(session)
            settle_flags_as_asked(session)


def agent_for(spec: SessionSpec) -> Agent:
    """Ask after `reconcile`, which may move the branch: its tip says which scripts a worktree lacks."""
    settings, repository = spec.settings, spec.repository
    if settings.agent_cmd:
        committed = repository.modes(spec.refs.tip() or repository.head())
        command = with_uncommitted_programs(settings.agent_cmd, spec.files.project, committed)
        settings = settings.overridden(agent_cmd=command)
    return choose_agent(settings)


def _check_seal_after_a_kill(session: OpenSession) -> None:
    """A killed loop had no chance to see whether its agent touched the sealed files."""
    last = session.history.record.last_start_or_stop
    if last and last.kind == "start" and terms_have_changed(session.spec):
        settle_terms(session.spec)
        raise UserError(
            "A sealed file has changed since the last loop, which was killed: the benchmark, contract or settings.",
            f"See that the change in {session.spec.files.folder} is yours. Starting again accepts it.",
        )
