"""Proves that the benchmark runs the worktree's code, and not some other copy of it."""

from collections.abc import Callable
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.loop.bench import Bench
from autoresearch_tui.loop.result import Rejected
from autoresearch_tui.referee.referee import Calibration
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.base import Workspace
from autoresearch_tui.workspace.repository import Revision

_NONSENSE = b")( broken on purpose, to see whether the benchmark notices\n"


def prove_benchmark(
    bench: Bench, workspace: Workspace, best: Revision, paths: list[str], calibration: Calibration
) -> None:
    """Only for private trees. Some metrics, such as a count of warnings, notice one breakage but not the other."""
    breakages: list[Callable[[Path], object]] = [lambda path: path.write_bytes(_NONSENSE), Path.unlink]
    if not any(_noticed(bench, workspace, best, paths, calibration, breakage) for breakage in breakages):
        raise UserError(
            "The benchmark gives the same result when the files in scope are broken, so it does not run the "
            "code under test. An editable install or an absolute path may lead it to your own checkout.",
            "Install the project inside each worktree with `--setup CMD`, measure in your checkout with "
            "`--in-place`, or pass `--skip-proof` if this is as it should be.",
        )


def _noticed(
    bench: Bench,
    workspace: Workspace,
    best: Revision,
    paths: list[str],
    calibration: Calibration,
    breakage: Callable[[Path], object],
) -> bool:
    tree = workspace.stage(Side.CANDIDATE)
    from_root = [workspace.repository.from_root(path) for path in paths]
    tree.note_times(from_root)
    try:
        for path in (tree.root / path for path in from_root):
            if path.is_file() and not path.is_symlink():
                breakage(path)
        tree.renew_times(from_root)
        patience = 10 + 5 * calibration.run_seconds
        # Twice, so that one spike of noise does not pass for proof.
        return all(
            _is_unusual(bench.measure(tree.project, seed, "proof.log", patience).value, calibration)
            for seed in (1, 2)
        )
    except Rejected:
        return True
    finally:
        workspace.assign(Side.CANDIDATE, best)


def _is_unusual(value: float, calibration: Calibration) -> bool:
    low, high = min(calibration.samples), max(calibration.samples)
    margin = 0 if calibration.kind == "exact" else max(high - low, abs(calibration.value) * 0.1)
    return not low - margin <= value <= high + margin
