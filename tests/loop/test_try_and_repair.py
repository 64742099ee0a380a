"""An agent tries its files during its turn, and mends them after a failure."""

import json
import re
import sys

import pytest

from autoresearch_tui.contract.settings import save_setting
from tests.project import PATIENCE, by_run, wait_until

CHECK = ("--check", 'test "$(cat value.txt)" != 13 || { echo unlucky; exit 1; }')
BOTH_PLACES = pytest.mark.parametrize("place", [(), pytest.param(("--in-place",), marks=pytest.mark.slow)])


def by_repair(*steps):
    cases = "".join(f"{number}) {step};; " for number, step in enumerate(steps))
    return f"case ${{AUTORESEARCH_REPAIR:-0}} in {cases}esac"


def trying(path):
    return f"autoresearch-tui try --json > {path}; echo $? > {path}.code"


@pytest.mark.slow
@BOTH_PLACES
def test_a_try_sees_the_present_files_and_leaves_no_evidence(project, tmp_path, place):
    bad, good, seen = tmp_path / "bad", tmp_path / "good", tmp_path / "seen"
    bench = "sh bench.sh; date +%N > report.txt; cat extra.txt || true"
    project.new(
        *CHECK, "--holdout", f"cat value.txt >> {seen}; sh bench.sh", "--scope", "extra.txt", bench=bench
    )
    project.start(
        f"echo 13 > value.txt; {trying(bad)}; echo 7 > value.txt; echo brand new > extra.txt; {trying(good)}; "
        f"git diff --name-only > {tmp_path}/unstaged; rm extra.txt; echo 90 > value.txt; echo set 90",
        1,
        *place,
    )
    failed, passed = json.loads(bad.read_text()), json.loads(good.read_text())
    assert (failed["check_passed"], failed["value"]) == (False, None)
    assert "unlucky" in failed["error"]
    assert (passed["check_passed"], passed["value"], passed["error"]) == (True, 7, None)
    assert "brand new" in passed["summary"]
    assert [(tmp_path / f"{name}.code").read_text() for name in ("bad", "good")] == ["1\n", "0\n"]
    assert (tmp_path / "unstaged").read_text() == "value.txt\n"
    assert project.outcomes() == ["baseline", "gain"]
    assert set(project.records("result")[1]["samples"]) == {90}
    assert set(seen.read_text().split()) == {"90", "100"}
    assert "cost = 7" in (project.files.runs / "2/tries.log").read_text()


@pytest.mark.slow
def test_a_noisy_try_is_measured_in_fresh_pairs(project, tmp_path):
    drift, answer = tmp_path / "drift", tmp_path / "answer"
    drift.write_text("0")
    bench = f'echo "METRIC cost=$(($(cat value.txt) + $(cat {drift}))).$((RANDOM % 400 + 100))"'
    agent = f"echo 500 > {drift}; echo 50 > value.txt; {trying(answer)}; echo 0 > {drift}"
    project.new(bench=bench).start(agent, 1)
    summary = json.loads(answer.read_text())["summary"]
    assert "cost = 550." in summary
    assert re.search(
        r"Better: a gain of \+8\.\d% .* likely \+8\.\d+% to \+8\.\d+%, in \d+ pairs in turn", summary
    )


def test_errors_name_the_agents_files_and_not_those_of_the_measuring_tree(project, tmp_path):
    check = 'grep -qx 100 value.txt || { echo "bad: $PWD/value.txt"; exit 1; }'
    project.new("--check", check).start(f"echo 13 > value.txt; {trying(tmp_path / 'answer')}", 2)
    assert "bad: value.txt" in json.loads((tmp_path / "answer").read_text())["error"]
    assert "bad: value.txt" in project.prompt(3)
    assert "/stage/" not in project.prompt(3)


def test_a_try_outside_a_turn_says_what_to_use(project, tmp_path, monkeypatch):
    assert "experiment -m" in project.run("try", code=1).stderr
    (tmp_path / "open.lock").touch()  # As a killed loop leaves it.
    monkeypatch.setenv("AUTORESEARCH_TRY", str(tmp_path))
    assert "during its turn" in project.run("try", "--json", code=1).stderr


@pytest.mark.slow
def test_a_try_runs_nothing_that_breaks_a_rule(project, tmp_path):
    answer = tmp_path / "answer"
    project.new().start(
        f"echo 'touch {tmp_path}/ran' >> bench.sh; {trying(answer)}; git restore bench.sh; echo 90 > value.txt",
        1,
    )
    assert "bench.sh" in json.loads(answer.read_text())["error"]
    assert not (tmp_path / "ran").exists()
    assert project.outcomes() == ["baseline", "gain"]


@pytest.mark.slow
def test_tries_of_parallel_workers_overlap_no_measurement(project, tmp_path):
    bench = (
        f"mkdir {tmp_path}/busy || touch {tmp_path}/overlap; sleep 0.2; rmdir {tmp_path}/busy; sh bench.sh"
    )
    agent = f"echo $((100 + AUTORESEARCH_RUN)) > value.txt; {trying(tmp_path / 'try-$AUTORESEARCH_RUN')}"
    project.new(bench=bench).start(agent, 4, "--parallel", 3)
    assert [json.loads((tmp_path / f"try-{run}").read_text())["value"] for run in (2, 3, 4, 5)] == [
        102,
        103,
        104,
        105,
    ]
    assert not (tmp_path / "overlap").exists()


