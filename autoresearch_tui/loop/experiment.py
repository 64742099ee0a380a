"""One experiment: the agent proposes, and code commits, inspects, checks and measures."""

import time
from collections.abc import Callable

from autoresearch_tui.journal import inbox
from autoresearch_tui.loop.inspection import check_protection, check_scope, check_size, only_changes_a_seed
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.notebook import add_ideas
from autoresearch_tui.loop.proof import BLIND_CHECK
from autoresearch_tui.loop.recovery import logged_best
from autoresearch_tui.loop.result import Rejected, Result
from autoresearch_tui.loop.station import Gauge, LocalStation, Station
from autoresearch_tui.loop.stations import Stations
from autoresearch_tui.loop.stops import Stopped, halt
from autoresearch_tui.loop.undo import undo_keep
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.base import saved_notice
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.repository import Revision

_FOUND_WORSE = ("worse", "failed_check", "guardrail", "holdout", "undone", "declined")
_BREACHES_IN_RALPH = ("out_of_scope", "too_large", "failed_check", "hook_failed")

Propose = Callable[[Result, Revision], Edit]
"""Gets a change to the best, and notes its description and commit in the result. May raise Rejected."""


class Experiments:
    def __init__(
        self, lab: Lab, stations: Stations, gauge: Gauge, best: Revision, check_is_blind: bool
    ) -> None:
        self._lab = lab
        self.stations = stations
        self._gauge = gauge
        self.best = best
        self._check_is_blind = check_is_blind
        self._found_worse: dict[str, int] = {}
        self.follow_log()

    def conduct(self, propose: Propose, result: Result | None = None) -> Result:
        lab, began = self._lab, time.monotonic()
        result = result or Result(lab.recorder.session.next_run)
        try:
            with lab.pulse.working_on(result.run, result.lane):
                self._inspect(propose(result, self.best))
                with self.stations.turn() as station:
                    while not self._judge(result, station):
                        pass
        except Rejected as rejection:
            result.outcome, result.reason = rejection.outcome, one_line(redact(rejection.reason))
            result.error, result.halt = rejection.error, rejection.halt
        except Stopped:
            if result.attempt:
                lab.say(saved_notice(lab.brief.refs.withdraw(result.run, result.attempt)))
            raise
        if lab.brief.mode == "ralph" and result.outcome in _BREACHES_IN_RALPH:
            cure = "Steer the agent and run `ralph` again, or use `start`, which discards such a change and goes on."
            result.halt = halt(result.outcome, f"Ralph mode halts at the first breach. {result.reason}", cure)
        result.seconds = time.monotonic() - began
        self._record(result)
        return result

    def undo_as_asked(self) -> None:
        """At once, even during an experiment, whose change then moves onto the earlier best."""
        with self._lab.ledger.held_if_free() as held:
            for request in inbox.waiting(self._lab.brief.files.inbox, "undo") if held else ():
                request.carry_out(self._undo)

    def _undo(self, request: inbox.Request) -> str:
        lab = self._lab
        done = undo_keep(lab.brief, lab.recorder, int(request.number("run") or 0))
        self.follow_log()
        lab.say(done)
        return done

    def follow_log(self) -> None:
        session = self._lab.recorder.session
        self.best = logged_best(self._lab.brief, session) or self.best
        worse = (run for run in session.segment.runs if run.tree and run.outcome in _FOUND_WORSE)
        self._found_worse = {run.tree: run.number for run in worse}

    def save_memory(self) -> None:
        if isinstance(self.stations.first, LocalStation):
            self.stations.first.remember(self.best)

    def _inspect(self, edit: Edit) -> None:
        brief = self._lab.brief
        check_protection(brief, edit)
        check_scope(brief, edit)
        check_size(edit, brief.limits.changed_lines)

    def _judge(self, result: Result, station: Station) -> bool:
        """False if the best has changed meanwhile, so that this gain must be shown again on top of it."""
        lab, best = self._lab, self.best
        attempt = self._on_top_of(best, result)
        if earlier := self._found_worse.get(attempt.tree):
            raise Rejected("repeat", f"A repeat of run {earlier}, which was found worse or turned down.")
        lab.pulse.enter("checking", result.description)
        with lab.ledger.released():
            measurement = station.measure(best, attempt, self._gauge)
        verdict = result.verdict = measurement.verdict
        result.outputs |= measurement.outputs
        if measurement.rejection:
            raise measurement.rejection
        assert verdict is not None
        if verdict.keep and self.best == best:
            result.flag = self._flag(best, attempt) or verdict.flag
            self._ask_if_wanted(result, verdict.reason)
        result.outcome, result.reason = verdict.outcome, verdict.reason
        return not verdict.keep or self.best == best

    def _on_top_of(self, best: Revision, result: Result) -> Revision:
        assert result.attempt  # An empty diff has been rejected.
        assert result.parent
        if result.parent == best:
            return result.attempt
        result.verdict = None
        tree = self._lab.brief.repository.replay(result.parent, result.attempt, best)
        if tree is None:
            add_ideas(self._lab.brief.files, [f"Try again on the present best: {result.description}"])
            raise Rejected(
                "conflict", "Conflicts with a newer keep or an undo; the idea is back in the backlog."
            )
        if tree == best.tree:
            raise Rejected("repeat", "A newer keep has made the same change.")
        return self._lab.recorder.hold_attempt(result, tree, best)

    def _flag(self, best: Revision, attempt: Revision) -> str:
        if only_changes_a_seed(self._lab.brief, best, attempt):
            return "Only a seed changed, so this gain may be luck."
        return BLIND_CHECK if self._check_is_blind else ""

    def _ask_if_wanted(self, result: Result, reason: str) -> None:
        lab = self._lab
        if lab.pulse.live.asks_before_keep:
            lab.say(
                f"Run {result.run} would be kept. {reason} `autoresearch-tui answer keep|discard` decides."
            )
            with lab.ledger.released():
                approved = lab.pulse.wait_for_answer(f"{result.description}: {reason}")
            if not approved:
                raise Rejected("declined", f"Declined by the user. {reason}")

    def _record(self, result: Result) -> None:
        recorder = self._lab.recorder
        recorder.outputs(result.run, result.outputs)
        attempt = recorder.result(result)
        if attempt and result.outcome in _FOUND_WORSE:
            self._found_worse[attempt.tree] = result.run
        if attempt and result.outcome == "gain":
            self.best = attempt
