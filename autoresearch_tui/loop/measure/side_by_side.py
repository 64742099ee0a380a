"""The referee's sampler for `--side-by-side`."""

import os
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.loop.measure.benchmark import Benchmark
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.calibration import Calibration, pairs_in
from autoresearch_tui.referee.sampling import Pair, Sample, Side, ThreadUse, Trial
from autoresearch_tui.referee.side_by_side import (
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
_WORTH_TRYING_PCT = 2
_QUIETER = 0.75
_TRYING_SECONDS = 8
_LONG_SECONDS = 2
_RECOMMENDATION = (
    "If the benchmark computes in one thread, `start --side-by-side` cancels most of a busy machine's noise."
)
_TIMEOUT_FACTOR = 2.5  # Each has half of a core.


def obstacle(spec: SessionSpec) -> str:
    """Why no benchmark could run side by side here, if none could."""
    return "in place there is only one checkout" if spec.settings.in_place else one_core.obstacle()


def is_worth_trying(spec: SessionSpec, in_turn: Calibration) -> bool:
    is_noisy = in_turn.kind is BenchmarkKind.NOISY and (in_turn.noise_pct or 0) > _WORTH_TRYING_PCT
    return is_noisy and not obstacle(spec)


def is_plainly_needed(spec: SessionSpec, in_turn: Calibration, samples: Sequence[Sample]) -> bool:
    """For runs too long to try in passing. A few of them say little of a busy machine's noise, or even its pace."""
    is_long = in_turn.kind is not BenchmarkKind.EXACT and in_turn.run_seconds > _LONG_SECONDS
    return is_long and not obstacle(spec) and is_held_up(samples)


def if_quieter(sampler: PairSampler, in_turn: Calibration, rules: Rules) -> Calibration | None:
    """What a calibration side by side would find, if the benchmark suits it and gains by it."""
    pairs = pairs_in(_TRYING_SECONDS, in_turn.run_seconds)
    try:
        noise = learn_noise(sampler, Trial(sampler, rules.direction, random.Random(), ignore), pairs)
    except Unfit:
        return None
    at_once = as_side_by_side(in_turn, noise, rules)
    return at_once if (at_once.noise_pct or 0) < _QUIETER * (in_turn.noise_pct or 0) else None


def check_and_advise(spec: SessionSpec, calibration: Calibration) -> str:
    """What to tell the user after a calibration.

    A flag that cannot be followed is an error. A setting gives way, since a keep may have ended what made it fit.
    So does a night, which a busy moment must not end.
    """
    if not spec.settings.side_by_side:
        return _RECOMMENDATION if is_worth_trying(spec, calibration) else ""
    if calibration.kind is BenchmarkKind.EXACT:
        return "An exact metric has no noise to cancel, so it is not measured side by side."
    if not (why := obstacle(spec) or calibration.not_side_by_side):
        return ""
    if spec.limits.is_night or load_settings(spec.files).side_by_side:
        return f"Cannot measure side by side: {why}. Measuring in turn."
    raise UserError(
        f"Cannot measure side by side: {why}.", "Start without `--side-by-side`, to measure in turn."
    )


class SideBySide(PairSampler):
    def __init__(self, spec: SessionSpec, workspace: Workspace, benchmark: Benchmark) -> None:
        assert isinstance(workspace, PrivateTrees)
        self._spec, self._trees, self._benchmark = spec, workspace, benchmark
        script = os.path.expandvars(dict(spec.commands()).get("benchmark", ""))
        self._suspects = {Path(os.path.expanduser(path)) for path in _PATH.findall(script)}  # noqa: PTH111
        self._rewrites: dict[Path, int] = {}

    def exchange_trees(self) -> None:
        self._benchmark.exchange_trees()

    def take(self, side: Side, seed: int) -> Sample:
        watches = []

        def run(command: Sequence[str], **options: Any) -> process.Finished:
            with ActivityWatch() as watch:
                watches.append(watch)
                return process.run(command, on_start=watch.follow, **options)

        return _with_activity(self._benchmark.take(side, seed, run), watches[0])

    def take_together(self, first: Side, seed: int, *, is_test: bool = False) -> Pair:
        order = sorted(Side, key=lambda side: side is not first)
        for side in order:
            self._benchmark.ready(side)
        before = {path: _stamp(path) for path in self._suspects} if is_test else {}
        watches = [ActivityWatch(notes_files=is_test) for _ in order]
        try:
            samples = self._measure(order, seed, watches)
        except Rejected as failure:
            if failure.outcome == Outcome.SKIPPED:
                raise
            for side in order:  # A failure that comes alone too, as on one seed in many, is a crash.
                self.take(side, seed)
            cause = "share a port or a file"
            if not bubblewrap.can_mount():
                cause += ", or need the path at which they were set up, which takes bubblewrap"
            said = failure.reason[0].lower() + failure.reason[1:].removesuffix(".")
            raise Unfit(f"two runs at once fail ({said}), so they may {cause}") from failure
        self._suspects |= watches[0].written & watches[1].written
        self._check_files(before)
        return Pair(samples[Side.BEST], samples[Side.CANDIDATE])

    def _measure(self, order: list[Side], seed: int, watches: list[ActivityWatch]) -> dict[Side, Sample]:
        """The benchmark prepares and reads each run as ever. The first's start is put off until the second's."""
        calls: list[Invocation] = []
        finished: list[process.Finished] = []
        samples: dict[Side, Sample] = {}
        timeout = _TIMEOUT_FACTOR * self._spec.settings.timeout

        def measure(index: int, then: Callable[[], object]) -> None:
            def run(command: Sequence[str], **options: Any) -> process.Finished:
                calls.append(Invocation(command, options, watches[index]))
                then()
                return finished[index]

            sample = self._benchmark.take_in(trees[order[index]].project, order[index], seed, run, timeout)
            samples[order[index]] = _with_activity(sample, watches[index])

        def place(index: int, call: Invocation) -> Invocation:
            # What was installed or built on the stage names that path.
            return call.seeing(trees[order[index]].root, stage) if stage else call

        def run_both() -> None:
            with one_core.free_core(cache_folder() / "cores") as core:
                finished.extend(one_core.run_together(calls, core, place))

        with self._trees.off_stage(mount_point=bubblewrap.can_mount()) as (trees, stage):
            results = self._spec.settings.results
            if results and len({(tree.project / results).resolve() for tree in trees.values()}) == 1:
                raise Unfit(f"both runs write the file {results}")
            with self._benchmark.curves.looking_away():
                measure(0, then=lambda: measure(1, then=run_both))
        return samples

    def _check_files(self, before: dict[Path, tuple[int, int] | None]) -> None:
        """One side could read what the other wrote, and nothing would fail. A log that only grows is harmless."""
        for path, old in before.items():
            new = _stamp(path)
            if old and new and new[0] != old[0] and new[1] <= old[1]:
                self._rewrites[path] = self._rewrites.get(path, 0) + 1
                if self._rewrites[path] > 1:
                    raise Unfit(f"both runs write the file {path}")


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None
    except OSError:
        return None


def _with_activity(sample: Sample, watch: ActivityWatch) -> Sample:
    return replace(sample, activity=ThreadUse(watch.cpu_seconds, watch.waiting_seconds, watch.parallel_share))
