import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_tui.contract.contract import Contract, parse_contract, read_contract
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction

CONTRACT = """\
# Autoresearch: faster café

## Objective
Make the café's import faster.

## Metrics
- **Primary**: run_seconds (s, lower is better)
- **Secondary**: memory_mb (MB, higher is worse)

## How to Run
```sh
## Off Limits
./.autoresearch/autoresearch.sh
```

## Files in Scope
- src/

## Off Limits
- tests/

## What's Been Tried
- nothing so far
"""
EXPECTED = Contract(
    "Make the café's import faster.", "run_seconds", "s", Direction.LOWER, ("src/",), ("tests/",)
)


@pytest.fixture
def edited(tmp_path):
    def parse(old, new):
        assert old in CONTRACT
        return parse_contract(CONTRACT.replace(old, new), tmp_path)

    return parse


@pytest.mark.parametrize(
    "saved",
    [
        CONTRACT.encode(),
        CONTRACT.encode("utf-8-sig"),
        CONTRACT.encode("utf-16"),
        CONTRACT.encode("cp1252"),
        CONTRACT.replace("\n", "\r\n").strip().encode(),
        CONTRACT.replace("\n", "  \n\n").encode(),
        CONTRACT.replace(" ", "\u00a0").encode(),
        CONTRACT.replace("- ", "* ").replace("## ", "### ").encode(),
        CONTRACT.replace("- ", "").replace("## ", "##").encode(),
        CONTRACT.replace("Files in Scope", "📁 FILES IN SCOPE:").replace("Off Limits", "Off-limits").encode(),
        CONTRACT.replace("## Files in Scope", "Files in Scope\n---").encode(),
        CONTRACT.replace("## Files in Scope", "**Files in Scope:**").encode(),
        CONTRACT.replace("- src/", "src/\n---").encode(),
        CONTRACT.replace("- src/", "<!-- - old/\n## Off Limits\n-->\n- src/ <!-- new -->").encode(),
        CONTRACT.replace("- src/", "### Core\n```\n# the code\nsrc/\n```").encode(),
    ],
    ids=lambda saved: "",
)
def test_a_contract_reads_the_same_however_it_is_saved(files, saved):
    files.contract.write_bytes(saved)
    assert dataclasses.replace(read_contract(files), text="") == EXPECTED


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("**Primary**: score (points, higher is better)", ("score", "points", "higher")),
        ("Primary: `p99.ms` (ms, minimise)", ("p99.ms", "ms", "lower")),
        ("**Primary metric:** ops (hoger is beter)", ("ops", "", "higher")),
        ("**Primary**: lower_bound (x, maximize)", ("lower_bound", "x", "higher")),
        ("**Primary**: t (min, lower is better; higher is a regression)", ("t", "min", "lower")),
        ("**Primary**: t (ms) - smaller is better", ("t", "ms", "lower")),
        ("**Primary**: t, lower is better", ("t", "", "lower")),
        ("**Primary**: t (µs (median))", ("t", "µs (median)", None)),
        ("**Primary**: higher_order_calls", ("higher_order_calls", "", None)),
        ("**Primary**: (higher is better)", (None, "", "higher")),
        ("none", (None, "", None)),
    ],
)
def test_metric_lines(edited, line, expected):
    contract = edited("**Primary**: run_seconds (s, lower is better)", line)
    assert (contract.metric, contract.unit, contract.direction, contract.gaps) == (*expected, ())


@pytest.mark.parametrize(
    ("entry", "globs"),
    [
        ("- `a b.py` — the hot loop, see `c.py`", ("a b.py",)),
        ("1. `a.py`, `b.py` and `c/**`", ("a.py", "b.py", "c/**")),
        ("- a.py - the hot loop", ("a.py",)),
        ("- a.py: the hot loop", ("a.py",)),
        ("- [x] **a.py** (the hot loop)", ("a.py",)),
        ("a.py, *.{c,h}", ("a.py", "*.{c,h}")),
        ("**/test_*.py", ("**/test_*.py",)),
        ("These must stay:\n- a.py", ("a.py",)),
        ("Do not touch `a.py` or anything in `b/`.", ("a.py", "b/")),
        ("- None.", ()),
        ("n/a", ()),
        ("No restrictions", ()),
    ],
)
def test_path_entries(edited, entry, globs):
    contract = edited("- tests/", entry)
    assert (contract.off_limits, contract.gaps, contract.notices) == (globs, (), ())


def test_words_are_a_path_only_if_it_exists(edited, tmp_path):
    assert "line 20: “test data” is not read as a path" in edited("tests/", "test data").notices[0]
    (tmp_path / "test data").mkdir()
    assert edited("tests/", "test data").off_limits == ("test data",)


def test_brackets_in_a_real_name_are_no_glob(edited, tmp_path):
    (tmp_path / "app" / "[id]").mkdir(parents=True)
    guard = PathGuard(edited("src/", "app/[id]"))
    assert (guard.judge("app/[id]/a.ts"), guard.judge("app/i/a.ts")) == (Access.ALLOWED, Access.OUT_OF_SCOPE)


def test_a_sentence_never_widens_the_scope(edited):
    assert edited("- src/", "- src/\nNever edit `bench.py`.").scope == ("src/",)


@pytest.mark.parametrize(
    ("old", "new", "gap"),
    [
        ("run_seconds (s, lower", "<name> (<unit>, lower", "line 7: Fill in the metric"),
        ("run_seconds (s, lower is better)", "not configured yet", "line 7: Fill in the metric"),
        ("lower is better", "faster is better", "line 7: Say whether lower or higher"),
        ("lower is better", "lower|higher", "line 7: Say whether lower or higher"),
        ("lower is better", "lower|higher is better", "line 7: Say whether lower or higher"),
        ("**Primary**: ", "", "line 7: Mark the metric"),
        ("Secondary", "Primary", "line 8: This is a second primary"),
        ("- src/", "- none", "line 16: List the files"),
        ("- src/", "- <path to edit>", "line 17: Replace `<path to edit>`"),
        ("- src/", "- (not configured yet)", "line 17: Replace"),
        ("- src/", "- TODO", "line 17: Replace"),
        ("- src/", "- ../lib", "line 17: `../lib` leads out"),
        ("- tests/", "- tests/[z-a]", "line 20: `tests/[z-a]` is not a valid glob"),
        ("## Off Limits\n- tests/", "", "Add a section `## Off Limits`"),
        ("- tests/", "<!-- tests/", "line 20: This comment never ends"),
        ("- tests/", "<<<<<<< HEAD\n- tests/", "line 20: This is a merge conflict"),
    ],
)
def test_gaps_say_what_and_where(edited, old, new, gap):
    assert gap in edited(old, new).gaps[0]


def test_the_title_stands_in_for_the_objective(edited):
    assert edited("Make the café's import faster.", "<what to improve>").goal == "faster café"


def test_a_missing_contract_names_the_way_to_one(files):
    with pytest.raises(UserError, match="autoresearch-tui new"):
        read_contract(files)


@given(
    damage=st.dictionaries(
        st.integers(0, len(CONTRACT) - 1), st.sampled_from([*"`<>()[]{},*#\\!-\n\0", "<!--", ""]), max_size=30
    )
)
def test_a_damaged_contract_has_a_goal_and_scope_or_else_a_gap(tmp_path, damage):
    contract = parse_contract("".join(damage.get(at, old) for at, old in enumerate(CONTRACT)), tmp_path)
    assert contract.gaps or (contract.goal and contract.scope)
