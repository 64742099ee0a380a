"""Checks a log, or a project's log, contract and git state, and finds every problem."""

from collections.abc import Callable, Iterator
from pathlib import Path

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.scaffold import benchmark_gaps
from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.lock import session_locked
from autoresearch_tui.jobs.spare import SpareCopy
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import OtherEncoding
from autoresearch_tui.journal.repair import is_appendable, repair_log, validate_log
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.in_place import was_left_in_place


def validate(
    source: Source, *, whole_project: bool, note: Callable[[str], object] = lambda _: None
) -> tuple[str, list[str]]:
    """What was checked, and the problems. `note` is told what is worth knowing, but no fault."""
    files = source.files
    has_session = (
        whole_project and source.log == files.log and (files.contract.exists() or files.settings.exists())
    )
    checked, problems = [], list[str]()
    if source.log.exists() or not has_session:
        report = validate_log(source.log)
        checked.append(f"{counted(report.events, 'event')}, {counted(report.runs, 'run')} ({report.dialect})")
        for problem in report.problems:
            line = f"{_shown(source.log)}: line {problem.line}: {problem.message}"
            (note if isinstance(problem, OtherEncoding) else problems.append)(line)
    if has_session:
        checked.append("contract, settings and git state")
        problems += _project_problems(source)
    return "; ".join(checked), problems


def needs_repair(source: Source) -> bool:
    try:
        return source.log.exists() and (
            bool(validate_log(source.log).problems) or not is_appendable(source.log)
        )
    except UserError:
        return True


def repair(source: Source) -> str:
    files = source.files
    spare = SpareCopy.of(files)
    direction = read_contract(files).direction if files.contract.exists() else None
    if source.log != files.log:
        return repair_log(source.log, direction)
    with session_locked(files):
        return repair_log(source.log, direction, spare.log if spare else None)


def _project_problems(source: Source) -> list[str]:
    files = source.files
    problems = [
        *_refusals(lambda: read_contract(files).gaps),
        *_refusals(lambda: benchmark_gaps(files)),
        *_refusals(lambda: load_settings(files)),
    ]
    return problems or list(_refusals(lambda: list(_git_problems(preflight.read_spec(files, {}), source))))


def _git_problems(spec: SessionSpec, source: Source) -> Iterator[str]:
    repository, session = spec.repository, load_session(source)
    is_ours = session.segment.config.ours
    yield from _refusals(lambda: preflight.check_commands(spec))
    yield from _refusals(lambda: preflight.check_project(spec, repository.modes(repository.head())))
    if not session.live and was_left_in_place(repository):
        yield "A killed loop left your checkout detached. `start 0` saves any work there and puts it back."
    if not session.live:
        yield from _refusals(lambda: preflight.check_clean(spec, strict=not is_ours))
    best = session.segment.best
    if is_ours and best and not session.live:
        logged, tip = repository.find(best.commit), spec.refs.tip()
        if logged is None:
            yield f"The commit of the best run, {best.number}, is not in this repository. `start` takes a new baseline."
        elif tip != logged:
            yield f"{spec.refs.branch} is not at the best run, {best.number}. `start` reconciles the two."


def _refusals(check: Callable[[], object]) -> Iterator[str]:
    """What a check raises, or the list of problems that it returns."""
    try:
        found = check()
    except UserError as error:
        yield str(error)
    else:
        yield from found if isinstance(found, list | tuple) else ()


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
