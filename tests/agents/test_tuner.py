import os
import random
import sys

import pytest

from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.journal.events import Run, Status
from benchmarks import tuners


def search(folder, source, cost, file="a.py"):
    history = tuners.search(Tuner, folder / file, source, cost, 200)
    assert len(history) < 200, "the tuner never gave up"
    return [run.description.removesuffix(" (a.py)") for run in history[1:]], tuners.values_of(folder / file)


def test_follows_a_gain_and_skips_what_lies_beyond_a_loss(tmp_path):
    source = "A = 2  # tune: 1, 2, 4, 8, 16, 32\nB = 'x'  # tune: x, y\n"
    tried, values = search(tmp_path, source, lambda A, B: abs(A - 8) + (B == "x"))
    assert tried == ["A: 2 → 4", "A: 4 → 8", "A: 8 → 16", "B: x → y"]
    assert values == {"A": 8, "B": "y"}


def test_least_tried_knob_comes_first(tmp_path):
    source = "A = 'a'  # tune: a, b, c\nB = 'a'  # tune: a, b, c\n"
    tried, _ = search(tmp_path, source, lambda A, B: (A != "a") + (B != "a"))
    assert tried == ["A: a → b", "B: a → b", "A: a → c", "B: a → c"]


def test_an_inconclusive_value_is_retried_once_after_the_best_changed(tmp_path):
    source = "".join(f"{name} = False  # tune: False, True\n" for name in "ABCD")
    tried, values = search(tmp_path, source, lambda A, B, C, D: -C - (B and C))
    assert [description[0] for description in tried] == list("ABCDABD")
    assert values == {"A": False, "B": True, "C": True, "D": False}


def test_one_listed_value_that_fails_does_not_hide_the_next(tmp_path):
    _, values = search(tmp_path, "A = 2  # tune: 2, 3, 4", lambda A: None if A == 3 else -A)
    assert values == {"A": 4}


def test_quoted_numbers_have_no_order(tmp_path):
    _, values = search(tmp_path, "A = 0  # tune: '0', '1', '2'", lambda A: [1, 2, 0][A])
    assert values == {"A": 2}


def test_a_range_closes_in_on_the_edge_of_what_works(tmp_path):
    tried, values = search(tmp_path, "A = 1  # tune: 1..100", lambda A: None if A > 47 else -A)
    assert values == {"A": 47}
    assert "A: 40 → 80" not in tried


@pytest.mark.slow
def test_finds_the_bottom_of_any_valley_without_trying_a_value_twice(tmp_path):
    rng = random.Random(2)
    for _ in range(25):
        start, target = rng.randint(-20, 80), rng.randint(-20, 80)
        tried, values = search(
            tmp_path, f"A = {start}  # tune: -20..80", lambda A, t=target: abs(A - t - 0.1)
        )
        assert values == {"A": target}
        assert len({description.split()[-1] for description in tried}) == len(tried) <= 18


def test_a_log_range_of_fractions_comes_close(tmp_path):
    _, values = search(tmp_path, "A = 0.1  # tune: 1e-5..1 log", lambda A: max(A / 0.0042, 0.0042 / A))
    assert values["A"] == pytest.approx(0.0042, rel=0.06)


def test_odd_names_and_values_are_recognised_in_the_log(tmp_path):
    source = 'A = "x"  # tune: x, "", " ", "  ", "a → b", "c (d)"\nA = 1  # tune: 1, 2\n'
    tried, _ = search(tmp_path, source, lambda A: 0, file="my  (old): file.py")
    assert len(set(tried)) == len(tried) == 6
    assert tried[1].startswith("A#2: 1 → 2")


def test_long_names_and_values_stay_apart_in_the_log(tmp_path):
    name, words = "n" * 200, "word " * 30
    source = f'{name} = "{words}a"  # tune: {words}a, {words}b, {words}c'
    tried, _ = search(tmp_path, source, lambda **_: 0, file="f" * 200)
    assert len(set(tried)) == len(tried) == 2


def test_an_interrupted_run_is_tried_again(tmp_path):
    (tmp_path / "a").write_text("A = 1  # tune: 1, 2")
    history = [Run(2, None, Status.DISCARD, "A: 1 → 2 (a)", outcome="interrupted")]
    assert Tuner().propose(Task("", tmp_path, 3, history, lambda: ["a"])).description == "A: 1 → 2 (a)"


def test_links_folders_binaries_and_deleted_files_are_passed_over(tmp_path):
    (tmp_path / "outside").write_text("A = 1  # tune: 1, 2")
    (tmp_path / "a-link").symlink_to("outside")
    (tmp_path / "b-folder").mkdir()
    (tmp_path / "c-binary").write_bytes(b"\x00\x00\x00\xff x = 1 # tune: what")
    (tmp_path / "script").write_text("B=1  # tune: 1, 2")
    (tmp_path / "script").chmod(0o755)
    files = ["a-link", "b-folder", "c-binary", "d-deleted", "script"]
    assert Tuner().propose(Task("", tmp_path, 2, (), lambda: files)).description == "B: 1 → 2 (script)"
    assert os.access(tmp_path / "script", os.X_OK)


def test_files_without_markers_are_read_once_until_they_change(tmp_path):
    (tmp_path / "marked").write_text("A = 1  # tune: 1..9")
    (tmp_path / "a-plain").write_text("B = 1")
    opened = []
    sys.addaudithook(
        lambda event, args: event == "open" and str(args[0]).endswith("a-plain") and opened.append(1)
    )
    tuner, task = Tuner(), Task("", tmp_path, 2, (), lambda: ["marked", "a-plain"])
    tuner.propose(task)
    tuner.propose(task)
    assert len(opened) == 1
    (tmp_path / "a-plain").write_text("B = 1  # tune: 1, 2")
    assert tuner.propose(task).description == "B: 1 → 2 (a-plain)"
