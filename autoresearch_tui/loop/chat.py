"""Budgets and context for an agent that edits the user's checkout and calls `experiment` itself."""

import time

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.budget import Budget, Counts
from autoresearch_tui.jobs.stop_rules import Stop, rule_reached, target_reached
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Status
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.agent.prompt import build_prompt
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.spec import SessionSpec

WAIT = "The user has paused the session. Leave your change as it is, and wait until they resume it."
_GO_ON = "Tell the user and stop. They can raise the limit in the settings, or renew it with `start 0`."


def chat_context(files: SessionFiles, limit: int | None = None) -> str:
    """What a chatting agent should know before each turn. Nothing where there is no session."""
    if not files.contract.exists():
        return ""
    if files.pause_sentinel.exists():
        return f"# Autoresearch is paused\n\n{WAIT} Make no experiment meanwhile.\n"
    try:
        spec = preflight.read_spec(files, {}, Mode.CHAT)
        history = load_session(Source(files, files.log))
        preflight.check_log(history)
    except UserError as error:
        return f"# Autoresearch is not ready\n\n{error}\n"
    if stop := chat_stop(spec, history):
        return f"# Autoresearch has stopped\n\n{stop.reason} {stop.cure}\n"
    return build_prompt(spec, history, chat_budget(spec, history), notes_for_turn(files), limit=limit)


def chat_stop(spec: SessionSpec, history: Session) -> Stop | None:
    stop = target_reached(spec.limits, history.segment) or rule_reached(chat_budget(spec, history))
    return stop and Stop(stop.rule, stop.reason, _GO_ON)


def chat_budget(spec: SessionSpec, history: Session) -> Budget:
    """Counts the experiments since a loop last ran. The rules that cannot be set do not apply."""
    counts, began = Counts(), history.record.chat_began
    for run in history.segment.runs:
        if began is not None and (run.timestamp or 0) >= began and run.status is not Status.BASELINE:
            counts.count(run.outcome, run.reason, run.cost_usd)
    counts.crashes = counts.idle_turns = 0
    return Budget(spec.limits, counts, time.time() - began if began else 0)
