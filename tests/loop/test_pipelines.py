"""A failure inside a pipeline counts, unless the unchanged code fails there too."""

import re
import sys

import pytest

from autoresearch_tui.measuring.pipelines import WatchedScript
from autoresearch_tui.system import process
from tests.project import setting

BREAKS_AT_1 = "sh bench.sh; test $(cat value.txt) != 1\n"


@pytest.mark.parametrize(
    ("bench", "options", "outcome"),
    [
        ("sh fragile.sh | tee /dev/null", (), "benchmark_failed"),
        ("sh bench.sh", ("--check", "sh fragile.sh | tail"), "failed_check"),
        ("sh bench.sh", ("--holdout", "sh fragile.sh | cat"), "holdout"),
        ("sh bench.sh", ("--check", "sh fragile.sh | tail", "--in-place"), "failed_check"),
    ],
)
def test_a_pipe_hides_no_failure(project, bench, options, outcome):
    project.commit({"fragile.sh": BREAKS_AT_1})
    project.new(*options, bench=bench).start(setting(1, 50), 2)
    assert project.outcomes()[1:] == [outcome, "gain"]


def test_what_fails_on_the_unchanged_code_is_normal_and_is_told(project):
    project.new(
        *("--setup", "false | cat", "--holdout", "(sh bench.sh; exit 4) | cat"),
        *("--check", "grep absent value.txt | wc -l"),
        bench="(sh bench.sh; yes) | head -1; (exit 3) | cat",
    )
    done = project.start(setting(50), 1)
    assert project.outcomes()[1:] == ["gain"]
    assert "`(exit 3)` fails with exit code 3" in done.stdout + done.stderr
    assert "grep absent value.txt` " not in done.stderr
    assert "`false` fails with exit code 1" in done.stdout + done.stderr


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    ("script", "codes"),
    [
        ("(exit 3) | (cat; exit 4) | cat; echo é $0", [3, 4]),
        ("set -e; x=$(sh -c 'echo 1; exit 2' 2>&1 | tail -1); echo $x", [2]),
        ("f() { false | cat; }; cd / && f > /dev/null | cat", [1]),
        ("sh <<EOF | cat\necho a; exit 5\nEOF", [5]),
        ("sh <<EOF 2>&1 | cat | cat\necho a; exit 5\nEOF", [5]),
        ("! false | grep x", [1]),
        ("A=1 sh -c 'exit 6' |\n  # why\n  cat", [6]),
        ("for n in 1 2; do echo $n; done | while read n; do test $n = 9 && echo; done | cat", [1]),
        ("true && sh -c 'exit 7' 2>&1 | cat", [7]),
        ("x=1 && true 2>&1 | cat; echo $x", []),
        ("false | cat || true", []),
        ("set -e; yes | head -1; echo 'a | b' | grep c | wc -l", []),
        (f"{sys.executable} -c 'while 1: print(1)' | head -1", []),
        ('echo "`(echo 1; exit 2) | cat`"; false; echo $? | cat', [2]),
        ("case a in a|b) echo yes | cat;; esac", []),
    ],
)
def test_a_watched_script_does_the_same_and_tells_its_failed_stages(tmp_path, shell, script, codes):
    (tmp_path / "name").write_text(script)
    plain = process.run([shell, "-c", script, "name"], cwd=tmp_path)
    watched = WatchedScript(script, shell, "name")
    finished = process.run(watched.command, cwd=tmp_path, env=watched.environment)
    assert (finished.exit_code, finished.stdout) == (plain.exit_code, plain.stdout)
    assert sorted(failure.exit_code for failure in watched.failures(finished.output)) == codes


@pytest.mark.slow
def test_a_check_whose_search_no_longer_finds_anything_has_not_passed(project):
    project.new("--check", "grep 0 value.txt | tail").start(setting(1, 50), 2)
    assert project.outcomes()[1:] == ["failed_check", "gain"]
    assert "`grep 0 value.txt` no longer finds anything" in project.records("decision")[1]["reason"]


@pytest.mark.parametrize(
    ("check", "counts"),
    [
        ("echo a | grep b | sort | tail -1", True),
        ("true && grep b /dev/null 2>&1 | tee /dev/null > /dev/null", True),
        ("test $(grep b /dev/null | wc -l) -lt 3", False),
        ("grep b /dev/null | wc -l | grep -q 0", False),
        ("! grep b /dev/null | grep -v c", False),
        ("echo a | grep -v a | tail", False),
    ],
)
def test_an_empty_search_counts_only_where_nothing_else_judges_it(tmp_path, check, counts):
    watched = WatchedScript(check)
    finished = process.run(watched.command, cwd=tmp_path, env=watched.environment)
    assert finished.ok
    assert bool(watched.failures(finished.output, is_check=True)) == counts


def test_a_stage_is_a_subshell_of_its_own_since_bash_3_runs_no_other_trap():
    assert re.fullmatch(r" \( trap .* EXIT; false \) \| cat", WatchedScript("false | cat").command[-1])


def test_a_script_still_finds_its_own_folder(project):
    project.new(bench='cd "$(dirname "${BASH_SOURCE[0]}")/.." && sh bench.sh | cat').start(setting(50), 1)
    assert project.outcomes()[1:] == ["gain"]


FLOODS_AT_1 = "test $(cat value.txt) != 1 || exec seq 100000\n"


@pytest.mark.parametrize(
    "check",
    ["sh floods.sh", f"{sys.executable} -c 'while int(open(\"value.txt\").read()) == 1: print(1)'"],
)
def test_a_check_that_is_newly_cut_off_has_not_passed(project, check):
    project.commit({"floods.sh": FLOODS_AT_1})
    project.new("--check", f"{check} | head -2").start(setting(1, 50), 2)
    assert project.outcomes()[1:] == ["failed_check", "gain"]
    assert "cut off" in project.records("decision")[1]["reason"]


def test_a_benchmark_may_be_cut_off_and_so_may_a_check_that_always_is(project):
    project.commit({"floods.sh": FLOODS_AT_1})
    project.new("--check", "yes | head -1", bench="(sh bench.sh; sh floods.sh) | head -1")
    project.start(setting(1), 1)
    assert project.outcomes()[1:] == ["gain"]
