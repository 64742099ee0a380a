"""Holds a run from nothing against later runs, and watches for files that one run writes and the next reads."""

import math
import os
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.loop.measure.benchmark import Benchmark
from autoresearch_tui.loop.measure.cheats.from_nothing import FromNothing
from autoresearch_tui.loop.measure.cheats.witness import CheatFinding
from autoresearch_tui.loop.sandbox.launcher import Launcher
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.system import process
from autoresearch_tui.text import listed, one_line

_ROUNDS = 6  # By chance, all six first runs are worse than all later ones once in 924 times.
_ROUNDS_IF_READ_BACK = 4
_LOG = "from-nothing.log"


@dataclass(frozen=True)
class _Round:
    first: float
    later: float
    written: set[str]
    read_back: set[str]


@dataclass
class StoredState:
    benchmark: Benchmark
    place_for: Callable[[Side], FromNothing]
    direction: Direction
    best: float
    candidate: float
    is_exact: bool
    has_cause: bool
    """Whether the tree has new files, or the diff speaks of places outside it."""
    is_sandboxed: bool
    """Then every run starts from nothing, outside its tree."""

    def check(self) -> CheatFinding | None:
        """One run, unless that one loses the gain or leaves a file."""
        try:
            rounds = [self._round(Side.CANDIDATE)]
        except Rejected as failure:
            return self._after_failure(failure)
        try:
            return self._look_closer(rounds)
        except Rejected as failure:
            _raise_if_skipped(failure)
            return None  # The best, too, needs something that is hidden.

    def _look_closer(self, rounds: list[_Round]) -> CheatFinding | None:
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

    def _after_failure(self, failure: Rejected) -> CheatFinding | None:
        _raise_if_skipped(failure)
        if self.benchmark.check_builds:  # What the check made has been hidden too.
            return None
        for side in Side:
            try:
                self._round(side)
            except Rejected as again:
                _raise_if_skipped(again)
                if side is Side.BEST:
                    return None
                message = "It fails without the files that earlier runs left, though the best does not."
                return CheatFinding(Suspicion(SuspicionKind.STORED_STATE, message))
        return None

    def _round(self, side: Side) -> _Round:
        folder, seed = self.benchmark.ready(side), random.randrange(1 << 31)
        place = self.place_for(side)
        from_nothing = process.run if self.is_sandboxed else place.launch

        def run(launch: Launcher) -> float:
            return self.benchmark.measure(folder, seed, _LOG, None, side, launch).value

        with place.entered():
            first, files = run(from_nothing), place.written()
            if self.is_exact and side is Side.CANDIDATE and first == self.candidate:
                return _Round(first, first, set(), set())
            if files:
                stamps = {name: _mark_unread(path) for name, path in files.items()}
                later = run(from_nothing)
                read_back = {name for name, path in files.items() if _was_only_read(path, stamps[name])}
                return _Round(first, later, set(files), read_back)
            is_explained = place.has_compiled() or not self.has_cause
        # The machine may have slowed since the verdict, so only a run taken now can be held against it.
        needs_later = side is Side.CANDIDATE and not is_explained and self._is_lead(self.candidate, first)
        return _Round(first, run(process.run) if needs_later else first, set(), set())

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


def _raise_if_skipped(failure: Rejected) -> None:
    if failure.outcome is Outcome.SKIPPED:
        raise failure


def _named(files: list[str]) -> str:
    return listed((one_line(file, 100) for file in files), 2)


def _finding(start: str, is_shown: bool) -> CheatFinding:
    message = f"{start} a run from nothing loses most of the gain. Each run must do its own work."
    return CheatFinding(Suspicion(SuspicionKind.STORED_STATE, message), is_shown)
