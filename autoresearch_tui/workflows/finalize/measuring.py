"""Tries out mixes of groups on fresh checkouts. No other part of finalize knows the loop's lab."""

from collections.abc import Sequence

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.loop import gates
from autoresearch_tui.loop.fresh import BASE_FAILED
from autoresearch_tui.loop.lab import Lab, locked, open_lab
from autoresearch_tui.loop.last_start import brief_as_started
from autoresearch_tui.loop.pulse import Pulse
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.loop.station import Gauge, Station
from autoresearch_tui.loop.stations import open_station
from autoresearch_tui.loop.stops import Stopped, quit_requested
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.audit import Audit
from autoresearch_tui.workflows.finalize.composer import Composer
from autoresearch_tui.workflows.finalize.findings import Finding, join_dependent, weigh
from autoresearch_tui.workflows.finalize.groups import Group, join
from autoresearch_tui.workspace.base import Say
from autoresearch_tui.workspace.repository import Revision

__all__ = ["Measuring", "locked"]

_COMMANDS = ("set-up", "check", "benchmark", "holdout")
_IN_PLACE = (
    "They ran in your checkout, where old builds and other ignored files stay, so a fresh clone may still fail. "
    "`finalize --no-in-place` tries one."
)


class Measuring:
    """Making this object only reads, and refuses what a loop would refuse to run."""

    def __init__(self, files: SessionFiles, overrides: dict[str, object]) -> None:
        self._brief = brief = brief_as_started(files, overrides)
        gates.check_commands(brief)
        gates.check_clean(brief, strict=False)
        self._pulse = Pulse(files, brief.limits, "finalize", "")
        self.in_place = brief.settings.in_place
        self.links = [] if self.in_place else brief.settings.link
        self.commands = {label: command for label, command in brief.commands() if label in _COMMANDS}
        self.passed: list[str] = []
        """What the groups passed all together."""
        self.doubt = _IN_PLACE if self.in_place else ""
        """Why that is no proof, if it is none."""

    def interrupt(self, how: str) -> None:
        self._pulse.request_stop(quit_requested(how))

    def run(self, composer: Composer, groups: list[Group], say: Say) -> list[Finding] | None:
        """None if it was interrupted."""
        with open_lab(self._brief, self._pulse, say, agents=0) as lab:
            try:
                scales = _LabScales(lab, open_station(lab, composer.of(groups)), composer)
                if why := scales.failure(groups):
                    raise self._refusal(why)
                self._note_what_passed(scales.base_failure)
                return weigh(join_dependent(groups, scales), scales)
            except Stopped:
                return None

    def _refusal(self, why: str) -> UserError:
        where, cure = "", "Mend that, or `undo` the keep that is at fault."
        if not self.in_place:
            where = ", on a fresh checkout"
            cure += " If the checkout lacks something, give `--setup CMD` or `--link PATH`."
        return UserError(f"The keeps fail even all together{where}. {why}", cure)

    def _note_what_passed(self, base_failure: str) -> None:
        settings = self._brief.settings
        self.passed = ["the check"] * bool(settings.check) + ["the benchmark"]
        limits = ["the guardrails"] * bool(settings.guardrails) + ["the holdout"] * bool(settings.holdout)
        if base_failure:
            missed = f"The base gives nothing to compare with for {' and '.join(limits)}. {base_failure}"
            self.doubt = f"{missed} {self.doubt}".strip()
        else:
            self.passed += limits


class _LabScales:
    def __init__(self, lab: Lab, station: Station, composer: Composer) -> None:
        segment = lab.recorder.session.segment
        self.metric = segment.metric
        self.direction = segment.direction or Direction.LOWER
        self._exact = segment.calibration is not None and segment.calibration.kind == "exact"
        self._lab = lab
        self._composer = composer
        self._station = station
        self._gauge = Gauge(self.metric, self.direction, segment.unit)
        self._failures: dict[str, str | None] = {}
        self.base_failure = ""
        """Why the guardrails and the holdout cannot be held against the base, if they cannot."""

    def failure(self, groups: Sequence[Group]) -> str | None:
        revision = self._composer.of(groups)
        if revision.tree not in self._failures:
            self._announce(f"Checking {_named(groups)}")
            try:
                self._station.try_out(revision, self._gauge)
                self._check_limits(revision)
                self._failures[revision.tree] = None
            except Rejected as failure:
                self._failures[revision.tree] = failure.reason
        return self._failures[revision.tree]

    def gain(self, before: Sequence[Group], after: Sequence[Group]) -> Audit | str:
        self._announce(f"Measuring {_named(after)} against {_named(before)}")
        sides = self._composer.of(before), self._composer.of(after)
        budget = self._lab.brief.settings.measuring_budget
        try:
            return self._station.audit(*sides, self._gauge, budget, self._exact, fresh=True)
        except Rejected as failure:
            return failure.reason

    def _check_limits(self, revision: Revision) -> None:
        settings = self._lab.brief.settings
        if (settings.guardrails or settings.holdout) and not self.base_failure:
            try:
                self._station.check_limits(self._composer.of([]), revision, self._gauge)
            except Rejected as failure:
                if failure.outcome != BASE_FAILED:
                    raise
                self.base_failure = failure.reason

    def _announce(self, what: str) -> None:
        self._lab.pulse.enter("auditing", what)
        self._lab.say(f"{what}.")


def _named(groups: Sequence[Group]) -> str:
    return join(groups).label if groups else "the base"
