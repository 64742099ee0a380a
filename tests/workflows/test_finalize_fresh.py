"""What finalize calls proved has passed everything on a checkout that holds no leftovers."""

import json

import pytest

from tests.project import by_run, setting
from tests.workflows.finalizing import SUM, finalize, optimised, review_branches

BUILD = "mkdir -p build && cp src/* build/"
ONE_GAIN = "echo 90 > src/a; echo lower a"


@pytest.mark.slow
def test_a_keep_that_works_only_on_a_stale_build_is_neither_audited_nor_proved(project, tmp_path):
    # The file outside stands in for whatever let the loop keep the rename.
    (lenient := tmp_path / "lenient").touch()
    project.commit({".gitignore": "build\n"})
    bench = f"{BUILD} && {{ test -e build/b || test -e {lenient}; }} || exit 1\n{SUM}"
    optimised(project, "mv src/b src/e; echo 90 > src/e; echo rename b", bench=bench)
    lenient.unlink()
    assert "fresh checkout" in project.run("finalize", code=1).stderr
    assert review_branches(project) == []
    assert "fresh checkout" in project.run("audit", code=1).stderr


@pytest.mark.slow
def test_no_group_is_measured_on_what_another_tree_or_set_up_left(project):
    project.commit({".gitignore": "build\n"})
    optimised(project, ONE_GAIN, "rm src/b; echo drop b")
    project.write({".autoresearch/autoresearch.sh": SUM.replace("src", "build")})
    result = finalize(project, "--setup", BUILD)
    assert [group["alone"]["best"] for group in result["groups"]] == [390, 300]
    assert result["proved"] is True


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["holdout", "guardrail"])
def test_the_holdout_and_the_guardrails_are_held_against_the_base(project, tmp_path, limit):
    harm = f"$(test -e {tmp_path}/harm && grep -q 90 src/a && echo 20 || echo 10)"
    options = ("--holdout", f"echo METRIC cost={harm}") if limit == "holdout" else ("--guardrail", "mb:5")
    optimised(project, ONE_GAIN, bench=f"{SUM}echo METRIC mb={harm}\n", options=options)
    assert limit in project.run("finalize").stdout.partition("Proved")[2]
    (tmp_path / "harm").touch()
    assert limit in project.run("finalize", code=1).stderr.partition("error:")[2]


@pytest.mark.slow
def test_a_holdout_that_the_base_cannot_run_proves_nothing(project):
    optimised(project, ONE_GAIN)
    with project.files.settings.open("a") as settings:
        settings.write('holdout = "grep -q 90 src/a && echo METRIC cost=1"\n')
    result = finalize(project)
    assert (len(result["branches"]), result["proved"]) == (1, False)
    unmeasured = project.run("finalize", "--no-measure").stdout
    assert ("Proved" in unmeasured, "Nothing was run" in unmeasured) == (False, True)


@pytest.mark.slow
def test_the_set_up_and_links_of_a_start_are_remembered_but_not_by_a_clone(project, tmp_path):
    project.commit({".gitignore": "data\nready\n"})
    project.write({"data": "mine\n"})
    project.new(bench="test -e data && test -e ready && sh bench.sh")
    project.start(setting(90), 1, "--setup", "touch ready", "--link", "data")
    project.start("true", 0, "--setup", "false", code=1)
    assert "set-up: touch ready" in project.run("finalize", "--dry-run").stdout
    assert json.loads(project.run("audit", "--json").stdout)["best"] == 90
    assert finalize(project)["proved"]
    written = [path for path in project.files.folder.rglob("*") if path.is_file()]
    assert not any(b"touch ready" in path.read_bytes() for path in written)

    with project.files.settings.open("a") as settings:
        settings.write('setup = "echo > ready"\n')
    assert "set-up: echo > ready" in project.run("finalize", "--dry-run").stdout


@pytest.mark.slow
def test_in_place_is_remembered_and_never_called_proved(project):
    project.new(bench=f"cd {project.folder} && sh bench.sh")
    project.start(by_run("echo 90 > value.txt; echo lower it"), 1, "--in-place")
    said = project.run("finalize").stdout
    assert ("+10.0%" in said, "Proved" in said, "--no-in-place" in said) == (True, False, True)


def test_experiment_names_settings_for_flags_and_follows_the_last_start(project):
    project.new(bench="echo METRIC cost=1")
    said = project.run("experiment", "-m", "baseline", code=1).stderr
    assert ("`--" in said, "`skip_proof = true`" in said) == (False, True)
    project.start("true", 0, "--skip-proof")
    project.write({"value.txt": "90\n"})
    project.run("experiment", "-m", "lower it")


@pytest.mark.slow
def test_in_place_our_own_commits_are_not_saved_as_unfinished_work(project, monkeypatch):
    turns = by_run("echo 90 > value.txt", "mv other.txt moved.txt; echo 80 > value.txt")
    project.new("--in-place", "--check", "sleep ${NAP:-0}", scope=".").start(turns, 2)
    monkeypatch.setenv("NAP", "1")  # A commit made a second later has another id.
    done = project.run("finalize")
    assert "Unfinished" not in done.stdout + done.stderr
    assert "unverified" not in project.git("for-each-ref")
