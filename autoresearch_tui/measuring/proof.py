"""Proves that the benchmark runs the worktree's code, and not some other copy of it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.measuring.benchmark import Benchmark, raise_if_skipped
from autoresearch_tui.measuring.environment import PYTHON_RECIPE, holds_scope
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.metric import format_value
from autoresearch_tui.outcomes import Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.referee.calibration import Calibration
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.repository import Revision, digest

BLIND_CHECK = "The check passes even when the files in scope are broken, so it may not test them."
_NONSENSE = b")( broken on purpose, to see whether the benchmark notices\n"
_ABSOLUTE_PATH = re.compile(
    r"""(?<=")[/~$][^":]*|(?<=')/[^':]*|(?:(?<![\w./})])|(?<=-[IL]))[/~$][^\s"':;&|()<>]*"""
)
_MOST_COVERED = 500
_OWN_CHECKOUT_CURE = (
    "Name the project's files by relative paths, measure in your checkout with `--in-place`, "
    "or pass `--skip-proof` if this is as it should be."
)

Breakage = Callable[[Path], object]
# Some metrics, such as a count of warnings, notice one of these and not the other.
_BREAKAGES: tuple[Breakage, ...] = (lambda path: path.write_bytes(_NONSENSE), Path.unlink)


class Unmoved(UserError):
    def __init__(self, sound: float, broken: Sequence[float]) -> None:
        self.values = f"{format_value(sound)} as they are, and {', '.join(map(format_value, broken))} broken"
        super().__init__(
            "The benchmark gives the same result when the files in scope are broken, so it does not run the "
            f"code under test: {self.values}. "
            "It may skip a build, or reach your own checkout by a path or an install outside `.venv`.",
            f"Let it build, install in each worktree (for Python: {PYTHON_RECIPE}), measure in your checkout "
            "with `--in-place`, or pass `--skip-proof` if this is as it should be.",
        )


def prove_once(benchmark: Benchmark, best: Revision, calibration: Calibration) -> None:
    rig, settings, workspace = benchmark.rig, benchmark.rig.settings, benchmark.workspace
    if not isinstance(workspace, PrivateTrees) or settings.skip_proof:
        return
    _refuse_named_checkout(rig)
    # Breaking the sources can cost a full rebuild, so a proof stands until what it rests on changes.
    claim = digest(rig.seal, rig.contract.scope, settings.setup, settings.link, settings.check, "both ways")
    if benchmark.memory.holds("proved", claim):
        return
    benchmark.listener.enter(Phase.CALIBRATING, "proving that the benchmark runs the code in scope")
    paths = rig.files_in_scope(best)
    if not paths:
        raise UserError(
            "The scope matches no committed file.",
            "Correct Files in Scope in the contract, or pass `--skip-proof` if the agent is to create the files.",
        )
    check_noticed = prove_benchmark(benchmark, workspace, best, paths, calibration)
    # Broken all at once, one file that is noticed covers for any that are taken from elsewhere.
    if (len(paths) > 1 or benchmark.check_builds) and _reaches_checkout(benchmark, paths, calibration):
        raise UserError(
            "The check or the benchmark reads files in scope from your own checkout, "
            "so changes to them would go untested.",
            _OWN_CHECKOUT_CURE,
        )
    benchmark.memory.note("blind-check", "" if check_noticed else settings.check)
    benchmark.memory.note("proved", claim)


def _refuse_named_checkout(rig: Rig) -> None:
    for label, command in rig.commands():
        reading = (
            re.sub(r">\s*\S+", "", command) if label in ("check", "benchmark", "answers", "holdout") else ""
        )
        for word in _ABSOLUTE_PATH.findall(reading):
            path = os.path.expanduser(word.replace("$HOME", "~").replace("${HOME}", "~"))  # noqa: PTH111
            if holds_scope(path, rig.repository, rig.guard):
                raise UserError(
                    f"The {label} command names {word}, in your own checkout, so it does not run the code under test.",
                    _OWN_CHECKOUT_CURE,
                )


