"""Writes the session that the loop runs on. Every file of it is made afresh, from the ledger and the settings."""

import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence

from autoresearch_tui.contract.globs import literal_glob
from autoresearch_tui.contract.settings import Settings, render_settings
from autoresearch_tui.files import SESSION_FOLDER, write_atomically
from autoresearch_tui.reports.escape import markdown_text
from autoresearch_tui.workflows.security.files import SecurityFiles
from autoresearch_tui.workflows.security.findings import TEST, Finding
from autoresearch_tui.workflows.security.vocabulary import OPEN_METRIC
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository

_JUDGE = "autoresearch_tui.workflows.security.fixing.judge"
_MOST_LISTED = 20
_CONTRACT = """\
# Autoresearch: {goal}

## Objective
{goal}

## Metrics
- **Primary**: {metric} (lower is better)

## Constraints
- Fix one finding in each turn, the gravest first. The ideas backlog says which are still open.
- Remove the flaw itself, and keep what the code does for honest users.
- These are never a fix, and are refused: a comment or setting that silences a scanner; deleting, renaming, emptying
  or breaking a flagged file; moving or disguising flagged code; changing, skipping or detecting a test.
- A confirmed finding has a test in `.autoresearch/tests/`. Read it; it must pass as it is.
- The project's tests, its hidden files and the settings of its tools are out of scope.

## Findings at the start
{findings}

## Files in Scope
{scope}

## Off Limits
- none
"""


def judge_command(files: SecurityFiles, mode: str) -> str:
    case = f"{SESSION_FOLDER}/{files.case.name}"
    return shlex.join([sys.executable, "-P", "-m", _JUDGE, mode, case])


def write_session(
    files: SecurityFiles,
    goal: str,
    settings: Settings,
    scope: Sequence[str] = (".",),
    findings: Sequence[Finding] = (),
) -> None:
    session = files.session
    session.folder.mkdir(parents=True, exist_ok=True)
    repository = Repository(files.project)
    submodules = [
        path for path, mode in repository.modes(repository.head()).items() if mode == SUBMODULE_MODE
    ]
    scope = [*scope, *(f"!{literal_glob(path)}/**" for path in submodules)]
    contract = _CONTRACT.format(
        goal=goal,
        metric=OPEN_METRIC,
        findings="\n".join(f"- {described(finding)}" for finding in findings[:_MOST_LISTED]) or "None yet.",
        scope="\n".join(f"- `{glob}`" for glob in scope),
    )
    write_atomically(session.contract, contract)
    write_atomically(session.settings, render_settings(settings).encode(errors="replace"))
    write_atomically(session.benchmark, f"#!/usr/bin/env bash\n{judge_command(files, 'count')}\n")


def write_tests(files: SecurityFiles, tests: Mapping[str, str], only: str | None = None) -> None:
    if only is None:
        shutil.rmtree(files.tests, ignore_errors=True)
    for key, source in tests.items():
        if only in (None, key):
            files.tests.mkdir(parents=True, exist_ok=True)
            write_atomically(files.tests / f"test_{key}.py", source)


def described(finding: Finding) -> str:
    source = (
        f"`{SESSION_FOLDER}/tests/{finding.rule}.py`" if finding.tool == TEST else markdown_text(finding.rule)
    )
    place, title, remedy = (
        markdown_text(text, 160) for text in (finding.place, finding.title, finding.remedy)
    )
    return f"{finding.severity}, {place} ({source}): {title.removesuffix('.')}. {remedy}"
