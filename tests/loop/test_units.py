"""Values are compared in one unit and one direction, or not at all."""

import pytest

from tests.project import by_run


def printing(*texts):
    return by_run(*(f"printf '{text}\\n' > value.txt; echo edit" for text in texts))


def session(project, text, *options):
    project.commit({"value.txt": f"{text}\n"})
    return project.new(*options, bench="cat value.txt")


def values(project):
    return [result["value"] for result in project.records("result")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "options"),
    [("METRIC cost={} unit={}", ()), ("METRIC cost={} {}", ()), ("took {}{}", ("--regex", r"took ([\d.]+)"))],
)
def test_another_unit_is_converted_also_after_a_later_start(project, form, options):
    session(project, form.format(1990, "ms"), *options)
    agent = printing(form.format(2.1, "s"), form.format(1.5, "s"), form.format(1600, "ms"))
    project.start(agent, 2)
    project.start(agent, 1)
    assert project.outcomes() == ["baseline", "worse", "gain", "worse"]
    assert values(project) == [1990, 2100, 1500, 1600]
    assert project.status()["unit"] == "ms"
    assert project.records("audit", project.files.events)[0]["improvement_pct"] == pytest.approx(
        24.6, abs=0.1
    )


@pytest.mark.slow
def test_the_log_keeps_its_unit_when_the_contract_names_another(project):
    session(project, "METRIC cost=2000 ms", "--metric", "cost", "--unit", "ms")
    agent = printing("METRIC cost=1.5 s", "METRIC cost=1 s")
    project.start(agent, 1)
    contract = project.files.contract
    assert "(ms" in contract.read_text()
    contract.write_text(contract.read_text().replace("(ms", "(s"))
    project.start(agent, 1)
    assert values(project) == [2000, 1500, 1000]


def test_what_cannot_be_compared_is_refused(project):
    session(project, "METRIC cost=990 unit=ms")
    endings = ("unit=MB", "unit=ticks", "", "unit=ms direction=higher")
    for _ in range(2):  # Three crashes in a row would halt.
        project.start(printing(*(f"METRIC cost=1 {ending}" for ending in endings)), 2, code=None)
    reasons = [decision["reason"] for decision in project.records("decision")[1:5]]
    assert project.outcomes()[1:] == ["benchmark_failed"] * 4
    assert all(
        word in reason for word, reason in zip(("MB", "ticks", "no unit", "higher"), reasons, strict=True)
    )


def test_a_guardrail_is_converted(project):
    session(project, "METRIC cost=9\nMETRIC mem=900 unit=MB", "--guardrail", "mem:5")
    project.start(printing(*(f"METRIC cost=8\\nMETRIC mem={size} unit=GB" for size in (2, 0.9))), 2)
    assert project.outcomes()[1:] == ["guardrail", "gain"]


def test_the_holdout_is_converted(project):
    project.commit({"value.txt": "METRIC cost=9\nMETRIC far=990 ms\n"})
    project.new("--holdout", "tail -1 value.txt", bench="head -1 value.txt")
    project.start(printing("METRIC cost=8\\nMETRIC far=1.1 s", "METRIC cost=8\\nMETRIC far=0.9 s"), 2)
    assert project.outcomes()[1:] == ["holdout", "gain"]


def test_a_holdout_is_judged_in_its_own_direction(project):
    text = "METRIC cost={}\nMETRIC accuracy={} direction=higher"
    project.commit({"value.txt": text.format(9, 90)})
    project.new("--holdout", "tail -1 value.txt", bench="head -1 value.txt")
    project.start(printing(text.format(8, 50), text.format(8, 95)), 2)
    assert project.outcomes()[1:] == ["holdout", "gain"]


def test_wall_time_takes_no_name_unit_or_direction_from_another_metric(project):
    session(project, "METRIC rate=5 unit=ops/s direction=higher", "--wall-time")
    project.start("true", 1, "--skip-proof", code=None)
    config = project.records("config")[0]
    assert (config["metric"], config["unit"], config["direction"]) == ("seconds", "s", "lower")
