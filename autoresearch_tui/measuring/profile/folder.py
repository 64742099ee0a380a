"""Profiles the benchmark on the files in one folder."""

import math
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autoresearch_tui.callbacks import never
from autoresearch_tui.contract.paths import Access
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.measuring.benchmark import Benchmark, untracked_signatures
from autoresearch_tui.measuring.environment import environment_in
from autoresearch_tui.measuring.profile import node, perf, python
from autoresearch_tui.measuring.profile.stacks import Locate, locator, summarise
from autoresearch_tui.measuring.results_file import ResultsFile
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.measuring.sandbox import Role
from autoresearch_tui.readings.hot_spots import MAX_CHARS, Profile
from autoresearch_tui.readings.names import Tally, tally_of
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, printable, tail
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.scan import remove
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.worktree import Worktree

OWN_PROFILER = "Set `profile` in the settings to a profiler of your own."
SUFFIXES = (*python.SUFFIXES, *node.SUFFIXES, *perf.SUFFIXES)
_WORTH_TELLING = 0.1
# A few dozen samples rank functions by chance, so a short benchmark is run again.
_ENOUGH_SECONDS, _MOST_RUNS, _REPEAT_SECONDS = 0.35, 30, 15
_SECONDS_A_SAMPLE = 0.004  # On a busy machine. A quiet one gives more.
_STANDARD_ERRORS = 2.5
_NEED_A_BUILD = (*perf.SUFFIXES, ".pyx", ".ts", ".mts", ".cts", ".tsx")
# Of lines that name a file: a report's row below 100%, which pytest's `[ 50%]` is not; a place in that file.
_UNCOVERED = re.compile(r"(?<![\d.])\d\d?(?:\.\d+)?(?:%(?!\])|\s*\|(?=.*\|))")
_FINDING = re.compile(r"\.\w+(?:[:(]\d+|$)")
_UNDER_ITS_FILE = re.compile(r"\s+\d+:\d+\s+(?:error|warning)\b")
_LARGEST_FILES = 10
_ASSIGNMENT = re.compile(r"(?<![^\s;&|(])(PYTHONPATH|NODE_OPTIONS)=")

RunProfiled = Callable[[list[str], dict[str, str]], process.Finished]


def profile_folder(
    rig: Rig,
    folder: Path,
    files: Collection[str],
    *,
    tally: Tally | None = None,
    cancelled: Callable[[], bool] = never,
    launch: Callable[..., process.Finished] = process.run,
) -> Profile:
    """Runs the benchmark, or the user's profiler, within `profile_budget`. A failure is told in the note.

    `files` are the project's, in scope or not, relative to `folder`. The caller sees to it that nothing is
    measured meanwhile. `launch` takes the arguments of `process.run`.
    """
    settings = rig.settings

    def run(command: list[str], env: dict[str, str]) -> process.Finished:
        ours = {"AUTORESEARCH_SEED": "1", "AUTORESEARCH_RUN": "0", "AUTORESEARCH_STATION": "1"}
        ours |= {"AUTORESEARCH_PROFILING": "1", "AUTORESEARCH_SESSION": str(rig.files.project)}
        with ResultsFile(folder, settings.results).awaited():
            return launch(
                command,
                cwd=folder,
                env=ours | environment_in(folder, rig) | env,
                timeout=settings.profile_budget,
                cancelled=cancelled,
                owner=rig.owner,
            )

    if not settings.profile_budget:
        return Profile(note="Not profiled: `profile_budget` is 0.")
    if settings.profile:
        return _own_profile(run(["sh", "-c", settings.profile], {}), folder)
    if tally == "size":
        return _largest([file for file in files if rig.guard.judge(file) is Access.ALLOWED], folder)
    if tally:
        return _remaining(tally, run(_bash(rig, rig.script), {}), folder, files)
    with tempfile.TemporaryDirectory(prefix="autoresearch-profile-", ignore_cleanup_errors=True) as scratch:
        return _sample(rig, folder, files, Path(scratch), run, cancelled)


