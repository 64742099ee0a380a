"""The example workflows. Their steps run as a runner would run them, each time in a fresh shallow clone."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from autoresearch_tui.contract.settings import save_setting
from tests.project import by_run
from tests.workflows.test_sync import clone, publish

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "examples/github-actions").glob("*.yml"))
SECRETS = {"${{ github.token }}": "dummy", "${{ secrets.ANTHROPIC_API_KEY }}": "dummy-key-2"}
BENCH = 'test -z "$GH_TOKEN" && echo "METRIC cost=$(($(cat value.txt) + $(cat second.txt)))"\n'
ONE_RUN = {"RUNS": "1", "MAX_COST_USD": ""}


def load(name):
    workflow = yaml.safe_load((ROOT / "examples/github-actions" / name).read_text())
    (job,) = workflow["jobs"].values()
    return workflow, job["steps"]


def test_actionlint_finds_nothing():
    path = f"{ROOT}/.actionlint/bin{os.pathsep}{os.environ['PATH']}"
    if not (program := shutil.which("actionlint", path=path)):
        pytest.skip("needs actionlint, on PATH or in .actionlint/")
    done = subprocess.run([program, *EXAMPLES], env={"PATH": path}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_no_script_is_built_from_an_event_and_a_fork_gets_no_secret():
    for name, triggers in (
        ("nightly.yml", {"schedule", "workflow_dispatch"}),
        ("audit.yml", {"pull_request"}),
    ):
        workflow, steps = load(name)
        assert set(workflow[True]) == triggers  # YAML reads `on` as true.
        assert not any("${{" in step.get("run", "") for step in steps)
        assert steps[0]["with"]["persist-credentials"] is False
    assert workflow["permissions"] == {"contents": "read"}
    assert "${{" not in str([workflow["env"], workflow["jobs"]])


def run_workflow(name, checkout, filled_in, *, installs=False):
    """Returns the exit code, the log and the summary. The session has a scripted agent, so none is installed."""
    workflow, steps = load(name)
    temp = checkout.root.with_name(f"{checkout.root.name}-temp")
    temp.mkdir()
    (path := temp / "path").touch()
    (summary := temp / "summary").touch()
    assert filled_in.keys() <= workflow["env"].keys()
    env = {
        **{name: value for name, value in os.environ.items() if name != "GH_TOKEN"},
        **workflow["env"],
        **filled_in,
        "TOOL_SOURCE": str(ROOT),
        "RUNNER_TEMP": str(temp),
        "GITHUB_PATH": str(path),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_REF_NAME": "main",
        "HOME": str(temp),
        "XDG_CACHE_HOME": str(temp / "cache"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        # pip builds and installs the tool, and finds its dependencies here.
        "PYTHONPATH": sysconfig.get_path("purelib"),
        **{
            "PIP_NO_INDEX": "1",
            "PIP_NO_DEPS": "1",
            "PIP_NO_BUILD_ISOLATION": "0",
            "PIP_IGNORE_INSTALLED": "1",
        },
    }
    code, log = 0, ""
    left_out = ["Install the agent"]
    if not installs:  # It is slow, and the same in both workflows.
        left_out.append("Install autoresearch-tui")
        path.write_text(f"{Path(sys.executable).parent}\n")
    for step in steps[1:]:
        if step["name"] in left_out or (code and not step.get("if", "").startswith("always()")):
            continue
        own = {key: SECRETS[value] for key, value in step.get("env", {}).items()}
        places = [*path.read_text().splitlines(), env["PATH"]]
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=checkout.root,
            env=env | own | {"PATH": os.pathsep.join(places)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        code, log = code or done.returncode, log + done.stdout
    return code, log, summary.read_text()


@pytest.mark.slow
def test_the_audit_fails_a_pull_request_that_is_worse(project):
    assert load("audit.yml")[1][1] == load("nightly.yml")[1][1]
    publish(project)
    project.git("switch", "-qc", "worse")
    project.commit({"value.txt": "150\n"})
    project.git("switch", "-q", "main")
    project.commit({"other.txt": "main has moved\n"})
    project.git("merge", "-q", "--no-edit", "worse")
    project.git("push", "-q", "origin", "HEAD:refs/pull/1/merge")
    checkout = clone(project, "runner")
    depth = load("audit.yml")[1][0]["with"]["fetch-depth"]
    checkout.git("fetch", "-q", f"--depth={depth}", "origin", "refs/pull/1/merge")
    checkout.git("switch", "-q", "--detach", "FETCH_HEAD")
    code, log, summary = run_workflow("audit.yml", checkout, {"BENCH": "sh bench.sh"}, installs=True)
    assert code == 1, log
    assert summary.startswith("    Worse: "), log
    assert "Failed: a confirmed loss" in summary


@pytest.mark.slow
def test_each_night_goes_on_in_a_fresh_clone_and_offers_only_what_is_new(project, github):
    project.commit({"second.txt": "100\n", "bench.sh": BENCH})
    project.git("remote", "add", "origin", github.bare.as_uri())
    project.git("push", "-q", "origin", "main")
    project.new("--scope", "second.txt")
    first, second = (f"echo 50 > {name}.txt; echo Halve the {name}" for name in ("value", "second"))
    third = "echo 25 > second.txt; echo Halve it again"
    agent = f'test -z "$GH_TOKEN" || exit 1\n{by_run(first, "true", second, third)}'
    save_setting(project.files, "agent_cmd", project.script(agent))
    project.run("sync")

    code, log, _ = run_workflow("nightly.yml", clone(project, "monday"), ONE_RUN)
    assert code == 0, log
    (draft,) = github.pulls
    assert (draft["title"], draft["isDraft"], draft["baseRefName"]) == ("Halve the value", True, "main")
    assert "| 200 | 150 |" in draft["body"]

    project.git("fetch", "-q", "origin", draft["headRefName"])
    project.git("merge", "-q", "--squash", "FETCH_HEAD")
    project.commit({})
    project.commit({"other.txt": "main has moved\n"})
    project.git("push", "-q", "origin", "main")
    draft["state"] = "MERGED"

    code, log, _ = run_workflow("nightly.yml", clone(project, "tuesday"), ONE_RUN)
    assert code == 0, log
    _, draft = github.pulls
    assert draft["title"] == "Halve the second"
    assert github.git("diff", "--name-only", "main", draft["headRefName"]) == "second.txt"

    code, log, _ = run_workflow("nightly.yml", clone(project, "wednesday"), ONE_RUN)
    assert (code, len(github.pulls)) == (0, 2), log
    assert github.git("show", f"{draft['headRefName']}:second.txt") == "25"
    project.run("sync")
    assert project.outcomes() == ["baseline", "gain", "baseline", "gain", "gain"]
