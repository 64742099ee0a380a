"""Every setting, declared once: its type, its default, its comment in settings.toml, and its flag.

The command line's help reads this file, so it must not import pydantic, which is slow to load.
"""

import dataclasses
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, get_args

from autoresearch_tui.contract.agent_names import TUNERS, WRITERS, either

SETTINGS_FORMAT = 1


class Flag(NamedTuple):
    group: str
    """Which commands take it: `new` takes every group, and `start` all but "measuring"."""
    takes: str = ""
    """The value's name in the help, such as N, or PATH... if it may be repeated. A switch takes none."""
    help: str = ""
    """Without it, the setting's description."""
    spelling: str = ""
    """Without it, the setting's name with dashes."""
    reads: str = ""
    """A function in cli/commands/values.py. Without it, that of the setting's type."""
    one_of: str = ""
    """Flags with the same word here exclude each other."""
    negatable: bool = False
    """Whether there is also a --no-NAME."""


def flags(wanted: str) -> Iterator[tuple[str, Flag]]:
    """The flags of a group, or of one setting, by the setting's name and with the defaults filled in."""
    for name, annotation in SettingFields.__annotations__.items():
        about = getattr(SettingFields, name).metadata
        if (flag := about["flag"]) and wanted in (flag.group, name):
            description = about["description"]
            filled = flag._replace(
                help=flag.help or description[0].lower() + description[1:].removesuffix("."),
                spelling=flag.spelling or "--" + name.replace("_", "-"),
                reads=flag.reads or _reader(annotation),
            )
            yield name, filled


def _reader(annotation: object) -> str:
    if isinstance(annotation, _Number):
        return annotation.reads
    return next(filter(None, map(_reader, get_args(annotation))), "")


class _Number(NamedTuple):
    reads: str
    ge: float | None = None
    gt: float | None = None
    le: float | None = None

    def __get_pydantic_core_schema__(self, source: type, handler: Any) -> object:
        from pydantic import BeforeValidator, Field

        bounds = Field(ge=self.ge, gt=self.gt, le=self.le)
        return handler.generate_schema(Annotated[source, bounds, BeforeValidator(_not_a_switch)])


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


_Count = Annotated[int, _Number("count", ge=0)]
_Amount = Annotated[float, _Number("amount", ge=0)]
_Positive = Annotated[float, _Number("positive", gt=0)]


def _setting(default: object, description: str, example: object = None, flag: Flag | None = None) -> Any:
    """pydantic takes a dataclass's field, with its description and examples, as one of its own."""
    about = {"description": description, "examples": [default if example is None else example], "flag": flag}
    return dataclasses.field(default=default, metadata=about)