def _sample(
    rig: Rig,
    folder: Path,
    files: Collection[str],
    scratch: Path,
    run: RunProfiled,
    cancelled: Callable[[], bool],
) -> Profile:
    def in_scope(file: str) -> bool:
        return rig.guard.judge(file) is Access.ALLOWED

    sources = [file for file in files if file.endswith(SUFFIXES) and in_scope(file)]
    native = [file for file in sources if file.endswith(perf.SUFFIXES)]
    obstacle = perf.obstacle(scratch) if native else ""
    if not sources or (obstacle and native == sources):
        cause = obstacle or "no file in scope is Python, JavaScript or native code"
        return Profile(note=f"Not profiled: {cause}. {OWN_PROFILER}")
    uses_perf = bool(native) and not obstacle
    for hook in ("sitecustomize.py", "node.cjs"):
        shutil.copy(Path(__file__).with_name("hooks") / hook, scratch)
    script, env = hooked(rig.script, scratch)
    command = _bash(rig, script)
    if uses_perf:
        # `go run` and `go test` would strip the program, and delete it before perf has read it.
        env |= {"GOTMPDIR": str(scratch)}
        command[2] = f'export GOFLAGS="-ldflags=-s=false -work $GOFLAGS"; {script}'
        command = [*perf.recording(scratch), *command]
    locate, budget = locator(folder, files), rig.settings.profile_budget
    seconds = 0.0
    for runs in range(1, _MOST_RUNS + 1):
        finished = run(command, env)
        if not finished.ok and not finished.timed_out:
            return Profile(note=f"Not profiled: the benchmark {_failure(finished)}")
        profile, seconds = _interpreted(rig, scratch, locate, in_scope), seconds + finished.seconds
        is_settled = _is_settled(profile)
        profile = replace(profile, seconds=round(profile.seconds / runs, 4))
        if uses_perf or is_settled or seconds + seconds / runs > min(budget, _REPEAT_SECONDS):
            break
    if uses_perf:
        compiled = summarise(perf.read(scratch, folder, files, budget, cancelled), in_scope)
        # Both see the time of an extension, and perf sees into it.
        profile = compiled if _covered(compiled) >= min(_covered(profile), 0.5) else profile
    if finished.timed_out:
        told = "Profiled only" if profile.hot_spots else "No hot spot was found in"
        return replace(profile, note=f"{told} the first {budget:g} s, which is the `profile_budget`.")
    if not profile.hot_spots:
        if any(file.endswith(python.SUFFIXES) for file in sources) and not any(scratch.glob("*.stacks")):
            obstacle = obstacle or "no Python loaded the profiler, which -I, -E and -S prevent"
        cause = obstacle or "the profiler saw no time spent in the files in scope"
        return Profile(note=f"No hot spots: {cause}. {OWN_PROFILER}")
    if not (uses_perf or is_settled) and len(profile.hot_spots) > 1:
        profile = replace(profile, note=f"{profile.note} The first two are close, and may swap.".strip())
    return replace(profile, note=f"Partly profiled: {obstacle}.") if obstacle else profile


def _bash(rig: Rig, script: str) -> list[str]:
    return ["bash", "-c", script, f"{SESSION_FOLDER}/{rig.files.benchmark.name}"]


def _is_settled(profile: Profile) -> bool:
    """Whether the first leads the second by more than the chance of sampling."""
    if not profile.hot_spots:
        return True
    first, second, *_ = (*(spot.share for spot in profile.hot_spots), 0)
    error = math.sqrt((first + second) * _SECONDS_A_SAMPLE / max(profile.seconds, _SECONDS_A_SAMPLE))
    return profile.seconds >= _ENOUGH_SECONDS and first - second > _STANDARD_ERRORS * error


def _largest(files: list[str], folder: Path) -> Profile:
    sizes = {file: path.lstat().st_size for file in files if (path := folder / file).is_file()}
    total = sum(sizes.values())
    largest = sorted(sizes, key=lambda file: -sizes[file])[:_LARGEST_FILES] if total else []
    rows = [f"{sizes[file] / total:.0%} {one_line(file, 200)} ({sizes[file]:,} bytes)" for file in largest]
    return Profile(output="\n".join(["The largest files in scope:", *rows]) if rows else "")


def _remaining(tally: Tally, finished: process.Finished, folder: Path, files: Collection[str]) -> Profile:
    """The lines of the benchmark's own output that say where work is left."""
    if not finished.ok:
        how = "took longer than `profile_budget`." if finished.timed_out else _failure(finished)
        return Profile(note=f"Not profiled: the benchmark {how}")
    names, found = {Path(file).name for file in files}, []
    title, sign = ("Not covered", _UNCOVERED) if tally == "coverage" else ("Still reported", _FINDING)
    for line in _lines(finished, folder):
        line = line.removeprefix("| ")  # The bar behind which `plan`'s probe quotes a tool.
        names_a_file = not names.isdisjoint(re.findall(r"[\w.+-]+", line))
        if (names_a_file and sign.search(line)) or _UNDER_ITS_FILE.match(line):
            found.append(line)
    if not found:
        return Profile(note=f"{title}: the benchmark's output names no place in the project.")
    return Profile(output="\n".join([f"{title}, as the benchmark prints it:", *found])[:MAX_CHARS])


