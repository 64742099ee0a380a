"""Controls a loop from any process, through the small files that it reads. Each returns a message."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from autoresearch_tui.analysis.pause import PauseFiles
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.contract.agent_names import TUNERS
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, write_atomically
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.dialects.native import NATIVE
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import LiveState, Mode, read_live
from autoresearch_tui.loop.agent.notebook import add_ideas
from autoresearch_tui.metric import format_money
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import counted

NOTE_CHARS = 1000
IDEA_CHARS = 300
NOTES_A_TURN = 10


def notes_for_turn(files: SessionFiles) -> list[inbox.Request]:
    """The oldest. Any more wait for the turn after."""
    return inbox.waiting(files.inbox, "steer")[:NOTES_A_TURN]


def pause(files: SessionFiles) -> str:
    files.folder.mkdir(exist_ok=True)
    files.pause_sentinel.touch()
    live = read_live(files.live)
    if live and live.mode in (Mode.ASSISTED, Mode.RALPH) and live.phase != Phase.AUDITING:
        return "Paused. The loop finishes its present experiment, then waits for `resume`."
    if live:
        return (
            "What is running now goes on to its end, unless you `quit`. Then no loop starts until `resume`."
        )
    return "Paused. No loop starts here until `resume`."


def pause_other_tool(session: Session) -> str:
    from autoresearch_tui.workspace.repository import Repository

    places = PauseFiles(session.source)
    # First, or the loop might commit the files or clean them away. A project need not be a repository.
    with suppress(UserError):
        Repository(places.files.project).hide_our_files(places.files.pause_sentinel.name)
    places.files.folder.mkdir(exist_ok=True)
    for path in places.paths:
        if not os.path.lexists(path):
            write_atomically(path, places.note(session.total_runs))
    holds = "With the guard installed, the agent waits at its next edit."
    return f"Pause requested. {holds}{_ending_of(session)}"


def _ending_of(session: Session) -> str:
    """These tools read a pause file themselves, but only to decide whether to begin another turn."""
    source = session.source
    if source.log.name != source.files.log.name or not session.log_exists:
        return ""
    if session.dialect == NATIVE:
        return " If its turn ends first, Pi Autoresearch stops for good: start it again in pi."
    if PauseFiles(source).theirs:
        return " If its turn ends first, autoresearch-claude-code stops for good: /autoresearch restarts it."
    return ""


def resume(files: SessionFiles, log: Path | None = None) -> str:
    """`log` is for the loop of another tool."""
    source = Source(files, log or files.log)
    places = PauseFiles(source)
    files, present = places.files, list(filter(os.path.lexists, places.paths))
    if not present:
        return "Not paused."
    for path in present:
        path.unlink(missing_ok=True)
    shutil.rmtree(files.held, ignore_errors=True)
    with suppress(OSError):
        files.folder.rmdir()  # If it was made only for the pause.
    if read_live(files.live):
        return "Resumed."
    if source.log == files.log and os.path.lexists(files.settings):
        return "No longer paused. `start` runs the loop."
    return "Resumed. A waiting agent goes on. If its loop has ended, start it again in its chat."


def request_quit(files: SessionFiles) -> str:
    live = read_live(files.live)
    if live is None:
        return "No loop is running here."
    inbox.send(files.inbox, "quit")
    return f"Asked the loop (process {live.pid}) to save its work and stop."


def steer(files: SessionFiles, text: str) -> str:
    require_session(files)
    if not text.strip():
        raise UserError("The note is empty.", 'Say what the agent should do: steer "try caching the parser".')
    _check_length(text, NOTE_CHARS)
    inbox.send(files.inbox, "steer", text=text.strip())
    return f"Noted for the next experiment.{unheard(read_live(files.live))}"


def unheard(live: LiveState | None) -> str:
    """What to add when words are sent to an agent that reads none."""
    return " This loop's agent, the tuner, does not read it." if live and live.agent in TUNERS else ""


def add_idea(files: SessionFiles, text: str) -> str:
    require_session(files)
    if not text.strip():
        raise UserError("The idea is empty.", "Say what might be worth trying.")
    _check_length(text, IDEA_CHARS)
    return (
        "Added to the ideas backlog." if add_ideas(files, [text]) else "That idea is in the backlog already."
    )


def skip(files: SessionFiles, run: int | None = None) -> str:
    live = _running(files)
    if run is None and not live.in_experiment:
        raise UserError(f"No experiment is under way: the loop is {live.phase}.")
    run = live.run if run is None else run
    if not run or not live.in_experiment or run not in (live.run, *(worker.run for worker in live.workers)):
        raise UserError(f"Run {run} is not under way, so nothing is skipped.")
    request(files, "skip", run=run)
    return f"Skipping run {run}. Its change stays reachable."


def set_budget(
    files: SessionFiles,
    max_runs: int | None = None,
    max_minutes: float | None = None,
    max_cost: float | None = None,
) -> str:
    _running(files)
    if max_runs is None and max_minutes is None and max_cost is None:
        raise UserError("No budget is given.", "Give a number of runs, of minutes or of dollars.")
    amounts = [amount for amount in (max_minutes, max_cost) if amount is not None]
    if not all(0 < amount < 1e12 for amount in amounts) or (max_runs or 0) < 0:
        raise UserError("A budget must be more than 0.")
    request(files, "budget", max_runs=max_runs, max_minutes=max_minutes, max_cost=max_cost)
    totals = [
        "" if max_runs is None else counted(max_runs, "experiment"),
        "" if max_minutes is None else f"{max_minutes:,.10g} minute{'s' * (max_minutes != 1)}",
        "" if max_cost is None else format_money(max_cost),
    ]
    return f"The budget is now {', '.join(filter(None, totals))}, from this loop's start."


def ask_before_keep(files: SessionFiles, on: bool) -> str:
    if read_live(files.live):
        request(files, "ask", on=on)
    else:  # While a loop runs, its settings are sealed.
        from autoresearch_tui.contract.settings import save_setting

        require_session(files)
        save_setting(files, "ask_before_keep", on)
    return "The loop asks before each keep." if on else "The loop keeps confirmed gains without asking."


def answer(files: SessionFiles, keep: bool) -> str:
    live = _running(files)
    if live.phase != Phase.ASKING:
        raise UserError("The loop is not waiting for an answer.")
    request(files, "answer", run=live.run, keep=keep)
    return f"Run {live.run} is {'kept' if keep else 'discarded'}."


def request(files: SessionFiles, kind: str, **data: object) -> str:
    """Returns once the loop has carried it out, with anything that it has to say."""
    return inbox.ask(files.inbox, kind, lambda: read_live(files.live), **data)


def _check_length(text: str, limit: int) -> None:
    if (length := len(" ".join(text.split()))) > limit:
        raise UserError(
            f"That is {length:,} characters, and the agent would be shown only {limit:,}.",
            "Shorten it, or send it in parts.",
        )


def require_session(files: SessionFiles) -> None:
    if not files.folder.is_dir():
        raise UserError(
            f"There is no session in {files.project}: the contract .autoresearch/autoresearch.md is missing.",
            'Make one with `autoresearch-tui new "your goal"`, or point to the project with `-C DIR`.',
        )


def _running(files: SessionFiles) -> LiveState:
    live = read_live(files.live)
    if live is None:
        raise UserError("No loop is running here.", "`autoresearch-tui start` runs one.")
    return live
