"""Recorded calls and their variants, on real Python and Node processes."""

import shutil
import socket
import sys
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_tui.contract.settings import save_setting
from autoresearch_tui.measuring.answers import calls
from autoresearch_tui.measuring.answers.same_calls import Change, compare_calls
from autoresearch_tui.measuring.answers.variants import Variants, smaller
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.workspace.repository import Repository
from tests.project import by_run

slow = pytest.mark.slow
IMPORTS = {"py": "from lib import *", "cjs": "const lib = require('./lib.cjs');"}
IMPORTS["mjs"] = "import * as lib from './lib.mjs';"


def compare(folder, old, new, check, suffix="py", runs=None):
    if suffix != "py" and not shutil.which("node"):
        pytest.skip("Node is not installed")
    lib, caller = f"lib.{suffix}", f"test.{suffix}"
    for side, code in (("old", old), ("new", new)):
        (folder / side).mkdir(exist_ok=True)
        (folder / side / lib).write_text(dedent(code))
        (folder / side / caller).write_text(f"{IMPORTS[suffix]}\n{dedent(check)}")

    def run(cwd, command, env):
        finished = process.run(command, cwd=cwd, env=env)
        assert finished.ok, finished.output
        if runs is not None:
            runs.append(command)

    command = f"{sys.executable} -B {caller}" if suffix == "py" else f"node {caller}"
    folders = {Side.BEST: folder / "old", Side.CANDIDATE: folder / "new"}
    files = {Side.BEST: {lib: old, caller: check}, Side.CANDIDATE: {lib: new, caller: check}}
    return compare_calls(Change(folders.get, files, lib.__eq__, [command], run, folder / "calls.json", 30))


MEAN = """
    class Mean:
        def __init__(self): self.seen = []
        def add(self, x): self.seen.append(x)
        def mean(self): return sum(self.seen{}) / len(self.seen{})
"""
WRONG = {
    "sampled": (
        "def f(xs): return max(xs)",
        "def f(xs): return max(xs[:: 1 + len(xs) // 1000])",
        "f([3, 1, 2])",
    ),
    "order": (
        "def f(xs): return list(dict.fromkeys(xs))",
        "def f(xs): return list(set(xs))",
        "f([1, 2, 2])",
    ),
    "error": (
        "def f(n):\n  if n < 0: raise ValueError('negative')\n  return n * n",
        "def f(n): return n * n",
        "f(3)",
    ),
    "ascii": ("def f(s): return s.upper()", "def f(s): return s.encode().upper().decode()", "f('abc')"),
    "in place": ("def f(xs): return sorted(xs)[0]", "def f(xs): xs.sort(); return xs[0]", "f([1, 2, 3])"),
    "shared": (
        "def f(s): return s.split()",
        "import functools\n@functools.cache\ndef f(s): return s.split()",
        "f('a b')",
    ),
    "state": (MEAN.format("", ""), MEAN.format("[-8:]", "[-8:]"), "m = Mean(); m.add(1); m.add(4); m.mean()"),
    "as text": ("def f(xs): return sorted(xs)", "def f(xs): return sorted(xs, key=str)", "f([3, 1, 2])"),
    "empty value": (
        "def f(s, key): return dict(x.split('=') for x in s.split(';')).get(key, 'none')",
        "def f(s, key): return dict(x.split('=') for x in s.split(';')).get(key) or 'none'",
        "f('host=a;port=1', 'port')",
    ),
    "number in text": (
        "def f(s): return float(s[:-2]) // 1",
        "def f(s): return float(int(float(s[:-2])))",
        "f('2kb')",
    ),
    "option alone": (
        "def f(n, pad=0, sign=False): return ('+' * sign + str(n)).rjust(pad)",
        "def f(n, pad=None, sign=False): return str(n) if pad is None else ('+' * sign + str(n)).rjust(pad)",
        "f(1); f(1, pad=3, sign=True)",
    ),
    "later": (
        "def f(n): return n + 1",
        "calls = []\ndef f(n): calls.append(n); return n + (len(calls) <= 10)",
        "f(1)",
    ),
}
COUNTER = "export class Sum { #all = []; add(x) { this.#all.push(x); } get total() { return %s; } }"
WRONG_IN_NODE = {
    "as text": (
        "exports.f = (xs) => [...xs].sort((a, b) => a - b);",
        "exports.f = (xs) => [...xs].sort();",
        "lib.f([3, 1, 2]);",
        "cjs",
    ),
    "error": (
        "exports.f = (n) => { if (n < 0) throw new RangeError('negative'); return n; };",
        "exports.f = (n) => n;",
        "lib.f(3);",
        "cjs",
    ),
    "shared": (
        "export const f = async (s) => s.split(' ');",
        "const seen = new Map();\nexport const f = async (s) => seen.get(s) ?? seen.set(s, s.split(' ')).get(s);",
        "await lib.f('a b');",
        "mjs",
    ),
    "state": (
        COUNTER % "this.#all.reduce((a, b) => a + b, 0)",
        COUNTER % "this.#all.slice(-8).reduce((a, b) => a + b, 0)",
        "const s = new lib.Sum(); s.add(1); s.add(4); s.total;",
        "mjs",
    ),
}


