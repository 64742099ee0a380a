"""Runs an agent's unfinished change for its own eyes. The referee never hears of it, and the holdout never runs."""

import random
from dataclasses import dataclass

from autoresearch_tui.analysis.hot_spots import Profile
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.loop.agent.try_channel import Want
from autoresearch_tui.loop.measure.profile.side import profile_side
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.workspace.repository import Revision

_LOG = "try.log"


@dataclass(slots=True)
class Tried:
    check_passed: bool = False
    sample: Sample | None = None
    of_best: Sample | None = None
    output: str = ""
    profile: Profile | None = None
    failure: Rejected | None = None


def try_change(session: OpenSession, best: Revision, change: Revision, want: Want) -> Tried:
    workspace, tried = session.workspace, Tried()
    in_place = session.spec.settings.in_place
    session.benchmark.outputs = {}
    workspace.assign(Side.BEST, best)
    # In place the change lies on top of the best, in the only tree, and a switch would take it from the agent.
    workspace.assign(Side.CANDIDATE, best if in_place else change)
    try:
        _run(session, change, want, tried)
    except Rejected as failure:
        if failure.outcome is Outcome.SKIPPED:
            raise
        tried.failure = failure
    except (UserError, OSError) as error:
        tried.failure = Rejected(Outcome.DAMAGED, str(error))
    finally:
        if in_place:
            workspace.stage(Side.CANDIDATE).built = ""
    if damage := workspace.mend_after_measuring():
        tried.sample, tried.failure = None, Rejected(Outcome.DAMAGED, f"The check or benchmark {damage}.")
    return tried


def _run(session: OpenSession, change: Revision, want: Want, tried: Tried) -> None:
    benchmark = session.benchmark
    benchmark.check(Side.CANDIDATE)  # It may also build what the benchmark runs.
    tried.check_passed = True
    if want in (Want.MEASURE, Want.COMPARE):
        seed = random.randrange(1 << 31)
        tried.sample = benchmark.measure(benchmark.ready(Side.CANDIDATE), seed, _LOG)
        tried.output = benchmark.outputs[_LOG]
        if want is Want.COMPARE:
            tried.of_best = _sample_of_best(session, seed)
    elif want is Want.PROFILE:
        tried.profile = profile_side(session, Side.CANDIDATE, change)


def _sample_of_best(session: OpenSession, seed: int) -> Sample | None:
    benchmark = session.benchmark
    try:
        return benchmark.measure(benchmark.ready(Side.BEST), seed, _LOG, side=Side.BEST)
    except Rejected as failure:
        if failure.outcome is Outcome.SKIPPED:
            raise
        return None  # No fault of the agent's change.
