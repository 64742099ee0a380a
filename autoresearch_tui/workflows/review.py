"""A session's keeps as a reviewer weighs them: what each gains, and how much there is to read. Writes nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from autoresearch_tui.analysis.commit_diff import changed_lines, find_commits
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.journal.run_record import RunRecord, read_run_record
from autoresearch_tui.loop.record.keeps import BranchMove
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.workflows.finalize.groups import Group, group_steps
from autoresearch_tui.workflows.finalize.plan import BranchPlan, Choice, make_plan, with_flags
from autoresearch_tui.workspace.repository import Repository

_MOST_OF_THE_GAIN = 0.8
_WORTH_STOPPING = 0.1
"""How far the share of the gain must be ahead of the share of the lines."""


@dataclass(eq=False)
class Keep:
    run: Run
    segment: Segment
    index: int
    move: tuple[float, float] | None
    """The metric before and after it, on one scale."""
    record: RunRecord = field(default_factory=RunRecord)
    flag: str = ""
    absent: str = ""
    """Why it cannot be taken: `merged`, `conflicts` or `no commit`."""
    step: BranchMove | None = None
    before: str = ""
    after: str = ""
    """Git's names for the whole project on either side of it."""
    lines: int = 0
    sizes: dict[str, int] = field(default_factory=dict)
    """The lines by which each file differs from the base, after it."""


@dataclass
class Night:
    session: Session
    segment: Segment
    keeps: list[Keep]
    base: str = ""
    base_name: str = ""
    plan: BranchPlan | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def files(self) -> SessionFiles:
        """For an archived session, those in the archive."""
        source = self.session.source
        return SessionFiles(source.files.project, source.log.parent) if self.plan else source.files

    @property
    def can_finalize(self) -> bool:
        return bool(self.plan) and not self.files.log.is_relative_to(self.files.archive)


@dataclass(frozen=True)
class Selection:
    night: Night
    upto: int | None = None
    without: Collection[int] = ()

    @cached_property
    def _reached(self) -> list[Keep]:
        keeps = self.night.keeps
        end = next((at + 1 for at, keep in enumerate(keeps) if keep.run.number == self.upto), None)
        return [keep for keep in keeps[:end] if keep.after]

    @cached_property
    def groups(self) -> list[Group]:
        """With those that are left out. A later keep may join two, so they depend on `upto`."""
        return group_steps(keep.step for keep in self._reached if keep.step)

    @cached_property
    def left_out(self) -> list[Group]:
        return [group for group in self.groups if any(step.run in self.without for step in group.steps)]

    @cached_property
    def hidden(self) -> frozenset[str]:
        return frozenset().union(*(group.paths for group in self.left_out))

    @cached_property
    def taken(self) -> list[Keep]:
        return list(filter(self._is_wanted, self._reached))

    @cached_property
    def totals(self) -> dict[Keep, tuple[int, float | None]]:
        """The lines to read and the gain, were one to stop at each keep."""
        totals, start, end = {}, None, 0.0
        for keep in filter(self._is_wanted, self.night.keeps):
            if keep.move:  # An estimate: what the log has for each, compounded.
                before, after = keep.move
                start, end = (before, before) if start is None else (start, end)
                end = end * (after / before) if before * after > 0 else end + after - before
            lines = sum(lines for path, lines in keep.sizes.items() if path not in self.hidden)
            totals[keep] = lines, self.night.segment.gain_between(start, end)
        return totals

    def _is_wanted(self, keep: Keep) -> bool:
        return bool(keep.after) and not (keep.step and keep.step.paths <= self.hidden)

    @cached_property
    def suggestion(self) -> tuple[Keep, float, float] | None:
        """Where to stop, with its shares of the gain and of the lines. None if all are worth reading."""
        all_lines, all_gain = [(0, None), *self.totals.values()][-1]
        if not (all_lines and all_gain and all_gain > 0):
            return None
        stops = [
            (keep, (gain or 0) / all_gain, lines / all_lines) for keep, (lines, gain) in self.totals.items()
        ]
        best = max((stop for stop in stops if stop[1] >= _MOST_OF_THE_GAIN), key=lambda s: s[1] - s[2])
        return best if best[1] - best[2] >= _WORTH_STOPPING else None

    @property
    def is_whole(self) -> bool:
        """Whether it is just what the session's own audit measures: the best against the baseline."""
        plan, baseline, best = self.night.plan, self.night.segment.baseline, self.night.segment.best
        if not (plan and baseline and best and len(self.taken) == len(self.night.keeps)):
            return False
        return plan.base.commit.startswith(baseline.commit or "-") and plan.final.commit.startswith(
            best.commit or "-"
        )

    def choice(self, onto: str | None) -> Choice:
        """Never a keep that has come since the night was read."""
        return Choice(
            self._reached[-1].run.number, onto, tuple(group.steps[0].run for group in self.left_out)
        )


