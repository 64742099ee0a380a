import pytest

from autoresearch_tui.metric import Direction
from tests.journal.logs import KARPATHY, config, decision, history, lines, load, native, pi, problems, result


def test_a_crash_and_its_discard_count_once_and_measure_nothing(tmp_path):
    segment = load(tmp_path, native([(10, "baseline"), (999, "crash")])).segment
    assert (segment.kept, segment.discarded, segment.crashed, segment.highest) == (1, 0, 1, 10)
    assert segment.runs[1].reason == "why"


def test_the_median_wins_and_a_placeholder_is_no_value(tmp_path):
    log = lines(config(), result(1, 5, median=6), result(2, 7, median=None), result(3, 6, measured=False))
    assert [value for value, _ in history(load(tmp_path, log))] == [6, 7, None]


def test_a_stop_leaves_the_verdict(tmp_path):
    session = load(
        tmp_path, native([(10, "baseline"), (9, "keep")]) + lines(decision(2, "stop", reason="halt"))
    )
    assert history(session)[-1] == (9, "keep")
    assert (session.state, session.stop_reason, session.stop_count) == ("stopped", "halt", 1)


@pytest.mark.parametrize(("more", "best"), [({}, 8), ({"writer": "autoresearch-tui"}, 9)])
def test_only_in_our_own_log_is_the_latest_keep_the_best(tmp_path, more, best):
    log = native([(10, "baseline"), (8, "keep"), (1, "discard"), (9, "keep")], **more)
    assert load(tmp_path, log).segment.best.value == best


def test_zero_is_a_placeholder_on_a_failed_run_until_a_zero_is_kept(tmp_path):
    log = pi([(0, "checks_failed"), (4, "keep"), (0, "discard"), (0, "keep"), (0, "discard"), (0, "crash")])
    assert [value for value, _ in history(load(tmp_path, log))] == [None, 4, None, 0, 0, None]


def test_hooks_are_neither_runs_nor_problems_and_each_config_opens_a_segment(tmp_path):
    hooks = lines({"type": "hook", "exit_code": 0}, {"type": "hook", "status": "error"})
    session = load(tmp_path, pi([(4, "keep")]) + hooks + pi([(1, "keep"), (2, "keep")], "higher") + pi([]))
    assert (session.dialect, session.total_runs, len(session.segments), session.problems) == ("pi", 3, 2, [])
    assert session.segment.best.value == 2
    assert [d.action for d in session.recent_decisions] == ["keep"] * 3
    assert not session.is_ours


def test_without_a_config_a_change_of_metric_opens_a_segment(tmp_path):
    rows = ({"metric": 1, "status": "keep", "metric_name": name, "direction": "higher"} for name in "aab")
    session = load(tmp_path, lines(*rows))
    assert [(s.metric, len(s.runs), s.direction) for s in session.segments] == [
        ("a", 2, "higher"),
        ("b", 1, "higher"),
    ]


def test_our_loop_can_go_on_in_another_tools_file(tmp_path):
    session = load(tmp_path, pi([(4, "keep")]) + native([(3, "baseline"), (2, "keep")]))
    assert (session.total_runs, session.problems, history(session)) == (3, [], [(3, "baseline"), (2, "keep")])


