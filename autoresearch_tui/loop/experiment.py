"""One experiment: the agent proposes, and code commits, inspects, checks and measures."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import Run
from autoresearch_tui.loop.bench import HoldoutBench
from autoresearch_tui.loop.inspection import check_protection, check_scope, check_size, only_changes_a_seed
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.memory import save_memory
from autoresearch_tui.loop.proof import BLIND_CHECK, is_check_blind
from autoresearch_tui.loop.recovery import logged_best
from autoresearch_tui.loop.result import Rejected, Result
from autoresearch_tui.loop.stops import Stopped, halt
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.metrics import MetricError
from autoresearch_tui.referee.referee import Referee
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.base import saved_notice
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.repository import Revision

_FOUND_WORSE = ("worse", "failed_check", "guardrail", "holdout", "undone", "declined")
_BREACHES_IN_RALPH = ("out_of_scope", "too_large", "failed_check", "hook_failed")

Propose = Callable[[Result, Revision], Edit]
"""Gets a change to the best, and notes its description and commit in the result. May raise Rejected."""


@dataclass(slots=True)
class Experiments:
    lab: Lab
    referee: Referee
    best: Revision
    _found_worse: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._remember_failures()

    def _remember_failures(self) -> None:
        for run in self.lab.recorder.session.segment.runs:
            self._remember(run)

    def conduct(self, propose: Propose) -> Result:
        lab, began = self.lab, time.monotonic()
        result = Result(lab.recorder.session.next_run)
        lab.pulse.live.run = result.run
        lab.pulse.output.start_over()
        lab.bench.outputs = result.outputs
        try:
            self._judge(result, propose(result, self.best))
        except Rejected as rejection:
            result.outcome, result.reason = rejection.outcome, one_line(redact(rejection.reason))
            result.error, result.halt = rejection.error, rejection.halt
        except Stopped:
            if result.attempt:
                lab.say(saved_notice(lab.brief.refs.withdraw(result.run, result.attempt)))
            raise
        lab.pulse.leave_run()
        if lab.brief.mode == "ralph" and result.outcome in _BREACHES_IN_RALPH:
            cure = "Steer the agent and run `ralph` again, or use `start`, which discards such a change and goes on."
            result.halt = halt(result.outcome, f"Ralph mode halts at the first breach. {result.reason}", cure)
        result.seconds = time.monotonic() - began
        self._record(result)
        return result

    def follow_log(self) -> None:
        """After an undo, the best is an earlier one, whose level the referee must learn again."""
        lab = self.lab
        best = logged_best(lab.brief, lab.recorder.session)
        if best and best != self.best:
            self.best = best
            for side in Side:
                lab.workspace.assign(side, best)
            lab.pulse.enter("calibrating", "measuring the earlier best")
            try:
                self.referee.calibrate(lab.bench, lab.pulse.progress)
            except (Rejected, MetricError) as failure:
                raise UserError(
                    f"The earlier best no longer runs. {failure}", "Mend that, then start again."
                ) from failure
            self._remember_failures()

    def save_memory(self) -> None:
        save_memory(self.lab.brief, self.best, self.referee.memory)

    def _judge(self, result: Result, edit: Edit) -> None:
        lab, brief = self.lab, self.lab.brief
        check_protection(brief, edit)
        check_scope(brief, edit)
        check_size(edit, brief.limits.changed_lines)
        if earlier := self._found_worse.get(edit.tree):
            raise Rejected("repeat", f"A repeat of run {earlier}, which was found worse or turned down.")
        assert result.attempt is not None  # An empty diff has been rejected.
        lab.workspace.assign(Side.CANDIDATE, result.attempt)
        lab.pulse.enter("checking", result.description)
        lab.bench.check(Side.CANDIDATE)
        lab.pulse.enter("measuring")
        try:
            verdict = result.verdict = self.referee.judge(lab.bench, lab.pulse.progress)
        except MetricError as problem:
            raise Rejected("benchmark_failed", str(problem)) from problem
        if verdict.keep:
            self._confirm_keep()
            seed_only = only_changes_a_seed(brief, self.best, result.attempt)
            result.flag = "Only a seed changed, so this gain may be luck." if seed_only else verdict.flag
            result.flag = result.flag or (BLIND_CHECK if is_check_blind(brief) else "")
            if lab.pulse.live.asks_before_keep:
                lab.say(
                    f"Run {result.run} would be kept. {verdict.reason} `autoresearch-tui answer keep|discard` decides."
                )
                if not lab.pulse.wait_for_answer(f"{result.description}: {verdict.reason}"):
                    raise Rejected("declined", f"Declined by the user. {verdict.reason}")
        result.outcome, result.reason = verdict.outcome, verdict.reason

    def _confirm_keep(self) -> None:
        lab = self.lab
        if lab.brief.settings.holdout:
            lab.pulse.enter("holdout")
            holdout = self.referee.judge_holdout(HoldoutBench(lab.bench), lab.pulse.progress)
            if not holdout.keep:
                raise Rejected("holdout", holdout.reason)
        if written := lab.workspace.written_while_measuring():
            raise Rejected(
                "altered", f"The commit is not what was measured: {listed(written)} changed while it ran."
            )

    def _record(self, result: Result) -> None:
        lab = self.lab
        lab.recorder.outputs(result.run, result.outputs)
        attempt = lab.recorder.result(result, self.best)
        self._remember(lab.recorder.session.segment.runs[-1])
        if result.outcome == "gain" and attempt and result.verdict:
            self.best = attempt
            self.referee.adopt(result.verdict)
            lab.workspace.assign(Side.BEST, attempt)

    def _remember(self, run: Run) -> None:
        if run.tree and run.outcome in _FOUND_WORSE:
            self._found_worse[run.tree] = run.number
