"""Logs that leave the metric, the direction or the baseline to be worked out."""

import json
import random

import pytest

from autoresearch_tui.analysis.figures import Figures
from autoresearch_tui.analysis.watch import Watch, load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.fields import verdict
from autoresearch_tui.metric import Direction
from autoresearch_tui.reports.status import status_json, status_text
from tests.analysis.test_corpus import facts
from tests.journal.logs import append, history, lines, load, problems, save


def table(text):
    """Rows between semicolons, and cells between spaces."""
    return "".join("\t".join(row.split()) + "\n" for row in text.split(";"))


def check(session, known):
    found = facts(session)
    assert {name: found[name] for name in known} == known


SHAPES = {
    "a first run that crashed": (
        table("commit hits status; a 30 crash; b 5 discard; c 32 keep; d 36 keep"),
        {"baseline": 32, "best": 36},
    ),
    "a return to an earlier commit": (
        table("commit hits status; a 5 baseline; b 9 keep; a 5 reset; c 6 keep"),
        {"segments": 2, "baseline": 5, "best": 6},
    ),
    "a failure with a value, and one with a placeholder": (
        table("commit ms status; a 9 keep; b 8 keep; c 8.5 failed; d 9999 failed"),
        {"discarded": 1, "crashed": 1},
    ),
    "a direction that only the segment before shows": (
        table("commit q status; a 1 baseline; b 2 keep; c 3 keep; d 7 baseline; e 7 discard"),
        {"segments": 2, "direction": "higher"},
    ),
    "a metric that mostly goes up by one, beside run numbers": (
        table("run done other status; 1 4 2 keep; 2 5 2 keep; 3 6 2 keep; 4 6 3 keep; 5 7 3 keep"),
        {"metric": "done", "best": 7},
    ),
    "run numbers under an unknown name": (
        table("try wait status; 7 12 keep; 8 9 keep; 9 14 discard"),
        {"metric": "wait", "best": 9},
    ),
    "run numbers and no header": (
        table("14 - 61 keep a; 11 - - crash b; 12 - 58 keep c; 13 - 66 discard d"),
        {"runs": 4, "baseline": 61, "best": 58},
    ),
    "a metric that goes up by one": (
        table("commit solved status; a 11 keep; b 12 keep; c 13 keep"),
        {"metric": "solved", "best": 13},
    ),
    "an empty column first": (
        table("commit host hits status; a n/a 4 keep; b n/a 6 keep"),
        {"metric": "hits", "best": 6},
    ),
    "a constant first": (
        table(
            "commit cores hits status; a 8 4 keep; b 8 6 keep; c 8 5 discard; d 8 7 keep; e 8 9 keep; f 8 12 keep"
        ),
        {"metric": "hits", "best": 12},
    ),
    "a new baseline": (
        table("run ms status; 1 90 baseline; 2 80 keep; 3 12 baseline; 4 11 keep"),
        {"segments": 2, "baseline": 12, "best": 11},
    ),
    "the best measured again": (
        table("run ms status; 1 90 baseline; 2 80 keep; 3 80.3 baseline"),
        {"segments": 1, "baseline": 90, "best": 80},
    ),
    "a new baseline at the old level": (
        table("run ms status; 1 90 baseline; 2 80 keep; 3 80.3 baseline; 4 70 keep"),
        {"runs": 4, "segments": 2, "baseline": 80.3, "best": 70},
    ),
    "a new direction": (
        table("run value direction status; 1 5 max keep; 2 7 max keep; 3 400 min keep; 4 300 min keep"),
        {"segments": 2, "direction": "lower", "baseline": 400},
    ),
    "a new key": (
        lines(*({name: v, "keep": True} for name, v in [("dev", 4), ("dev", 6), ("test", 50), ("test", 52)])),
        {"segments": 2, "metric": "test", "baseline": 50, "best": 52},
    ),
    "a name after an inferred one": (
        lines({"f1": 4, "keep": True}, {"metric": "recall", "value": 70, "keep": True}),
        {"segments": 2, "metric": "recall", "baseline": 70},
    ),
    "pass and fail": (
        table("run ms result; 1 9 FAIL; 2 8 PASS; 3 - FAIL; 4 6 PASS"),
        {"kept": 2, "discarded": 1, "crashed": 1, "best": 6},
    ),
    "a pass beside a verdict": (
        table("run ms verdict status; 1 9 pass keep; 2 12 pass discard"),
        {"kept": 1, "discarded": 1},
    ),
    "before and after": (
        table("run ms_before ms_after status; 1 20 15 keep; 2 15 18 discard"),
        {"runs": 2, "baseline": 20, "best": 15},
    ),
    "the member that delta follows": (
        lines({"before": {"a": 5, "b": 30}, "after": {"a": 4, "b": 22}, "delta": -8, "action": "keep"}),
        {"metric": "b", "baseline": 30, "best": 22, "direction": "lower"},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(tmp_path, shape):
    session = load(tmp_path, SHAPES[shape][0])
    check(session, SHAPES[shape][1])
    assert (session.problems, session.segment.unsure) == ([], "")


def test_the_shared_odd_logs(shared):
    folder = shared / "data" / "odd-logs"
    for name, known in json.loads((folder / "expected.json").read_text()).items():
        session = load_session(locate(folder / name))
        known.pop("or_reported", None)
        if description := known.pop("last_description", None):
            assert session.problems or session.segment.runs[-1].description == description
        check(session, known)


def test_a_value_from_before_is_the_baseline_and_no_run(tmp_path):
    text = status_text(load(tmp_path, SHAPES["before and after"][0]))
    assert all(
        part in text for part in ("2: 1 kept, 1 discarded, 0 crashed\n", "before the first run", "+25")
    )


@pytest.mark.parametrize("joint", ["", "\t", "\\n"])
def test_rows_that_share_a_line_are_read_and_reported(tmp_path, joint):
    rows = table("run ms status note; 9 7 keep v2; 10 6 keep v3; 11 8 discard v4").splitlines()
    session = load(tmp_path, f"{rows[0]}\n{joint.join(rows[1:])}\n")
    found = [(run.number, run.value, run.description) for run in session.segment.runs]
    assert found == [(9, 7, "v2"), (10, 6, "v3"), (11, 8, "v4")]
    assert problems(session) == [(2, "3 rows share this line. Put each on its own.")]


@pytest.mark.parametrize(
    ("word", "status"),
    {"stage1_discard": "discard", "auto-keep": "keep", "not kept": "other", "no_crash": "other"}.items(),
)
def test_a_prefix_leaves_the_verdict_unless_it_denies_it(word, status):
    assert verdict(word) == status


def test_a_report_of_tests_is_not_taken_for_a_log(tmp_path):
    report = save(tmp_path, table("name ms result; a 3 pass; b 4 fail"), "test-results.tsv")
    assert locate(tmp_path).log != report


@pytest.mark.parametrize(
    ("log", "cure", "options", "gain"),
    [
        ("commit jobs score status; a 4 50 keep; b 4 60 keep", "--metric", {"metric": "score"}, 20),
        ("commit loss status; a 4 keep; b 5 keep", "--direction", {"direction": Direction.HIGHER}, 25),
        (
            "commit gap status; a 4 keep; b 5 keep; c 3 keep; d 6 keep; e 2 keep; f 8 keep",
            "--direction",
            {"direction": Direction.HIGHER},
            100,
        ),
    ],
)
def test_a_close_call_is_told_and_shows_no_gain_until_the_user_settles_it(tmp_path, log, cure, options, gain):
    session = load(tmp_path, table(log))
    told, text = status_json(session), status_text(session)
    assert (told["headline_gain_pct"], told["estimated_gain_pct"]) == (None, None)
    assert Figures.of(session).total_improvement is None
    assert [need["kind"] for need in told["attention"]] == ["unsure"]
    assert "%" not in text
    assert cure in told["attention"][0]["message"]
    settled = status_json(load(tmp_path, table(log), **options))
    assert (settled["headline_gain_pct"], settled["attention"]) == (pytest.approx(gain), [])


def test_without_verdicts_a_column_that_stands_still_is_in_doubt(tmp_path):
    rows = "".join(f"; c{n} 30 {40 - n} ok" for n in range(9))
    assert load(tmp_path, table("commit reference_ms ms status" + rows)).segment.unsure == "metric"


def test_before_any_row_the_names_alone_decide(tmp_path):
    assert load(tmp_path, table("try depth loss status")).segment.metric == "loss"


def test_status_tells_what_was_inferred_and_how_to_override_it(tmp_path):
    log = table("commit loss status; a 4 keep; b 3 keep")
    text = status_text(load(tmp_path, log))
    assert "the metric from `loss`; override with --metric" in text
    assert "the direction; override with --direction" in text
    assert "Inferred" not in status_text(load(tmp_path, log, metric="loss", direction=Direction.LOWER))


def test_a_chosen_column_counts_where_the_inferred_one_has_a_gap(tmp_path):
    log = "# direction: lower\n" + table("commit ms rss status; a 4 70 keep; b - 60 keep")
    assert history(load(tmp_path, log, metric="rss")) == [(70, "keep"), (60, "keep")]


def invented_log(chance):
    """The lines of a log with columns that mislead, its metric, and the facts that it was made from."""
    metric, sign = chance.choice([("val_loss", -1), ("accuracy", 1), ("gap", -1), ("wins", 1)])
    decoys = {
        "blank": lambda: "-",
        "threads": lambda: 8,
        "seed": lambda: chance.randrange(999),
        "temperature": lambda: round(chance.uniform(40, 80), 1),
    }
    names = [metric, *chance.sample(sorted(decoys), chance.randrange(4))]
    chance.shuffle(names)
    counter, start = chance.choice(["run", "go", "commit"]), chance.randrange(50)
    rows, best = [], 500.0
    for index in range(chance.randrange(12, 30)):
        status = chance.choice(["keep", "keep", "discard", "quick_discard", "crash"]) if index > 2 else "keep"
        value = round(best + sign * chance.uniform(1, 9) * (1 if status == "keep" else -1), 2)
        best = value if status == "keep" else best
        cells = {name: decoys[name]() if name in decoys else value * (status != "crash") for name in names}
        first = f"c{index:06x}" if counter == "commit" else start + index
        rows.append({counter: first, **cells, "status": status, "note": "an idea"})
    known = {"runs": len(rows), "segments": 1, "metric": metric, "baseline": rows[0][metric], "best": best}
    known["direction"] = "higher" if sign > 0 else "lower"
    if chance.random() < 0.4:
        return [lines(row) for row in rows], known
    written = [chance.choice(["\t", "\t", "\\t"]).join(map(str, row.values())) + "\n" for row in rows]
    return ["\t".join(rows[0]) + "\n", *written], known


def test_an_invented_log_is_read_right_or_called_unsure_and_the_same_when_followed(tmp_path):
    unsure = 0
    for seed in range(30):
        written, known = invented_log(random.Random(seed))
        path = save(tmp_path, "", f"{seed}.txt")
        watch = Watch(locate(path))
        for line in written:
            watch.poll()
            append(path, line)
        watch.poll()
        session = load_session(locate(path))
        assert (facts(watch.session), watch.session.segment.unsure) == (
            facts(session),
            session.segment.unsure,
        )
        assert session.problems == []
        if session.segment.unsure:
            unsure += 1
            check(load_session(locate(path), metric=known["metric"]), known)
        else:
            check(session, known)
    assert unsure <= 3
