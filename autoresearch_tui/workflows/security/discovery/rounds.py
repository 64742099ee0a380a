"""The discovery loop: one untested threat an iteration."""

from functools import partial

from autoresearch_tui.agents.base import Agent
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.result import Rejected, Result
from autoresearch_tui.loop.stops import Stop
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workflows.security.audit import Audit
from autoresearch_tui.workflows.security.discovery import prompts
from autoresearch_tui.workflows.security.discovery.confirming import Unconfirmed, confirm
from autoresearch_tui.workflows.security.discovery.drafter import Drafter
from autoresearch_tui.workflows.security.session import write_tests
from autoresearch_tui.workflows.security.testing import Outcome, Tester
from autoresearch_tui.workflows.security.threats import TABLE_HEAD, Trial, coverage, parse_model
from autoresearch_tui.workflows.security.vocabulary import Severity
from autoresearch_tui.workflows.security.workbench import Workbench
from autoresearch_tui.workspace.tree import Tree

_MOST_ATTEMPTS = 2
_EXHAUSTED = Stop(
    "exhausted",
    "Every threat has been tried, and the agent knows no further one.",
    "Add your own to .autoresearch/security/threat-model.md.",
)


def next_trial(trials: list[Trial]) -> Trial | None:
    """Critical threats first, then those in untested categories, then by severity. Second attempts come last."""
    stride, owasp = coverage(trials)

    def order(trial: Trial) -> tuple[int, ...]:
        threat = trial.threat
        covered = (threat.stride in stride) + (threat.owasp in owasp)
        return trial.attempts, threat.severity is not Severity.CRITICAL, covered, threat.severity.rank

    return min(
        (t for t in trials if not t.is_tested and t.attempts < _MOST_ATTEMPTS), key=order, default=None
    )


class Rounds:
    def __init__(self, audit: Audit, bench: Workbench, tester: Tester, agent: Agent) -> None:
        self._audit, self._bench, self._tester = audit, bench, tester
        self._drafter = Drafter(agent, audit.files.session)
        self._ask = bench.turns_of(self._drafter)
        self._complaint = ""

    def run(self) -> Stop:
        audit, bench = self._audit, self._bench
        while (stop := bench.next_stop()) is None:
            trial = next_trial([trial for trial in audit.trials() if trial.threat.id in audit.model.threats])
            result = bench.conduct(partial(self._test, trial) if trial else self._model)
            if trial:
                result.description = one_line(trial.threat.text, 300)
            bench.record(result, audit.save().figures, is_trial=trial is not None)
            if result.halt or result.outcome == "empty":
                return result.halt or _EXHAUSTED
        return stop

    def _draft(self, assignment: prompts.Assignment, result: Result) -> str:
        self._drafter.assignment = assignment
        try:
            self._ask(result)
        finally:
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
            raise Rejected("agent_failed", error.problem) from error
        self._complaint = ""
        new = [threat for key, threat in drafted.threats.items() if key not in audit.model.threats]
        if not new:
            raise Rejected("empty", "The agent added no threat.")
        if path.exists():  # It may hold the user's own words.
            audit.add_to_model(f"\n## Further threats\n\n{TABLE_HEAD}" + "".join(t.row for t in new))
        else:
            write_atomically(path, draft)
            audit.model = drafted
        result.outcome, result.reason = "gain", f"{counted(len(new), 'threat')} to test, in {path.name}."

    def _test(self, trial: Trial, result: Result) -> None:
        audit, bench, threat = self._audit, self._bench, trial.threat
        source = self._draft(prompts.testing(trial, audit.model, audit.report().open), result)
        bench.enter("checking", threat.text)

        def run(source: str, tree: Tree) -> Outcome:
            outcome = self._tester.run(source, tree.project)
            bench.raise_if_cancelled()
            result.outputs.setdefault("check.log", outcome.output)
            return outcome

        try:
            trial.finding = confirm(threat, source, bench.fresh_tree, run)
        except Unconfirmed as doubt:
            trial.verdict, trial.reason = "unconfirmed", str(doubt)
        else:
            trial.verdict, trial.reason = "held", "The test passes: the code withstands it."
        if finding := trial.finding:
            trial.verdict, trial.test = "confirmed", source
            trial.reason = f"{finding.severity.title()}, at {finding.place}: {finding.title}"
        trial.attempts += 1
        audit.ledger.trials[threat.id] = trial
        write_tests(audit.files, audit.ledger.sealed_tests, only=threat.id)
        result.outcome = "gain" if trial.finding else trial.verdict
        result.reason = f"{trial.verdict.title()}. {trial.reason}"
