"""Sets the normal loop up to fix the open findings, and reads what came of it."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from autoresearch_tui.contract.globs import compile_globs, literal_glob
from autoresearch_tui.contract.measuring_files import measuring_files
from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file, write_atomically
from autoresearch_tui.jobs.stop_rules import Stop, StopRule
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.workflows.security.assessment import SecurityAudit
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.discovery.rounds import Discovery
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.fixing.case import FixBaseline, SealedTest, measure
from autoresearch_tui.workflows.security.fixing.judge import verdict_path
from autoresearch_tui.workflows.security.fixing.verdicts import FixVerdict
from autoresearch_tui.workflows.security.session import described, judge_command, write_session, write_tests
from autoresearch_tui.workflows.security.sources import TEST_GLOBS, is_regular
from autoresearch_tui.workflows.security.testing import REPEATS
from autoresearch_tui.workspace.refs import SessionRefs, free_branch
from autoresearch_tui.workspace.repository import Repository

TRIES_FOR_EACH = 3
_STILL_OPEN = "- Still open: "
_MOST_IN_THE_BACKLOG = 5
_TOOL_SETTINGS = (
    "**/.* **/.*/** setup.cfg tox.ini noxfile.py pytest.* ruff.toml *bandit* *semgrep* *gitleaks* *codeql* trivy*"
    " osv-scanner.toml sonar-project.properties biome.json* clippy.toml deny.toml {eslint,jest,vitest}.config.*"
    " sitecustomize.py usercustomize.py *.pth"
)
_RULES_OPTION = re.compile(r"-[cf]|--(?:config|rules?|ruleset)\S*")
_WORD = re.compile(r"""[^\s"';&|()<>=`]+""")


class Fixer:
    def __init__(self, audit: SecurityAudit, session: OpenSession, discovery: Discovery) -> None:
        """Measures the starting point, in the worktrees where each fix will be measured."""
        self._audit, repository = audit, session.spec.repository
        self._git = repository.git
        self.refs = _branch(repository, audit.history.branch)
        tip = self.refs.tip()
        self._start = start = tip if tip and repository.is_ancestor(discovery.head, tip) else discovery.head
        tests = [SealedTest(finding=finding, source=trial.test) for trial, finding in audit.sealed()]
        measured = partial(
            measure, tester=discovery.tester, tests=tests, between=session.job.raise_if_cancelled
        )
        self._at_head = measured(discovery.fresh_tree().project)
        before = self._at_head if start == discovery.head else measured(discovery.fresh_tree(start).project)
        if failures := self._at_head.scan.failures or before.scan.failures:
            raise UserError(
                f"In a private worktree, no fix could be counted. {' '.join(failures)}",
                "A worktree holds only committed files: see `--link PATH` and `--setup CMD`.",
            )
        self._case = FixBaseline(
            verdicts=repository.private_folder / "verdicts",
            commit=start.commit,
            config=audit.config,
            tests=tests,
            coverage=audit.report().coverage,
            before=before,
        )
        self._scope = fix_scope(repository.project, audit.config, audit.config.check, before.open)
        shutil.rmtree(self._case.verdicts, ignore_errors=True)
        FixVerdict.on(before, self._case, []).save(verdict_path(self._case.verdicts, start.tree))

    def fixable(self) -> list[Finding]:
        """Open on the branch now, and in a file that a fix may change."""
        scope = compile_globs(self._scope)
        findings = self._verdict().measurement.open
        return [f for f in findings if not f.file or (scope.match_file(f.file) and not is_protected(f.file))]

    def write_session(self, settings: Settings) -> None:
        audit, files, config = self._audit, self._audit.files, self._audit.config
        findings, check = self.fixable(), judge_command(files, "check")
        seconds = config.scanner_timeout * (2 + len(config.scanners))
        seconds += config.test_timeout * REPEATS * len(self._case.tests)
        settings = settings.overridden(
            branch=self.refs.branch,
            check=f"{check} || exit\n{config.check}" if config.check else check,
            timeout=seconds,
            check_timeout=settings.check_timeout + seconds,
            measuring_budget=seconds,
            audit=False,
            profile_budget=0,  # The ideas backlog names the findings; the judge prints only their count.
        )
        write_session(files, "Fix the open security findings", settings, self._scope, findings)
        write_tests(files, audit.history.sealed_tests)
        write_atomically(files.case, self._case.model_dump_json().encode())
        audit.history.branch = self.refs.branch
        audit.save()

    def stop_if_done(self) -> Stop | None:
        self.tell_agent(findings := self.fixable())
        if findings:
            self._note_fixes()
            return None
        self.conclude()
        cure = "`autoresearch-tui finalize --security` makes a branch to review." * bool(self._audit.fixed)
        out_of_reach = " The rest lie in files that a fix may not change." * bool(self._audit.report().open)
        return Stop(StopRule.FIXED, f"No finding is left to fix.{out_of_reach}", cure)

    def tell_agent(self, findings: list[Finding]) -> None:
        """The contract is sealed, whereas the backlog reaches the agent afresh in each turn."""
        path = self._audit.files.session.ideas
        lines = read_typed_file(path).splitlines() if path.exists() else []
        lines = [line for line in lines if not line.startswith(_STILL_OPEN)]
        lines += [_STILL_OPEN + described(finding) for finding in findings[:_MOST_IN_THE_BACKLOG]]
        write_atomically(path, "".join(f"{line}\n" for line in lines))

    def conclude(self) -> None:
        closed, self._audit.brought_by_fixes = self._verdict().measurement.since(self._at_head)
        self._audit.fixed = {finding.id: self.refs.branch for finding in closed}
        self._note_fixes()
        self.tell_agent([])

    def _note_fixes(self) -> None:
        """For `finalize`, since the verdicts last only until the next start."""
        span = f"{self._start.commit}..{(self.refs.tip() or self._start).commit}"
        before, history = self._case.before, self._audit.history
        for tree in self._git.run("rev-list", "--reverse", "--format=%T", span).split("\n")[1::2]:
            after = self._verdict(tree).measurement
            history.fixes[tree], before = after.since(before)[0], after
            if not (self._audit.config.check or tree in history.untested):
                history.untested.append(tree)
            self._audit.has_untested_fixes |= tree in history.untested
        history.save(self._audit.files.ledger)

    def _verdict(self, tree: str = "") -> FixVerdict:
        """By default on the branch's tip. A tree that was never judged earns nothing."""
        path = verdict_path(self._case.verdicts, tree or (self.refs.tip() or self._start).tree)
        if path.exists() and not (verdict := FixVerdict.model_validate_json(path.read_bytes())).refusals:
            return verdict
        return FixVerdict.on(self._case.before, self._case, [])


