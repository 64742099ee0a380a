"""Generated logs. FUZZ_ROUNDS=20000 makes a longer run of the test of damaged files."""

import json
import os
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_tui.analysis.figures import Figures
from autoresearch_tui.analysis.watch import Watch, load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.repair import validate_log
from tests.journal.logs import append, decision, lines, load, native, pi, save

ODD_VALUES = [
    None,
    True,
    "",
    "NaN",
    "keep",
    "\x1b[2J",
    "config",
    -1,
    0,
    5e-324,
    1e100,
    -1e308,
    10**400,
    [],
    {},
    [[]],
]
ODD_KEYS = [
    "type",
    "run",
    "metric",
    "metrics",
    "status",
    "action",
    "value",
    "after",
    "direction",
    "keep",
    "ts",
    "",
]
ODD_BYTES = [
    b"\n",
    b"\t",
    b",",
    b'"',
    b"#",
    b"\0",
    b"\xff",
    b"\r",
    b"{",
    b"-",
    b"e9",
    b"status",
    b"=======\n",
]
VALUES = st.integers(-8, 39).map(lambda quarters: quarters / 4)
RUNS = st.lists(st.tuples(VALUES, st.sampled_from(["keep", "discard", "crash"])), max_size=30).flatmap(
    lambda runs: VALUES.map(lambda baseline: [(baseline, "baseline"), *runs])
)


def random_runs(rng):
    actions = rng.choices(["keep", "discard", "crash"], [3, 5, 1], k=rng.randrange(30))
    return [(rng.randrange(-8, 40) / 4, action) for action in ["baseline", *actions]]


def table(runs):
    rows = (
        f"abc{n}def\t{value}\t{status}\tidée {n} \u0a0a\u0100\n" for n, (value, status) in enumerate(runs)
    )
    return "commit\tgap\tstatus\tdescription\n" + "".join(rows)


def hand_made(runs):
    return lines(*({"iter": n, "gap": value, "decision": status} for n, (value, status) in enumerate(runs)))


def with_late_decisions(runs):
    return native(runs) + lines(decision(len(runs) // 2 + 1, "keep"), decision(1, "discard"))


def everything(session):
    segments = [
        (s.config, s.direction, s.runs, s.tally, [s.best_before(i) for i in range(len(s.runs))])
        for s in session.segments
    ]
    return segments, session.dialect, session.problems, session.recent_decisions, Figures.of(session)


@pytest.mark.parametrize("write", [native, pi, table, hand_made, with_late_decisions])
@settings(max_examples=10)
@given(runs=RUNS, rng=st.randoms(use_true_random=True))
def test_a_log_that_arrives_in_pieces_reads_as_it_does_whole(tmp_path, write, runs, rng):
    text = write(runs).replace("\n", rng.choice(["\n", "\r\n"]))
    data = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    watch = Watch(locate(save(tmp_path, "")))
    while data:
        size = rng.choice([1, 3, 40, 400])
        append(watch.source.log, data[:size])
        data = data[size:]
        watch.poll(rng.choice([None, 7]))
    watch.poll()
    assert everything(watch.session) == everything(load_session(watch.source))


@settings(max_examples=40)
@given(runs=RUNS)
def test_totals_agree_with_a_plain_count_and_mirror_with_the_direction(tmp_path, runs):
    session = load(tmp_path, native(runs))
    segment = session.segment
    kept = [value for value, action in runs if action in ("baseline", "keep")]
    assert (segment.kept, segment.best.value) == (len(kept), min(kept))
    assert segment.kept + segment.discarded + segment.crashed == len(runs)
    assert segment.lowest == min(value for value, action in runs if action != "crash")
    found = asdict(Figures.of(session))
    mirrored = asdict(Figures.of(load(tmp_path, native([(-v, action) for v, action in runs], "higher"))))
    for name in found.keys() - {"average_5", "average_10", "periods"}:
        assert found[name] == mirrored[name], name


def damaged(rng):
    write = rng.choice([native, pi, table, hand_made])
    text = write(random_runs(rng)[:14])
    if write is not table:
        records = [json.loads(line) for line in text.splitlines()]
        for record in rng.choices(records, k=rng.randrange(12)):
            name = rng.choice([*record, *ODD_KEYS])
            record[name] = rng.choice(ODD_VALUES)
            if rng.random() < 0.3:
                del record[name]
        text = lines(*records)
    data = bytearray((text + rng.choice(["", text, table(random_runs(rng)[:3])])).encode())
    for _ in range(rng.randrange(10)):
        start = rng.randrange(len(data) + 1)
        data[start : start + rng.choice([0, 1, 8])] = rng.choice(ODD_BYTES)
    return bytes(data)


@settings(max_examples=int(os.environ.get("FUZZ_ROUNDS", "200")))
@given(rng=st.randoms(use_true_random=True))
def test_no_damage_raises_or_gives_a_figure_that_is_not_finite(tmp_path, rng):
    data = damaged(rng)
    session = load(tmp_path, data, metric=rng.choice([None, None, "gap", "rss"]))
    segment = session.segment
    deltas = [segment.delta_pct(index) for index in range(len(segment.runs))]
    json.dumps([asdict(Figures.of(session)), deltas, [run.value for run in segment.runs]], allow_nan=False)
    assert validate_log(session.source.log).runs == session.total_runs
    assert all(problem.message.isprintable() for problem in session.problems)
