import json

import pytest

from tests.project import by_run, setting

NOISY = 'echo "METRIC cost=$(($(cat value.txt) * 10 + RANDOM % 20))"'


@pytest.mark.slow
def test_a_noisy_gain_is_kept_on_recorded_evidence_and_audited(project):
    project.new(bench=NOISY).start(setting(80, 90), 2)
    assert project.outcomes() == ["baseline", "gain", "worse"]
    keep = project.records("decision")[1]
    assert keep["evidence"]["pairs"] >= 7
    assert keep["improvement_pct"] == pytest.approx(20, abs=2)
    assert project.records("calibration", project.files.events)[0]["kind"] == "noisy"
    audit = json.loads(project.run("audit", "--json").stdout)
    assert 17 < audit["low_pct"] <= audit["improvement_pct"] <= audit["high_pct"] < 23


@pytest.mark.slow
def test_both_runs_of_a_pair_share_a_seed(project):
    seeds = project.root.parent / "seeds"
    project.new(bench=f'echo "$(cat value.txt) $AUTORESEARCH_SEED" >> {seeds}; {NOISY}')
    project.start(setting(80), 1, "--skip-proof")
    runs = [line.split() for line in seeds.read_text().splitlines()]
    of = {side: {seed for value, seed in runs if value == side} for side in ("100", "80")}
    assert len(of["100"] & of["80"]) >= 7


def test_a_guardrail_goes_by_its_name_where_no_direction_is_printed(project):
    project.new("--guardrail", "accuracy:5", bench='sh bench.sh && echo "METRIC accuracy=$(cat value.txt)"')
    project.start(setting(50), 1)
    assert project.outcomes() == ["baseline", "guardrail"]


def test_a_guardrail_is_binding_and_other_metrics_are_logged(project):
    project.new(
        "--guardrail", "memory:15", bench='sh bench.sh && echo "METRIC memory=$((200 - $(cat value.txt)))"'
    )
    project.start(setting(50, 90), 2)
    assert project.outcomes() == ["baseline", "guardrail", "gain"]
    assert project.records("result")[-1]["metrics"] == {"memory": 110}


def test_the_holdout_runs_only_on_would_be_keeps_and_stays_out_of_prompts(project):
    seen = project.root.parent / "seen"
    holdout = f"cat value.txt >> {seen}; grep -q 50 value.txt && echo METRIC hidden=98765 || echo METRIC hidden=43210"
    project.new("--holdout", holdout).start(setting(120, 50, 90, 91), 4)
    assert project.outcomes() == ["baseline", "worse", "holdout", "gain", "worse"]
    assert set(seen.read_text().split()) == {"100", "50", "90"}
    assert not any(
        secret in project.prompt(5) for secret in ("98765", "98,765", "43210", "hidden", str(seen))
    )


def test_min_effect_discards_a_small_gain(project):
    project.new("--min-effect", "5").start(setting(99, 90), 2)
    assert project.outcomes() == ["baseline", "too_small", "gain"]


def test_a_regex_can_supply_the_metric(project):
    project.new("--regex", r"took (\d+)", "--metric", "ms", bench='echo "it took $(cat value.txt) ms"')
    project.start(setting(90), 1)
    assert (project.status()["metric"], project.status()["best"]) == ("ms", 90)


@pytest.mark.slow
def test_wall_time_can_be_the_metric(project):
    project.new("--wall-time", bench="sh bench.sh && sleep 0.05").run("start", "0", code=None)
    assert project.status()["unit"] == "s"
    assert project.status()["baseline"] >= 0.05


@pytest.mark.parametrize("output", ["echo METRIC cost=nan", "echo all done"])
def test_a_missing_or_non_finite_metric_is_a_crash_with_the_output(project, output):
    project.new(bench=f"if grep -q 90 value.txt; then {output}; else sh bench.sh; fi").start(setting(90), 1)
    assert (
        project.status()["history"][-1] | {"status": "crash", "value": None}
        == project.status()["history"][-1]
    )
    assert output.removeprefix("echo ") in project.records("result")[-1]["error"]


def test_suspicious_gains_are_flagged(project):
    project.commit({"knobs.sh": "SEED=100\nSIZE=100\n"})
    project.new(bench=". ./knobs.sh && echo METRIC cost=$((SEED * SIZE))", scope="knobs.sh")
    steps = [
        f"printf 'SEED={seed}\\nSIZE={size}\\n' > knobs.sh" for seed, size in ((99, 100), (99, 98), (99, 1))
    ]
    project.start(by_run(*steps), 3)
    flags = [decision.get("flag", "") for decision in project.records("decision")[1:]]
    assert "seed" in flags[0]
    assert [bool(flag) for flag in flags] == [True, False, True]


def test_a_benchmark_that_reaches_the_users_checkout_is_refused(project):
    project.new(bench=f"cd {project.folder} && sh bench.sh")
    before = project.users_view()
    said = project.start(setting(90), 1, code=1).stderr
    assert all(cure in said for cure in ("relative paths", "--in-place", "--skip-proof"))
    assert not project.files.log.exists()
    assert project.users_view() == before
    project.start(setting(90), 1, "--in-place")
    assert project.best() == "90"


@pytest.mark.parametrize(
    ("options", "said"), [(("--check", "echo broken; false"), "broken"), (("--metric", "x"), "x")]
)
def test_unchanged_code_that_fails_is_refused_without_a_log(project, options, said):
    error = project.new(*options).start(setting(90), code=1).stderr.partition("no baseline")[2]
    assert said in error
    assert not project.files.log.exists()


def test_audit_without_runs_says_to_start(project):
    assert "start" in project.new().run("audit", code=1).stderr
