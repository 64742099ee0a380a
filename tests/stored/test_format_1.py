"""A session, a security audit and a tournament as format 1 wrote them. Every release must open them whole."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.autoreason.stage import Stage
from tests.project import by_run

OUTCOMES = ["baseline", "gain", "worse", "failed_check", "benchmark_failed", "gain", "undone"]


@pytest.fixture
def stored(project):
    """The history and the session's files, as after copying a project to another machine."""
    saved = json.loads(Path(__file__).with_name("format-1.json").read_text(encoding="utf-8"))
    history = saved["git_fast_export"].encode()
    subprocess.run(["git", "fast-import", "--force", "--quiet"], cwd=project.root, input=history, check=True)
    project.git("reset", "--hard")
    for name, text in saved["files"].items():
        project.write({f".autoresearch/{name}": text.replace("/projects/", f"{project.root.parent}/")})
    for name in saved["executable"]:
        (project.files.folder / name).chmod(0o755)
    return project


def test_it_reads_as_it_was_written(stored):
    stored.run("validate")
    report = json.loads(stored.run("export", "--format", "json").stdout)
    assert (report["metric"], report["baseline"], report["best"], report["best_run"]) == ("cost", 100, 80, 6)
    assert [run["outcome"] for run in report["history"]] == OUTCOMES
    assert [run["value"] for run in report["history"]] == [100, 90, 95, None, None, 80, 70]
    listed = json.loads(stored.run("sessions", "--json").stdout)
    assert {entry["kind"]: entry["runs"] for entry in listed} == {
        "current": 7,
        "security": 3,
        "tournament": 1,
    }


def test_the_loop_goes_on_from_it_and_finalizes(stored):
    stored.start(by_run(*[":"] * 6, "echo 60 > value.txt"), 1)
    assert "try a round number" in stored.prompt(8)
    assert (stored.status()["baseline"], stored.best()) == (100, "60")
    (group,) = json.loads(stored.run("finalize", "--yes", "--json").stdout)["groups"]
    assert group["runs"] == [2, 6, 8]


def test_its_findings_recur(stored):
    findings = json.loads(stored.run("security", "0", "--diff", "--json").stdout)["findings"]
    assert [finding["change"] for finding in findings] == ["recurring"] * 5


def test_its_tournament_resumes_without_repeating_a_call(stored):
    stored.write({"unrelated.txt": "Stage commits something."})
    stage = Stage(stored)
    assert stage.play("--max-passes", 2)["winners"] == ["B", "A"]
    assert len(stage.prompts("critic")) == 1
