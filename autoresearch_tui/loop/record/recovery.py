"""Makes git agree with the log, which is the truth, and finds the commit to go on from."""

import shlex
from dataclasses import dataclass

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.callbacks import Say
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop.agent.notebook import add_ideas
from autoresearch_tui.loop.record.keeps import base_branch
from autoresearch_tui.loop.record.recorder import Recorder
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.base import saved_notice
from autoresearch_tui.workspace.repository import Revision


@dataclass(frozen=True, slots=True)
class StartingPoint:
    revision: Revision
    needs_baseline: bool


def reconcile(spec: SessionSpec, recorder: Recorder, say: Say) -> StartingPoint:
    refs, repository, history = spec.refs, spec.repository, recorder.history
    if history.segment.config.ours:
        for run in [run for run in history.segment.runs if run.status is Status.PENDING]:
            recorder.restore_verdict(run)
    tip = refs.tip()
    best = logged_best(spec, history)
    held = refs.attempts()
    logged = {run.number for segment in history.segments for run in segment.runs}
    unlogged = {run: held[run] for run in held if run not in logged}
    for number, revision in unlogged.items():
        ref = refs.withdraw(number, revision)
        if history.total_runs:
            say(saved_notice(ref))

    if best is None:
        if (lost := history.segment.best) and lost.commit and history.segment.config.ours:
            say(
                f"This repository lacks the best commit, {lost.commit[:7]} of run {lost.number}, so a new "
                "baseline is taken. `autoresearch-tui sync` moves a session between clones with its commits."
            )
        start = repository.head()
        if tip and not repository.is_ancestor(tip, start):
            if history.total_runs or refs.checked_out_in() or repository.is_ancestor(start, tip):
                say(f"The baseline is the tip of {refs.branch}, which has commits that your checkout lacks.")
                start = tip
            else:  # The commit that `new` saw has since been amended, rebased or left.
                refs.hold_unverified(tip)
    elif tip is None or repository.is_ancestor(tip, best):
        start = best
    elif any(run.outcome == Outcome.UNDONE and run.commit == tip.commit for run in history.segment.runs):
        refs.retreat(tip, best, say)
        start = tip = best
    elif tip in unlogged.values():
        say(f"The log lost the keep at the tip of {refs.branch}, so it is measured again as a new baseline.")
        start = tip
    else:
        say(f"{refs.branch} has commits that the log does not know, so its tip becomes a new baseline.")
        start = tip
        _tell_of_keeps_left_out(spec, history, tip, say)
    if tip != start:
        refs.advance(start, expected=tip, say=say)
    lost_baseline = bool(best) and history.segment.runs[0].status is not Status.BASELINE
    return StartingPoint(start, start != best or lost_baseline or _measures_differently(spec, history, say))


def _tell_of_keeps_left_out(spec: SessionSpec, history: Session, tip: Revision, say: Say) -> None:
    """A keep is off the branch if someone committed there before it could land, or rewrote the branch."""
    repository, run, best = spec.repository, history.segment.best, logged_best(spec, history)
    if not (run and best and run.status is Status.KEEP) or repository.is_ancestor(best, tip):
        return
    parent = repository.find(f"{best.commit}^")
    if parent and repository.replay(parent, best, tip) == tip.tree:  # Picked, squashed or rebased in.
        return
    ref = spec.refs.attempt_ref(run.number)
    add_ideas(spec.files, [f"Try again on the new baseline: {run.description} (kept as {ref})"])
    say(
        f"The keep of run {run.number} is not on {spec.refs.branch}, so its idea is back in the backlog. "
        f"To take it in as it is, end the loop and run `git merge {ref}` on that branch."
    )


def tell_of_newer_commits(spec: SessionSpec, history: Session, start: Revision, say: Say) -> None:
    repository = spec.repository
    if not history.total_runs:
        return
    name, tip = base_branch(history, repository) or ("HEAD", repository.head())
    span = f"{start.commit}..{tip.commit}"
    if newer := int(repository.git.run("rev-list", "--count", span, "--", repository.prefix)):
        say(
            f"{name} has {counted(newer, 'commit')} that this session does not measure. "
            f"`autoresearch-tui start --onto {shlex.quote(name)}` goes on from there, with the keeps that it lacks."
        )


def logged_best(spec: SessionSpec, history: Session) -> Revision | None:
    best = history.segment.best
    return spec.repository.find(best.commit) if best and best.commit and history.segment.config.ours else None


def _measures_differently(spec: SessionSpec, history: Session, say: Say) -> bool:
    config, contract = history.segment.config, spec.contract
    if not config.seal:  # The segment measured nothing, as in a security loop's discovery.
        return True
    same_metric = contract.metric in (None, config.metric) and contract.direction in (None, config.direction)
    if same_metric and config.seal == spec.seal:
        return False
    say(
        f"The {'benchmark' if same_metric else 'metric'} has changed, so a new segment starts with a new baseline."
    )
    return True