def _lines(finished: process.Finished, folder: Path) -> list[str]:
    lines = printable(finished.output).replace(f"{folder}/", "").splitlines()
    return [line.rstrip()[:200] for line in lines if line.strip()]


def _interpreted(rig: Rig, scratch: Path, locate: Locate, in_scope: Callable[[str], bool]) -> Profile:
    """Of all the runs so far."""
    pythons, imports = list(python.read(scratch, locate)), 0.0
    if not rig.settings.wall_time:
        pythons, imports = python.without_first_imports(pythons)
    profile = summarise([*pythons, *node.read(scratch, locate)], in_scope)
    if imports < _WORTH_TELLING:
        return profile
    note = f"Imports at the start, {imports:.0%} of Python's time, are left out: the benchmark may not time them."
    return replace(profile, note=note)


def hooked(script: str, scratch: Path) -> tuple[str, dict[str, str]]:
    """Every Python and Node below the script loads `sitecustomize.py` or `node.cjs` from that folder.

    That holds even where the script sets the variables that do it.
    """
    first = {"PYTHONPATH": f"{scratch}:", "NODE_OPTIONS": f'--require "{scratch}/node.cjs" '}
    script = _ASSIGNMENT.sub(r'\1="$AUTORESEARCH_\1"', script)
    exports = (
        'export PYTHONPATH="${AUTORESEARCH_PYTHONPATH%:}${PYTHONPATH:+:$PYTHONPATH}" '
        'NODE_OPTIONS="$AUTORESEARCH_NODE_OPTIONS$NODE_OPTIONS"; '
    )
    return exports + script, {f"AUTORESEARCH_{name}": value for name, value in first.items()}


def _covered(profile: Profile) -> float:
    return sum(spot.share for spot in profile.hot_spots)


def _own_profile(finished: process.Finished, folder: Path) -> Profile:
    if finished.timed_out:
        return Profile(note="Not profiled: the `profile` command took longer than `profile_budget`.")
    if not finished.ok:
        return Profile(note=f"Not profiled: the `profile` command {_failure(finished)}")
    # Profilers put the dearest first, so it is the end that is cut.
    output = "\n".join(_lines(finished, folder))[:MAX_CHARS]
    return Profile(output=output, note="" if output else "The `profile` command printed nothing.")


def _failure(finished: process.Finished) -> str:
    said = one_line(tail(finished.output, lines=1), 120)
    return f"failed with exit code {finished.exit_code}{f': {said}' if said else '.'}"


def profile_unchecked(benchmark: Benchmark, side: Side, revision: Revision) -> Profile | None:
    """The check is slow, and here it only serves to build. None where that may be needed."""
    rig = benchmark.rig
    if rig.settings.profile or any(file.endswith(_NEED_A_BUILD) for file in rig.repository.modes(revision)):
        return None
    benchmark.swept(side)
    profile = profile_side(benchmark, side, revision)
    return None if profile.is_empty and rig.settings.check else profile


def profile_side(benchmark: Benchmark, side: Side, revision: Revision) -> Profile:
    """That side must hold `revision`, built if it needs a build."""
    rig, listener = benchmark.rig, benchmark.listener
    tree, metric = benchmark.workspace.stage(side), benchmark.metric
    try:
        with _left_as_found(tree, may_rebuild=bool(rig.settings.profile)):
            profile = profile_folder(
                rig,
                tree.project,
                list(rig.repository.modes(revision)),
                tally=None if rig.settings.wall_time else tally_of(metric.name or "", metric.unit),
                launch=benchmark.runner.sandbox.launcher(Role.BENCHMARK),
                cancelled=lambda: listener.cancelled() or listener.is_out_of_time,
            )
    except OSError as error:
        profile = Profile(note=one_line(f"Not profiled: {error}."))
    listener.raise_if_cancelled()
    return Profile(note="Not profiled: the time ran out.") if listener.is_out_of_time else profile


@contextmanager
def _left_as_found(tree: Tree, *, may_rebuild: bool) -> Iterator[None]:
    if not isinstance(tree, Worktree):  # In the user's checkout, a new file may be the user's.
        yield
        return
    before = tree.status(whole_folders=True)
    builds = untracked_signatures(tree) if may_rebuild else {}
    try:
        yield
    finally:
        after = tree.status(whole_folders=True)
        for path in {*after.untracked, *after.ignored} - {*before.untracked, *before.ignored}:
            remove(tree.root / path)
        tree.is_stale |= after.modified != before.modified
        if builds and not builds.items() <= untracked_signatures(tree).items():
            tree.outdate()  # A build made for profiling would slow one side of every pair.
            tree.is_stale = True
