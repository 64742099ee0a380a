"""The agent's turn: it gets the context and a tree, and whatever it leaves there is committed."""

import time
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace

from autoresearch_tui.agents.base import Agent, AgentFailed, NothingLeftToTry, RateLimited, Task
from autoresearch_tui.agents.trouble import OUT_OF_MONEY
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.loop.checkout_notices import CheckoutNotices
from autoresearch_tui.loop.context import build_context, other_lanes
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.inspection import check_protection
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally
from autoresearch_tui.loop.notebook import take_from_reply, take_from_worktree
from autoresearch_tui.loop.result import Rejected, Result
from autoresearch_tui.loop.sentry import Sentry
from autoresearch_tui.loop.stops import HANDED_OVER, Stop, Stopped, halt_for
from autoresearch_tui.loop.surroundings import environment_in
from autoresearch_tui.metric import format_duration
from autoresearch_tui.redaction import redact
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.capture import Edit, EditCapture
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.tree import Tree

_FIRST_WAIT_SECONDS = 30
_LONGEST_GUESSED_WAIT_SECONDS = 900

Failure = Rejected | Stopped | RateLimited


class AgentTurns:
    def __init__(
        self, lab: Lab, agent: Agent, tally: Tally, lane: int = 0, running: Collection[Result] = ()
    ) -> None:
        """`running` is a live view of every lane's experiment."""
        brief = lab.brief
        self._lab = lab
        self._agent = agent
        self._tally = tally
        self._lane = lane
        self._running = running
        self._sentry = Sentry(lab, lane)
        self._checkout = CheckoutNotices(lab)
        private = not brief.settings.in_place
        self._capture = EditCapture(lab.workspace.by_products, brief.guard, tree_is_private=private)
        self._in_scope: tuple[str, list[str]] = ("", [])

    def propose(self, result: Result, best: Revision) -> Edit:
        guess = _FIRST_WAIT_SECONDS
        while True:
            try:
                return self._take_turn(result, best)
            except RateLimited as limit:
                if result.attempt:
                    self._lab.brief.refs.withdraw(result.run, result.attempt)
                    result.attempt = None
                self._wait_out(limit, guess if limit.seconds is None else max(limit.seconds, 1))
                guess = min(2 * guess, _LONGEST_GUESSED_WAIT_SECONDS)

    def _take_turn(self, result: Result, best: Revision) -> Edit:
        lab = self._lab
        lab.pulse.enter("proposing", "")
        tree = lab.workspace.lend(best, self._lane)
        self._capture.before_turn(tree)
        self._sentry.before_turn(tree, best)
        self._checkout.before_turn(result.run)
        told = len(result.notices)
        failure = self._ask(result, self._task(result, tree, best))
        if (damage := lab.workspace.mend(tree)) and not isinstance(failure, Stopped):
            failure = Rejected("damaged", f"The agent {damage}.")
        breach = self._sentry.after_turn(tree, best, result)
        take_from_worktree(lab.brief.files, tree.project)
        edit = self._capture.after_turn(tree, best)
        if edit.changes:
            failure = failure or self._run_commit_hook(tree)
            lab.recorder.hold_attempt(result, edit.tree, best)
        lab.workspace.take_back(tree, [change.path for change in edit.changes])
        result.notices += self._checkout.after_turn(edit, result.run)
        for notice in result.notices[told:]:
            lab.say(f"Run {result.run}: {notice}")
        if breach:
            raise breach
        if failure:
            check_protection(lab.brief, edit)
            raise failure
        return edit

    def _task(self, result: Result, tree: Tree, best: Revision) -> Task:
        lab, pulse = self._lab, self._lab.pulse
        session, cap = lab.recorder.session, pulse.limits.cost_usd
        git_guard = self._sentry.git_guard
        result.notes = notes_for_turn(lab.brief.files)
        prompt = build_context(
            lab.brief, session, pulse.limits, self._tally, pulse.seconds_left, result.notes, result.run
        )
        unjudged = [
            Run(other.run, None, Status.OTHER, other.description) for other in self._running if other.attempt
        ]

        def on_activity(line: str) -> None:
            pulse.relay("agent", line, result.run)
            pulse.tell(line, result.run)

        return Task(
            prompt=prompt + other_lanes(pulse.live.lanes, self._lane),
            folder=tree.project,
            run=result.run,
            history=[*session.segment.runs, *unjudged] if unjudged else session.segment.runs,
            files_in_scope=lambda: self._files_in_scope(best),
            env={
                "AUTORESEARCH_RUN": str(result.run),
                **self._sentry.env,
                **environment_in(tree.project, git_guard.bin),
            },
            timeout=lab.brief.settings.agent_timeout,
            cost_left_usd=None if cap is None else cap - (self._tally.cost_usd or 0),
            cancelled=lambda: pulse.cancelled(result.run) or pulse.seconds_left == 0,
            on_activity=on_activity,
            owner=lab.brief.owner,
        )

    def _ask(self, result: Result, task: Task) -> Failure | None:
        """Returns a failure and does not raise it, because the agent's work must be saved first."""
        pulse = self._lab.pulse
        result.outputs["prompt.md"] = task.prompt
        result.description = "the agent did not finish"
        failure: Failure | None = None
        try:
            # The tuner answers at once, and must see what it has proposed in the other lanes.
            with nullcontext() if isinstance(self._agent, Tuner) else self._lab.ledger.released():
                proposal = self._agent.propose(task)
            result.description = one_line(redact(proposal.description), 300) or "no description"
            pulse.tell(result.description)
            result.usage, result.outputs["agent.log"] = result.usage + proposal.usage, proposal.output
            take_from_reply(self._lab.brief.files, proposal.reply, result.run)
        except AgentFailed as error:
            result.usage, result.outputs["agent.log"] = result.usage + error.usage, error.output
            failure = _failure_of(error)
        except NothingLeftToTry as end:
            return Stopped(Stop("exhausted", str(end), "Give it more to try, or choose another agent."))
        except UserError as error:
            return Stopped(replace(halt_for(error), rule="agent"))
        try:
            pulse.raise_if_cancelled(result.run)
        except (Stopped, Rejected) as cancellation:
            return cancellation
        return Stopped(pulse.limits.out_of_time()) if failure and pulse.seconds_left == 0 else failure

    def _wait_out(self, limit: RateLimited, seconds: float) -> None:
        pulse, reason = self._lab.pulse, one_line(redact(str(limit)), 200)
        self._lab.say(f"{reason} Waiting {format_duration(seconds)}; this is no failed experiment.")
        until = pulse.live.waiting_until = time.time() + seconds
        try:
            with self._lab.ledger.released():
                pulse.wait(
                    "waiting",
                    reason,
                    lambda: time.time() >= until or pulse.seconds_left == 0 or pulse.handing_over,
                    clock_runs=True,
                )
        finally:
            pulse.live.waiting_until = None
        if pulse.seconds_left == 0:
            raise Stopped(pulse.limits.out_of_time())
        if pulse.handing_over:
            raise Stopped(HANDED_OVER)

    def _run_commit_hook(self, tree: Tree) -> Rejected | None:
        lab = self._lab
        if not lab.brief.settings.commit_hooks:
            return None
        finished = process.run(
            ["git", "hook", "run", "--ignore-missing", "pre-commit"],
            cwd=tree.root,
            timeout=lab.brief.settings.check_timeout,
            cancelled=lab.pulse.cancelled,
            owner=lab.brief.owner,
        )
        if finished.ok or finished.cancelled:
            return None
        return Rejected("hook_failed", "The pre-commit hook refused the change.", error=tail(finished.output))

    def _files_in_scope(self, best: Revision) -> list[str]:
        if self._in_scope[0] != best.tree:
            self._in_scope = (best.tree, self._lab.brief.files_in_scope(best))
        return self._in_scope[1]


def _failure_of(error: AgentFailed) -> Failure:
    if isinstance(error, RateLimited):
        return error
    if OUT_OF_MONEY.message in str(error):  # No fault of the agent's, but its cost belongs in the log.
        return Rejected("out_of_money", "The turn was cut short, because the cost budget ran out.")
    return Rejected("agent_failed", str(error), error=tail(redact(error.output)))
