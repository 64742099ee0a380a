"""The fixes as `finalize` takes them: each names its findings, and brings their exploits as regression tests."""

import tempfile
from dataclasses import replace

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.system.git import Git
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workflows.security.files import SecurityFiles
from autoresearch_tui.workflows.security.findings import TEST, Finding, gravest_first
from autoresearch_tui.workflows.security.history import load_history
from autoresearch_tui.workflows.security.vocabulary import UNVERIFIED
from autoresearch_tui.workspace.repository import Repository


def unmerged_fixes(session: Session, repository: Repository) -> list[Run]:
    """The keeps, each with a commit that holds the tests so far. No ref leads to those commits."""
    history = load_history(SecurityFiles(repository.project).ledger)
    tip = repository.find(f"refs/heads/{history.branch}") if history.branch else None
    unmerged = repository.git.run("rev-list", f"HEAD..{tip.commit}").split() if tip else []
    folder = "test" if (repository.project / "test").is_dir() else "tests"
    tests: dict[str, str] = {}
    fixes: list[Run] = []
    for run in (run for segment in session.segments for run in segment.runs if run.status is Status.KEEP):
        if not (revision := repository.find(run.commit)) or revision.commit not in unmerged:
            continue
        findings, lines = gravest_first(history.fixes.get(revision.tree, [])), []
        for finding in findings:
            lines.append(
                f"{finding.title.removesuffix('.')} ({finding.severity}, {finding.place}): {finding.shown}."
            )
            if finding.tool == TEST and (source := history.sealed_tests.get(finding.id)):
                tests[path := f"{folder}/test_security_{finding.id}.py"] = source
                lines.append(f"Its regression test is {path}.")
        lines += [UNVERIFIED] * (revision.tree in history.untested)
        parent = fixes[-1].commit if fixes else repository.git.run("rev-parse", f"{revision.commit}^")
        commit = repository.commit(_with_files(repository, revision.tree, tests), parent, run.description)
        subject = _subject(findings) if findings else run.description
        fixes.append(replace(run, commit=commit.commit, description=subject, reason=" ".join(lines)))
    return fixes


def _subject(findings: list[Finding]) -> str:
    """Only a test can show a fix."""
    first, rest = findings[0], findings[1:]
    what = f"Fix: {first.title}" if first.tool == TEST else f"Clear {first.tool} {first.rule} in {first.file}"
    return one_line(what.removesuffix(".") + f", and {counted(len(rest), 'more finding')}" * bool(rest))


def _with_files(repository: Repository, tree: str, files: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(repository.root, {"GIT_INDEX_FILE": f"{scratch}/index"})
        git.run("read-tree", tree)
        for path, text in files.items():
            blob = git.run("hash-object", "-w", "--stdin", stdin=text)
            git.run("update-index", "--add", "--cacheinfo", "100644", blob, repository.from_root(path))
        return git.run("write-tree")
