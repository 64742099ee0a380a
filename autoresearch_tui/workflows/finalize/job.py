"""One finalize: plan, show, measure, write the branches, and archive if asked to."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.contract.scaffold import slug
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, timed_path, write_atomically
from autoresearch_tui.jobs.job import Job, Listener
from autoresearch_tui.jobs.lock import check_no_other_loop, session_locked
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.last_start import spec_as_started
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.rig import workspace_kind
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.reports.markdown import report_markdown
from autoresearch_tui.reports.review import save_review
from autoresearch_tui.suspicions import SuspicionKind, is_flagged_for
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.finalize import archive, last_measurement
from autoresearch_tui.workflows.finalize.branches import BranchDraft, ReviewBranches
from autoresearch_tui.workflows.finalize.composer import Composer
from autoresearch_tui.workflows.finalize.description import pull_request_body
from autoresearch_tui.workflows.finalize.evaluation import GroupResult
from autoresearch_tui.workflows.finalize.measuring import Measuring, NeedsConflicting
from autoresearch_tui.workflows.finalize.outcome import (
    Branch,
    Finalized,
    PullRequest,
    commit_messages,
    preview_text,
    request_line,
    review_of,
)
from autoresearch_tui.workflows.finalize.plan import (
    BranchPlan,
    Choice,
    dropped_if_secret,
    make_plan,
    with_flags,
)
from autoresearch_tui.workflows.finalize.pull_requests import Publisher
from autoresearch_tui.workflows.security.files import is_security_log
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs
from autoresearch_tui.workspace.removal import remove_workspace
from autoresearch_tui.workspace.repository import Repository

_OR_ARCHIVE = "`finalize --archive` puts the session away as it is."
_OR_UNMEASURED = "With `--no-measure`, finalize makes the branches without running anything."
_NO_PROOF = "That is no proof, since a change seems to meet the metric without the goal."
_AS_MEASURED = "Nothing is run. The figures are those that the last finalize measured of this same code."
_EXPLOITS = "Whoever can read that repository will see the flaws and their exploits."
_BLIND = (
    "No group shows a gain. If the benchmark measures your own checkout, wherever it runs, "
    "run `finalize --in-place` before you drop any."
)


@dataclass(frozen=True, slots=True)
class Options:
    choice: Choice = field(default_factory=Choice)
    measuring: bool = True
    pr: bool = False
    archiving: bool = False
    overrides: dict[str, object] = field(default_factory=dict)


class Finalize(Job[None]):
    """Once it is made, `outcome.plan` has the groups. A session too damaged for branches can still be archived."""

    def __init__(self, files: SessionFiles, options: Options) -> None:
        archiving, overrides = options.archiving, options.overrides
        measuring = options.measuring and not is_security_log(files.log)
        resuming = archiving and archive.is_half_archived(files)
        if not (resuming or archive.session_entries(files)):
            raise UserError(
                f"There is no session in {files.project}.", "`autoresearch-tui sessions` lists past ones."
            )
        check_no_other_loop(files)
        self._files, self._overrides, self.choice = files, overrides, options.choice
        self._spec: SessionSpec | None = None
        self._last: last_measurement.Measurement | None = None
        self._archiving, self._pushing = archiving, options.pr
        self._session = self._read_session()
        self._repository: Repository | None = None
        self._measuring: Measuring | None = None
        self._composer: Composer | None = None
        self._publisher: Publisher | None = None
        self._interrupted = False
        self.outcome = outcome = Finalized(self._session)
        try:
            self._repository = Repository(files.project)
            if resuming:
                outcome.notices.append("An earlier archiving was cut short. This one finishes it.")
                return
            preflight.check_log(self._session)
            plan = make_plan(self._session, self._repository, options.choice)
            outcome.plan = plan = plan and with_flags(plan, self._session, files)
            self._composer = Composer(self._repository, plan) if plan else None
            outcome.notices += plan.notices if plan else ["Nothing is kept, so no branches are made."]
        except UserError as error:
            if options.pr or options.choice != Choice():
                raise
            self._do_without(error, "No branches are made.", _OR_ARCHIVE)
        if self._repository and outcome.plan and outcome.plan.groups and options.pr:
            self.find_remote()
        elif outcome.plan and not outcome.plan.groups:
            outcome.notices.append("Nothing is left to offer, so no branches are made.")
        if self._composer and outcome.plan and outcome.plan.groups and measuring:
            try:
                self._measuring = Measuring(files, overrides, self._composer, outcome.plan)
                self._spec = self._measuring.spec
            except UserError as error:
                self._do_without(error, "The branches are neither checked nor measured.", _OR_UNMEASURED)
        elif outcome.plan and options.pr:
            self._recall(outcome.plan)
        outcome.has_check = bool(self._spec and self._spec.settings.check)

    def _recall(self, plan: BranchPlan) -> None:
        with suppress(UserError):  # Then nothing can have been measured.
            spec = spec_as_started(self._files, self._overrides)
            if last := last_measurement.read(plan, spec):
                self._leave_out(last.failing)
                self._spec, self._last = spec, last
                self.outcome.notices.append(_AS_MEASURED)

    def _leave_out(self, failing: Collection[int]) -> tuple[Composer, BranchPlan]:
        """Plans again, on the same base."""
        outcome, self.choice = self.outcome, replace(self.choice, failing=failing)
        assert self._repository
        assert outcome.plan
        plan = make_plan(self._session, self._repository, self.choice)
        if plan is None or plan.base != outcome.plan.base:
            raise UserError("The base has moved since the preview.", "Run finalize again.")
        outcome.plan = plan = with_flags(plan, self._session, self._files)
        outcome.notices += [notice for notice in plan.notices if notice not in outcome.notices]
        self._composer = Composer(self._repository, plan)
        return self._composer, plan

    @property
    def has_work(self) -> bool:
        return self._archiving or self.outcome.plan is not None

    def find_remote(self) -> Publisher:
        """Pushes nothing. The work then begins with a look at it."""
        repository, outcome, self._interrupted = self._repository, self.outcome, False
        assert repository
        assert outcome.plan
        session = self._branch(repository), self._session.created_at
        self._publisher = Publisher(repository, outcome.plan, session, lambda: self._interrupted)
        if is_security_log(self._files.log) and _EXPLOITS not in outcome.notices:
            outcome.notices.append(_EXPLOITS)
        return self._publisher

    def publish(self, listener: Listener) -> None:
        """After a run without `pr`, for a screen that shows the pull requests first."""
        self._listener = listener
        self.say("Looking at the remote.")
        (publisher := self.find_remote()).look()
        with session_locked(self._files):
            if _progress(self._read_session()) != _progress(self._session):
                raise UserError("The session has gone on since it was finalized.", "Finalize it again.")
            self._push(publisher)

    def preview(self) -> str:
        plan, measuring = self.outcome.plan, self._measuring
        lines = [preview_text(plan)] if plan and plan.groups else []
        if measuring:
            where = workspace_kind(measuring.spec.settings).where
            lines.append(f"Each is measured in {where}. One that needs another joins it.")
            lines += [f"  {label}: {one_line(text, 2000)}" for label, text in measuring.commands.items()]
            lines += [f"  link: {one_line(link)}" for link in measuring.links]
        lines += [self._publisher.preview()] if self._publisher else []
        lines += self.outcome.notices
        if self._archiving:
            lines.append(f"The session's files move to {self._files.archive}, and its worktrees are removed.")
        return "\n".join(lines)

    def interrupt(self, how: str = "") -> None:
        """Ends the measuring or the pushing. The writing between them is quick, and is never left half done."""
        self._interrupted = True
        if self._measuring:
            self._measuring.interrupt(how)

    def work(self) -> None:
        repository, files = self._repository, self._files
        if self._publisher:
            self.say("Looking at the remote.")
            self._publisher.look()
        findings = self._measure(self.outcome.plan) if self.outcome.plan else []
        plan, composer = self.outcome.plan, self._composer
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
                self._offer()
                if self._publisher and self._pushing:
                    self._push(self._publisher)
            if self._archiving:
                self._archive()
        if self._archiving:
            with suppress(OSError):  # The folder stays if security sessions or tournaments are in it.
                files.lock.unlink(missing_ok=True)
                files.folder.rmdir()

    def _read_session(self) -> Session:
        watch = Watch(Source(self._files, self._files.log), once=True)
        watch.poll()
        while len(segments := watch.session.segments) > 1 and counts_flaws(segments[-1]):
            segments.pop()  # A later security scan is not what the fixes are named after.
        return watch.session

    def _do_without(self, error: UserError, consequence: str, way_round: str) -> None:
        if not self._archiving:
            raise _also(error, way_round) from error
        kept_on = f" The keeps stay on {self._session.branch}." if self._session.branch else ""
        self.outcome.notices.append(f"{error.problem.rstrip()} {consequence}{kept_on}")

    def _measure(self, plan: BranchPlan) -> list[GroupResult] | None:
        if last := self._last:
            self.outcome.passed, self.outcome.doubt, self.outcome.total = last.passed, last.doubt, last.total
            return last.findings(plan.groups)
        if self._measuring is None:
            return [dropped_if_secret(GroupResult(group)) for group in plan.groups]
        subject = last_measurement.subject(plan, self._measuring.spec)
        findings: list[GroupResult] | None = []
        while plan.groups and not self._interrupted:
            try:
                findings = self._measuring.run(self.emit)
                break
            except NeedsConflicting as keep:
                composer, plan = self._leave_out([*self.choice.failing, keep.run])
                self._measuring = Measuring(self._files, self._overrides, composer, plan)
            except UserError as error:
                raise _also(error, _OR_UNMEASURED) from error
        self.outcome.passed, self.outcome.doubt = self._measuring.passed, self._measuring.doubt
        self.outcome.total = self._measuring.total
        flags = (step.keep.flag for group in plan.groups for step in group.steps if step.keep)
        if any(is_flagged_for(SuspicionKind.SHORTCUT, flag) for flag in flags) or any(
            finding.drop and finding.alone is None for finding in findings or ()
        ):
            self.outcome.doubt = f"{_NO_PROOF} {self.outcome.doubt}".strip()
        if (
            findings
            and all(finding.drop and finding.alone for finding in findings)
            and self._measuring.spec.has_fresh_trees
        ):
            self.outcome.notices.append(_BLIND)
        if findings is not None and not self._interrupted:
            last_measurement.save(
                self._measuring.spec, subject, [*self.choice.failing], findings, self.outcome
            )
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
            Branch(
                name,
                revision.commit,
                finding,
                sum(c.lines or 0 for c in repository.changes(plan.base.tree, revision.tree)),
            )
            for (name, revision), finding in zip(placed, findings, strict=True)
        ]

    def _write_summary(self) -> None:
        save_review(self._session, *review_of(self.outcome))
        self._files.summaries.mkdir(exist_ok=True)
        self.outcome.summary = path = timed_path(self._files.summaries, "summary-", "-review.md")
        write_atomically(path, report_markdown(self._session))

    def _offer(self) -> None:
        outcome, spec = self.outcome, self._spec
        for branch in (branch for branch in outcome.branches if not branch.finding.drop):
            title, body = (
                branch.finding.group.subject,
                pull_request_body(branch, outcome, spec),
            )
            outcome.pull_requests.append(PullRequest(branch.name, title, body))

    def _push(self, publisher: Publisher) -> None:
        outcome, branches = self.outcome, {branch.name: branch for branch in self.outcome.branches}
        for index, request in enumerate(outcome.pull_requests):
            self.say(f"Pushing {request.branch}.")
            path = timed_path(self._files.summaries, "summary-", "-pr-review.md")
            try:
                publisher.publish(branches[request.branch], request, path)
            except UserError as error:
                done = "".join(f"{request_line(each)}\n" for each in outcome.pull_requests[:index])
                raise UserError(f"The branches are made.\n{done}{error.problem}", error.cure) from error
        outcome.published = True
        if not outcome.pull_requests:
            outcome.notices.append("Every branch is flagged for dropping, so none is pushed.")
        outcome.notices += publisher.outdated()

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
