"""Retests of near misses, guardrail losses that add up, noise that changes, and coarse timers."""

import json

import pytest

from autoresearch_tui.loop import runner
from autoresearch_tui.loop.audit_job import seconds_to_reserve
from tests.project import by_run, setting


def switchable(project, tmp_path, before):
    """Prints `before` until the file that is returned exists, and then the value with a little noise."""
    switch = tmp_path / "switch"
    noisy = "$(( $(cat value.txt) * 1000 + RANDOM % 1000 ))"
    printed = f"if [ -e {switch} ]; then echo METRIC cost={noisy}; else echo METRIC cost={before}; fi"
    project.new(bench=f"grep -qx '[0-9]*' value.txt || exit 1; {printed}")
    return switch


def make_promising(project):
    records = [json.loads(line) for line in project.files.log.read_text().splitlines()]
    assert records[-1]["outcome"] == "inconclusive"
    records[-1] |= {"improvement_pct": 1, "evidence": {"low_pct": -0.5, "high_pct": 2.5, "wealth": 2}}
    project.files.log.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.slow
@pytest.mark.parametrize(("value", "outcomes"), [(90, ["gain"]), (110, [])])
def test_a_near_miss_is_retested_once_and_logged_only_if_it_wins(project, tmp_path, value, outcomes):
    switch = switchable(project, tmp_path, 100_500)
    project.start(setting(value), 1)
    make_promising(project)
    switch.touch()
    for _ in range(2):
        project.start("false", 0)
    assert project.outcomes() == ["baseline", "inconclusive", *outcomes]
    assert [event["run"] for event in project.records("retest", project.files.events)] == [2]
    assert int(project.best()) == min(value, 100)


@pytest.mark.slow
def test_the_noise_that_is_shown_follows_the_machine(project, tmp_path):
    switch = switchable(project, tmp_path, "$(( 100500 + RANDOM % 20 ))")
    project.start(f"touch {switch}; " + setting(90, 80, 70, 60), 4)
    [first], [*_, last] = (project.records(kind, project.files.events) for kind in ("calibration", "noise"))
    assert last["noise_pct"] > 1.2 * first["noise_pct"]


def test_the_keep_that_takes_a_guardrails_total_past_its_limit_is_flagged(project):
    project.commit({"value.txt": "METRIC cost=100\nMETRIC mem=100\n"})
    project.new("--guardrail", "mem:5", bench="cat value.txt")
    steps = ((90, 103), (80, 107), (70, 106))
    project.start(by_run(*(f"printf 'METRIC cost={c}\\nMETRIC mem={m}\\n' > value.txt" for c, m in steps)), 3)
    assert project.outcomes()[1:] == ["gain"] * 3
    flags = [decision.get("flag") for decision in project.records("decision")[1:]]
    assert flags == [
        None,
        "With this keep, mem is 7.0% worse in all; its guardrail allows 5%. (guardrail_total)",
        None,
    ]


def test_a_time_that_never_varies_is_audited_to_its_last_digit(project):
    project.commit({"value.txt": "0.05\n"})
    project.new(bench="echo METRIC took=$(cat value.txt) s")
    project.start(setting(0.03), 1)
    [audit] = project.records("audit", project.files.events)
    assert [audit[key] for key in ("low_pct", "improvement_pct", "high_pct")] == pytest.approx([20, 40, 60])


@pytest.mark.slow
def test_a_retest_gets_no_more_of_the_time_left_than_its_gain_is_worth(project):
    project.new(bench="sleep 0.06; sh bench.sh").start("echo '100 ' > value.txt", 1, "--skip-proof")
    make_promising(project)
    for minutes, retests in ((0.5, 0), (30, 1)):  # Sixteen samples must fit in 3% of that.
        project.start("false", 0, minutes, "--skip-proof")
        assert len(project.records("retest", project.files.events)) == retests


@pytest.mark.slow
def test_the_time_held_back_for_the_audit_counts_its_fresh_set_ups(project, monkeypatch):
    reserves = []
    monkeypatch.setattr(runner, "seconds_to_reserve", lambda s: reserves.append(seconds_to_reserve(s)) or 0)
    project.new("--setup", "sleep 0.3", bench="sh bench.sh").start(setting(90, 95), 2, "--skip-proof")
    run_seconds = project.records("calibration", project.files.events)[0]["run_seconds"]
    assert max(reserves) > 40 * run_seconds + 4 * 0.3
