import json

import pytest

from autoresearch_tui.analysis.run_story import read_story
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from tests.ui.logs import Log


def story(folder, index):
    session = load_session(locate(folder))
    return read_story(session.source, session.segment, index)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_samples_and_evidence_are_found_however_the_log_was_saved(tmp_path, encoding, newline):
    log = Log(tmp_path, name="Größe")
    log.add(100, "baseline")
    result, decision = log.lines(90, "keep", samples=[90, None, "x", 91], tokens={"input": 7}).splitlines()
    decision = json.loads(decision) | {"evidence": {"best_samples": [100, 101], "pairs": 2, "wealth": []}}
    log.write(f"{result}\n\n{json.dumps(decision)}\n")
    log.files.log.write_text(log.files.log.read_text(), encoding=encoding, newline=newline)
    found = story(tmp_path, 1)
    record = found.record
    assert (record.samples, record.best_samples, record.pairs, record.wealth) == (
        [90, 91],
        [100, 101],
        2,
        None,
    )
    assert (record.input_tokens, record.output_tokens, found.rival.number) == (7, None, 1)
    assert '  "samples": [90, null, "x", 91],' in record.text.splitlines()


def test_a_log_that_was_replaced_or_removed_yields_no_other_runs_record(tmp_path):
    log = Log(tmp_path)
    log.add(100, "baseline", samples=[100])
    session = load_session(locate(tmp_path))
    log.files.log.write_text(log.files.log.read_text().replace('"run": 1', '"run": 7'))
    assert read_story(session.source, session.segment, 0).record.samples == []
    log.files.log.unlink()
    assert read_story(session.source, session.segment, 0).record.text == ""


def test_another_tools_log_is_not_given_our_outputs(tmp_path):
    (tmp_path / "runs/1").mkdir(parents=True)
    (tmp_path / "runs/1/agent.log").write_text("of another loop")
    (tmp_path / "results.tsv").write_text("commit\tval_bpb\tstatus\tdescription\nabc1234\t1\tkeep\tfirst\n")
    found = story(tmp_path, 0)
    assert (found.outputs, found.record.text) == ({}, "abc1234\t1\tkeep\tfirst")
