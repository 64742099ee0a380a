"""The agent's turn: it gets the context and a tree, and whatever it leaves there is committed."""

import time
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from autoresearch_tui.agents.base import Agent, AgentFailed, CutShort, NothingLeftToTry, RateLimited, Task
from autoresearch_tui.agents.choice import has_writer
from autoresearch_tui.agents.trouble import OUT_OF_MONEY, MayPass, SeemsTooLarge
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.stop_rules import HANDED_OVER, Stop, Stopped, StopRule, halt_for, out_of_time
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.agent import try_channel
from autoresearch_tui.loop.agent.notebook import take_from_reply, take_from_worktree, why_nothing_is_left
from autoresearch_tui.loop.agent.prompt import build_prompt, for_the_agent, other_workers
from autoresearch_tui.loop.agent.tries import Tries, TryChange, install_command
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.guards.diff import check_protection
from autoresearch_tui.loop.guards.turn import TurnGuard
from autoresearch_tui.loop.record.result import Repair, Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.environment import environment_in
from autoresearch_tui.measuring.sandbox import Role
from autoresearch_tui.metric import format_duration
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.tree import Tree

_REPAIRABLE = (Outcome.FAILED_CHECK, Outcome.BENCHMARK_FAILED, Outcome.TIMEOUT, Outcome.CHANGED)
Failure = Rejected | Stopped | RateLimited | SeemsTooLarge


@dataclass(frozen=True, slots=True)
class Fault:
    """What a repair starts from."""

    number: int
    attempt: Revision
    description: str
    failure: Rejected
    notices: str

    def task(self, spec: SessionSpec, usual: Task) -> Task:
        env = {**usual.env, "AUTORESEARCH_REPAIR": str(self.number)}
        return replace(usual, prompt=self._prompt(spec) + usual.prompt, env=env)

    def _prompt(self, spec: SessionSpec) -> str:
        said = for_the_agent(spec, f"{self.failure.reason} {self.notices}\n{self.failure.error}")
        error = "\n".join(f"    {line}" for line in said.splitlines())
        return (
            f"# Repair your change\n\nThis is repair {self.number} of at most {_repairs_allowed(spec)}. "
            f"Your files hold the best plus your change ({one_line(self.description, 200)}), which failed:\n\n"
            f"{error}\n\nMend the cause and keep the idea; start no other. If it cannot work, undo it. "
            "The rest of this prompt is as it was for that change.\n\n"
        )


def _repairs_allowed(spec: SessionSpec) -> int:
    settings = spec.settings
    if not has_writer(settings):
        return 0
    if settings.repairs is not None:
        return settings.repairs
    return 0 if settings.agent_cmd or spec.mode is Mode.RALPH else 1


def _fault_to_repair(session: OpenSession, result: Result, failure: Rejected) -> Fault | None:
    budget, done = session.budget, len(result.repairs)
    if failure.outcome not in _REPAIRABLE or not result.attempt or done >= _repairs_allowed(session.spec):
        return None
    money, seconds = budget.cost_left_usd, budget.seconds_left
    if money is not None and not 0 < (result.usage.cost_usd or 0) < money:
        return None
    if seconds is not None and seconds <= budget.reserve_seconds:
        return None
    return Fault(done + 1, result.attempt, result.description, failure, " ".join(result.notices))


