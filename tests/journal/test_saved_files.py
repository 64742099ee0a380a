"""Files as editors, spreadsheets and merges leave them."""

import json
import os

import pytest

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal import json_lines
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.fields import timestamp
from autoresearch_tui.journal.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, MAX_LINES, MAX_NESTING
from autoresearch_tui.journal.numbers import number
from tests.journal.logs import KARPATHY, history, lines, load, native, pi, problems, save

ANY_FILE = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "returns": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
}
TABLES = {
    "title": lambda text: "My results, May\n\n" + text,
    "capitals": lambda text: text.replace("status", "STATUS").replace("keep", "Keep"),
    "commas": lambda text: text.replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";").replace(".", ","),
    "decimal commas": lambda text: text.replace(".", ","),
    "quoted": lambda text: text.replace("1.204", '"1.204"'),
    "written tabs": lambda text: text.replace("\t", "\\t"),
    "header again": lambda text: text + "\ufeff" + text.splitlines()[0] + "\n\t\t\t\n",
    "full width": lambda text: text.replace("1.204", "１．２０４").replace("keep", "ｋｅｅｐ"),
    "fenced": lambda text: f"```tsv\n{text}```\n",
}


def shown(session):
    return history(session), [run.description for run in session.segment.runs], session.problems


@pytest.mark.parametrize("change", ANY_FILE)
@pytest.mark.parametrize("log", [KARPATHY, native([(4, "baseline"), (3, "keep")])], ids=["table", "jsonl"])
def test_encodings_and_line_ends(tmp_path, log, change):
    *found, said = shown(load(tmp_path, ANY_FILE[change](log)))
    assert (*found, []) == shown(load(tmp_path, log))
    assert [problem.is_damage for problem in said] == [False] * (change == "windows" and not log.isascii())


@pytest.mark.parametrize("change", TABLES)
def test_tables(tmp_path, change):
    assert shown(load(tmp_path, TABLES[change](KARPATHY))) == shown(load(tmp_path, KARPATHY))


def test_bad_lines_are_named_and_the_rest_shows(tmp_path):
    good = lines({"run": 2, "metric": 3, "status": "keep"})
    bad = '<<<<<<< HEAD\n{"run":\n[1]\n{"run":3,"metric":NaN,"status":"keep"}\n'
    session = load(tmp_path, "oops\n" + pi([(4, "keep")]) + bad + good)
    assert history(session) == [(4, "keep"), (None, "keep"), (3, "keep")]
    causes = {1: "Not valid JSON", 4: "merge-conflict", 5: "Not valid JSON", 6: "array", 7: "not a finite"}
    assert [line for line, _ in problems(session)] == list(causes)
    assert all(causes[line] in message for line, message in problems(session))


def test_prose_and_totals_are_not_runs(tmp_path):
    session = load(tmp_path, KARPATHY + "In short: 3 of 4 worked\nTotal\t3.7\t28\t\t\n")
    assert (session.total_runs, [line for line, _ in problems(session)]) == (4, [6, 7])


def test_a_comma_that_could_mean_two_things_is_pointed_out(tmp_path):
    table = "run\tms\tstatus\n1\t1,204\tkeep\n"
    assert problems(load(tmp_path, table))[0][1].startswith("`1,204` is read as 1204.")
    assert shown(load(tmp_path, table + "2\t980.5\tkeep\n"))[::2] == ([(1204, "keep"), (980.5, "keep")], [])


@pytest.mark.parametrize(
    ("written", "value"),
    {
        "68.6%": 68.6, "12 tps": 12, "~970K": 970_000, "−3,5": -3.5, "1,234,567": 1_234_567,
        "1.234,5": 1234.5, "1e999": None,
        "1 234.5": 1234.5, "$2.50": 2.5, "5.07x": 5.07, "1e-3": 0.001, "12/15": 12, "3MB": 3, "0,998": 0.998,
        "3ca99f2": None, "2026-05-01": None, "1.2.3": None, "inf": None, "FAIL": None, True: None,
    }.items(),
)  # fmt: skip
def test_numbers(written, value):
    assert number(written) == value


@pytest.mark.parametrize(
    "written",
    [1777626000, 1777626000000, "1777626000", "2026-05-01T11:00+02:00", "2026/05/01 09:00:00 UTC"],
)
def test_times(written):
    assert timestamp(written) == 1777626000


@pytest.mark.parametrize("written", [0, -1, "soon", "01/02/2026", None, float("nan"), "0001-01-01T00:00"])
def test_what_is_no_time(written):
    assert timestamp(written) is None


def test_a_line_over_the_limit_is_skipped(tmp_path):
    session = load(tmp_path, KARPATHY + "x" * (2 * MAX_LINE_BYTES) + "\nprose\na\t1\t1\tkeep\tlast\n")
    assert [(line, "4 MiB" in message) for line, message in problems(session)] == [(6, True), (7, False)]
    assert session.segment.runs[-1].description == "last"


@pytest.mark.parametrize("lines_before_fast_parser", [1, 5000])
def test_nesting_over_the_limit_is_refused_by_either_parser(tmp_path, monkeypatch, lines_before_fast_parser):
    monkeypatch.setattr(json_lines, "_LINES_BEFORE_FAST_PARSER", lines_before_fast_parser)
    row = '{"metric":1,"status":"keep","description":%s,"x":%s}\n'
    depths = (MAX_NESTING - 1, MAX_NESTING + 1, 100_000)
    session = load(
        tmp_path, pi([]) + "".join(row % (json.dumps("[" * 999), "[" * n + "]" * n) for n in depths)
    )
    assert session.total_runs == 1
    assert problems(session) == [(line, "Nested deeper than the limit of 200 levels.") for line in (3, 4)]


def test_files_over_the_limits_are_refused(tmp_path):
    path = save(tmp_path, KARPATHY)
    os.truncate(path, MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="512 MiB"):
        load_session(locate(path))
    with pytest.raises(UserError, match="2,000,000 lines"):
        load(tmp_path, KARPATHY + "\n" * MAX_LINES)


def test_what_is_no_log_says_so(tmp_path):
    assert "not an experiment log" in problems(load(tmp_path, "city\tpeople\nOslo\t700000\n"))[0][1]
    with pytest.raises(UserError, match="not an experiment log"):
        load(tmp_path, "words\n" * 5000)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UserError, match="not a regular file"):
        load_session(locate(tmp_path / "pipe"))
