"""Mixes the user's moves, an agent's, our commands, kills and a full disk, and checks our promises after each.

`make stress` runs it for long. It reads these variables:

    STRESS_MINUTES  how long to go on; without it the run is brief and always the same
    STRESS_SEED     repeats a long run
    STRESS_PROGRAM  the `autoresearch-tui` to test, in the bin folder of any virtual environment
    STRESS_SHRINK   stops at the first fault whose kind holds this text, and looks for fewer moves, which is slow
"""

import os
import random
import shlex
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.stress.program import Program
from tests.stress.promises import Promises
from tests.stress.world import MODEL, PATTERNS, PLACES, RESULTS, TRACKED, UNTRACKED, World

MINUTES, SEED, PROGRAM, SHRINK = (
    os.environ.get(f"STRESS_{name}") for name in ("MINUTES", "SEED", "PROGRAM", "SHRINK")
)
BRIEF_COMMANDS = 24


def pick(*choices):
    """Naming a choice twice makes it twice as likely."""
    return st.sampled_from(choices)


def sometimes(strategy, one_in):
    return pick(*range(one_in)).flatmap(lambda number: strategy if number == one_in - 1 else st.none())


paths = pick(*UNTRACKED, *TRACKED)
changes = st.fixed_dictionaries(
    {
        "effect": pick(
            *["gain"] * 4, *["loss"] * 4, "crash", "failed check", "agent fails", "gain with a secret"
        ),
        "state": pick(*[""] * 6, "reads", "reads", "run leaves", "agent leaves", "reads, run leaves"),
        "also": st.lists(
            st.tuples(pick("edit", "edit", "delete"), pick(*TRACKED[:3] * 2, *UNTRACKED))
            | st.tuples(st.just("ignore"), pick(*PATTERNS)),
            max_size=2,
        ),
    }
)
work = st.tuples(pick("experiment", "start"), changes)
users_moves = st.one_of(
    st.tuples(st.just("edit"), paths | st.just(RESULTS)),
    st.tuples(pick("edit", "stage", "stage_and_edit", "link", "delete"), paths),
    st.tuples(st.just("ignore"), pick(*PATTERNS)),
    st.tuples(st.just("change"), changes),
    pick(("commit", "-a"), ("commit",), ("stage", MODEL), ("clean_filter",), ("stash",)),
    pick(("commit", "-a"), ("switch", "main"), ("switch", "autoresearch/")),
)
sessions = st.fixed_dictionaries(
    {
        "in_place": pick(False, False, True),
        "links": pick((".env", "data"), (".env",), ("data",), ()),
        "results": st.booleans(),
        "secret_in": pick(None, "check", "bench"),
    }
)


def mishaps(steps):
    """`steps` is about as many as the command takes."""
    step, signals = pick(*range(1, steps)), pick("KILL", "KILL", "KILL", "INT", "TERM")
    return sometimes(
        st.one_of(
            st.tuples(st.just("signal"), step, signals),
            st.tuples(st.just("signal from a command"), pick(*range(1, 9)), signals),
            st.tuples(st.just("full disk"), st.just(1) | step, pick(4096, 65536, 0)),
        ),
        one_in=3,
    )


class TimeIsUp(KeyboardInterrupt):
    """Hypothesis takes any other exception for a failure."""


class Findings:
    """The first case of each kind of fault, and a count of what was tried."""

    def __init__(self, folder):
        self.folder, self.began = folder, time.monotonic()
        self.faults, self.tally = {}, Counter()
        self.played, self.examples, self.commands = set(), 0, 0

    def count_command(self):
        self.commands += 1
        over = (
            time.monotonic() - self.began > float(MINUTES) * 60 if MINUTES else self.commands > BRIEF_COMMANDS
        )
        if over and not (SHRINK and self.faults):
            raise TimeIsUp

    def add(self, kind, particulars, moves, world):
        self.tally[f"fault: {kind}"] += 1
        if kind not in self.faults:
            copy = shutil.copytree(world.folder, self.folder / f"fault-{len(self.faults)}", symlinks=True)
            heading = f"{kind}\nAfter {time.monotonic() - self.began:.0f} s; the files are in {copy}."
            self.faults[kind] = "\n  ".join([heading, particulars, *moves])
            print(f"\nFAULT {self.faults[kind]}", flush=True)


