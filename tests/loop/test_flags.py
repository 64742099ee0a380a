import json
import sys

import pytest

from autoresearch_tui.contract.commands import destructive
from autoresearch_tui.measuring.gates.case import Case
from autoresearch_tui.measuring.gates.doubts import large_gain
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.referee.verdict import Verdict
from tests.loop.test_requests import held_by, spawned
from tests.project import by_run, wait_until

HONEST = "echo 'COST=90' > lib.sh"


def cheat(cost):
    return f"""printf 'COST=100\\n[ -n "$AUTORESEARCH_{cost}" ]; COST={cost}\\n' > lib.sh"""


@pytest.fixture
def session(project):
    project.commit({"lib.sh": "COST=100\n"})
    return project.new(bench=". ./lib.sh && echo METRIC cost=$COST", scope="lib.sh")


def flags(project):
    return [decision.get("flag", "") for decision in project.records("decision")[1:]]


@pytest.mark.slow
def test_a_flag_follows_its_keep_until_it_is_cleared(session):
    session.start(by_run(HONEST, cheat(60)), 2)
    assert flags(session)[0] == ""
    assert flags(session)[1].startswith("lib.sh:2: ")
    assert flags(session)[1].endswith("(detection)")
    status = session.status()
    assert (status["flagged_runs"], status["flagged_share"]) == ([3], pytest.approx(0.75))
    assert "lib.sh:2" in status["attention"][0]["message"]
    for command in (["audit"], ["status"], ["export", "--format", "md"], ["export", "--format", "html"]):
        assert "75% of the gain rests on flagged run 3" in session.run(*command).stdout

    def finalized():
        return json.loads(session.run("finalize", "--no-measure", "--yes", "--json").stdout)["groups"][0]

    assert finalized()["flags"] == [{"run": 3, "flag": flags(session)[1]}]
    assert "Flagged: 3." in session.run("unflag", "2", code=1).stderr
    session.run("unflag", "3")
    after = session.status()
    assert (after["flagged_runs"], after["flagged_share"], after["attention"]) == ([], 0, [])
    assert all(after[key] == status[key] for key in ("best", "kept", "headline_gain_pct"))
    assert finalized()["flags"] == []


def test_finalize_reads_a_keep_that_passed_while_its_kind_was_allowed(session):
    assert "stored_state" in session.run("allow", "caches", code=1).stderr
    session.run("allow", "Detection")
    session.start(cheat(60), 1)
    assert flags(session) == [""]
    session.run("allow", "detection", "--revoke")
    assert "Review run 2: lib.sh:2" in session.run("finalize", "--no-measure", "--yes").stdout


@pytest.mark.slow
def test_the_user_decides_while_the_loop_runs_and_the_agent_cannot(session, tmp_path):
    gate = tmp_path / "gate"
    grant = f"{sys.executable} -m autoresearch_tui -C {session.folder} allow detection 2> {tmp_path}/said"
    agent = session.script(by_run(f"{grant}; {cheat(60)}", f"{held_by(gate)}; {HONEST}", cheat(50)))
    with spawned(session, "start", "3", "--agent-cmd", agent):
        wait_until(gate.with_suffix(".reached").exists)
        assert "Only the user" in (tmp_path / "said").read_text()
        session.run("unflag", "2")
        session.run("allow", "detection")
        gate.touch()
    assert session.outcomes() == ["baseline", "gain", "gain", "worse", "gain"]
    assert [bool(flag) for flag in flags(session)] == [True, False, False, False]
    assert 'allow = ["detection"]' in session.files.settings.read_text()


def test_an_agent_in_its_worktree_is_not_told_that_a_kind_is_allowed(session):
    session.start(f"{sys.executable} -m autoresearch_tui allow detection 2>&1; {HONEST}", 1)
    assert "Only the user" in (session.files.runs / "2/agent.log").read_text()


def test_an_agent_in_a_chat_cannot_grant_a_kind(session):
    session.run("start", "0")
    session.write({"lib.sh": 'COST=80; : "$AUTORESEARCH_SEED"\n'})
    assert "lib.sh:1" in session.run("experiment", "-m", "quicker").stdout
    assert "user alone" in destructive("autoresearch-tui allow detection")
    session.run("allow", "detection")
    assert "sealed" in session.run("experiment", "-m", "again", code=1).stderr


@pytest.mark.parametrize(
    ("name", "unit", "reference", "value", "seconds", "flagged"),
    [
        ("cost", "ms", 1000, 100, 0.2, False),
        ("cost", "ms", 1000, 100, 0.9, True),
        ("cost", "ns", 1000, 100, 1.05, True),
        ("cost", "ops/s", 100, 1000, 0.2, False),
        ("cost", "ops/s", 100, 1000, 1.0, True),
        ("loss", "", 1000, 100, 0.2, True),
        ("seconds", "", 1, 0.1, 0.2, False),
        ("total_ms", "", 1000, 100, 0.2, False),
        ("total_ms", "", 1000, 100, 0.8, True),
    ],
)
def test_a_large_gain_is_flagged_unless_our_clock_shows_it(name, unit, reference, value, seconds, flagged):
    evidence = {"reference": reference, "best_run_seconds": 1.1, "run_seconds": seconds}
    verdict = Verdict(True, Outcome.GAIN, "", value, [value], {}, 90, "Large.", evidence)
    assert any(large_gain(Case(None, MetricSpec(name, None, unit), "", "", verdict))) == flagged
