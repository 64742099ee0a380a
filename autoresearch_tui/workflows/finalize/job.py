"""One finalize: plan, show, measure, write the branches, and archive if asked to."""

from contextlib import suppress

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.contract.scaffold import slug
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, write_atomically
from autoresearch_tui.jobs.job import Job
from autoresearch_tui.jobs.lock import check_no_other_loop, session_locked
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.loop import preflight
from autoresearch_tui.reports.markdown import report_markdown
from autoresearch_tui.reports.review import save_review
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.finalize import archive
from autoresearch_tui.workflows.finalize.branches import BranchDraft, ReviewBranches
from autoresearch_tui.workflows.finalize.composer import Composer
from autoresearch_tui.workflows.finalize.evaluation import GroupResult
from autoresearch_tui.workflows.finalize.flags import with_flags
from autoresearch_tui.workflows.finalize.measuring import Measuring
from autoresearch_tui.workflows.finalize.outcome import (
    Branch,
    Finalized,
    commit_messages,
    preview_text,
    review_of,
)
from autoresearch_tui.workflows.finalize.plan import BranchPlan, make_plan
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs
from autoresearch_tui.workspace.removal import remove_workspace
from autoresearch_tui.workspace.repository import Repository

_OR_ARCHIVE = "`finalize --archive` puts the session away as it is."
_OR_UNMEASURED = "With `--no-measure`, finalize makes the branches without running anything."
_BLIND = (
    "No group shows a gain. If the benchmark measures your own checkout, wherever it runs, "
    "run `finalize --in-place` before you drop any."
)


