"""The job of `profile`: the best code's hot spots, outside any loop."""

from dataclasses import replace

from autoresearch_tui.analysis.hot_spots import Profile
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.measure.profile.best import profile_revision, why_not
from autoresearch_tui.loop.record.recovery import logged_best
from autoresearch_tui.loop.session import open_session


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
