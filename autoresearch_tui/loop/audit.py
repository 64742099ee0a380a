"""The job of `audit`: baseline against best, outside any loop."""

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.measure.audit import measure_gain, revision_of
from autoresearch_tui.loop.measure.pool import open_measurer
from autoresearch_tui.loop.session import open_session
from autoresearch_tui.referee.audit import Audit


class AuditJob(SessionJob[Audit]):
    def __init__(self, files: SessionFiles, overrides: dict[str, object]) -> None:
        self._spec = spec = spec_as_started(files, overrides)
        check_no_other_loop(files)
        preflight.check_commands(spec)
        preflight.check_clean(spec, strict=False)
        preflight.check_log(load_session(Source(files, files.log)))
        super().__init__(files, spec.limits, Mode.AUDIT)

    def work(self) -> Audit:
        if self._spec.settings.in_place:
            self.say("Measuring in your checkout, which is put back afterwards.")
        with open_session(self._spec, self, agents=0) as session:
            best = session.history.segment.best
            if best is None:
                raise UserError(
                    "There is nothing to audit: the session has no runs.", "Run `autoresearch-tui start`."
                )
            try:
                measurer = open_measurer(session, revision_of(session, best))
                result = measure_gain(session, measurer, self._spec.settings.measuring_budget)
            except Stopped as stopped:
                raise UserError(f"The audit did not finish. {stopped}", "Run it again.") from stopped
            self.status.close()
            session.recorder.refresh_derived()
            return result
