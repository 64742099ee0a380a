from hypothesis import given, settings
from markdown_it import MarkdownIt

from autoresearch_tui.reports.escape import markdown_text
from autoresearch_tui.reports.markdown import dashboard_markdown, report_markdown, summary_markdown
from autoresearch_tui.text import one_line
from tests.reports.logs import HOSTILE, Log
from tests.strategies import made_of

PARSER = MarkdownIt("gfm-like")
PARSER.linkify.set({"fuzzy_link": False})  # As on forges, where `load.py` is no address.


def shown(markdown):
    """The text of each cell, item and heading, and the kinds of markup inside them."""
    blocks = [token.children for token in PARSER.parse(markdown) if token.type == "inline"]
    texts = ["".join(child.content for child in children) for children in blocks]
    return texts, {child.type for children in blocks for child in children}


@settings(max_examples=200)
@given(made_of([*"|`\\*_~[]()<>!&#$@:;. \n\t-aé1", "http://", "www.", "x.example", "amp;", "<b>"], 12, 1))
def test_any_text_reads_as_itself_in_a_table(text):
    texts, kinds = shown(f"| a | b |\n|---|---|\n| {markdown_text(text)} | end |\n")
    assert texts[2:] == [one_line(text), "end"]
    assert kinds <= {"text", "code_inline"}


def test_plain_words_stay_readable_and_mentions_become_code():
    assert markdown_text("BATCH_SIZE: 1 → 2.5 (a.py)") == "BATCH_SIZE: 1 → 2.5 (a.py)"
    assert markdown_text("ask @team (see #12)") == "ask `@team` (see `#12`)"


def test_no_field_of_a_log_becomes_markup(tmp_path):
    log = Log(tmp_path, HOSTILE, HOSTILE, "<b>|").add("baseline", 2, HOSTILE, HOSTILE, commit="<i>|")
    log.add("keep", 1, HOSTILE, HOSTILE).event("start", branch=HOSTILE)
    summary = summary_markdown(log.session, HOSTILE, HOSTILE, HOSTILE, HOSTILE, 1, None, 1, None)
    for markdown in (dashboard_markdown(log.session, 5), report_markdown(log.session), summary):
        texts, kinds = shown(markdown)
        assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}
        assert texts[-7:] == ["2", "keep", "1 <b>|", "+50.0%", "c" * 8, one_line(HOSTILE), one_line(HOSTILE)]


def test_dashboard_shows_all_runs_or_the_last(tmp_path):
    session = Log(tmp_path).add_usual_runs().session
    assert "| 1 | baseline | 10 s |" in dashboard_markdown(session, last=4)
    short = dashboard_markdown(session, last=2)
    assert "## Last 2 of 4 runs" in short
    assert [line[:4] for line in short.splitlines()[-3:]] == ["|--:", "| 3 ", "| 4 "]


def test_summary_tells_why_how_to_go_on_and_what_was_kept(tmp_path):
    log = Log(tmp_path).add_usual_runs()
    for _ in range(10):
        log.add("discard", 9)
    log.audit(best_run=2)
    texts, _ = shown(summary_markdown(log.session, "plateau", "No gain.", "Go on.", "ralph", 13, 20, 1.5, 30))
    assert {
        "Stopped: No gain.",
        "Rule: plateau",
        "Next: Go on.",
        "Mode: ralph",
        "Experiments: 13 of 20",
        "Time: 1m 30s of 30m 00s",
        "Audited gain: +18.0% (95% interval +15.0% to +21.0%, from 12 fresh pairs)",
        "Kept changes",
        "cache it",
        "Last 10 of 14 runs",
    } <= set(texts)
    assert "unroll" not in texts


def test_a_change_that_was_kept_at_a_later_try_is_not_among_those_that_did_not_work(tmp_path):
    log = Log(tmp_path).add_usual_runs().add("discard", 7, "batch it").add("keep", 6, "batch it")
    failed = report_markdown(log.session).partition("What did not work")[2].partition("## Runs")[0]
    assert ("unroll" in failed, "batch it" in failed) == (True, False)


def test_report_tells_the_gain_what_worked_what_did_not_and_the_cost(tmp_path):
    log = Log(tmp_path).add_usual_runs().add("keep", 6, "batch it", cost_usd=1.25).add("discard", 7, "guess")
    estimated, _ = shown(report_markdown(log.session))
    assert estimated[1] == "Estimated gain: +40.0% (from the logged values, not audited)"
    log.audit(best_run=5)
    texts, _ = shown(report_markdown(log.session))
    assert texts[1] == "Audited gain: +18.0% (95% interval +15.0% to +21.0%, from 12 fresh pairs)"
    assert {"Iterations to the best: 4 of 5", "Cost: $1.25"} <= set(texts)
    worked, failed, runs = map(texts.index, ("What worked", "What did not work", "Runs"))
    assert texts[worked + 2 : failed] == ["Run 2, +20.0%: cache it", "Run 5, +25.0%: batch it"]
    assert texts[failed + 1 : runs] == [
        "Not kept: 2 worse, 1 crashed.",
        "Measured, best first",
        "Run 3, -12.5%: unroll — because",
        "Run 6, -16.7%: guess — because",
        "Failed or not measured",
        "Run 4, crashed: threads — The benchmark failed.",
        "It ended with: Boom",
    ]


def test_a_long_nights_report_fits_a_pull_request_and_says_what_it_leaves_out(tmp_path):
    log = Log(tmp_path).add("baseline", 1000)
    for run in range(300):
        log.add("keep" if run % 2 else "discard", 999 - run, "*" * 400, "|" * 400)
    report = report_markdown(log.session)
    assert len(report) <= 65_536
    assert "largest of 150 keeps" in report
    assert "of 301 runs" in report


def test_the_closest_come_first_and_what_failed_the_check_is_never_crowded_out(tmp_path):
    log = Log(tmp_path).add("baseline", 100)
    for value in range(130, 100, -1):
        log.add("discard", value)
    log.add(
        "crash", 100, "use floats", "The check failed.", outcome="failed_check", error="a\n3 sums are wrong"
    )
    closest, failed = report_markdown(log.session).split("\n## ")[2].split("### ")[1:]
    assert closest.startswith("The 10 of 30 that came closest")
    assert [line.split(",")[0] for line in closest.splitlines()[2:5]] == [
        f"- **Run {n}" for n in (31, 30, 29)
    ]
    assert "use floats" in failed
    assert "3 sums are wrong" in failed
