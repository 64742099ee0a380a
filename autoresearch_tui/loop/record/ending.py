"""What every stop leaves behind: an event, a summary, and a word to the user's hook."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from autoresearch_tui.files import write_atomically
from autoresearch_tui.jobs.stop_rules import Stop, StopRule, halt
from autoresearch_tui.loop import hooks
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.reports.markdown import summary_markdown


def wrap_up(session: OpenSession, stop: Stop, *, summarise: bool) -> Stop:
    if not session.spec.files.contract.exists():
        branch, spare = session.spec.refs.branch, session.recorder.spare
        cure = f"The keeps are safe on {branch}, and a copy of the log is {spare.log}."
        cure += " `autoresearch-tui validate --repair` restores the session."
        return halt(
            StopRule.DELETED,
            f"The session in {session.spec.files.folder} was deleted while the loop ran.",
            cure,
        )
    # On a full disk the user still gets the reason, and the next start rebuilds the rest.
    with suppress(OSError):
        session.recorder.event("stop", rule=stop.rule, reason=stop.reason, cure=stop.cure, halted=stop.halted)
        session.status.close()
        if session.history.total_runs:
            session.recorder.refresh_derived()
            stop = replace(stop, summary=_write_summary(session, stop) if summarise else "")
    hooks.after_stop(session, stop)
    return stop


def _write_summary(session: OpenSession, stop: Stop) -> str:
    limits, folder = session.budget.limits, session.spec.files.summaries
    used = (session.budget.counts.runs, limits.max_runs, session.budget.seconds_used / 60, limits.max_minutes)
    summary = summary_markdown(session.history, stop.rule, stop.reason, stop.cure, session.spec.mode, *used)
    folder.mkdir(exist_ok=True)
    moment = datetime.now().isoformat(timespec="milliseconds").replace(":", "-").replace(".", "-")
    path = folder / f"summary-{moment}.md"
    write_atomically(path, summary)
    return str(path)
