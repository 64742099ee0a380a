"""The agent's turn: it gets the context and a tree, and whatever it leaves there is committed."""

from dataclasses import replace

from autoresearch_tui.agents.base import Agent, AgentFailed, NothingLeftToTry, Task
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal import inbox
from autoresearch_tui.loop.context import build_context
from autoresearch_tui.loop.inspection import check_protection
from autoresearch_tui.loop.lab import Lab
from autoresearch_tui.loop.limits import Tally
from autoresearch_tui.loop.result import Rejected, Result
from autoresearch_tui.loop.sentry import Sentry
from autoresearch_tui.loop.stops import Stop, Stopped, halt_for
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.capture import Edit, EditCapture
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.tree import Tree


class AgentTurns:
    def __init__(self, lab: Lab, agent: Agent, tally: Tally) -> None:
        brief = lab.brief
        self._lab = lab
        self._agent = agent
        self._tally = tally
        self._sentry = Sentry(brief, lab.sealed_for_agent, lab.recorder.spare_log)
        private = not brief.settings.in_place
        self._capture = EditCapture(lab.workspace.by_products, brief.guard, tree_is_private=private)
        self._in_scope: tuple[str, list[str]] = ("", [])
        self._notes: list[inbox.Request] = []

    def propose(self, result: Result, best: Revision) -> Edit:
        lab = self._lab
        lab.pulse.enter("proposing", "")
        tree = lab.workspace.lend(best)
        self._capture.before_turn(tree)
        self._sentry.before_turn(tree)
        failure = self._ask(result, self._task(result.run, tree, best))
        breach = self._sentry.after_turn(tree, best, result.run)
        edit = self._capture.after_turn(tree, best)
        if edit.changes:
            failure = failure or self._run_commit_hook(tree)
            message = f"experiment: {result.description}\n\nAutoresearch-Verdict: unverified"
            result.attempt = lab.brief.repository.commit(edit.tree, best.commit, message)
            lab.brief.refs.hold(result.run, result.attempt)
        lab.workspace.take_back(tree, [change.path for change in edit.changes])
        if breach:
            raise breach
        if failure:
            check_protection(lab.brief, edit)
            raise failure
        return edit

    def forget_notes(self) -> None:
        """The user's notes have had their experiment."""
        for note in self._notes:
            self._lab.recorder.event("note", text=note.text)
            note.remove()

    def _task(self, run: int, tree: Tree, best: Revision) -> Task:
        lab, pulse = self._lab, self._lab.pulse
        session = lab.recorder.session
        self._notes = inbox.waiting(lab.brief.files.inbox, "steer")
        return Task(
            prompt=build_context(lab.brief, session, self._tally, pulse.seconds_left, self._notes),
            folder=tree.project,
            run=run,
            history=session.segment.runs,
            files_in_scope=lambda: self._files_in_scope(best),
            env={"AUTORESEARCH_RUN": str(run), **self._sentry.env},
            timeout=lab.brief.settings.agent_timeout,
            cancelled=lambda: pulse.cancelled() or pulse.seconds_left == 0,
            on_activity=pulse.tell,
            owner=lab.brief.owner,
        )

    def _ask(self, result: Result, task: Task) -> Rejected | Stopped | None:
        """Returns a failure and does not raise it, because the agent's work must be saved first."""
        lab = self._lab
        outputs = lab.bench.outputs
        outputs["prompt.md"] = task.prompt
        result.description = "the agent did not finish"
        cut_short = False

        def cancelled() -> bool:
            nonlocal cut_short
            cut_short = cut_short or task.cancelled()
            return cut_short

        failure = None
        try:
            try:
                proposal = self._agent.propose(replace(task, cancelled=cancelled))
                result.description = one_line(proposal.description, 300) or "no description"
                result.cost_usd, outputs["agent.log"] = proposal.usage.cost_usd, proposal.output
            except AgentFailed as error:
                outputs["agent.log"] = error.output
                failure = Rejected("agent_failed", str(error), error=tail(error.output))
            lab.pulse.raise_if_cancelled()
        except Stopped as stopped:
            return stopped
        except NothingLeftToTry as end:
            return Stopped(Stop("exhausted", str(end), "Give it more to try, or choose another agent."))
        except UserError as error:
            return Stopped(halt_for(error))
        return Stopped(lab.brief.limits.out_of_time()) if cut_short and failure else failure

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
