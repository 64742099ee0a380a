"""The ways to take pairs, in turn or side by side, and the choice between them."""

import os
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.measuring.benchmark import Reading, raise_if_skipped
from autoresearch_tui.measuring.commands import Call
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.measuring.trees import FreshTrees, Trees
from autoresearch_tui.metric import gain_pct
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.readings.metrics import MetricFormat
from autoresearch_tui.readings.names import is_time
from autoresearch_tui.referee.calibration import Calibration, pairs_in
from autoresearch_tui.referee.sampling import Pair, Sample, Side, ThreadUse, Trial
from autoresearch_tui.referee.side_by_side import (
    QUIETER,
    WORTH_TRYING_PCT,
    PairSampler,
    Unfit,
    as_side_by_side,
    is_held_up,
    learn_noise,
)
from autoresearch_tui.referee.verdict import BenchmarkKind, Rules
from autoresearch_tui.system import bubblewrap, one_core, process
from autoresearch_tui.system.activity import ActivityWatch
from autoresearch_tui.system.one_core import Invocation
from autoresearch_tui.workspace.base import Workspace
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.repository import cache_folder

_PATH = re.compile(r"(?<![\w.}])[/~][\w./+-]+")
_TRYING_SECONDS = 8
_LONG_SECONDS = 2
_TIMEOUT_FACTOR = 2.5  # Each has half of a core.


class Method:
    """The referee's sampler, for one comparison. This one runs the two sides in turn."""

    def __init__(self, trees: Trees, *, of_holdout: bool = False) -> None:
        self.trees, self.benchmark, self._of_holdout = trees, trees.benchmark, of_holdout
        self.samples: dict[Side, list[Reading]] = {side: [] for side in Side}
        """Those that ran alone."""
        self._forms: dict[str, MetricFormat] = {}
        self._last: tuple[Side, int, float] | None = None

    def take(self, side: Side, seed: int) -> Reading:
        with self.trees.running(side):
            reading = self._run(side, seed)
        self.samples[side].append(reading)
        if not self._of_holdout:
            self._show(side, seed, reading.value)
        return reading

    def exchange_trees(self) -> None:
        self.trees.exchange()

    def _run(self, side: Side, seed: int) -> Reading:
        if self._of_holdout:
            return self.benchmark.take_holdout(side, seed, self._forms)
        reading = self.benchmark.take(side, seed)
        missing = sorted(self.benchmark.rig.settings.guardrails.keys() - reading.secondary.keys())
        if missing and isinstance(self.trees, FreshTrees):
            raise Rejected(Outcome.GUARDRAIL, f"The benchmark prints no {missing[0]} for its guardrail.")
        return reading

    def _show(self, side: Side, seed: int, value: float) -> None:
        earlier, self._last = self._last, (side, seed, value)
        direction = self.benchmark.metric.direction
        if direction and earlier and earlier[0] is not side and earlier[1] == seed:
            best, candidate = (value, earlier[2]) if side is Side.BEST else (earlier[2], value)
            if (gain := gain_pct(best, candidate, direction)) is not None:
                self.benchmark.listener.pair(gain)


