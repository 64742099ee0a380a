"""The way into the loop, for the command line and the dashboard alike."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.agents.choice import choose_agent
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import Lane
from autoresearch_tui.loop import gates
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.loop.context import build_context
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.handover import hand_over, read_handover
from autoresearch_tui.loop.lab import Lab, open_lab
from autoresearch_tui.loop.limits import Mode, Tally
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.runner import run_loop
from autoresearch_tui.loop.stops import HANDED_OVER, Stop, halt_for, quit_requested
from autoresearch_tui.loop.surroundings import with_uncommitted_programs
from autoresearch_tui.loop.trust import is_trusted, settle_terms, terms_have_changed, trust

__all__ = ["Launch", "Options", "Stop", "agent_for", "prepare"]


@dataclass(frozen=True, slots=True)
class Options:
    mode: Mode = "assisted"
    runs: int | None = None
    minutes: float | None = None
    overrides: dict[str, object] = field(default_factory=dict)
    """Settings for this start alone."""
    allow_dirty: bool = False


class Launch:
    """A loop that has passed every gate, and has not yet written or run anything."""

    def __init__(
        self, brief: Brief, agent: Agent, context: str, notices: list[str], options: Options
    ) -> None:
        self._options = options
        self._tally = Tally()
        self.brief = brief
        self._notices = notices
        self.pulse = Pulse(brief.files, brief.limits, brief.mode, agent.name)
        self.live = self.pulse.live
        if brief.settings.parallel > 1:
            self.live.lanes = (Lane(),) * brief.settings.parallel
        self.commands = brief.commands()
        self.budget = brief.limits.describe()
        self.context = context
        self.trusted = is_trusted(brief)

    def run(self, say: Callable[[str], object]) -> Stop:
        try:
            with open_lab(self.brief, self.pulse, say) as lab:
                _check_seal_after_a_kill(lab)
                trust(self.brief)
                settle_terms(self.brief)
                for notice in self._notices:
                    say(notice)
                stop = run_loop(lab, lambda: agent_for(self.brief), self._tally)
                if stop is HANDED_OVER:
                    hand_over(lab, self._options.overrides, self._tally)
                return stop
        except OSError as error:
            return halt_for(error)

    def interrupt(self, how: str = "asked for in the dashboard") -> None:
        self.pulse.request_stop(quit_requested(how))

    def hand_over(self) -> None:
        """The loop finishes its experiment, then goes on in a detached process. Safe from any thread."""
        self.pulse.handing_over = True

    @classmethod
    def taking_over(cls, note: Path) -> "Launch":
        """Its predecessor has passed the gates, and still holds the lock."""
        left = read_handover(note)
        files = SessionFiles(left.project, left.folder)
        brief = replace(gates.read_brief(files, left.overrides, left.mode), limits=left.limits)
        gates.check_commands(brief)
        launch = cls(brief, agent_for(brief), "", [], Options(left.mode, overrides=left.overrides))
        launch._tally = left.tally
        launch.live.runs_done, launch.live.cost_usd = left.tally.runs, left.tally.cost_usd
        launch.pulse.take_over(left.seconds_used)
        return launch


def _check_seal_after_a_kill(lab: Lab) -> None:
    """A killed loop had no chance to see whether its agent touched the sealed files."""
    last = lab.recorder.session.record.last_start_or_stop
    if last and last.kind == "start" and terms_have_changed(lab.brief):
        settle_terms(lab.brief)
        raise UserError(
            "A sealed file has changed since the last loop, which was killed: the benchmark, contract or settings.",
            f"See that the change in {lab.brief.files.folder} is yours. Starting again accepts it.",
        )


def agent_for(brief: Brief) -> Agent:
    settings, repository = brief.settings, brief.repository
    if settings.agent_cmd and not settings.in_place:
        committed = repository.modes(brief.refs.tip() or repository.head())
        command = with_uncommitted_programs(settings.agent_cmd, brief.files.project, committed)
        settings = settings.overridden(agent_cmd=command)
    return choose_agent(settings)


def prepare(files: SessionFiles, options: Options) -> Launch:
    if os.name != "posix":
        raise UserError("The loop needs Linux or macOS.", "On Windows, run it in WSL.")
    brief = gates.read_brief(files, options.overrides, options.mode, options.runs, options.minutes)
    gates.check_no_other_loop(files)
    gates.check_not_paused(files)
    session = load_session(Source(files, files.log))
    gates.check_log(session)
    gates.check_commands(brief)
    head = brief.repository.head()
    gates.check_project(brief, brief.repository.modes(head))
    # A session under way goes on from its own branch, whatever the user is doing meanwhile.
    is_first_start = not session.segment.config.ours
    uncommitted = gates.check_clean(brief, strict=is_first_start and not options.allow_dirty)
    agent = agent_for(brief)
    if isinstance(agent, Tuner) and is_first_start and brief.limits.runs != 0:
        agent.check(files.project, brief.files_in_scope(head))
    notices = [*brief.contract.notices, *([uncommitted] if uncommitted else [])]
    if brief.limits.cost_usd is not None and not agent.reports_cost:
        notices.append(f"The {agent.name} agent reports no cost, so `--max-cost` cannot stop it.")
    seconds = None if brief.limits.minutes is None else brief.limits.minutes * 60
    context = build_context(brief, session, brief.limits, Tally(), seconds, notes_for_turn(files))
    return Launch(brief, agent, context, notices, options)
