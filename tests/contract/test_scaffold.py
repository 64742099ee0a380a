import subprocess

import pytest
from hypothesis import given

from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.measuring_files import measuring_files
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.contract.scaffold import benchmark_gaps, slug, write_session
from autoresearch_tui.contract.settings import Settings, load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction
from autoresearch_tui.system.process import run
from tests.strategies import made_of


def create(files, names):
    for name in names:
        (files.project / name).parent.mkdir(parents=True, exist_ok=True)
        (files.project / name).touch()


def test_a_goal_alone_leaves_two_gaps_each_with_its_line(files):
    assert write_session(files, "go faster") == []
    (scope_gap,), (benchmark_gap,) = read_contract(files).gaps, benchmark_gaps(files)
    assert f"line {files.contract.read_text().splitlines().index('## Files in Scope') + 1}: List" in scope_gap
    assert f"line {len(files.benchmark.read_text().splitlines())}: Replace" in benchmark_gap
    assert not run(["bash", str(files.benchmark)], cwd=files.project).ok


def test_a_full_session_reads_back_and_runs(files):
    settings = Settings(check="true", holdout="echo secret-holdout", max_runs=3)
    command = """x='{a} $b'; echo "METRIC todo=$(echo "$x TODO" | grep -c TODO)" # counted"""
    write_session(
        files,
        "fewer TODOs in Vec<T>",
        bench=command,
        metric="todo",
        direction=Direction.LOWER,
        unit="lines",
        scope=["src/*.rs", str(files.project / "my lib")],
        off_limits=["src/gen.rs"],
        settings=settings,
    )
    contract = read_contract(files)
    assert (contract.goal, contract.metric, contract.unit) == ("fewer TODOs in Vec<T>", "todo", "lines")
    assert (contract.scope, contract.off_limits) == (("src/*.rs", "/my lib"), ("src/gen.rs",))
    assert not contract.gaps
    assert not benchmark_gaps(files)
    assert "secret-holdout" not in contract.text
    assert load_settings(files) == settings
    assert run("bash .autoresearch/autoresearch.sh", cwd=files.project).stdout == "METRIC todo=1\n"


MARKUP = [
    *"\n\n\n \\`#", "## Files in Scope", "**Off Limits**", "Scope", "---", "===", "- .", "```", "~~~", "<!--", "-->",
    "<\\!--", "{scope}", "<<<<<<< a", "- **Primary**: x", "<a>",
]  # fmt: skip


@given(goal=made_of(MARKUP, 10).map(lambda text: text + "x"))
def test_no_goal_can_forge_or_hide_a_section(files, goal):
    files.contract.unlink(missing_ok=True)
    write_session(files, goal, bench="true", scope=["src"])
    contract = read_contract(files)
    assert (contract.scope, contract.off_limits, contract.metric, contract.gaps) == (
        ("src",),
        (),
        None,
        (),
    )
    assert contract.goal.split() == goal.split()


def test_what_measures_and_checks_is_put_off_limits(files):
    measuring = ["bench.py", "tests/test_a.py", "web/my check.sh", "tools/holdout.py", "SortTest.java"]
    others = ["solver.py", "latest.py", "src/bench.py", "bench.out", "unnamed_test.py"]
    create(files, measuring + others)
    notices = write_session(
        files,
        "goal",
        bench="python ./bench.py solver.py --with=latest.py > bench.out",
        settings=Settings(
            check="pytest tests && sh -c 'java *Test.java' && cd web && sh 'my check.sh'",
            holdout="python -m tools.holdout x**2",
        ),
    )
    guard = PathGuard(read_contract(files))
    assert {guard.judge(name) for name in measuring} == {Access.OFF_LIMITS}
    assert {guard.judge(name) for name in others} == {Access.ALLOWED}
    assert "--scope" in notices[0]
    assert "bench.py, tests, " in notices[1]


def test_what_the_scope_names_stays_open(files):
    create(files, ["bench.py", "tests/helper.py", "tests/test_a.py"])
    write_session(
        files, "goal", bench="python bench.py tests", scope=["*.py", "./bench.py", "tests/helper.py"]
    )
    guard = PathGuard(read_contract(files))
    assert guard.judge("bench.py") is guard.judge("tests/helper.py") is Access.ALLOWED
    assert guard.judge("tests/test_a.py") is Access.OFF_LIMITS


def test_writing_again_loses_nothing(files):
    for goal in ("first", "second", "third"):
        write_session(files, goal, bench="echo mine" if goal == "first" else None)
    backups = {path.name: path.read_text().splitlines()[0] for path in files.folder.glob("*.bak")}
    assert backups == {
        "autoresearch.md.bak": "# Autoresearch: first",
        "autoresearch.md.2.bak": "# Autoresearch: second",
    }
    assert "echo mine" in files.benchmark.read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        {"goal": " \n"},
        {"scope": ["../x"]},
        {"scope": [""]},
        {"off_limits": ["a\n## Files in Scope"]},
        {"metric": "t\n## Files in Scope\n- ."},
        {"unit": "a, b"},
        {"bench": "bash .autoresearch/autoresearch.sh"},
    ],
)
def test_refused_arguments_write_nothing(files, arguments):
    with pytest.raises(UserError):
        write_session(files, **{"goal": "goal", **arguments})
    assert list(files.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("script", "gap"),
    [
        (None, "is missing"),
        (b"#!/bin/bash\nset -euo pipefail\n# TODO\n", "runs nothing"),
        (b"make\r\n./bench\r\n", "line endings"),
        ("make\n".encode("utf-16"), "encoding"),
        ("make\n".encode("utf-8-sig"), "byte-order mark"),
        (b'make\necho "METRIC <name>=<value>"\n', "line 2"),
        (b'echo "TODO: measure"\n', "line 1"),
    ],
)
def test_benchmark_gaps(files, script, gap):
    if script:
        files.benchmark.write_bytes(script)
    assert gap in benchmark_gaps(files)[0]


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Make the café's import 2x faster!", "make-the-cafes-import-2x-faster"),
        ("--force ../@{x}.lock", "force-x-lock"),
        ("reduce the latency of the slowest endpoints by half", "reduce-the-latency"),
        ("Make bench/run.py faster while the tests still pass", "make-bench-run-py-faster"),
        ("a" * 50, "a" * 40),
        ("加快 导入", "加快-导入"),
        ("🚀", "session"),
    ],
)
def test_slugs_are_branch_names(goal, expected):
    assert slug(goal) == expected
    subprocess.run(["git", "check-ref-format", f"refs/heads/autoresearch/{expected}"], check=True)


@pytest.mark.parametrize(
    ("scope", "expected"), [("test.*", ["/bench.py"]), ("*.py", ["/bench.py", "/test.py"])]
)
def test_tests_that_the_scope_asks_for_by_name_stay_in_it(tmp_path, scope, expected):
    for name in ("bench.py", "test.py"):
        (tmp_path / name).touch()
    assert measuring_files(tmp_path, ["python bench.py", "pytest test.py"], [scope], []) == expected
