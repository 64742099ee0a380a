"""Budgets and context for an agent that edits the user's checkout and calls `experiment` itself."""

import time

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import Status
from autoresearch_tui.loop import gates
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.context import build_context
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.limits import Tally, rule_reached
from autoresearch_tui.loop.stops import Stop

WAIT = "The user has paused the session. Leave your change as it is, and wait until they resume it."
_GO_ON = "Tell the user and stop. They can raise the limit in the settings, or renew it with `start 0`."


def chat_context(files: SessionFiles) -> str:
    """What a chatting agent should know before each turn. Nothing where there is no session."""
    if not files.contract.exists():
        return ""
    if files.pause_sentinel.exists():
        return f"# Autoresearch is paused\n\n{WAIT} Make no experiment meanwhile.\n"
    try:
        brief = gates.read_brief(files, {}, "chat")
        session = load_session(Source(files, files.log))
        gates.check_log(session)
    except UserError as error:
        return f"# Autoresearch is not ready\n\n{error}\n"
    if stop := chat_stop(brief, session):
        return f"# Autoresearch has stopped\n\n{stop.reason} {stop.cure}\n"
    notes = notes_for_turn(files)
    return build_context(
        brief, session, brief.limits, chat_tally(session), _seconds_left(brief, session), notes
    )


def chat_stop(brief: Brief, session: Session) -> Stop | None:
    stop = rule_reached(brief.limits, chat_tally(session), time_is_up=_seconds_left(brief, session) == 0)
    return stop and Stop(stop.rule, stop.reason, _GO_ON)


def chat_tally(session: Session) -> Tally:
    """Counts the experiments since a loop last ran. The rules that cannot be set do not apply."""
    tally, began = Tally(), session.record.chat_began
    for run in session.segment.runs:
        if began is not None and (run.timestamp or 0) >= began and run.status is not Status.BASELINE:
            tally.count(run.status, run.outcome, run.reason, run.cost_usd)
    tally.crashes = tally.idle_turns = 0
    return tally


def _seconds_left(brief: Brief, session: Session) -> float | None:
    minutes, began = brief.limits.minutes, session.record.chat_began
    return None if minutes is None else max(0.0, minutes * 60 - (time.time() - began if began else 0))
