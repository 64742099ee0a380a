"""Profiles the best code while nothing is measured: in a loop, and as the job of `profile`."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.measurers import MeasurerPool
from autoresearch_tui.loop.record.recovery import logged_best
from autoresearch_tui.loop.session import OpenSession, open_session
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.profile.folder import profile_side, profile_unchecked
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import format_duration
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.readings.hot_spots import Profile
from autoresearch_tui.readings.names import is_time, tally_of
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.worktree import Worktree


class ProfileJob(SessionJob[Profile]):
    def __init__(self, files: SessionFiles, overrides: dict[str, object]) -> None:
        self._spec = spec = spec_as_started(files, overrides | {"ray": ""})
        super().__init__(files, spec.limits, Mode.PROFILE)

    def work(self) -> Profile:
        spec = self._spec
        history = load_session(Source(self.files, self.files.log))
        if history.live and history.segment.profile != Profile():
            self.say("A loop is running, so this is its latest profile.")
            return history.segment.profile
        check_no_other_loop(self.files)
        if note := why_not(spec, history.segment):
            return Profile(note=note)
        preflight.check_commands(spec)
        if uncommitted := preflight.check_clean(spec, strict=False):
            self.warn(uncommitted)
        preflight.check_log(history)
        with open_session(spec, self, agents=0) as session:
            best = logged_best(spec, session.history)
            start = best or spec.repository.head()
            session.workspace.open(start, session.benchmark.set_up)
            try:
                self.status.enter(Phase.PROFILING, "the benchmark, on the best code")
                if best:
                    segment = session.history.segment
                    session.benchmark.read_as(MetricSpec(segment.metric, segment.direction, segment.unit))
                if not (profile := profile_unchecked(session.benchmark, Side.BEST, start)):
                    if not best:
                        session.benchmark.check_first()  # It may build what the benchmark runs.
                    profile = profile_revision(session, start)
            except Rejected as failure:
                raise UserError(
                    f"Nothing was profiled. {failure.reason}", "Run it again once mended."
                ) from failure
            if best and (run := session.history.segment.best):
                profile = replace(profile, run=run.number)
                session.recorder.event("profile", **profile.as_json())
            return profile


class Profiler:
    """Keeps `segment.profile` that of the best."""

    def __init__(self, session: OpenSession, measurers: MeasurerPool) -> None:
        self._session = session
        self._measurers = measurers
        self._profiled: Revision | None = None
        self._is_busy = False
        self._said = ""

    def refresh(self) -> None:
        session, settings = self._session, self._session.spec.settings
        while self._is_busy:  # Another worker is at it.
            with session.lock.released():
                session.job.wait(Phase.QUEUED, None, lambda: not self._is_busy, clock_runs=True)
        if self._profiled == session.recorder.best or not settings.profile_budget:
            return
        elsewhere = "Not profiled: the benchmark runs on Ray." if settings.ray else ""
        if note := why_not(session.spec, session.history.segment) or elsewhere:
            self._profiled = session.recorder.best
            self._record(Profile(note=note))
            return
        self._is_busy = True
        try:
            with ExitStack() as turns:
                for _ in range(settings.parallel if settings.measure_in_parallel else 1):
                    turns.enter_context(self._measurers.turn())
                best, run = session.recorder.best, session.history.segment.best
                session.status.time_as("profile")
                with session.lock.released():
                    profile = profile_revision(session, best)
                self._profiled = best
                self._record(replace(profile, run=run.number if run else None))
        finally:
            self._is_busy = False

    def refresh_if_time_allows(self) -> None:
        """After the last run. The audit has first call on the time that is left."""
        budget = self._session.budget
        needed = budget.reserve_seconds + self._session.spec.settings.profile_budget
        if budget.seconds_left is None or budget.seconds_left > needed:
            self.refresh()

    def _record(self, profile: Profile) -> None:
        session = self._session
        if not profile.is_empty or profile.note != session.history.segment.profile.note:
            session.recorder.event("profile", **profile.as_json())
        spots = ", ".join(f"{one_line(spot.function, 40)} {spot.share:.0%}" for spot in profile.hot_spots[:3])
        if (line := f"Hot spots: {spots}." if spots else profile.note) not in ("", self._said):
            self._said = line
            session.job.say(line)


def why_not(spec: SessionSpec, segment: Segment) -> str:
    """One line, if it is known beforehand that a profile would tell nothing or take too long."""
    settings, contract, calibration = spec.settings, spec.contract, segment.calibration
    if settings.profile:
        return ""
    name, unit = (segment.metric, segment.unit) if segment.best else (contract.metric, contract.unit)
    if name and not (
        settings.wall_time or is_time(f"{name} {settings.regex or ''}", unit) or tally_of(name, unit)
    ):
        return f"Not profiled: {one_line(name, 40)} is not known to be a time or a rate."
    if calibration and (seconds := calibration.run_seconds or 0) > settings.profile_budget > 0:
        return (
            f"Not profiled: the benchmark takes {format_duration(seconds)}, "
            f"and `profile_budget` is {settings.profile_budget:g} s."
        )
    return ""


def profile_revision(session: OpenSession, best: Revision) -> Profile:
    """The workspace must be open, and nothing else may use its measuring trees."""
    job, workspace = session.job, session.workspace
    job.status.enter(Phase.PROFILING, "the benchmark, on the best code")
    workspace.assign(Side.BEST, best)
    try:
        session.benchmark.ready(Side.BEST)
    except Rejected as failure:
        if failure.outcome == Outcome.SKIPPED:
            raise
        return Profile(note=f"Not profiled. {failure.reason}")
    tree = workspace.stage(Side.BEST)
    profile = profile_side(session.benchmark, Side.BEST, best)
    if isinstance(tree, Worktree) and tree.is_outdated:
        session.benchmark.outputs = {}
        with suppress(Rejected):  # The first run in a new tree may have to build, so it must be no sample.
            session.benchmark.measure(session.benchmark.ready(Side.BEST), 1, "warm-up")
    return profile
