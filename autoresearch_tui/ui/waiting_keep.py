"""The change that waits for the user's answer. It is not in the log yet, only in git."""

from autoresearch_tui.analysis.commit_diff import read_commit_diff
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.system.git import Git
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.detail.diff_rows import DiffRow, diff_rows
from autoresearch_tui.ui.theme import Tone


def change_of(session: Session, run: int) -> list[DiffRow]:
    project = session.source.files.project
    try:
        commit = Git(project).ask("rev-parse", "--verify", "--quiet", f"refs/{session.branch}/{run}")
        if not commit:
            raise UserError("Its commit was not found, so the change cannot be shown.")
        return diff_rows(read_commit_diff(project, commit))
    except UserError as error:
        return [DiffRow([(one_line(error.problem), Tone.WARNING)])]
