"""Takes back the latest keep. The log gains a decision, and the commit stays reachable."""

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop import control, gates
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.lab import locked
from autoresearch_tui.loop.recorder import Recorder


def request_undo(files: SessionFiles, number: int | None) -> str:
    session = load_session(Source(files, files.log))
    run = _undoable(session, number)
    if live := read_live(files.live):
        promise = f"Run {run.number} will be undone before the next experiment."
        return control.request(files, live, "undo", run=run.number) or promise
    brief = gates.read_brief(files, {})
    gates.check_log(session)
    with locked(files):
        recorder = Recorder(brief)
        recorder.open()
        return undo_keep(brief, recorder, run.number)


def undo_keep(brief: Brief, recorder: Recorder, number: int | None) -> str:
    run = _undoable(recorder.session, number)
    tip = brief.refs.tip()
    if tip is not None and tip.commit != run.commit:
        raise UserError(
            f"{brief.refs.branch} has moved since run {run.number} was kept.",
            "Use `git revert` there instead.",
        )
    kept = [other for other in recorder.session.segment.runs if other.status in KEPT and other is not run]
    # The branch first, since git may refuse. After a kill between the two, the log puts it back.
    if tip and kept and (earlier := brief.repository.find(kept[-1].commit)):
        brief.refs.retreat(tip, earlier)
    recorder.undo(run)
    best = recorder.session.segment.best
    return f"Run {run.number} is undone, and run {best.number if best else 1} is the best again."


def _undoable(session: Session, number: int | None) -> Run:
    segment = session.segment
    latest = segment.best
    if not segment.config.ours:
        raise UserError("Only a keep that this tool made can be undone here.")
    if latest is None or latest.status is not Status.KEEP:
        raise UserError("There is no keep to undo.")
    if number in (None, latest.number):
        return latest
    if not any(run.number == number and run.status is Status.KEEP for run in segment.runs):
        raise UserError(f"Run {number} is not a keep of this segment.")
    raise UserError(
        f"Later keeps were measured on top of run {number}.",
        f"Undo them first, beginning with run {latest.number}; or use `finalize` and leave out its branch.",
    )
