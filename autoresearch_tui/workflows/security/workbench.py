"""Discovery's share of the loop: its worktrees, guards, controls and log, without its referee."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import FORMAT_VERSION, WRITER, Status
from autoresearch_tui.journal.writer import timestamp
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.lab import Lab, open_lab
from autoresearch_tui.loop.limits import Tally, rule_reached
from autoresearch_tui.loop.progress import progress_line
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.result import Rejected, Result
from autoresearch_tui.loop.stops import HANDED_OVER, Stop, Stopped, halt_for
from autoresearch_tui.loop.turn import AgentTurns
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.vocabulary import FOUND_METRIC, OPEN_METRIC
from autoresearch_tui.workspace.base import Say, saved_notice
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.tree import Tree

# The loop's own advice names `start`.
_CURES = {
    **dict.fromkeys(
        ("run_budget", "time_budget", "cost_budget", "discards", "plateau", "quit"),
        "Run `security` again to go on from here.",
    ),
    "crashes": "Read the output under .autoresearch/security/session/runs/, mend the agent, and run it again.",
}


def reworded(stop: Stop) -> Stop:
    return replace(stop, cure=_CURES.get(stop.rule, stop.cure))


class Workbench:
    def __init__(self, lab: Lab, tally: Tally) -> None:
        self._lab, self._tally = lab, tally
        self.head = lab.brief.repository.head()
        self.enter, self.raise_if_cancelled = lab.pulse.enter, lab.pulse.raise_if_cancelled

    @classmethod
    def use(
        cls, brief: Brief, pulse: Pulse, tally: Tally, say: Say, work: Callable[["Workbench"], Stop]
    ) -> Stop:
        with open_lab(brief, pulse, say) as lab:
            bench, limits = cls(lab, tally), pulse.limits
            budget = {"max_runs": limits.runs, "max_minutes": limits.minutes}
            lab.recorder.event("start", mode=brief.mode, agent=pulse.live.agent, **budget)
            if (left := brief.refs.tip()) and not brief.repository.is_ancestor(left, bench.head):
                say(saved_notice(brief.refs.hold_unverified(left)))
            brief.refs.move(bench.head, expected=left)  # The guards on an agent's turn expect a branch.
            pulse.takes = ("budget",)
            try:
                lab.workspace.open(bench.head, lab.bench.set_up)
                pulse.start_clock()
                stop = reworded(work(bench))
            except Stopped as stopped:
                stop = reworded(stopped.stop)
            except (UserError, OSError) as error:
                stop = halt_for(error)
            finally:
                brief.refs.delete(expected=bench.head)
            reason = redact(stop.reason)
            lab.recorder.event("stop", rule=stop.rule, reason=reason, cure=stop.cure, halted=stop.halted)
            return stop

    def fresh_tree(self, revision: Revision | None = None) -> Tree:
        self._lab.workspace.assign(Side.CANDIDATE, revision or self.head)
        return self._lab.workspace.stage(Side.CANDIDATE)

    def turns_of(self, agent: Agent) -> Callable[[Result], object]:
        """Whatever the agent changes in the code stays in its own tree, and is cleared away."""
        turns = AgentTurns(self._lab, agent, self._tally)
        return lambda result: turns.propose(result, self.head)

    def next_stop(self) -> Stop | None:
        return self._rule_reached() or self.wait_while_paused() or self._rule_reached()

    def _rule_reached(self) -> Stop | None:
        pulse = self._lab.pulse
        pulse.raise_if_cancelled()
        return rule_reached(pulse.limits, self._tally, time_is_up=pulse.seconds_left == 0)

    def wait_while_paused(self) -> Stop | None:
        pulse, sentinel = self._lab.pulse, self._lab.brief.files.pause_sentinel
        if sentinel.exists():
            self._lab.say("Paused: `autoresearch-tui resume` goes on; `quit` ends the loop.")
            pulse.wait("paused", "", lambda: not sentinel.exists() or pulse.handing_over, clock_runs=False)
        return HANDED_OVER if pulse.handing_over else None

    def conduct(self, step: Callable[[Result], None]) -> Result:
        pulse, began = self._lab.pulse, time.monotonic()
        result = Result(self._lab.recorder.session.next_run)
        try:
            with pulse.working_on(result.run, 0):
                step(result)
        except Rejected as rejection:
            result.outcome, result.reason = rejection.outcome, rejection.reason
            result.error, result.halt = rejection.error, rejection.halt
        result.seconds = time.monotonic() - began
        return result

    def record_baseline(self, figures: Mapping[str, int], reason: str) -> None:
        session = self._lab.recorder.session
        config = {"type": "config", "schema_version": 1, "name": "security-discovery", "metric": FOUND_METRIC}
        config |= {"direction": "higher", "unit": "", "created_at": timestamp(), "writer": WRITER}
        config |= {"format": FORMAT_VERSION, "segment": len(session.segments)}
        result = Result(session.next_run, "baseline", reason, description="scanners and sealed tests")
        self._log(result, "baseline", figures, config)

    def record(self, result: Result, figures: Mapping[str, int], *, is_trial: bool) -> None:
        lab, tally = self._lab, self._tally
        lab.recorder.outputs(result.run, result.outputs)
        self._log(result, "keep" if result.status is Status.KEEP else "discard", figures)
        for note in result.notes:
            lab.recorder.event("note", text=note.text, run=result.run)
            note.remove()
        tally.count(result.status, result.outcome, result.reason, result.usage.cost_usd)
        tally.runs -= not is_trial
        lab.pulse.live.runs_done, lab.pulse.live.cost_usd = tally.runs, tally.cost_usd
        lab.say(redact(progress_line(result, tally.runs, lab.pulse.limits.runs, "")))

    def _log(
        self, result: Result, action: str, figures: Mapping[str, int], *first: dict[str, object]
    ) -> None:
        recorder, crashed = self._lab.recorder, result.status is Status.CRASH
        usage = result.usage
        tokens = {"input": usage.input_tokens, "output": usage.output_tokens}
        shared = {"run": result.run, "timestamp": timestamp()}
        measured = {
            "metric": FOUND_METRIC,
            "value": figures[OPEN_METRIC],
            "median": figures[OPEN_METRIC],
            "status": "crash" if crashed else "measured",
            "measured": False if crashed else None,
            "metrics": {name: value for name, value in figures.items() if name != OPEN_METRIC},
            "commit": self.head.commit,
            "segment": len(recorder.session.segments) - 1 + len(first),
            "description": redact(result.description),
            "error": result.error or None,
            "seconds": round(result.seconds, 3),
            "cost_usd": usage.cost_usd,
            "tokens": None if usage.input_tokens is None else tokens,
        }
        decided = {"action": action, "outcome": result.outcome, "reason": one_line(redact(result.reason))}
        recorder.log(
            *first, {"type": "result", **shared, **measured}, {"type": "decision", **shared, **decided}
        )
        recorder.refresh_derived()