@pytest.mark.slow
def test_a_skip_during_a_try_ends_the_turn(project, tmp_path):
    project.new(bench=f"if grep -qx 7 value.txt; then touch {tmp_path}/began; sleep 600; fi; sh bench.sh")
    agent = by_run("echo 7 > value.txt; autoresearch-tui try; sleep 600", "echo 90 > value.txt")
    with project.spawn("start", "2", "--agent-cmd", project.script(agent)) as loop:
        wait_until((tmp_path / "began").exists, "the try")
        project.run("skip")
        loop.communicate(timeout=PATIENCE)
    assert project.outcomes() == ["baseline", "skipped", "gain"]


@BOTH_PLACES
def test_repairs_go_on_from_the_failed_files_within_one_experiment(project, place):
    project.commit({"old.txt": "old\n"})
    agent = by_repair(
        "echo 13 > value.txt; echo 80 > new.txt; rm old.txt; echo my idea",
        "grep -q 'Failed the check.*unlucky' && grep -q 13 value.txt && echo oops > value.txt; echo first fix",
        "grep -q 'benchmark failed' && cp new.txt value.txt; echo second fix",
    )
    said = project.new(*CHECK, "--scope", "*.txt").start(agent, 1, "--repairs", 2, *place).stderr
    assert project.outcomes() == ["baseline", "gain"]
    assert (project.best(), project.best("new.txt")) == ("80", "80")
    assert "old.txt" not in project.git("ls-tree", "autoresearch/less-cost")
    result = project.records("result")[1]
    assert result["description"] == "my idea"
    assert [repair["description"] for repair in result["repairs"]] == ["first fix", "second fix"]
    assert "unlucky" in result["repairs"][0]["reason"]
    assert "after 2 repairs" in said
    assert "unlucky" in (project.files.runs / "2/repair-1-prompt.md").read_text()
    assert "Repair your" not in project.prompt(2)
    assert not project.unverified()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "repair", "outcome", "repairs"),
    [
        ((), "echo 90 > value.txt", "failed_check", 0),
        (("--repairs", 2), "true", "failed_check", 2),
        (("--repairs", 2), "git restore value.txt", "failed_check", 1),
        (("--repairs", 2), "echo 110 > value.txt", "worse", 1),
        (("--repairs", 2), "echo 90 > value.txt; echo x > other.txt", "out_of_scope", 1),
        (("--repairs", 2), "echo 90 > value.txt; echo x >> .autoresearch/autoresearch.sh", "protected", 1),
        (("--repairs", 2), "exit 3", "agent_failed", 1),
    ],
)
def test_how_a_repair_ends(project, options, repair, outcome, repairs):
    project.new(*CHECK).start(by_repair("echo 13 > value.txt", repair, repair), 1, *options, code=None)
    assert project.outcomes() == ["baseline", outcome]
    assert len(project.records("result")[1].get("repairs", [])) == repairs


@pytest.mark.slow
@pytest.mark.parametrize("place", [(), ("--in-place",)])
def test_a_profile_is_of_the_agents_files(project, tmp_path, place):
    busy = "def {0}():\n    for _ in range(5_000_000):\n        pass\n{0}()\nprint('METRIC seconds=1')\n"
    project.commit({"work.py": busy.format("before")})
    (tmp_path / "new.py").write_text(busy.format("after"))
    tool = "from autoresearch_tui.loop.agent.try_tools import profile; print(profile())"
    agent = f"cp {tmp_path}/new.py work.py; {sys.executable} -c '{tool}' > {tmp_path}/said"
    project.new(bench=f"{sys.executable} work.py", scope="work.py").start(agent, 1, *place)
    assert "after (work.py:1)" in (tmp_path / "said").read_text().splitlines()[1]
    assert "after" not in json.dumps(project.records("profile", project.files.events))


@pytest.mark.slow
def test_a_try_that_would_cost_the_turn_is_refused(project, tmp_path):
    project.new("--check", f"if rm {tmp_path}/slow; then sleep 11; fi")
    save_setting(project.files, "agent_timeout", 30)
    tries = f"touch {tmp_path}/slow; autoresearch-tui try; autoresearch-tui try 2> {tmp_path}/said"
    project.start(f"{tries}; echo 90 > value.txt", 1)
    assert "Finish now" in (tmp_path / "said").read_text()
    assert project.outcomes() == ["baseline", "gain"]


def test_a_check_that_passed_in_a_try_runs_again_only_on_other_files(project, tmp_path):
    log = tmp_path / "checked"
    agent = by_run(
        f"echo 90 > value.txt; {trying(tmp_path / 'answer')}; autoresearch-tui try --answers",
        f"echo 80 > value.txt; {trying(tmp_path / 'answer')}; echo 70 > value.txt",
    )
    project.new("--check", f"cat value.txt >> {log}").start(agent, 2, "--skip-proof")
    assert log.read_text().split()[:4] == ["100", "90", "80", "70"]
    assert (project.files.runs / "2/check.log").exists()
