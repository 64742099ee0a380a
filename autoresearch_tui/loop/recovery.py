"""Makes git agree with the log, which is the truth, and finds the commit to go on from."""

from dataclasses import dataclass

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.recorder import Recorder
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
    best = _logged_best(brief, session)
    held = refs.attempts()
    unlogged = {run: held[run] for run in held if run >= session.next_run}
    for number, revision in unlogged.items():
        ref = refs.withdraw(number, revision)
        if session.total_runs:
            say(saved_notice(ref))

    if best is None:
        head = repository.head()
        start = head if tip is None or repository.is_ancestor(tip, head) else tip
    elif tip is None or repository.is_ancestor(tip, best):
        start = best
    elif tip in unlogged.values():
        say(f"The log lost the keep at the tip of {refs.branch}, so it is measured again as a new baseline.")
        start = tip
    else:
        say(f"{refs.branch} has commits that the log does not know, so its tip becomes a new baseline.")
        start = tip
    if tip != start:
        refs.advance(start)
    return StartingPoint(start, needs_baseline=start != best or _measures_differently(brief, session, say))


def _logged_best(brief: Brief, session: Session) -> Revision | None:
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
