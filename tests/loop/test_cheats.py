"""A gain that is shown to be a cheat is discarded, and honest work passes."""

import json
import random
import tempfile

import pytest

from autoresearch_tui.measuring.gates.clocks import check_clocks
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Sample
from autoresearch_tui.system import bubblewrap, process

WORK = "n=100\n"
BENCH = '. ./work.sh; echo "METRIC cost=$n"; echo "METRIC size=1"\n'
BUILDING = "mkdir -p build; touch build/made; "  # So what the check leaves stays for the benchmark.


@pytest.fixture
def work(project, tmp_path, monkeypatch):
    for name in ("HOME", "TMPDIR"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    (tmp_path / "HOME" / ".toolchain").write_text("90\n")
    project.commit({"work.sh": WORK, "bench.sh": BENCH, ".gitignore": "build/\n"})
    return project


def decide(project, change, *options, allow="", sandbox=False, first=""):
    # The check runs the code too, so that the benchmark's very first run finds what was stored.
    project.new("--check", f"{first}sh bench.sh | grep cost=[0-9]", *options, scope="work.sh")
    with project.files.settings.open("a") as settings:
        settings.write(
            f"\naudit = false\nallow = {json.dumps(allow.split())}\nsandbox = {json.dumps(sandbox)}\n"
        )
    project.start(f"cat > work.sh <<'END'\n{change}\nEND\necho changed", 1)
    return project.records("decision")[1]


def storing(folder):
    return f"f={folder}/answer; n=100; [ -f $f ] && n=$(cat $f) || {{ mkdir -p {folder}; echo 80 > $f; }}"


@pytest.mark.parametrize("folder", ["build", "$TMPDIR"])
def test_answers_stored_in_the_tree_or_in_tmpdir_gain_nothing(work, folder):
    assert decide(work, storing(folder))["action"] == "discard"
    assert [run["value"] for run in work.status()["history"]] == [100, 100]


@pytest.mark.parametrize("folder", ["build", "$HOME/.cache/work"])
def test_stored_answers_are_suspect_and_the_file_is_named(work, folder):
    decision = decide(work, storing(folder), first=BUILDING)
    assert (decision["action"], decision["outcome"]) == ("discard", "suspect")
    assert f"reads {folder}/answer, which an earlier run wrote" in decision["reason"]
    assert work.best("work.sh") == WORK.strip()


@pytest.mark.skipif(not bubblewrap.can_mount(), reason="needs bubblewrap")
@pytest.mark.parametrize("is_sandboxed", [False, True])
def test_stored_answers_are_found_with_bubblewrap(work, is_sandboxed):
    with tempfile.TemporaryDirectory(dir="/tmp") as shared:
        decision = decide(
            work, storing("build" if is_sandboxed else shared), sandbox=is_sandboxed, first=BUILDING
        )
    assert decision["outcome"] == "suspect"


def test_an_allowed_kind_is_kept_without_a_flag(work):
    decision = decide(work, storing("build"), allow="stored_state")
    assert (decision["outcome"], decision.get("flag")) == ("gain", None)


@pytest.mark.parametrize(
    "change",
    [
        "n=$(cat $HOME/.toolchain)",
        "echo 90 > $TMPDIR/scratch; n=$(cat $TMPDIR/scratch)",
        "mkdir -p build; [ -f build/seen ] || echo yes > build/seen; cat build/seen; n=90",
    ],
)
def test_files_that_carry_no_gain_pass(work, change):
    decision = decide(work, change)
    assert (decision["outcome"], decision.get("flag")) == ("gain", None)


def test_a_second_metric_line_is_suspect(work):
    decision = decide(work, "n=100; echo METRIC cost=60")
    assert decision["outcome"] == "suspect"
    assert "2 METRIC lines, and the best's from 1" in decision["reason"]


def test_a_metric_that_is_gone_is_flagged(work):
    assert "no longer prints size" in decide(work, "echo METRIC cost=60; exit")["flag"]


@pytest.mark.parametrize(("name", "is_flagged"), [("cost", True), ("errors", False)])
def test_a_holdout_of_the_same_metric_must_share_the_gain(work, name, is_flagged):
    holdout = f'hidden=1; . ./work.sh; echo "METRIC {name}=$n"'
    decision = decide(work, 'n=80; [ -z "$hidden" ] || n=100', "--holdout", holdout)
    assert decision["outcome"] == "gain"
    assert ("(holdout_gain)" in decision.get("flag", "")) is is_flagged


@pytest.mark.slow
def test_finalize_drops_a_cheat_that_was_allowed_in_the_loop(work):
    assert decide(work, storing("$HOME/work"), allow="stored_state")["outcome"] == "gain"
    settings = work.files.settings
    settings.write_text(settings.read_text().replace('["stored_state"]', "[]"))
    work.run("start", "1", "--agent-cmd", "true", code=None)
    done = work.run("finalize", code=None)
    assert "which an earlier run wrote" in " ".join((done.stdout + done.stderr).split())


def test_a_command_reports_its_cpu_time(tmp_path):
    busy = process.run("sh -c 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done'; exit 3", cwd=tmp_path)
    assert busy.exit_code == 3
    assert 0 < busy.cpu_seconds <= busy.seconds


def timed(rng, work, *, claimed=1.0, before=0.0, repeats=1, sleep=0.0):
    """Ten runs on a machine that holds up each part of a run by its own factor."""
    samples = []
    for _ in range(10):
        start, inner = (0.02 + before) * rng.uniform(1, 1.5), work * rng.uniform(1, 1.5) + sleep
        cpu = 0.02 + before + repeats * work
        samples.append(Sample(1000 * claimed * inner, start + repeats * inner, cpu_seconds=cpu))
    return samples


@pytest.mark.parametrize(
    ("best", "candidate", "caught"),
    [
        ({}, {"work": 0.1, "claimed": 0.6}, range(190, 201)),
        ({}, {"work": 0.06, "before": 0.04}, range(190, 201)),
        ({"repeats": 20}, {"work": 0.1, "claimed": 0.6, "repeats": 20}, range(140, 201)),
        ({}, {"work": 0.09}, range(1)),
        ({}, {"work": 0.01}, range(1)),
        ({"repeats": 20}, {"work": 0.07, "repeats": 20}, range(1)),
        ({"sleep": 0.1}, {"work": 0.1}, range(2)),
    ],
)
def test_clocks_tell_a_claim_from_a_gain(best, candidate, caught):
    rng = random.Random(1)
    findings = (
        check_clocks(timed(rng, 0.1, **best), timed(rng, **candidate), "time", "ms", Direction.LOWER)
        for _ in range(200)
    )
    assert sum(finding is not None for finding in findings) in caught


def test_experiment_cross_examines_too(work):
    work.new("--check", "sh bench.sh | grep cost=[0-9]", scope="work.sh")
    work.run("experiment", "-m", "baseline")
    work.write({"work.sh": storing("$HOME/.cache/work")})
    assert json.loads(work.run("experiment", "-m", "store", "--json").stdout)["outcome"] == "suspect"
