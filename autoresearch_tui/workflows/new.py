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
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs, free_branch
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.spare import SpareCopy


def new_session(files: SessionFiles, goal: str, settings: Settings, **terms: Any) -> tuple[str, list[str]]:
    """`terms` are those of `write_session`. Returns the branch's name, and notices for the user."""
    repository = Repository(files.project)
    head = repository.head()
    spare = SpareCopy(files, repository.private_folder)
    resumed = _branch_of_spared_log(repository, spare, slug(goal))
    if not resumed:
        check_no_session(files)
    refs = SessionRefs(repository, resumed or _branch_for(repository, files, slug(goal)))
    refs.check_isolated()
    notices = write_session(files, goal, settings=settings.overridden(branch=refs.branch), **terms)
    if resumed:
        spare.restore(spare.lost())
        notices.append(f"The session goes on from its log. {spare.way_to_start_afresh}")
    files.ideas.touch()
    repository.hide_our_files()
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


def _branch_of_spared_log(repository: Repository, spare: SpareCopy, name: str) -> str | None:
    """Where a session with this goal has lost all but its log: the branch whose refs hold its best run."""
    if not spare.holds_only_the_log or spare.files.contract.exists():
        return None
    session = load_session(Source(spare.files, spare.log))
    best = session.segment.best
    if session.name != name or best is None or not (found := repository.find(best.commit or "")):
        return None
    refs = repository.git.run(
        "for-each-ref",
        "--format=%(refname)",
        f"--points-at={found.commit}",
        f"refs/{BRANCH_PREFIX}{name}*/{best.number}",
    )
    return refs.split()[-1].removeprefix("refs/").rpartition("/")[0] if refs else None


def _branch_for(repository: Repository, files: SessionFiles, name: str) -> str:
    """The branch that an earlier `new` made for this goal, since it has no runs; else a fresh one."""
    try:
        earlier = load_settings(files).branch or ""
    except UserError:
        earlier = ""
    suffix = earlier.removeprefix(BRANCH_PREFIX + name)
    is_for_this_goal = suffix != earlier and (not suffix or suffix.lstrip("-").isdecimal())
    return earlier if is_for_this_goal else free_branch(repository, name)