def read_night(session: Session, segment: Segment, onto: str | None = None) -> Night:
    """Our own keeps lie on the base as `finalize` would put them, and any other as its log names them."""
    night, log = Night(session, segment, []), session.source.log
    if segment.config.ours:
        try:
            _from_plan(night, onto)
        except UserError as error:
            if onto:
                raise
            night.notices.append(str(error))
    if night.plan is None:
        _from_log(night)
    present = [keep for keep in night.keeps if keep.after]
    pairs = [(side, keep.after) for keep in present for side in (keep.before, night.base)]
    sizes = changed_lines(log.parent, pairs) if pairs else []
    for keep, own, whole in zip(present, sizes[::2], sizes[1::2], strict=True):
        keep.lines, keep.sizes = sum(own.values()), whole
    for keep in night.keeps if segment.config.ours else ():
        keep.record = read_run_record(log, keep.run)
    return night


def _kept(segment: Segment, metric: str | None) -> list[Keep]:
    keeps, level = [], segment.baseline.value if segment.baseline else None
    has_gains = segment.metric == metric and not counts_flaws(segment)
    for index, run in enumerate(segment.runs):
        if run.status in KEPT:
            value, is_change = (
                segment.value_at(index),
                run.status is Status.KEEP and run is not segment.baseline,
            )
            move = (
                (level, value)
                if has_gains and is_change and level is not None and value is not None
                else None
            )
            keeps.append(Keep(run, segment, index, move, flag=run.flag))
            level = level if value is None else value
    return keeps


def _from_plan(night: Night, onto: str | None) -> None:
    session = night.session
    night.plan = plan = make_plan(session, Repository(session.source.files.project), Choice(onto=onto))
    if plan is None:
        return
    night.plan = plan = with_flags(plan, session, night.files) if night.can_finalize else plan
    night.base, night.base_name, night.segment = plan.base.commit, plan.base_name, session.segment
    night.notices += plan.notices
    steps = {step.run: step for group in plan.groups for step in group.steps}
    absent = {step.run: "merged" for step in plan.merged} | {step.run: "conflicts" for step in plan.conflicts}
    for keep in (keep for segment in session.segments for keep in _kept(segment, night.segment.metric)):
        if step := steps.get(keep.run.number):
            keep.step, keep.before, keep.after = step, step.tree_before, step.tree
            keep.flag = step.keep.flag if step.keep else ""
        keep.absent = absent.get(keep.run.number, "")
        night.keeps += [keep] if step or keep.absent else []


def _from_log(night: Night) -> None:
    segment, folder = night.segment, night.session.source.log.parent
    kept = _kept(segment, segment.metric)
    night.keeps = [keep for keep in kept if keep.run is not segment.baseline]
    commits = find_commits(folder, [keep.run.commit for keep in kept])
    found = [(keep, commit) for keep, commit in zip(kept, commits, strict=True) if commit]
    if found and found[0][0].run is not segment.baseline:
        first = found[0][0].run
        if parent := find_commits(folder, [found[0][1]], "^")[0]:
            found.insert(0, (found[0][0], parent))
            night.notices.append(
                f"The baseline's commit is not here, so the base is the one before run {first.number}."
            )
    for keep in night.keeps:
        keep.absent = "no commit"
    for (earlier, before), (keep, after) in pairwise(found):
        keep.before, keep.after, keep.absent = before, after, ""
        if keep.move and earlier is not keep and (level := segment.value_at(earlier.index)) is not None:
            keep.move = level, keep.move[1]  # Its commit holds any keeps between the two.
    if found[1:]:
        night.base, night.base_name = found[0][1], found[0][1][:8]
    elif night.keeps:
        night.notices.append(
            "The log names no commits that are here. Open it in a full clone of its project."
        )
