import json

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.reports.status import status_json, status_text
from tests.reports.logs import HOSTILE, Log


def test_json_has_the_documented_figures(tmp_path):
    log = Log(tmp_path).add("baseline", 99)
    log.open_segment()
    log.add_usual_runs()
    with log.files.log.open("a") as file:
        file.write("not json\n")
    log.event("start", branch="autoresearch/speed")
    log.event("stop", rule="runs", reason="Out of runs.", cure="Start again.")
    status = json.loads(json.dumps(status_json(log.session), allow_nan=False))
    expected = {"runs": 5, "segments": 2, "segment_runs": 4, "kept": 2, "discarded": 1, "crashed": 1}
    expected |= {"metric": "seconds", "direction": "lower", "unit": "s", "baseline": 10, "best": 8}
    expected |= {"state": "stopped", "stop_reason": "Out of runs.", "branch": "autoresearch/speed"}
    assert {key: status[key] for key in expected} == expected
    assert [(run["run"], run["status"], run["value"]) for run in status["history"]] == [
        (2, "baseline", 10),
        (3, "keep", 8),
        (4, "discard", 9),
        (5, "crash", None),
    ]
    assert [problem["line"] for problem in status["problems"]] == [13]


def test_text_shows_figures_and_latest_runs(tmp_path):
    lines = status_text(Log(tmp_path).add_usual_runs().session).splitlines()
    assert lines.pop(2).startswith("  Activity        quiet — last run ")
    assert lines == [
        "speed",
        "  State           idle",
        "  Metric          seconds, lower is better",
        "  Runs            4: the baseline, 1 kept, 1 discarded, 1 crashed",
        "  Baseline        10 s (run 1)",
        "  Best            8 s (run 2)",
        "  Estimated gain  +20.0% (from the logged values, not audited)",
        "",
        "  Run  Status    Value    Gain  Description",
        "    1  baseline   10 s       –  baseline",
        "    2  keep        8 s  +20.0%  cache it",
        "    3  discard     9 s  -12.5%  unroll",
        "    4  crash         –       –  threads",
    ]


def test_an_audit_replaces_the_estimate_until_the_next_keep(tmp_path):
    log = Log(tmp_path).add_usual_runs()
    log.audit(best_run=2)
    text = status_text(log.session)
    assert "Audited gain  +18.0% (95% interval +15.0% to +21.0%, from 12 fresh pairs)" in text
    assert "Estimated" not in text
    assert status_json(log.session)["audit"]["low_pct"] == 15
    text = status_text(log.add("keep", 5).session)
    assert "Estimated gain  +50.0%" in text
    assert "Audited" not in text


def test_foreign_text_cannot_add_lines_or_escapes(tmp_path):
    log = Log(tmp_path, HOSTILE, HOSTILE, HOSTILE).add("baseline", 1, HOSTILE)
    log.event("stop", reason=HOSTILE, cure=HOSTILE)
    lines = status_text(log.session).split("\n")
    assert len(lines) == 10
    assert all(line.isprintable() for line in lines)


def test_without_a_log_it_says_what_to_do(tmp_path):
    session = load_session(locate(tmp_path))
    assert "autoresearch-tui new" in status_text(session)
    assert (status_json(session)["runs"], status_json(session)["best"]) == (0, None)


def test_an_unknown_metric_is_an_error_that_names_the_columns(project):
    project.write({"results.tsv": "commit\tval_bpb\tmemory_gb\tstatus\na\t2\t4\tkeep\nb\t1\t5\tkeep\n"})
    done = project.run("status", "results.tsv", "--metric", "nope", code=None)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert "There are: `val_bpb`, `memory_gb`." in done.stderr
    assert "memory_gb" in project.run("status", "results.tsv", "--metric", "memory_gb").stdout
