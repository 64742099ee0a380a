"""Judges the change in the user's checkout as one run, with the loop's own referee, seals and log."""

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.flags import naming_settings, with_settings_for_flags
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop import gates, hooks
from autoresearch_tui.loop.chat import WAIT, chat_stop, chat_tally
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.lab import Lab, open_lab
from autoresearch_tui.loop.last_start import brief_as_started
from autoresearch_tui.loop.opening import open_experiments
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.recovery import logged_best, reconcile
from autoresearch_tui.loop.result import Result
from autoresearch_tui.loop.stops import Stopped, quit_requested
from autoresearch_tui.loop.trust import check_terms, settle_terms
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.base import Say
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.checkout import Checkout, PresentChange
from autoresearch_tui.workspace.repository import Revision

Answer = dict[str, object]


class CheckoutExperiment:
    def __init__(self, files: SessionFiles, description: str) -> None:
        self._description = one_line(redact(description), 300)
        if not self._description:
            raise UserError(
                "The description is empty.", 'Say what you changed: experiment -m "cache the parser".'
            )
        with naming_settings():
            self._brief = brief = brief_as_started(files, {}, "chat")
        self._checkout = Checkout(brief.repository, brief.refs, brief.guard)
        self._pulse = Pulse(files, brief.limits, "chat", "")
        self._lifted: tuple[PresentChange, Revision] | None = None

    def interrupt(self, how: str) -> None:
        self._pulse.request_stop(quit_requested(how))

    def run(self, say: Say) -> Answer:
        with naming_settings():
            return self._run(lambda text: say(with_settings_for_flags(text)))

    def _run(self, say: Say) -> Answer:
        brief, files = self._brief, self._brief.files
        if files.pause_sentinel.exists():
            return _answer("wait", WAIT)
        gates.check_no_other_loop(files)
        session = load_session(Source(files, files.log))
        gates.check_log(session)
        gates.check_commands(brief)
        gates.check_project(brief, brief.repository.modes(brief.repository.head()))
        if session.segment.config.ours:
            check_terms(brief, session.segment.config.seal)
        if stop := chat_stop(brief, session):
            return _answer("stop", f"{stop.reason} {stop.cure}")
        try:
            with open_lab(brief, self._pulse, say, agents=0) as lab:
                settle_terms(brief)
                return self._judge(lab)
        except Stopped as stopped:
            return _answer("stop", f"{stopped.stop.reason} Your change is left as it is. {stopped.stop.cure}")
        finally:
            self._give_back_unjudged_change()

    def _judge(self, lab: Lab) -> Answer:
        brief, session = self._brief, lab.recorder.session
        self._checkout.join_branch(logged_best(brief, session))
        start = reconcile(brief, lab.recorder, lab.say)
        if session.record.chat_began is None:
            lab.recorder.event("chat", branch=brief.refs.branch)
        change = self._checkout.present_change(start.revision, lab.workspace.by_products)
        if brief.settings.in_place:
            self._lift(change, start.revision)
        experiments = open_experiments(lab, start, from_memory=True)
        if not brief.settings.in_place:  # By now the benchmark's by-products are known.
            change = self._checkout.present_change(start.revision, lab.workspace.by_products)
        if change.left_alone:
            lab.say(f"Outside the scope, so neither measured nor touched: {listed(change.left_alone)}.")
        if start.needs_baseline and not change.paths:
            experiments.save_memory()
            baseline = session.segment.runs[-1]
            answer = _answer("baseline", baseline.reason) | {"run": baseline.number, "value": baseline.value}
            return answer | {"outcome": "baseline", "left_alone": change.left_alone}
        hooks.before_experiment(lab, session.next_run)
        result = experiments.conduct(lambda result, best: self._propose(lab, change, result, best))
        self._lifted = None
        experiments.save_memory()
        edited_since = []
        if result.status is not Status.KEEP and not brief.settings.in_place:
            edited_since = self._checkout.restore(change.paths, experiments.best)
        if edited_since:
            lab.say(f"Edited during the measurement, so not put back: {listed(edited_since)}.")
        hooks.after_experiment(lab, result, chat_tally(session))
        notes = [note.text for note in result.notes]
        return result.as_json() | {"left_alone": [*change.left_alone, *edited_since], "notes": notes}

    def _propose(self, lab: Lab, change: PresentChange, result: Result, best: Revision) -> Edit:
        result.description = self._description
        result.notes = notes_for_turn(self._brief.files)
        if change.paths:
            attempt = lab.recorder.hold_attempt(result, change.edit.tree, best)
            if not self._brief.settings.in_place:
                self._checkout.stage(change, attempt)
        return change.edit

    def _lift(self, change: PresentChange, best: Revision) -> None:
        """Measuring in place needs the checkout to itself, so the change waits in a ref."""
        if change.tracked_left_alone:
            raise UserError(
                f"Measuring in place would overwrite changes outside the scope: {listed(change.left_alone)}.",
                "Commit or stash them, and try again.",
            )
        if change.paths:
            saved = self._brief.repository.commit(
                change.edit.tree, best.commit, f"unverified: {self._description}"
            )
            self._brief.refs.hold_unverified(saved)
            self._checkout.stage(change, saved)
            self._checkout.restore(change.paths, best)
            self._lifted = change, saved

    def _give_back_unjudged_change(self) -> None:
        if self._lifted:
            self._checkout.restore(self._lifted[0].paths, self._lifted[1])


def _answer(action: str, reason: str) -> Answer:
    return {"run": None, "action": action, "reason": reason}
