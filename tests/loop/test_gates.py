"""Measuring without a session, and a gate added as docs/reference/architecture.md says."""

from dataclasses import dataclass

from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.measuring.gates import order
from autoresearch_tui.measuring.gates.case import Facts, Finding
from autoresearch_tui.measuring.measurer import own_measurer
from autoresearch_tui.measuring.requests import Compare, Judge
from autoresearch_tui.measuring.rig import Listener, MetricSpec, Rig
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.workspace.repository import Repository
from tests.project import setting


@dataclass(frozen=True)
class Seen(Facts):
    printed: str
    files: list[str]
    added: list[str]


def trial(case):
    files = [case.run(side, "cat value.txt", 60).finished.stdout.strip() for side in Side]
    printed = case.measured.samples[Side.CANDIDATE][-1].ran.finished.stdout.strip()
    yield Seen(printed, files, [line for line in case.diff if line[:1] == "+"][1:])
    yield Finding(Suspicion(SuspicionKind.INPUTS, f"From {files[0]} to {files[1]}."), files[1] == "80")


def test_a_new_gate_flags_rejects_and_gives_evidence_in_the_loop_and_its_audit(project, monkeypatch):
    monkeypatch.setattr(order, "GATES", [*order.GATES, (trial, order.Occasion.KEEP | order.Occasion.AUDIT)])
    project.new().start(setting(90, 80), 2)
    assert project.outcomes() == ["baseline", "gain", "suspect"]
    keep = project.records("decision")[1]
    assert keep["flag"] == "From 100 to 90. (inputs)"
    seen = {"printed": "METRIC cost=90", "files": ["100", "90"], "added": ["+90"]}
    assert keep["evidence"]["gates"] == {"trial": seen}
    assert "Review this: From 100 to 90." in project.run("audit").stdout


def test_two_commits_are_measured_with_no_session(project):
    project.commit({"value.txt": "75\n"})
    repository, metric = Repository(project.folder, "two commits"), MetricSpec("cost", Direction.LOWER)
    rig = Rig.of(repository, "echo METRIC cost=$(cat value.txt)", Settings(), ["value.txt"])
    old, new = repository.find("HEAD~"), repository.head()
    with own_measurer(rig, old, Listener()) as measurer:
        assert measurer.serve(Judge(metric, old, new)).verdict.keep
        assert measurer.serve(Compare(metric, old, new, 60, exact=True)).improvement_pct == 25
    assert not rig.files.folder.exists()