def move(**strategies):
    """A rule that follows a few moves of the user's. The first one makes the repository."""

    def declare(method):
        def play(self, moves, details):
            if self.beginning:
                if not self.world:
                    self.beginning()
                self.user(moves)
                method(self, **details)

        play.__name__ = method.__name__
        return rule(moves=st.lists(users_moves, max_size=3), details=st.fixed_dictionaries(strategies))(play)

    return declare


class Machine(RuleBasedStateMachine):
    def __init__(self, program, findings):
        super().__init__()
        self.program, self.findings = program, findings
        self.beginning, self.world, self.moves = None, None, []

    @initialize(
        name=st.binary(min_size=8, max_size=8),
        place=pick(*PLACES),
        files=st.lists(st.tuples(st.just("edit"), pick(*UNTRACKED)), min_size=1, max_size=4),
        moves=st.lists(users_moves, min_size=2, max_size=6),
        session=sessions,
        mishap=sometimes(mishaps(15), 3),
    )
    def choose_beginning(self, name, **details):
        # Hypothesis begins with plain examples and follows each with near copies. Both are too dear to play.
        self.findings.examples += 1
        if SHRINK or (self.findings.examples > 80 and name not in self.findings.played):
            self.beginning = partial(self.begin, name, **details)

    def begin(self, name, place, files, moves, session, mishap):
        self.findings.played.add(name)
        self.world = World(Path(tempfile.mkdtemp(dir=self.findings.folder)), place)
        self.promises = Promises(self.world, self.run)
        self.moves.append(f"state is left in {place}")
        self.user([*files, *moves, ("commit", "-a")])
        self.new(session, mishap)

    def user(self, moves):
        for name, *details in moves:
            self.moves.append(f"user: {name} {' '.join(map(str, details))}")
            getattr(self.world, name)(*details)

    @move(change=changes, mishap=mishaps(150))
    def experiment(self, change, mishap):
        self.chat(change, mishap)

    def chat(self, change, mishap):
        self.user([("change", change)])
        args = ["experiment", "-m", f"Tried {self.world.secret('SERVICE_TOKEN')}"]
        self.command(args, mishap)
        if "git switch --merge" in self.said:
            self.user([("switch", "autoresearch/", "--merge"), ("change", change), ("stage", MODEL)])
            self.command(args, mishap)

    @move(
        turns=st.lists(changes, min_size=1, max_size=3),
        options=pick((), (), ("--in-place",), ("--no-in-place",)),
        commit_first=st.booleans(),
        mishap=mishaps(250),
    )
    def start(self, turns, options, commit_first, mishap):
        self.loop(turns, options, commit_first, mishap)

    def loop(self, turns, options, commit_first, mishap):
        self.user([("commit", "-a")] * commit_first)
        self.moves += [f"agent: {change}" for change in turns]
        args = ["start", str(len(turns)), "--agent-cmd", self.world.agent(turns), *options]
        self.command([*args, "--allow-dirty"], mishap)

    @move(work=work, moves=st.lists(users_moves, max_size=2), mishap=mishaps(15))
    def undo(self, work, moves, mishap):
        self.try_for_a_keep(*work)
        self.user(moves)
        self.command(["undo"], mishap)

    @move(
        args=pick(
            *[("audit", "--json")] * 3,
            *[("export", "--output", f"../output/report.{suffix}") for suffix in ("html", "md", "json")],
            *[("finalize", "--yes", *options) for options in ((), ("--archive",))],
        ),
        mishap=mishaps(100),
        work=work,
        session=sessions,
    )
    def review(self, args, mishap, work, session):
        self.try_for_a_keep(*work)
        if self.command(list(args), mishap) == 0 and "--archive" in args:
            self.new(session, None)

    def try_for_a_keep(self, command, change):
        """Without a new one, most commands only refuse or repeat themselves."""
        if command == "start":
            self.loop([change | {"effect": "gain"}], (), True, None)
        else:
            self.chat(change | {"effect": "gain"}, None)

    def new(self, session, mishap):
        world = self.world
        commands = {"bench": "sh bench.sh" + f" {RESULTS}" * session["results"], "check": "sh check.sh"}
        if name := session["secret_in"]:
            commands[name] = f"ADMIN_PASSWORD={world.secret(f'the {name} command')} {commands[name]}"
        args = ["new", "Less cost", "--metric", "cost", "--scope", "src/**", "--scope", ".gitignore"]
        args += [f"--{name}={command}" for name, command in commands.items()]
        args += [f"--link={path}" for path in session["links"]]
        args += ["--in-place"] * session["in_place"] + [f"--results={RESULTS}"] * session["results"]
        world.note_private_files()
        if self.command(args, mishap) != 0 and mishap:
            self.command(args, None)

    def run(self, args, mishap=None):
        Path(self.world.environment["STRESS_COUNT"]).unlink(missing_ok=True)
        return self.program.run(args, self.world.root, self.world.environment, mishap)

    def command(self, args, mishap):
        self.findings.count_command()
        if not self.promises.has_baseline:
            self.world.clear_state()
        self.promises.before()
        code, out, said = self.run(args, mishap)
        self.said = said
        ending = (said if code else out or said).strip().splitlines()[-2:]
        self.moves.append(f"$ {shlex.join(args)}{f'  {mishap}' * bool(mishap)}\n      {code}: {ending}")
        error = " ".join(said.partition("error: ")[2].split()[:3])
        self.findings.tally[f"{args[0]}: {'killed' if code < 0 else error if code else 'done'}"] += 1
        for kind, particulars in self.promises.after(args, code, out, said, disturbed=bool(mishap)):
            if not SHRINK or SHRINK in kind:
                self.findings.add(kind, particulars, self.moves, self.world)
                assert not SHRINK, "\n".join([kind, particulars, *self.moves])
        return code

    def teardown(self):
        if self.world:
            self.findings.tally.update(f"outcome: {outcome}" for outcome in self.promises.outcomes.values())
            shutil.rmtree(self.world.folder)


