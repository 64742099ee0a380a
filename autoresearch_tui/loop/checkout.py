"""Judges the change in the user's checkout as one run, with the loop's own referee, seals and log."""

from contextlib import ExitStack
from functools import partial

from autoresearch_tui.contract.flags import naming_settings, with_settings_for_flags
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.lock import check_no_other_loop
from autoresearch_tui.jobs.session_job import SessionJob
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import hooks, preflight
from autoresearch_tui.loop.baseline import open_experiments
from autoresearch_tui.loop.chat import WAIT, chat_budget, chat_stop
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.experiment import Experiments
from autoresearch_tui.loop.guards.trust import check_terms, settle_terms
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.record.recovery import logged_best, reconcile
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.runner import conduct
from autoresearch_tui.loop.session import OpenSession, open_session
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.checkout import PresentChange
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.users_tree import CopySaved

JsonAnswer = dict[str, object]


class CheckoutExperiment(SessionJob[JsonAnswer]):
    def __init__(self, files: SessionFiles, description: str) -> None:
        self._description = one_line(description, 300)
        if not self._description:
            raise UserError(
                "The description is empty.", 'Say what you changed: experiment -m "cache the parser".'
            )
        with naming_settings():
            self._spec = spec = spec_as_started(files, {}, Mode.CHAT)
        super().__init__(files, spec.limits, Mode.CHAT)
        self._attempt: Revision | None = None
        self._notices: list[str] = []
        """They go in the answer's reason, since a host shows the agent no warnings."""
        self._saved: list[str] = []

    def warn(self, text: str) -> None:
        if isinstance(text, CopySaved):
            self._saved.append(str(text.folder))
        super().warn(with_settings_for_flags(text))

    @naming_settings()
    def work(self) -> JsonAnswer:
        try:
            answer = self._try_to_judge()
        except BaseException:
            for notice in self._notices:
                self.warn(notice)
            raise
        if saved := ", ".join(self._saved):
            self._notices.append(f"What git could not have brought back is saved in {saved}.")
        return answer | {"reason": " ".join([str(answer["reason"]), *self._notices])}

    def _try_to_judge(self) -> JsonAnswer:
        spec, files = self._spec, self._spec.files
        if files.pause_sentinel.exists():
            return _answer("wait", WAIT)
        check_no_other_loop(files)
        history = preflight.check_ready(spec)
        if history.segment.config.ours:
            check_terms(spec, history.segment.config.seal)
        if stop := chat_stop(spec, history):
            return _answer("stop", f"{stop.reason} {stop.cure}")
        try:
            with ExitStack() as afterwards, open_session(spec, self, agents=0) as session:
                self._checkout = session.workspace.checkout(spec.guard)
                afterwards.callback(self._checkout.give_back)
                settle_terms(spec)
                return self._judge(session)
        except Stopped as stopped:
            return _answer("stop", f"{stopped.stop.reason} Your change is left as it is. {stopped.stop.cure}")

    def _judge(self, session: OpenSession) -> JsonAnswer:
        spec, history = self._spec, session.history
        self._notices += self._checkout.join_branch(logged_best(spec, history))
        start = reconcile(spec, session.recorder, self.warn)
        if history.record.chat_began is None:
            session.recorder.event("chat", branch=spec.refs.branch)
        change = self._checkout.present_change(start.revision, session.workspace.by_products)
        self._checkout.make_way(change, start.revision, self._description)
        experiments = open_experiments(session, start, from_memory=True)
        # By now the benchmark's by-products are known.
        change = self._checkout.without(session.workspace.by_products, change, start.revision)
        if outside := [path for path in change.left_alone if path not in change.users_own]:
            self.warn(f"Outside the scope, so neither measured nor touched: {listed(outside)}.")
        if change.users_own:
            self._notices.append(
                f"Untracked or ignored before, so neither measured nor touched: {listed(change.users_own)}. "
                "To take such a file in, commit it and run `start 0`."
            )
        if start.needs_baseline and not change.paths:
            experiments.save_memory()
            baseline = history.segment.runs[-1]
            answer = _answer("baseline", baseline.reason) | {"run": baseline.number, "value": baseline.value}
            return answer | {"outcome": Outcome.BASELINE, "left_alone": change.left_alone}
        result = Result(history.next_run)
        hooks.before_experiment(session, result.run)
        conduct(session, partial(self._step, experiments, session, change), result)
        edited_since = self._checkout.settle(
            change, session.recorder.best, is_kept=result.status is Status.KEEP
        )
        experiments.save_memory()
        hooks.after_experiment(session, result, chat_budget(spec, history).counts)
        notes = [note.text for note in result.notes]
        answer = result.as_json() | {"left_alone": [*change.left_alone, *edited_since], "notes": notes}
        self._notices += result.notices
        if result.status is not Status.KEEP and result.attempt:
            ref = spec.refs.attempt_ref(result.run)
            self._notices.append(f"The change is taken out of your files, and saved in {ref}.")
        if edited_since:
            self._notices.append(
                f"Edited during the measurement, so not put back: {listed(edited_since)}. "
                "The later edit was not judged. Take the discarded change out of it, or the next run has both."
            )
        return answer

    def _step(
        self, experiments: Experiments, session: OpenSession, change: PresentChange, result: Result
    ) -> None:
        try:
            experiments.run(partial(self._propose, session, change), result)
        finally:
            # Only now, so that a `git add` meanwhile cannot pass a later edit off as the measured one.
            if self._attempt:
                self._checkout.stage(change, self._attempt)

    def _propose(self, session: OpenSession, change: PresentChange, result: Result, best: Revision) -> Edit:
        result.description = self._description
        result.notes = notes_for_turn(self._spec.files)
        if change.paths:
            self._attempt = session.recorder.hold_attempt(result, change.edit.tree, best)
        return change.edit


def _answer(action: str, reason: str) -> JsonAnswer:
    return {"run": None, "action": action, "reason": reason}