class AgentTurns:
    def __init__(
        self,
        session: OpenSession,
        agent: Agent,
        worker: int = 0,
        running: Collection[Result] = (),
        try_change: TryChange | None = None,
    ) -> None:
        """`running` is a live view of every worker's experiment."""
        self._session = session
        self._agent = agent
        self._worker = worker
        self._running = running
        self._capture = session.workspace.capture(session.spec.guard)
        self._guard = TurnGuard(session, worker, self._capture)
        self._try_change = try_change
        install_command(self._guard.git_guard.bin)
        self._reply = ""
        self._in_scope: tuple[str, list[str]] = ("", [])

    def propose(self, result: Result, best: Revision, fault: Fault | None = None) -> Edit:
        waits = 0
        while True:
            try:
                return self._take_turn(result, best, fault, waits)
            except RateLimited as limit:
                if result.attempt:
                    self._session.spec.refs.withdraw(result.run, result.attempt)
                    result.attempt = None
                self._wait_out(limit, limit.wait_seconds(waits))
                waits += 1

    def repair(self, result: Result, failure: Rejected) -> Edit:
        """Raises the failure, unless a repair is allowed and brings other code."""
        while fault := _fault_to_repair(self._session, result, failure):
            assert result.parent
            repair, began = Repair(one_line(failure.reason)), time.monotonic()
            result.repairs.append(repair)
            result.verdict = None
            self._session.job.say(f"Run {result.run}, repair {fault.number}: {repair.reason}")
            try:
                edit = self.propose(result, result.parent, fault)
            finally:
                repair.description, result.description = result.description, fault.description
                repair.seconds = time.monotonic() - began
            check_protection(self._session.spec, edit)
            if not edit.changes:  # It has given the idea up.
                break
            if edit.tree != fault.attempt.tree:  # The same code gets no second chance at a flaky check.
                return edit
        raise failure

    def _take_turn(self, result: Result, best: Revision, fault: Fault | None, waits: int) -> Edit:
        session = self._session
        session.status.enter(Phase.PROPOSING, f"repair {fault.number}" if fault else "")
        tree = session.workspace.lend(best, self._worker)
        self._capture.before_turn(tree, result.run)
        self._guard.before_turn(tree, best)
        told = len(result.notices)
        task = self._task(result, tree, best)
        if fault:
            tree.write_over(best, fault.attempt)
            task = fault.task(session.spec, task)
        failure = self._ask_with_tries(result, task, tree, best)
        if (damage := session.workspace.mend(tree)) and not isinstance(failure, Stopped):
            failure = Rejected(Outcome.DAMAGED, f"The agent {damage}.")
        breach = self._guard.after_turn(tree, best, result)
        result.lessons += take_from_reply(session.spec.files, self._reply, result.run)
        take_from_worktree(session.spec.files, tree.project)
        edit = self._capture.after_turn(tree, best)
        if edit.changes:
            failure = failure or self._run_commit_hook(tree)
            session.recorder.hold_attempt(result, edit.tree, best)
        session.workspace.take_back(tree, [change.path for change in edit.changes])
        result.notices += self._capture.notices(edit, result.run)
        for notice in result.notices[told:]:
            session.job.warn(f"Run {result.run}: {notice}")
        if breach:
            raise breach
        has_edited = edit.tree != (fault.attempt if fault else best).tree
        if isinstance(failure, MayPass) and not failure.is_worth_waiting(waits, has_edited):
            failure = _crash_of(failure)
        if isinstance(failure, SeemsTooLarge):
            failure = _crash_of(failure) if has_edited else _halt_of(failure.halt)
        if failure:
            check_protection(session.spec, edit)
            raise failure
        if not (fault or edit.changes):
            result.nothing_left = why_nothing_is_left(self._reply)
        return edit

    def _task(self, result: Result, tree: Tree, best: Revision) -> Task:
        session, job = self._session, self._session.job
        history, budget = session.history, session.budget
        git_guard, money = self._guard.git_guard, budget.cost_left_usd
        result.course = budget.course.title if budget.course else ""
        result.notes = notes_for_turn(session.spec.files)
        prompt = build_prompt(session.spec, history, budget, result.notes, result.run)
        unjudged = [
            Run(other.run, None, Status.OTHER, other.description) for other in self._running if other.attempt
        ]

        def on_activity(line: str) -> None:
            job.status.relay("agent", line, result.run)
            job.status.tell(line, result.run)

        return Task(
            prompt=prompt + other_workers(job.status.live.workers, self._worker),
            folder=tree.project,
            run=result.run,
            history=[*history.segment.runs, *unjudged] if unjudged else history.segment.runs,
            hot_spots=history.segment.profile.hot_spots,
            files_in_scope=lambda: self._files_in_scope(best),
            env={
                "AUTORESEARCH_RUN": str(result.run),
                **self._guard.env,
                **environment_in(tree.project, session.spec, git_guard.bin),
            },
            timeout=session.spec.settings.agent_timeout,
            cost_left_usd=None if money is None else money - (result.usage.cost_usd or 0),
            cancelled=lambda: job.cancelled(result.run) or job.budget.is_time_up,
            on_activity=on_activity,
            owner=session.spec.owner,
            launch=session.benchmark.runner.sandbox.launcher(Role.AGENT),
        )

    def _ask_with_tries(self, result: Result, task: Task, tree: Tree, best: Revision) -> Failure | None:
        if self._try_change is None:
            return self._ask(result, task)
        with try_channel.opened() as channel:
            present_edit = partial(self._capture.so_far, tree, best)
            tries = Tries(self._session, result, best, self._try_change, present_edit, channel)
            failure = self._ask(result, tries.offered_in(task))
        return tries.cancellation or failure

    def _ask(self, result: Result, task: Task) -> Failure | None:
        """Returns a failure and does not raise it, because the agent's work must be saved first."""
        job = self._session.job
        result.outputs[result.file_of_turn("prompt.md")] = task.prompt
        result.description, self._reply = "the agent did not finish", ""
        failure: Failure | None = None
        try:
            # The tuner answers at once, and must see what it has proposed in the other workers.
            with nullcontext() if isinstance(self._agent, Tuner) else self._session.lock.released():
                proposal = self._agent.propose(task)
            result.description = one_line(proposal.description, 300) or "no description"
            job.status.tell(result.description)
            result.add_turn(proposal.usage, proposal.output)
            self._reply = proposal.reply
            lacks_cost = not (proposal.usage.cost_usd or isinstance(self._agent, Tuner))
        except AgentFailed as error:
            result.add_turn(error.usage, error.output)
            failure = _failure_of(error)
            lacks_cost = not error.usage.cost_usd and bool(
                error.usage.output_tokens or isinstance(error, CutShort)
            )
        except NothingLeftToTry as end:
            return Stopped(
                Stop(StopRule.EXHAUSTED, str(end), "Give it more to try, or choose another agent.")
            )
        except UserError as error:
            return _halt_of(error)
        try:
            job.raise_if_cancelled(result.run)
        except (Stopped, Rejected) as cancellation:
            return cancellation
        if failure and job.budget.is_time_up:
            return Stopped(out_of_time(job.budget.limits))
        job.budget.counts.turns_without_cost += lacks_cost
        return failure

    def _wait_out(self, limit: RateLimited, seconds: float) -> None:
        job, reason = self._session.job, one_line(str(limit), 200)
        job.say(f"{reason} Waiting {format_duration(seconds)}; this is no failed experiment.")
        until = job.status.live.waiting_until = time.time() + seconds
        try:
            with self._session.lock.released():
                job.wait(
                    Phase.WAITING,
                    reason,
                    lambda: time.time() >= until or job.budget.is_time_up or job.is_handing_over,
                    clock_runs=True,
                )
        finally:
            job.status.live.waiting_until = None
        if job.budget.is_time_up:
            raise Stopped(out_of_time(job.budget.limits))
        if job.is_handing_over:
            raise Stopped(HANDED_OVER)

    def _run_commit_hook(self, tree: Tree) -> Rejected | None:
        session = self._session
        if not session.spec.settings.commit_hooks:
            return None
        finished = session.benchmark.runner.sandbox.launcher(Role.COMMIT_HOOK)(
            ["git", "hook", "run", "--ignore-missing", "pre-commit"],
            cwd=tree.root,
            timeout=session.spec.settings.check_timeout,
            cancelled=session.job.cancelled,
            owner=session.spec.owner,
        )
        if finished.ok or finished.cancelled:
            return None
        return Rejected(
            Outcome.HOOK_FAILED, "The pre-commit hook refused the change.", error=tail(finished.output)
        )

    def _files_in_scope(self, best: Revision) -> list[str]:
        if self._in_scope[0] != best.tree:
            self._in_scope = (best.tree, self._session.spec.files_in_scope(best))
        return self._in_scope[1]


def _failure_of(error: AgentFailed) -> Failure:
    if isinstance(error, RateLimited | SeemsTooLarge):
        return error
    if OUT_OF_MONEY.message in str(error):  # No fault of the agent's, but its cost belongs in the log.
        return Rejected(Outcome.OUT_OF_MONEY, "The turn was cut short, because the cost budget ran out.")
    return _crash_of(error)


def _halt_of(error: UserError) -> Stopped:
    return Stopped(replace(halt_for(error), rule=StopRule.AGENT))


def _crash_of(error: AgentFailed) -> Rejected:
    return Rejected(Outcome.AGENT_FAILED, str(error), error=tail(error.output))
