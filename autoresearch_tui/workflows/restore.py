"""Brings back the files of a project's sessions that were deleted or cut short."""

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.callbacks import Say
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import session_locked
from autoresearch_tui.jobs.spare import SpareCopy, spare_copies
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.repair import set_torn_line_aside
from autoresearch_tui.reports.derived import DerivedFiles
from autoresearch_tui.text import counted


def restore_sessions(files: SessionFiles, say: Say) -> None:
    for spare in spare_copies(files):
        if spare.lost():
            spare.files.folder.mkdir(parents=True, exist_ok=True)
            with session_locked(spare.files):
                _restore(spare, say)


def _restore(spare: SpareCopy, say: Say) -> None:
    files, lost = spare.files, spare.lost()
    if files.log in lost and (aside := set_torn_line_aside(files.log)):
        say(f"The last line of {files.log.name} was torn; it is set aside in {aside.name}.")
    spare.restore(lost)
    session = load_session(Source(files, files.log))
    DerivedFiles(files).update(session)
    say(
        f"Restored from the spare copy in .git, as the loop last saw them: {spare.names(lost)}. "
        f"The session has {counted(session.total_runs, 'run')}. {spare.way_to_start_afresh}"
    )
