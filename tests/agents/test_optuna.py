import random
from dataclasses import replace
from decimal import Decimal
from itertools import product

import pytest

pytest.importorskip("optuna", reason="needs the extra `optuna`")

from autoresearch_tui.agents import choice
from autoresearch_tui.agents.base import NothingLeftToTry, Task
from autoresearch_tui.agents.optuna_tuner import OptunaTuner
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.agents.tuning.knobs import KnobFinder
from autoresearch_tui.agents.tuning.moves import Move, MoveReader, describe, key_of
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.text import one_line
from benchmarks.tuners import search, values_of

PAIR = "A = 0  # tune: 0, 1\nB = 0  # tune: 0, 1\n"


def test_tries_each_combination_once_across_keeps_and_failures(tmp_path):
    tried = []

    def cost(A, B, C):
        tried.append((A, B, C))
        return None if C == "x" and A == 2 else -A - 5 * (B is None) * (C == "long")

    source = "A = 0  # tune: 0..2\nB = 7  # tune: None, 1000\nC = 'x'  # tune: x, long\n"
    search(OptunaTuner, tmp_path / "a.py", source, cost, 50)
    assert len(tried) == len(set(tried))
    assert set(tried) >= set(product(range(3), (None, 1000), ("x", "long")))
    assert values_of(tmp_path / "a.py") == {"A": 2, "B": None, "C": "long"}


@pytest.mark.parametrize("offset", [-500, 500])
def test_later_trials_gather_near_the_best(tmp_path, offset):
    source = "X = 1.0  # tune: 0..100\n"
    history = search(OptunaTuner, tmp_path / "a.py", source, lambda X: offset + abs(X - 70), 25)
    # By chance, three in ten would be this near.
    assert sum(run.value - offset < 15 for run in history[11:]) >= 10


def test_what_another_worker_tries_is_left_alone_but_an_interrupted_run_is_not(tmp_path):
    (tmp_path / "a").write_text(PAIR)
    joint = Run(4, None, Status.OTHER, "A: 0 → 1 · B: 0 → 1 (a)")
    alone = [Run(2, 9, Status.DISCARD, f"{name}: 0 → 1 (a)", outcome="worse") for name in "AB"]
    with pytest.raises(NothingLeftToTry, match="every combination of 2"):
        OptunaTuner().propose(Task("", tmp_path, 5, [*alone, joint], lambda: ["a"]))
    history = [*alone, replace(joint, status=Status.DISCARD, outcome="interrupted")]
    assert (
        OptunaTuner().propose(Task("", tmp_path, 5, history, lambda: ["a"])).description == joint.description
    )


def test_the_tuner_blames_no_single_value_for_a_joint_loss(tmp_path):
    (tmp_path / "a").write_text(PAIR)
    history = [Run(2, 9, Status.DISCARD, "A: 0 → 1 · B: 0 → 1 (a)", outcome="worse")]
    assert Tuner().propose(Task("", tmp_path, 3, history, lambda: ["a"])).description == "A: 0 → 1 (a)"


def test_no_more_is_changed_than_the_log_can_tell(tmp_path):
    (tmp_path / "a").write_text("".join(f"a_long_name_{n} = 0  # tune: 1..999\n" for n in range(40)))
    said = OptunaTuner().propose(Task("", tmp_path, 2, (), lambda: ["a"])).description
    assert one_line(said, 300) == said
    assert sum(map(bool, values_of(tmp_path / "a").values())) == said.count("→") > 5


def test_any_moves_are_read_back_from_their_description(tmp_path):
    files = ["a.py", "b · c (a.py)", "d: e.py"]
    for file in files:
        (tmp_path / file).write_text('A = "x"  # tune: x, "", "a → b", "c · A: d"\nA = 1  # tune: 1, 1e3\n')
    knobs, rng = KnobFinder().find(tmp_path, files), random.Random(1)
    for _ in range(100):
        places = sorted(rng.sample(range(6), rng.randint(1, 6)))
        moves = {place: Move(knobs[place], rng.choice(knobs[place].space.options)) for place in places}
        read = MoveReader(knobs).read(describe(list(moves.values())))
        assert {place: new for place, _, new in read} == {
            p: key_of(m.knob, m.value) for p, m in moves.items()
        }
    assert key_of(knobs[1], "1e3") == Decimal(1000)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(choice, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"pip install .*'optuna[<>]"):
        choice.choose_agent(Settings(agent="optuna"))


@pytest.mark.slow
def test_workers_find_a_pair_after_a_restart(project):
    project.commit({"knobs.sh": PAIR.replace(" = ", "=")})
    project.new(bench=". ./knobs.sh && echo METRIC cost=$((10 + A + B - 7 * A * B))", scope="knobs.sh")
    project.run("start", "1", "--agent", "optuna")
    project.run("start", "20", "--agent", "optuna", "--parallel", "2")
    assert (project.status()["best"], project.stop()["rule"]) == (5, "exhausted")
