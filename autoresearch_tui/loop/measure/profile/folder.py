"""Profiles the benchmark on the files in one folder."""

import re
import shutil
import tempfile
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from autoresearch_tui.analysis.hot_spots import MAX_CHARS, Profile
from autoresearch_tui.callbacks import never
from autoresearch_tui.contract.paths import Access
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.loop.measure.environment import environment_in
from autoresearch_tui.loop.measure.profile import node, perf, python
from autoresearch_tui.loop.measure.profile.stacks import Locate, locator, summarise
from autoresearch_tui.loop.measure.results_file import ResultsFile
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.redaction import redact
from autoresearch_tui.system import process
from autoresearch_tui.text import one_line, printable, tail

OWN_PROFILER = "Set `profile` in the settings to a profiler of your own."
SUFFIXES = (*python.SUFFIXES, *node.SUFFIXES, *perf.SUFFIXES)
_WORTH_TELLING = 0.1
# A few dozen samples rank functions by chance, so a short benchmark is run again.
_ENOUGH_SECONDS, _MOST_RUNS, _REPEAT_SECONDS = 0.35, 5, 10
_ASSIGNMENT = re.compile(r"(?<![^\s;&|(])(PYTHONPATH|NODE_OPTIONS)=")

RunProfiled = Callable[[list[str], dict[str, str]], process.Finished]


def profile_folder(
    spec: SessionSpec,
    folder: Path,
    files: Collection[str],
    *,
    cancelled: Callable[[], bool] = never,
    launch: Callable[..., process.Finished] = process.run,
) -> Profile:
    """Runs the benchmark, or the user's profiler, within `profile_budget`. A failure is told in the note.

    `files` are the project's, in scope or not, relative to `folder`. The caller sees to it that nothing is
    measured meanwhile. `launch` takes the arguments of `process.run`.
    """
    settings = spec.settings

    def run(command: list[str], env: dict[str, str]) -> process.Finished:
        ours = {"AUTORESEARCH_SEED": "1", "AUTORESEARCH_RUN": "0", "AUTORESEARCH_STATION": "1"}
        ours |= {"AUTORESEARCH_PROFILING": "1", "AUTORESEARCH_SESSION": str(spec.files.project)}
        with ResultsFile(folder, settings.results).awaited():
            return launch(
                command,
                cwd=folder,
                env=ours | environment_in(folder) | env,
                timeout=settings.profile_budget,
                cancelled=cancelled,
                owner=spec.owner,
            )

    if not settings.profile_budget:
        return Profile(note="Not profiled: `profile_budget` is 0.")
    if settings.profile:
        return _own_profile(run(["sh", "-c", settings.profile], {}), folder)
    script = spec.sealed.files[spec.files.benchmark.name].content.decode(errors="surrogateescape")
    with tempfile.TemporaryDirectory(prefix="autoresearch-profile-", ignore_cleanup_errors=True) as scratch:
        return _sample(spec, script, folder, files, Path(scratch), run, cancelled)


def _sample(
    spec: SessionSpec,
    script: str,
    folder: Path,
    files: Collection[str],
    scratch: Path,
    run: RunProfiled,
    cancelled: Callable[[], bool],
) -> Profile:
    def in_scope(file: str) -> bool:
        return spec.guard.judge(file) is Access.ALLOWED

    sources = [file for file in files if file.endswith(SUFFIXES) and in_scope(file)]
    native = [file for file in sources if file.endswith(perf.SUFFIXES)]
    obstacle = perf.obstacle(scratch) if native else ""
    if not sources or (obstacle and native == sources):
        cause = obstacle or "no file in scope is Python, JavaScript or native code"
        return Profile(note=f"Not profiled: {cause}. {OWN_PROFILER}")
    uses_perf = bool(native) and not obstacle
    script, env = _hooked(script, scratch)
    command = ["bash", "-c", script, f"{SESSION_FOLDER}/{spec.files.benchmark.name}"]
    if uses_perf:
        # `go run` and `go test` would strip the program, and delete it before perf has read it.
        env |= {"GOTMPDIR": str(scratch)}
        command[2] = f'export GOFLAGS="-ldflags=-s=false -work $GOFLAGS"; {script}'
        command = [*perf.recording(scratch), *command]
    locate, budget = locator(folder, files), spec.settings.profile_budget
    seconds = 0.0
    for runs in range(1, _MOST_RUNS + 1):
        finished = run(command, env)
        if not finished.ok and not finished.timed_out:
            return Profile(note=f"Not profiled: the benchmark {_failure(finished)}")
        profile, seconds = _interpreted(spec, scratch, locate, in_scope), seconds + finished.seconds
        is_too_short = profile.hot_spots and profile.seconds < _ENOUGH_SECONDS
        profile = replace(profile, seconds=round(profile.seconds / runs, 4))
        if uses_perf or not is_too_short or 2 * seconds > min(budget, _REPEAT_SECONDS):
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
    return replace(profile, note=f"Partly profiled: {obstacle}.") if obstacle else profile


def _interpreted(
    spec: SessionSpec, scratch: Path, locate: Locate, in_scope: Callable[[str], bool]
) -> Profile:
    """Of all the runs so far."""
    pythons, imports = list(python.read(scratch, locate)), 0.0
    if not spec.settings.wall_time:
        pythons, imports = python.without_first_imports(pythons)
    profile = summarise([*pythons, *node.read(scratch, locate)], in_scope)
    if imports < _WORTH_TELLING:
        return profile
    note = f"Imports at the start, {imports:.0%} of Python's time, are left out: the benchmark may not time them."
    return replace(profile, note=note)


def _hooked(script: str, scratch: Path) -> tuple[str, dict[str, str]]:
    """Every Python and Node below the script loads our hook, even where the script sets these variables."""
    for hook in ("sitecustomize.py", "node.cjs"):
        shutil.copy(Path(__file__).with_name("hooks") / hook, scratch)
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
    lines = printable(redact(finished.output)).replace(f"{folder}/", "").splitlines()
    output = "\n".join(line.rstrip()[:200] for line in lines if line.strip())[:MAX_CHARS]
    return Profile(output=output, note="" if output else "The `profile` command printed nothing.")


def _failure(finished: process.Finished) -> str:
    said = one_line(tail(redact(finished.output), lines=1), 120)
    return f"failed with exit code {finished.exit_code}{f': {said}' if said else '.'}"
