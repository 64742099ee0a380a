import os
from dataclasses import replace

import pytest

from autoresearch_tui.analysis.tally import RunTally
from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.live import LiveState
from tests.journal.logs import KARPATHY, append, decision, history, lines, native, pi, result, save

START = [(10, "baseline"), (9, "keep")]
LONG = native([(10, "baseline"), *[(11, "discard")] * 1500])


def watching(folder, content):
    watch = Watch(locate(save(folder, content, ".autoresearch/autoresearch.jsonl")))
    watch.poll()
    return watch


def test_a_log_is_picked_up_when_it_appears_and_watching_writes_nothing(tmp_path):
    watch = Watch(locate(tmp_path))
    assert not watch.poll()
    assert (watch.session.log_exists, watch.progress, list(tmp_path.iterdir())) == (False, 1, [])
    save(tmp_path, native(START), ".autoresearch/autoresearch.jsonl")
    assert watch.poll()
    assert (watch.session.total_runs, watch.session.next_run) == (2, 3)
    assert not watch.poll()


@pytest.mark.parametrize(
    ("log", "row"), [(native(START), lines(result(3, 8.25))), (KARPATHY, "a\t8.25\t1\tkeep\tsome words\n")]
)
def test_a_half_written_line_waits(tmp_path, log, row):
    watch = watching(tmp_path, log)
    append(watch.source.log, row[:-5])
    assert not watch.poll()
    append(watch.source.log, row[-5:])
    assert watch.poll()
    assert (history(watch.session)[-1][0], watch.session.problems) == (8.25, [])


def test_a_row_shown_without_its_newline_is_corrected_if_it_goes_on(tmp_path):
    watch = watching(tmp_path, KARPATHY.rstrip())
    assert watch.session.total_runs == 4
    append(watch.source.log, " still\n")
    watch.poll()
    assert [run.description for run in watch.session.segment.runs[3:]] == ["more decay still"]


def replace_file(path, text):
    save(path.parent, text, "new").replace(path)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (native(START), ""),
        (native(START), native(START[:1])),
        (native(START), native([(10, "baseline"), (7, "keep")])),
        (native(START), pi([(n, "keep") for n in range(1, 50)])),
        (LONG, LONG.replace('"run":900,"metric":"ms","value":11', '"run":900,"metric":"ms","value":12')),
        (LONG, LONG.replace('"run":900,"metric":"ms","value":11', '"run":900,"metric":"ms","value":11.5')),
    ],
    ids=["emptied", "shorter", "same size", "converted", "edited deep inside", "grown deep inside"],
)
@pytest.mark.parametrize(
    "write", [replace_file, lambda path, text: path.write_text(text)], ids=["new", "same"]
)
def test_a_rewritten_log_is_read_afresh(tmp_path, before, after, write):
    watch = watching(tmp_path, before)
    write(watch.source.log, after)
    os.utime(watch.source.log, (0, 1e9))
    assert watch.poll()
    assert history(watch.session) == history(watching(tmp_path / "fresh", after).session)


def test_deleted_and_made_again(tmp_path):
    watch = watching(tmp_path, native(START))
    watch.source.log.unlink()
    assert watch.poll()
    assert (watch.session.log_exists, watch.session.total_runs) == (False, 0)
    watch.source.log.mkdir()
    assert watch.poll()
    assert "not a regular file" in watch.session.problems[0].message
    watch.source.log.rmdir()
    watch.source.log.write_text(KARPATHY)
    assert watch.poll()
    assert (watch.session.total_runs, watch.session.problems) == (4, [])


def test_an_append_counts_only_the_newest_runs_and_a_late_decision_is_still_right(tmp_path, monkeypatch):
    watch = watching(tmp_path, LONG)
    counted, add = [], RunTally.add
    monkeypatch.setattr(RunTally, "add", lambda tally, run: (counted.append(run.number), add(tally, run)))
    for record in (result(1502, 8), decision(1502, "keep")):
        append(watch.source.log, lines(record))
        watch.poll()
    assert (set(counted), watch.session.segment.best.number) == ({1501, 1502}, 1502)
    append(watch.source.log, lines(decision(1502, "discard"), decision(1, "discard"), decision(5, "keep")))
    watch.poll()
    assert (watch.session.segment.best.number, watch.session.segment.best_before(-1)) == (5, 11)


@pytest.mark.parametrize(
    ("log", "last"),
    [(LONG, 1501), (KARPATHY + "a\t2\t1\tdiscard\tmore words\n" * 9000, 9004)],
    ids=["jsonl", "table"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_big_log_has_a_preview_and_progress(tmp_path, log, last, encoding):
    watch = Watch(locate(save(tmp_path, log.encode(encoding))))
    preview = watch.preview()
    assert (preview.segment.runs[-1].number, preview.segment.baseline.number, preview.problems) == (
        last,
        1,
        [],
    )
    assert preview.total_runs < last
    watch.poll(10_000)
    assert 0 < watch.progress < 0.1
    watch.poll()
    assert (watch.progress, watch.session.total_runs) == (1, last)


def test_states(tmp_path):
    watch = watching(tmp_path, native(START))
    files = watch.source.files

    def state():
        assert watch.poll()
        return watch.session.state, watch.session.stop_reason

    assert watch.session.state == "idle"
    LiveState().write(files.live)
    append(files.events, lines({"type": "start", "branch": "autoresearch/x"}))
    assert state() == ("running", None)
    files.pause_sentinel.touch()
    assert state() == ("paused", None)
    files.pause_sentinel.unlink()
    replace(LiveState(), pid_started=1.0).write(files.live)
    assert state() == ("stopped", "The loop was killed before it could finish.")
    append(
        files.events,
        "broken\n" + lines({"type": "stop", "reason": "Out of runs.", "timestamp": "2026-06-01"}),
    )
    assert state() == ("stopped", "Out of runs.")
    append(files.log, lines(result(3, 8, timestamp="2026-07-01")))
    assert state() == ("idle", None)
    assert watch.session.branch == "autoresearch/x"


def test_our_loops_state_is_not_shown_for_another_log(tmp_path):
    LiveState().write(watching(tmp_path, native(START)).source.files.live)
    watch = Watch(locate(save(tmp_path, KARPATHY, "results.tsv")))
    watch.poll()
    assert watch.session.state == "idle"


def test_an_audit_counts_only_while_its_run_is_the_best(tmp_path):
    watch = watching(tmp_path, native(START, segment=3))
    audit = {"type": "audit", "segment": 3, "improvement_pct": 9.5, "best_run": 2}
    append(watch.source.files.events, lines(audit, {"type": "calibration", "segment": 3, "kind": "noisy"}))
    watch.poll()
    segment = watch.session.segment
    assert (segment.audit.improvement_pct, segment.calibration.kind) == (9.5, "noisy")
    append(watch.source.log, lines(result(3, 8), decision(3, "keep")))
    watch.poll()
    assert segment.audit is None


def test_open_ideas_are_counted(tmp_path):
    watch = watching(tmp_path, native(START))
    assert watch.session.ideas is None
    watch.source.files.ideas.write_text(
        "# Ideas\n<!--\n- an example\n-->\n- one\n  - detail\n- [x] done\n2. two\n"
    )
    assert watch.poll()
    assert watch.session.ideas == 2
