"""Serves an agent's tries during its turn, through the queue that every measurement waits in."""

import json
import shlex
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from autoresearch_tui.agents.base import Task
from autoresearch_tui.analysis.gain import best_text
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal import inbox
from autoresearch_tui.loop.agent.prompt import for_the_agent
from autoresearch_tui.loop.agent.try_channel import VARIABLE, Want
from autoresearch_tui.loop.guards.diff import check_edit
from autoresearch_tui.loop.profile import why_not
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.measuring.requests import Tried
from autoresearch_tui.metric import format_duration, format_pct, format_value
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.side_by_side import TRY_PAIRS
from autoresearch_tui.text import one_line, tail
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.repository import Revision

TryChange = Callable[[Revision, Revision, Want], Tried]
"""Takes the best, and a change to it."""
_PYTHON = (sys.executable, "-P", "-m")
_MOST_METRICS = 10
_QUICK_SECONDS = 10


def install_command(folder: Path) -> None:
    """So that `autoresearch-tui try` is on the agent's PATH, however we were started."""
    script = folder / "autoresearch-tui"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([*_PYTHON, "autoresearch_tui"])} "$@"\n')
    script.chmod(0o755)


class Tries:
    """Those of one turn. They run in the worker's own thread, so none outlasts the turn."""

    def __init__(
        self,
        session: OpenSession,
        result: Result,
        best: Revision,
        try_change: TryChange,
        present_edit: Callable[[], AbstractContextManager[Edit]],
        channel: Path,
    ) -> None:
        self._session, self._result, self._best = session, result, best
        self._try_change, self._present_edit, self._channel = try_change, present_edit, channel
        self._deadline = time.monotonic() + session.spec.settings.agent_timeout
        self._seconds: dict[Want, float] = {}
        self.cancellation: Rejected | Stopped | None = None
        """What the user asked for during a try. It ends the turn."""

    def offered_in(self, task: Task) -> Task:
        server = ["env", f"{VARIABLE}={self._channel}", *_PYTHON, "autoresearch_tui.loop.agent.try_tools"]
        return replace(
            task,
            env={**task.env, VARIABLE: str(self._channel)},
            mcp_servers={"experiment": f"exec {shlex.join(server)}"},
            cancelled=lambda: task.cancelled() or self._serve(),
        )

    def _serve(self) -> bool:
        if not self.cancellation:
            for request in inbox.waiting(self._channel, Want.CHECK, Want.MEASURE, Want.PROFILE, Want.ANSWERS)[
                :1
            ]:
                request.carry_out(self._answer)
        return self.cancellation is not None

    def _answer(self, request: inbox.Request) -> str:
        session, want, began = self._session, Want(request.kind), time.monotonic()
        if want is Want.PROFILE and (note := why_not(session.spec, session.history.segment)):
            raise UserError(note)
        if want is Want.ANSWERS and not session.workspace.has_fresh_trees:
            raise UserError(
                "In place, the best cannot run while your change is in the files.",
                "Finish: the loop compares the answers before it keeps a change.",
            )
        self._check_time(want)
        try:
            with session.lock.held():
                tried = self._try(want)
        except (Rejected, Stopped) as cancellation:
            self.cancellation = cancellation
            raise UserError("The experiment was ended meanwhile.") from cancellation
        except OSError as error:  # Such as a worktree that the agent has damaged.
            raise UserError(f"Your files cannot be tried: {error}.") from error
        finally:
            session.status.enter(Phase.PROPOSING, "")
        self._seconds[want] = time.monotonic() - began
        summary = self._for_the_agent(self._summary(tried))
        outputs = self._result.outputs
        outputs["tries.log"] = f"{outputs.get('tries.log', '')}# {want}\n{summary}\n\n"
        session.status.tell(f"tried: {summary.splitlines()[0]}")
        sample, failure = tried.sample, tried.failure
        return json.dumps(
            {
                "check_passed": tried.check_passed,
                "value": sample and sample.value,
                "metrics": dict(sample.secondary) if sample else {},
                "error": failure and self._for_the_agent(f"{failure.reason}\n{failure.error}"),
                "summary": summary,
                **({"profile": tried.profile.as_json()} if tried.profile else {}),
            }
        )

    def _check_time(self, want: Want) -> None:
        """A turn that runs out of time loses its work."""
        session, left = self._session, self._deadline - time.monotonic()
        if session.budget.seconds_left is not None:
            left = min(left, session.budget.seconds_left)
        calibration = session.history.segment.calibration
        one_run = (calibration and want is not Want.CHECK and calibration.run_seconds) or 0
        runs = 2 * TRY_PAIRS[0] + 1 if self._compares(want) else 1
        if 2 * self._seconds.get(want, runs * one_run) > left:
            raise UserError(
                f"Only {format_duration(max(left, 0))} of this turn is left, too little for that.",
                "Finish now: the loop checks and measures your change anyway.",
            )

    def _try(self, want: Want) -> Tried:
        session = self._session
        session.status.tell(f"trying its change ({want})")
        with self._present_edit() as edit:
            try:
                check_edit(session.spec, edit)
            except Rejected as breach:
                if breach.outcome is not Outcome.EMPTY:
                    reason = f"Nothing was run. Undo this before you finish: {breach.reason}"
                    return Tried(failure=Rejected(breach.outcome, reason))
            change = session.spec.repository.commit(edit.tree, self._best.commit, "try")
            return self._try_change(self._best, change, Want.COMPARE if self._compares(want) else want)

    def _compares(self, want: Want) -> bool:
        """A machine's speed drifts, so a noisy value says little beside one of an hour ago."""
        calibration = self._session.history.segment.calibration
        if want is not Want.MEASURE or not calibration or not self._session.workspace.has_fresh_trees:
            return False
        return calibration.kind != "exact" and (calibration.run_seconds or 0) <= _QUICK_SECONDS

    def _summary(self, tried: Tried) -> str:
        if tried.failure:
            return f"{tried.failure.reason}\n{tried.failure.error}"
        checked = "The check passed." if self._session.spec.settings.check else "There is no check."
        if tried.profile:
            return f"{checked if tried.check_passed else 'The check was not run.'}\n{tried.profile.as_text()}"
        if not tried.sample:
            return f"{checked} {tried.answers}"
        segment = self._session.history.segment
        best = segment.best.value if segment.best else None
        value = f"{segment.metric} = {format_value(tried.sample.value, segment.unit, among=[best])}"
        if gain := tried.gain:
            estimate, low, high = map(format_pct, gain.pct)
            verdict = (
                "Better" if gain.pct.low > 0 else "Worse" if gain.pct.high < 0 else "No clear difference"
            )
            how = f"{gain.pairs} pairs {'side by side' if gain.side_by_side else 'in turn'}"
            lines = [
                f"{checked} {verdict}: a gain of {estimate} over the best, likely {low} to {high}, in {how}.",
                f"The loop's verdict can take more pairs. One run alone gave {value}.",
            ]
        else:
            against = f"the best so far is {best_text(segment)}"
            lines = [f"{checked} {value}; {against}, and {segment.direction} is better."]
            if segment.calibration and segment.calibration.kind != "exact":
                lines.append(
                    "This is one noisy run, and the best ran at another time: trust only a large difference."
                )
        others = list(tried.sample.secondary.items())[:_MOST_METRICS]
        lines += [f"{one_line(name, 60)} = {format_value(number)}" for name, number in others]
        return "\n".join([*lines, "The end of the output:", tail(tried.output)])

    def _for_the_agent(self, text: str) -> str:
        return for_the_agent(self._session.spec, text).strip()
