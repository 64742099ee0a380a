"""An audit on its own, outside any loop."""

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.loop import gates
from autoresearch_tui.loop.final_audit import measure_gain, revision_of
from autoresearch_tui.loop.lab import open_lab
from autoresearch_tui.loop.last_start import brief_as_started
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.stations import open_station
from autoresearch_tui.loop.stops import Stopped, quit_requested
from autoresearch_tui.referee.audit import Audit
from autoresearch_tui.workspace.base import Say


class LoneAudit:
    def __init__(self, files: SessionFiles, overrides: dict[str, object]) -> None:
        self._brief = brief = brief_as_started(files, overrides)
        gates.check_no_other_loop(files)
        gates.check_commands(brief)
        gates.check_clean(brief, strict=False)
        self._pulse = Pulse(files, brief.limits, "audit", "")
        gates.check_log(load_session(Source(files, files.log)))

    def interrupt(self, how: str) -> None:
        self._pulse.request_stop(quit_requested(how))

    def run(self, say: Say) -> Audit:
        if self._brief.settings.in_place:
            say("Measuring in your checkout, which is put back afterwards.")
        with open_lab(self._brief, self._pulse, say, agents=0) as lab:
            segment = lab.recorder.session.segment
            if segment.best is None:
                raise UserError(
                    "There is nothing to audit: the session has no runs.", "Run `autoresearch-tui start`."
                )
            try:
                station = open_station(lab, revision_of(lab, segment.best))
                result = measure_gain(lab, station, self._brief.settings.measuring_budget)
            except Stopped as stopped:
                raise UserError(f"The audit did not finish. {stopped}", "Run it again.") from stopped
            self._pulse.end()
            lab.recorder.refresh_derived()
            return result