def _reaches_checkout(benchmark: Benchmark, paths: list[str], calibration: Calibration) -> bool:
    """Runs the unchanged code while, for it alone, the files in scope look broken in the user's checkout."""
    repository, workspace = benchmark.rig.repository, benchmark.workspace
    assert isinstance(workspace, PrivateTrees)
    if not bubblewrap.can_mount():
        return False
    (nonsense := repository.private_folder / "nonsense").write_bytes(_NONSENSE)
    files = (repository.project / path for path in paths[:: 1 + len(paths) // _MOST_COVERED])
    covered = [file for file in files if file.is_file() and not file.is_symlink()]

    def works(broken: list[Path]) -> bool:
        mounts = [word for file in broken for word in ("--ro-bind", str(nonsense), str(file))]

        def launch(command: Sequence[str], **options: Any) -> process.Finished:
            return process.run(bubblewrap.with_mounts(command, mounts), **options)

        outputs, benchmark.outputs = benchmark.outputs, {}
        try:
            benchmark.check(Side.CANDIDATE, launch)
            value = benchmark.measure(benchmark.ready(Side.CANDIDATE), 1, "proof", launch=launch).value
        except Rejected as failure:
            raise_if_skipped(failure)
            return False
        finally:
            benchmark.outputs = outputs
        return calibration.kind != "exact" or value == calibration.value

    with _unheard(benchmark):
        if works(covered):
            return False
        with workspace.spoiling(Side.CANDIDATE):  # Neither bubblewrap itself nor a flaky run is to blame.
            return works([]) and not works(covered)


def prove_benchmark(
    benchmark: Benchmark, workspace: PrivateTrees, best: Revision, paths: list[str], calibration: Calibration
) -> bool:
    """Returns whether the check noticed the breakage too."""
    benchmark_noticed = check_noticed = False
    seen: list[float] = []
    with workspace.spoiling(Side.CANDIDATE), _unheard(benchmark):
        for breakage in _BREAKAGES:
            if benchmark_noticed and check_noticed:
                break
            benchmark.swept(Side.CANDIDATE)
            with _broken(workspace, best, paths, breakage) as folder:
                check_fails = _check_fails(benchmark)
                check_noticed |= check_fails
                # A check that cannot build the broken code leaves the benchmark its last good build.
                benchmark_noticed |= check_fails and benchmark.check_builds
                benchmark_noticed = benchmark_noticed or _benchmark_differs(
                    benchmark, folder, calibration, seen
                )
    if not benchmark_noticed:
        raise Unmoved(calibration.value, seen)
    return check_noticed


def is_check_blind(benchmark: Benchmark) -> bool:
    check = benchmark.rig.settings.check
    return benchmark.workspace.has_fresh_trees and benchmark.memory.holds("blind-check", check)


@contextmanager
def _unheard(benchmark: Benchmark) -> Iterator[None]:
    """The errors of code that is broken on purpose would look like a crash."""
    benchmark.runner.shows_output = False
    try:
        yield
    finally:
        benchmark.runner.shows_output = True


@contextmanager
def _broken(workspace: PrivateTrees, best: Revision, paths: list[str], breakage: Breakage) -> Iterator[Path]:
    tree = workspace.stage(Side.CANDIDATE)
    from_root = [workspace.repository.from_root(path) for path in paths]
    tree.note_times(from_root)
    try:
        for path in (tree.root / path for path in from_root):
            if path.is_file() and not path.is_symlink():
                breakage(path)
        tree.renew_times(from_root)
        yield tree.project
    finally:
        workspace.assign(Side.CANDIDATE, best)


def _check_fails(benchmark: Benchmark) -> bool:
    outputs = dict(benchmark.outputs)
    try:
        benchmark.check(Side.CANDIDATE)
    except Rejected:
        return True
    finally:
        benchmark.outputs = outputs
    return False


def _benchmark_differs(
    benchmark: Benchmark, folder: Path, calibration: Calibration, seen: list[float]
) -> bool:
    low, high = min(calibration.samples), max(calibration.samples)
    margin = 0 if calibration.kind == "exact" else max(high - low, abs(calibration.value) * 0.1)
    patience = 10 + 5 * calibration.run_seconds
    try:
        # Twice, so that one spike of noise does not pass for proof.
        for seed in (1, 2):
            seen.append(benchmark.measure(folder, seed, "proof", patience).value)
            if low - margin <= seen[-1] <= high + margin:
                return False
    except Rejected:
        pass
    return True
