"""Takes back the latest keep. The log gains a decision, and the commit stays reachable."""

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.job import Undone
from autoresearch_tui.jobs.lock import session_locked
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop import control, preflight
from autoresearch_tui.loop.record.recorder import Recorder
from autoresearch_tui.loop.record.recovery import logged_best
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.loop.spec import SessionSpec


def request_undo(files: SessionFiles, number: int | None) -> str:
    history = load_session(Source(files, files.log))
    run = _undoable(history, number)
    if read_live(files.live):
        return control.request(files, "undo", run=run.number)
    spec = preflight.read_spec(files, {})
    preflight.check_log(history)
    with session_locked(files):
        recorder = Recorder(spec)
        recorder.open()
        return undo_keep(spec, recorder, run.number)


def undo_as_asked(session: OpenSession) -> None:
    """At once, even during an experiment, whose change then moves onto the earlier best. Needs the record lock."""
    spec, recorder = session.spec, session.recorder

    def undo(request: inbox.Request) -> str:
        done = undo_keep(spec, recorder, int(request.number("run") or 0))
        recorder.go_on_from(logged_best(spec, recorder.history) or recorder.best)
        session.job.emit(Undone(done))
        return done

    for request in inbox.waiting(spec.files.inbox, "undo"):
        request.carry_out(undo)


def undo_keep(spec: SessionSpec, recorder: Recorder, number: int | None) -> str:
    run = _undoable(recorder.history, number)
    tip = spec.refs.tip()
    if tip is not None and tip.commit != run.commit:
        raise UserError(
            f"{spec.refs.branch} has moved since run {run.number} was kept.",
            "Use `git revert` there instead.",
        )
    kept = [other for other in recorder.history.segment.runs if other.status in KEPT and other is not run]
    notices: list[str] = []
    try:
        # The branch first, since git may refuse. After a kill between the two, the log puts it back.
        if tip and kept and (earlier := spec.repository.find(kept[-1].commit)):
            spec.refs.retreat(tip, earlier, notices.append)
        recorder.undo(run)
    except (UserError, OSError) as error:
        if notices:
            raise UserError(f"The undo did not finish. {error}", " ".join(notices)) from error
        raise
    best = recorder.history.segment.best
    done = f"Run {run.number} is undone, and run {best.number if best else 1} is the best again."
    return " ".join([done, *notices])


def _undoable(history: Session, number: int | None) -> Run:
    segment = history.segment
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
