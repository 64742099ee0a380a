import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.tuner import Tuner
from autoresearch_tui.agents.tuning.knobs import KnobFinder
from autoresearch_tui.agents.tuning.spaces import parse_space
from autoresearch_tui.errors import UserError
from tests.strategies import made_of

# The code before, the code after one turn, the comment, and the description.
TURNS = [
    ("BATCH = 64", "BATCH = 128", "# tune: 64, 128", "BATCH: 64 → 128"),
    ("BATCH=64", "BATCH=128", "#tune:64,128,", "BATCH: 64 → 128"),
    ("BATCH = 100", "BATCH = 500", "# TUNE: [500, 1000]", "BATCH: 100 → 500"),
    ("size: int = 1_000", "size: int = 2000", "# tune: 1000, 2000  # noqa", "size: 1_000 → 2000"),
    ("n = 4  # of 8 cores", "n = 8  # of 8 cores", "# tune: 4, 8", "n: 4 → 8"),
    ("n = 4  # of 8 cores,", "n = 8  # of 8 cores,", "tune: 4, 8", "n: 4 → 8"),
    ("int n = 4; // of 8;", "int n = 8; // of 8;", "tune: 4, 8", "n: 4 → 8"),
    ("half = total // 2", "half = total // 3", "# tune: 2, 3", "half: 2 → 3"),
    ("x = y-1", "x = y-2", "# tune: 1, 2", "x: 1 → 2"),
    ("cache = -2000", "cache = -8000", "# tune: -8000, -2000", "cache: -2000 → -8000"),
    ("BUF = 4 * 1024", "BUF = 8 * 1024", "# tune: 1..16 log", "BUF: 4 → 8"),
    ("a[0] = 0", "a[0] = 1", "# tune: 0, 1", "a: 0 → 1"),
    ("cfg['lr'] = 1e-3", "cfg['lr'] = 0.002", "# tune: 1e-3..1e-1 [log]", "lr: 1e-3 → 0.002"),
    ("p = 0.5", "p = 0.6", "# tune: 0..1", "p: 0.5 → 0.6"),
    ("#define TILE 16", "#define TILE 32", "/* tune: 16, 32 */", "TILE: 16 → 32"),
    ("#define MASK 0x0F", "#define MASK 0xFF", "// tune: 0x0F, 0xFF", "MASK: 0x0F → 0xFF"),
    ("const float k = 1.5f;", "const float k = 2.5f;", "// tune: 1.5, 2.5", "k: 1.5 → 2.5"),
    ("int n = 4; /* not 8 */", "int n = 8; /* not 8 */", "// tune: 4, 8", "n: 4 → 8"),
    ("pub const N: usize = 4;", "pub const N: usize = 8;", "/// tune: 4, 8", "N: 4 → 8"),
    ('let s: &\'static str = "a";', 'let s: &\'static str = "b";', "// tune: a, b", "s: a → b"),
    ("for i in 0..4 {", "for i in 0..8 {", "// tune: 4, 8", "in: 4 → 8"),
    ("var workers int32 = 2", "var workers int32 = 3", "// tune: 2..4", "workers: 2 → 3"),
    ("n := 2", "n := 3", "// tune: 2..4", "n: 2 → 3"),
    ("n <- 2", "n <- 3", "# tune: 2..4", "n: 2 → 3"),
    ('  "threads": 2,', '  "threads": 3,', "// tune: 2..4", "threads: 2 → 3"),
    ('  "fast": "fast",', '  "fast": "slow",', "// tune: fast, slow", "fast: fast → slow"),
    ("  - mode: fast", "  - mode: slow", "# tune: fast, slow", "mode: fast → slow"),
    ("mode: auto", "mode: fast", "# tune: fast, slow", "mode: auto → fast"),
    ("memory: 64MB", "memory: 128MB", "# tune: 64, 128", "memory: 64 → 128"),
    ("memory: 64MB", "memory: 1GB", "# tune: 64MB, 1GB", "memory: 64MB → 1GB"),
    ("MODE = 'a'", "MODE = 'b c'", '# tune: "a", "b c"', "MODE: a → b c"),
    ('MODE = "auto"', 'MODE = "a"', "# tune: a, b", "MODE: auto → a"),
    ('SEP = ","', 'SEP = ""', '# tune: ",", ""', 'SEP: , → ""'),
    ('TAG = "#a"', 'TAG = "#b"', "# tune: #a, #b", "TAG: #a → #b"),
    ("X = None", 'X = "auto"', '# tune: None, "auto"', 'X: None → "auto"'),
    ("X = 'auto'", "X = None", '# tune: None, "auto"', "X: 'auto' → None"),
    ("FAST = True", "FAST = False", "# tune: true, false", "FAST: True → False"),
    ('k: Literal["a", "b"] = "a"', 'k: Literal["a", "b"] = "b"', "# tune: a, b", "k: a → b"),
    ("seen = list(rows)", "seen = set(rows)", "# tune: list, set", "seen: list → set"),
    ("t = np.float64", "t = np.float32", "# tune: float64, float32", "t: float64 → float32"),
    ("shape = (1, 2)", "shape = (2, 1)", "# tune: (1, 2), (2, 1)", "shape: (1, 2) → (2, 1)"),
    ("load(path, 3, size=32)", "load(path, 3, size=64)", "# tune: 32, 64", "size: 32 → 64"),
    ("pool.resize(32)", "pool.resize(64)", "# tune: 32, 64", "pool.resize: 32 → 64"),
    ("if n > 32:", "if n > 64:", "# tune: 32, 64", "n: 32 → 64"),
    ("    32,", "    64,", "# tune: 32, 64", "line 1: 32 → 64"),
    ('run("PRAGMA mode = WAL")', 'run("PRAGMA mode = OFF")', "# tune: WAL, OFF", "mode: WAL → OFF"),
    ('export N="4"', 'export N="8"', "# tune: 4, 8", "N: 4 → 8"),
    ("sort --parallel=2 f1", "sort --parallel=4 f1", "# tune: 2, 4", "--parallel: 2 → 4"),
    ("xz --threads 2 a.txt", "xz --threads 4 a.txt", "# tune: 2, 4", "--threads: 2 → 4"),
    ("make -j2 all", "make -j4 all", "# tune: 2, 4", "-j: 2 → 4"),
    ("CFLAGS = -O2 -g", "CFLAGS = -O3 -g", "# tune: -O2, -O3", "CFLAGS: -O2 → -O3"),
    ("LIMIT 10", "LIMIT 20", "-- tune: 10, 20", "LIMIT: 10 → 20"),
    ("<size>10</size>", "<size>20</size>", "<!-- tune: 10, 20 -->", "size: 10 → 20"),
    ("(def size 10)", "(def size 20)", ";; tune: 10, 20", "size: 10 → 20"),
    ("n = 10;", "n = 20;", "% tune: 10, 20", "n: 10 → 20"),
    ("integer :: n = 10", "integer :: n = 20", "! tune: 10, 20", "n: 10 → 20"),
    ("let n = 10", "let n = 20", "(* tune: 10, 20 *)", "n: 10 → 20"),
    ("n = 10", "n = 20", "{- tune: 10, 20 -}", "n: 10 → 20"),
    ("Dim n = 10", "Dim n = 20", "' tune: 10, 20", "n: 10 → 20"),
]


