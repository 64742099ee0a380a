"""What every stop leaves behind: an event, a summary, and a word to the user's hook."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally
from autoresearch_tui.loop.stops import Stop, halt
from autoresearch_tui.redaction import redact
from autoresearch_tui.reports.markdown import summary_markdown


def wrap_up(lab: Lab, stop: Stop, tally: Tally) -> Stop:
    stop = replace(stop, reason=redact(stop.reason))
    if not lab.brief.files.contract.exists():
        cure = f"The keeps are safe on {lab.brief.refs.branch}, and a copy of the log is {lab.recorder.spare.log}."
        cure += " `autoresearch-tui validate --repair` restores the session."
        return halt(
            "deleted", f"The session in {lab.brief.files.folder} was deleted while the loop ran.", cure
        )
    # On a full disk the user still gets the reason, and the next start rebuilds the rest.
    with suppress(OSError):
        lab.recorder.event("stop", rule=stop.rule, reason=stop.reason, cure=stop.cure, halted=stop.halted)
        lab.pulse.end()
        if lab.recorder.session.total_runs:
            lab.recorder.refresh_derived()
            stop = replace(stop, summary=_write_summary(lab, stop, tally))
    hooks.after_stop(lab, stop)
    return stop


def _write_summary(lab: Lab, stop: Stop, tally: Tally) -> str:
    limits, folder = lab.pulse.limits, lab.brief.files.summaries
    used = (tally.runs, limits.runs, lab.pulse.seconds_used / 60, limits.minutes)
    summary = summary_markdown(lab.recorder.session, stop.rule, stop.reason, stop.cure, lab.brief.mode, *used)
    folder.mkdir(exist_ok=True)
    moment = datetime.now().isoformat(timespec="milliseconds").replace(":", "-").replace(".", "-")
    path = folder / f"summary-{moment}.md"
    write_atomically(path, summary)
    return str(path)