class SettingFields:
    """`Settings` checks and holds their values."""

    format: _Count = _setting(SETTINGS_FORMAT, "The version of this file's format.")
    branch: str | None = _setting(None, "The branch that moves on each keep.", "autoresearch/faster-import")

    regex: str | None = _setting(
        None,
        "Finds the metric, as its first group, where no METRIC line is printed.",
        r"took ([\d.]+)s",
        flag=Flag("measuring", "RE", "take the metric from this pattern's first group", one_of="metric"),
    )
    results: str | None = _setting(
        None,
        "A file that the benchmark writes its results to.",
        "results.json",
        flag=Flag("measuring", "FILE", "read the metrics from this file"),
    )
    wall_time: bool = _setting(
        False,
        "Use the benchmark's own duration, in seconds, as the metric.",
        flag=Flag("measuring", help="measure the benchmark's seconds", one_of="metric"),
    )
    timeout: _Positive = _setting(
        600,
        "Seconds for one sample: one execution of the benchmark.",
        flag=Flag("measuring", "SECONDS", "the limit for one sample of the benchmark (default: 600)"),
    )
    check: str | None = _setting(
        None,
        "A command that must succeed before a change is kept.",
        "pytest -q",
        flag=Flag("measuring", "CMD", "must pass before a change is measured"),
    )
    check_timeout: _Positive = _setting(1800, "Seconds that the check may take.")
    answers: str | None = _setting(
        None,
        "A command whose output must stay the same. It is run with several values of AUTORESEARCH_SEED.",
        "./answers.sh",
        flag=Flag("measuring", "CMD", "its output must stay the same, for each $AUTORESEARCH_SEED"),
    )
    setup: str | None = _setting(
        None, "A command that prepares each new private worktree.", "npm ci", flag=Flag("workspace", "CMD")
    )
    holdout: str | None = _setting(
        None,
        "A second benchmark, not shown to the agent, that a keep must not worsen.",
        "./holdout.sh",
        flag=Flag("measuring", "CMD"),
    )
    allow: list[str] = _setting(
        [], "Kinds of suspicion that neither flag nor discard a gain.", ["stored_state"]
    )
    profile: str | None = _setting(
        None,
        "Your own profiler, in place of the built-in ones. The agent is shown its output.",
        "./profile.sh",
        flag=Flag("measuring", "CMD", "your own profiler, whose output the agent is shown"),
    )
    profile_budget: _Amount = _setting(60, "Seconds that one profile may take; 0 takes none.")
    guardrails: dict[str, _Amount] = _setting(
        {},
        "Other metrics, each with the percentage by which it may worsen.",
        {"memory_mb": 5},
        flag=Flag(
            "measuring",
            "NAME:PCT...",
            "NAME may worsen by at most PCT",
            spelling="--guardrail",
            reads="guardrail",
        ),
    )
    link: list[str] = _setting(
        [],
        "Paths that git ignores and the worktrees need, such as data.",
        ["data"],
        flag=Flag("workspace", "PATH...", "an ignored path to share; repeatable"),
    )

    min_effect: _Amount = _setting(
        0,
        "The smallest gain, in percent, that is worth keeping.",
        flag=Flag("measuring", "PCT", "the smallest gain worth keeping (default: any)"),
    )
    side_by_side: bool | None = _setting(
        None,
        "Whether both sides of each pair run at once, on one core. Unset, they do where that lowers the noise.",
        True,
        flag=Flag("loop", help="run each pair at once, on one core (default: if it helps)", negatable=True),
    )
    measuring_budget: _Positive = _setting(180, "Seconds of samples to spend on one verdict.")
    noise_floor: _Amount | None = _setting(
        None,
        "Halt if the noise is above this percentage.",
        10,
        flag=Flag("measuring", "PCT", reads="positive"),
    )
    retest: bool = _setting(True, "Measure promising inconclusive changes again later, for longer.")
    stop_early: bool = _setting(
        False,
        "End a training run whose curve is hopeless beside the best's, as a discard.",
        flag=Flag("loop", help="end a training run whose curve is hopeless beside the best's"),
    )
    audit: bool = _setting(True, "When the loop stops, measure the baseline against the best afresh.")

    agent: str | None = _setting(
        None,
        "The agent, by name.",
        "tuner",
        flag=Flag(
            "agents",
            "NAME",
            either(f"{TUNERS[0]} (the default)", *TUNERS[1:], *WRITERS),
            one_of="agent",
        ),
    )
    agent_cmd: str | None = _setting(
        None,
        "A shell command to use as the agent. It gets the prompt on stdin.",
        "./my-agent.sh",
        flag=Flag("agents", "CMD", "a shell command that gets the prompt on stdin", one_of="agent"),
    )
    model: str | None = _setting(
        None, "The model that the agent is told to use.", "model-name", flag=Flag("agents", "NAME")
    )
    agent_timeout: _Positive = _setting(1800, "Seconds that the agent may take for one change.")
    agent_silence: _Positive = _setting(600, "Seconds that a named agent may go without a sign of life.")
    agent_shell: bool = _setting(
        False, "Let a named agent run shell commands, under the command guard.", flag=Flag("agents")
    )
    repairs: _Count | None = _setting(
        None,
        "Further turns to mend a failed check or benchmark. Unset: 1 for a named agent, 0 in Ralph mode.",
        2,
        flag=Flag("loop", "N", "turns to mend a failed change (default: 1 for a named agent)"),
    )
    allow_overage: bool = _setting(False, "Go on when a subscription runs out and paid credits take over.")
    mcp_servers: dict[str, str] = _setting(
        {},
        "MCP servers for the agent and for `mcp call`: a command for each name.",
        {"docs": "docs-mcp --stdio"},
    )

    max_runs: _Count | None = _setting(None, "Experiments for each start. Unset: 5, or 3 in Ralph mode.", 50)
    max_minutes: _Positive | None = _setting(
        None, "Minutes for each start. Unset: 30, or 20 in Ralph mode.", 480
    )
    max_discards: _Count | None = _setting(
        None,
        "Stop after this many discards in a row; 0 never does. Unset: 5.",
        5,
        flag=Flag("loop", "N", "stop after N discards in a row (default: 5; 0: never)"),
    )
    plateau: _Count | None = _setting(
        None,
        "Stop after this many experiments without a gain; 0 never does. Unset: 10.",
        10,
        flag=Flag("loop", "N", "stop after N experiments without a gain (default: 10; 0: never)"),
    )
    max_cost: _Amount | None = _setting(
        None,
        "Stop once the agent reports this cost, in US dollars.",
        20,
        flag=Flag("loop", "USD", reads="positive"),
    )
    target: Annotated[float, _Number("value", ge=-1e300, le=1e300)] | None = _setting(
        None, "Stop once the best reaches this value.", 95, flag=Flag("loop", "VALUE")
    )
    max_changed_lines: _Count | None = _setting(
        None, "Discard a change of more lines than this. Unset: 10 in Ralph mode.", 50
    )

    unbounded: bool = _setting(
        False, "Run until interrupted, without the default budgets and streak limits.", flag=Flag("loop")
    )
    in_place: bool = _setting(
        False,
        "Work in the project's own checkout, not in private worktrees.",
        flag=Flag("workspace", help="work in your own checkout, and put it back afterwards", negatable=True),
    )
    sandbox: bool = _setting(
        False,
        "Confine the agent, the check and the benchmark with bubblewrap.",
        flag=Flag("loop", negatable=True),
    )
    hide: list[str] = _setting(
        [],
        "Paths that, in the sandbox, only the holdout can read.",
        ["data/holdout"],
        flag=Flag("measuring", "PATH...", "in the sandbox, only the holdout can read it; repeatable"),
    )
    sandbox_network: bool = _setting(False, "In the sandbox, let the check and benchmark use the network.")
    sandbox_writable: list[str] = _setting(
        [], "Further paths that can be written in the sandbox, and that last.", ["~/.cache/go-build"]
    )
    skip_proof: bool = _setting(
        False, "Skip the proof, at the start, that the benchmark runs the files in scope.", flag=Flag("loop")
    )
    headless: bool = _setting(
        False,
        "Print progress instead of opening the dashboard.",
        flag=Flag("loop", help="print progress, without the dashboard (implied without a terminal)"),
    )
    commit_hooks: bool = _setting(False, "Run the repository's git hooks for each experiment's commit.")
    parallel: Annotated[int, _Number("count", ge=1, le=256)] = _setting(
        1,
        "How many agents propose at once.",
        4,
        flag=Flag("loop", "N", "how many agents propose at once (default: 1)"),
    )
    measure_in_parallel: bool = _setting(
        False, "Let measurements on one machine overlap: for exact metrics, or a GPU for each."
    )
    ray: str | None = _setting(
        None,
        "Measure on this Ray cluster; `local` starts one.",
        "auto",
        flag=Flag("loop", "ADDRESS", "check and measure on this Ray cluster; `local` starts one"),
    )
    ray_cpus: _Amount = _setting(1, "The CPUs that Ray reserves for each measurement.")
    ray_gpus: _Amount = _setting(0, "The GPUs that Ray reserves for each measurement.")
    ask_before_keep: bool = _setting(False, "Wait for your approval before each keep.", flag=Flag("loop"))
    before_hook: str | None = _setting(
        None, "A command to run before each experiment, with JSON on stdin.", "./before.sh"
    )
    after_hook: str | None = _setting(
        None,
        "A command to run after each experiment, at a stop and when you are needed, with JSON on stdin.",
        "./notify.sh",
    )
    notify: bool = _setting(True, "Ring the bell and notify the desktop on a new best, a stall or a stop.")
