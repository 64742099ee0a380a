"""Writes a new session's contract, settings and benchmark."""

import itertools
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from autoresearch_tui.contract.contract import parse_contract
from autoresearch_tui.contract.globs import glob_fault
from autoresearch_tui.contract.markdown import escape
from autoresearch_tui.contract.measuring_files import measuring_files
from autoresearch_tui.contract.settings import Settings, render_settings
from autoresearch_tui.decoding import MARK, is_wide
from autoresearch_tui.errors import UserError, cure_for
from autoresearch_tui.files import SessionFiles, read_typed_file, write_atomically
from autoresearch_tui.metric import Direction
from autoresearch_tui.text import one_line, printable, whole_phrases

UNFILLED = "not configured yet"

_CONTRACT = """\
# Autoresearch: {title}

## Objective
{goal}

## Metrics
<!-- As in: - **Primary**: run_seconds (s, lower is better)
     What is left open is taken from the benchmark's first METRIC line. -->
{metric}
## How to Run
The loop runs `.autoresearch/autoresearch.sh` after each change, and keeps only what improves the metric.

## Files in Scope
<!-- What the agent may change: one path or gitignore-style glob on each line. `.` is everything. -->
{scope}
## Off Limits
<!-- What must stay as it is, even inside the scope: benchmarks, tests, reference data. -->
{off_limits}
## Constraints
<!-- Anything else that the agent must respect, in your own words. -->
- Improve the work that the benchmark measures. Do not special-case its inputs or weaken a check.
"""

_BENCHMARK = """\
#!/usr/bin/env bash
# The benchmark. It runs in the project's folder, inside a private worktree, so use relative paths.
# It prints one line for each metric, such as: METRIC run_seconds=1.23 direction=lower
{body}
"""

_BENCHMARK_TO_FILL_IN = f"""\
set -e

# Replace the last line with the commands that measure your project, for example:
#   make
#   echo "METRIC binary_bytes=$(wc -c < app) direction=lower"
echo "The benchmark is {UNFILLED}." >&2; exit 1"""
_SLUG_LENGTH = 40
_PLACEHOLDER = re.compile(rf"{UNFILLED}|METRIC\s+<\w+>|METRIC\s+\S+=<\w+>|^(?:echo\s+[\"']?)?TODO\b")


def _contract_text(
    goal: str,
    metric: str | None,
    unit: str,
    direction: Direction | None,
    scope: Sequence[str],
    off_limits: Sequence[str],
) -> str:
    details = ", ".join(filter(None, (unit, direction and f"{direction} is better")))
    primary = " ".join(filter(None, (metric, details and f"({details})")))
    return _CONTRACT.format(
        title=escape(one_line(goal, 100)),
        goal=escape(goal),
        metric=f"- **Primary**: {primary}\n" if primary else "",
        scope="".join(f"- `{glob}`\n" for glob in scope),
        off_limits="".join(f"- `{glob}`\n" for glob in off_limits) or "- none\n",
    )


def _benchmark_text(command: str | None) -> str:
    return _BENCHMARK.format(body=_BENCHMARK_TO_FILL_IN if command is None else command)


def write_session(
    files: SessionFiles,
    goal: str,
    *,
    bench: str | None = None,
    metric: str | None = None,
    direction: Direction | None = None,
    unit: str | None = None,
    scope: Sequence[str] = (),
    off_limits: Sequence[str] = (),
    settings: Settings | None = None,
) -> list[str]:
    """Returns notices for the user. Nothing is written if any of the arguments is refused."""
    settings = settings or Settings()
    goal = printable(goal).strip()
    if not goal:
        raise UserError("The goal is empty.", 'Say what to improve, as in "make the import faster".')
    bench = bench if bench and bench.strip() else None
    scope = [checked_glob(glob, files.project) for glob in scope]
    off_limits = [checked_glob(glob, files.project) for glob in off_limits]
    notices = []
    if bench and not scope:
        scope = ["."]
        notices.append("No --scope was given, so the agent may change any file that is not off limits.")
    commands = [command for command in (bench, settings.check, settings.answers, settings.holdout) if command]
    if guarded := measuring_files(files.project, commands, scope, off_limits):
        off_limits = [
            *guarded,
            *off_limits,
        ]  # The last glob that matches wins, and that should be the user's.
        names = ", ".join(glob.strip("/") for glob in guarded if not glob.startswith("!"))
        notices.append(f"Listed as Off Limits, because they measure or check the work: {names}.")

    contract = _contract_text(goal, metric, unit or "", direction, scope, off_limits)
    _check_metric_reads_back(contract, files.project, metric, unit, direction)
    contents = {files.contract: contract, files.settings: render_settings(settings)}
    if bench and re.search(r"\.autoresearch/autoresearch\.sh\b", bench):
        raise UserError(
            "The command is written into .autoresearch/autoresearch.sh, so it cannot run that file.",
            "Leave out --bench to keep the script as it is.",
        )
    if bench or not files.benchmark.exists():
        contents[files.benchmark] = _benchmark_text(bench)
    else:
        notices.append(f"Kept the benchmark that is there, {_shown(files, files.benchmark)}.")
    return notices + _write_all(files, contents)