class Finalize(Job[None]):
    """A session too damaged for branches can still be archived."""

    def __init__(
        self, files: SessionFiles, overrides: dict[str, object], *, archiving: bool, measuring: bool
    ) -> None:
        resuming = archiving and archive.is_half_archived(files)
        if not (resuming or archive.session_entries(files)):
            raise UserError(
                f"There is no session in {files.project}.", "`autoresearch-tui sessions` lists past ones."
            )
        check_no_other_loop(files)
        self._files = files
        self._archiving = archiving
        self._session = self._read_session()
        self._repository: Repository | None = None
        self._measuring: Measuring | None = None
        self._composer: Composer | None = None
        self._interrupted = False
        self.outcome = outcome = Finalized(self._session)
        try:
            self._repository = Repository(files.project)
            if resuming:
                outcome.notices.append("An earlier archiving was cut short. This one finishes it.")
                return
            preflight.check_log(self._session)
            plan = make_plan(self._session, self._repository)
            outcome.plan = plan = plan and with_flags(plan, self._session, files)
            self._composer = Composer(self._repository, plan) if plan else None
            outcome.notices += plan.notices if plan else ["Nothing is kept, so no branches are made."]
        except UserError as error:
            self._do_without(error, "No branches are made.", _OR_ARCHIVE)
        if self._composer and outcome.plan and outcome.plan.groups and measuring:
            try:
                self._measuring = Measuring(files, overrides, self._composer, outcome.plan.groups)
                outcome.has_check = "check" in self._measuring.commands
            except UserError as error:
                self._do_without(error, "The branches are neither checked nor measured.", _OR_UNMEASURED)

    @property
    def has_work(self) -> bool:
        return self._archiving or self.outcome.plan is not None

    def preview(self) -> str:
        plan, measuring = self.outcome.plan, self._measuring
        lines = [preview_text(plan, self._session.name)] if plan and plan.groups else []
        if measuring:
            where = "your checkout, which is put back" if measuring.in_place else "a fresh checkout"
            lines.append(f"Each is measured in {where}. One that needs another joins it.")
            lines += [f"  {label}: {one_line(text, 2000)}" for label, text in measuring.commands.items()]
            lines += [f"  link: {one_line(link)}" for link in measuring.links]
        lines += self.outcome.notices
        if self._archiving:
            lines.append(f"The session's files move to {self._files.archive}, and its worktrees are removed.")
        return "\n".join(lines)

    def interrupt(self, how: str = "") -> None:
        """Ends the measuring. The writing after it is quick, and is never left half done."""
        self._interrupted = True
        if self._measuring:
            self._measuring.interrupt(how)

    def work(self) -> None:
        plan, repository, files = self.outcome.plan, self._repository, self._files
        composer = self._composer
        findings = self._measure(plan) if plan else []
        if findings is None or self._interrupted:
            raise UserError("Interrupted. No branch is made and nothing is archived.", "Run it again.")
        with session_locked(files):
            if repository:
                repository.hide_our_files()
            if _progress(self._read_session()) != _progress(self._session):
                raise UserError("The session has gone on since the preview.", "Run finalize again.")
            if repository and plan and composer:
                self._write_branches(repository, plan, composer, findings)
            if self.outcome.branches:
                self._write_summary()
            if self._archiving:
                self._archive()
        if self._archiving:
            with suppress(OSError):  # The folder stays if security sessions or tournaments are in it.
                files.lock.unlink(missing_ok=True)
                files.folder.rmdir()

    def _read_session(self) -> Session:
        watch = Watch(Source(self._files, self._files.log), once=True)
        watch.poll()
        return watch.session

    def _do_without(self, error: UserError, consequence: str, way_round: str) -> None:
        if not self._archiving:
            raise _also(error, way_round) from error
        kept_on = f" The keeps stay on {self._session.branch}." if self._session.branch else ""
        self.outcome.notices.append(f"{error.problem.rstrip()} {consequence}{kept_on}")

    def _measure(self, plan: BranchPlan) -> list[GroupResult] | None:
        if self._measuring is None:
            return [GroupResult(group) for group in plan.groups]
        try:
            findings = self._measuring.run(self.emit)
        except UserError as error:
            raise _also(error, _OR_UNMEASURED) from error
        self.outcome.passed, self.outcome.doubt = self._measuring.passed, self._measuring.doubt
        if findings and all(finding.drop for finding in findings) and not self._measuring.in_place:
            self.outcome.notices.append(_BLIND)
        return findings

    def _write_branches(
        self, repository: Repository, plan: BranchPlan, composer: Composer, findings: list[GroupResult]
    ) -> None:
        proposals = [
            BranchDraft(
                f"{number}-{finding.group.short_name}",
                list(
                    zip(composer.trees_of(finding.group), commit_messages(finding, self.outcome), strict=True)
                ),
            )
            for number, finding in enumerate(findings, 1)
        ]
        branches = ReviewBranches(repository, self._branch(repository), plan.base)
        placed = branches.prepare(proposals)
        self.outcome.merged_tree = composer.prove([revision for _, revision in placed])
        branches.commit()
        self.outcome.notices += branches.notices
        self.outcome.on_session_branch = repository.current_branch() == self._branch(repository)
        self.outcome.branches = [
            Branch(name, revision.commit, finding)
            for (name, revision), finding in zip(placed, findings, strict=True)
        ]

    def _write_summary(self) -> None:
        save_review(self._session, *review_of(self.outcome))
        self._files.summaries.mkdir(exist_ok=True)
        self.outcome.summary = path = archive.timed_path(self._files.summaries, "summary-", "-review.md")
        write_atomically(path, report_markdown(self._session))

    def _archive(self) -> None:
        if repository := self._repository:
            archive.save_spare_logs(self._files, repository.private_folder)
            remove_workspace(repository, SessionRefs(repository, self._branch(repository)), self.warn)
        self.outcome.archive = archive.archive_files(self._files)

    def _branch(self, repository: Repository) -> str:
        """The session's branch, from its events, since the settings may be unreadable by now."""
        logged = self._session.branch or ""
        valid = (
            logged.startswith(BRANCH_PREFIX) and repository.git.ask("check-ref-format", logged) is not None
        )
        return logged if valid else BRANCH_PREFIX + slug(self._session.name)


def _also(error: UserError, way_round: str) -> UserError:
    return UserError(error.problem, f"{error.cure} {way_round}".strip())


def _progress(session: Session) -> tuple[int, int]:
    return session.total_runs, session.decision_count