def _branch(repository: Repository, last: str | None) -> SessionRefs:
    """The last one, unless the user has it checked out or has gone another way since."""
    if last and (tip := (refs := SessionRefs(repository, last)).tip()) and not refs.checked_out_in():
        head = repository.head()
        if repository.is_ancestor(head, tip) or repository.is_ancestor(tip, head):
            return refs
    return SessionRefs(repository, free_branch(repository, "security"))


def fix_scope(
    project: Path, config: SecuritySettings, check: str | None, findings: Sequence[Finding]
) -> list[str]:
    flagged = {finding.file for finding in findings}
    named = [glob for command in config.scanners for glob in _scanner_files(project, command, flagged)]
    checking = measuring_files(project, [check] if check else [], ["."], [])
    # A negated folder alone would not outrank the `.` before it.
    folders = [glob for glob in (*checking, *config.exclude, *named) if not glob.startswith("!")]
    contents = [f"{'' if '/' in glob.rstrip('/') else '**/'}{glob.rstrip('/')}/**" for glob in folders]
    barred = (*TEST_GLOBS, *_TOOL_SETTINGS.split(), *folders, *contents)
    return [".", *(f"!{glob}" for glob in dict.fromkeys(barred))]


def _scanner_files(project: Path, command: str, flagged: set[str]) -> Iterator[str]:
    """Its script and rules, as opposed to what it is told to scan."""
    words = _WORD.findall(command)
    for previous, word in zip(["", *words], words, strict=False):
        name = word.removeprefix("./").rstrip("/")
        if name in flagged or name in ("", ".") or name.startswith("/") or ".." in name or len(name) > 200:
            continue
        if is_regular(project / name) or (_RULES_OPTION.fullmatch(previous) and (project / name).is_dir()):
            yield literal_glob(name)
