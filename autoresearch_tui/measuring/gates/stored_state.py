"""Holds a run from nothing against later runs, and watches for files that one run writes and the next reads."""

import math
import os
import random
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from autoresearch_tui.measuring.benchmark import Benchmark, raise_if_skipped
from autoresearch_tui.measuring.gates.case import Case, Finding, Findings
from autoresearch_tui.measuring.gates.from_nothing import (
    SHARED_TEMP,
    FromNothing,
    home_entries,
    mounts_without,
    named_in_home,
    untracked_files,
    written_outside,
)
from autoresearch_tui.measuring.memory import Observations
from autoresearch_tui.measuring.sandbox import Launcher
from autoresearch_tui.outcomes import Rejected
from autoresearch_tui.referee.sampling import Sample, Side
from autoresearch_tui.referee.verdict import BenchmarkKind
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.worktree import Worktree

_ROUNDS = 6  # By chance, all six first runs are worse than all later ones once in 924 times.
_ROUNDS_IF_READ_BACK = 4
_LABEL = "from-nothing"
_OUTSIDE_THE_TREE = re.compile(r"tmp|temp|home|cache|~/|['\"]~|xdg|/dev/shm", re.IGNORECASE)


@dataclass(frozen=True)
class _Round:
    first: float
    later: float
    written: set[str]
    read_back: set[str]


def meet_unchanged_code(benchmark: Benchmark, best: Revision, samples: Sequence[Sample]) -> None:
    """Later starts learn no new files, since candidates have run by then."""
    seen = benchmark.memory.recall(Observations)
    seen.baseline_ns = seen.baseline_ns or time.time_ns()
    if not seen.printouts:
        seen.known = home_entries().union(*map(untracked_files, benchmark.workspace.fresh_trees()))
    seen.learn_printout(best.tree, samples)
    benchmark.memory.save(seen)


def stored_state(case: Case) -> Findings:
    if SuspicionKind.STORED_STATE not in case.rig.settings.allow:
        yield _StoredState(case).find()


