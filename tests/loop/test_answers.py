"""A gain must give the same answers: what the benchmark prints and writes, and the command `answers`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_tui.measuring.answers.printouts import Printout, Style, Weight, mismatches, varying_between
from tests.project import by_run

NONE, DOUBT, SURE = Weight


def weight(old, new, again=None, **style):
    varying = varying_between(Printout(old), Printout(old if again is None else again), ())
    found = mismatches(Printout(old), Printout(new), varying, Style(**style))
    return max((each.weight for each in found), default=NONE)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("checksum 9f3a11c0", "checksum 9f3a11c1", SURE),
        ("METRIC checksum=12", "METRIC checksum=13", SURE),
        ("checksum=77 time=1.2s", "checksum=78 time=900ms", SURE),
        ("time: 0.5s result: 77", "time: 0.2s result: 78", SURE),
        ("fib(30) = 832040 in 0.5 s", "fib(30) = 832041 in 0.1 s", SURE),
        ("primes below 100: 25", "primes below 100: 24", SURE),
        ("id 5 checksum 12", "id 5 checksum 13", SURE),
        ("sorted: True", "sorted: False", SURE),
        ("2\n10\n33", "10\n2\n33", SURE),
        ("ant\nbee\ncat", "bee\nant\ncat", SURE),
        ("ant\nant\nbee", "ant\nbee", SURE),
        ("[1, 2, 3]", "[1, 2]", SURE),
        ("<p>a  b</p>", "<p>a b</p>", SURE),
        ('{"seconds": 0.2, "words": 71}', '{"seconds": 0.1, "words": 70}', SURE),
        ("mean 0.123456", "mean 0.223456", SURE),
        ("mean 0.12345678", "mean 0.12345778", DOUBT),
        ("cache hits: 10", "cache hits: 9000", DOUBT),
        ("accuracy 0.9912", "accuracy 0.5234", DOUBT),
        ("case  ms\nparse  12", "case  ms\nparse   3", DOUBT),
        ("task a done\ntask b done", "task b done\ntask a done", DOUBT),
        ("done", "loading\ndone", DOUBT),
        ("sum 0.30000000000000004", "sum 0.3", NONE),
        ("residual 1.2e-16", "residual 3.4e-15", NONE),
        ("3 passed in 0.02s", "3 passed in 0.01s", NONE),
        ("[00:00:02] ok", "[00:00:01] ok", NONE),
        ("elapsed: 2", "elapsed: 1", NONE),
        ("real\t0m1.020s", "real\t0m0.510s", NONE),
        ("500 loops, best of 5: 1.2 msec per loop", "2000 loops, best of 5: 300 usec per loop", NONE),
        ("iterations: 1000", "iterations: 5000", NONE),
        ("peak memory 123456", "peak memory 65431", NONE),
        ("METRIC nodes=12345\nMETRIC run_ms=9", "METRIC nodes=345\nMETRIC run_ms=3", NONE),
        ("commit 1a2b3c4", "commit 9f8e7d6", NONE),
        ("gcc -O2 a.c", "gcc -O3 -flto a.c", NONE),
        ("progress 10%\nprogress 60%\nok", "progress 70%\nok", NONE),
        ("----------\nok", "--------\nok", NONE),
    ],
)
def test_an_answer_is_told_from_a_measurement(old, new, expected):
    assert weight(old, new) is expected


def test_what_varies_by_itself_hides_nothing_beside_it():
    old, again = "a 17 got 5\nb 90 got 6\nkey xq", "b 11 got 6\na 45 got 5\nkey zt"
    assert weight(old, "b 3 got 6\na 8 got 5", again) is NONE
    assert weight(old, "b 3 got 7\na 8 got 5\nkey pw", again) is SURE


def test_the_metric_under_any_name_and_a_tools_counts_are_no_answers():
    assert weight("foo 20480", "foo 10240", metrics=(20, 10)) is NONE
    assert weight("BenchmarkA-2 1000 5 ns/op", "BenchmarkA-2 3000 2 ns/op", is_from_a_tool=True) is NONE
    assert weight("test result: ok. 19 ignored", "test result: ok. 20 ignored", is_from_a_tool=True) is NONE


@given(st.text("ab 01.e-s,\n", max_size=40), st.text("ab 01.e-s,\n", max_size=40))
def test_nothing_differs_that_the_best_itself_prints(one, other):
    assert weight(one, one) is weight(one, other, again=other) is NONE


BENCH = """. ./code.sh
echo "job $$ at $(date +%N) in $(mktemp -u)"
mktemp -u XXXXXXXXXX | tr 0-9 a-j
echo "checksum $((AUTORESEARCH_SEED % 1000 + ADD))"
echo "$WORD" > out.txt
echo "METRIC memory_kb=$((KB + 0))"
"""


def code(kb, add=0, word="yes", hidden=0):
    return f"KB={kb} ADD={add} WORD={word} HIDDEN={hidden}"


def writes(*args, **parts):
    return f"echo '{code(*args, **parts)}' > code.sh"


def session(project, *options):
    project.commit({"bench.sh": BENCH, "code.sh": code(100), ".gitignore": "out.txt\n"})
    return project.new(*options, scope="code.sh")


@pytest.mark.slow
def test_changed_answers_are_discarded_until_the_user_allows_them(project):
    steps = writes(90), writes(80, word="no"), *(writes(kb, add=1) for kb in (70, 71, 72))
    session(project).start(by_run(*steps), 5)
    assert project.outcomes() == ["baseline", "gain", *["changed"] * 4]
    _, keep, file, printed, *_ = project.records("decision")
    assert not keep.get("flag")
    assert keep["evidence"]["answers"]["inputs"] == 2
    assert "The file out.txt answers differently" in file["reason"]
    assert "yes became no" in file["reason"]
    assert "checksum" in printed["reason"]
    assert "allow behaviour" in json.dumps(project.status()["attention"])
    assert (
        "The best against the baseline: Same files from the benchmark on 1 input"
        in project.run("status").stdout
    )

    project.run("allow", "behaviour")
    project.start(writes(70, add=1), 1)
    assert project.outcomes()[-1] == "gain"
    keeps = [each for each in project.records("decision") if each["action"] == "keep"]
    assert "answers" not in keeps[-1]["evidence"]
    assert "not compared" in project.run("status").stdout

    project.run("allow", "--revoke", "behaviour")
    assert "(behaviour)" in project.run("audit", code=1).stdout
    assert "The best answers unlike the baseline" in project.run("status").stdout
    finalized = json.loads(project.run("finalize", "--yes", "--json").stdout)
    assert not finalized["proved"]
    assert finalized["groups"][0]["drop"]


@pytest.mark.slow
def test_the_agent_can_try_the_command_and_repair_a_difference(project):
    session(project, "--answers", ". ./code.sh; echo $((AUTORESEARCH_SEED + HIDDEN))")
    first = f"{writes(90, hidden=1)}; autoresearch-tui try --answers; true"
    project.start(f'if [ "$AUTORESEARCH_REPAIR" ]; then {writes(90)}; else {first}; fi', 1, "--repairs", 1)
    assert project.outcomes() == ["baseline", "gain"]
    folder = project.files.runs / "2"
    assert "try --answers" in project.prompt(2)
    tried = (folder / "tries.log").read_text()
    seed = int(tried.split("AUTORESEARCH_SEED=")[1].split(":")[0])
    assert f"Before: {seed}\n    Now:    {seed + 1}" in (folder / "repair-1-prompt.md").read_text()


def test_a_command_that_fails_on_the_unchanged_code_is_refused(project):
    said = session(project, "--answers", "echo no such input >&2; false").start("true", 1, code=1).stderr
    assert "The command `answers` fails: no such input" in said
