"""The discovery loop: one untested threat an iteration."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from autoresearch_tui.agents.base import Agent, Proposal, Task
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, decode_typed, write_atomically
from autoresearch_tui.jobs.stop_rules import Stop, StopRule
from autoresearch_tui.loop.agent.turn import AgentTurns
from autoresearch_tui.loop.control import notes_for_turn
from autoresearch_tui.loop.record.result import Count, Result
from autoresearch_tui.loop.runner import Scheduler
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.reports.gains import FOUND_METRIC
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workflows.security.assessment import SecurityAudit
from autoresearch_tui.workflows.security.discovery import prompts
from autoresearch_tui.workflows.security.discovery.confirming import Unconfirmed, confirm
from autoresearch_tui.workflows.security.discovery.prompts import Assignment
from autoresearch_tui.workflows.security.session import write_tests
from autoresearch_tui.workflows.security.sources import is_regular
from autoresearch_tui.workflows.security.testing import Tester, TestRun
from autoresearch_tui.workflows.security.threats import TABLE_HEAD, ThreatRecord, coverage, parse_model
from autoresearch_tui.workflows.security.vocabulary import OPEN_METRIC, Severity
from autoresearch_tui.workspace.base import saved_notice
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.tree import Tree

_MOST_ATTEMPTS = 2
_EXHAUSTED = Stop(
    StopRule.EXHAUSTED,
    "Every threat has been tried, and the agent knows no further one.",
    "Add your own to .autoresearch/security/threat-model.md.",
)
_LARGEST_DRAFT = 200_000


def next_trial(trials: list[ThreatRecord]) -> ThreatRecord | None:
    """Critical threats first, then those in untested categories, then by severity. Second attempts come last."""
    stride, owasp = coverage(trials)

    def order(trial: ThreatRecord) -> tuple[int, ...]:
        threat = trial.threat
        covered = (threat.stride in stride) + (threat.owasp in owasp)
        return trial.attempts, threat.severity is not Severity.CRITICAL, covered, threat.severity.rank

    return min(
        (t for t in trials if not t.is_tested and t.attempts < _MOST_ATTEMPTS), key=order, default=None
    )


class Discovery:
    def __init__(self, audit: SecurityAudit, session: OpenSession) -> None:
        self._audit, self._session = audit, session
        self.head = session.spec.repository.head()
        self.tester = Tester(audit.config, session.job.cancelled, session.spec.owner, session.spec)
        self._complaint = ""

    @classmethod
    @contextmanager
    def opened(cls, audit: SecurityAudit, session: OpenSession) -> Iterator["Discovery"]:
        discovery, refs = cls(audit, session), session.spec.refs
        head = discovery.head
        if (left := refs.tip()) and not session.spec.repository.is_ancestor(left, head):
            session.job.warn(saved_notice(refs.hold_unverified(left)))
        refs.move(head, expected=left)  # The guards on an agent's turn expect a branch.
        try:
            session.workspace.open(head, session.benchmark.set_up)
            session.budget.start_clock()
            discovery._take_baseline()
            yield discovery
        finally:
            refs.delete(expected=head)

    def fresh_tree(self, revision: Revision | None = None) -> Tree:
        self._session.workspace.assign(Side.CANDIDATE, revision or self.head)
        return self._session.workspace.stage(Side.CANDIDATE)

    def run(self, agent: Agent) -> Stop:
        self._drafter = Drafter(agent, self._audit.files.session)
        self._turns = AgentTurns(self._session, self._drafter)
        scheduler = Scheduler(
            self._session, lambda result: _EXHAUSTED if result.outcome is Outcome.EMPTY else None
        )
        return scheduler.run([self._step])

    def _take_baseline(self) -> None:
        session = self._session
        for trial, finding in self._audit.sealed():
            session.status.enter(Phase.CALIBRATING, f"running {finding.rule}.py")
            outcome = self.tester.recheck(trial.test, self.fresh_tree().project)
            session.job.raise_if_cancelled()
            trial.passes_now = outcome.kind == "passes"
            if outcome.kind == "broken" and finding.counts:
                session.job.warn(
                    f"{finding.rule}.py no longer runs, so its finding stays open. {outcome.detail}."
                )
        report = self._audit.save()
        result = Result(
            session.history.next_run, Outcome.BASELINE, report.headline, "scanners and sealed tests"
        )
        result.count = self._count(report.figures)
        session.recorder.baseline(result, FOUND_METRIC, Direction.HIGHER, "", name="security-discovery")

    def _count(self, figures: Mapping[str, int]) -> Count:
        others = {name: value for name, value in figures.items() if name != OPEN_METRIC}
        return Count(self.head, figures[OPEN_METRIC], others)

    def _step(self, result: Result) -> None:
        audit = self._audit
        trial = next_trial([trial for trial in audit.trials() if trial.threat.id in audit.model.threats])
        result.is_free = trial is None
        try:
            if trial:
                self._test(trial, result)
            else:
                self._model(result)
        finally:
            if trial:
                result.description = one_line(trial.threat.text, 300)
            result.reason = one_line(result.reason)
            result.count = self._count(audit.save().figures)

    def _draft(self, assignment: prompts.Assignment, result: Result) -> str:
        self._drafter.assignment = assignment
        try:
            self._turns.propose(result, self.head)
        finally:
            result.attempt = None  # Whatever the agent changes in the code is never kept.
            result.outputs |= {"prompt.md": self._drafter.prompt, assignment.file: self._drafter.draft}
        return self._drafter.draft

    def _model(self, result: Result) -> None:
        audit, path = self._audit, self._audit.files.threat_model
        draft = self._draft(prompts.modelling(audit.model, audit.report().open, self._complaint), result)
        result.description = "extend the threat model" if audit.model.threats else "draft the threat model"
        try:
            drafted = parse_model(draft, "The agent's threat model")
        except UserError as error:
            self._complaint = str(error)
            raise Rejected(Outcome.AGENT_FAILED, error.problem) from error
        self._complaint = ""
        new = [threat for key, threat in drafted.threats.items() if key not in audit.model.threats]
        if not new:
            raise Rejected(Outcome.EMPTY, "The agent added no threat.")
        if path.exists():  # It may hold the user's own words.
            audit.add_to_model(f"\n## Further threats\n\n{TABLE_HEAD}" + "".join(t.row for t in new))
        else:
            write_atomically(path, draft)
            audit.model = drafted
        result.outcome, result.reason = (
            Outcome.GAIN,
            f"{counted(len(new), 'threat')} to test, in {path.name}.",
        )

    def _test(self, trial: ThreatRecord, result: Result) -> None:
        audit, job, threat = self._audit, self._session.job, trial.threat
        source = self._draft(prompts.testing(trial, audit.model, audit.report().open), result)
        job.status.enter(Phase.CHECKING, threat.text)

        def run(source: str, tree: Tree) -> TestRun:
            outcome = self.tester.run(source, tree.project)
            job.raise_if_cancelled()
            result.outputs.setdefault("check.log", outcome.output)
            return outcome

        try:
            trial.finding = confirm(threat, source, self.fresh_tree, run)
        except Unconfirmed as doubt:
            trial.verdict, trial.reason = "unconfirmed", str(doubt)
        else:
            trial.verdict, trial.reason = "held", "The test passes: the code withstands it."
        if finding := trial.finding:
            trial.verdict, trial.test = "confirmed", source
            trial.reason = f"{finding.severity.title()}, at {finding.place}: {finding.title}"
        trial.attempts += 1
        audit.history.trials[threat.id] = trial
        write_tests(audit.files, audit.history.sealed_tests, only=threat.id)
        result.outcome = Outcome.GAIN if trial.finding else Outcome(trial.verdict)
        result.reason = f"{trial.verdict.title()}. {trial.reason}"


class Drafter:
    assignment: Assignment

    def __init__(self, agent: Agent, files: SessionFiles) -> None:
        self._agent, self._files = agent, files
        self.name, self.reports_cost = agent.name, agent.reports_cost
        self.prompt = self.draft = ""

    def propose(self, task: Task) -> Proposal:
        assignment, self.draft = self.assignment, ""
        notes = [f"- {one_line(note.text, 1000)}\n" for note in notes_for_turn(self._files)]
        self.prompt = assignment.prompt + "".join(["\n# Notes from the user\n\n", *notes] if notes else [])
        path = task.folder / assignment.file
        path.write_text(assignment.draft, encoding="utf-8")
        try:
            proposal = self._agent.propose(
                replace(
                    task,
                    prompt=self.prompt,
                    files_in_scope=lambda: [assignment.file, *task.files_in_scope()],
                    env={
                        **task.env,
                        "AUTORESEARCH_ROLE": assignment.role,
                        "AUTORESEARCH_DRAFT": assignment.file,
                    },
                )
            )
            if is_regular(path) and path.stat().st_size <= _LARGEST_DRAFT:
                self.draft = redact(decode_typed(path.read_bytes()))
            return proposal
        finally:
            if not path.is_dir():
                path.unlink(missing_ok=True)