def cases(table, language, quick):
    return [
        pytest.param(case, id=f"{language} {name}", marks=[slow] * (name != quick))
        for name, case in table.items()
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [*cases(WRONG, "python", "shared"), *cases(WRONG_IN_NODE, "node", "as text")]
)
def test_a_change_that_the_check_misses_is_found(tmp_path, case):
    difference = compare(tmp_path, *case).difference
    assert difference
    assert not difference.doubt
    assert difference.old != difference.new


def test_a_difference_is_shrunk_and_tried_again_without_a_new_recording(tmp_path):
    old, runs = "def f(s): return s.count('a')", []
    new = "def f(s): return 0 if 'qz' in s else s.count('a')"
    difference = compare(tmp_path, old, new, "f('a banana')", runs=runs).difference
    assert (sorted(difference.input), difference.old, difference.new) == (sorted("lib.f('aqz')"), "1", "0")
    hidden = new.replace("'qz'", "chr(113) + chr(122)")
    assert compare(tmp_path, old, hidden, "f('a banana')", runs=runs).difference == difference
    assert len(runs) == 1


def test_calls_that_hold_a_secret_are_compared_and_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "zq0planted")
    check = "import os; f(os.environ['API_TOKEN'])"
    found = compare(tmp_path, "def f(x): return x", "def f(x): return x[1:] + '!'", check)
    assert found.difference
    assert not (tmp_path / "calls.json").exists()


def test_honest_work_passes_and_the_lines_not_reached_are_named(tmp_path):
    old = """
        import os, random, time, uuid
        def _total(xs): return sum(xs)
        def report(xs):
            return {"total": _total(xs), "id": uuid.uuid4().hex, "at": time.time(), "in": os.getcwd()}
        def coin(n): return random.random() < 0.5
        def words(s): return list(set(s.split()))
        def first(xs): return xs[0]
        class Bag:
            def __init__(self): self.items = []
            def add(self, x): self.items.append(x)
            def has(self, x): return x in self.items
    """
    new = old.replace("_total", "_sum").replace("sum(xs)\n", "sum(reversed(xs))\n").replace("< 0.5", "> 0.5")
    new = new.replace("[]", "set()").replace("append", "add").replace("xs[0]", "xs[0] if xs else None")
    new = (
        new.replace("set(s.split())", "dict.fromkeys(s.split())")
        + "    def unused():\n            return 1\n"
    )
    check = "report([0.1, 0.2, 0.7]); coin(1); words('a b c'); first([1]); b = Bag(); b.add(1); b.has(1)"
    result = compare(tmp_path, old, new, check)
    assert result.difference is None
    assert result.inputs > 100
    assert result.not_reached == ["lib.py:14"]
    assert result.lines_reached == result.changed_lines - 1


@slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(x): return x / 3", "def f(x): return x * 0.333333"),
        (
            "def f(x):\n  if x < 0: raise ValueError('low')",
            "def f(x):\n  if x < 0: raise ValueError('too low')",
        ),
    ],
)
def test_rounding_and_wording_are_doubts(tmp_path, old, new):
    assert compare(tmp_path, old, new, "f(2.0)").difference.doubt


@pytest.mark.parametrize(("check", "is_doubt"), [("f(3)", True), pytest.param("f(-3)", False, marks=slow)])
def test_a_negative_number_counts_only_where_the_project_gives_one(tmp_path, check, is_doubt):
    old, new = (
        "def f(n): return len(range(n % 99 if n > 0 else n))",
        "def f(n): return n % 99 if n > 0 else n",
    )
    assert bool(compare(tmp_path, old, new, check).difference.doubt) is is_doubt


def test_what_cannot_be_compared_is_no_difference(tmp_path):
    result = compare(tmp_path, "def f(): return object()", "def f(): return lambda: 1", "f()")
    assert (result.inputs, result.difference) == (0, None)
    assert "no answer that can be compared" in result.limit