def benchmark_gaps(files: SessionFiles) -> list[str]:
    """What must be filled in or mended before bash can run the benchmark."""
    name = _shown(files, files.benchmark)
    wanted = "the commands that measure the project and print `METRIC name=value`."
    if not files.benchmark.exists():
        return [f"{name} is missing. Write it, with {wanted}"]
    text = read_typed_file(files.benchmark)
    data = files.benchmark.read_bytes()
    if is_wide(data) or data.startswith(MARK.encode()):
        return [
            f"{name} is in an encoding that bash cannot read. Save it as UTF-8 without a byte-order mark."
        ]
    if b"\r\n" in data or (b"\r" in data and b"\n" not in data):
        return [f"{name} has line endings that bash cannot read. Save it with Unix (LF) line endings."]
    commands = [
        (number, line)
        for number, line in enumerate(map(str.strip, text.split("\n")), 1)
        if line and not re.fullmatch(r"#.*|set [-+][\w +-]+", line)
    ]
    if not commands:
        return [f"{name} runs nothing. Add {wanted}"]
    return [
        f"{name}, line {number}: Replace this placeholder with {wanted}"
        for number, line in commands
        if _PLACEHOLDER.search(line)
    ]


def slug(goal: str, length: int = _SLUG_LENGTH) -> str:
    """A short name for the goal that is valid in a branch's name."""
    letters = unicodedata.normalize("NFKD", goal[:1000].casefold())
    letters = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f'’]", "", letters))
    name, shorter = (
        "-".join(re.findall(r"[^\W_]+", text)) for text in (letters, whole_phrases(letters, length))
    )
    if len(name) > length:
        whole_words = shorter or name[: length + 1].rpartition("-")[0]
        name = whole_words if shorter or len(whole_words) >= length // 2 else name[:length].rstrip("-")
    return name or "session"


def checked_glob(glob: str, project: Path) -> str:
    glob = glob.strip()
    if Path(glob).is_absolute() and Path(glob).is_relative_to(project):
        glob = "/" + Path(glob).relative_to(project).as_posix().removesuffix(".")
    fault = glob_fault(glob)
    if "`" in glob or not glob.isprintable():
        fault = "holds a backtick or a control character. Write ? in its place."
    if fault:
        raise UserError(f"The glob `{one_line(glob, 80)}` {fault}")
    return glob


def _check_metric_reads_back(
    contract: str, project: Path, metric: str | None, unit: str | None, direction: Direction | None
) -> None:
    read = parse_contract(contract, project)
    if (read.metric, read.unit, read.direction) != (metric or None, unit or "", direction):
        raise UserError(
            f"The contract cannot hold the metric {one_line(repr(metric or ''))} "
            f"with the unit {one_line(repr(unit or ''))}.",
            "Use a name such as run_seconds and a unit such as ms, without commas or brackets.",
        )


def _write_all(files: SessionFiles, contents: dict[Path, str]) -> list[str]:
    notices = []
    try:
        files.folder.mkdir(parents=True, exist_ok=True)
        for path, text in contents.items():
            data = text.encode(errors="surrogateescape")
            if path.exists() and (old := path.read_bytes()) != data:
                backup = _free_backup_name(path)
                write_atomically(backup, old)
                notices.append(f"The earlier {path.name} is kept as {_shown(files, backup)}.")
            write_atomically(path, data)
            if path == files.benchmark:
                path.chmod(path.stat().st_mode | 0o111)
    except OSError as error:
        raise UserError(
            f"Cannot write the session to {files.folder}: {error.strerror}.",
            f"{cure_for(error)}, then try again.",
        ) from error
    return notices


def _free_backup_name(path: Path) -> Path:
    suffixes = itertools.chain([".bak"], (f".{number}.bak" for number in itertools.count(2)))
    return next(
        name for suffix in suffixes if not os.path.lexists(name := path.with_name(path.name + suffix))
    )


def _shown(files: SessionFiles, path: Path) -> str:
    return path.relative_to(files.project).as_posix()
