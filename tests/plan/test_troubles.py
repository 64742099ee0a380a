"""`plan --yes` on projects whose benchmark fails, whose tests are flaky, or whose scope is risky."""

import shutil

import pytest

from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.metric import format_duration

PACKAGE = {
    "pyproject.toml": '[build-system]\nrequires = []\n[project]\nname = "shapes"\n',
    "shapes/__init__.py": "COST = 5\n",
}


@pytest.mark.parametrize(
    ("code", "error"),
    [("open('cases/absent.txt')", "FileNotFoundError"), ("import rival", "No module named 'rival'")],
)
def test_a_failing_benchmark_is_shown_and_nothing_is_installed_for_it(project_of, code, error):
    bench = f"import sys\nsys.tracebacklimit = 0\n{code}\n"
    project = project_of({**PACKAGE, "bench.py": bench, "tests/test_it.py": "def test_it(): pass\n"})
    done = project.run("plan", "faster", "--yes", code=1)
    assert error in done.stderr
    assert "Setting up" not in done.stderr
    assert "Running the check" not in done.stderr


def test_a_flaky_check_gets_more_tries_and_still_stops_a_broken_change(costly, tmp_path):
    every_other_time = f"if rm {tmp_path}/failed; then true; else touch {tmp_path}/failed; false; fi"
    check = f". ./cost.sh && test $cost -gt 0 && {every_other_time}"
    assert "The check is flaky" in costly.run("plan", "faster", "--yes", "--check", check).stderr
    costly.start("case $AUTORESEARCH_RUN in 2) echo cost=0;; *) echo cost=90;; esac > cost.sh", 2)
    assert costly.outcomes()[-2:] == ["failed_check", "gain"]


@pytest.mark.slow
def test_a_flaky_test_is_left_out_of_the_timing_but_not_of_the_check(project_of, tmp_path):
    tests = (
        "import os, shapes\ndef test_sound(): assert shapes.COST\n"
        f"def test_flaky(): assert os.path.exists('{tmp_path}/seen') or os.mkdir('{tmp_path}/seen')\n"
    )
    project = project_of({**PACKAGE, "tests/test_it.py": tests})
    assert "flaky (tests/test_it.py::test_flaky)" in project.run("plan", "faster tests", "--yes").stderr
    assert "--deselect=tests/test_it.py::test_flaky" in project.files.benchmark.read_text()
    assert "deselect" not in load_settings(project.files).check


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("makefile", "check"),
    [
        (".PHONY: test\nall:\ntest: all\n\t@sh cost.sh\n", "make test"),
        ("test := 1\nlint check::\n\t@sh cost.sh\n", "make check"),
        ("test-data:\n", None),
    ],
)
def test_the_makefiles_tests_are_the_check(costly, programs, makefile, check):
    (programs / "make").symlink_to(shutil.which("make", path="/usr/bin:/bin:/usr/local/bin"))
    costly.commit({"Makefile": makefile})
    costly.run("plan", "faster", "--yes")
    assert load_settings(costly.files).check == check


@pytest.mark.slow
def test_a_scope_that_computes_the_metric_draws_a_warning(project_of):
    project = project_of(
        {"train.py": "import model\nprint('val loss:', model.LOSS)\n", "model.py": "LOSS = 2\n"}
    )
    said = project.run("plan", "lower validation loss", "--yes").stderr
    assert "computes the metric: train.py." in said
    said = project.run("plan", "lower validation loss", "--yes", "--scope", "model.py").stderr
    assert "computes the metric" not in said


def test_a_fast_run_is_given_in_milliseconds():
    shown = [format_duration(seconds) for seconds in (0, 0.0002, 0.012, 0.0996, 1.24)]
    assert shown == ["0.0s", "1ms", "12ms", "0.1s", "1.2s"]


def test_an_input_that_a_failure_only_names_is_offered_and_a_program_is_not(project_of):
    bench = "echo './built words'\ncat words >/dev/null 2>&1 && echo METRIC cost=1\n"
    project = project_of({"bench.sh": bench, "count.c": "int n;\n", ".gitignore": "words\nbuilt\n"})
    (project.folder / "words").write_text("some input\n")
    (project.folder / "built").touch(0o755)
    done = project.run("plan", "faster", "--yes", code=1)
    assert "offers: Link words, which git does not hold." in done.stderr
    assert "Link built" not in done.stderr
    assert "Languages    *.c" in done.stdout + done.stderr


def test_no_link_is_guessed_where_the_output_names_another_cause(project_of):
    bench = "import sys\nsys.tracebacklimit = 0\nprint('saving to model.pkl')\nimport rival\n"
    files = {**PACKAGE, "bench.py": bench, "requirements.txt": "other\n", ".gitignore": "*.pkl\n"}
    project = project_of(files)
    (project.folder / "model.pkl").touch()
    said = project.run("plan", "faster", "--yes", code=1).stderr
    assert "offers: Install" in said
    assert "Link model.pkl" not in said
