"""The user's word on flags: clearing a keep's, and allowing a kind of suspicion for the session."""

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.settings import load_settings, save_setting
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import session_locked
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Run
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop import control, preflight
from autoresearch_tui.loop.guards.trust import settle_terms
from autoresearch_tui.loop.record.recorder import Recorder
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.suspicions import SuspicionKind, kind_named
from autoresearch_tui.system.process_family import is_started_by
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import cache_folder
from autoresearch_tui.workspace.sealed import SealedFile


def request_unflag(files: SessionFiles, number: int) -> str:
    spec = _spec_for_user(files)
    history = load_session(Source(files, files.log))
    _flagged_keep(history, number)
    if read_live(files.live):
        return control.request(files, "unflag", run=number)
    preflight.check_log(history)
    with session_locked(files):
        recorder = Recorder(spec)
        recorder.open()
        return _unflag(recorder, number)


def request_allow(files: SessionFiles, typed: str, *, allowed: bool = True) -> str:
    kind = kind_named(typed)
    _spec_for_user(files)
    if read_live(files.live):
        return control.request(files, "allow", name=kind, allowed=allowed)
    with session_locked(files):
        _save(files, kind, allowed)
    # The terms stay unsettled, or an agent in a chat could grant itself the kind.
    return f"{_said(kind, allowed)} It holds from the next `start`; for a chat, run `start 0`."


def settle_flags_as_asked(session: OpenSession) -> None:
    """Call with the record lock held."""

    def handle(request: inbox.Request) -> str:
        if request.kind == "unflag":
            done = _unflag(session.recorder, int(request.number("run") or 0))
        else:
            kind = kind_named(str(request.data.get("name")))
            done = _allow_now(session, kind, bool(request.data.get("allowed")))
        session.job.warn(done)  # Whoever asked, the user gets to see it.
        return done

    for request in inbox.waiting(session.spec.files.inbox, "unflag", "allow"):
        request.carry_out(handle)


def _spec_for_user(files: SessionFiles) -> SessionSpec:
    if files.project.is_relative_to(cache_folder()):
        raise UserError(
            "Only the user may clear a flag or allow a kind, and this is one of the loop's worktrees.",
            "As the agent, say in your description why the change is honest. As the user, run this in your project.",
        )
    control.require_session(files)
    spec = preflight.read_spec(files, {})
    if is_started_by(spec.owner):
        raise UserError(
            "Only the user may clear a flag or allow a kind, and the loop started this process.",
            "Say in your description why the change is honest.",
        )
    return spec


def _flagged_keep(history: Session, number: int) -> Run:
    keeps = [run for segment in history.segments if segment.config.ours for run in segment.flagged_keeps]
    if run := next((run for run in keeps if run.number == number), None):
        return run
    numbers = listed((str(run.number) for run in keeps), 20)
    raise UserError(
        f"Run {number} is not a flagged keep.", f"Flagged: {numbers}." if keeps else "No keep is flagged."
    )


def _unflag(recorder: Recorder, number: int) -> str:
    recorder.clear_flag(_flagged_keep(recorder.history, number))
    return f"The flag on run {number} is cleared."


def _allow_now(session: OpenSession, kind: SuspicionKind, allowed: bool) -> str:
    spec = session.spec
    path = spec.files.settings
    sealed = spec.sealed.files.get(path.name)
    if not (sealed.is_at(path) if sealed else not path.exists()):
        raise UserError(
            f"{path.name} has changed since the loop started, so nothing is allowed or revoked.",
            "Put it back, or `quit` and try again.",
        )
    spec.settings.allow[:] = _save(spec.files, kind, allowed)
    spec.sealed.files[path.name] = SealedFile(path.read_bytes(), path.stat().st_mode)
    session.recorder.spare.save_inputs(spec.sealed)
    settle_terms(spec)
    session.recorder.event("allow", kinds=spec.settings.allow)
    return _said(kind, allowed)


def _save(files: SessionFiles, kind: SuspicionKind, allowed: bool) -> list[str]:
    others = set(load_settings(files).allow) - {kind}
    kinds = sorted({*others, kind.value} if allowed else others)
    save_setting(files, "allow", kinds or None)
    return kinds


def _said(kind: SuspicionKind, allowed: bool) -> str:
    if allowed:
        return f"`{kind}` is allowed: it flags or discards no further gain. Earlier flags stay."
    return f"`{kind}` is no longer allowed."
