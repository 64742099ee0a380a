import pytest

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.repair import LogReport, validate_log
from tests.journal.logs import KARPATHY, config, decision, lines, load, native, pi, result, save

GOOD = native([(10, "baseline"), (9, "keep")])


def without(record, name):
    return {key: value for key, value in record.items() if key != name}


def test_good_logs(tmp_path):
    assert validate_log(save(tmp_path, GOOD)) == LogReport(5, 2, "native", [])
    assert validate_log(save(tmp_path, KARPATHY)) == LogReport(5, 4, "karpathy-tsv", [])


def test_what_the_format_allows(tmp_path):
    odd = result(9, 1, status="odd", metric="other", extra={})
    log = lines(config(), odd, result(3, 1), decision(9, "keep"), decision(9, "discard"), config())
    assert validate_log(save(tmp_path, log + "\n\n")).problems == []


@pytest.mark.parametrize(
    ("record", "cause", "runs"),
    [
        (result(2, 8), "Run 2 already has a result", 3),
        (result(0, 8), "`run` is `0`", 3),
        (result("3", 8), '`run` is `"3"`', 3),
        (result(3, float("inf")), "finite number", 3),
        (result(3, 1e305), "limit of ±1e+300", 3),
        (result(3, True), "finite number", 3),
        (result(3, "8"), "finite number", 3),
        (result(3, 8, samples=[]), "`samples`", 3),
        (result(3, 8, samples=[1, float("nan")]), "`samples`", 3),
        (result(3, 8, metrics={"rss": "high"}), "`metrics`", 3),
        (without(result(3, 8), "value"), "`value` is missing", 3),
        (without(result(3, 8), "metric"), "`metric` is missing", 3),
        (without(result(3, 8), "timestamp"), "`timestamp` is missing", 3),
        ({"run": 3, "metric": 8, "status": "keep"}, "another tool's format", 3),
        (decision(7, "keep"), "no earlier result for run 7", 2),
        (decision(2, "crash"), "baseline, keep, discard or stop", 2),
        (decision(2, "keep", reason=" "), "`reason` is missing", 2),
        ({"type": "note"}, "config, result or decision", 2),
        ({}, "`type` is missing", 2),
        (config(schema_version=2), "`schema_version`", 2),
        (config("sideways"), "lower or higher", 2),
        (without(config(), "schema_version"), "`schema_version` is missing", 2),
        (without(config(), "created_at"), "`created_at` is missing", 2),
        (config(format=2), "upgrade", 2),
    ],
)
def test_each_breach_has_its_line_and_the_session_still_shows_the_rest(tmp_path, record, cause, runs):
    session = load(tmp_path, GOOD + lines(record))
    [problem] = validate_log(session.source.log).problems
    assert (problem.line, problem.torn) == (6, False)
    assert cause in problem.message
    assert (session.problems, session.total_runs) == ([problem], runs)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("", "no events"),
        (lines(result(1, 1)), "must be a config"),
        (pi([]) + lines(result(1, 1)), "schema_version"),
    ],
)
def test_the_first_line(tmp_path, log, cause):
    [problem] = validate_log(save(tmp_path, log)).problems
    assert problem.line == 1
    assert cause in problem.message


@pytest.mark.parametrize(
    ("log", "line", "runs"), [(GOOD + '{"type":"res', 6, 2), (KARPATHY + "a\t1.1", 6, 4)]
)
def test_a_torn_last_line_is_told_apart(tmp_path, log, line, runs):
    session = load(tmp_path, log)
    report = validate_log(session.source.log)
    assert ([(p.line, p.torn) for p in report.problems], report.runs) == ([(line, True)], runs)
    assert session.problems == report.problems


def test_a_missing_log(tmp_path):
    with pytest.raises(UserError, match="no log"):
        validate_log(tmp_path / "log")
