import csv
import json
import random

import pytest

from autoresearch_tui.reports import derived, worklog
from autoresearch_tui.reports.derived import DerivedFiles
from tests.reports.logs import HOSTILE, TIME, Log


def update(log):
    DerivedFiles(log.files).update(log.session)


def rows(log):
    with log.files.results.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def outline(log):
    lines = log.files.worklog.read_text(encoding="utf-8").removeprefix(worklog.HEADING).splitlines()
    return [worklog.entry_number(line) or line for line in lines if line]


def add_note(log, note):
    with log.files.worklog.open("a") as file:
        file.write(note)


@pytest.fixture
def log(tmp_path):
    log = Log(tmp_path).add_usual_runs()
    update(log)
    return log


def test_all_four_files_follow_the_log(log):
    snapshot = json.loads(log.files.snapshot.read_text())
    expected = {"session": "speed", "metric": "seconds", "direction": "lower", "baseline": 10, "best": 8}
    expected |= {"bestRun": 2, "runs": 4, "kept": 2, "discarded": 1, "crashed": 1}
    assert {key: snapshot[key] for key in expected} == expected
    assert snapshot["lastDecisions"][1] == {"run": 2, "action": "keep", "reason": "because"}
    assert [list(row.values()) for row in rows(log)[2:]] == [
        ["3", TIME, "9.0", "c" * 40, "discard", "", "unroll"],
        ["4", TIME, "", "c" * 40, "crash", "Traceback Boom", "threads"],
    ]
    assert "- Run 2, keep, 8 s: cache it — because <!--" in log.files.worklog.read_text()
    assert "cache it" in log.files.dashboard.read_text()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t =1", '"open', "\r\n=1"])
def test_a_cell_never_starts_a_formula_or_a_quotation(log, text):
    update(log.add("discard", -1.5, text, error=text, commit=text).add("discard", 1, HOSTILE))
    *_, row, last = rows(log)
    assert [row[key] for key in ("description", "error", "commit")] == [f"'{text.strip()}"] * 3
    assert row["metric"] == "-1.5"
    assert last["description"].startswith("a|b `c` <img src=x> [d](http://e.example) *f* # g h @team")


def test_work_for_a_new_run_does_not_grow_with_the_log(log, monkeypatch):
    for _ in range(300):
        log.add("discard", 9)
    update(log)
    log.open_segment()
    formatted = []
    monkeypatch.setattr(
        derived, "tsv_row", lambda run, real=derived.tsv_row: formatted.append(1) or real(run)
    )
    monkeypatch.setattr(worklog, "entry", lambda *a, real=worklog.entry: formatted.append(1) or real(*a))
    update(log.add("baseline", 5))
    assert len(formatted) == 4
    assert [int(row["iteration"]) for row in rows(log)] == outline(log) == list(range(1, 306))


def test_a_file_cut_anywhere_is_made_whole_again(log):
    session, rng = log.session, random.Random(4)
    for path, start in ((log.files.results, 0), (log.files.worklog, None)):
        whole = path.read_bytes()
        # The worklog's first entry comes by an atomic write, so a kill cannot cut it.
        first = whole.index(b"- Run 2") if start is None else start
        for size in [0, *rng.sample(range(first, len(whole)), 40)]:
            path.write_bytes(whole[:size])
            DerivedFiles(log.files).update(session)
            assert path.read_bytes() == whole
        path.unlink()
        DerivedFiles(log.files).update(session)
        assert path.read_bytes() == whole


def test_notes_survive_new_runs_and_a_log_that_lost_runs(log):
    add_note(log, "Try numpy next.")
    shorter = log.files.log.read_bytes()
    update(log.add("keep", 7, "lost"))
    add_note(log, "- Run 5, in my view, was luck\n")
    update(log.add("discard", 9))
    assert outline(log) == [1, 2, 3, 4, "Try numpy next.", 5, "- Run 5, in my view, was luck", 6]
    log.files.log.write_bytes(shorter)
    update(log)
    assert outline(log) == [1, 2, 3, 4, "Try numpy next.", "- Run 5, in my view, was luck"]
    assert len(rows(log)) == 4


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_a_worklog_saved_by_another_editor_keeps_its_edits(log, encoding, newline):
    text = log.files.worklog.read_text().replace("unroll", "unroll (très mal)") + "Café.\n"
    log.files.worklog.write_text(text, encoding=encoding, newline=newline)
    update(log.add("keep", 7))
    assert "très mal" in log.files.worklog.read_text(encoding="utf-8")
    assert outline(log)[-3:] == [4, "Café.", 5]