def turn(folder, content):
    (folder / "f").write_bytes(content)
    proposal = Tuner().propose(Task("", folder, 2, files_in_scope=lambda: ["f"]))
    return (folder / "f").read_bytes(), proposal.description


@pytest.mark.parametrize(("before", "after", "comment", "description"), TURNS)
def test_only_the_marked_value_changes(tmp_path, before, after, comment, description):
    changed = turn(tmp_path, f"{before} {comment}\n".encode())
    assert changed == (f"{after} {comment}\n".encode(), f"{description} (f)")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_encoding_and_line_ends_stay(tmp_path, encoding, newline):
    text = newline.join(["A = {}  # tune: 1, 2", "# café €", "B = 'x'  # tune: x, y"])
    assert turn(tmp_path, text.format(1).encode(encoding)) == (
        text.format(2).encode(encoding),
        "A: 1 → 2 (f)",
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x = 1  # tune:", "two or more choices"),
        ("x = 1  # tune: 1 2 4", "two or more choices"),
        ("x = 1  # tune: 1-10", "two or more choices"),
        ("x = 1  # tune: 1...10", "two dots"),
        ("x = 1  # tune: 1..10 step 2", "two dots"),
        ("x = 1  # tune: 0,5..1,5", "two dots"),
        ("x = 1  # tune: 1, 2, ..., 8", "two dots"),
        ("x = 1  # tune: 10..1", "smaller number"),
        ("x = 1  # tune: 0..10 log", "above zero"),
        ("x = 1  # tune: 1,000, 10,000", "write 1000"),
        ("x = 1  # tune: 1, 2, 4 (rows)", "`4 (rows)` is not a number"),
        ("# tune: 1, 2", "stands alone"),
        ("x = y  # tune: 1, 2", "no value"),
        ("f(a=1, b=2)  # tune: 1..4", "`1` or `2`"),
        ("x = 'a'  # tune: a, \"it's\"", "would not read as one value"),
    ],
)
def test_a_bad_marker_names_file_line_cause_and_example(tmp_path, line, cause):
    (tmp_path / "a.py").write_text(f"ok = 1  # tune: 1, 2\n\n{line}\n")
    with pytest.raises(UserError, match=r"a\.py, line 3") as raised:
        Tuner.check(tmp_path, ["a.py"])
    assert cause in raised.value.problem
    assert "# tune: 16, 64, 256" in raised.value.cure


