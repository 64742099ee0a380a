"""Starts a session: its files and its branch."""

from typing import Any

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.scaffold import slug, write_session
from autoresearch_tui.contract.settings import Settings, load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.loop.preflight import check_session_is_whole
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.checkout import note_users_files
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs, free_branch
from autoresearch_tui.workspace.repository import Repository


def new_session(files: SessionFiles, goal: str, settings: Settings, **terms: Any) -> tuple[str, list[str]]:
    """`terms` are those of `write_session`. Returns the branch's name, and notices for the user."""
    repository = Repository(files.project)
    head = repository.head()
    check_no_session(files)
    refs = SessionRefs(repository, _branch_for(repository, files, slug(goal)))
    refs.check_isolated()
    notices = write_session(files, goal, settings=settings.overridden(branch=refs.branch), **terms)
    files.ideas.touch()
    repository.hide_our_files()
    note_users_files(repository)
    if refs.tip() is None:
        refs.move(head, expected=None)
    return refs.branch, notices


def check_no_session(files: SessionFiles) -> None:
    check_no_other_loop(files)
    check_session_is_whole(files)
    if runs := load_session(Source(files, files.log)).total_runs:
        raise UserError(
            f"{files.folder} holds a session with {counted(runs, 'run')}.",
            "Go on with `autoresearch-tui start`, or put it away first with `autoresearch-tui finalize --archive`.",
        )


def _branch_for(repository: Repository, files: SessionFiles, name: str) -> str:
    """The branch that an earlier `new` made for this goal, since it has no runs; else a fresh one."""
    try:
        earlier = load_settings(files).branch or ""
    except UserError:
        earlier = ""
    suffix = earlier.removeprefix(BRANCH_PREFIX + name)
    is_for_this_goal = suffix != earlier and (not suffix or suffix.lstrip("-").isdecimal())
    return earlier if is_for_this_goal else free_branch(repository, name)
