"""Makes git agree with the log, which is the truth, and finds the commit to go on from."""

from dataclasses import dataclass

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.notebook import add_ideas
from autoresearch_tui.loop.recorder import Recorder
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.base import Say, saved_notice
from autoresearch_tui.workspace.repository import Revision


@dataclass(frozen=True, slots=True)
class StartingPoint:
    revision: Revision
    needs_baseline: bool


def reconcile(brief: Brief, recorder: Recorder, say: Say) -> StartingPoint:
    refs, repository, session = brief.refs, brief.repository, recorder.session
    if session.segment.config.ours:
        for run in [run for run in session.segment.runs if run.status is Status.PENDING]:
            recorder.restore_verdict(run)
    tip = refs.tip()
    best = logged_best(brief, session)
    held = refs.attempts()
    logged = {run.number for segment in session.segments for run in segment.runs}
    unlogged = {run: held[run] for run in held if run not in logged}
    for number, revision in unlogged.items():
        ref = refs.withdraw(number, revision)
        if session.total_runs:
            say(saved_notice(ref))

    if best is None:
        start = repository.head()
        if tip and not repository.is_ancestor(tip, start):
            if session.total_runs or refs.checked_out_in() or repository.is_ancestor(start, tip):
                say(f"The baseline is the tip of {refs.branch}, which has commits that your checkout lacks.")
                start = tip
            else:  # The commit that `new` saw has since been amended, rebased or left.
                refs.hold_unverified(tip)
    elif tip is None or repository.is_ancestor(tip, best):
        start = best
    elif any(run.outcome == "undone" and run.commit == tip.commit for run in session.segment.runs):
        refs.retreat(tip, best)
        start = tip = best
    elif tip in unlogged.values():
        say(f"The log lost the keep at the tip of {refs.branch}, so it is measured again as a new baseline.")
        start = tip
    else:
        say(f"{refs.branch} has commits that the log does not know, so its tip becomes a new baseline.")
        start = tip
        _tell_of_keeps_left_out(brief, session, tip, say)
    if tip != start:
        refs.advance(start, expected=tip)
    if best and brief.mode != "chat":
        _tell_of_newer_commits(brief, start, say)
    lost_baseline = bool(best) and session.segment.runs[0].status is not Status.BASELINE
    return StartingPoint(start, start != best or lost_baseline or _measures_differently(brief, session, say))


def _tell_of_keeps_left_out(brief: Brief, session: Session, tip: Revision, say: Say) -> None:
    """A keep is off the branch if someone committed there before it could land, or rewrote the branch."""
    repository, run, best = brief.repository, session.segment.best, logged_best(brief, session)
    if not (run and best and run.status is Status.KEEP) or repository.is_ancestor(best, tip):
        return
    parent = repository.find(f"{best.commit}^")
    if parent and repository.replay(parent, best, tip) == tip.tree:  # Picked, squashed or rebased in.
        return
    ref = brief.refs.attempt_ref(run.number)
    add_ideas(brief.files, [f"Try again on the new baseline: {run.description} (kept as {ref})"])
    say(
        f"The keep of run {run.number} is not on {brief.refs.branch}, so its idea is back in the backlog. "
        f"To take it in as it is, end the loop and run `git merge {ref}` on that branch."
    )


def _tell_of_newer_commits(brief: Brief, start: Revision, say: Say) -> None:
    repository = brief.repository
    newer = int(repository.git.run("rev-list", "--count", f"{start.commit}..HEAD", "--", repository.prefix))
    if newer:
        say(
            f"Your checkout has {counted(newer, 'commit')} that this session does not measure. "
            f"To take them in, with a new baseline, merge them into {brief.refs.branch}."
        )


def logged_best(brief: Brief, session: Session) -> Revision | None:
    best = session.segment.best
    return (
        brief.repository.find(best.commit) if best and best.commit and session.segment.config.ours else None
    )


def _measures_differently(brief: Brief, session: Session, say: Say) -> bool:
    config, contract = session.segment.config, brief.contract
    same_metric = contract.metric in (None, config.metric) and contract.direction in (None, config.direction)
    if same_metric and config.seal == brief.seal:
        return False
    say(
        f"The {'benchmark' if same_metric else 'metric'} has changed, so a new segment starts with a new baseline."
    )
    return True
