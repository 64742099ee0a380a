"""Gives promising inconclusive changes more evidence later. Only the log says which they are."""

from functools import partial
from itertools import islice

from autoresearch_tui.jobs.stop_rules import Stop
from autoresearch_tui.journal.events import Run
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.journal.run_record import read_run_record
from autoresearch_tui.loop.audit_job import seconds_to_reserve
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.runner import run_step
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.referee.calibration import PAIRS_THAT_MUST_FIT
from autoresearch_tui.referee.wager import PROMISING_LEAD, Retest, lead
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.repository import Revision

EXPERIMENTS_BETWEEN = 5
RETESTS_AT_THE_END = 3
_LOOK_BACK = 100
_TIME_FOR_GAIN = 3  # A gain of 1% is worth 3% of the time that is left, which could go to new experiments.


class NearMisses:
    def __init__(self, session: OpenSession, experiments: Experiments) -> None:
        self._session = session
        self._experiments = experiments
        self._last_at = 0

    def retest_if_due(self) -> Stop | None:
        done, job = self._session.budget.counts.runs, self._session.job
        is_held = job.is_handing_over or self._session.spec.files.pause_sentinel.exists()
        if done < self._last_at + EXPERIMENTS_BETWEEN or is_held:
            return None
        self._last_at = done
        return self.retest(1)

    def retest(self, most: int = RETESTS_AT_THE_END) -> Stop | None:
        session = self._session
        offers = ((run, wealth, self._seconds_for(run)) for run, wealth in self._most_promising())
        least = self._run_seconds() * 2 * PAIRS_THAT_MUST_FIT
        for run, wealth, seconds in islice((offer for offer in offers if offer[2] >= least), most):
            result = Result(session.history.next_run, description=run.description, is_free=True)
            result.retest_of, result.retest = run.number, Retest(wealth, seconds)
            session.job.say(f"Run {run.number} came close, so it is measured again, for longer.")
            if stop := run_step(session, partial(self._experiments.run, partial(self._propose, run)), result):
                return stop
        return None

    def _seconds_for(self, run: Run) -> float:
        budget, left = self._session.spec.settings.measuring_budget, self._session.budget.seconds_left
        if left is None:
            return budget
        share = min(1, _TIME_FOR_GAIN * (run.gain_pct or 0) / 100)
        return min(budget, share * (left - seconds_to_reserve(self._session)))

    def _run_seconds(self) -> float:
        calibration = self._session.history.segment.calibration
        return (calibration and calibration.run_seconds) or 0

    def _most_promising(self) -> list[tuple[Run, float]]:
        spec, history = self._session.spec, self._session.history
        if not spec.settings.retest or spec.mode is not Mode.ASSISTED:
            return []
        found = []
        for run in history.segment.runs[-_LOOK_BACK:]:
            if run.outcome == Outcome.INCONCLUSIVE and run.number not in history.record.retested:
                record = read_run_record(spec.files.log, run)
                promise = lead(run.gain_pct, record.low_pct, record.high_pct)
                if record.wealth and promise >= PROMISING_LEAD:
                    found.append((promise, run, record.wealth))
        return [(run, wealth) for _, run, wealth in sorted(found, key=lambda each: -each[0])]

    def _propose(self, run: Run, result: Result, best: Revision) -> Edit:
        repository = self._session.spec.repository
        change, parent = repository.find(run.commit), repository.find(f"{run.commit}^")
        tree = repository.replay(parent, change, best) if change and parent else None
        if tree is None:
            raise Rejected(Outcome.CONFLICT, "It conflicts with a later keep.")
        if tree == best.tree:
            raise Rejected(Outcome.REPEAT, "A later keep has made the same change.")
        self._session.recorder.hold_attempt(result, tree, best)
        return Edit(tree, repository.changes(best.tree, tree), [], [], [])