@pytest.mark.parametrize(
    ("rows", "metric"),
    [
        ([{"iter": 1, "bleu": 3, "keep": True}, {"iter": 2, "bleu": 2, "keep": False}], "bleu"),
        ([{"seed": 7, "bleu": 3, "kept": True}, {"seed": 8, "bleu": 2, "kept": False}], "bleu"),
        ([{"value": "3", "result": "KEEP"}, {"value": "2", "result": "reverted"}], None),
        ([{"metric": "3", "status": "keep"}, {"metric": 2, "status": "discard"}], None),
        (
            [{"metrics": {"f1": v}, "decision": d, "status": "ok"} for v, d in [(3, "keep"), (2, "discard")]],
            "f1",
        ),
        (
            [
                {"metric": "q", "after": {"a": 9, "b": v}, "delta": v - 3, "action": d}
                for v, d in [(3, "keep"), (2, "drop")]
            ],
            "q",
        ),
        ([{"metric": "q", "x": 9, "q": v, "action": d} for v, d in [(3, "keep"), (2, "discard")]], "q"),
        ([{"type": "result", "metric": "q", "value": v, "keep": v == 3} for v in (3, 2)], "q"),
    ],
)
def test_hand_made_objects(tmp_path, rows, metric):
    session = load(tmp_path, lines(*rows))
    assert history(session) == [(3, "keep"), (2, "discard")]
    assert (session.segment.metric, session.segment.direction, session.problems) == (metric, "higher", [])


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        ("commit\tparams_M\tdepth\tval_acc\tstatus\na\t50\t8\t3\tkeep\nb\t60\t9\t2\tdiscard\n", "val_acc"),
        ("iteration\tmetric_before\tmetric_after\tresult\n0\t-\t3\tkeep\n1\t3\t2\tREVERT\n", None),
        ("direction\tmetric\tdecision\nde_mc\t3 tps\tkeep (reworked)\npca\t2 tps\tdiscard\n", None),
        ("run\tmetric\tvalue\tstatus\n1\tf1\t3\tkeep\n2\tf1\t2\tdiscard\n", "f1"),
        ("commit\tmodel\tscore\tkeep\na\tsmall\t3\tyes\nb\tbig\t2\tno\n", "score"),
        ("# metric: hits\niteration\tmetric\tstatus\n0\t3\tkeep\n1\t2\tdiscard\n", "hits"),
        ("1234567\t3\t9.5\tkeep\tstart\nHEAD\t2\t9.5\tdiscard\tworse\n", None),
        ("0\t1a2b3c4\t3\t0.0\tpass\tkeep\tstart\n1\t-\t2\t-1\t-\tdiscard\tworse\n", None),
        ("commit\tscore\tstatus\tnote\na\t3\tkeep\tx\nb\t2\t44.0\tdiscard\ta column more\n", "score"),
        ("| run | score | status |\n|---|---|---|\n| 1 | 3 | keep |\n| 2 | 2 | discard |\n", "score"),
        ("run   score   status\n1     3       keep\n2     2       discard\n", "score"),
        ("run\ttime\tstatus\n1\t3s\tkeep\n2\t2000ms\tdiscard\n", "time"),
    ],
)
def test_home_made_tables(tmp_path, table, metric):
    session = load(tmp_path, table)
    assert history(session) == [(3, "keep"), (2, "discard")]
    assert (session.segment.metric, session.segment.direction, session.problems) == (metric, "higher", [])


def test_other_status_words_count_as_runs_only(tmp_path):
    session = load(
        tmp_path, KARPATHY + "a\t0.5\t1\tkeep-candidate\tx\nb\t-\t-\tno-op\ty\nc\t-\t-\tpending\tz\n"
    )
    assert history(session)[4:] == [(0.5, "other"), (None, "other"), (None, "pending")]
    assert (session.segment.kept, session.segment.best.value) == (2, 1.1875)


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 1.2", "NaN"])
def test_an_odd_first_cell_does_not_move_the_metric_to_another_column(tmp_path, cell):
    session = load(tmp_path, KARPATHY.replace("1.204", cell))
    assert (session.segment.metric, session.segment.best.value) == ("val_bpb", 1.1875)
    assert problems(session) == [(2, f"The value `{cell}` is not a finite number.")]


def test_a_stated_direction_beats_the_votes_and_the_user_beats_both(tmp_path):
    inferred = load(tmp_path, KARPATHY).segment
    assert (inferred.direction, inferred.direction_inferred, inferred.metric_inferred) == (
        "lower",
        True,
        True,
    )
    log = "# metric_direction: higher_is_better\n" + KARPATHY
    stated = load(tmp_path, log).segment
    assert (stated.direction, stated.direction_inferred, stated.best.value) == ("higher", False, 1.204)
    assert load(tmp_path, log, direction=Direction.LOWER).segment.best.value == 1.1875


@pytest.mark.parametrize(
    ("name", "direction"),
    [("val_loss", "lower"), ("ms_per_token", "lower"), ("tokens_per_ms", "higher"), ("gap", None)],
)
def test_the_name_is_the_last_resort(tmp_path, name, direction):
    assert load(tmp_path, f"commit\t{name}\tstatus\na\t1\tkeep\n").segment.direction == direction


def test_the_user_can_choose_a_column_or_a_secondary_metric(tmp_path):
    session = load(tmp_path, KARPATHY, metric="memory_gb")
    assert [value for value, _ in history(session)] == [9.5, None, 9.5, 9.75]
    assert (session.segment.metric, session.segment.metric_inferred) == ("memory_gb", False)
    log = lines(config(unit="ms"), result(1, 5, metrics={"rss": 80}), decision(1, "keep", improvement_pct=4))
    segment = load(tmp_path, log, metric="rss").segment
    assert (segment.best.value, segment.unit, segment.best.gain_pct) == (80, "", None)
    assert load(tmp_path, log, metric="ms").segment.unit == "ms"


def test_a_chosen_metric_names_an_unnamed_one_and_a_wrong_one_is_explained(tmp_path):
    named = load(tmp_path, "run\tmetric\tstatus\n1\t3\tkeep\n", metric="hits").segment
    assert (named.metric, named.best.value) == ("hits", 3)
    wrong = load(tmp_path, KARPATHY, metric="val_bbp")
    assert problems(wrong) == [(2, "No metric here is called `val_bbp`. There are: `val_bpb`, `memory_gb`.")]
