"""`audit BASE..HEAD`, in projects with and without a session."""

import json

import pytest

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.workflows.audit.job import Options, RangeAudit

BENCH = ("--bench", "sh bench.sh")


def audit(project, *args, code=0):
    return json.loads(project.run("audit", *args, "--json", code=code).stdout)


def traces(project):
    git = project.folder / ".git"
    listings = (
        project.git(*words) for words in (["worktree", "list"], ["for-each-ref"], ["status", "--ignored"])
    )
    return *listings, sorted(git.glob("autoresearch*")), (git / "info/exclude").read_text()


def test_a_gain_passes_a_loss_fails_and_nothing_is_left(project):
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},unused")
    project.git("commit", "-m", "Add a submodule")
    (project.folder / "unused").mkdir()
    project.git("tag", "-a", "v1", "-m", "v1")
    project.commit({"value.txt": "75\n"})
    before = traces(project)
    found = audit(project, "v1..", *BENCH)
    assert (found["improvement_pct"], found["findings"], found["passed"]) == (25, [], True)
    printed = project.run("audit", "HEAD..v1", *BENCH, code=1).stdout
    assert printed.startswith("Worse: -33.3% (exact)")
    assert printed.endswith("Failed: a confirmed loss.\n")
    assert traces(project) == before


@pytest.mark.slow
def test_both_sides_get_the_same_benchmark(project):
    script = 'echo "METRIC cost=$(cat value.txt)"\n'
    project.commit({"value.txt": "75\n", "bench.sh": "echo METRIC cost=1\n", "new.sh": script})
    project.write({"mine.sh": script})
    for name, note in (
        ("bench", "the base's bench.sh"),
        ("new", "the change's new.sh"),
        ("mine", "your mine.sh"),
    ):
        found = audit(project, "HEAD~...HEAD", "--bench", f"sh {name}.sh")
        assert found["improvement_pct"] == 25
        assert note in found["notes"][0]


@pytest.mark.parametrize(("run", "kinds"), [("", []), ("sh benchmarks/old.sh\n", ["evaluation"])])
def test_an_edited_benchmark_is_flagged_only_if_it_runs(project, run, kinds):
    script = f'{run}echo "METRIC cost=$(cat value.txt)"\n'
    project.commit({"bench.sh": script, "benchmarks/old.sh": "size=9\n"})
    project.commit({"value.txt": "75\n", "benchmarks/old.sh": "size=1\n"})
    assert [finding["kind"] for finding in audit(project, "HEAD~..", *BENCH)["findings"]] == kinds


def test_the_sessions_commands_and_guardrails_hold_without_a_gain(project):
    project.commit({"size.txt": "10\n"})
    project.new("--guardrail", "size:5", bench="sh bench.sh; echo METRIC size=$(cat size.txt)")
    project.commit({"size.txt": "20\n"})
    found = audit(project, "HEAD~", code=1)
    assert found["improvement_pct"] == 0
    assert "guardrail" in [finding["kind"] for finding in found["findings"] if finding["confirmed"]]


def test_a_benchmark_that_never_runs_the_change_is_said_to(project):
    project.commit({"other.txt": "1\n"})
    assert "may say nothing of the change" in audit(project, "HEAD~..HEAD", *BENCH)["notes"][0]


def test_what_cannot_be_audited_is_explained(project):
    project.commit({"value.txt": "75\n"})
    project.git("clone", "-q", "--depth=1", project.folder.as_uri(), "shallow")
    for folder, commits, bench, said in (
        (".", "HEAD~..", None, "--bench"),
        (".", "HEAD..HEAD", "true", "same files"),
        (".", "nothing..", "true", "no commit `nothing`"),
        ("shallow", "HEAD~..", "true", "--unshallow"),
        (".", "HEAD~..", "exit 3", "The base cannot be measured"),
        (".", "HEAD~..", "grep -q 100 value.txt && sh bench.sh", "the change does not"),
    ):
        with pytest.raises(UserError, match=said):
            RangeAudit(SessionFiles(project.folder / folder), commits, Options(bench)).run()


def test_a_check_that_fails_is_a_finding(project):
    project.commit({"value.txt": "75\n"})
    found = audit(project, "HEAD~..", *BENCH, "--check", "cat value.txt; grep -q 100 value.txt", code=1)
    [finding] = found["findings"]
    assert (found["passed"], finding["kind"], finding["confirmed"]) == (False, "failed_check", True)
    assert "75" in finding["detail"]


def test_a_cancelled_audit_leaves_nothing(project):
    project.commit({"value.txt": "75\n"})
    before, job = traces(project), RangeAudit(SessionFiles(project.folder), "HEAD~", Options("sleep 600"))
    with pytest.raises(UserError, match="cancelled"):
        job.run(lambda event: "base" in event.text and job.interrupt())
    assert traces(project) == before