@pytest.mark.parametrize(
    "line",
    [
        "# x = 1  # tune: 1, 2",
        "// int x = 1; /* tune: 1, 2 */",
        "x = 1  # fine-tune: later, maybe",
        "x = 1  # we could fine tune: later, maybe",
        'help = "write x = 1  # tune: 1, 2"',
        "tune: zerolatency",
        "# tune: zerolatency",
        "x = {preset: 1, tune: 2, crf: 3}",
        "let x = 1; tune::run(1, 2);",
        "if ray.tune:",
    ],
)
def test_what_only_looks_like_a_marker_is_left_alone(tmp_path, line):
    (tmp_path / "a.py").write_text(line)
    with pytest.raises(UserError, match=r"no `tune:` marker in the 1 file in scope \(a\.py\)"):
        Tuner.check(tmp_path, ["a.py"])


@pytest.mark.parametrize(
    ("marker", "options"),
    [
        ("1..4", "1 2 3 4"),
        ("1..100", "1 20 40 60 80 100"),
        ("16..256 log", "16 32 64 128 256"),
        ("10..1000 log", "10 20 50 100 200 500 1000"),
        ("-1.0..1.0", "-1.0 -0.5 0.0 0.5 1.0"),
        ("1e-6..1e-5 log", "0.000001 0.000002 0.000005 0.00001"),
    ],
)
def test_ranges_are_searched_at_round_numbers(marker, options):
    assert parse_space(marker).options == tuple(options.split())


NOISE = made_of(
    [*"=:,;()[]{}\"'`\\#-. ", "x", "ab", "1", "2", "0.5", "1e9", "..", "//", "log", "True", "é"], 7, 1
)


@pytest.mark.slow
@settings(max_examples=200)
@given(code=NOISE, options=st.sampled_from(["1, 2", "x, ab", "0.5..2 log", "-3..3", 'True, "x"']) | NOISE)
@example(code="x = 1", options="1, 2")
def test_any_line_gives_a_knob_that_can_be_found_again_or_a_message(tmp_path, code, options):
    (tmp_path / "f").write_text(f"{code} # tune: {options}\n")
    try:
        knobs = KnobFinder().find(tmp_path, ["f"])
    except UserError:
        return
    for knob in knobs:
        value = knob.space.options[-1]
        knob.turn(tmp_path, value)
        (again,) = KnobFinder().find(tmp_path, ["f"])
        assert (again.name, again.value) == (knob.name, value)