class SideBySide(Method, PairSampler):
    def __init__(self, trees: Trees) -> None:
        super().__init__(trees)
        script = os.path.expandvars(dict(self.benchmark.rig.commands()).get("benchmark", ""))
        self._suspects = {Path(os.path.expanduser(path)) for path in _PATH.findall(script)}  # noqa: PTH111
        self._rewrites: dict[Path, int] = {}
        self._shared = ""

    def _run(self, side: Side, seed: int) -> Reading:
        watches, is_choice = [], self.benchmark.rig.settings.side_by_side is None

        def launch(command: Sequence[str], **options: Any) -> process.Finished:
            with ActivityWatch(notes_files=is_choice) as watch:
                watches.append(watch)
                return process.run(command, on_start=watch.follow, **options)

        reading = self.benchmark.take(side, seed, launch)
        self._shared = self._shared or watches[0].shares
        return _with_activity(reading, watches[0])

    def take_together(self, first: Side, seed: int, *, is_test: bool = False) -> Pair:
        if self._shared:
            raise Unfit(f"the benchmark uses {self._shared}, which two runs at once would share")
        order = sorted(Side, key=lambda side: side is not first)
        for side in order:
            with self.trees.running(side):
                self.benchmark.ready(side)
        before = {path: _stamp(path) for path in self._suspects} if is_test else {}
        watches = {side: ActivityWatch(notes_files=is_test) for side in order}
        try:
            readings = self._run_both(seed, watches)
        except Rejected as failure:
            raise_if_skipped(failure)
            for side in order:  # A failure that comes alone too, as on one seed in many, is a crash.
                self.take(side, seed)
            cause = "share a port or a file"
            if not bubblewrap.can_mount():
                cause += ", or need the path at which they were set up, which takes bubblewrap"
            said = failure.reason[0].lower() + failure.reason[1:].removesuffix(".")
            raise Unfit(f"two runs at once fail ({said}), so they may {cause}") from failure
        self._suspects |= watches[Side.BEST].written & watches[Side.CANDIDATE].written
        self._check_files(before)
        for side in order:
            self._show(side, seed, readings[side].value)
        return Pair(*(_with_activity(readings[side], watches[side]) for side in Side))

    def _run_both(self, seed: int, watches: dict[Side, ActivityWatch]) -> dict[Side, Reading]:
        benchmark, settings, order = self.benchmark, self.benchmark.rig.settings, list(watches)
        assert isinstance(benchmark.workspace, PrivateTrees)

        def place(index: int, call: Invocation) -> Invocation:
            # What was installed or built on the stage names that path.
            return call.seeing(trees[order[index]].root, stage) if stage else call

        def launch(calls: list[Call]) -> list[process.Finished]:
            both = [Invocation(*call, watches[side]) for call, side in zip(calls, order, strict=True)]
            with one_core.free_core(cache_folder() / "cores") as core:
                return one_core.run_together(both, core, place)

        with benchmark.workspace.off_stage(mount_point=bubblewrap.can_mount()) as (trees, stage):
            results, limit = settings.results, _TIMEOUT_FACTOR * settings.timeout
            if results and len({(tree.project / results).resolve() for tree in trees.values()}) == 1:
                raise Unfit(f"both runs write the file {results}")
            runs = [
                benchmark.prepare(trees[side].project, side, seed, f"benchmark-{side}", limit)
                for side in order
            ]
            ended = benchmark.runner.run_all([run.command for run in runs], launch)
            return {run.side: benchmark.read(run, ran) for run, ran in zip(runs, ended, strict=True)}

    def _check_files(self, before: dict[Path, tuple[int, int] | None]) -> None:
        """One side could read what the other wrote, and nothing would fail. A log that only grows is harmless."""
        for path, old in before.items():
            new = _stamp(path)
            if old and new and new[0] != old[0] and new[1] <= old[1]:
                self._rewrites[path] = self._rewrites.get(path, 0) + 1
                if self._rewrites[path] > 1:
                    raise Unfit(f"both runs write the file {path}")


def method_for(trees: Trees, *, side_by_side: bool) -> Method:
    """Side by side, if that is wanted and can be done here."""
    return SideBySide(trees) if side_by_side and not obstacle(trees.benchmark.workspace) else Method(trees)


def may_go_side_by_side(settings: Settings, metric: MetricSpec) -> bool:
    """Unasked, only a time or a rate does: a loss after a minute's training would change with half of a core."""
    if settings.side_by_side is None:
        return settings.wall_time or is_time(metric.name or "", metric.unit)
    return settings.side_by_side


def obstacle(workspace: Workspace) -> str:
    """Why no benchmark could run side by side here, if none could."""
    return one_core.obstacle() if workspace.has_fresh_trees else "in place there is only one checkout"


def is_worth_trying(workspace: Workspace, in_turn: Calibration) -> bool:
    is_noisy = in_turn.kind is BenchmarkKind.NOISY and (in_turn.noise_pct or 0) > WORTH_TRYING_PCT
    return is_noisy and not obstacle(workspace)


def if_better_side_by_side(
    method: Method,
    in_turn: Calibration,
    samples: Sequence[Sample],
    rules: Rules,
    on_trial: Callable[[], object],
) -> Calibration | None:
    """The calibration that would then hold, if side by side is the better method.

    That is `in_turn` itself for runs too long to try in passing, which a busy machine plainly holds up.
    """
    if not isinstance(method, SideBySide):
        return None
    if (
        in_turn.kind is not BenchmarkKind.EXACT
        and in_turn.run_seconds > _LONG_SECONDS
        and is_held_up(samples)
    ):
        return in_turn
    if not is_worth_trying(method.benchmark.workspace, in_turn):
        return None
    on_trial()
    trial = Trial(method, rules.direction, random.Random(), ignore)
    try:
        noise = learn_noise(method, trial, pairs_in(_TRYING_SECONDS, in_turn.run_seconds))
    except Unfit:
        return None
    at_once = as_side_by_side(in_turn, noise, rules)
    return at_once if (at_once.noise_pct or 0) < QUIETER * (in_turn.noise_pct or 0) else None


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None
    except OSError:
        return None


def _with_activity(reading: Reading, watch: ActivityWatch) -> Reading:
    return replace(
        reading, activity=ThreadUse(watch.cpu_seconds, watch.waiting_seconds, watch.parallel_share)
    )