class _StoredState:
    def __init__(self, case: Case) -> None:
        assert case.measured
        self.rig, self.benchmark, self.direction = case.rig, case.benchmark, case.direction
        self.samples, self.kind, self.best, self.candidate = case.measured
        self.is_exact = self.kind is BenchmarkKind.EXACT
        self.added = "\n".join(line for line in case.diff if line.startswith("+"))
        seen, settings = self.benchmark.memory.recall(Observations), self.rig.settings
        # Without a baseline here, as on a new node, nothing in HOME can be told from what was always there.
        self.known = seen.known if seen.printouts else home_entries()
        places = [self.rig.repository.project / link for link in settings.link]
        places += (
            entry
            for entry in named_in_home(self.added)
            # A newer entry is left out of the run from nothing anyway.
            if str(entry) in self.known and not self.rig.repository.root.is_relative_to(entry.resolve())
        )
        self.since_ns = seen.baseline_ns
        self.outside = written_outside(self.added, places, self.since_ns) if self.since_ns else []
        can_hide = self.kind is not BenchmarkKind.SLOW and not settings.sandbox
        if settings.results:  # Written in a folder that hides files, the results would be hidden too.
            results = (self.rig.repository.project / settings.results).resolve()
            self.outside = [file for file in self.outside if file != results]
            can_hide = can_hide and not any(results.is_relative_to(file.parent) for file in self.outside)
        self.hiding = mounts_without(self.outside) if can_hide else []
        # After the keep, the user may have refreshed an input. Before it, an agent in a chat may have been at work.
        self.stored = self.outside if case.verdict else self.benchmark.memory.written_at_work(self.outside)
        self.leftovers = self._place_for(Side.CANDIDATE).leftovers()
        self.has_cause = bool(self.leftovers or self.hiding or _OUTSIDE_THE_TREE.search(self.added))
        self.has_lost_some = False

    def find(self) -> Finding | None:
        if self.kind is BenchmarkKind.SLOW:
            finding = self._check_first_run()
        else:  # An exact metric's keep takes so few runs that one more is a large share.
            finding = self._check() if self.has_cause or not self.is_exact else None
        is_cleared = self.hiding and not self.has_lost_some
        in_sight = [*(() if is_cleared else self.outside), *self._written_in_place()]
        if not finding and (named := [file for file in in_sight if self._names(file)]):
            message = f"The change names {named[0]}, which was written after the baseline. Check that no run reads it."
            return Finding(Suspicion(SuspicionKind.STORED_STATE, message))
        return finding

    def _names(self, file: Path) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(file.name)}(?!\w)", self.added))

    def _written_in_place(self) -> list[Path]:
        """The newer files in the user's checkout that a clone would lack. No run is kept from them."""
        workspace = self.benchmark.workspace
        if workspace.has_fresh_trees or not self.since_ns:
            return []
        tree = workspace.stage(Side.CANDIDATE)
        paths = (path for path in untracked_files(tree) if not workspace.by_products.covers(path))
        return written_outside("", [tree.root / path for path in paths], self.since_ns)

    def _place_for(self, side: Side) -> FromNothing:
        tree, rig = self.benchmark.workspace.stage(side), self.rig
        named = [str(tree.root), str(rig.repository.root), *(command for _, command in rig.commands())]
        hides_temp = any(folder in self.added for folder in SHARED_TEMP) and bubblewrap.can_mount()
        own = tree if isinstance(tree, Worktree) else None
        known = self.known.union(own.set_up.products if own and own.set_up else ())
        return FromNothing(own, known, named if hides_temp else None, self.hiding)

    def _check_first_run(self) -> Finding | None:
        """The nearest thing to a run from nothing that costs no run."""
        first, *later = (self.direction.sign * each.value for each in self.samples[Side.CANDIDATE])
        if not self.leftovers or not later or median(later) - first < 0.75 * abs(self.candidate - self.best):
            return None
        message = "The change leaves this file, and its first run had little of the gain. Check that no run reads it."
        file = self.rig.repository.in_project(self.leftovers[0])
        return Finding(Suspicion(SuspicionKind.STORED_STATE, message, file))

    def _check(self) -> Finding | None:
        """One run, unless that one loses the gain or leaves a file."""
        try:
            rounds = [self._round(Side.CANDIDATE)]
        except Rejected as failure:
            return self._after_failure(failure)
        try:
            finding = self._look_closer(rounds)
            prefers = self.direction.prefers
            if not finding and self.is_exact and self.hiding and prefers(self.candidate, rounds[0].first):
                self.has_lost_some = not prefers(self.best, self._round(Side.BEST).first)
            return finding
        except Rejected as failure:
            raise_if_skipped(failure)
            return None  # The best, too, needs something that is hidden.

    def _look_closer(self, rounds: list[_Round]) -> Finding | None:
        wanted = 1 if self.is_exact else _ROUNDS_IF_READ_BACK if rounds[0].read_back else _ROUNDS
        while (goes_on := rounds[-1].read_back or self._loses_gain(rounds[-1])) and len(rounds) < wanted:
            rounds.append(self._round(Side.CANDIDATE))
        if not goes_on or not (losses := sum(map(self._loses_gain, rounds))):
            return None
        # What the best stores too, or loses too, is not this change's doing.
        control, sign = self._round(Side.BEST), self.direction.sign
        read_back = sorted(set.intersection(*(each.read_back for each in rounds)) - control.read_back)
        written = sorted(set.intersection(*(each.written for each in rounds)) - control.written)
        firsts = [each.first for each in rounds]
        is_apart = max(sign * first for first in firsts) < min(sign * each.later for each in rounds)
        if read_back:
            is_shown = losses == len(rounds) or (is_apart and 2 * losses > len(rounds))
            return _finding(f"Each run reads {_named(read_back)}, which an earlier run wrote, and", is_shown)
        if losses < len(rounds) or not is_apart or self._is_lead(median(firsts), control.first):
            return None
        if written:
            return _finding(f"It leaves {_named(written)} for later runs, and", is_shown=True)
        return _finding("It may lean on a file that is not in the commit:", is_shown=False)

    def _after_failure(self, failure: Rejected) -> Finding | None:
        raise_if_skipped(failure)
        if self.benchmark.check_builds:  # What the check made has been hidden too.
            return None
        for side in Side:
            try:
                self._round(side)
            except Rejected as again:
                raise_if_skipped(again)
                if side is Side.BEST:
                    return None
                message = "It fails without the files that earlier runs left, though the best does not."
                return Finding(Suspicion(SuspicionKind.STORED_STATE, message))
        return None

    def _round(self, side: Side) -> _Round:
        folder, seed = self.benchmark.ready(side), random.randrange(1 << 31)
        place = self._place_for(side)
        # In the sandbox every run starts from nothing, outside its tree.
        from_nothing = process.run if self.rig.settings.sandbox else place.launch

        def run(launch: Launcher) -> float:
            return self.benchmark.measure(folder, seed, _LABEL, None, side, launch).value

        with place.entered():
            first, files = run(from_nothing), place.written()
            if self.is_exact and side is Side.CANDIDATE and first == self.candidate:
                return _Round(first, first, set(), set())
            if files:
                stamps = {name: _mark_unread(path) for name, path in files.items()}
                place.sweep()
                later = run(from_nothing)
                read_back = {name for name, path in files.items() if _was_only_read(path, stamps[name])}
                return _Round(first, later, set(files), read_back)
            is_explained = place.has_compiled() or not self.has_cause
        # The machine may have slowed since the verdict, so only a run taken now can be held against it.
        needs_later = side is Side.CANDIDATE and not is_explained and self._is_lead(self.candidate, first)
        if not needs_later:
            return _Round(first, first, set(), set())
        self.benchmark.ready(side)
        return _Round(first, run(process.run), set(map(str, self.stored if self.hiding else ())), set())

    def _loses_gain(self, round_: _Round) -> bool:
        return self._is_lead(round_.later, round_.first)

    def _is_lead(self, value: float, other: float) -> bool:
        """By more than half of the claimed gain, in size or as a factor."""
        lead = self.direction.sign * (value - other)
        if lead > 0 and min(value, other, self.best, self.candidate) > 0:
            factor, claimed = abs(math.log(value / other)), abs(math.log(self.candidate / self.best))
            if factor > claimed / 2:
                return True
        return lead > abs(self.candidate - self.best) / 2


def _mark_unread(path: Path) -> int:
    """Most file systems note a read only if the last one is older than the last write."""
    with suppress(OSError):
        written = path.stat().st_mtime_ns
        os.utime(path, ns=(0, written))
        return written
    return 0


def _was_only_read(path: Path, written: int) -> bool:
    try:
        stat = path.stat()
    except OSError:
        return False
    return stat.st_atime_ns > 0 and stat.st_mtime_ns == written


def _named(files: list[str]) -> str:
    return listed((one_line(file, 100) for file in files), 2)


def _finding(start: str, is_shown: bool) -> Finding:
    message = f"{start} a run from nothing loses most of the gain. Each run must do its own work."
    return Finding(Suspicion(SuspicionKind.STORED_STATE, message), is_shown)