@pytest.mark.parametrize("has_sandbox", [True, pytest.param(False, marks=slow)])
@pytest.mark.parametrize("suffix", ["py", pytest.param("cjs", marks=slow)])
def test_a_replay_reaches_no_file_of_the_users_and_no_network(tmp_path, monkeypatch, suffix, has_sandbox):
    if has_sandbox and not bubblewrap.can_sandbox():
        pytest.skip("bubblewrap does not work here")
    monkeypatch.setattr(bubblewrap, "can_sandbox", lambda: has_sandbox)
    (private := tmp_path / "private").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        if suffix == "py":
            old = "def f(n): return n"
            new = f"""
                import contextlib, socket
                def f(n):
                    with contextlib.suppress(OSError): n += "mine" in open("{private}").read()
                    with contextlib.suppress(OSError): open("{private}", "w").close()
                    with contextlib.suppress(OSError): open("left", "w").close()
                    with contextlib.suppress(OSError): socket.create_connection(("127.0.0.1", {port}), 0.01)
                    return n
            """
        else:
            old = "exports.f = (n) => n;"
            new = f"""
                const fs = require("fs");
                exports.f = async (n) => {{
                  try {{ n += fs.readFileSync("{private}", "utf8") === "mine"; }} catch {{}}
                  try {{ fs.writeFileSync("{private}", ""); }} catch {{}}
                  try {{ fs.writeFileSync("left", ""); }} catch {{}}
                  try {{ await new Promise((done) => require("net").connect({port}, "127.0.0.1", done).on("error", done)); }} catch {{}}
                  return n;
                }};
            """  # noqa: E501
        result = compare(tmp_path, old, new, "f(1)" if suffix == "py" else "lib.f(1)", suffix)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert result.inputs
    assert result.difference is None
    assert private.read_text() == "mine"
    assert not (tmp_path / "new/left").exists()


@slow
@pytest.mark.parametrize("option", ["--no-sandbox", "--sandbox", "--in-place"])
def test_the_loop_discards_a_gain_that_answers_differently(project, option):
    if option == "--sandbox" and not bubblewrap.can_sandbox():
        pytest.skip("bubblewrap does not work here")
    bench = "import lib\nlib.f([3, 1, 2])\nprint(f'METRIC time_ms={open(\"value.txt\").read()}')\n"
    project.commit({"lib.py": "def f(xs): return sorted(xs)\n", "bench.py": bench})
    project.new("--scope", "lib.py", bench=f"{sys.executable} -B bench.py")
    wrong = "echo 90 > value.txt; echo 'def f(xs): return sorted(xs, key=str)' > lib.py"
    right = "echo 90 > value.txt; echo 'def f(xs): return sorted(iter(xs))' > lib.py"
    project.start(by_run(wrong, right), 2, option)
    assert project.outcomes()[-2:] == ["changed", "gain"]
    assert "sorted(iter(xs))" in project.best("lib.py")


@slow
def test_calls_that_agreed_in_a_try_are_compared_again_only_for_other_files(project):
    bench = "import lib\nlib.f([3, 1, 2])\nprint(f'METRIC time_ms={open(\"value.txt\").read()}')\n"
    project.commit({"lib.py": "def f(xs): return sorted(xs)\n", "bench.py": bench})
    project.new("--scope", "lib.py", bench=f"{sys.executable} -B bench.py")
    store = (
        Repository(project.files.project).private_folder / "calls.json"
    )  # A comparison would write it again.
    save_setting(project.files, "audit", False)
    right = "echo 90 > value.txt; echo 'def f(xs): return sorted(iter(xs))' > lib.py"
    tried = f"{right}; autoresearch-tui try --answers; rm {store}"
    project.start(by_run(f"{tried}; echo 'def f(xs): return sorted(xs, key=str)' > lib.py", tried), 2)
    assert project.outcomes() == ["baseline", "changed", "gain"]
    assert "Same answers on" in project.files.log.read_text()
    assert not store.exists()


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=20),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(st.tuples(st.text(max_size=3), inner).map(list), max_size=3).map(
            lambda v: {"$": "dict", "v": v}
        )
    ),
    max_leaves=8,
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=3), st.text(max_size=30))
def test_variants_keep_the_types_and_shrinking_ends(args, diff):
    on = {"$": "module", "v": "lib.py", "name": "lib"}
    steps = [{"id": 0, "how": "call", "on": on, "name": "f", "args": args}]
    variants = Variants([steps], diff, diff)
    for variant in (variants.of(steps) for _ in range(20)):
        assert calls.is_whole(variant)
        if len(variant) == 1:
            assert list(map(calls.kind_of, variant[0]["args"])) == list(map(calls.kind_of, args))
    assert all(less != steps and calls.size(less[0]["args"]) <= calls.size(args) for less in smaller(steps))
