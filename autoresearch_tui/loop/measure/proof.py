"""Proves that the benchmark runs the worktree's code, and not some other copy of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.rejection import Rejected
from autoresearch_tui.journal.live import Phase
from autoresearch_tui.loop.measure.benchmark import Benchmark
from autoresearch_tui.loop.measure.environment import PYTHON_RECIPE
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.referee.calibration import Calibration
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.repository import Revision, digest

BLIND_CHECK = "The check passes even when the files in scope are broken, so it may not test them."
_NONSENSE = b")( broken on purpose, to see whether the benchmark notices\n"

Breakage = Callable[[Path], object]
# Some metrics, such as a count of warnings, notice one of these and not the other.
_BREAKAGES: tuple[Breakage, ...] = (lambda path: path.write_bytes(_NONSENSE), Path.unlink)


def prove_once(session: OpenSession, best: Revision, calibration: Calibration) -> None:
    spec, settings = session.spec, session.spec.settings
    # Breaking the sources can cost a full rebuild, so a proof stands until what it rests on changes.
    proved = spec.repository.private_folder / "proved"
    claim = digest(spec.seal, spec.contract.scope, settings.setup, settings.link, settings.check)
    if not isinstance(session.workspace, PrivateTrees):
        return
    if settings.skip_proof or (proved.exists() and proved.read_text() == claim):
        return
    session.status.enter(Phase.CALIBRATING, "proving that the benchmark runs the code in scope")
    paths = spec.files_in_scope(best)
    if not paths:
        raise UserError(
            "The scope matches no committed file.",
            "Correct Files in Scope in the contract, or pass `--skip-proof` if the agent is to create the files.",
        )
    check_noticed = prove_benchmark(session.benchmark, session.workspace, best, paths, calibration)
    blind_check_marker(spec).write_text("" if check_noticed else settings.check or "")
    proved.write_text(claim)


def prove_benchmark(
    benchmark: Benchmark, workspace: PrivateTrees, best: Revision, paths: list[str], calibration: Calibration
) -> bool:
    """Returns whether the check noticed the breakage too."""
    benchmark_noticed = check_noticed = False
    with workspace.spoiling(Side.CANDIDATE), _unheard(benchmark):
        for breakage in _BREAKAGES:
            if benchmark_noticed and check_noticed:
                break
            with _broken(workspace, best, paths, breakage) as folder:
                check_fails = _check_fails(benchmark)
                check_noticed |= check_fails
                # A check that cannot build the broken code leaves the benchmark its last good build.
                benchmark_noticed |= check_fails and benchmark.check_builds
                benchmark_noticed = benchmark_noticed or _benchmark_differs(benchmark, folder, calibration)
    if not benchmark_noticed:
        raise UserError(
            "The benchmark gives the same result when the files in scope are broken, so it does not run the "
            "code under test. It may skip a build, or reach your own checkout by a path or an install outside `.venv`.",
            f"Let it build, install in each worktree (for Python: {PYTHON_RECIPE}), measure in your checkout "
            "with `--in-place`, or pass `--skip-proof` if this is as it should be.",
        )
    return check_noticed


def blind_check_marker(spec: SessionSpec) -> Path:
    return spec.repository.private_folder / "blind-check"


def is_check_blind(spec: SessionSpec) -> bool:
    marker = blind_check_marker(spec)
    return not spec.settings.in_place and marker.is_file() and marker.read_text() == spec.settings.check


@contextmanager
def _unheard(benchmark: Benchmark) -> Iterator[None]:
    """The errors of code that is broken on purpose would look like a crash."""
    benchmark.shows_output = False
    try:
        yield
    finally:
        benchmark.shows_output = True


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


def _benchmark_differs(benchmark: Benchmark, folder: Path, calibration: Calibration) -> bool:
    low, high = min(calibration.samples), max(calibration.samples)
    margin = 0 if calibration.kind == "exact" else max(high - low, abs(calibration.value) * 0.1)
    patience = 10 + 5 * calibration.run_seconds
    try:
        # Twice, so that one spike of noise does not pass for proof.
        values = (benchmark.measure(folder, seed, "proof.log", patience).value for seed in (1, 2))
        return not any(low - margin <= value <= high + margin for value in values)
    except Rejected:
        return True