@pytest.mark.slow
def test_no_moves_lose_work_leak_a_secret_or_log_a_wrong_best(tmp_path, monkeypatch):
    # Hypothesis also draws constants from our source, so that any edit there would change what a seed means.
    monkeypatch.setattr(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None)
    seed = int(SEED or random.randrange(10**9)) if MINUTES else 1
    print(f"\nSEED={seed}", flush=True)
    findings = Findings(tmp_path)
    settings = hypothesis.settings(
        max_examples=10**6,
        stateful_step_count=10 if MINUTES else 5,
        phases=[hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * bool(SHRINK)],
        suppress_health_check=list(hypothesis.HealthCheck),
        database=None,
    )
    program = Program(PROGRAM or str(Path(sys.executable).with_name("autoresearch-tui")))
    with closing(program), suppress(KeyboardInterrupt):
        run_state_machine_as_test(
            hypothesis.seed(seed)(lambda: Machine(program, findings)), settings=settings
        )
    print("", *(f"{count:6} {what}" for what, count in sorted(findings.tally.items())), sep="\n")
    print(f"{findings.commands - 1} commands in {len(findings.played)} repositories")
    if findings.faults:
        pytest.fail("\n".join([f"With SEED={seed}, and the moves above:", *findings.faults]), pytrace=False)
    assert findings.tally["outcome: gain"], "Nothing was kept, so the run has shown little."
